"""The figures that the conversation has established. The user's later word replaces the earlier."""

from collections import deque
from dataclasses import dataclass, replace

from sdxs.checks.context.figures import CALENDAR, Figure, read_figures, with_weekdays
from sdxs.checks.context.statement import DOCUMENT
from sdxs.checks.context.wording import cue, ends_with, says, topics
from sdxs.checks.quantities import Quantity
from sdxs.checks.text import Passage, Turn

_SIZE = 120


@dataclass(slots=True, eq=False)
class Entry:
    figure: Figure
    around: frozenset[str]  # the terms of its sentence, and of the question that it answers
    firm: bool  # stated, as against asked about, supposed, or found in pasted material
    pasted: bool = False
    bound: int = 0  # 1 for a ceiling, -1 for a floor
    replaced_by: "Entry | None" = None
    loose: bool = False  # the user has asked for it to be changed

    @property
    def current(self) -> "Entry":
        entry = self
        while entry.replaced_by:
            entry = entry.replaced_by
        return entry


class Ledger:
    def __init__(self) -> None:
        self.entries: deque[Entry] = deque(maxlen=_SIZE)
        self.said: deque[Turn] = deque(maxlen=12)  # the assistant's sound answers, read on demand
        self.material: deque[Passage] = deque(maxlen=24)  # tool results and documents, read on demand
        self.change_asked = self.asked_again = False  # by the user's latest message
        self.policy = -1  # the system prompt
        self.latest = self.changed_at = -1  # the user's latest message, and the latest to ask for a change

    def in_force(self) -> list[Entry]:
        return [entry for entry in self.entries if not entry.replaced_by and not entry.loose]

    def in_material(self, quantity: Quantity) -> bool:
        return any(
            quantity.same(known) and (known.unit == "weekday") == (quantity.unit == "weekday")
            for passage in reversed(self.material)
            for known in with_weekdays(passage)
        )

    def note(self, turn: Turn, question: str) -> None:
        """Take in the words of the user or the system prompt. `question` is what the assistant last asked."""
        pasted = len(turn.text) > DOCUMENT or turn.role == "system"
        if pasted or turn.prose is not turn.text:
            self.material.append(turn)
        if turn.role == "system":
            self.policy = turn.index
        opening = turn.folded[:DOCUMENT]
        self.change_asked = turn.role == "user" and says("ask_change", opening)
        self.latest, self.asked_again = turn.index, says("again", opening)
        if self.change_asked or says("amend", opening):
            self.changed_at = turn.index
        earlier = [entry for entry in self.entries if not entry.replaced_by]
        if self.change_asked and earlier:
            for sentence in turn.sentences[:12]:
                if says("ask_change", sentence.folded) and not with_weekdays(sentence):
                    named = set(topics(sentence.folded))
                    for entry in earlier:
                        entry.loose |= bool(entry.figure.subject & named) and not entry.bound
        figures = read_figures(turn)
        if pasted and len(figures) > 40:
            figures = figures[:40]
        puzzle = len(figures) > 1 and says("puzzle", opening)
        amends = bool(earlier) and not pasted and says("amend", opening)
        asked = frozenset(topics(question)) if figures and len(turn.text) < 80 else frozenset()
        former = [f for f in figures if earlier and len(figures) > 1 and _is_former(f, figures)]
        for figure in figures:
            if figure in former or (not figure.kind and cue("form").match(figure.after.lstrip(" -"))):
                continue
            olds = [old.quantity for old in former if old.comparable(figure)]
            moved = figure.quantity
            if amends and moved.upper and any(e.figure.quantity.value == moved.value for e in earlier):
                olds.append(replace(moved, upper=None))  # "from 12 to 14"
                figure.quantity = replace(moved, value=moved.upper, upper=None)
            entry = self._enter(figure, asked, turn)
            entry.firm &= not (puzzle and figure.kind in ("", "person"))
            if says("increment", f"{figure.before[-12:]} {figure.after[:24]}") and not entry.bound:
                for other in earlier:
                    other.loose |= other.figure.comparable(figure) and not other.bound
                entry.firm = False
            elif not pasted and not says("suppose", figure.before):
                _replace(entry, earlier, olds, amends)
            self.entries.append(entry)

    @staticmethod
    def _enter(figure: Figure, asked: frozenset[str], turn: Turn) -> Entry:
        sentence = figure.sentence.folded[:600]
        pasted = len(turn.text) > DOCUMENT
        personal = says("mine", sentence)
        firm = not pasted and (personal or not sentence.endswith("?")) and not says("suppose", figure.before)
        if not figure.subject and len(asked) <= 4:
            figure.subject = asked
        entry = Entry(figure, frozenset(topics(sentence)) | asked, firm, pasted)
        if (not pasted or personal or turn.role == "system") and not says("suppose", figure.before):
            entry.bound = _bound(figure, asked)
        return entry


def _is_former(figure: Figure, figures: list[Figure]) -> bool:
    """Whether it is the value being replaced: the 12 of "14, not 12"."""
    if not ends_with("former", figure.before, gap=figure.kind in CALENDAR):
        return False
    return any(other is not figure and other.comparable(figure) for other in figures) and (
        says("amend", figure.sentence.folded) or ends_with("admit", figure.before)
    )


def _bound(figure: Figure, asked: frozenset[str]) -> int:
    before, after = figure.before, figure.after[:24].lstrip()
    if says("denial", before) and not ends_with("at_most", before):  # "never before 10"
        if ends_with("below", before) or ends_with("above", before):
            return 1 if ends_with("above", before) else -1
    if ends_with("at_least", before, gap=2) or cue("at_least").match(after):
        return -1
    if ends_with("at_most", before, gap=3) or cue("ceiling_after").match(after):
        return 1
    if says("most", before) and figure.kind not in CALENDAR:
        return 1
    if figure.kind in ("date", "time"):
        return int(ends_with("deadline", before, gap=2))
    budget = ends_with("budget", before, gap=5) or says("budget", f"{after} {' '.join(asked)}")
    return int(budget and (figure.kind == "money" or not (figure.kind or figure.quantity.noun)))


def _replace(entry: Entry, earlier: list[Entry], olds: list[Quantity], amends: bool) -> None:
    """Retire what `entry` takes the place of."""
    new = entry.figure
    rivals = [e for e in earlier if not e.replaced_by and not e.pasted and e.figure.comparable(new)]
    if not new.kind and not new.quantity.noun and (amends or not new.subject):
        rivals = [e for e in earlier if not e.replaced_by and e.figure.kind not in CALENDAR]
    retired = [e for e in rivals if any(old.same(e.figure.quantity) for old in olds)]
    if not retired:
        retired = [
            e
            for e in rivals
            if (new.subject and e.figure.subject == new.subject and entry.firm)
            or (amends and new.subject & e.figure.subject)
            or (
                entry.bound
                and entry.bound == e.bound
                and new.per == e.figure.per
                and (amends or not new.subject)
            )
        ]
        best = max((len(e.figure.subject & new.subject) for e in retired), default=0)
        retired = [e for e in retired if len(e.figure.subject & new.subject) == best]
    if not retired and amends:
        named = [e for e in rivals if e.figure.subject & entry.around]
        unnamed = not topics(cue("amend").sub("", new.clause))
        same_thing = unnamed or (says("moved", new.before) and says("anaphor", new.before))
        if len(named or rivals) == 1 and (named or same_thing):
            retired = named or rivals
        elif len(rivals) == 1 or (rivals and not new.subject):
            for rival in rivals:
                rival.loose = True  # one of them has changed, and the words do not say which
    for old in retired:
        old.replaced_by = entry
        entry.bound = entry.bound or old.bound
        entry.around |= old.around
        new.subject |= old.figure.subject
        new.per = new.per or old.figure.per
        if (
            not new.kind and new.quantity.value < old.figure.quantity.step >= 1000
        ):  # "300k", then "make it 180"
            new.quantity = replace(new.quantity, value=new.quantity.value * old.figure.quantity.step)
        if not new.kind:
            new.quantity = replace(new.quantity, unit=old.figure.quantity.unit, noun=old.figure.quantity.noun)
