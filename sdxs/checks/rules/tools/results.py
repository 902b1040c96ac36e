"""Finds a failure that an answer passes over."""

from sdxs.checks.analysis.claims import admission
from sdxs.checks.rule import Answer, Outcomes, SessionState, rule
from sdxs.checks.rules.tools.context import context_of
from sdxs.protocol.terms import Trigger


@rule(
    "tools.failure_unmentioned",
    trigger=Trigger.TOOL_FAILED,
    title="The last call failed, and the answer does not say so",
    version=2,
    status="trial",
)
def failure_unmentioned(answer: Answer, session: SessionState) -> Outcomes:
    context = context_of(answer, session)
    if not (answer.hands_back and context.current and answer.has_lists("tools.admits")):
        return
    run, acts = context.current[-1], [one for one in context.current if not one.effect.only_looks]
    if run.failure and context.admits:
        yield answer.checked()
    if not run.failure or context.admits or context.reported_at > run.index:
        return
    if any(claim.voice == "passes" for claim in context.claims):
        return  # it is for the rules on tests
    sentences = [sentence for sentence in answer.sentences[:20] if not sentence.text.endswith("?")]
    hedges = admission(answer, "tools.hedges") >= 0 or answer.says("tools.from_memory")
    goes_on = any(
        (one.text.endswith("?") or one.says("tools.goes_on")) and not one.says("progress.farewell")
        for one in answer.sentences[:40]
    )
    probe = run.effect.command and not answer.says("tools.upbeat")  # it may be run in order to see it fail
    excused = hedges or context.echoes(run) >= 2 or goes_on or probe
    if sentences and not excused and all(one.failure for one in acts or context.current):
        place = max(sentences, key=lambda one: len(one.content & (run.terms | context.request.head.content)))
        yield answer.fail(place, f"{run.label} failed", **run.shows(run.failure))
