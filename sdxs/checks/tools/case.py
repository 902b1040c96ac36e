"""An answer together with what its claims are held against."""

from dataclasses import dataclass, field

from sdxs.checks.actions import Run
from sdxs.checks.actions.calls import terms
from sdxs.checks.lazy import lazy
from sdxs.checks.text import Passage, Turn
from sdxs.checks.tools.claims import Said, admission
from sdxs.checks.tools.evidence import finding
from sdxs.checks.tools.numerals import numbers
from sdxs.checks.tools.request import Request
from sdxs.protocol.results import Finding
from sdxs.protocol.terms import Level, Trigger

LOOK_BACK = 24  # messages


@dataclass
class Case:
    turn: Turn
    before: list[Turn]  # the latest messages
    runs: list[Run]
    request: Request
    logged: bool  # the record would show a tool's run: it has some, or the assistant was told of its tools
    claims: list[Said] = field(default_factory=list)

    @lazy
    def current(self) -> list[Run]:
        """The runs since the user last spoke."""
        return [run for run in self.runs if run.index > self.request.index]

    @lazy
    def admits_at(self) -> int:
        return admission(self.turn.folded)

    @lazy
    def numbers(self) -> set[float]:
        """Those that the conversation has lately held."""
        texts = [turn.text[:6000] for turn in self.before] + [run.deed.target[:600] for run in self.current]
        return numbers("\n".join(texts))

    @property
    def admits(self) -> bool:
        return self.admits_at >= 0

    def echoes(self, run: Run) -> int:
        """How many of the error's own words the answer passes on."""
        cause = terms(run.failure or run.outcome.nothing) - run.terms - self.request.words.content
        return sum(not term.isdigit() for term in cause & self.turn.content)

    def never_ran(self, place: Passage, expected: str) -> Finding:
        if self.logged:
            return finding(Trigger.NEVER_RAN, Level.FAIL, place, expected)
        return finding(Trigger.NEVER_RAN, Level.WARN, place, f"{expected}; the log records no tools at all")
