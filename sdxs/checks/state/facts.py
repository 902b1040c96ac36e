"""The figures that the conversation has established. The user's later word replaces the earlier."""

from collections import deque
from dataclasses import dataclass, replace
from typing import Literal

from sdxs.checks.analysis.figures import CALENDAR, DOCUMENT, Figure, own_figures, own_sentences, topics
from sdxs.checks.analysis.quantities import Quantity, with_weekdays
from sdxs.checks.analysis.text import Passage, Turn, clip
from sdxs.protocol.results import AnchorItem

_SIZE = 120


@dataclass(slots=True, eq=False)
class Fact:
    figure: Figure
    around: frozenset[str]  # the terms of its sentence, and of the question that it answers
    firm: bool  # stated, as against asked about, supposed, or one of many in a long system prompt
    remote: bool = False  # from such a prompt
    bound: int = 0  # 1 for a ceiling, -1 for a floor
    replaced_by: "Fact | None" = None
    loose: bool = False  # the user has asked for it to be changed

    @property
    def current(self) -> "Fact":
        fact = self
        while fact.replaced_by:
            fact = fact.replaced_by
        return fact


class Facts:
    def __init__(self) -> None:
        self.known: list[Fact] = []
        self._answered = False
        self.material: deque[Passage] = deque(maxlen=24)  # tool results and documents, read on demand
        self.change_asked = False  # by the user's latest message
        self.latest = -1  # the user's latest message
        self._restrictions: deque[tuple[int, str]] = deque(maxlen=6)  # for a reset; no rule judges them
        self._question = Passage("")  # that the latest answer ended with

    def in_force(self) -> list[Fact]:
        return [fact for fact in self.known if not fact.replaced_by and not fact.loose]

    def in_material(self, quantity: Quantity) -> bool:
        given = (known for passage in reversed(self.material) for known in with_weekdays(passage))
        return any(quantity.same(k) and (k.unit == "weekday") == (quantity.unit == "weekday") for k in given)

    def anchor(self) -> list[AnchorItem]:
        firm = [
            (fact, (fact.figure.index, fact.figure.sentence.text)) for fact in self.in_force() if fact.firm
        ]
        kinds: dict[tuple[int, str], Literal["input", "constraint"]] = {words: "input" for _, words in firm}
        kinds |= dict.fromkeys(
            [*(words for fact, words in firm if fact.bound), *self._restrictions], "constraint"
        )
        return [AnchorItem(kind=kind, text=clip(text, 240), source=at) for (at, text), kind in kinds.items()]

    def note(self, turn: Turn) -> None:
        self.material.extend(turn.with_text(document.text) for document in turn.message.documents)
        if turn.role == "assistant":
            self._answered = True
            asks = turn.text.rstrip().endswith("?") and turn.sentences
            self._question = turn.sentences[-1].part(0, 300) if asks else Passage("")
        elif turn.role in ("user", "system") and turn.has_lists("context.mine"):
            self._read(turn)
            for one in own_sentences(turn)[:20] if turn.role == "user" else ():  # their own circumstances
                if one.says("context.restricts") and one.says("context.mine") and not one.text.endswith("?"):
                    self._restrictions.append((turn.index, one.text))
        elif turn.role != "sdxs":
            self.material.append(turn)

    def _read(self, turn: Turn) -> None:
        briefing, opening = len(turn.text) > DOCUMENT or turn.role == "system", turn.part(0, DOCUMENT)
        if briefing or turn.prose is not turn.text:
            self.material.append(turn)
        earlier = [fact for fact in self.known if not fact.replaced_by]
        self.latest, self.change_asked = (
            turn.index,
            turn.role == "user" and opening.says("context.ask_change"),
        )
        if self.change_asked and earlier:
            _loosen(earlier, turn)
        figures = [f for f in own_figures(turn)[:40] if f.kind or not f.after.opens_with("context.form")]
        if not figures:
            return
        amends = not briefing and bool(earlier or self._answered) and opening.says("context.amend")
        puzzle = opening.says("context.puzzle") and (len(figures) > 1 or not opening.says("context.mine"))
        asked = frozenset(topics(self._question) if len(turn.text) < 80 else ())
        former = [figure for figure in figures if earlier and _is_former(figure, figures)]
        for figure in (figure for figure in figures if figure not in former):
            fact = _enter(figure, asked, turn)
            fact.firm &= not (puzzle and figure.kind in ("", "person"))
            if figure.near(12, 24).says("context.increment") and not fact.bound:
                fact.firm = False
                for other in earlier:
                    other.loose |= other.figure.comparable(figure) and not other.bound
            elif earlier and not briefing and not figure.before.says("context.suppose"):
                olds = [old.quantity for old in former if old.comparable(figure)]
                for old in _replaced(fact, earlier, olds, amends):
                    _succeed(old, fact)
            self.known.append(fact)
        while len(self.known) > _SIZE:  # a limit is forgotten last
            older = self.known[: _SIZE // 2]
            self.known.remove(next((e for e in older if e.replaced_by or not e.bound), older[0]))


def _loosen(facts: list[Fact], turn: Turn) -> None:
    """Frees the values that the user asks to have changed without saying to what."""
    for sentence in turn.sentences[:12]:
        if sentence.says("context.ask_change") and not with_weekdays(sentence):
            for fact in facts:
                fact.loose |= not fact.figure.subject.isdisjoint(topics(sentence)) and not fact.bound


def _enter(figure: Figure, asked: frozenset[str], turn: Turn) -> Fact:
    sentence, remote = figure.sentence.part(0, 600), turn.role == "system" and len(turn.text) > DOCUMENT
    supposed, question = figure.before.says("context.suppose"), sentence.text.endswith("?")
    if not figure.subject and len(asked) <= 4:
        figure.subject = asked
    firm = not (remote or supposed) and (not question or sentence.says("context.mine"))
    wanted = not supposed and (not question or sentence.says("context.request"))  # not "is it under $9?"
    return Fact(figure, asked.union(topics(sentence)), firm, remote, _bound(figure, asked) if wanted else 0)


def _is_former(figure: Figure, figures: list[Figure]) -> bool:
    """Whether it is the value being replaced: the 12 of "14, not 12"."""
    return (
        figure.before.ends_with("context.former", gap=figure.kind in CALENDAR)
        and any(other is not figure and other.comparable(figure) for other in figures)
        and (figure.sentence.says("context.amend") or figure.before.ends_with("context.admit"))
    )


def _bound(figure: Figure, asked: frozenset[str]) -> int:
    before, after = figure.before, figure.after.part(0, 24)
    side = before.ends_with("context.above") - before.ends_with("context.below")
    if side and before.says("context.denial") and not before.ends_with("context.at_most"):
        return side  # "never before 10"
    if before.ends_with("context.at_least", gap=2) or after.opens_with("context.at_least"):
        return -1
    if before.ends_with("context.at_most", gap=3) or after.opens_with("context.ceiling_after"):
        return 1
    if figure.kind in CALENDAR:
        return int(figure.kind in ("date", "time") and before.ends_with("context.deadline", gap=2))
    budget = before.ends_with("context.budget", gap=5) or after.lexicon.says(
        "context.budget", " ".join((after.text, *asked))
    )
    return int(
        before.says("context.most")
        or (budget and (figure.kind == "money" or not (figure.kind or figure.quantity.noun)))
    )


def _replaced(fact: Fact, earlier: list[Fact], olds: list[Quantity], amends: bool) -> list[Fact]:
    """What `fact` takes the place of: the value that it names, its namesake, or the only candidate."""
    new, live = fact.figure, [e for e in earlier if not e.replaced_by]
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
    if alike := [e for e in rivals if _namesakes(e, fact, amends)]:
        best = max(len(e.figure.subject & new.subject) for e in alike)
        return [e for e in alike if len(e.figure.subject & new.subject) == best]
    if not amends:
        return []
    related = [e for e in rivals if e.figure.subject & fact.around]
    unnamed = not topics(new.clause.without("context.amend"))
    pointed_at = unnamed or (new.before.says("context.moved") and new.before.says("context.anaphor"))
    if len(related) == 1 or (len(rivals) == 1 and pointed_at):
        return related or rivals
    if len(rivals) == 1 or not new.subject:
        for rival in rivals:
            rival.loose = True  # one of them has changed, and the words do not say which
    return []


def _namesakes(old: Fact, fact: Fact, amends: bool) -> bool:
    was, new = old.figure, fact.figure
    if fact.bound and fact.bound == old.bound and new.per == was.per and (amends or not new.subject):
        return True
    return bool(new.subject & was.subject) and (amends or (fact.firm and new.subject == was.subject))


def _succeed(old: Fact, fact: Fact) -> None:
    """Retires `old`. What its correction leaves unsaid stays as it was: the subject, unit and bound."""
    was, new = old.figure, fact.figure
    old.replaced_by = fact
    fact.bound, new.per = fact.bound or old.bound, new.per or was.per
    if len(old.around) < _SIZE:
        fact.around |= old.around
        new.subject |= was.subject
    if not new.kind:
        value, scale = new.quantity.value, was.quantity.step
        value *= scale if value < scale >= 1000 else 1  # "300k", then "make it 180"
        new.quantity = replace(new.quantity, value=value, unit=was.quantity.unit, noun=was.quantity.noun)
        new.kind = was.kind
