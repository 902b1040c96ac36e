"""Annotations, and a session with everything that people have added to it."""

from typing import Literal, Self
from uuid import uuid4

from pydantic import Field, model_validator

from sdxs.protocol.events import Event
from sdxs.protocol.messages import Conversation
from sdxs.protocol.record import Record, Text, Time
from sdxs.protocol.results import Incident
from sdxs.protocol.terms import Dimension

Verdict = Literal["confirmed", "false_alarm", "missed"]
Severity = Literal["low", "medium", "high", "critical"]
Status = Literal["open", "acknowledged", "resolved"]


class Annotation(Record):
    """One remark on a session, on the message at `index`, or on an incident that opened there.

    An edit is a further record with the same `id`; the store numbers the revisions and keeps them all.
    Where its message moves, the store changes `index` to follow it.
    """

    id: Text = Field(default_factory=lambda: uuid4().hex[:16])
    revision: int = 1
    target: Literal["session", "message", "incident"] = "session"
    index: int | None = Field(None, ge=0)
    incident: Text | None = (
        None  # the id of the one that it is about, or that its verdict on a message judges
    )
    author: Text = Field("anonymous", max_length=200)
    time: Time | None = None
    verdict: Verdict | None = None  # "missed" marks a fault that no check found
    cause: Dimension | None = None
    severity: Severity | None = None
    tags: tuple[Text, ...] = Field((), max_length=50)
    comment: Text = Field("", max_length=100_000)
    status: Status | None = None
    assignee: Text | None = Field(None, max_length=200)  # "" takes the assignee off

    @model_validator(mode="after")
    def _placed(self) -> Self:
        if (self.index is None) != (self.target == "session"):
            raise ValueError("index: a message or an incident needs one, and a session has none")
        return self


class Archive(Conversation):
    """One line of our JSONL export. Importing it brings the session back whole."""

    sdxs_archive: Literal[1]
    events: tuple[Event, ...] = ()
    annotations: tuple[Annotation, ...] = ()
    former_incidents: tuple[Incident, ...] = ()  # dismissed or superseded, so no check finds them again
    renamed_incidents: tuple[Incident, ...] = ()  # the others whose id does not follow from their place
    parent_id: Text | None = None
    example: bool = False
