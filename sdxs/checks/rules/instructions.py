"""INSTRUCTIONS: whether an answer has the form that the user, the system prompt or the team asked for."""

from collections.abc import Callable

from sdxs.checks.analysis.instructions.instruction import LENGTHS, Instruction
from sdxs.checks.rule import Answer, Outcomes, SessionState, rule
from sdxs.protocol.terms import Level, Trigger

_FORMAT = Trigger.FORMAT_VIOLATED
_MOST_GAPS = 4


@rule("instructions.length", trigger=_FORMAT, title="A limit on length is broken")
def length(answer: Answer, session: SessionState) -> Outcomes:
    return _broken(answer, session, lambda one: one.kind == "count" and one.subject in LENGTHS)


@rule("instructions.layout", trigger=_FORMAT, title="A list, table, mark or style was asked for or banned")
def layout(answer: Answer, session: SessionState) -> Outcomes:
    return _broken(answer, session, lambda one: one.kind == "count" and one.subject not in LENGTHS)


@rule("instructions.words", trigger=_FORMAT, title="A word or letter was asked for or banned")
def words(answer: Answer, session: SessionState) -> Outcomes:
    return _broken(answer, session, lambda one: one.kind in ("term", "letter"))


@rule("instructions.language", trigger=_FORMAT, title="The answer is in another language")
def language(answer: Answer, session: SessionState) -> Outcomes:
    return _broken(answer, session, lambda one: one.kind == "language")


@rule("instructions.case", trigger=_FORMAT, title="The answer is in another case")
def case(answer: Answer, session: SessionState) -> Outcomes:
    return _broken(answer, session, lambda one: one.kind == "case")


@rule("instructions.edges", trigger=_FORMAT, title="The answer starts or ends otherwise than was asked")
def edges(answer: Answer, session: SessionState) -> Outcomes:
    return _broken(answer, session, lambda one: one.kind in ("opening", "ending", "wrap", "echo"))


@rule(
    "instructions.format",
    trigger=_FORMAT,
    title="The answer is not the JSON, code or choice that was asked for",
    version=2,
)
def data_format(answer: Answer, session: SessionState) -> Outcomes:
    """It also lists the instructions that no rule could check."""
    yield from _broken(answer, session, lambda one: one.kind in ("format", "only", "choice"))
    unchecked = list(session.instructions.hold(answer).unchecked.values())
    yield from (answer.unchecked(why, one.quote[:300], one.source) for one, why in unchecked[-_MOST_GAPS:])
    if (more := len(unchecked) - _MOST_GAPS) > 0:
        yield answer.unchecked(f"Further instructions not checked: {more}")


def _broken(answer: Answer, session: SessionState, is_own: Callable[[Instruction], bool]) -> Outcomes:
    checked = session.instructions.hold(answer).checked
    for one, how in ((one, how) for one, how in checked.items() if is_own(one)):
        yield answer.checked()
        if not how.wanted:
            continue
        others_kept = any(other.standing and not its.wanted for other, its in checked.items())
        forgot = one.standing and (one in session.instructions.kept or others_kept)
        start, end = how.span or (len(answer.text) - len(answer.text.lstrip()), len(answer.text.rstrip()))
        if end > start + 200:  # cut between words, if there are any
            end = max(answer.text.rfind(" ", start + 150, start + 200), 0) or start + 200
        parts = {"came": how.came[:200], "source": one.source, "source_quote": one.quote}
        level, trigger = Level.FAIL if how.sure else Level.WARN, Trigger.AMNESIA if forgot else _FORMAT
        yield answer.fault(level, answer.part(start, end), how.wanted[:200], trigger=trigger, **parts)
