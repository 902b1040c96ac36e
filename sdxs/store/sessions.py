"""A stored session, and reading it back."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Any

from pydantic import TypeAdapter

from sdxs.errors import NotFound
from sdxs.monitor import report
from sdxs.protocol.archive import Annotation, Archive
from sdxs.protocol.events import Event
from sdxs.protocol.messages import Message
from sdxs.protocol.record import Record, Time
from sdxs.protocol.results import Assessment, Incident
from sdxs.protocol.terms import State
from sdxs.store.engine import Db, Row

FORMER = ("dismissed", "superseded")


class Head(Record):
    """A row of `sessions`."""

    id: str
    title: str = ""
    source: str = ""
    label: str = ""
    example: bool = False
    parent_id: str | None = None  # the session that this one branched or was forked from
    state: State = State.STABLE
    model: str | None = None  # of the latest answer that names one
    done: bool = False
    messages: int = 0
    answers: int = 0
    incidents: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    started_at: Time
    updated_at: Time  # of the latest message; where the source has no times, when it was stored
    stored_at: Time
    digest: str = ""  # of all its messages
    revision: int = 0  # the clock in nanoseconds at the latest change; 0 until it is stored
    profile_version: str = ""
    detector_version: str = ""


@dataclass
class Session:
    head: Head
    messages: list[Message] = field(default_factory=list)
    answers: list[Assessment] = field(default_factory=list)
    incidents: list[Incident] = field(default_factory=list)  # dismissed and superseded ones too
    events: list[Event] = field(default_factory=list)
    history: list[Annotation] = field(default_factory=list)  # every revision, oldest first

    @cached_property
    def annotations(self) -> list[Annotation]:
        return latest(self.history)

    def report(self) -> dict[str, Any]:
        """As `sdxs check --json` prints it."""
        return report(self.head.id, self.answers, [i for i in self.incidents if i.outcome != "superseded"])

    def archive(self) -> Archive:
        return Archive(
            sdxs_archive=1,
            **self.head.model_dump(include={"id", "title", "source", "label", "example", "parent_id"}),
            messages=tuple(self.messages),
            events=tuple(self.events),
            annotations=tuple(self.history),
            former_incidents=tuple(incident for incident in self.incidents if incident.outcome in FORMER),
        )


def latest(history: Iterable[Annotation]) -> list[Annotation]:
    """Each annotation's last revision, in the order in which they were first made."""
    return list({annotation.id: annotation for annotation in history}.values())


@cache
def _events() -> TypeAdapter[Event]:
    return TypeAdapter(Event)


def _message(row: Row) -> Message:
    message = Message.model_validate_json(row["body"])
    return message if message.text else message.model_copy(update={"text": row["text"]})


_PARTS: dict[str, tuple[str, str, Any]] = {  # a session's field: its table, order and reader
    "messages": ("messages", "idx", _message),
    "answers": ("answers", "idx", lambda row: Assessment.model_validate_json(row["body"])),
    "incidents": ("incidents", "opened_at", lambda row: Incident.model_validate_json(row["body"])),
    "events": ("events", "seq", lambda row: _events().validate_json(row["body"])),
    "history": ("annotations", "time, id, revision", lambda row: Annotation.model_validate_json(row["body"])),
}


def heads(db: Db, ids: Iterable[str]) -> dict[str, Head]:
    return {row["id"]: Head(**row) for row in db.among("SELECT * FROM sessions WHERE id IN ?", set(ids))}


def head(db: Db, id: str) -> Head:
    if found := heads(db, [id]):
        return next(iter(found.values()))
    raise NotFound(f"there is no session {id[:100]!r}")


def load(db: Db, known: Iterable[Head], parts: Iterable[str] = _PARTS) -> list[Session]:
    """These sessions, with the named fields filled."""
    sessions = {head.id: Session(head) for head in known}
    for part in parts:
        table, order, read = _PARTS[part]
        columns = "session_id, body" + (", text" if table == "messages" else "")
        for row in db.among(
            f"SELECT {columns} FROM {table} WHERE session_id IN ? ORDER BY {order}", sessions
        ):
            getattr(sessions[row["session_id"]], part).append(read(row))
    return list(sessions.values())
