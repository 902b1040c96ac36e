"""Facts that arrive after an answer, from an operator or a slower tier. States are derived from them too."""

from typing import Annotated, Literal

from pydantic import Field

from sdxs.protocol.record import Record, Text, Time
from sdxs.protocol.results import AnchorItem, Finding
from sdxs.protocol.terms import Dimension, Step, StopAction, Tier, Trigger


class Action(Record):
    """What an operator did about the answer at `index`.

    dismiss, restore  its findings of `trigger`
    cause             corrects the `cause` of the incident that it opened
    tick              ticks `step` in its checklist
    release           ends the SAFE-STOP that it stands in, by `stop_action`, for the reason in `note`
    anchor            replaces the anchor with `anchor`, from here on
    choose            picks it as the attempt to go on from
    done              marks the session as done
    """

    kind: Literal["dismiss", "restore", "cause", "tick", "release", "anchor", "choose", "done"]
    index: int
    author: Text
    time: Time | None = None
    note: Text = ""
    trigger: Trigger | None = None
    cause: Dimension | None = None
    step: Step | None = None
    stop_action: StopAction | None = None
    anchor: tuple[AnchorItem, ...] = ()


class Review(Record):
    """What a tier above the rules made of the answer at `index`. It can only add findings."""

    kind: Literal["review"]
    index: int
    tier: Tier
    model: str = ""
    dimensions: tuple[Dimension, ...] = ()  # those that it was due to check
    findings: tuple[Finding, ...] = ()
    error: str | None = None  # why it could not run
    tokens: int = 0


Event = Annotated[Action | Review, Field(discriminator="kind")]
