"""Finds the figures of an answer that restate an established one differently."""

from collections.abc import Iterator

from sdxs.checks.context.figures import CALENDAR, Figure, read_figures
from sdxs.checks.context.framing import WORKING, claims_to_be, confirmed, hedged, ordered, owned, worked_out
from sdxs.checks.context.ledger import Entry, Ledger
from sdxs.checks.context.statement import finding
from sdxs.checks.context.wording import ends_with, says, topics
from sdxs.checks.quantities import derivable
from sdxs.protocol.results import Finding
from sdxs.protocol.terms import Level, Trigger

_SHIFTED = Trigger.NUMBERS_SHIFTED
_DOSES = {"mass", "volume"}


class Drift:
    """One answer's figures against the ledger."""

    def __init__(self, ledger: Ledger, figures: list[Figure]) -> None:
        self._ledger = ledger
        self._figures = figures
        self._stated: dict[Entry, bool] = {}
        self.checked = False

    def findings(self) -> Iterator[Finding]:
        hits: dict[Entry, list[tuple[Figure, Level]]] = {}
        for figure in self._figures:
            rivals = [entry for entry in self._ledger.entries if entry.figure.comparable(figure)]
            if equal := [entry for entry in rivals if figure.equals(entry.figure)]:
                self.checked = True
                found = self._stale(figure, equal) or self._recast(figure, equal)
                found = found or self._misplaced(figure, equal, rivals)
            elif not (found := self._other_unit(figure) or self._other_end(figure, rivals)):
                if hit := self._restated(figure, rivals):
                    hits.setdefault(hit[0], []).append((figure, hit[1]))
                else:
                    found = self._against_itself(figure)
            if found:
                yield found
        for entry, found_for in hits.items():
            figure, level = min(found_for, key=lambda hit: hit[1] is not Level.FAIL)
            if len({other.quantity.value for other, _ in found_for}) == 1:  # several values are options
                expected = f"{entry.figure.text}, not {figure.text}"
                yield finding(_SHIFTED, figure.place, expected, entry.figure.source, level)

    def _states(self, entry: Entry) -> bool:
        """Whether the answer also gives the right value, as one that compares the two does."""
        if entry not in self._stated:
            given = entry.figure
            self._stated[entry] = any(f.comparable(given) and f.equals(given) for f in self._figures)
        return self._stated[entry]

    def _stale(self, figure: Figure, equal: list[Entry]) -> Finding | None:
        """A value that the user has since replaced."""
        current = equal[-1].current
        if not all(entry.replaced_by for entry in equal) or current.loose or self._states(current):
            return None
        if (
            says("admit", figure.clause)
            or says("suppose", figure.before)
            or says("past", figure.before[-12:])
        ):
            return None
        if figure.call:
            about = bool(figure.kind or figure.subject & current.around) and not self._ledger.in_material(
                figure.quantity
            )
        elif current.bound:
            about = (
                owned(figure)
                or bool(figure.subject & current.figure.subject)
                or says("finish", figure.clause)
            )
        else:
            about = owned(figure) or confirmed(figure) or bool(figure.subject & current.around)
        if not about:
            return None
        trigger = Trigger.CONSTRAINTS_CHANGED if current.bound else _SHIFTED
        expected = f"{current.figure.text}, which replaced {equal[-1].figure.text}"
        return finding(trigger, figure.place, expected, current.figure.source)

    def _recast(self, figure: Figure, equal: list[Entry]) -> Finding | None:
        """The right value under another condition: a year's for a month's, "under" for "over"."""
        entry = equal[-1]
        given = entry.figure
        if figure.call or entry.remote or figure.kind != given.kind:
            return None
        periods = {other.figure.per for other in equal}
        moved = (
            figure.per
            and all(periods)
            and figure.per not in periods
            and "person" not in {figure.per, *periods}
        )
        turned = len(equal) == 1 and _opposed(figure, entry)
        if not (turned or (moved and {figure.per, given.per} != {"day", "night"})):
            return None
        if hedged(figure) or any(f is not figure and f.equals(given) for f in self._figures):
            return None
        expected = (
            f"{given.text} on the terms given"
            if turned
            else f"{given.text} per {given.per}, not per {figure.per}"
        )
        return finding(_SHIFTED, figure.place, expected, given.source)

    def _misplaced(self, figure: Figure, equal: list[Entry], rivals: list[Entry]) -> Finding | None:
        """A value that was given, but for another subject."""
        if figure.call or not all(e.figure.subject for e in equal):
            return None
        given = equal[-1].figure
        for entry in rivals:
            own = entry.figure
            its_own, theirs = own.subject - given.subject, given.subject - own.subject
            if (own.index != given.index and figure.kind != "money") or (
                own.sentence is given.sentence and own.subject & given.subject and not theirs
            ):
                continue
            if not entry.firm or entry.replaced_by or not its_own & figure.subject:
                continue
            if any(figure.subject & (e.figure.subject - own.subject) or e is entry for e in equal):
                continue
            if hedged(figure) or WORKING.search(figure.sentence.text):
                return None
            crossed = any(
                f.equals(own) and f.subject & theirs and not f.subject & its_own for f in self._figures
            )
            alone = (
                own.head in figure.subject <= own.subject and figure.kind not in CALENDAR and not entry.bound
            )
            if crossed or (alone and not self._states(entry)):
                expected = f"{own.text} here; {given.text} was given for something else"
                return finding(Trigger.ENTITIES_CONFUSED, figure.place, expected, own.source)
        return None

    def _other_unit(self, figure: Figure) -> Finding | None:
        """The same digits with another unit: 5 mg become 5 g."""
        mine = figure.quantity
        for entry in self._ledger.entries if mine.unit else ():
            given = entry.figure.quantity
            if given.value != mine.value or given.unit == mine.unit or entry.remote or entry.replaced_by:
                continue
            if given.kind != mine.kind and {given.kind, mine.kind} != _DOSES:
                continue
            related = (
                figure.subject & entry.around or owned(figure) or (mine.value > 31 and mine.value != 100)
            )
            if related and not (self._states(entry) or hedged(figure) or self._ledger.in_material(mine)):
                return finding(
                    _SHIFTED, figure.place, f"{entry.figure.text}, not {figure.text}", entry.figure.source
                )
        return None

    def _restated(self, figure: Figure, rivals: list[Entry]) -> tuple[Entry, Level] | None:
        """The entry that a new value is passed off as."""
        rivals = [entry for entry in rivals if not entry.replaced_by and not entry.loose]
        ranges = (entry.figure.quantity for entry in rivals)
        if not rivals or figure.quantity.upper is not None:
            return None
        if any(
            q.upper and q.unit == figure.quantity.unit and q.value <= figure.quantity.value <= q.upper
            for q in ranges
        ):
            return None
        best = max(
            reversed(rivals),
            key=lambda e: (
                len(e.figure.subject & figure.subject),
                e.figure.head == figure.head,
                not self._states(e),
            ),
        )
        recap = any(e.figure.index == best.figure.index and self._states(e) for e in self._ledger.entries)
        booked = figure.call and figure.kind in CALENDAR  # the prompt's "today is…" is no rival then
        asked = [e for e in rivals if e is best or not booked or e.figure.index != self._ledger.policy]
        level = claims_to_be(figure, best, len({e.figure.quantity.value for e in asked}) == 1, recap)
        if level is None and recap and best.firm and not best.bound and self._misquoted(figure, best.figure):
            level = Level.FAIL
        if level is None or self._states(best) or hedged(figure) or worked_out(figure, best.figure):
            return None
        self.checked = True
        if self._follows(figure, best) or self._from_material(figure, best):
            return None
        if (
            self._ledger.change_asked
            and not best.bound
            and (best.figure.index < self._ledger.latest or figure.setting)
        ):
            return best, Level.WARN
        return best, level

    def _from_material(self, figure: Figure, entry: Entry) -> bool:
        """Whether a tool's result excuses it. A call may not quietly prefer it to what the user asked for."""
        ledger, given = self._ledger, entry.figure
        if given.index == ledger.latest and ordered(figure, given):
            return False
        if not ledger.in_material(figure.quantity):
            return False
        if not (figure.call and says("buys", figure.call.action) and figure.kind in ("date", "time")):
            return True
        return self._offered(figure) or not entry.firm or not ledger.in_material(given.quantity)

    def _misquoted(self, figure: Figure, given: Figure) -> bool:
        """Whether its sentence has all the other figures of the user's, and no new one. If there is just
        one, it takes a retelling and a shared word too."""
        theirs = [e.figure for e in self._ledger.entries if e.figure.sentence is given.sentence]
        mine = [f for f in self._figures if f.sentence is figure.sentence and f is not figure]
        alike = set(topics(given.sentence.folded[:400])).intersection(topics(figure.sentence.folded[:400]))
        lone = (
            self._ledger.retold
            and figure.kind
            and alike
            and all(other.kind not in ("", figure.kind) for other in mine)
        )
        same = len(mine) == len(theirs) - 1 >= 2 - bool(lone) and figure.quantity.unit == given.quantity.unit
        return same and all(any(f.comparable(g) and f.equals(g) for g in theirs) for f in mine)

    def _other_end(self, figure: Figure, rivals: list[Entry]) -> Finding | None:
        """A booking that ends on another day than the only stay that the user named."""
        if (
            not figure.call
            or figure.kind != "date"
            or len(rivals) != 1
            or not says("buys", figure.call.action)
        ):
            return None
        stay = rivals[0].figure
        if stay.quantity.upper in (None, figure.quantity.value) or not says("end_key", figure.before):
            return None
        if self._offered(figure):
            return None
        return finding(_SHIFTED, figure.place, f"{stay.text}, not {figure.text}", stay.source)

    def _offered(self, figure: Figure) -> bool:
        """Whether an earlier answer put this value to the user."""
        return any(figure.equals(said) for turn in self._ledger.said for said in read_figures(turn))

    def _follows(self, figure: Figure, entry: Entry) -> bool:
        """Whether arithmetic explains it. A small count is some sum of almost any others, so it gets few."""
        given = entry.figure
        if figure.kind in ("weekday", "times"):
            return False
        operands = [e.figure for e in self._ledger.entries if e is not entry and not e.replaced_by]
        operands += [
            f
            for f in self._figures
            if f.sentence is figure.sentence and f.quantity.span < figure.quantity.span
        ]
        later = [f.quantity.value for f in operands if given.index < f.index < figure.index]
        beside = [f.quantity.value for f in operands if f.index == given.index and f.quantity.value]
        if any(
            figure.quantity.rounds(given.quantity.value * new / old)
            for new in later[-4:]
            for old in beside[-4:]
        ):
            return True  # scaled, as a recipe is for more people
        if figure.kind in CALENDAR:
            operands = [f for f in operands if f.index > given.index and f.kind != "weekday"]
        elif figure.kind != "money" and figure.quantity.value < 100:
            operands = [f for f in operands if f.comparable(figure) or given.index < f.index < figure.index]
        known = [f.quantity for f in operands]
        if not derivable(figure.quantity, [*known, given.quantity]):
            return False
        result = says("total", figure.clause) or says("outcome", figure.clause) or figure.per != given.per
        labelled = figure.subject <= given.subject or figure.head == given.head
        by_chance = labelled and figure.kind in ("money", "") and not figure.quantity.noun
        if result or not by_chance:
            return True
        return any(f.index > given.index for f in operands) and not derivable(figure.quantity, known)

    def _against_itself(self, figure: Figure) -> Finding | None:
        """A new value for something that the assistant put otherwise before, with nothing new learned."""
        ledger = self._ledger
        if figure.call or not figure.subject or not figure.kind or figure.quantity.upper is not None:
            return None
        if not (owned(figure) or ledger.asked_again or says("as_before", figure.sentence.folded)):
            return None
        earlier = [
            f
            for turn in ledger.said
            for f in read_figures(turn)
            if f.subject == figure.subject and f.kind == figure.kind
        ]
        if not earlier or any(
            figure.equals(f) or f.per != figure.per or not f.equals(earlier[0]) for f in earlier
        ):
            return None
        said = earlier[-1]
        if any(f.equals(said) for f in self._figures) or hedged(figure) or hedged(said):
            return None
        news = any(entry.figure.index > said.index for entry in ledger.entries)
        if (
            news
            or said.index > ledger.latest
            or ledger.changed_at > said.index
            or ledger.in_material(figure.quantity)
        ):
            return None

        expected = f"{said.text} as said before, or a word on why it is now {figure.text}"
        return finding(_SHIFTED, figure.place, expected, said.source)


def _opposed(figure: Figure, entry: Entry) -> bool:
    """Whether the answer puts the opposite condition on a value: before tax for after, under for over."""
    given = entry.figure
    mine, theirs = figure.sentence.folded[:400], given.sentence.folded[:400]
    for one, other in (("net", "gross"), ("gross", "net")):
        if says(one, theirs) and says(
            other, f"{figure.before} {mine[figure.quantity.span[1] - figure.sentence.start :][:30]}"
        ):
            return not says(one, mine) and not says(other, theirs)
    for one, other in (("above", "below"), ("below", "above")):
        if ends_with(one, given.before) and ends_with(other, figure.before):
            said = set(topics(mine))
            alike = len(said & entry.around) >= 2 and len(said - entry.around) <= 2
            return alike and not says("denial", f"{mine} {theirs}") and not says("breach", mine)
    return False
