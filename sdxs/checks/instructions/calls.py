"""What a tool call writes that instructions can be about: source code and commit messages."""

import json
import re

from sdxs.checks.instructions.lexicon import pattern
from sdxs.protocol.messages import ToolCall

_LONGEST = 200_000
_COMMIT = re.compile(r"\bgit commit\b[^\n;&|]{0,80}? (?:-[a-z]{0,3}m|--message)[ =]?")
_MESSAGE = re.compile(
    r"""(?s)"\$\(cat <<-? ?['"]?(\w{1,20})['"]?\n(.{1,4000}?)\n\s{0,20}\1"""
    r"""|"([^"$]{1,4000})"|'([^']{1,4000})'"""
)


def _fields(call: ToolCall) -> dict[str, str]:
    try:
        arguments = json.loads(call.arguments) if len(call.arguments) < _LONGEST else None
    except (ValueError, RecursionError):
        return {}
    items = arguments.items() if isinstance(arguments, dict) else ()
    return {key.lower(): value for key, value in items if isinstance(value, str)}


def commit_message(call: ToolCall) -> str:
    fields = _fields(call)
    if "commit" in call.name.lower():
        return fields.get("message", "")
    script = fields.get("command") or fields.get("cmd") or ""
    command = _COMMIT.search(script)
    message = command and _MESSAGE.match(script, command.end())
    return message[message.lastindex or 0].strip() if message else ""


def written_code(call: ToolCall) -> str:
    """The lines that the call adds to a source file, as a code block."""
    fields = _fields(call)
    if not any(pattern("source_file").search(value[-12:]) for value in fields.values() if len(value) < 500):
        return ""
    old = {line.strip() for key, value in fields.items() if "old" in key for line in value.split("\n")}
    new = [value for key, value in fields.items() if pattern("content_field").fullmatch(key)]
    lines = "\n".join(line for value in new for line in value.split("\n") if line.strip() not in old)
    return f"```\n{lines}\n```" if lines else ""
