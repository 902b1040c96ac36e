"""Facts that arrive after an answer, from an operator or a slower tier. States are derived from them too."""

from collections.abc import Iterable
from typing import Annotated, Literal

from pydantic import Field

from sdxs.protocol.record import Record, Text, Time
from sdxs.protocol.results import AnchorItem, Finding
from sdxs.protocol.terms import Dimension, Step, StopAction, Tier, Trigger


class Action(Record):
    """What an operator did about the answer at `index`.

    dismiss, restore  its findings that are like `finding`; or, in the whole session, those that rest on
                      `instruction`. The first storage format names a `trigger` instead
    cause             corrects the `cause` of the incident that `finding` opened; with none, takes that back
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
    finding: Finding | None = None
    instruction: Text = ""
    cause: Dimension | None = None
    step: Step | None = None
    stop_action: StopAction | None = None
    anchor: tuple[AnchorItem, ...] = ()

    def concerns(self, finding: Finding) -> bool:
        if self.finding:
            return self.finding.is_like(finding)
        return self.trigger in (None, finding.trigger) and not (self.trigger and finding.in_hindsight)


class Review(Record):
    """What a tier above the rules made of the answer at `index`. It can only add findings."""

    kind: Literal["review"]
    index: int
    tier: Tier
    model: str = ""
    dimensions: tuple[Dimension, ...] = ()  # those that it was due to check
    findings: tuple[Finding, ...] = ()
    error: str | None = None  # why it could not run
    waiting: bool = False  # that reason will pass, and the answer is to be tried again
    tokens: int = 0
    dollars: float | None = None  # None where the model's price is unknown


Event = Annotated[Action | Review, Field(discriminator="kind")]


def judge_reviews(events: Iterable[Event]) -> dict[int, Review]:
    """The judge's latest review of each answer. A later try that failed does not undo a reading."""
    reviews = [event for event in events if isinstance(event, Review) and event.tier is Tier.JUDGE]
    return {review.index: review for review in sorted(reviews, key=lambda review: not review.error)}


def read_by_judge(events: Iterable[Event]) -> set[int]:
    """The indexes of the answers that the judge has read. A try that failed does not count."""
    return {index for index, review in judge_reviews(events).items() if not review.error}
