"""What a session's annotations come to: each incident's verdict, status and assignee, and their rows."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from sdxs.protocol.archive import Annotation
from sdxs.protocol.labels import Label
from sdxs.store import rows
from sdxs.store.engine import Db, Row
from sdxs.store.merging import Places
from sdxs.store.sessions import StoredSession, annotation, latest


def on_incident(history: Iterable[Annotation], id: str) -> list[Annotation]:
    """Every revision of the notes on it."""
    history = list(history)
    ids = {note.id for note in latest(history) if note.incident == id}
    return [note for note in history if note.id in ids]


def _decided(history: Iterable[Annotation], field: str) -> list[Annotation]:
    """The notes that set a field, in the order in which each got its value. Mending a typo moves none."""
    notes: dict[str, Annotation] = {}
    for note in history:
        if note.id in notes and getattr(notes[note.id], field) != getattr(note, field):
            del notes[note.id]
        notes[note.id] = note
    return [note for note in notes.values() if getattr(note, field) is not None]


def last(history: Iterable[Annotation], field: str) -> Any:
    return next((getattr(note, field) for note in _decided(history, field)[-1:]), None)


def verdicts(history: Iterable[Annotation]) -> dict[str, str]:
    """Each author's last word."""
    return {note.author: str(note.verdict) for note in _decided(history, "verdict")}


def verdict(history: Iterable[Annotation]) -> str | None:
    opinions = {one == "false_alarm" for one in verdicts(history).values()}
    return {(): None, (True,): "false_alarm", (False,): "confirmed"}.get(tuple(opinions), "disputed")


def triage(session_id: str, id: str, history: Iterable[Annotation]) -> Row:
    own = on_incident(history, id)
    implied = {"false_alarm": "resolved", "confirmed": "acknowledged"}.get(verdict(own) or "", "open")
    return {
        "session_id": session_id,
        "id": id,
        "status": last(own, "status") or implied,
        "assignee": last(own, "assignee") or None,
        "verdict": verdict(own),
        "severity": last(own, "severity"),
        "comments": sum(bool(note.comment) for note in latest(own)),
    }


def labels(session: StoredSession) -> list[Label]:
    """The operators' undisputed verdicts: one for each incident judged, and each fault marked as missed."""
    found = []
    for incident in session.incidents:
        own = on_incident(session.history, incident.id)
        if (judged := verdict(own)) in ("confirmed", "false_alarm"):
            note = " ".join(one.comment for one in latest(own) if one.verdict and one.comment)
            dimension, turn = incident.finding.dimension, incident.opened_at
            found.append(Label(fail=judged == "confirmed", dimension=dimension, turn=turn, note=note))
    missed = {a.index: a for a in session.annotations if a.verdict == "missed" and a.target != "incident"}
    return found + [
        Label(fail=True, dimension=a.cause or "ANY", turn=index, note=a.comment)
        for index, a in missed.items()
    ]


def insert(db: Db, session_id: str, history: Sequence[Annotation], new: Sequence[Annotation]) -> None:
    """Store `new` beside `history`, with the triage of the incidents that they are about."""
    db.insert("annotations", [rows.annotation(session_id, note) for note in new])
    every = sorted([*history, *new], key=lambda note: (note.time, note.id, note.revision))
    ids = {note.incident for note in new if note.incident}
    db.replace("triage", "id", [triage(session_id, id, every) for id in sorted(ids)])


def move(db: Db, session_id: str, moves: Mapping[str, Places], joined: Mapping[str, str]) -> None:
    """Put the notes of these sessions on their messages' new places in one session."""
    ids, notes = {session_id, *moves}, {}
    for row in db.among("SELECT * FROM annotations WHERE session_id IN ?", ids):
        note, places = annotation(row), moves.get(row["session_id"], ())
        index = places[note.index] if note.index is not None and note.index < len(places) else note.index
        incident = joined.get(note.incident or "", note.incident)
        notes[note.id, note.revision] = note.model_copy(update={"index": index, "incident": incident})
    if notes:
        for table in ("annotations", "triage"):
            db.among(f"DELETE FROM {table} WHERE session_id IN ?", ids)
        insert(db, session_id, [], list(notes.values()))
