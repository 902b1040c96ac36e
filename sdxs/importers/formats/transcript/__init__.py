"""Conversations kept as text: the Markdown histories of coding agents, and whatever people paste."""

import re
from collections.abc import Iterator

from sdxs import limits
from sdxs.errors import TooLarge
from sdxs.importers.formats.transcript import aider, cursor, pasted, specstory
from sdxs.protocol.messages import Conversation

_HISTORIES = (aider, specstory, cursor)
_OPENING = 100_000  # characters


def opens(head: str) -> bool:
    """Whether it begins as a transcript does, so that a table further on is part of a message."""
    text = _tidy(head[:_OPENING])
    return any(history.matches(text) for history in _HISTORIES) or pasted.opens(text)


def matches(head: str) -> bool:
    return opens(head) or pasted.matches(_tidy(head))


def read(chunks: Iterator[str]) -> Iterator[Conversation]:
    pieces, size = [], 0
    for chunk in chunks:
        pieces.append(chunk)
        if (size := size + len(chunk)) > limits.RECORD_BYTES:
            raise TooLarge(f"the transcript is over {limits.RECORD_BYTES // limits.MB} MB")
    text = _tidy("".join(pieces))
    yield from next((history for history in _HISTORIES if history.matches(text)), pasted).read(text)


def _tidy(text: str) -> str:
    """Without a terminal's colour codes, and with one kind of line end and of space."""
    text = re.sub(r"\x1b\[[0-9;]{0,20}m", "", text).replace("\r\n", "\n").replace("\r", "\n")
    return text.replace("\xa0", " ").replace("\u202f", " ")
