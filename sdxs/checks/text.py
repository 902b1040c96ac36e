"""A message as the detectors see it: words, stems and sentences, each worked out once."""

import re
from functools import cache

from sdxs.checks.language import Language, detect, languages, stem, stopwords
from sdxs.checks.lazy import lazy
from sdxs.protocol.messages import Message

WORD = re.compile(r"[^\W_]+(?:'[^\W_]+)?")
_FENCE = re.compile(r"^[ \t]{0,8}(?:```|~~~)", re.MULTILINE)
_BREAK = re.compile(r"\n|[.!?…][\"'»”)*_]{0,3}(?=\s)")
_LAST_WORD = re.compile(r"[\w.]{1,12}$")


def fold(text: str) -> str:
    """Lower case with one apostrophe and no ё. Offsets stay the same."""
    return text.replace("İ", "i").lower().replace("’", "'").replace("ё", "е")


def clip(text: str, size: int = 160) -> str:
    """One short line, for an explanation. A quote is cut with a slice, so that it stays verbatim."""
    line = " ".join(text[: size * 4].split())
    return line if len(line) <= size else line[: size - 1].rstrip() + "…"


class Passage:
    """A stretch of text that knows where it stands in its message."""

    def __init__(self, text: str, start: int = 0) -> None:
        self.text = text
        self.start = start

    @property
    def span(self) -> tuple[int, int]:
        return self.start, self.start + len(self.text)

    @lazy
    def folded(self) -> str:
        return fold(self.text)

    @lazy
    def words(self) -> list[str]:
        return WORD.findall(self.folded)

    @lazy
    def stems(self) -> list[str]:
        """One for each of `words`."""
        return list(map(stem, self.words))

    @lazy
    def content(self) -> frozenset[str]:
        """The stems of all but the function words."""
        return frozenset(map(stem, set(self.words) - stopwords()))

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
            if match[0] == "." and _runs_on(prose, start, match.start()):
                continue
            piece = prose[start : match.end()]
            if text := piece.strip():
                found.append(Passage(text, self.start + start + len(piece) - len(piece.lstrip())))
            start = match.end()
        return found


@cache
def _abbreviations() -> frozenset[str]:
    return frozenset().union(*(language.abbreviations for language in languages().values()))


def _runs_on(text: str, start: int, stop: int) -> bool:
    """Whether the full stop at `stop` follows an abbreviation, an initial or a list item's number."""
    match = _LAST_WORD.search(text, max(start, stop - 12), stop)
    if not match:
        return False
    word = match[0]
    if word.isdigit():
        return stop - start < 12 and not text[start : match.start()].strip(" \t*#")
    if any(word.lower() in language.endings for language in languages().values()):
        return not text[stop + 2 : stop + 3].isupper()
    return word.lower() in _abbreviations() or (len(word) == 1 and word.isupper())


class Turn(Passage):
    """One message at its place in the session."""

    def __init__(self, index: int, message: Message, default: Language | None) -> None:
        super().__init__(message.text)
        self.index = index
        self.message = message
        self.role = message.role
        self._default = default

    @lazy
    def language(self) -> Language | None:
        """None for an unsupported language; that of the user where the text does not tell."""
        plain = self.prose is self.text and len(self.text) < 4000
        return detect(self.words if plain else Passage(self.prose.strip()[:2000]).words, self._default)
