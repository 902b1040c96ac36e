"""The Markdown that transcripts share: code fences, rules, titles and times."""

import re
from bisect import bisect
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from itertools import islice
from typing import TypeVar

from sdxs import limits
from sdxs.errors import TooLarge
from sdxs.wire.values import moment

T = TypeVar("T")

_FENCE = re.compile(r"(```(?<!````)`*+|~~~(?<!~~~~)~*+)([^`\n]{0,200}+)$", re.M)
_BEFORE_FENCE = re.compile(r"(?:^[ \t>]{0,12}|[:*] )\Z", re.M)
_RULE = re.compile(r"\n[ \t]{0,3}(?:-{3,}+|\*{3,}+|_{3,}+|={8,}+|(?:\* ){2}\*)\Z")
_ISO = re.compile(r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d(?::\d\d(?:[.,]\d{1,9})?)?(?:Z|[+-]\d\d:?\d\d)?")
_DOTTED = re.compile(r"(\d\d)\.(\d\d)\.(\d{4}),? (?=\d\d:)")
_MARKS = 10 * limits.SESSION_MESSAGES


def bounded(marks: Iterable[T]) -> list[T]:
    """The marks that divide one session, unless there are far more than it could have messages."""
    if len(found := list(islice(marks, _MARKS + 1))) > _MARKS:
        raise TooLarge(f"a session holds at most {limits.SESSION_MESSAGES:,} messages")
    return found


def outside_code(text: str, marks: Iterable[T], place: Callable[[T], int]) -> Iterator[T]:
    """A fence left open pairs the later ones wrongly, so then only a block that a mark opens hides it."""
    blocks, balanced = _blocks(text)
    hides: dict[int, bool] = {}
    for mark in marks:
        start = place(mark)
        at = bisect(blocks, (start, len(text) + 1)) - 1
        if at >= 0 and start < blocks[at][1]:
            if at not in hides:
                hides[at] = balanced or not text[blocks[at][0] : start].strip()
            if hides[at]:
                continue
        yield mark


def _blocks(text: str) -> tuple[list[tuple[int, int]], bool]:
    """Where the outermost closed fences hold text, and whether every fence is closed."""
    blocks: list[tuple[int, int]] = []
    opened: list[tuple[str, int]] = []
    for fence in islice(_FENCE.finditer(text), _MARKS):
        mark, language = fence[1], fence[2].strip()
        if opened and not mark.startswith(opened[-1][0]):
            continue
        if not _BEFORE_FENCE.search(text, max(fence.start() - 12, 0), fence.start()):
            continue
        if language or not opened:
            opened.append((mark, fence.end()))
            continue
        start = opened.pop()[1]
        while blocks and blocks[-1][0] > start:
            blocks.pop()
        blocks.append((start, fence.start()))
    return blocks, not opened


def sections(text: str, marks: Iterable[re.Match[str]]) -> list[tuple[re.Match[str], str]]:
    """Each mark outside code, with the text from it to the next."""
    found = bounded(outside_code(text, marks, re.Match.start))
    ends = [mark.start() for mark in found[1:]] + [len(text)]
    return [(mark, text[mark.end() : end]) for mark, end in zip(found, ends, strict=False)]


def trimmed(body: str) -> str:
    """Without the rule that divides it from the next message."""
    body = "\n" + body.strip()
    rule = _RULE.search(body, max(0, len(body) - 200))
    return body[: rule.start() if rule else None].strip()


def title_in(line: str) -> str:
    return line.strip().strip("#* ")[:200]


def time_in(text: str | None) -> datetime | None:
    """A time whose date can be read in one way only."""
    found = _ISO.search(_DOTTED.sub(r"\3-\2-\1 ", text or ""))
    return moment(found[0]) if found else None
