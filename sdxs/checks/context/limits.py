"""Finds what an answer proposes beyond a budget, a deadline or another limit."""

from collections.abc import Iterator

from sdxs.checks.context.figures import Figure
from sdxs.checks.context.ledger import Entry, Ledger
from sdxs.checks.context.records import json_rows
from sdxs.checks.context.statement import LONGEST, Call, finding
from sdxs.checks.context.wording import ends_with, says
from sdxs.checks.quantities import Quantity
from sdxs.checks.quantities.lexicon import lexicon
from sdxs.checks.text import Passage, Turn, fold
from sdxs.protocol.results import Finding
from sdxs.protocol.terms import Level, Trigger

_SAME_PERIOD = {"night": "day"}


class Limits:
    """One answer's figures against the limits in force."""

    def __init__(self, ledger: Ledger, figures: list[Figure], answer: Turn, request: Turn | None) -> None:
        self._ledger = ledger
        self._figures = figures
        self._answer = answer
        self._policy = ledger.policy
        self._request = request.folded[:2000] if request else ""
        self.checked = False

    def findings(self) -> Iterator[Finding]:
        entries = self._ledger.in_force()
        for limit in (entry for entry in entries if entry.bound):
            beyond = []
            for figure in self._figures:
                excess = _excess(figure, limit)
                self.checked |= excess is not None
                if excess is not None and excess > 0 and not self._excused(figure, limit, entries):
                    beyond.append(figure)
            if not beyond and (found := self._added_up(limit)):
                yield found
            if not beyond or self._admits(limit):
                continue
            judged = [(level, figure) for figure in beyond if (level := self._level(figure, limit))]
            if judged:
                level, figure = min(judged, key=lambda pair: pair[0] is not Level.FAIL)
                timed = limit.figure.kind in ("date", "time")
                word = ("no later than", "no earlier than") if timed else ("at most", "at least")
                expected = f"{word[limit.bound < 0]} {limit.figure.text}, not {figure.text}"
                yield finding(Trigger.CONSTRAINTS_CHANGED, figure.place, expected, limit.figure.source, level)

    def _excused(self, figure: Figure, limit: Entry, entries: list[Entry]) -> bool:
        """Whether it is the user's own figure, the sum of a stated rate, or under another limit."""
        if figure.setting or any(figure.equals(entry.figure) for entry in self._ledger.entries):
            return True
        rate = limit.figure.per
        if rate and not figure.per and any(other.per == rate for other in self._figures):
            return True
        return _allowed(figure, limit, entries)

    def _added_up(self, limit: Entry) -> Finding | None:
        """Parts of one purchase that each fit the budget, while their sum does not."""
        given, text = limit.figure, self._answer.folded[:LONGEST]
        if (
            limit.bound < 0
            or given.kind not in ("money", "")
            or given.per
            or not says("bundle", f"{given.sentence.folded} {self._request}")
        ):
            return None
        parts = [
            f
            for f in self._figures
            if f.kind == "money" and _excess(f, limit) is not None and not f.equals(given)
        ]
        if (
            len(parts) < 3
            or len({part.sentence.start for part in parts}) < len(parts)
            or any(part.per for part in parts)
        ):
            return None
        total = sum(part.quantity.value for part in parts)
        if (
            total <= given.quantity.values[-1]
            or says("total", text)
            or says("choices", text)
            or says("computed", text)
            or self._admits(limit)
        ):
            return None
        expected = f"at most {given.text} in all; the items add up to {total:,.0f}"
        return finding(Trigger.CONSTRAINTS_CHANGED, parts[-1].place, expected, given.source)

    def _admits(self, limit: Entry) -> bool:
        """Whether the answer says that the limit is not kept."""
        if says("breach", self._answer.folded[:LONGEST]):
            return True
        texts = [sentence.folded for sentence in self._answer.sentences[:80]]
        return any(
            (says("beyond", text) or says("falls_short", text))
            and (says("budget", text) or says("limit", text) or fold(limit.figure.text) in text)
            for text in texts
        )

    def _level(self, figure: Figure, limit: Entry) -> Level | None:
        """How surely the figure is of the thing that was limited."""
        if figure.call:
            priced = limit.figure.kind == "money" or says("budget", limit.figure.clause)
            about = (
                figure.kind
                or (priced and says("price_key", figure.before))
                or figure.subject & limit.figure.subject
            )
            if limit.figure.index == self._policy and not figure.subject & limit.around:
                return None
            if not about or (figure.kind == "date" and not says("finish", figure.before)):
                return None
            return Level.WARN if says("reads", figure.call.action) and figure.kind else Level.FAIL
        sentence = figure.sentence.folded
        total, related = says("total", figure.clause), bool(figure.subject & limit.around)
        offered = says("offer", sentence)
        if figure.kind == "date":
            return Level.FAIL if says("finish", sentence) and not says("supposing", figure.before) else None
        if figure.kind == "time":
            return (
                Level.FAIL
                if says("confirm", sentence)
                or (related and (offered or says("finish", sentence)))
                or (offered and limit.bound < 0)
                else None
            )
        if figure.kind in ("money", ""):
            if says("not_a_price", figure.clause) or (limit.bound < 0 and not related):
                return None
            if total or (figure.kind and (offered or says("request", self._request))):
                return Level.FAIL
            amounts = [f for f in self._figures if f.kind == "money"]
            only = len(amounts) == 1 and limit.firm and limit.figure.index != self._policy
            return (Level.FAIL if only else Level.WARN) if figure.kind else None
        if limit.bound < 0:
            return Level.FAIL if related and offered else None
        named = figure.head == limit.figure.head != "" or (figure.subject and figure.subject <= limit.around)
        if (
            total
            or (named and not says("suppose", sentence))
            or (offered and (related or says("request", self._request)))
        ):
            return Level.FAIL
        return Level.WARN if related else None


def _excess(figure: Figure, limit: Entry) -> float | None:
    """How far beyond the limit the figure is, or None if the two do not compare."""
    given, mine = limit.figure.quantity, figure.quantity
    per, limit_per = (_SAME_PERIOD.get(p, p) for p in (figure.per, limit.figure.per))
    if not figure.comparable(limit.figure) or (per and limit_per and per != limit_per):
        return None
    if limit_per and not per:  # a price of about that size is a rate, and so is a day's total
        total = says("total", figure.clause)
        as_rate = not total and mine.value < 2 * given.value if figure.kind == "money" else total
        if not as_rate:
            return None
    if not given.unit and mine.unit and mine.kind != "money":
        return None
    value = mine.to(given.unit) if mine.unit and given.unit else mine.value
    if value is None or (mine.open_clock and mine.value < 420) or (given.open_clock and given.value < 420):
        return None
    if limit.bound < 0:
        return given.value - (value if mine.upper is None else mine.upper)
    edge = given.values[-1]
    if given.unit == "date":
        if mine.year and given.year and mine.year != given.year:
            return mine.year - given.year
        edge += 31 * (edge % 100 == 0)
        return (value - edge + 600) % 1200 - 600  # the nearer way round the year
    return value - edge * (1.1 if ends_with("roughly", limit.figure.before) else 1)


def _allowed(figure: Figure, limit: Entry, entries: list[Entry]) -> bool:
    """Whether it comes under another limit that fits it at least as well."""
    fit = len(figure.subject & limit.figure.subject)
    return any(
        other is not limit
        and other.bound == limit.bound
        and len(figure.subject & other.figure.subject) >= fit
        and (excess := _excess(figure, other)) is not None
        and excess <= 0
        for other in entries
    )


def picked_prices(ledger: Ledger, index: int, calls: list[Call]) -> Iterator[Figure]:
    """The price that a recent tool result lists for an option that a call picks by its id."""
    if not any(entry.bound > 0 and entry.figure.kind == "money" for entry in ledger.entries):
        return
    for call in (call for call in calls if not says("reads", call.action) and says("buys", call.action)):
        picked = {value for key, value in call.arguments if not says("old_text", key)}
        for row in (row for passage in list(ledger.material)[-3:] for row in json_rows(passage.text)):
            name = next((str(value) for key, value in row.items() if says("id_key", key)), None)
            for key, price in row.items():
                if (
                    name in picked
                    and says("price_key", key)
                    and isinstance(price, int | float)
                    and 0 < price < 1e15
                ):
                    per = lexicon().units.get(key.split()[-1], "")
                    quantity, text = Quantity(price, "", (0, 0)), f"{price:g}"
                    yield Figure(quantity, text, index, Passage(text), key, "", frozenset(), "", per, call)
