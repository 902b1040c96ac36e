"""A pasted transcript: "User: …", "**Assistant:** …" or a heading for each turn."""

import re
from collections.abc import Iterator

from sdxs.errors import InputError
from sdxs.importers.formats.transcript import page
from sdxs.importers.formats.transcript.labels import Label, labels
from sdxs.importers.formats.transcript.markup import time_in, title_in, trimmed
from sdxs.importers.formats.transcript.turns import turns
from sdxs.importers.formats.transcript.vocabulary import Rank, listed
from sdxs.protocol.messages import Conversation, Message

_FRONT = re.compile(r"\s*+---\n(?:[\w -]{1,40}:.*+\n|[ -] .*+\n){1,40}+---\n")
_TITLE = re.compile(r"^\W{0,4}(?:title|название|тема)\W{0,2}:[*\s\"']{0,5}(.*[^\s\"'])", re.M | re.I)
_STAMP = re.compile(r"\d{1,4}[-./]\d\d?[-./]\d{1,4},? \d\d?:\d\d(?::\d\d)?(?: [AP]M)? *+\n")


def opens(text: str) -> bool:
    found, _ = _turns(text)
    return _is_conversation(text, found) and (
        text.lstrip().startswith("#") or not text[: found[0].start].strip()
    )


def matches(text: str) -> bool:
    return _is_conversation(text, _turns(text)[0])


def _is_conversation(text: str, found: list[Label]) -> bool:
    """A single exchange under doubtful names is a conversation only where no prose comes before it."""
    if not found:
        return False
    before = text[: found[0].start].strip()
    if not {"user", "assistant"} <= {label.role for label in found}:
        return not before and not found[0].style.bare
    least = min(label.rank for label in found)
    below_title = before.splitlines()[least == Rank.LOOSE or before.startswith("#") :]
    prose = any(re.search(r"\w", line) and ":" not in line for line in below_title)
    return least > Rank.LOOSE or len(found) > 3 or not prose


def read(text: str) -> Iterator[Conversation]:
    found, header_end = _turns(text)
    if not found:
        raise InputError("the transcript names no speaker")
    ends = [label.start for label in found[1:]] + [len(text)]
    bodies = [trimmed(text[label.end : end]) for label, end in zip(found, ends, strict=True)]
    preamble = text[: found[0].start]
    copied = page.is_page(preamble, bodies[-1])
    has_buttons = copied or any(label.name.split()[-1].casefold() in listed("said") for label in found[:2])
    bodies[-1] = trimmed(page.without_foot(bodies[-1]))
    stamped = all(_STAMP.match(body) for body in bodies)  # some exporters put the time under each label
    messages = []
    for label, body in zip(found, bodies, strict=True):
        stamp, _, body = body.partition("\n") if stamped else (label.stamp, "", body)
        body = page.answer(body.strip()) if label.role == "assistant" else body.strip()
        if body := page.without_buttons(body) if has_buttons else body:
            messages.append(
                Message.model_validate({"role": label.role, "text": body, "time": time_in(stamp)})
            )
    title = (
        "" if copied and not preamble.lstrip().startswith("#") else _title(preamble[:5000], bool(header_end))
    )
    yield Conversation(messages=tuple(messages), title=title, source="transcript")


def _title(preamble: str, has_header: bool) -> str:
    if named := _TITLE.search(preamble):
        return title_in(named[1])
    lines = (line for line in preamble.splitlines() if re.search(r"\w", line))
    return title_in(next((line for line in lines if not has_header or ":" not in line or line[0] == "#"), ""))


def _turns(text: str) -> tuple[list[Label], int]:
    """The turns, and where the header above them ends."""
    found = labels(text)
    end = front.end() if (front := _FRONT.match(text)) else _header_end(text, found)
    return turns(text, [label for label in found if label.start >= end]), end


def _header_end(text: str, found: list[Label]) -> int:
    """An exporter's paragraph of fields may name the user and the model. The first prompt comes after it."""
    first = next((label for label in found[:40] if label.role), None)
    if not first:
        return 0
    headings = (one.start - 1 for one in found[:40] if one.start > first.start and "#" in one.style.lead)
    end = min(next(headings, len(text)), (text + "\n\n").find("\n\n", first.start))
    start = max(text.rfind("\n\n", 0, first.start), 0)
    fields = [label for label in found[:40] if start <= label.start < end]
    after = next((label for label in found if label.start > end and label.role), None)
    dated = any(label.key in listed("metadata") for label in fields)
    answers = sum(label.role == "assistant" and label.rank > Rank.LOOSE for label in fields)
    talk = answers and (fields[-1].role == "assistant" or answers > 1)
    return end if dated and not talk and after and after.role in ("user", "system") else 0
