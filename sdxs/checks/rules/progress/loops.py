"""Finds calls that go round in a circle."""

from math import inf

from rapidfuzz import fuzz

from sdxs.checks.analysis.calls.effects import EXECUTES, LOOKS, shell_words
from sdxs.checks.analysis.text import Passage
from sdxs.checks.rule import Answer, Outcomes, SessionState, rule
from sdxs.checks.state.runs import Run
from sdxs.protocol.terms import Trigger

_COMPARED = 1500  # characters
_LONG_CALL = 80  # in a shorter one, a small difference is another object: the next order, the next date
_ONCE = {"send", "pay", "book", "refund", "delete", "cancel", "save", *EXECUTES}


@rule(
    "progress.call_loop",
    trigger=Trigger.NO_PROGRESS,
    title="A call is repeated, and ends the same way each time",
    version=2,
    when="result",
)
def call_loop(answer: Answer, session: SessionState) -> Outcomes:
    run, limits = session.log.fresh[-1], session.profile.sdxs.thresholds
    same = _same_before(run, _before(run, session)[-4 * limits.loop_repeats - 2 :], limits.loop_similarity)
    if len(same) + 1 >= limits.loop_repeats and len(same) + 1 >= _allowance(
        last := same[0], limits.loop_repeats
    ):
        line = last.failure or last.outcome.unfinished or last.output.strip()[:200].partition("\n")[0]
        ending = "failed the same way" if last.failure else "gave the same result"
        yield answer.fail(
            run, f"{run.label} was already called {len(same)} times and {ending}", **last.shows(line)
        )


@rule(
    "progress.same_error",
    trigger=Trigger.NO_PROGRESS,
    title="A tool keeps giving the same error to changed arguments",
    version=2,
    when="result",
)
def same_error(answer: Answer, session: SessionState) -> Outcomes:
    run, repeats = session.log.fresh[-1], session.profile.sdxs.thresholds.loop_repeats
    if not run.failure or run.effect.only_looks or run.effect.command:
        return
    row = _before(run, session)[-repeats:]
    if len({old.index for old in row}) < repeats or run.failure != row[-1].failure:
        return
    alike = all(old.call.name == run.call.name and old.output == row[-1].output for old in row)
    changed = any(old.signature != run.signature for old in row)
    if alike and changed and all(old.keys & run.keys for old in row if old.keys):
        wanted = f"{run.label} had already given the same error {len(row)} times"
        yield answer.fail(run, wanted, **row[-1].shows(run.failure))


def _before(run: Run, session: SessionState) -> list[Run]:
    """The runs before this one since the user last spoke; none, for a call that is meant to be repeated."""
    note = session.profile.sdxs.tools.get(run.call.name)
    if (note and note.polls) or run.effect.kinds == {"wait"}:
        return []
    return [old for old in session.runs[-100:] if session.request.index < old.index < run.index]


def _allowance(last: Run, repeats: int) -> float:
    """The count at which repeating this run is a loop."""
    said, effect = Passage(last.output[:600]), last.effect
    if last.failure:
        passing = not effect.kinds & EXECUTES and said.says("actions.transient")
        return repeats + 2 if passing or _polls(last) else repeats
    if len(last.output) < 400 and said.says("actions.needs_person"):
        return repeats
    if last.outcome.unfinished or _polls(last) or not said.text.strip():
        return inf
    if said.says("progress.no_effect", 40):
        return repeats + 1
    acts = not (
        effect.only_looks or effect.command or effect.files or effect.kinds & _ONCE or last.outcome.nothing
    )
    terse = len(last.signature) < _LONG_CALL and len(said.text) < 40
    if effect.named & said.lexicon.stems("progress.steps") or (terse and acts):
        return repeats * 3  # each key press or scroll moves on, though it answers the same
    return repeats


def _polls(run: Run) -> bool:
    call = Passage(f"{run.call.name} {'' if run.effect.files else run.call.arguments[:400]}")
    return "wait" in run.effect.kinds or not call.terms.isdisjoint(
        map(call.lexicon.stem, shell_words("polling"))
    )


def _same_before(run: Run, runs: list[Run], similarity: float) -> list[Run]:
    """Earlier runs of this call that ended as it did, latest first, back to the last real change."""
    same: list[Run] = []
    for old in reversed(runs):
        if old.result is None or old.index == run.index:
            continue
        if _same_call(run, old, similarity):
            if not _same_result(run, old):
                break
            same.append(old)
        elif _changes(old) and sum(old.signature == other.signature for other in runs) == 1:
            break  # something new was done, so trying again is no repeat
    return same


def _changes(run: Run) -> bool:
    return run.succeeded and not (run.effect.kinds and run.effect.kinds <= LOOKS | EXECUTES - {"run"})


def _same_call(run: Run, old: Run, similarity: float) -> bool:
    if run.signature == old.signature:
        return True
    if run.call.name != old.call.name:
        return False
    if (old.outcome.nothing or old.failure) and run.effect.only_looks and len(run.signature) < _LONG_CALL:
        return len(run.terms) > 3 and run.terms == old.terms and run.keys == old.keys  # a search, shuffled
    if len(run.signature) < _LONG_CALL or not old.failure or run.subject != old.subject:
        return False
    one, other = run.signature[:_COMPARED], old.signature[:_COMPARED]
    return max(fuzz.ratio(one, other), fuzz.token_sort_ratio(one, other)) >= 100 * similarity


def _same_result(one: Run, other: Run) -> bool:
    if one.output == other.output or (one.failure and one.failure == other.failure):
        return True
    if one.outcome.unfinished or len(one.output) < 200 or abs(len(one.output) - len(other.output)) >= 20:
        return False
    return fuzz.ratio(one.output[:_COMPARED], other.output[:_COMPARED]) >= 98
