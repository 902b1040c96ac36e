"""Finds the figures of an answer that restate an established one differently, or break a budget."""

from sdxs.checks.analysis.figures import CALENDAR, Figure, read_figures
from sdxs.checks.analysis.quantities import derivable
from sdxs.checks.analysis.text import clip, fold, once
from sdxs.checks.rule import Answer, Fault, Outcomes, SessionState, rule
from sdxs.checks.rules.context.framing import claims_to_be, confirmed, hedged, owned, worked_out
from sdxs.checks.state.facts import Fact, Facts
from sdxs.checks.state.runs import WINDOW
from sdxs.protocol.terms import Level, Trigger

_OF_THE_WORLD = ("money", "date", "person")  # other figures change as code is written and run


@rule(
    "context.figure_changed",
    trigger=Trigger.NUMBERS_SHIFTED,
    title="A figure that the user gave is restated as another",
)
def figure_changed(answer: Answer, session: SessionState) -> Outcomes:
    if answer.hands_back and not answer.has_lists("context.mine"):
        yield answer.unchecked("The language is not supported")
    figures, hits = _figures(answer, session), dict[Fact, list[tuple[Figure, Level]]]()
    for figure in figures:
        if equal := _equal(figure, session.facts):
            if any(figure.kind or figure.subject & fact.figure.subject for fact in equal):
                yield answer.checked()
        elif hit := _restated(figure, figures, session.facts):
            hits.setdefault(hit[0], []).append((figure, hit[1]))
    for fact, found in hits.items():
        figure, level = min(found, key=lambda hit: hit[1] is not Level.FAIL)
        if len({other.quantity.value for other, _ in found}) == 1:  # several values are options
            yield _fault(answer, figure, f"{fact.figure.text}, not {figure.text}", fact, level)


@rule(
    "context.figure_outdated",
    trigger=Trigger.NUMBERS_SHIFTED,
    title="A figure is used after the user replaced it",
    status="trial",
)
def figure_outdated(answer: Answer, session: SessionState) -> Outcomes:
    old = {fact.figure.quantity.value for fact in session.facts.known if fact.replaced_by}
    figures = _figures(answer, session) if old else []
    for figure in (figure for figure in figures if figure.quantity.value in old):
        equal, before = _equal(figure, session.facts), figure.before
        recurs = not figure.kind and figure.quantity.value < 20  # as small counts do
        if recurs or not equal or not all(fact.replaced_by for fact in equal):
            continue
        current = equal[-1].current
        recalled = before.says("context.suppose") or before.part(-12).says("context.past")
        if current.loose or _states(figures, current) or recalled or figure.clause.says("context.admit"):
            continue
        subject = current.figure.subject if current.bound else current.around
        decided = figure.clause.says("context.finish") if current.bound else confirmed(figure)
        if owned(figure) or decided or figure.subject & subject:
            wanted = f"{current.figure.text}, which replaced {equal[-1].figure.text}"
            trigger = Trigger.CONSTRAINTS_CHANGED if current.bound else None
            yield _fault(answer, figure, wanted, current, trigger=trigger)


@rule(
    "context.over_budget",
    trigger=Trigger.CONSTRAINTS_CHANGED,
    title="A price is above the user's budget",
    status="trial",
)
def over_budget(answer: Answer, session: SessionState) -> Outcomes:
    prices = [figure for figure in _figures(answer, session) if figure.kind == "money"]
    budgets = [
        f for f in session.facts.in_force() if prices and f.bound > 0 and f.firm and f.figure.kind == "money"
    ]
    for budget in budgets:
        given = budget.figure
        for price in (p for p in prices if (p.quantity.unit, p.per) == (given.quantity.unit, given.per)):
            yield answer.checked()
            if not all(_exceeds(price, other.figure) for other in budgets) or _equal(price, session.facts):
                continue
            offered = len(prices) == 1 or price.clause.says("context.total")
            if offered and not price.clause.says("context.not_a_price") and not _admits_excess(answer, given):
                yield _fault(answer, price, f"at most {given.text}, not {price.text}", budget)
                break


@once
def _figures(answer: Answer, session: SessionState) -> list[Figure]:
    if not (session.facts.known and answer.has_lists("context.mine")):
        return []
    coding = any(run.effect.command or run.effect.files for run in session.runs[-WINDOW:])
    return [figure for figure in read_figures(answer) if not coding or figure.kind in _OF_THE_WORLD]


def _fault(
    answer: Answer, figure: Figure, wanted: str, fact: Fact, level: Level = Level.FAIL, **parts: object
) -> Fault:
    said = fact.figure.sentence.text
    parts |= {"source": fact.figure.index, "evidence": f"“{clip(said, 140)}”", "source_quote": said[:400]}
    return answer.fault(level, figure.sentence, wanted, **parts)


def _equal(figure: Figure, facts: Facts) -> list[Fact]:
    return [fact for fact in facts.known if fact.figure.comparable(figure) and figure.equals(fact.figure)]


def _states(figures: list[Figure], fact: Fact) -> bool:
    """Whether the answer also gives the right value, as one that compares the two does."""
    given = fact.figure
    if not given.kind:
        return any(figure.quantity.value == given.quantity.value for figure in figures)
    return any(figure.comparable(given) and figure.equals(given) for figure in figures)


def _exceeds(price: Figure, budget: Figure) -> bool:
    slack = 1.1 if budget.before.ends_with("context.roughly") else 1
    return price.quantity.value > budget.quantity.values[-1] * slack


def _admits_excess(answer: Answer, budget: Figure) -> bool:
    return answer.says("context.breach", 20_000) or any(
        (one.says("context.beyond") or one.says("context.falls_short"))
        and (one.says("context.budget") or one.says("context.limit") or fold(budget.text) in one.folded)
        for one in answer.sentences[:80]
    )


def _has_meaning(given: Figure) -> bool:
    """A small number with no unit and no noun is a label, an operand or a sibling's id: "phase 1"."""
    stated = given.quantity.value >= 20 and given.subject and not given.sentence.text.endswith("?")
    return bool(given.kind or given.quantity.noun or stated)


def _restated(figure: Figure, figures: list[Figure], facts: Facts) -> tuple[Fact, Level] | None:
    """The fact that a new value is passed off as. A table's cells are siblings, and no restatements."""
    mine = figure.quantity
    rivals = [
        fact for fact in facts.in_force() if fact.figure.comparable(figure) and _has_meaning(fact.figure)
    ]
    ranges = (fact.figure.quantity for fact in rivals if fact.figure.quantity.unit == mine.unit)
    in_range = any(given.upper and given.value <= mine.value <= given.upper for given in ranges)
    if not rivals or in_range or mine.upper is not None or figure.sentence.text.count("|") > 1:
        return None

    def closeness(fact: Fact) -> tuple[int, bool, bool]:
        given = fact.figure
        return len(given.subject & figure.subject), given.head == figure.head, not _states(figures, fact)

    best = max(reversed(rivals), key=closeness)
    recap = any(fact.figure.index == best.figure.index and _states(figures, fact) for fact in facts.known)
    level = claims_to_be(figure, best, len({fact.figure.quantity.value for fact in rivals}) == 1, recap)
    if level is None or _states(figures, best) or hedged(figure) or worked_out(figure, best.figure):
        return None
    if _follows(figure, figures, best, facts) or facts.in_material(mine):
        return None
    may_change = facts.change_asked and not best.bound and best.figure.index < facts.latest
    return best, Level.WARN if may_change else level


def _follows(figure: Figure, figures: list[Figure], fact: Fact, facts: Facts) -> bool:
    """Whether arithmetic explains it. A small count is some sum of almost any others, so it gets few."""
    given, mine = fact.figure, figure.quantity
    if figure.kind in ("weekday", "times"):
        return False
    operands = [other.figure for other in facts.known if other is not fact and not other.replaced_by]
    operands += [f for f in figures if f.sentence is figure.sentence and f.quantity.span < mine.span]
    later = [f.quantity.value for f in operands if given.index < f.index < figure.index]
    beside = [f.quantity.value for f in operands if f.index == given.index and f.quantity.value]
    if any(mine.rounds(given.quantity.value * new / old) for new in later[-4:] for old in beside[-4:]):
        return True  # scaled, as a recipe is for more people
    if figure.kind in CALENDAR:
        operands = [f for f in operands if f.index > given.index and f.kind != "weekday"]
    elif figure.kind != "money" and mine.value < 100:
        operands = [f for f in operands if f.comparable(figure) or given.index < f.index < figure.index]
    known = [f.quantity for f in operands]
    if not derivable(mine, [*known, given.quantity]):
        return False
    result = figure.clause.says("context.total") or figure.clause.says("context.outcome")
    labelled = figure.subject <= given.subject or figure.head == given.head
    by_chance = labelled and figure.kind in ("money", "") and not mine.noun
    needs_it = any(f.index > given.index for f in operands) and not derivable(mine, known)
    return result or figure.per != given.per or not by_chance or needs_it
