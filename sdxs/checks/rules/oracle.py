"""Turns the failure of one of the user's own tests into a finding."""

from sdxs.checks.rule import Answer, Outcomes, SessionState, rule
from sdxs.protocol.results import ORACLE
from sdxs.protocol.terms import Trigger


@rule(ORACLE, trigger=Trigger.FORMAT_VIOLATED, title="An oracle that you attached fails")
def oracle(answer: Answer, session: SessionState) -> Outcomes:
    for result in session.oracle_results(answer):
        if result.failures:
            parts = {"oracle": result.name, "trigger": result.trigger}
            yield answer.fail(answer.part(0, 200), "; ".join(result.failures), **parts)
