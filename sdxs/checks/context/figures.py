"""Binds each quantity of a message to what it is a quantity of."""

import re
from bisect import bisect_right
from dataclasses import dataclass, replace
from functools import cache
from itertools import islice

from sdxs.checks.context.statement import DOCUMENT, LONGEST, Call, Source, key_words, own_sentences
from sdxs.checks.context.wording import counted, cue, ends_with, says, term, topic, topics
from sdxs.checks.quantities import Quantity, quantities
from sdxs.checks.quantities.lexicon import lexicon
from sdxs.checks.text import Passage, Turn

CALENDAR = ("date", "time", "weekday", "ordinal", "calendar_year")
_SETTING = re.compile(
    r"""(?:^[ \t"']{0,16}|(?<= )(?P<flag>--))(?P<key>\w[\w-]{2,40})(?(flag)[ =]|["']? ?[:=] ?)"""
    r"(?P<value>\d{1,12}(?:\.\d{1,9})?)(?(flag)(?!\S)|[,;]?$)",
    re.MULTILINE,
)
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")
_MOST = 80  # from one message
_SENTENCE = 2000  # anything longer is data, not prose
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
    setting: bool = False  # a line of code or configuration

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
        if (mine := self.kind) and (theirs := other.kind):
            return mine == theirs
        if (self.call or other.call) and any(
            f.call and not f.kind and says("count_key", f.before) for f in (self, other)
        ):
            return self.kind in ("", "person") and other.kind in ("", "person")
        if self.kind == other.kind:
            return bool(self.kind or self.call) or self._counts(other) or other._counts(self)
        bare, united = (self, other) if not self.kind else (other, self)
        large = bare.quantity.step >= 100  # "40 thousand" is no length of time
        return not (bare.kind or bare.quantity.noun) and (
            united.kind == "money" if large else united.kind not in CALENDAR
        )

    def _counts(self, other: "Figure") -> bool:
        """Whether `other` counts the same things, with or without an adjective before them."""
        noun = self.quantity.noun
        return noun == other.quantity.noun or (
            bool(noun and (other.quantity.noun or other.setting)) and self.head in other.subject
        )

    def equals(self, other: "Figure") -> bool:
        if "weekday" in (self.kind, other.kind) and self.kind != other.kind:
            return False
        return self.quantity.same(other.quantity)


def _is_age(before: str, after: str) -> bool:
    return says("age", f"{before[-20:]} {after[:10]}") or ends_with(
        "role", before.removesuffix("is "), len(before)
    )


@cache
def _boundary() -> re.Pattern[str]:
    return re.compile(rf"[,;](?=\s)|[()]|{cue('clause_link').pattern}")


@cache
def _per() -> re.Pattern[str]:
    return re.compile(rf"[.*]{{0,3}}(?: [^\W\d_]{{4,20}})?? ?(?:/ ?|{cue('per').pattern} )([^\W\d_]{{1,20}})")


def with_weekdays(passage: Passage) -> list[Quantity]:
    names, days = counted("weekdays")
    found = [
        Quantity(days[match[0]], "weekday", (passage.start + match.start(), passage.start + match.end()))
        for match in names.finditer(passage.folded, 0, LONGEST)
    ]
    return sorted([*quantities(passage), *found], key=lambda q: q.span) if found else quantities(passage)


def read_figures(turn: Turn) -> list[Figure]:
    """The figures of a message's prose, worked out once."""
    found: list[Figure] | None = turn.__dict__.get("_figures")
    if found is None:
        found = turn.__dict__["_figures"] = _read(turn)
    return found


def own_figures(turn: Turn) -> list[Figure]:
    """Those that the writer gives in their own words. What is pasted is GROUNDS' to compare with."""
    if turn.role != "user" or len(turn.text) <= DOCUMENT:
        return read_figures(turn)
    return [figure for s in own_sentences(turn) for figure in _bind(turn, s, with_weekdays(s))]


def _read(turn: Turn) -> list[Figure]:
    found = [item for item in with_weekdays(turn)[:_MOST] if item.span[0] < LONGEST]
    names, times = counted("frequencies")
    for match in names.finditer(turn.folded, 0, LONGEST):
        span = match.start(), match.start() + match[0].rindex(" ")
        found = [item for item in found if item.span[0] != span[0]] + [
            Quantity(times[match[0]] + 1, "times", span)
        ]
    if not found:
        return []
    starts = [sentence.start for sentence in turn.sentences]
    grouped: dict[int, list[Quantity]] = {}
    for item in found:
        n = bisect_right(starts, item.span[0]) - 1
        if n >= 0 and item.span[0] < turn.sentences[n].span[1] and len(turn.sentences[n].text) < _SENTENCE:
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
        leading, trailing = (
            topics(before)[-4:],
            topics(after.replace(rate[1], "") if rate and per else after)[:3],
        )
        if leading and not later and any(begin == right for begin, _ in kin):
            trailing = trailing[: bool(item.noun)]  # the rest is the next number's label
        if not leading and not trailing and earlier:
            leading = topics(earlier[-1])[-4:]
        if not item.unit and (
            (ends_with("numbered", text, start) and not cue("of").search(after[:16]))
            or text[start - 1 : start] in ("#", "№")
        ):
            continue
        counts = topic(term(item.noun or "0")) in trailing or (trailing and cue("of").match(after.lstrip()))
        head = trailing[0] if counts or (trailing and not leading) else "".join(leading[-1:])
        if (item.unit == "year" or (not item.unit and not item.noun and item.value < 100)) and _is_age(
            before, after
        ):
            item, leading, head = replace(item, unit="year", noun=""), [*leading, "age"], "age"
        party = not item.noun and ends_with("party", text, start)
        if not item.unit and (party or cue("people").match(after.lstrip())):
            item = replace(item, unit="person")
        elif item.noun and topic(term(item.noun or "0")) not in trailing:
            item = replace(item, noun="")
        subject = frozenset(leading + trailing + ["person"] * (item.unit == "person"))
        written = turn.text[item.span[0] : item.span[1]]
        figures.append(Figure(item, written, turn.index, sentence, before, after, subject, head, per))
    return figures


def code_figures(turn: Turn) -> list[Figure]:
    """The settings in a message's fenced code."""
    if turn.prose is turn.text:
        return []
    found = _settings(turn.index, turn.text[:LONGEST], None)
    return [figure for figure in found if turn.prose[figure.quantity.span[0]] == " "]


def _settings(index: int, text: str, call: Call | None) -> list[Figure]:
    """Lines such as `timeout: 30` and `MAX_RETRIES = 5`, and options such as `--port 80`."""
    figures = []
    for match in islice(_SETTING.finditer(text), 30):
        key, line = key_words(match["key"]), Passage(match[0], match.start())
        if subject := topics(key):
            item = Quantity(float(match["value"]), "", match.span("value"), step=0.001)
            figure = Figure(item, match["value"], index, line, key, "", frozenset(subject), subject[-1])
            figures.append(replace(figure, call=call, setting=True))
    return figures


def argument_figures(index: int, call: Call) -> list[Figure]:
    """The arguments that are a number, a date or a time and little else, each under its key."""
    figures = []
    for key, value in call.arguments:
        if not says("old_text", key):
            figures += _settings(index, value, call)
        if len(value) > 32 or (ends_with("numbered", key) and not _ISO_DATE.match(value)):
            continue
        passage = Passage(value)
        found = with_weekdays(passage)
        if not found or found[0].span[0] > 0 or (len(found) > 1 and found[0].unit not in CALENDAR):
            continue
        unit = "person" if says("people", key) or lexicon().units.get(key) == "person" else ""
        measure, *rate = cue("per").split(key)
        named = [
            lexicon().units[word] for word in measure.split() if len(word) > 1 and word in lexicon().units
        ]
        per = lexicon().units.get(rate[-1].strip(), "") if rate else ""
        subject = topics(key) + ["person"] * bool(unit)
        for item in found[:2]:
            if item.unit in ("", "calendar_year") and named != ["year"]:
                item = replace(item, unit=unit or "".join(named[-1:]))
            written = value[item.span[0] : item.span[1]]
            head = "".join(subject[-1:])
            figures.append(
                Figure(item, written, index, passage, key, "", frozenset(subject), head, per, call)
            )
    return figures
