"""A stored session, and reading it back."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Any

from pydantic import TypeAdapter

from sdxs.errors import NotFound
from sdxs.monitor import report
from sdxs.protocol.archive import Annotation, Archive
from sdxs.protocol.events import Event
from sdxs.protocol.incident_tracker import incident_id
from sdxs.protocol.messages import Message
from sdxs.protocol.record import Record, Time
from sdxs.protocol.results import Assessment, Incident, Outcome
from sdxs.protocol.terms import State
from sdxs.store import pieces
from sdxs.store.engine import Db, Row

FORMER = ("dismissed", "superseded")
# Keys in `threads` begin with these, before a provisional session's id, an incident's old id or a tag.
MOVED, JOINED, IMPORTED = "group ", "incident ", "import "
_BATCH_CHARS = 8_000_000


class SessionHead(Record):
    """A row of `sessions`."""

    id: str
    title: str = ""
    project: str = ""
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
    exchanges: int = 0  # that end in a reply
    judged: int = 0  # those of them that the judge has read
    trouble: int = 0  # this and the next three: see `protocol.story.Trouble`
    reason: str = ""
    outcome: Outcome | None = None
    worst_at: int | None = None
    dated: bool = False  # a message of it has a time
    input_tokens: int = 0
    output_tokens: int = 0
    started_at: Time
    updated_at: Time  # of the latest message; where the source has no times, when it was stored
    stored_at: Time
    digest: str = ""  # of all its messages
    size: int = 0  # their characters, roughly
    assembled: str = ""  # `digest`, as it was when the messages last were just what the fragments give
    revision: int = 0  # the clock in nanoseconds at the latest change; 0 until it is stored
    profile_version: str = ""
    detector_version: str = ""


@dataclass
class StoredSession:
    head: SessionHead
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
            **self.head.model_dump(
                include={"id", "title", "project", "source", "label", "example", "parent_id"}
            ),
            messages=tuple(self.messages),
            events=tuple(self.events),
            annotations=tuple(self.history),
            former_incidents=tuple(incident for incident in self.incidents if incident.outcome in FORMER),
            renamed_incidents=tuple(
                incident
                for incident in self.incidents
                if incident.outcome not in FORMER
                and incident.id != incident_id(self.head.id, incident.opened_at)
            ),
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


def annotation(row: Row) -> Annotation:
    """The first format named an incident by its place alone."""
    note = Annotation.model_validate_json(row["body"])
    if note.target == "incident" and not note.incident:
        return note.model_copy(update={"incident": incident_id(row["session_id"], note.index or 0)})
    return note


_PARTS: dict[str, tuple[str, str, Any]] = {  # a session's field: its table, order and reader
    "messages": ("messages", "idx", _message),
    "answers": ("answers", "idx", lambda row: Assessment.model_validate_json(row["body"])),
    "incidents": ("incidents", "opened_at, id", lambda row: Incident.model_validate_json(row["body"])),
    "events": ("events", "seq", lambda row: _events().validate_json(row["body"])),
    "history": ("annotations", "time, id, revision", annotation),
}


def heads(db: Db, ids: Iterable[str]) -> dict[str, SessionHead]:
    return {
        row["id"]: SessionHead(**row) for row in db.among("SELECT * FROM sessions WHERE id IN ?", set(ids))
    }


def head(db: Db, id: str) -> SessionHead:
    if found := heads(db, [id]):
        return next(iter(found.values()))
    raise NotFound(f"there is no session {id[:100]!r}")


def linked(db: Db, id: str) -> SessionHead:
    """The session that a link means: a provisional one may have become part of another."""
    moved = "SELECT session_id FROM threads WHERE key = ?"
    return next(iter(heads(db, [id]).values()), None) or head(db, db.value(moved, MOVED + id) or id)


def batches(ids: Sequence[tuple[str, int]]) -> Iterator[list[str]]:
    """Ids, given with their sessions' sizes, in groups that are small enough to load at once."""
    batch: list[str] = []
    size = 0
    for number, (id, chars) in enumerate(ids, 1):
        batch.append(id)
        size += chars + 1000
        if size >= _BATCH_CHARS or number == len(ids):
            yield batch
            batch, size = [], 0


def load(db: Db, known: Iterable[SessionHead], parts: Iterable[str] = _PARTS) -> list[StoredSession]:
    """These sessions, with the named fields filled."""
    sessions = {head.id: StoredSession(head) for head in known}
    times = [session.head.stored_at for session in sessions.values()]
    for part in parts:
        table, order, read = _PARTS[part]
        columns = "session_id, body" + ", idx, text, pieces" * (table == "messages")
        dated = table in ("messages", "answers") and bool(times)
        sql = f"SELECT {columns} FROM {table} WHERE session_id IN ?{' AND stored_at BETWEEN ? AND ?' * dated}"
        rows = db.among(f"{sql} ORDER BY {order}", sessions, *((min(times), max(times)) if dated else ()))
        for row in pieces.whole(db, table, rows) if table == "messages" else rows:
            getattr(sessions[row["session_id"]], part).append(read(row))
    return list(sessions.values())
