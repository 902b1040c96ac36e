"""A message as the rules see it: words, stems and sentences, each worked out once."""

import re
from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

from sdxs.checks.analysis.lazy import lazy
from sdxs.checks.languages import ENGLISH, Lexicon, detect, installed, lexicon_for
from sdxs.protocol.messages import Message
from sdxs.protocol.results import Finding
from sdxs.protocol.terms import Dimension, Level

Span = tuple[int, int]
WORD = re.compile(r"[^\W_]+(?:'[^\W_]+)?")
_FENCE = re.compile(r"^[ \t]{0,8}(?:```|~~~)", re.MULTILINE)
_BREAK = re.compile(r"\n|[.!?…][\"'»”)*_]{0,3}(?=\s)")
_LAST_WORD = re.compile(r"[\w.]{1,12}$")
_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z])")
_Function = TypeVar("_Function", bound=Callable[..., Any])


def fold(text: str) -> str:
    """Lower case with one apostrophe and no ё. Offsets stay the same."""
    return text.replace("İ", "i").lower().replace("’", "'").replace("ё", "е")


def clip(text: str, size: int = 160) -> str:
    """One short line, for an explanation. A quote is cut with a slice, so that it stays verbatim."""
    line = " ".join(text[: size * 4].split())
    return line if len(line) <= size else line[: size - 1].rstrip() + "…"


def blank(what: re.Pattern[str], text: str) -> str:
    """The text with spaces in place of each match, so that offsets stay the same."""
    return what.sub(lambda match: " " * len(match[0]), text)


def name_words(name: str) -> list[str]:
    """Takes identifiers apart: `maxPrice` and `max_price` are "max" and "price"."""
    return WORD.findall(fold(_CAMEL.sub(" ", name)))


def find_words(words: str, text: str) -> Span | None:
    """Where the text has these words: as they are, or else in another case or spacing."""
    if not words.strip():
        return None
    if (start := text.find(words)) >= 0:
        return start, start + len(words)
    match = re.search(r"\s+".join(map(re.escape, words[:2000].split())), text, re.IGNORECASE)
    return match.span() if match else None


def once(function: _Function) -> _Function:
    """Keeps a function's result on the first passage among its arguments, so that all who ask share it."""

    @wraps(function)
    def remembered(*arguments: Any) -> Any:
        kept: dict[Any, Any] = (arguments[0] if isinstance(arguments[0], Passage) else arguments[1]).__dict__
        if remembered not in kept:
            kept[remembered] = function(*arguments)
        return kept[remembered]

    return cast(_Function, remembered)


class Passage:
    """A stretch of text that knows where it stands in its message, and in which language to read it."""

    def __init__(self, text: str, start: int = 0, lexicon: Lexicon | None = None) -> None:
        self.text = text
        self.start = start
        if lexicon:
            self.lexicon = lexicon

    @lazy
    def lexicon(self) -> Lexicon:
        return lexicon_for(ENGLISH)

    @property
    def span(self) -> Span:
        return self.start, self.start + len(self.text)

    def part(self, start: int = 0, end: int | None = None) -> "Passage":
        """A slice of it, by offsets in its own text."""
        start, end, _ = slice(start, end).indices(len(self.text))
        return self if end - start == len(self.text) else self.with_text(self.text[start:end], start)

    def edges(self, head: int, tail: int) -> "Passage":
        """Its first and last characters, where it is longer than those. Offsets do not hold in the result."""
        text = self.text
        return self if len(text) <= head + tail else self.with_text(f"{text[:head]}\n{text[-tail:]}")

    def with_text(self, text: str, start: int = 0) -> "Passage":
        """Other text in the same language, standing `start` characters into this one."""
        return Passage(text, self.start + start, self.lexicon)

    def says(self, name: str, end: int | None = None) -> bool:
        """Whether it has an entry of this list, within its first `end` characters."""
        return self.lexicon.says(name, self.folded[:end])

    def has(self, name: str) -> bool:
        """Whether one of its words is in this list."""
        return not self.lexicon.words(name).isdisjoint(self.words)

    def find(self, name: str, end: int | None = None) -> re.Match[str] | None:
        """The first entry of this list, as a match in `folded`."""
        return self.lexicon.pattern(name).search(self.folded[:end])

    def opens_with(self, name: str) -> bool:
        return self.lexicon.pattern(name).match(self.folded[:400].lstrip("*#>-–—•«\"'( \n")) is not None

    def ends_with(self, name: str, gap: int = 0) -> bool:
        """Whether an entry stands in its last clause, at most `gap` words from its end."""
        for match in self.lexicon.pattern(name).finditer(self.folded, max(0, len(self.text) - 30 - 15 * gap)):
            rest = self.folded[match.end() :]
            if len(WORD.findall(rest)) <= gap and not any(mark in rest for mark in ",.;\n"):
                return True
        return False

    def without(self, name: str) -> "Passage":
        return self.with_text(self.lexicon.pattern(name).sub("", self.folded))

    def names(self, name: str) -> bool:
        """Whether one of its `terms` is a form of a word in this list."""
        return not self.lexicon.stems(name).isdisjoint(self.terms)

    @lazy
    def folded(self) -> str:
        return fold(self.text)

    @lazy
    def words(self) -> list[str]:
        return WORD.findall(self.folded)

    @lazy
    def content(self) -> frozenset[str]:
        """The stems of all but the function words."""
        return frozenset(map(self.lexicon.stem, set(self.words) - self.lexicon.stopwords))

    @lazy
    def terms(self) -> frozenset[str]:
        """The same, with identifiers taken apart."""
        return frozenset(map(self.lexicon.stem, set(name_words(self.text)) - self.lexicon.stopwords))

    @lazy
    def prose(self) -> str:
        """The text with fenced code turned into spaces, so that offsets stay the same."""
        if "```" not in self.text and "~~~" not in self.text:
            return self.text
        marks = [match.start() for match in _FENCE.finditer(self.text)]
        parts, done = [], 0
        for opening, closing in zip(marks[::2], [*marks[1::2], len(self.text)], strict=False):
            end = self.text.find("\n", closing)
            end = len(self.text) if end < 0 else end
            parts += [self.text[done:opening], " " * (end - opening)]
            done = end
        return "".join(parts) + self.text[done:]

    @lazy
    def sentences(self) -> list["Passage"]:
        """The sentences outside fenced code. A line break ends one too."""
        prose, found, start = self.prose, [], 0
        for match in _BREAK.finditer(prose + "\n"):
            if match[0] == "." and self._runs_on(start, match.start()):
                continue
            piece = prose[start : match.end()]
            if text := piece.strip():
                found.append(self.with_text(text, start + len(piece) - len(piece.lstrip())))
            start = match.end()
        return found

    def _runs_on(self, start: int, stop: int) -> bool:
        """Whether the full stop at `stop` follows an abbreviation, an initial or a list item's number."""
        text = self.prose
        if not (match := _LAST_WORD.search(text, max(start, stop - 12), stop)):
            return False
        word = match[0]
        if word.isdigit():
            return stop - start < 12 and not text[start : match.start()].strip(" \t*#")
        if word.lower() in self.lexicon.words("basics.final_abbreviations"):
            return not text[stop + 2 : stop + 3].isupper()
        return word.lower() in self.lexicon.words("basics.abbreviations") or (
            len(word) == 1 and word.isupper()
        )


class Turn(Passage):
    """One message at its place in the session."""

    def __init__(self, index: int, message: Message, usual_language: str = ENGLISH) -> None:
        super().__init__(message.text)
        self.index = index
        self.message = message
        self.role = "injected" if message.injected else message.role
        self.findings: list[Finding] = []  # of an answer, once the rules have run
        self._usual_language = usual_language

    @property
    def hands_back(self) -> bool:
        """Whether it is a whole reply to the user, with no tool call."""
        return self.message.interrupted is None and not self.message.tool_calls and bool(self.text.strip())

    def fails(self, dimension: Dimension, level: Level | None = Level.FAIL) -> bool:
        """Whether the rules found a fault in it, leaving aside what was only said of it later."""
        own = (f for f in self.findings if not (f.in_hindsight or f.oracle))
        return any(f.dimension is dimension and level in (f.level, None) for f in own)

    @lazy
    def language(self) -> str:
        """Its ISO 639-1 code; that of the user's last message where the text does not tell."""
        return detect(self.prose.lstrip(), self._usual_language)

    @lazy
    def lexicon(self) -> Lexicon:
        return lexicon_for(self.language)

    def has_lists(self, name: str) -> bool:
        """Whether its own language has this list, as against its being read with English ones."""
        return name in installed().get(self.language, ())
