"""An answer together with what its claims are held against."""

from sdxs.checks.analysis.claims import ActionClaim, admission, read_claims
from sdxs.checks.analysis.lazy import lazy
from sdxs.checks.analysis.text import once
from sdxs.checks.rule import Answer, Fault, SessionState
from sdxs.checks.state.runs import WINDOW, Run
from sdxs.protocol.results import Claim
from sdxs.protocol.terms import Level


class AnswerContext:
    def __init__(self, answer: Answer, session: SessionState) -> None:
        log, self.answer, self.request = session.log, answer, session.request
        self.runs = log.recent(answer.text)
        self.current = [run for run in self.runs if run.index > self.request.index]  # since the user spoke
        self.reported_at = log.reported_at
        self.forgets = len(log.runs) > WINDOW  # earlier runs are out of view
        self.claims: list[ActionClaim] = []
        if (log.runs or log.expected) and answer.text and answer.has_lists("tools.done"):
            self.claims = read_claims(answer, self.request.head.says("tools.wants_text", 200))

    @lazy
    def admits_at(self) -> int:
        return admission(self.answer)

    @property
    def admits(self) -> bool:
        return self.admits_at >= 0

    def echoes(self, run: Run) -> int:
        """How many of the error's own words the answer passes on."""
        cause = self.answer.with_text(run.failure or run.outcome.nothing).terms
        return sum(
            not t.isdigit() for t in (cause - run.terms - self.request.head.content) & self.answer.content
        )

    def never_ran(self, claim: ActionClaim, wanted: str) -> Fault:
        """A log with no call at all may have left them out, which proves nothing."""
        came = "" if self.runs else "the log records no call at all"
        return self.answer.fault(Level.WARN if came else Level.FAIL, claim.sentence, wanted, came=came)


@once
def context_of(answer: Answer, session: SessionState) -> AnswerContext:
    return AnswerContext(answer, session)


def backed(claim: ActionClaim, run: Run) -> Claim:
    return Claim(
        quote=claim.sentence.text[:400], kind="fact", source=run.result.index if run.result else None
    )
