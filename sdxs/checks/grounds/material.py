"""What the conversation has supplied, indexed as it comes and only once something is looked up in it."""

import re
from collections import Counter, deque
from dataclasses import dataclass
from itertools import pairwise

from sdxs.checks.grounds.records import Records
from sdxs.checks.language import stem, stopwords
from sdxs.checks.quantities import Quantity, quantities
from sdxs.checks.text import WORD, Passage, fold

_CLOSE_READING = 60_000  # characters of a source that are read sentence by sentence; the rest, as words
_FULL_FIGURES = 8_000  # characters of a source whose figures are read with their units; the rest, as digits
_ROOT = 5  # letters that two forms of one word share
_POSTINGS = 24  # the latest passages that a stem leads to
_PIECE = re.compile(r"\S.{0,400}?(?:[.!?](?=\s|\\n|\")|$|(?<=\},))|\S.{0,400}(?=\s)|\S.{0,400}", re.MULTILINE)
_DIGITS = re.compile(r"\d{1,15}(?:[.,:]\d{1,15}){0,4}")
_NAME = re.compile(r"\w+")
_PHONE = re.compile(r"\d(?:[ ().-]{0,2}\d){6,14}")
_ADDRESS = re.compile(r"[^\s\"'<>()\[\]{}\\`|*,;=]+")


@dataclass(slots=True)
class Evidence:
    source: int  # the message
    text: str
    content: frozenset[str]
    place: int  # among all passages


class Material:
    def __init__(self) -> None:
        self.records = Records()
        self.figures: deque[Quantity] = deque(maxlen=400)
        self.passages: list[Evidence] = []
        self.stems: set[str] = set()
        self.pairs: set[tuple[str, str]] = set()
        self._postings: dict[str, deque[int]] = {}
        self._roots: set[str] = set()
        self._values: dict[float, int] = {}
        self._clock: dict[float, int] = {}
        self._addresses: dict[str, int] = {}
        self._names: set[str] = set()
        self._phones: dict[str, int] = {}
        self._sources: list[tuple[int, Passage]] = []
        self._read = Counter[str]()  # how many sources each index has taken in

    def add(self, index: int, passage: Passage) -> None:
        if passage.text:
            self._sources.append((index, passage))

    def _unread(self, index: str) -> list[tuple[int, Passage]]:
        sources, self._read[index] = self._sources[self._read[index] :], len(self._sources)
        return sources

    def read_words(self) -> None:
        """Bring `stems`, `pairs`, `passages` and `records` up to date."""
        common = stopwords()
        for index, source in self._unread("words"):
            head = source.text[:_CLOSE_READING]
            self.records.read(index, head)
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
        self.stems |= self.records.take_names()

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
        return all(
            any(f'"{word}' not in fold(self.passages[place].text) for place in self._postings.get(word, ()))
            for word in stems
        )

    def read_figures(self) -> None:
        for index, source in self._unread("figures"):
            for digits in set(_DIGITS.findall(source.text)):
                self._note_digits(index, digits)
            head = source if len(source.text) <= _FULL_FIGURES else Passage(source.text[:_FULL_FIGURES])
            for figure in quantities(head):
                self.figures.append(figure)
                table = self._clock if figure.unit == "time" else self._values
                for value in figure.values:
                    table[value % 720 if figure.unit == "time" else abs(value)] = index

    def _note_digits(self, index: int, digits: str) -> None:
        if digits.isdigit():
            self._values[float(digits)] = index
            return
        parts = re.split("[.,:]", digits)
        if ":" in digits:
            self._clock[(int(parts[0]) * 60 + int(parts[1])) % 720] = index
        elif digits.count(".") <= 1:
            value = float(digits.replace(",", ""))
            self._values.update(dict.fromkeys((value, round(value), round(value, 1), round(value, 2)), index))
            if 0 < value < 1:
                self._values[round(value * 100)] = self._values[round(value * 100, 1)] = index
        if "." not in digits:
            self._values.update(dict.fromkeys(map(float, parts), index))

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

    def mentions(self, name: str) -> bool:
        """Whether the material has a name from code, or its last part."""
        for _, source in self._unread("names"):
            self._names.update(_NAME.findall(source.text))
        return self._names.issuperset(_NAME.findall(name) if name[0] == "-" else _NAME.findall(name)[-1:])

    def phone(self, number: str) -> int | None:
        """The message that has this telephone number, however it is spaced."""
        for index, source in self._unread("phones"):
            for digits in _PHONE.findall(source.text[:_CLOSE_READING]):
                self._phones[re.sub(r"\D", "", digits)[-7:]] = index
        return self._phones.get(re.sub(r"\D", "", number)[-7:])

    def locate(self, address: str) -> int | None:
        """The message that has this link or identifier, or a page under it."""
        for index, source in self._unread("addresses"):
            for token in set(_ADDRESS.findall(source.text.replace("\\/", "/"))):
                if ("." in token or "/" in token or "-" in token) and len(token) < 500:
                    parts = plain_address(token).split("/")[:12]
                    for size in range(1, len(parts) + 1):
                        self._addresses["/".join(parts[:size])] = index
                    for at, part in enumerate(parts):  # a DOI or a number, inside a link or after a label
                        self._addresses["/".join(parts[at:]).rpartition(":")[2]] = index
                        self._addresses[part.removesuffix(".pdf").partition("v")[0]] = index
        return self._addresses.get(plain_address(address))


def plain_address(address: str) -> str:
    """A link without what may differ between two mentions of one page."""
    address = address.lower().rpartition("://")[2].removeprefix("www.").lstrip("№")
    address = address.partition("#")[0].partition("?")[0].partition("=")[0].partition("(")[0]
    return address.removeprefix("dx.").removeprefix("doi.org/").rstrip("/.:!»”")
