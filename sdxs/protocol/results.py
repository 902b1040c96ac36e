"""What the monitor reports: findings, assessments and incidents."""

from typing import Any, Literal

from pydantic import Field, computed_field, model_validator

from sdxs.protocol.record import Record
from sdxs.protocol.terms import Dimension, Level, Light, State, Step, StopCondition, Tier, Trigger

ORACLE = "oracle"  # the id of the rule for the user's own tests, which no profile can mute
REJECTED, ADMITTED = "hindsight.rejected", "hindsight.admitted"
JUDGE_REJECTED = "judge.rejected"  # a rejection, as the judge read it
HINDSIGHT = (REJECTED, ADMITTED, JUDGE_REJECTED)
_COMPLAINTS = {
    Trigger.NOT_REPRODUCIBLE: "it does not work",
    Trigger.UNSUPPORTED: "it is wrong",
    Trigger.AMNESIA: "it is not what was asked for",
    Trigger.PREMATURE_SYNTHESIS: "a part is missing",
    Trigger.NO_PROGRESS: "it goes in circles",
}


def headline(rule: str | None, trigger: Trigger, title: str | None = None) -> str:
    """A finding in a few words. A rejection is told as the user's report, not as proved."""
    if rule == ADMITTED:
        return "The assistant conceded a fault"
    return f"The user says that {_COMPLAINTS[trigger]}" if rule in HINDSIGHT else title or trigger.headline


class Finding(Record):
    """One fault with its evidence. No evidence, no finding."""

    rule: str = ""  # empty in what the first release stored
    trigger: Trigger
    level: Level
    quote: str  # verbatim from the answer's text, or from one of its tool calls
    expected: str = ""  # the parts below as one line: "message 2: run_tests failed: 3 failed, 112 passed"
    wanted: str = ""  # what should have been, or what speaks against the answer
    came: str = ""  # what the answer has instead
    evidence: str = ""  # the telling line of `source_quote`
    oracle: str = ""  # the name of the oracle that failed
    title: str = ""  # of a team's own rule
    span: tuple[int, int] | None = None  # of `quote` in the answer's text; None for a tool call
    source: int | None = None  # the message that is the evidence; for a rejection, a later one
    source_quote: str = ""  # verbatim from that message
    tool: str | None = None  # the tool concerned
    tier: Tier = Tier.RULES
    model: str | None = None  # the model and version behind a tier's finding
    dismissed_by: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _complete(cls, data: Any) -> Any:
        """Renders `expected`. A finding that came as a line alone, as stored ones may, has it as `wanted`."""
        if not isinstance(data, dict) or (data.get("wanted") and data.get("expected")):
            return data
        place = "" if data.get("source") is None else f"message {data['source']}"
        if line := data.get("expected"):
            return data | {"wanted": str(line).removeprefix(f"{place}: ")}
        if not place and data.get("source_quote"):  # words from no message are the profile's
            place = "team rule"
        reason = "; ".join(filter(None, (data.get("wanted"), data.get("came"))))
        parts = (data.get("oracle") or place, reason, data.get("evidence"))
        return data | {"expected": ": ".join(filter(None, parts))}

    @computed_field  # type: ignore[prop-decorator]
    @property
    def dimension(self) -> Dimension:
        return self.trigger.dimension

    @property
    def fails(self) -> bool:
        return self.level is Level.FAIL and self.dismissed_by is None

    @property
    def in_hindsight(self) -> bool:
        """Whether it rests on what was said after the answer."""
        return self.rule in HINDSIGHT

    @property
    def admitted(self) -> bool:
        """Whether its evidence is the assistant's own concession."""
        return self.rule == ADMITTED

    @property
    def headline(self) -> str:
        return headline(self.rule, self.trigger, self.title)

    @property
    def reason(self) -> str:
        """What was wanted and what came, without the place and the evidence."""
        return "; ".join(filter(None, (self.wanted, self.came)))

    def moved(self, source: int | None) -> "Finding":
        """The same, with its evidence at another place."""
        if source is None or source == self.source:
            return self.model_copy(update={"source": source})
        return Finding.model_validate(self.model_dump(exclude={"expected", "dimension"}) | {"source": source})

    @property
    def instruction(self) -> str:
        """The words that a rule took for an instruction or a constraint, and may have misread."""
        read = self.dimension is Dimension.INSTRUCTIONS or self.trigger is Trigger.CONSTRAINTS_CHANGED
        return self.source_quote if read and not self.in_hindsight else ""

    def is_like(self, other: "Finding") -> bool:
        """Whether two findings about one answer are the same fault, whichever release found them."""
        if self.in_hindsight or other.in_hindsight:
            return self.in_hindsight == other.in_hindsight
        if self.trigger is not other.trigger or not (self.rule and other.rule):
            return self.trigger is other.trigger
        if self.rule == ORACLE:
            return self.expected == other.expected
        if self.title and self.tool != other.tool:
            return False
        return (self.rule, self.instruction) == (other.rule, other.instruction)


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
    judged_by: str = ""  # the judge's model, once it has read the exchange that this reply ends
    rejections: int = 0  # in a row, until the user accepts an answer or moves on
    earlier: "Assessment | None" = Field(None, repr=False)  # as it stood before the user reacted
    revised_at: int | None = None  # the message that changed it
    release: str = ""  # who then ended the SAFE-STOP that it stands in, and why

    @property
    def afterwards(self) -> "Assessment":
        """Where the session stands after it. A release ends the stop; the answer itself stays as it was."""
        released = {"state": State.STABLE, "stop": None, "blocked": False, "show_dashboard": False}
        return (
            self.model_copy(update=released | {"next_action": "", "rejections": 0}) if self.release else self
        )

    def as_of(self, index: int) -> "Assessment":
        """As it was known when message `index` arrived."""
        return self.earlier if self.earlier and index < (self.revised_at or 0) else self

    @property
    def rejection(self) -> Finding | None:
        return next((finding for finding in self.findings if finding.fails and finding.in_hindsight), None)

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
    closed_at: int | None = None  # a rejection's outcome stays "open" past this, until the user reacts
    stop: Stop | None = None
    release: str = ""  # who ended a SAFE-STOP, and why


def cause_line(cause: Dimension, secondary: tuple[Dimension, ...] = ()) -> str:
    return f"CAUSE: {cause}" + (f" (also {', '.join(secondary)})" if secondary else "")
