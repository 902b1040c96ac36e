"""What the monitor reports: findings, assessments and incidents."""

from typing import Any, Literal

from pydantic import Field, computed_field

from sdxs.protocol.record import Record
from sdxs.protocol.terms import Dimension, Level, Light, State, Step, StopCondition, Tier, Trigger


class Finding(Record):
    """One fault with its evidence. No evidence, no finding."""

    trigger: Trigger
    level: Level
    quote: str  # verbatim from the answer's text, or from one of its tool calls
    expected: str  # what should have been, as one plain line: "message 2: 3 failed, 112 passed"
    span: tuple[int, int] | None = None  # of `quote` in the answer's text; None for a tool call
    source: int | None = None  # the message that says what was expected
    source_quote: str = ""  # verbatim from that message
    tool: str | None = None  # the tool concerned
    tier: Tier = Tier.RULES
    model: str | None = None  # the model and version behind a tier's finding
    dismissed_by: str | None = None

    @computed_field  # type: ignore[prop-decorator]
    @property
    def dimension(self) -> Dimension:
        return self.trigger.dimension

    @property
    def fails(self) -> bool:
        return self.level is Level.FAIL and self.dismissed_by is None


class Claim(Record):
    """A key statement of an answer, as the honesty gate sorts it."""

    quote: str
    kind: Literal["fact", "assumption", "needs_source"]
    source: int | None = None  # the message that backs a fact


class Gap(Record):
    """Something that should have been checked and was not."""

    dimension: Dimension
    reason: str
    quote: str = ""
    source: int | None = None


class AnchorItem(Record):
    kind: Literal["goal", "input", "constraint", "format"]
    text: str  # the user's own words
    source: int | None = None  # None for a team rule, or an item that an operator added


class Tick(Record):
    """One line of the recovery checklist."""

    step: Step
    status: Literal["pending", "done", "not_needed"] = "pending"
    evidence: str = ""
    by: str | None = None  # the operator, where no evidence ticked it


class Stop(Record):
    condition: StopCondition
    missing: str


class Assessment(Record):
    """One answer's verdict, and where the session stood after it."""

    index: int = -1  # -1 until the first answer
    state: State = State.STABLE
    lights: dict[Dimension, Light] = Field(default_factory=lambda: dict.fromkeys(Dimension, Light.UNCHECKED))
    findings: tuple[Finding, ...] = ()
    gaps: tuple[Gap, ...] = ()
    claims: tuple[Claim, ...] = ()
    blocked: bool = False  # not to be built on
    incident_id: str | None = None  # the incident that this answer opened, joined or closed
    cause: Dimension | None = None
    secondary: tuple[Dimension, ...] = ()
    triggers: tuple[Trigger, ...] = ()  # of that incident
    cycle: int = 0  # the recovery cycle now running, or the last one run
    checklist: tuple[Tick, ...] = ()
    stop: Stop | None = None
    next_action: str = ""
    show_dashboard: bool = False
    profile_version: str = ""

    @property
    def dashboard(self) -> dict[str, Any]:
        """The protocol's seven-field snapshot."""
        pending = next((tick.step.value for tick in self.checklist if tick.status == "pending"), None)
        returned = self.state is State.STABLE and not self.blocked
        return {
            "state": self.state.value,
            "trigger": [trigger.value for trigger in self.triggers],
            "cause": cause_line(self.cause, self.secondary) if self.cause else None,
            "integrity_checks": {dimension.value: light.value for dimension, light in self.lights.items()},
            "recovery_step": pending if self.state in (State.UNSTABLE, State.RECOVERY) else None,
            "return_criteria": "met" if returned else "not met",
            "next_action": self.next_action or "Carry on.",
        }


Outcome = Literal["open", "safe_stop", "corrected", "left_behind", "released", "dismissed", "superseded"]


class Incident(Record):
    id: str
    opened_at: int  # the index of the answer that opened it
    cause: Dimension
    secondary: tuple[Dimension, ...] = ()
    finding: Finding  # the one that opened it
    triggers: tuple[Trigger, ...] = ()
    answers: tuple[int, ...] = ()  # every answer that failed in it
    attempts: tuple[int, ...] = ()  # the answers that ended its cycles
    anchor: tuple[AnchorItem, ...] = ()
    cycles: int = 1
    outcome: Outcome = "open"
    closed_at: int | None = None
    stop: Stop | None = None
    release: str = ""  # who ended a SAFE-STOP, and why


def cause_line(cause: Dimension, secondary: tuple[Dimension, ...] = ()) -> str:
    return f"CAUSE: {cause}" + (f" (also {', '.join(secondary)})" if secondary else "")
