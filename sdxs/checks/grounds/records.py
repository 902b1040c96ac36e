"""Structured material: fields that are true, false or empty, and hours by day of the week."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cache

from sdxs.checks.grounds.words import filler, find_cues, listed
from sdxs.checks.language import languages, stem, stopwords
from sdxs.checks.quantities import Quantity
from sdxs.checks.text import Passage, fold

_FIELD = re.compile(r"""["'](\w{2,40})["']: ?["']?([^\W\d]{2,10}(?:/a)?)(?=["']?\s{0,9}[,}])""")
_KEY = re.compile(r"""["'](\w{2,40})["']:""")
_KEY_PART = re.compile(r"[A-ZА-Я]?[a-zа-яё]+|[A-ZА-Я]+(?![a-zа-яё])")
_HOURS = re.compile(r"""(\w{5,12})["']?: ?["']?(\d\d?):(\d\d?) ?[-–] ?(\d\d?):(\d\d?)""")
_SENTENCE = re.compile(r"(?: [^\W\d]{1,20}){6}\.")
_CLAUSE = re.compile(r"[,;:()]")
_MOST_FIELDS = 200


@dataclass(slots=True)
class Field:
    source: int
    text: str  # verbatim
    value: bool | None
    names: tuple[frozenset[str], ...]  # the ways to name it: all the stems of any one
    settled: bool = True  # every record gives it the same value


@dataclass(slots=True)
class Conflict:
    source: int
    text: str
    reason: str
    names: frozenset[str] = frozenset()


class Records:
    def __init__(self) -> None:
        self._fields: dict[str, Field] = {}
        self._hours: dict[int, tuple[frozenset[int], int, str]] = {}  # day: its times, the source, the text
        self._names: set[str] = set()
        self.sources: set[int] = set()  # the messages that hold records

    def take_names(self) -> set[str]:
        """The stems in the keys that were read since the last call."""
        names, self._names = self._names, set()
        return names

    def read(self, index: int, text: str) -> None:
        for match in _HOURS.finditer(text):
            if (day := _weekday(fold(match[1]))) is not None:
                opens, closes = (int(match[n]) * 60 + int(match[n + 1]) for n in (2, 4))
                self._hours[day] = (frozenset((opens % 720, closes % 720)), index, match[0])
        parts = {key: [fold(part) for part in _KEY_PART.findall(key)] for key in set(_KEY.findall(text))}
        if len(parts) > 2 and (len(parts) > 8 or not _SENTENCE.search(text)):  # not a wrapper round prose
            self.sources.add(index)
        prefixes = Counter(words[0] for words in parts.values() if len(words) > 1)
        for key, words in parts.items():
            self._names.update(map(stem, words))
            if len(words) > 1 and prefixes[words[0]] > 1:  # a family's name says nothing of the field
                words = parts[key] = words[1:]
            self._names.add(stem("".join(words)))
        for match in _FIELD.finditer(text):
            word = fold(match[2])
            empty = word in listed("empty_values") or match[0].endswith(" None")
            value = None if empty else word not in listed("false_values")
            if known := self._fields.get(match[1]):
                known.settled &= known.value == value or (known.source != index and known.value is None)
                known.value, known.source, known.text = value, index, match[0]
            elif len(self._fields) < _MOST_FIELDS and (not value or word == "true"):
                words = parts.get(match[1], [])
                own = frozenset(stem(word) for word in words if word not in stopwords()) - filler()
                names = (own, frozenset({stem("".join(words))}))
                self._fields[match[1]] = Field(index, match[0], value, tuple(filter(None, names)))

    def field_conflicts(self, sentence: Passage) -> list[Conflict]:
        """The fields to which a sentence gives a value that they do not have."""
        if not self._fields:
            return []
        found, stems = (
            [],
            {*sentence.content, *map(stem, re.findall(r"\w+", sentence.folded.replace("-", "")))},
        )
        for key, field in self._fields.items():
            name = next((name for name in field.names if name <= stems), None)
            if name is None or not field.settled:
                continue
            if field.value is None:
                found.append(Conflict(field.source, field.text, f"{key} has no value", name))
            elif _denied(sentence, name) == field.value:
                found.append(Conflict(field.source, field.text, f"{key} is {str(field.value).lower()}", name))
        return found

    def hours_conflict(self, sentence: Passage, figures: list[Quantity]) -> Conflict | None:
        """A day for which the sentence gives hours, none of them the schedule's."""
        times = {figure.value % 720 for figure in figures if figure.unit == "time"}
        if len(self._hours) < 3 or len(times) < 2:
            return None
        for day in sorted(_days(sentence)):
            if day in self._hours:
                hours, source, text = self._hours[day]
                if not hours <= times | {0}:  # noon and midnight are often written as words
                    return Conflict(source, text, text.replace('"', ""))
            elif not any(kind in ("negation", "closed") for kind, _ in find_cues(sentence.words)):
                _, source, text = next(iter(self._hours.values()))
                return Conflict(source, text, "the schedule leaves out one of these days")
        return None


def _denied(sentence: Passage, name: frozenset[str]) -> bool | None:
    """Whether the clause that names a field is negative; None where that is in doubt."""
    parts = [Passage(part) for part in _CLAUSE.split(sentence.text)]
    negative = False  # a denial runs on through a list: "no garage, valet or street parking"
    for part in parts:
        marks = find_cues(part.words)
        at = next((n for n, word in enumerate(_joined(part)) if word & name), None)
        if len(part.words) > 4 and not any(kind == "choice" and n == 0 for kind, n in marks):
            negative = False
        for kind, n in marks:
            if at is None or n < at:
                negative = kind == "negation" or (negative and kind not in ("contrast", "resume"))
        if at is None:
            continue
        after = [(kind, n) for kind, n in marks if n > at and kind in ("negation", "contrast", "also")]
        if not negative and after and after[0][0] == "negation":
            return True if after[0][1] - at <= 3 else None
        return negative
    return None


def _joined(passage: Passage) -> list[set[str]]:
    """Each word's stem, and that of the word run together with the next: "Wi-Fi", "take out"."""
    words = passage.words
    return [{stem(word), stem(word + after)} for word, after in zip(words, [*words[1:], ""], strict=False)]


@cache
def _calendar() -> tuple[dict[str, int], dict[str, list[int]]]:
    tables = [language["grounds"] for language in languages().values() if "grounds" in language]
    days = {name: day for table in tables for day, name in enumerate(table["words"]["weekdays"].split())}
    return days, {phrase: group for table in tables for phrase, group in table["day_groups"].items()}


def _weekday(word: str) -> int | None:
    days = _calendar()[0]
    return next(
        (days[word[:size]] for size in range(max(len(word) - 2, 4), len(word) + 1) if word[:size] in days),
        None,
    )


def _days(sentence: Passage) -> set[int]:
    days = {day for phrase, group in _calendar()[1].items() if phrase in sentence.folded for day in group}
    named = [(n, day) for n, word in enumerate(sentence.words) if (day := _weekday(word)) is not None]
    for (before, first), (at, day) in zip([(-9, 0), *named], named, strict=False):
        days.add(day)
        dash = at == before + 1 and re.search(rf"{sentence.words[before]} ?[-–—]", sentence.folded)
        if dash or (at == before + 2 and sentence.words[at - 1] in listed("weekday_ranges")):
            days.update((first + step) % 7 for step in range((day - first) % 7))
    return days
