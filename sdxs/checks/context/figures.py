"""Binds each quantity of a message to what it is a quantity of."""

import re
from bisect import bisect_right
from dataclasses import dataclass, replace
from functools import cache

from sdxs.checks.context.statement import LONGEST, Call, Source
from sdxs.checks.context.wording import cue, says, terms, weekdays
from sdxs.checks.quantities import Quantity, quantities
from sdxs.checks.quantities.lexicon import lexicon
from sdxs.checks.text import Passage, Turn

CALENDAR = ("date", "time", "weekday", "ordinal", "calendar_year")
_MOST = 80  # from one message
_REACH = 120  # characters on either side of a number in which its subject may stand


@dataclass(slots=True, eq=False)
class Figure:
    quantity: Quantity
    text: str  # as written
    index: int
    sentence: Passage
    before: str  # its clause on either side, folded
    after: str
    subject: frozenset[str]
    head: str  # the word of the subject that stands nearest
    per: str = ""  # "night" in "$90 a night"
    call: Call | None = None

    @property
    def kind(self) -> str:
        return self.quantity.kind

    @property
    def clause(self) -> str:
        return f"{self.before} # {self.after}"

    @property
    def source(self) -> Source:
        return Source(self.index, self.sentence.text)

    @property
    def place(self) -> Passage | tuple[Call, str]:
        return (self.call, self.text) if self.call else self.sentence

    def comparable(self, other: "Figure") -> bool:
        """Whether the two could be values of one thing. A bare number may be an amount of anything."""
        if self.kind == other.kind:
            return bool(self.kind or self.call) or self.quantity.noun == other.quantity.noun
        bare, united = (self, other) if not self.kind else (other, self)
        return not bare.kind and not bare.quantity.noun and united.kind not in CALENDAR

    def equals(self, other: "Figure") -> bool:
        if "weekday" in (self.kind, other.kind) and self.kind != other.kind:
            return False
        return self.quantity.same(other.quantity)


@cache
def _boundary() -> re.Pattern[str]:
    return re.compile(rf"[,;](?=\s)|[()]|{cue('clause_link').pattern}")


@cache
def _per() -> re.Pattern[str]:
    return re.compile(rf"[.*]{{0,3}} ?(?:/ ?|{cue('per').pattern} )([^\W\d_]{{1,20}})")


def with_weekdays(passage: Passage) -> list[Quantity]:
    names, days = weekdays()
    found = [
        Quantity(days[match[0]], "weekday", (passage.start + match.start(), passage.start + match.end()))
        for match in names.finditer(passage.folded, 0, LONGEST)
    ]
    return sorted([*quantities(passage), *found], key=lambda q: q.span) if found else quantities(passage)


def read_figures(turn: Turn) -> list[Figure]:
    """The figures of a message's prose."""
    found = [item for item in with_weekdays(turn)[:_MOST] if item.span[0] < LONGEST]
    if not found:
        return []
    starts = [sentence.start for sentence in turn.sentences]
    grouped: dict[int, list[Quantity]] = {}
    for item in found:
        n = bisect_right(starts, item.span[0]) - 1
        if n >= 0 and item.span[0] < turn.sentences[n].span[1]:
            grouped.setdefault(n, []).append(item)
    return [figure for n, items in grouped.items() for figure in _bind(turn, turn.sentences[n], items)]


def _bind(turn: Turn, sentence: Passage, items: list[Quantity]) -> list[Figure]:
    text, figures = sentence.folded, list[Figure]()
    spans = [(item.span[0] - sentence.start, item.span[1] - sentence.start) for item in items]
    for start, end in spans:
        text = text[:start] + "#" * (end - start) + text[end:]
    for item, (start, end) in zip(items, spans, strict=True):
        kin = [span for other, span in zip(items, spans, strict=True) if other.kind == item.kind]
        left = max([start - _REACH, 0, *(stop for _, stop in kin if stop <= start)])
        right = min([end + _REACH, *(begin for begin, _ in kin if begin >= end)])
        *earlier, before = _boundary().split(text[left:start])
        after, *later = _boundary().split(text[end:right])
        rate = _per().match(text, end)
        per = lexicon().units.get(rate[1], "person" if says("people", rate[1]) else "") if rate else ""
        leading, trailing = terms(before)[-4:], terms(after[len(rate[0]) :] if rate and per else after)[:3]
        if leading and not later and any(begin == right for begin, _ in kin):
            trailing = trailing[: bool(item.noun)]  # the rest is the next number's label
        if not leading and not trailing and earlier:
            leading = terms(earlier[-1])[-4:]
        head = item.noun if item.noun in trailing else leading[-1] if leading else "".join(trailing[:1])
        if not item.unit and cue("people").match(after.lstrip()):
            item = replace(item, unit="person")
        elif item.noun and item.noun not in trailing:
            item = replace(item, noun="")
        subject = frozenset(leading + trailing + ["person"] * (item.unit == "person"))
        written = turn.text[item.span[0] : item.span[1]]
        figures.append(Figure(item, written, turn.index, sentence, before, after, subject, head, per))
    return figures


def argument_figures(index: int, call: Call) -> list[Figure]:
    """The arguments that are a number, a date or a time and little else, each under its key."""
    figures = []
    for key, value in call.arguments:
        if len(value) > 32:
            continue
        passage = Passage(value)
        found = with_weekdays(passage)
        if not found or found[0].span[0] > 0 or (len(found) > 1 and found[0].unit not in CALENDAR):
            continue
        unit = "person" if says("people", key) or lexicon().units.get(key) == "person" else ""
        named = [lexicon().units[word] for word in key.split() if len(word) > 1 and word in lexicon().units]
        subject = terms(key) + ["person"] * bool(unit)
        for item in found[:2]:
            if item.unit in ("", "calendar_year") and "calendar_year" not in named:
                item = replace(item, unit=unit or "".join(named[-1:]))
            written = value[item.span[0] : item.span[1]]
            head = "".join(subject[-1:])
            figures.append(
                Figure(item, written, index, passage, key, "", frozenset(subject), head, call=call)
            )
    return figures
