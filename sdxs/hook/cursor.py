"""Cursor's transcript holds no tool results, so the hook keeps a log of its own, from Cursor's events."""

import hashlib
import json
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sdxs import settings
from sdxs.masking import mask

if TYPE_CHECKING:
    from sdxs.protocol.messages import Conversation

_KEPT_SECONDS = 7 * 86_400  # since its last event; by then the database has it
_SUFFIX = ".cursor"


def record(payload: dict[str, Any]) -> Path:
    """Add the event to its conversation's log, with secrets masked."""
    folder, id = settings.hook_folder(), str(payload["conversation_id"])
    path = folder / f"{hashlib.sha256(id.encode(errors='replace')).hexdigest()[:24]}{_SUFFIX}"
    if not path.exists():
        for old in folder.glob(f"*{_SUFFIX}"):
            with suppress(OSError):
                if old.stat().st_mtime < time.time() - _KEPT_SECONDS:
                    old.unlink()
    project = next(
        iter(payload.get("workspace_roots") or ()), ""
    )  # named later, as the importers load slowly
    said = [message | {"time": time.time()} for message in _messages(payload)]
    with path.open("ab", buffering=0) as file:  # one write, as parallel calls report at once
        file.write(f"{json.dumps({'id': id, 'project': project, 'messages': said})}\n".encode())
    return path


def _messages(event: dict[str, Any]) -> Iterator[dict[str, Any]]:
    def text(*keys: str) -> str:
        value = next((event[key] for key in keys if event.get(key) is not None), "")
        return mask(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))

    name, answer = event["hook_event_name"], {"role": "assistant", "model": event.get("model")}
    if name == "beforeSubmitPrompt":
        yield {"role": "user", "content": text("prompt")}
    elif name == "afterAgentResponse":
        yield answer | {"content": text("text")}
    elif name in ("postToolUse", "postToolUseFailure"):
        id = text("tool_use_id") or f"call_{time.time_ns()}"
        yield answer | {
            "tool_calls": [{"id": id, "name": text("tool_name"), "arguments": text("tool_input")}]
        }
        result = text("tool_output", "error_message", "error")
        failed = name == "postToolUseFailure" or None
        yield {"role": "tool", "tool_call_id": id, "content": result, "is_error": failed}


def is_own(path: Path) -> bool:
    return path.suffix == _SUFFIX


def conversation(path: Path) -> "Conversation":
    from sdxs.importers.formats.projects import project_of
    from sdxs.protocol.messages import Conversation
    from sdxs.protocol.speakers import attributed
    from sdxs.wire import read_messages

    lines = list(map(json.loads, path.read_bytes().splitlines()))
    messages = read_messages(message for line in lines for message in line["messages"])
    about = {"id": lines[0]["id"], "project": project_of(lines[0]["project"]), "source": "cursor"}
    return Conversation(messages=tuple(map(attributed, messages)), **about)
