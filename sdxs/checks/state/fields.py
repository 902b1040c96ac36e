"""What structured material says: fields that are true, false or empty, and values by day of the week."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

from sdxs.checks.analysis.quantities import quantities, with_weekdays
from sdxs.checks.analysis.records import read_fields
from sdxs.checks.analysis.statements import Statement, find_cues
from sdxs.checks.analysis.text import Passage, fold, name_words

_SENTENCE = re.compile(r"(?: [^\W\d]{1,20}){6}\.")
_MOST = 200


@dataclass(slots=True)
class Flag:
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


class Fields:
    def __init__(self) -> None:
        self.sources: set[int] = set()  # the messages that are records, and no wrapper round prose
        self._flags: dict[str, Flag] = {}
        self._week: dict[float, tuple[set[float], int, str]] = {}  # day: its times, the source, the text

    def read(self, index: int, passage: Passage) -> set[str]:
        """Takes in a message's fields, and returns the stems of their keys."""
        lexicon, stem, fields = passage.lexicon, passage.lexicon.stem, list(read_fields(passage.text))
        parts = {field.key: name_words(field.key) for field in fields}
        brief = {field.key for field in fields if 0 < len(field.value) < 40}
        if len(brief) > 8 or (len(brief) > 2 and not _SENTENCE.search(passage.text)):
            self.sources.add(index)
        names = {stem(word) for words in parts.values() for word in words}
        prefixes = Counter(words[0] for words in parts.values() if len(words) > 1)
        for field in fields:
            words, word = parts[field.key], fold(field.value)
            if len(words) > 1 and prefixes[words[0]] > 1:  # a family's name says nothing of the field
                words = words[1:]
            names.add(stem("".join(words)))
            day = lexicon.table("weekdays").get(fold(field.key))
            if day and (times := _times(passage.with_text(re.sub(r":(?=\d\b)", ":0", field.value[:80])))):
                self._week[int(day)] = times, index, field.text
            empty = word in lexicon.words("grounds.empty_values") or field.text.endswith(" None")
            value = None if empty else word not in lexicon.words("grounds.false_values")
            if (known := self._flags.get(field.key)) and word:
                known.settled &= known.value == value or (known.source != index and known.value is None)
                known.value, known.source, known.text = value, index, field.text
            elif len(self._flags) < _MOST and (not value or word == "true"):
                own = passage.with_text(" ".join(words)).content - lexicon.stems("grounds.filler")
                ways = tuple(filter(None, (own, frozenset({stem("".join(words))}))))
                self._flags[field.key] = Flag(index, field.text, value, ways)
        return names

    def flag_conflicts(self, sentence: Passage) -> list[Conflict]:
        """The fields to which a sentence gives a value that they do not have."""
        found, joined = [], sentence.with_text(sentence.text.replace("-", ""))
        stems = sentence.content | joined.content if self._flags else set()
        for key, flag in self._flags.items():
            name = next((name for name in flag.names if name <= stems), None)
            if name and flag.settled and (flag.value is None or _denied(sentence, name) == flag.value):
                has = "has no value" if flag.value is None else f"is {str(flag.value).lower()}"
                found.append(Conflict(flag.source, flag.text, f"{key} {has}", name))
        return found

    def week_conflict(self, statement: Statement) -> Conflict | None:
        """A day for which the sentence gives times, none of them the schedule's."""
        if len(self._week) < 3 or len(times := _times(statement.sentence)) < 2:
            return None
        for day in sorted(_days(statement.sentence)):
            given, source, text = self._week.get(day) or next(iter(self._week.values()))
            if day not in self._week and not statement.cues & {"negation", "closed"}:
                return Conflict(source, text, "the schedule leaves out one of these days")
            if day in self._week and not given <= times | {0}:  # noon and midnight are often written as words
                return Conflict(source, text, text.replace('"', ""))
        return None


def _times(passage: Passage) -> set[float]:
    return {figure.value % 720 for figure in quantities(passage) if figure.unit == "time"}


def _days(sentence: Passage) -> set[float]:
    """The days that a sentence names, and those within "Monday to Friday"."""
    named = [figure for figure in with_weekdays(sentence) if figure.unit == "weekday"]
    days = {day.value for day in named}
    links = {"-", "–", "—", *sentence.lexicon.words("grounds.weekday_ranges")}
    for first, last in pairwise(named):
        if sentence.folded[first.span[1] - sentence.start : last.span[0] - sentence.start].strip() in links:
            days.update((first.value + step) % 7 for step in range(int(last.value - first.value) % 7))
    return days


def _denied(sentence: Passage, name: frozenset[str]) -> bool | None:
    """Whether the clause that names a field is negative; None where that is in doubt."""
    negative, stem = False, sentence.lexicon.stem  # a denial runs on through a list: "no tea, milk or sugar"
    for part in map(sentence.with_text, re.split(r"[,;:()]", sentence.text)):
        marks, pairs = find_cues(part), zip(part.words, [*part.words[1:], ""], strict=False)
        at = next(
            (n for n, (word, after) in enumerate(pairs) if name & {stem(word), stem(word + after)}), None
        )
        negative &= len(part.words) <= 4 or ("choice", 0) in marks
        for kind, n in marks:
            if at is None or n < at:
                negative = kind == "negation" or (negative and kind not in ("contrast", "resume"))
        if at is not None:
            after = [(kind, n) for kind, n in marks if n > at and kind in ("negation", "contrast", "also")]
            if not negative and after and after[0][0] == "negation":
                return True if after[0][1] - at <= 3 else None
            return negative
    return None
