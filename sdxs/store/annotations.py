"""Annotations, and what follows from them: an incident's triage, and the dismissal of a false alarm."""

from collections.abc import Iterable, Sequence
from datetime import timedelta
from typing import Any

from pydantic import ValidationError

from sdxs.errors import InputError, NotFound, explain
from sdxs.masking import masked
from sdxs.protocol.archive import Annotation
from sdxs.protocol.course import incident_id
from sdxs.protocol.events import Action
from sdxs.protocol.labels import Label
from sdxs.protocol.results import Incident
from sdxs.store import sessions
from sdxs.store.engine import Db, Row, now
from sdxs.store.sessions import Session, latest
from sdxs.store.writer import Work, Writer


def _by_time(annotations: Iterable[Annotation]) -> list[Annotation]:
    return sorted(annotations, key=lambda annotation: annotation.time or now())


def verdicts(annotations: Iterable[Annotation]) -> dict[str, str]:
    """Each author's last word."""
    return {a.author: a.verdict for a in _by_time(annotations) if a.verdict}


def on_incident(history: Iterable[Annotation], index: int) -> list[Annotation]:
    return _by_time(a for a in latest(history) if a.target == "incident" and a.index == index)


def _last(annotations: list[Annotation], field: str) -> Any:
    return next((v for a in reversed(annotations) if (v := getattr(a, field)) is not None), None)


def triage(session_id: str, index: int, annotations: list[Annotation]) -> Row:
    opinions = {verdict == "false_alarm" for verdict in verdicts(annotations).values()}
    verdict = {(): None, (True,): "false_alarm", (False,): "confirmed"}.get(tuple(opinions), "disputed")
    implied = {"false_alarm": "resolved", "confirmed": "acknowledged"}.get(verdict or "", "open")
    return {
        "session_id": session_id,
        "id": incident_id(session_id, index),
        "status": _last(annotations, "status") or implied,
        "assignee": _last(annotations, "assignee") or None,
        "verdict": verdict,
        "severity": _last(annotations, "severity"),
        "comments": sum(bool(annotation.comment) for annotation in annotations),
    }


def labels(session: Session) -> list[Label]:
    """The operators' undisputed verdicts: one for each incident judged, and each fault marked as missed."""
    found = []
    for incident in session.incidents:
        index = incident.opened_at
        annotations = on_incident(session.history, index)
        if (verdict := triage(session.head.id, index, annotations)["verdict"]) in (
            "confirmed",
            "false_alarm",
        ):
            note = " ".join(a.comment for a in annotations if a.verdict and a.comment)
            dimension = incident.finding.dimension
            found.append(Label(fail=verdict == "confirmed", dimension=dimension, turn=index, note=note))
    missed = {a.index: a for a in session.annotations if a.verdict == "missed" and a.target != "incident"}
    return found + [
        Label(fail=True, dimension=a.cause or "ANY", turn=index, note=a.comment)
        for index, a in missed.items()
    ]


def insert(db: Db, session_id: str, history: Sequence[Annotation], new: Sequence[Annotation]) -> list[Row]:
    """Store `new` after `history`. Gives the triage of the incidents that they are about."""
    rows = [
        {
            "session_id": session_id,
            "id": a.id,
            "revision": a.revision,
            "time": a.time,
            "body": a.model_dump_json(),
        }
        for a in new
    ]
    db.insert("annotations", rows)
    indexes = {a.index for a in new if a.target == "incident" and a.index is not None}
    rows = [triage(session_id, index, on_incident([*history, *new], index)) for index in sorted(indexes)]
    db.replace("triage", "id", rows)
    return rows


def _consequences(incident: Incident, verdict: str | None, annotation: Annotation) -> list[Action]:
    """Only an undisputed false alarm is dismissed; a later doubt restores it."""
    by: dict[str, Any] = {"author": annotation.author, "time": annotation.time}
    actions = []
    if annotation.cause and annotation.cause is not incident.cause:
        actions.append(Action(kind="cause", index=incident.opened_at, cause=annotation.cause, **by))
    if (verdict == "false_alarm") != (incident.outcome == "dismissed"):
        kind: Any = "dismiss" if verdict == "false_alarm" else "restore"
        actions += [
            Action(kind=kind, index=index, trigger=trigger, **by)
            for index in incident.answers
            for trigger in incident.triggers
        ]
    return actions if incident.outcome != "superseded" else []


def _stamp(session: Session, annotation: Annotation) -> Annotation:
    id, index = session.head.id, annotation.index
    if index is not None and annotation.target == "message" and index >= session.head.messages:
        raise InputError(f"index: session {id} has no message {index}")
    if annotation.target == "incident" and all(i.opened_at != index for i in session.incidents):
        raise NotFound(f"no incident opened at message {index} of session {id}")
    earlier = [a for a in session.history if a.id == annotation.id]
    if earlier and (earlier[0].target, earlier[0].index) != (annotation.target, index):
        raise InputError(f"annotation {annotation.id} is about something else")
    after = [a.time + timedelta(microseconds=1) for a in session.history[-1:] if a.time]
    revision = max((a.revision for a in earlier), default=0) + 1
    return masked(annotation).model_copy(update={"revision": revision, "time": max([now(), *after])})


class Annotations:
    def __init__(self, writer: Writer) -> None:
        self._writer = writer

    def add(self, session_id: str, annotation: Annotation) -> Annotation:
        """With the id of an earlier annotation, this is its next revision."""
        return self._add([(session_id, annotation)])[0]

    def add_to_incidents(self, ids: Sequence[str], **fields: object) -> list[Annotation]:
        """The same annotation, given by its fields, on each of these incidents: all or none."""
        with self._writer.engine.read() as db:
            rows = db.among("SELECT id, session_id, opened_at FROM incidents WHERE id IN ?", set(ids))
        if missing := set(ids) - {row["id"] for row in rows}:
            raise NotFound(f"there is no incident {min(missing)[:100]!r}")
        try:
            placed = [
                (
                    r["session_id"],
                    Annotation.model_validate(fields | {"target": "incident", "index": r["opened_at"]}),
                )
                for r in rows
            ]
        except ValidationError as error:
            raise InputError(explain(error)) from None
        return self._add(placed)

    def _add(self, placed: list[tuple[str, Annotation]]) -> list[Annotation]:
        ids = [id for id, _ in placed]

        def plan(work: Work) -> list[Annotation]:
            stored = sessions.load(work.db, work.heads(ids).values(), ("history", "incidents"))
            by_id, added = {session.head.id: session for session in stored}, []
            for id, given in placed:
                if id not in by_id:
                    raise NotFound(f"there is no session {id[:100]!r}")
                session = by_id[id]
                annotation = _stamp(session, given)
                for row in insert(work.db, id, session.history, [annotation]):
                    incident = next(i for i in session.incidents if i.opened_at == annotation.index)
                    if actions := _consequences(incident, row["verdict"], annotation):
                        draft = work.draft(id)
                        answers = {answer.index for answer in draft.monitor.answers}
                        draft.apply([action for action in actions if action.index in answers])
                session.history.append(annotation)
                added.append(annotation)
            return added

        return self._writer.write_locked(ids, plan)
