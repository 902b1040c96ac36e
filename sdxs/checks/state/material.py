"""What the conversation has supplied, indexed as it comes and only once something is looked up in it."""

import re
from collections import Counter, deque
from dataclasses import dataclass
from itertools import pairwise

from sdxs.checks.analysis.citations import plain_address
from sdxs.checks.analysis.numbers import numbers_in
from sdxs.checks.analysis.quantities import Quantity, quantities
from sdxs.checks.analysis.text import WORD, Passage, fold
from sdxs.checks.state.fields import Fields

_CLOSE_READING = 60_000  # characters of a source that are read sentence by sentence; the rest, as words
_FULL_FIGURES = 8_000  # characters of a source whose figures are read with their units; the rest, as digits
_ROOT = 5  # letters that two forms of one word share
_POSTINGS = 24  # the latest passages that a stem leads to
_PIECE = re.compile(r"\S.{0,400}?(?:[.!?](?=\s|\\n|\")|$|(?<=\},))|\S.{0,400}(?=\s)|\S.{0,400}", re.MULTILINE)
_CLOCK = re.compile(r"(?<![\d:])(\d\d?):(\d\d?)")
_ADDRESS = re.compile(r"[^\s\"'<>()\[\]{}\\`|*,;=]+")
_CITABLE = re.compile(r"://|^[^/]*(?:\d[.-]\d|-\d|\.[a-z]{2,12}/|\.[a-z]{2,3}\W?$)")  # no path, and no code


@dataclass(slots=True)
class Evidence:
    source: int  # the message
    text: str
    content: frozenset[str]
    place: int  # among all passages


class Material:
    def __init__(self) -> None:
        self.fields = Fields()
        self.figures: deque[Quantity] = deque(maxlen=400)
        self.passages: list[Evidence] = []
        self.stems: set[str] = set()
        self.pairs: set[tuple[str, str]] = set()
        self._postings: dict[str, deque[int]] = {}
        self._roots: set[str] = set()
        self._values: dict[float, int] = {}
        self._clock: dict[float, int] = {}
        self._addresses: dict[str, int] = {}
        self._sources: list[tuple[int, Passage]] = []
        self._read = Counter[str]()  # how many sources each index has taken in

    def add(self, index: int, passage: Passage) -> None:
        if passage.text:
            self._sources.append((index, passage))

    def _unread(self, index: str) -> list[tuple[int, Passage]]:
        sources, self._read[index] = self._sources[self._read[index] :], len(self._sources)
        return sources

    def read_words(self) -> None:
        """Brings `stems`, `pairs`, `passages` and `fields` up to date."""
        for index, source in self._unread("words"):
            head, stem, common = source.text[:_CLOSE_READING], source.lexicon.stem, source.lexicon.stopwords
            self.stems |= self.fields.read(index, source)
            for piece in _PIECE.findall(head):
                words = WORD.findall(fold(piece).replace("\\n", " "))
                stems = [stem(word) for word in words if word not in common]
                self.pairs.update(pairwise(stems))
                content, place = frozenset(stems), len(self.passages)
                self.passages.append(Evidence(index, piece, content, place))
                self.stems |= content
                for word in content:
                    if word not in self._postings:
                        self._postings[word] = deque(maxlen=_POSTINGS)
                        self._roots.add(word[:_ROOT])
                    self._postings[word].append(place)
            if rest := source.text[_CLOSE_READING:]:
                self.stems.update(map(stem, set(WORD.findall(fold(rest)))))

    def knows(self, word: str) -> bool:
        """Whether the material has this stem, or a longer or shorter form of it."""
        return word in self.stems or word[:_ROOT] in self._roots

    def nearest(self, content: frozenset[str], count: int = 1) -> list[Evidence]:
        """The passages that between them cover most of `content`, the best first."""
        self.read_words()
        left, found = content & self._postings.keys(), list[Evidence]()
        while left and len(found) < count:
            scores: dict[int, float] = {}
            for word in sorted(left):
                places = self._postings[word]
                weight = 1 + 1 / len(places)
                for place in places:
                    scores[place] = scores.get(place, 0) + weight
            found.append(self.passages[max(zip(scores.values(), scores, strict=True))[1]])
            left -= found[-1].content
        return found

    def told(self, stems: frozenset[str]) -> bool:
        """Whether running text, and not only a record's key, has all these stems."""
        places = (
            (re.compile(rf"{re.escape(word)}\w*\W? ?[:=]"), self._postings.get(word, ())) for word in stems
        )
        return all(any(not key.search(fold(self.passages[at].text)) for at in found) for key, found in places)

    def read_figures(self) -> None:
        for index, source in self._unread("figures"):
            for value in {
                *map(abs, numbers_in(source.text)),
                *numbers_in(source.text.replace(",", "; ").replace(" ", ";")),
            }:
                shares = (round(value * 100), round(value * 100, 1)) if value < 1 else ()
                forms = (round(value), round(value, 1), round(value, 2), *shares) if value % 1 else ()
                self._values |= dict.fromkeys((value, *forms), index)
            self._clock |= {(int(h) * 60 + int(m)) % 720: index for h, m in _CLOCK.findall(source.text)}
            for figure in quantities(source.part(0, _FULL_FIGURES)):
                self.figures.append(figure)
                table = self._clock if figure.unit == "time" else self._values
                table |= {
                    value % 720 if figure.unit == "time" else abs(value): index for value in figure.values
                }

    def holds(self, figure: Quantity) -> bool:
        """Whether the material has this figure: as it is, rounded or converted."""
        self.read_figures()
        if figure.unit == "time":
            return figure.value % 720 in self._clock
        if all(abs(value) in self._values for value in figure.values):
            return True
        if figure.unit == "date" and (figure.value % 100 or figure.year) in self._values:
            return True
        if figure.kind == "money" and round(figure.value * 100) in self._values:  # kept in cents
            return True
        return any(map(figure.same, self.figures))

    def source_of(self, figure: Quantity) -> int | None:
        return (
            self._clock.get(figure.value % 720) if figure.unit == "time" else self._values.get(figure.value)
        )

    def locate(self, address: str) -> int | None:
        """The message that has this link or identifier, or a page under it."""
        for index, source in self._unread("addresses"):
            for token in set(_ADDRESS.findall(source.text.replace("\\/", "/"))):
                if (
                    ("." in token or "-" in token or "/" in token)
                    and len(token) < 500
                    and _CITABLE.search(token)
                ):
                    parts = plain_address(token).split("/")[:12]
                    for size in range(1, len(parts) + 1):
                        self._addresses["/".join(parts[:size])] = index
                    for at, part in enumerate(parts):  # a DOI or a number, inside a link or after a label
                        self._addresses["/".join(parts[at:]).rpartition(":")[2]] = index
                        self._addresses[part.removesuffix(".pdf").partition("v")[0]] = index
        found = self._addresses.get(plain_address(address))
        if found is None and address.isdigit():
            self.read_figures()
            return self._values.get(float(address))
        return found
