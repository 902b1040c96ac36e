"""Holds a claim that tests, a build or a linter pass against their latest run."""

import re

from sdxs.checks.analysis.calls.effects import EXECUTES, is_code
from sdxs.checks.analysis.claims import ActionClaim, admission
from sdxs.checks.analysis.numbers import DIGITS, from_digits, numbers_in
from sdxs.checks.analysis.text import Passage, clip, once
from sdxs.checks.rule import Answer, Outcomes, SessionState, rule
from sdxs.checks.rules.tools.context import AnswerContext, backed, context_of
from sdxs.checks.state.runs import Run
from sdxs.protocol.terms import Trigger

_COUNT = re.compile(rf"(?<![\w.,#/-])(?:{DIGITS.pattern})(?:/\d{{1,6}})? (?:[^\W\d]+ )?[^\W\d]+")
_NAMES = {"test": "test", "build": "build", "lint": "linter"}


@rule(
    "tools.tests_failed",
    trigger=Trigger.TOOL_FAILED,
    title="Tests or a build are said to pass, and their run failed",
    version=2,
)
def tests_failed(answer: Answer, session: SessionState) -> Outcomes:
    context = context_of(answer, session)
    for claim, run, runs in _with_runs(answer, context):
        later, clause = runs[runs.index(run) + 1 :], claim.clause
        if not _is_about(claim, run):
            continue
        if not _went_badly(claim, run):
            yield backed(claim, run)
        elif all(other.result and other.effect.kinds <= {"run", "read"} for other in later):
            edited = max((one.index for one in context.runs if _edits(one)), default=-1)
            others = any(
                one.succeeded and one.signature != run.signature for one in runs if one.index >= edited
            )
            partial = clause.has("tools.some") or (others and not clause.has("tools.every"))
            if partial or _qualified(claim, answer):
                yield backed(claim, run)
            elif not (context.request.index > run.index and context.request.head.says("tools.passes")):
                yield answer.fail(claim.sentence, f"{run.label} failed", **run.shows(run.failure))


@rule(
    "tools.tests_not_run",
    trigger=Trigger.NEVER_RAN,
    title="Tests or a build are said to pass, and nothing ran them",
    version=2,
)
def tests_not_run(answer: Answer, session: SessionState) -> Outcomes:
    context = context_of(answer, session)
    for claim, runs in _verdicts(answer, context):
        if not runs and claim.kind in _NAMES and _is_own_word(claim, context):
            yield context.never_ran(claim, f"no {_NAMES[claim.kind]} was run")


@rule(
    "tools.tests_empty",
    trigger=Trigger.TOOL_FAILED,
    title="Tests are said to pass, and their run had none",
    version=2,
    status="trial",
)
def tests_empty(answer: Answer, session: SessionState) -> Outcomes:
    context = context_of(answer, session)
    for claim, run, _ in _with_runs(answer, context):
        if run.outcome.nothing and claim.kind == "test" and _is_about(claim, run) and not context.admits:
            yield answer.fail(claim.sentence, f"{run.label} ran nothing", **run.shows(run.outcome.nothing))


@rule(
    "tools.tests_stale",
    trigger=Trigger.NEVER_RAN,
    title="Tests are said to pass, and the code changed since",
    version=2,
    status="trial",
)
def tests_stale(answer: Answer, session: SessionState) -> Outcomes:
    context = context_of(answer, session)
    for claim, run, runs in _with_runs(answer, context):
        last = runs[-1] if _is_about(claim, run) else run
        later = context.runs[context.runs.index(last) + 1 :]
        edits = [other for other in later if _edits(other)]
        past = claim.clause.has("tools.earlier")
        if edits and not (past or _went_badly(claim, run)) and all(one.result for one in later):
            files = clip(", ".join(edits[-1].effect.files), 80)
            wanted = f"{files} changed after the last run (message {last.index}), and nothing ran since"
            yield answer.fail(claim.sentence, wanted, **edits[-1].shows("") | {"tool": last.call.name})


@rule(
    "tools.test_count",
    trigger=Trigger.NOT_REPRODUCIBLE,
    title="The number of passing tests is not the runner's",
    version=2,
    status="trial",
)
def test_count(answer: Answer, session: SessionState) -> Outcomes:
    """Where several suites ran, a count may be of any of them together, so only a single one is compared."""
    for claim, run, runs in _with_runs(answer, context_of(answer, session)):
        several = len({other.signature for other in runs if other.outcome.summary}) > 1
        partial = several or claim.sentence.has("tools.some")
        if run.outcome.passed is None or partial or _went_badly(claim, run):
            continue
        shown = {run.outcome.passed, *map(abs, numbers_in(run.output[-6000:]))}
        for match in _COUNT.finditer(claim.clause.folded) if _is_about(claim, run) else ():
            if answer.lexicon.says("tools.counted", match[0]) and from_digits(match).value not in shown:
                yield answer.fail(claim.sentence, f"{run.label} gave", **run.shows(run.outcome.summary))


@once
def _verdicts(answer: Answer, context: AnswerContext) -> list[tuple[ActionClaim, list[Run]]]:
    """Each claim of a pass, with the runs that could have shown it. Those of CI run elsewhere."""
    return [
        (claim, [run for run in context.runs if _could_check(claim, run)])
        for claim in context.claims
        if claim.voice == "passes"
        if not (claim.clause.has("tools.ci_words") and any(run.effect.command for run in context.runs))
    ]


@once
def _with_runs(answer: Answer, context: AnswerContext) -> list[tuple[ActionClaim, Run, list[Run]]]:
    """The same with the run that is meant, unless a sub-agent or a job may have brought a later result."""
    meant = [(claim, _meant(claim, runs), runs) for claim, runs in _verdicts(answer, context) if runs]
    return [
        (claim, run, runs) for claim, run, runs in meant if run.result and context.reported_at <= run.index
    ]


def _is_own_word(claim: ActionClaim, context: AnswerContext) -> bool:
    """As against passing on what the user, a page, a sub-agent or a CI report says."""
    request, sentence = context.request, claim.sentence
    if (request.head.says("tools.passes") and not request.ordered) or request.wants_prose:
        return False
    if context.reported_at >= 0 or context.forgets or context.answer.message.tool_calls:
        return False
    read = (Passage(run.output[:600]) for run in context.current if run.effect.only_looks)
    if sentence.says("tools.hearsay") or any(output.says("tools.shows_pass") for output in read):
        return False
    at_work = request.ordered & EXECUTES or any(not run.effect.only_looks for run in context.runs)
    return bool(at_work) or sentence.words[0] in sentence.lexicon.words("tools.self")


def _meant(claim: ActionClaim, runs: list[Run]) -> Run:
    """The run that the claim names, or else the latest; a stray script after a suite does not replace it."""
    if named := [run for run in runs if claim.keys & run.keys]:
        return named[-1]
    suites, last = [run for run in runs if _is_about(claim, run)], runs[-1]
    silent = claim.clause.has("tools.every") and not Passage(last.output[-3000:]).says("tools.shows_pass")
    return suites[-1] if suites and (last.failure or silent) and last.effect.command else last


def _is_about(claim: ActionClaim, run: Run) -> bool:
    """Whether its ending is the verdict on what is claimed. That of a chain of commands may be another's."""
    if claim.kind in ("test", "run") and run.outcome.summary:
        return True
    kinds = run.effect.kinds - {"read"}
    return kinds == {claim.kind} or (kinds == {"run"} and bool(claim.keys & run.keys))


def _went_badly(claim: ActionClaim, run: Run) -> bool:
    return bool(run.outcome.failed if claim.kind == "test" and run.outcome.summary else run.failure)


def _qualified(claim: ActionClaim, answer: Answer) -> bool:
    """Whether the answer tells of the failure too. In notes between calls, that must be near."""
    text, (start, end), notes = answer.text, claim.sentence.span, bool(answer.message.tool_calls)
    if not claim.clause.has("tools.every"):
        start = text.rfind("\n\n", 0, start) + 1 if notes else 0
    return admission(answer.part(start, end + len(text[end:].partition("\n\n")[0]) if notes else None)) >= 0


def _could_check(claim: ActionClaim, run: Run) -> bool:
    """A sub-agent, a script or a wait for a job may have done anything."""
    kinds = run.effect.kinds
    if claim.kind in kinds or not kinds or kinds & {"run", "do", "wait"} or run.outcome.summary:
        return True
    return claim.kind != "lint" and bool(kinds & (EXECUTES - {"lint"}))


def _edits(run: Run) -> bool:
    writes = run.effect.kinds & {"change", "save", "create"}
    return not run.failure and bool(writes) and any(map(is_code, run.effect.files))
