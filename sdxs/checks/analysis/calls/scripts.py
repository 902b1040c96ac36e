"""Code mode: one call holds a script that calls the tools, and its result holds what the script printed."""

import json
import re
from contextlib import suppress

from sdxs.checks.analysis.json_text import parse_json
from sdxs.protocol.messages import ToolCall

_STRING = r""""(?:[^"\\]++|\\.)*+"?|'(?:[^'\\\n]++|\\.)*+'?|`(?:[^`\\]++|\\.)*+`?"""
_TOKEN = re.compile(
    rf"//[^\n]*|\btools\.(?P<tool>\w+)\(|(?P<key>\b(?:cmd|command)|[\"'](?:cmd|command)[\"'])\s*+:\s*+"
    rf"(?:(?P<line>{_STRING})(?=\s*+[,}}]))?|(?P<text>{_STRING})",
    re.DOTALL,
)
_PRINTED = re.compile(r"Script (completed|failed|terminated)\nWall time[^\n]*\nOutput:\s*")


def calls_in(script: str) -> list[ToolCall]:
    """A command that is put together as the script runs is not known, so it may do anything."""
    calls: list[tuple[str, list[str]]] = []
    patches = []
    for token in _TOKEN.finditer(script[:200_000]) if "tools." in script else ():
        if token["tool"]:
            calls.append((token["tool"], []))
        elif token["line"] and calls and not (token["line"][0] == "`" and "${" in token["line"]):
            calls[-1][1].append(_text(token["line"]))
        elif "*** Begin Patch" in (token["text"] or ""):
            patches.append(_text(token["text"]))
    arguments = {"apply_patch": "\n".join(patches)}
    return [
        ToolCall(id="", name=name, arguments=json.dumps({"cmd": line}) if line else arguments.get(name, "{}"))
        for name, lines in calls[:50]
        for line in lines or [""]
    ]


def printed(result: str, flag: bool | None) -> tuple[str, bool | None]:
    """The result as a shell would give it: the output, after the exit code if the script printed any."""
    if not (head := _PRINTED.match(result)):
        return result, flag
    lines, codes = [], []
    for line in result[head.end() :].split("\n"):
        data = parse_json(line) if line.startswith("{") else None
        if isinstance(data, dict) and isinstance(data.get("output"), str):
            line = data["output"]
            codes += [data["exit_code"]] if isinstance(data.get("exit_code"), int) else []
        lines.append(line)
    ended = [f"Exit code: {codes[-1]}"] if codes else []
    return "\n".join(ended + lines), head[1] != "completed" or (bool(codes[-1]) if codes else flag)


def _text(literal: str) -> str:
    with suppress(ValueError):
        return str(json.loads(literal, strict=False))
    return re.sub(r"\\(.)", lambda escape: "\n" if escape[1] == "n" else escape[1], literal[1:-1])
