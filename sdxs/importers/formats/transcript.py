"""A pasted transcript: "User: …", "**Assistant:** …" or a heading for each turn."""

import re
from collections.abc import Iterator
from typing import Any

from sdxs import limits
from sdxs.errors import InputError, TooLarge
from sdxs.importers.formats.words import folded, meanings
from sdxs.protocol.messages import Conversation, Message
from sdxs.wire.values import moment

_LABEL = re.compile(
    r"^[^\S\n]{0,8}(?:(?P<fence>```)|(?P<heading>\#{1,6} )?(?:\[(?P<time>\d[^\]\n]{3,32})\] ?)?"
    r"(?P<bold>\*\*)?(?P<name>[^\W\d][\w -]{0,20}?)(?: ?\(\d[^)\n]{3,32}\))?"
    r"(?:(?(bold)(?::\*\*|\*\*:|\*\*$)|[^\S\n]?[:：])|(?(heading)[^\S\n]*$|(?!))))",
    re.M,
)


def opens(text: str) -> bool:
    label = _LABEL.match(text.lstrip())
    return bool(label and folded(label["name"] or "") in meanings("speakers")) and matches(text)


def matches(text: str) -> bool:
    turns = _turns(_tidy(text))
    roles = {role for _, role in turns}
    return {"user", "assistant"} <= roles or (
        len(turns) == 1 and _is_plain(turns[0][0]) and not turns[0][0].start()
    )


def read(chunks: Iterator[str]) -> Conversation:
    pieces, size = [], 0
    for chunk in chunks:
        pieces.append(chunk)
        if (size := size + len(chunk)) > limits.RECORD_BYTES:
            raise TooLarge(f"the transcript is over {limits.RECORD_BYTES // limits.MB} MB")
    text = _tidy("".join(pieces))
    if not (turns := _turns(text)):
        raise InputError("the transcript names no speaker")
    ends = [label.start() for label, _ in turns[1:]] + [len(text)]
    messages = (
        Message(
            role=role,
            text=text[label.end() : end].strip().removesuffix("\n---").strip(),
            time=moment(label["time"]),
        )
        for (label, role), end in zip(turns, ends, strict=True)
    )
    title = text[: turns[0][0].start()].strip().partition("\n")[0].strip("# ")[:200]
    return Conversation(messages=tuple(m for m in messages if m.text), title=title, source="transcript")


def _tidy(text: str) -> str:
    """Without a terminal's colour codes, and with one kind of line end."""
    return re.sub(r"\x1b\[[0-9;]{0,20}m", "", text).replace("\r\n", "\n").replace("\r", "\n")


def _is_plain(label: re.Match[str]) -> bool:
    return folded(label["name"]) in meanings("speakers")


def _turns(text: str) -> list[tuple[re.Match[str], Any]]:
    """Labels outside code. "Model: X5" or "System: Linux" inside a message begins no turn."""
    names = meanings("speakers") | meanings("other_speakers")
    labels: list[re.Match[str]] = []
    fenced: list[re.Match[str]] | None = None
    for label in _LABEL.finditer(text):
        if label["fence"]:
            fenced = [] if fenced is None else None
        elif folded(label["name"]) in names:
            (labels if fenced is None else fenced).append(label)
            if (
                fenced is None
                and text.startswith("```", label.end() + 1)
                and text.count("```", label.end(), text.find("\n", label.end())) == 1
            ):
                fenced = []
        if len(labels) + len(fenced or ()) > limits.SESSION_MESSAGES:
            raise TooLarge(f"a session holds at most {limits.SESSION_MESSAGES:,} messages")
    labels += fenced or ()  # a fence that is never closed hides nothing
    named = {names[folded(label["name"])] for label in labels if _is_plain(label)}
    turns: list[tuple[re.Match[str], Any]] = []
    for label in labels:
        role, last = names[folded(label["name"])], turns[-1][1] if turns else "system"
        out_of_place = (role == "system" and last != "system") or (
            role == "tool" and last not in ("assistant", "tool")
        )
        if _is_plain(label) or not (role in named or out_of_place):
            turns.append((label, role))
    return turns
