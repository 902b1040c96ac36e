"""The figures that the conversation has established. The user's later word replaces the earlier."""

from collections import deque
from dataclasses import dataclass, replace

from sdxs.checks.context.figures import CALENDAR, Figure, own_figures, with_weekdays
from sdxs.checks.context.statement import DOCUMENT
from sdxs.checks.context.wording import cue, ends_with, says, topics, wants_retelling
from sdxs.checks.quantities import Quantity
from sdxs.checks.text import Passage, Turn

_SIZE = 120


@dataclass(slots=True, eq=False)
class Entry:
    figure: Figure
    around: frozenset[str]  # the terms of its sentence, and of the question that it answers
    firm: bool  # stated, as against asked about, supposed, or one of many in a long system prompt
    remote: bool = False  # from such a prompt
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
        self.entries: list[Entry] = []
        self.said: deque[Turn] = deque(maxlen=12)  # the assistant's sound answers, read on demand
        self.material: deque[Passage] = deque(maxlen=24)  # tool results and documents, read on demand
        self.change_asked = self.asked_again = False  # by the user's latest message
        self.retold = False  # that message wants what was given to be passed on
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
        briefing = len(turn.text) > DOCUMENT or turn.role == "system"
        if briefing or turn.prose is not turn.text:
            self.material.append(turn)
        if turn.role == "system":
            self.policy = turn.index
        opening = turn.folded[:DOCUMENT]
        earlier = [entry for entry in self.entries if not entry.replaced_by]
        amends = not briefing and bool(earlier or self.said) and says("amend", opening)
        self.latest, self.asked_again = turn.index, bool(self.said) and says("again", opening)
        self.change_asked = turn.role == "user" and says("ask_change", opening)
        self.retold = wants_retelling(opening)
        if self.change_asked or amends:
            self.changed_at = turn.index
        if self.change_asked and earlier:
            _loosen(earlier, turn)

        figures = [f for f in own_figures(turn)[:40] if f.kind or not cue("form").match(f.after.lstrip(" -"))]
        if not figures:
            return
        puzzle = says("puzzle", opening) and (len(figures) > 1 or not says("mine", opening))
        asked = frozenset(topics(question) if len(turn.text) < 80 else ())
        former = [figure for figure in figures if earlier and _is_former(figure, figures)]
        for figure in (figure for figure in figures if figure not in former):
            entry = _enter(figure, asked, turn)
            entry.firm &= not (puzzle and figure.kind in ("", "person"))
            if says("increment", f"{figure.before[-12:]} {figure.after[:24]}") and not entry.bound:
                entry.firm = False
                for other in earlier:
                    other.loose |= other.figure.comparable(figure) and not other.bound
            elif earlier and not briefing and not says("suppose", figure.before):
                olds = [old.quantity for old in former if old.comparable(figure)]
                for old in _replaced(entry, earlier, olds, amends):
                    _succeed(old, entry)
            self.entries.append(entry)
        while len(self.entries) > _SIZE:  # a limit is forgotten last
            older = self.entries[: _SIZE // 2]
            self.entries.remove(next((e for e in older if e.replaced_by or not e.bound), older[0]))


def _loosen(entries: list[Entry], turn: Turn) -> None:
    """Free the values that the user asks to have changed without saying to what."""
    for sentence in turn.sentences[:12]:
        if says("ask_change", sentence.folded) and not with_weekdays(sentence):
            named = set(topics(sentence.folded))
            for entry in entries:
                entry.loose |= bool(entry.figure.subject & named) and not entry.bound


def _enter(figure: Figure, asked: frozenset[str], turn: Turn) -> Entry:
    sentence, remote = figure.sentence.folded[:600], turn.role == "system" and len(turn.text) > DOCUMENT
    personal, supposed = says("mine", sentence), says("suppose", figure.before)
    if not figure.subject and len(asked) <= 4:
        figure.subject = asked
    firm = not (remote or supposed) and (personal or not sentence.endswith("?"))
    entry = Entry(figure, frozenset(topics(sentence)) | asked, firm, remote)
    wanted = not sentence.endswith("?") or says("request", sentence)  # not "will it be under $950?"
    if wanted and not supposed:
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
    side = ends_with("above", before) - ends_with("below", before)
    if side and says("denial", before) and not ends_with("at_most", before):  # "never before 10"
        return side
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


def _replaced(entry: Entry, earlier: list[Entry], olds: list[Quantity], amends: bool) -> list[Entry]:
    """What `entry` takes the place of: the value that it names, its namesake, or the only candidate."""
    new, live = entry.figure, [e for e in earlier if not e.replaced_by]
    given = new.quantity
    if amends and given.upper and any(e.figure.quantity.value == given.value for e in live):
        olds = [replace(given, upper=None)]  # "from 12 to 14" is no range
        new.quantity = replace(given, value=given.upper, upper=None)
    if not (new.kind or given.noun) and (amends or not new.subject):
        rivals = [e for e in live if e.figure.kind not in CALENDAR]
    else:
        rivals = [e for e in live if not e.remote and e.figure.comparable(new)]
    if new.quantity.noun and not olds:  # two books do not correct 500 million copies
        rivals = [e for e in rivals if e.figure.quantity.noun in ("", new.quantity.noun)]
    if named := [e for e in rivals if any(old.same(e.figure.quantity) for old in olds)]:
        return named
    if alike := [e for e in rivals if _namesakes(e, entry, amends)]:
        best = max(len(e.figure.subject & new.subject) for e in alike)
        return [e for e in alike if len(e.figure.subject & new.subject) == best]
    if not amends:
        return []
    related = [e for e in rivals if e.figure.subject & entry.around]
    unnamed = not topics(cue("amend").sub("", new.clause))
    pointed_at = unnamed or (says("moved", new.before) and says("anaphor", new.before))
    if len(related) == 1 or (len(rivals) == 1 and pointed_at):
        return related or rivals
    if len(rivals) == 1 or not new.subject:
        for rival in rivals:
            rival.loose = True  # one of them has changed, and the words do not say which
    return []


def _namesakes(old: Entry, entry: Entry, amends: bool) -> bool:
    was, new = old.figure, entry.figure
    if entry.bound and entry.bound == old.bound and new.per == was.per and (amends or not new.subject):
        return True
    return bool(new.subject & was.subject) and (amends or (entry.firm and new.subject == was.subject))


def _succeed(old: Entry, entry: Entry) -> None:
    """Retire `old`. What its correction leaves unsaid stays as it was: the subject, unit and bound."""
    was, new = old.figure, entry.figure
    old.replaced_by = entry
    entry.bound, new.per = entry.bound or old.bound, new.per or was.per
    if len(old.around) < _SIZE:
        entry.around |= old.around
        new.subject |= was.subject
    if not new.kind:
        value, scale = new.quantity.value, was.quantity.step
        value *= scale if value < scale >= 1000 else 1  # "300k", then "make it 180"
        new.quantity = replace(new.quantity, value=value, unit=was.quantity.unit, noun=was.quantity.noun)
