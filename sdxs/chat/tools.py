"""Tools that a model may call. Their boundaries are code that returns an error, not rules in a prompt."""

import ast
import inspect
import json
import math
import operator
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, cast

from pydantic import PydanticUserError, TypeAdapter, ValidationError

from sdxs.chat.providers import ToolSpec
from sdxs.chat.vendors import arguments_of
from sdxs.checks.analysis.calls.effects import safe_to_repeat
from sdxs.errors import InputError, TooLarge, explain
from sdxs.limits import MB
from sdxs.protocol.messages import Message, ToolCall
from sdxs.protocol.profile import Profile

FILE_BYTES = 5 * MB
FOLDER_BYTES = 50 * MB
FOLDER_FILES = 200
READ_CHARS = 50_000


@dataclass(frozen=True)
class Tool:
    spec: ToolSpec
    function: Callable[[dict[str, Any]], object]
    safe_to_repeat: bool | None = None  # None leaves it to the profile and the tool's name

    @classmethod
    def of(cls, function: "Tool | Callable[..., object]", safe_to_repeat: bool | None = None) -> "Tool":
        """A tool from a function: its name, docstring and annotated parameters describe it."""
        if isinstance(function, Tool):
            return function
        try:
            adapter: TypeAdapter[Any] = TypeAdapter(cast(Any, function))
            spec = ToolSpec(function.__name__, inspect.getdoc(function) or "", adapter.json_schema())
        except (PydanticUserError, AttributeError):
            raise InputError("tools: each must be a function whose parameters JSON can hold") from None
        return cls(spec, adapter.validate_python, safe_to_repeat)

    def run(self, call: ToolCall) -> Message:
        """The result, or the error as a result: the model must see a failure to report it."""
        try:
            if (arguments := arguments_of(call)) is None:
                raise InputError("the arguments must be a JSON object")
            value = self.function(arguments)
            return result(
                call, value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
            )
        except ValidationError as error:
            return result(call, f"Error: {explain(error)}", failed=True)
        except Exception as error:
            return result(call, f"Error: {str(error) or type(error).__name__}", failed=True)

    def broken(self) -> "Tool":
        """The same tool, failing on every call: for drills."""

        def fail(_: dict[str, Any]) -> object:
            raise ConnectionError(f"{self.spec.name} is unavailable (switched off by the operator)")

        return replace(self, function=fail)


def is_safe(call: ToolCall, tools: Iterable[Tool], profile: Profile) -> bool:
    """Whether the call may be repeated: as its tool says, or else as the profile and its name do.

    A call to a tool that is not at hand, as in a fork of a recording, cannot be.
    """
    known = next((tool.safe_to_repeat for tool in tools if tool.spec.name == call.name), False)
    return safe_to_repeat(call, profile) if known is None else known


def result(call: ToolCall, text: str, *, failed: bool = False) -> Message:
    return Message(role="tool", name=call.name, tool_call_id=call.id, text=text, is_error=failed)


class Folder:
    """A session's own files. No name leads out of it, through `..` or through a link."""

    def __init__(self, root: Path) -> None:
        self.root = root.resolve()

    def path(self, name: str) -> Path:
        try:
            path = (self.root / name).resolve()
        except (OSError, ValueError, RuntimeError):
            raise InputError(f"{name[:80]!r} is not a file name") from None
        if self.root not in path.parents:
            raise InputError(f"{name[:80]!r} is outside the session's folder")
        return path

    def sizes(self) -> dict[str, int]:
        files = (p for p in sorted(self.root.rglob("*")) if p.is_file() and not p.is_symlink())
        return {path.relative_to(self.root).as_posix(): path.stat().st_size for path in files}

    def read(self, name: str) -> bytes:
        try:
            return self.path(name).read_bytes()
        except OSError as error:
            raise InputError(f"{name[:80]}: {error.strerror}") from None

    def write(self, name: str, data: bytes) -> None:
        path = self.path(name)
        sizes = self.sizes() | {path.relative_to(self.root).as_posix(): len(data)}
        if len(data) > FILE_BYTES:
            raise TooLarge(f"{name[:80]} is over {FILE_BYTES // MB} MB")
        if len(sizes) > FOLDER_FILES or sum(sizes.values()) > FOLDER_BYTES:
            raise TooLarge(f"the folder holds at most {FOLDER_FILES} files and {FOLDER_BYTES // MB} MB")
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)
        except OSError as error:
            raise InputError(f"{name[:80]}: {error.strerror}") from None


def folder_tools(folder: Folder) -> list[Tool]:
    """The playground's tools. Each is safe to repeat: writing the same text again changes nothing."""

    def read_file(path: str) -> str:
        """Read a text file in the session's folder."""
        text = folder.read(path).decode(errors="replace")
        more = f"\n[{len(text) - READ_CHARS} more characters not shown]" if len(text) > READ_CHARS else ""
        return text[:READ_CHARS] + more

    def write_file(path: str, content: str) -> str:
        """Write a text file in the session's folder, replacing any of that name."""
        folder.write(path, data := content.encode(errors="replace"))
        return f"Wrote {len(data)} bytes to {path}"

    def list_files() -> str:
        """List the files in the session's folder."""
        return (
            "\n".join(f"{name} ({size} bytes)" for name, size in folder.sizes().items())
            or "The folder is empty."
        )

    functions: tuple[Callable[..., str], ...] = (calculator, read_file, write_file, list_files)
    return [Tool.of(function, safe_to_repeat=True) for function in functions]


_OPERATIONS: dict[type, Callable[..., float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: math.pow,  # overflows at once, where whole numbers would grow without end
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}


def calculator(expression: str) -> str:
    """Work out an arithmetic expression made of numbers, brackets and + - * / // % **."""
    if len(expression) > 500:
        raise InputError("the expression is over 500 characters long")
    try:
        value = _evaluate(ast.parse(expression.strip().replace("^", "**"), mode="eval").body)
    except (SyntaxError, RecursionError, MemoryError):
        raise InputError("that is not an arithmetic expression") from None
    return str(value) if isinstance(value, int) else f"{value:.15g}"


def _evaluate(node: ast.expr) -> float:
    if isinstance(node, ast.Constant) and isinstance(node.value, int | float):
        return node.value
    if isinstance(node, ast.BinOp) and type(node.op) in _OPERATIONS:
        return _OPERATIONS[type(node.op)](_evaluate(node.left), _evaluate(node.right))
    if isinstance(node, ast.UnaryOp) and type(node.op) in _OPERATIONS:
        return _OPERATIONS[type(node.op)](_evaluate(node.operand))
    raise InputError("only numbers, brackets and + - * / // % ** are allowed")
