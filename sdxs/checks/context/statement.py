"""An answer's text or one of its tool calls, and the findings made about it."""

import json
import re
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass

from sdxs.checks.context.wording import says
from sdxs.checks.lazy import lazy
from sdxs.checks.text import Passage, Turn, clip, fold
from sdxs.protocol.messages import ToolCall
from sdxs.protocol.results import Finding
from sdxs.protocol.terms import Level, Trigger

LONGEST = 20_000  # characters read of one message or call
DOCUMENT = 1200  # a user's message longer than this is mostly pasted material
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|[_.-]")


def key_words(key: str) -> str:
    """`maxPrice` and `max_price` as "max price"."""
    return fold(_HUMP.sub(" ", key))


@dataclass(frozen=True, slots=True)
class Source:
    """The words in which something was established."""

    index: int
    text: str

    def __str__(self) -> str:
        return f"message {self.index}: “{clip(self.text, 140)}”"


class Call:
    """A tool call with its arguments flattened."""

    def __init__(self, call: ToolCall) -> None:
        self.name = call.name
        self.raw = call.arguments
        self.action = key_words(call.name)

    @lazy
    def arguments(self) -> list[tuple[str, str]]:
        """Each value as text, under the words of its key."""
        try:
            data = json.loads(self.raw) if len(self.raw) < 50 * LONGEST else self.raw
            return [(key, value[:LONGEST]) for key, value in _leaves("", data)][:60]
        except (ValueError, RecursionError):
            return [("", self.raw[:LONGEST])]

    def quote(self, value: str) -> str:
        at = self.raw.find(value[:100])
        return self.raw[max(0, at - 60) : max(0, at) + 160] or self.name


def _leaves(key: str, data: object) -> Iterator[tuple[str, str]]:
    if isinstance(data, dict):
        for name, value in data.items():
            yield from _leaves(key_words(name), value)
    elif isinstance(data, list):
        for value in data:
            yield from _leaves(key, value)
    elif data is not None:
        yield key, str(data)


def finding(
    trigger: Trigger,
    place: Passage | tuple[Call, str],
    expected: str,
    source: Source | None,
    level: Level = Level.FAIL,
) -> Finding:
    """A finding about a stretch of the answer, or about a value in one of its calls."""
    if isinstance(place, Passage):
        quote, tool = place.text[:400], None
        span = (place.start, place.start + len(quote))
    else:
        quote, tool, span = place[0].quote(place[1]), place[0].name, None
    return Finding(
        trigger=trigger,
        level=level,
        quote=quote,
        span=span,
        tool=tool,
        expected=f"{expected} ({source})" if source else expected,
        source=source.index if source else None,
        source_quote=source.text[:400] if source else "",
    )


def line_at(turn: Turn, at: int) -> tuple[Passage, bool]:
    """The sentence, or the line of fenced code, that holds an offset; and whether it is code."""
    n = bisect_right(turn.sentences, at, key=lambda sentence: sentence.start) - 1
    if n >= 0 and at < turn.sentences[n].span[1] and len(turn.sentences[n].text) < 1000:
        return turn.sentences[n], False
    start = max(turn.text.rfind("\n", max(0, at - 200), at) + 1, at - 200)
    return Passage(turn.text[start : at + 200].partition("\n")[0], start), turn.prose[at] != turn.text[at]


def own_sentences(turn: Turn) -> list[Passage]:
    """The sentences in which the writer speaks for themselves: of a long paste, only the edges."""
    sentences = turn.sentences
    letter = len(turn.text) <= 2 * DOCUMENT and says("speaker", turn.folded[:40].partition("\n")[0])
    if turn.role == "user" and len(turn.text) > DOCUMENT and not letter:
        head, tail = turn.text.find("\n", 0, 600), turn.text.rfind("\n\n", len(turn.text) - 400, -2)
        edges = (*sentences[:8], *sentences[8:][-4:])
        sentences = [s for s in edges if s.start < head or s.start > tail > 0]
    return [sentence for sentence in sentences[:120] if len(sentence.text) < 500]
