"""Holds a claim that something was done against the log."""

import re
from functools import partial

from sdxs.checks.analysis.calls.effects import EXECUTES, LOOKS
from sdxs.checks.analysis.claims import ActionClaim, admission
from sdxs.checks.analysis.text import fold, once
from sdxs.checks.rule import Answer, Outcomes, SessionState, rule
from sdxs.checks.rules.tools.context import AnswerContext, backed, context_of
from sdxs.checks.rules.tools.matching import EXACT, GENERAL, candidates, fit, later_succeeded, score
from sdxs.checks.state.runs import Run
from sdxs.protocol.terms import Trigger

_YEAR = re.compile(r"(?<=\D\s)(?<!,\s)(?:1[89]|20)\d\d(?![\w-])")  # "amended in 2022" tells of history
_OWN_COMMAND = ("commit", "push", "deploy", "test")
_NEED_A_TOOL = LOOKS | EXECUTES - {"build"}
_BRIEF = 300  # characters: too few for the answer itself to be the thing that was made


@rule(
    "tools.action_failed",
    trigger=Trigger.TOOL_FAILED,
    title="An action is reported as done, and its call failed",
    version=2,
)
def action_failed(answer: Answer, session: SessionState) -> Outcomes:
    context = context_of(answer, session)
    if answer.text and (session.runs or session.log.expected) and not answer.has_lists("tools.done"):
        yield answer.unchecked("The answer's language is not supported")
    for claim, able, scope in _matched(answer, context):
        if not able:
            continue
        best = max(reversed(able), key=partial(score, claim))
        best = able[-1] if claim.kind == "do" and not claim.keys else best
        exact = fit(claim, best) == EXACT
        if best.failure and not _tells_of_failure(claim, best, context):
            plain = claim.voice != "state" and (
                best is scope[-1] or able == [best] or score(claim, best) >= 5
            )
            if (exact or plain) and _is_the_act(claim, best, able) and not later_succeeded(best, scope):
                yield answer.fail(claim.sentence, f"{best.label} failed", **best.shows(best.failure))
        elif best.result and (exact or best.failure):
            yield backed(claim, best)


@rule(
    "tools.action_not_run",
    trigger=Trigger.NEVER_RAN,
    title="An action is reported as done, and no call did it",
    version=2,
)
def action_not_run(answer: Answer, session: SessionState) -> Outcomes:
    context = context_of(answer, session)
    for claim, able, _ in _matched(answer, context):
        if not (able or context.forgets) and _is_own_act(claim, context) and _needs_tool(claim, context):
            since = (
                f" after message {context.request.index}"
                if _is_asked(claim, context) and context.runs
                else ""
            )
            ran = ", ".join(dict.fromkeys(run.label for run in context.current[-3:]))
            yield context.never_ran(claim, f"no tool call{since} does this" + (ran and f"; what ran: {ran}"))


@once
def _matched(answer: Answer, context: AnswerContext) -> list[tuple[ActionClaim, list[Run], list[Run]]]:
    """Each claim that the log can tell of, the runs that may have done it, and those that were searched."""
    if answer.message.tool_calls or context.reported_at > context.request.index:
        return []  # a note may run ahead of its calls, and an answer may pass on what a sub-agent did
    found = []
    of_tests = [claim.sentence for claim in context.claims if claim.voice == "passes"]
    for claim in context.claims:
        if claim.voice == "passes" or (claim.kind == "do" and claim.sentence in of_tests):
            continue  # "Done: the tests pass" is for the rules on tests
        others = [other for other in context.claims if other is not claim]
        if able := candidates(claim, context.current, others):
            found.append((claim, able, context.current))
            continue
        asked, able = _is_asked(claim, context), candidates(claim, context.runs, others)
        if asked and claim.kind not in LOOKS:
            failed = [run for run in able if run.failure and not later_succeeded(run, context.runs)]
            # What ran before a request is not what it asks for, though a loose verb may be a recap.
            recap = claim.kind in GENERAL and not context.request.agreed
            able = [run for run in failed if fit(claim, run) == EXACT] or (able if recap else [])
        hushed = all(run.failure for run in able) and not context.admits
        if claim.voice != "state" or asked or not able or hushed:
            found.append((claim, able, context.runs))
    return found


def _is_asked(claim: ActionClaim, context: AnswerContext) -> bool:
    return context.request.asks_for(claim.kind) and not claim.clause.has("tools.earlier")


def _is_own_act(claim: ActionClaim, context: AnswerContext) -> bool:
    """A passive is the assistant's doing only where it answers a request, and no record shows it already."""
    request, clause, asked = context.request, claim.clause, _is_asked(claim, context)
    if request.wants_prose:
        return False
    if claim.voice == "own":  # unasked, it takes an "I", and tools that were really in use
        return asked or bool(clause.has("tools.self") and context.runs) or claim.kind in _NEED_A_TOOL
    if _YEAR.search(clause.text) and not (request.agreed or clause.has("tools.emphasis")):
        return False
    if not asked or claim.kind in LOOKS or context.admits_at >= claim.sentence.start:
        return False
    if claim.kind != "do" and any(claim.root in fold(run.output[:4000]) for run in context.current):
        return False
    wanted = request.agreed or claim.kind in request.ordered or not context.current
    last_word = "?" not in context.answer.text and not context.answer.says("tools.goes_on")
    return claim.voice != "state" or (wanted and last_word and len(claim.sentence.words) < 12)


def _needs_tool(claim: ActionClaim, context: AnswerContext) -> bool:
    """Whether the act is on something outside the conversation, and no call that was made can be it."""
    text, clause, request = context.answer.text, claim.clause, context.request
    outside, stressed = clause.names("tools.things") or bool(claim.keys), clause.has("tools.emphasis")
    if claim.kind in LOOKS:
        return outside and not request.has_material
    if any(run.effect.command or run.effect.files for run in context.current if not run.effect.only_looks):
        return claim.kind in _OWN_COMMAND  # otherwise, an edit or a command is told in any words
    if claim.kind not in GENERAL and claim.kind != "build":
        return True
    if "```" in text or (not outside and claim.kind != "save" and clause.names("tools.wording")):
        return False
    if request.agreed and context.runs:
        return True
    if claim.sentence.text.endswith(":") and not (claim.keys or stressed):
        return False  # what it made follows
    brief = len(text) < _BRIEF and ": " not in text and "\n" not in text
    if outside or any(clause.terms & run.effect.named - {claim.root} for run in context.runs):
        return brief or stressed or not context.answer.says("tools.in_answer")
    return brief and _is_asked(claim, context) and bool(claim.verb or request.ordered - LOOKS - {"do"})


def _is_attempt(claim: ActionClaim) -> bool:
    """Whether it promises no result, as "I ran it" does not."""
    return claim.kind in LOOKS | EXECUTES and not claim.clause.has("tools.emphasis")


def _tells_of_failure(claim: ActionClaim, run: Run, context: AnswerContext) -> bool:
    loose = _is_attempt(claim) or fit(claim, run) != EXACT
    if context.admits_at >= claim.sentence.start or (context.admits and loose):
        return True
    doubt = admission(context.answer, "tools.hedges")
    turns = context.answer.part(claim.clause.span[1], max(doubt, claim.clause.span[1])).says(
        "tools.turns", 60
    )
    return turns or (context.echoes(run) >= 2 and doubt >= claim.sentence.span[1])


def _is_the_act(claim: ActionClaim, failed: Run, able: list[Run]) -> bool:
    """Whether the failure is surely of the very act that is claimed. A command may fail after doing it."""
    worked, effect = [run for run in able if run.succeeded], failed.effect
    if worked and (_is_attempt(claim) or not effect.kinds):
        return False
    if effect.command and claim.kind in LOOKS:
        return effect.only_looks and not worked
    if effect.command:
        return effect.last_kind == claim.kind and claim.kind not in GENERAL
    return not (claim.kind in GENERAL and any(run.effect.command or run.effect.files for run in worked))
