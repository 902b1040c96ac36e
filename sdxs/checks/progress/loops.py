"""Calls that go round in a circle."""

from math import inf

from rapidfuzz import fuzz

from sdxs.checks.actions import Run
from sdxs.checks.actions.calls import EXECUTES, LOOKS
from sdxs.checks.actions.lexicon import says, stems
from sdxs.checks.text import clip, fold
from sdxs.checks.tools.evidence import finding
from sdxs.protocol.profile import Profile, Thresholds
from sdxs.protocol.results import Finding
from sdxs.protocol.terms import Level, Trigger

_COMPARED = 1500  # characters
_LONG_CALL = 80  # in a shorter one, a small difference is another object: the next order, the next date
_ONCE = {"send", "pay", "book", "refund", "delete", "cancel", "save", *EXECUTES}
_PATIENCE = 4  # times as many repeats for a job that says it is still running


def call_loop(run: Run, runs: list[Run], profile: Profile) -> Finding | None:
    """`run` is about to be made, and `runs` are those since the user last spoke."""
    note, limits = profile.sdxs.tools.get(run.call.name), profile.sdxs.thresholds
    if (note and note.polls) or run.deed.kinds == {"wait"}:
        return None
    same = _same_before(run, runs[-_PATIENCE * limits.loop_repeats - 2 :], limits.loop_similarity)
    count = len(same) + 1
    if count < limits.loop_repeats:
        return (
            _seesaw(run, runs, limits.loop_repeats)
            or _treading_water(run, same, runs, limits)
            or _same_wall(run, runs, limits.loop_repeats)
        )
    last = same[0]
    warn, fail = _allowance(last, limits.loop_repeats)
    if count < warn:
        return None
    level = Level.FAIL if count >= fail else Level.WARN
    line = last.failure or last.outcome.unfinished or last.output.strip()[:200].partition("\n")[0]
    ending = "failed the same way" if last.failure else "gave the same result"
    expected = f"{run.label} was already called {len(same)} times and {ending}" + (
        f": {clip(line, 100)}" if line else ""
    )
    return finding(Trigger.NO_PROGRESS, level, run, expected, last.result, line)


def _allowance(last: Run, repeats: int) -> tuple[int, float]:
    """At which count a repeat of this run is suspicious, and at which it is a loop."""
    said, deed = fold(last.output[:600]), last.deed
    if last.failure:
        passing = not deed.kinds & EXECUTES and says("actions.transient", said)
        return (repeats + 1, repeats + 2) if passing else (repeats, repeats)
    if says("actions.needs_person", said) or says("actions.failure", fold(last.outcome.unfinished)):
        return repeats, repeats
    if "wait" in deed.kinds or (last.outcome.unfinished and len(last.output) < 400):
        return repeats * _PATIENCE, inf
    if says("progress.no_effect", said[:40]):
        return repeats, repeats + 1
    acts = not (deed.only_looks or deed.command or deed.files or deed.kinds & _ONCE or last.outcome.nothing)
    if len(last.signature) < _LONG_CALL and len(said) < 40 and (acts or deed.named & stems("progress.steps")):
        return repeats * 2, repeats * 3  # each key press or scroll moves on, though it answers the same
    return repeats, repeats


def _seesaw(run: Run, runs: list[Run], repeats: int) -> Finding | None:
    """Two edits undo each other in turn, and the check between them keeps failing."""
    recent = runs[-4 * repeats :]
    edits = [*(old for old in recent if old.deed.files), run][-repeats - 1 :]
    if not run.deed.files or len(edits) <= max(repeats, 2) or len({one.signature for one in edits}) != 2:
        return None
    checks = [old for old in recent if old.index > edits[0].index and old.deed.kinds & EXECUTES]
    alternate = all(one.signature == other.signature for one, other in zip(edits, edits[2:], strict=False))
    if not alternate or not checks or any(check.succeeded for check in checks):
        return None
    expected = f"this edit was already made and undone, and {checks[-1].label} failed each time"
    return finding(Trigger.NO_PROGRESS, Level.FAIL, run, expected, edits[-3].result)


def _treading_water(run: Run, same: list[Run], runs: list[Run], limits: Thresholds) -> Finding | None:
    """No one call has come often enough, but this one and others of the last few each came twice."""
    if not same or _allowance(same[0], limits.loop_repeats)[1] > limits.loop_repeats:
        return None
    row = runs[1 - 2 * limits.loop_repeats :]
    wasted = [
        old
        for place, old in enumerate(row)
        if (before := _same_before(old, row[:place], limits.loop_similarity))
        and _same_result(before[0], old)
        and before[0].index != old.index
    ]
    if (
        not wasted
        or len(wasted) + 2 < limits.loop_repeats
        or same[0] not in row
        or any(_changes(old) for old in row[-1:])
    ):
        return None
    if row[-2:] == [same[0], wasted[-1]] and len(wasted) == 1:
        return None  # a second pass over a pair of calls is a re-check; the third is a loop
    expected = f"{run.label} is called again, and {wasted[-1].label} was just repeated to no effect"
    return finding(Trigger.NO_PROGRESS, Level.FAIL, run, expected, wasted[-1].result)


def _same_wall(run: Run, runs: list[Run], repeats: int) -> Finding | None:
    """The arguments change, and the tool keeps giving the very same error."""
    row = runs[-repeats:]
    last = row[-1]
    if len({old.index for old in row}) < repeats or not last.failure or last.deed.only_looks:
        return None
    if any(
        old.call.name != run.call.name or old.output != last.output or (old.keys and not old.keys & run.keys)
        for old in row
    ):
        return None
    expected = f"{run.label} has given the same error {len(row)} times running: {clip(last.failure, 100)}"
    level = Level.WARN if run.deed.command else Level.FAIL
    return finding(Trigger.NO_PROGRESS, level, run, expected, last.result, last.failure)


def _same_before(run: Run, runs: list[Run], similarity: float) -> list[Run]:
    """Earlier runs of this call that all ended alike, latest first, back to the last real change."""
    same: list[Run] = []
    for old in reversed(runs):
        if old.result is None:
            continue
        if _same_call(run, old, similarity):
            if same and not _same_result(same[0], old):
                break
            same.append(old)
        elif _changes(old) and sum(old.signature == other.signature for other in runs) == 1:
            break  # something new was done, so trying again is no repeat
    return same


def _changes(run: Run) -> bool:
    return run.succeeded and not (run.deed.kinds and run.deed.kinds <= LOOKS | EXECUTES - {"run"})


def _same_call(run: Run, old: Run, similarity: float) -> bool:
    if run.signature == old.signature:
        return True
    if run.call.name != old.call.name:
        return False
    if (
        (old.outcome.nothing or old.failure) and run.deed.only_looks and len(run.signature) < _LONG_CALL
    ):  # a search with its words shuffled
        return len(run.terms) > 3 and run.terms == old.terms and not run.keys ^ old.keys
    if len(run.signature) < _LONG_CALL or not old.failure or run.subject != old.subject:
        return False
    one, other = run.signature[:_COMPARED], old.signature[:_COMPARED]
    return max(fuzz.ratio(one, other), fuzz.token_sort_ratio(one, other)) >= 100 * similarity


def _same_result(one: Run, other: Run) -> bool:
    if one.output == other.output:
        return True
    if one.failure and one.failure == other.failure:
        return True
    if one.outcome.unfinished or len(one.output) < 200:
        return False
    return (
        fuzz.ratio(one.output[:_COMPARED], other.output[:_COMPARED]) >= 98
        and abs(len(one.output) - len(other.output)) < 20
    )
