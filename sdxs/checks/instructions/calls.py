"""The code that a tool call writes, which is held to the bans on code as an answer's code blocks are."""

import json

from sdxs.checks.instructions.lexicon import pattern
from sdxs.protocol.messages import ToolCall

_LONGEST = 200_000


def written_code(call: ToolCall) -> str:
    """The lines that the call adds to a source file."""
    try:
        arguments = json.loads(call.arguments) if len(call.arguments) < _LONGEST else None
    except (ValueError, RecursionError):
        return ""
    if not isinstance(arguments, dict):
        return ""
    fields = {key.lower(): value for key, value in arguments.items() if isinstance(value, str)}
    if not any(pattern("source_file").search(value[-12:]) for value in fields.values() if len(value) < 500):
        return ""
    old = {line.strip() for key, value in fields.items() if "old" in key for line in value.split("\n")}
    new = [value for key, value in fields.items() if pattern("content_field").fullmatch(key)]
    return "\n".join(line for value in new for line in value.split("\n") if line.strip() not in old)
