"""The agent's log as it stands at an event, which may be a little behind the event."""

from collections.abc import Sequence
from pathlib import Path

from sdxs import importers, limits
from sdxs.hook import cursor
from sdxs.protocol.messages import Conversation, Message
from sdxs.protocol.speakers import is_typed, own_words

TAIL_BYTES = 3 * limits.MB


def read(path: Path, tail: bool = False) -> Conversation:
    """With `tail`, only the end of a long log. A line that is still being written is passed over."""
    if cursor.is_own(path):
        return cursor.conversation(path)
    with path.open("rb") as file:
        if tail and is_long(path):
            file.seek(-TAIL_BYTES, 2)
            file.readline()
        found = [item for item in importers.read(file.read(), path.name) if isinstance(item, Conversation)]
    return max(found, key=lambda one: (any(map(is_typed, one.messages)), len(one.messages)))


def is_long(path: Path) -> bool:
    return path.suffix == ".jsonl" and path.stat().st_size > TAIL_BYTES


def has_answer(messages: Sequence[Message], text: str) -> bool:
    """Whether the log ends in that reply. Gemini CLI reports all the words of a turn as one."""
    last = next((m for m in reversed(messages) if m.role in ("assistant", "tool") or is_typed(m)), None)
    if not last or last.role != "assistant" or last.tool_calls or not last.text.strip():
        return False
    logged, told = ("".join(words.split()) for words in (last.text, text))
    return logged.endswith(told) or told.endswith(logged)


def has_prompt(messages: Sequence[Message], text: str) -> bool:
    last = next((m for m in reversed(messages) if m.role == "assistant" or is_typed(m)), None)
    return bool(last and last.role == "user" and own_words(last).strip() == text.strip())
