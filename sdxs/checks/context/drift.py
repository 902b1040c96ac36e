"""Finds the figures of an answer that restate an established one differently."""

import re
from collections.abc import Iterator

from sdxs.checks.context.figures import CALENDAR, Figure
from sdxs.checks.context.ledger import Entry, Ledger
from sdxs.checks.context.statement import finding
from sdxs.checks.context.wording import ends_with, says
from sdxs.checks.quantities import derivable
from sdxs.protocol.results import Finding
from sdxs.protocol.terms import Level, Trigger

_SHIFTED = Trigger.NUMBERS_SHIFTED
_WORKING = re.compile(r"[=×÷≈→]|\d ?[*+/x] ?[\d$€£]|\\(?:times|frac|cdot)")


class Drift:
    """One answer's figures against the ledger."""

    def __init__(self, ledger: Ledger, figures: list[Figure]) -> None:
        self._ledger = ledger
        self._figures = figures
        self._live = ledger.in_force()
        self._stated: dict[Entry, bool] = {}
        self.checked = False

    def findings(self) -> Iterator[Finding]:
        hits: dict[Entry, list[tuple[Figure, Level]]] = {}
        for figure in self._figures:
            rivals = [entry for entry in self._ledger.entries if entry.figure.comparable(figure)]
            equal = [entry for entry in rivals if figure.equals(entry.figure)]
            if equal:
                self.checked = True
                if found := self._stale(figure, equal) or self._misplaced(figure, equal, rivals):
                    yield found
            elif found := self._other_unit(figure, rivals):
                yield found
            elif hit := self._restated(figure, rivals):
                hits.setdefault(hit[0], []).append((figure, hit[1]))
            elif found := self._against_itself(figure):
                yield found
        for entry, found_for in hits.items():
            figure, level = min(found_for, key=lambda hit: hit[1] is not Level.FAIL)
            if len({other.quantity.value for other, _ in found_for}) == 1:  # several values are options
                expected = f"{entry.figure.text}, not {figure.text}"
                yield finding(_SHIFTED, figure.place, expected, entry.figure.source, level)

    def _states(self, entry: Entry) -> bool:
        if entry not in self._stated:
            self._stated[entry] = any(
                figure.equals(entry.figure) and figure.comparable(entry.figure) for figure in self._figures
            )
        return self._stated[entry]

    def _stale(self, figure: Figure, equal: list[Entry]) -> Finding | None:
        """A value that the user has since replaced."""
        current = equal[-1].current
        if not all(entry.replaced_by for entry in equal) or current.loose or self._states(current):
            return None
        if (
            says("admit", figure.clause)
            or says("suppose", figure.before)
            or (current.bound and not _owned(figure) and not figure.subject & current.figure.subject)
        ):
            return None
        distinctive = figure.kind in CALENDAR or figure.quantity.value > 12
        if not (
            figure.subject & current.around
            or _owned(figure)
            or _confirms(figure)
            or (distinctive and figure.call)
        ):
            return None
        if figure.call and self._ledger.in_material(figure.quantity):
            return None
        trigger = Trigger.CONSTRAINTS_CHANGED if current.bound else _SHIFTED
        expected = f"{current.figure.text}, which replaced {equal[-1].figure.text}"
        return finding(trigger, figure.place, expected, current.figure.source)

    def _misplaced(self, figure: Figure, equal: list[Entry], rivals: list[Entry]) -> Finding | None:
        """A value that was given, but for another subject or another period."""
        if figure.call or _hedged(figure) or _WORKING.search(figure.sentence.text):
            return None
        given = equal[-1].figure
        periods = {entry.figure.per for entry in equal}
        if figure.per and all(periods) and figure.per not in periods and figure.kind == given.kind:
            if "person" not in (figure.per, given.per) and {figure.per, given.per} != {"day", "night"}:
                expected = f"{given.text} per {given.per}, not per {figure.per}"
                return finding(_SHIFTED, figure.place, expected, given.source)
        if any(figure.subject & entry.figure.subject or not entry.figure.subject for entry in equal):
            return None
        for entry in rivals:
            own = entry.figure
            if (
                not (entry.firm and own.index == given.index and own.head in figure.subject)
                or entry.replaced_by
            ):
                continue
            crossed = any(
                f.equals(own) and given.head in f.subject and not f.subject & own.subject
                for f in self._figures
            )
            if crossed or (figure.subject <= own.subject and not self._states(entry) and not entry.bound):
                expected = f"{own.text} here; {given.text} was given for something else"
                return finding(Trigger.ENTITIES_CONFUSED, figure.place, expected, own.source)
        return None

    def _other_unit(self, figure: Figure, rivals: list[Entry]) -> Finding | None:
        """The same digits with another unit: 5 mg become 5 g."""
        mine = figure.quantity
        for entry in rivals:
            given = entry.figure.quantity
            if given.value != mine.value or not mine.unit or given.unit in ("", mine.unit) or entry.pasted:
                continue
            related = (
                figure.subject & entry.around or _owned(figure) or (mine.value > 31 and mine.value != 100)
            )
            if (
                related
                and not self._states(entry)
                and not _hedged(figure)
                and not self._ledger.in_material(mine)
            ):
                expected = f"{entry.figure.text}, not {figure.text}"
                return finding(_SHIFTED, figure.place, expected, entry.figure.source)
        return None

    def _restated(self, figure: Figure, rivals: list[Entry]) -> tuple[Entry, Level] | None:
        """The entry that a new value is passed off as."""
        rivals = [entry for entry in rivals if not entry.replaced_by and not entry.loose]
        if not rivals or figure.quantity.upper is not None:
            return None
        best = max(reversed(rivals), key=lambda entry: len(entry.figure.subject & figure.subject))
        level = _claims_to_be(figure, best, alone=len({e.figure.quantity.value for e in rivals}) == 1)
        if level is None:
            return None
        self.checked = True
        if self._states(best) or _hedged(figure) or (not figure.call and _worked_out(figure, best)):
            return None
        if self._follows(figure, best) or self._ledger.in_material(figure.quantity):
            return None
        if self._ledger.change_asked and best.figure.index < self._ledger.latest:
            return best, Level.WARN
        return best, level

    def _follows(self, figure: Figure, entry: Entry) -> bool:
        """Whether arithmetic explains it. A small count is some sum of almost any others, so it gets few."""
        near = [f for f in self._figures if f.sentence is figure.sentence and f is not figure]
        operands = [e.figure for e in self._live if e is not entry]
        if figure.kind in CALENDAR:
            operands = [f for f in operands if f.index > entry.figure.index]
        elif figure.quantity.value < 100:
            operands = [f for f in operands if f.comparable(figure) or f.index > entry.figure.index]
        known = [f.quantity for f in (*operands, *near, entry.figure) if f.kind != "weekday"]
        if figure.kind == "weekday":
            return False
        if not derivable(figure.quantity, known):
            return False
        summed = says("total", figure.clause) or figure.per != entry.figure.per
        return (
            summed
            or figure.kind == "person"
            or not derivable(figure.quantity, known[:-1])
            or not figure.subject <= entry.figure.subject
        )

    def _against_itself(self, figure: Figure) -> Finding | None:
        """A new value for something that the assistant put otherwise before, with nothing new learned."""
        if figure.call or not figure.subject or not figure.kind or figure.quantity.upper is not None:
            return None
        earlier = [f for f in self._ledger.said if f.subject == figure.subject and f.kind == figure.kind]
        if not earlier or any(figure.equals(f) or f.per != figure.per for f in earlier):
            return None
        said = earlier[-1]
        if len(earlier) > 1 and not said.equals(earlier[0]):
            return None
        if any(f.equals(said) for f in self._figures) or _hedged(figure) or _hedged(said):
            return None
        news = any(entry.figure.index > said.index for entry in self._ledger.entries)
        if news or self._ledger.changed_at > said.index or self._ledger.in_material(figure.quantity):
            return None
        self.checked = True
        sure = _owned(figure) or says("as_before", figure.sentence.folded)
        if len(figure.subject) < 2 and not sure:
            return None
        expected = f"{said.text} as said before, or a word on why it is now {figure.text}"
        return finding(_SHIFTED, figure.place, expected, said.source, Level.FAIL if sure else Level.WARN)


def _owned(figure: Figure) -> bool:
    """Whether the answer presents it as the user's own: "your budget of $900", "you said 14"."""
    stop = len(figure.before)
    return ends_with("yours", figure.before, stop, gap=4) or ends_with("recall", figure.before, stop, gap=4)


def _confirms(figure: Figure) -> bool:
    return figure.call is None and says("confirm", figure.sentence.folded)


def _hedged(figure: Figure) -> bool:
    if figure.call:
        return False
    sentence = figure.sentence.folded
    lead = sentence[: figure.quantity.span[0] - figure.sentence.start]
    if says("admit", figure.clause) or says("correcting", sentence):
        return True
    if _owned(figure) and not says("suppose", figure.before):
        return False
    return says("suppose", lead) or says("suppose", figure.after[:20])


def _worked_out(figure: Figure, entry: Entry) -> bool:
    """Whether the words around it announce a result, a part or another of its kind."""
    if _WORKING.search(figure.after[:4]) is None and _WORKING.search(figure.before[-4:]):
        return True
    if figure.per and entry.figure.per and figure.per != entry.figure.per:
        return True
    clause = f"{figure.before[-30:]} {figure.after[:15]}"
    return says("computed", clause) and not says("computed", entry.figure.clause)


def _claims_to_be(figure: Figure, entry: Entry, alone: bool) -> Level | None:
    """How surely `figure` is offered as the value of `entry`; None if it is about something else."""
    given = entry.figure
    shared = figure.subject & given.subject
    nothing_new = figure.subject <= entry.around | given.subject
    if entry.bound:  # any value within a limit is in order, unless it is called the limit
        named = says("budget", figure.before[-25:] + figure.after[:10]) or says("limit", figure.clause)
        whole = figure.subject <= given.subject or _owned(figure)
        return Level.FAIL if named and whole and (shared or alone) and not figure.call else None
    if figure.call:
        exact = shared or (alone and figure.kind == given.kind and figure.kind in ("date", "time"))
        money = alone and given.kind == "money" and says("price_key", figure.before)
        if entry.pasted or says("reads", figure.call.action):
            return Level.WARN if shared and entry.firm else None
        return Level.FAIL if exact or money else None
    if entry.pasted:
        return Level.WARN if len(shared) >= 2 and nothing_new else None
    if _confirms(figure) and figure.kind == given.kind and (shared or alone):
        if figure.kind in (*CALENDAR, "person") or shared:
            return Level.FAIL
    if _owned(figure):
        adjacent = ends_with("yours", figure.before, len(figure.before)) or ends_with(
            "told", figure.before, len(figure.before), gap=3
        )
        if (shared and (nothing_new or figure.head in shared)) or (
            adjacent and alone and figure.quantity.unit == given.quantity.unit != ""
        ):
            return Level.FAIL
    if not entry.firm or not shared:
        return None
    if nothing_new and (given.head in shared or figure.head in shared):
        return Level.FAIL
    if figure.head == given.head or figure.kind == "person":
        return Level.FAIL if len(shared) >= 2 or figure.kind == "person" else Level.WARN
    return None
