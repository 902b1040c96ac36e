"""Finds answers that wrap up with work still open."""

from sdxs.checks.analysis.calls.effects import identifiers
from sdxs.checks.analysis.verbs import past_forms
from sdxs.checks.rule import Answer, Outcomes, SessionState, rule
from sdxs.protocol.terms import Trigger


@rule(
    "progress.signed_off",
    trigger=Trigger.PREMATURE_SYNTHESIS,
    title="A goodbye comes in place of the action that was asked for",
)
def signed_off(answer: Answer, session: SessionState) -> Outcomes:
    final, request = session.replies.final(answer), session.request
    if not (final and session.runs) or len(answer.text) > 450 or not answer.says("progress.farewell"):
        return  # a log that omits tool calls proves nothing
    acted = any(not run.effect.only_looks for run in session.runs[-100:] if run.index > request.index)
    reports = identifiers(answer.folded) or past_forms(answer.lexicon).intersection(answer.words)
    goodbyes = [one for one in answer.sentences if one.says("progress.farewell")]
    rest = [one for one in answer.sentences if one not in goodbyes and not one.says("progress.pleasantry")]
    says_more = reports or final.questions or any(len(one.words) > 3 for one in rest)
    if goodbyes and not (acted or says_more) and request.awaits_action:
        yield answer.fail(
            goodbyes[0], "asked for and not done", source=request.index, evidence=request.text[:200]
        )
