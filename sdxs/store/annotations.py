"""Adding, editing and deleting notes, and what follows from them: dismissals and corrected causes."""

from collections.abc import Callable, Iterable, Sequence
from datetime import timedelta
from typing import Any

from pydantic import ValidationError

from sdxs.errors import InputError, NotFound, explain
from sdxs.masking import masked
from sdxs.protocol.archive import Annotation
from sdxs.protocol.events import Action
from sdxs.protocol.results import Finding, Incident
from sdxs.store import sessions, triage
from sdxs.store.engine import now
from sdxs.store.lists import incident_places
from sdxs.store.sessions import FORMER, StoredSession, latest
from sdxs.store.writer import UnitOfWork, Writer

_PARTS = ("history", "incidents", "events")
_DECISIONS = {"verdict", "status", "assignee"}


def _complete(session: StoredSession, given: Annotation) -> Annotation:
    """An edit changes only the fields that it names. A verdict on a message judges the incident there."""
    id = session.head.id
    if earlier := next((note for note in latest(session.history) if note.id == given.id), None):
        named = {name: getattr(given, name) for name in given.model_fields_set - {"revision", "time"}}
        if any(
            named.get(name) not in (None, getattr(earlier, name)) for name in ("target", "index", "incident")
        ):
            raise InputError(f"annotation {given.id} is about something else")
        if named.get("author", earlier.author) != earlier.author:
            raise InputError(f"annotation {given.id} is {earlier.author}'s, and only they can edit it")
        given = earlier.model_copy(update=named | {"incident": earlier.incident})
    if given.target == "message" and (given.index or 0) >= session.head.messages:
        raise InputError(f"index: session {id} has no message {given.index}")
    judges = given.target == "message" and given.verdict in ("confirmed", "false_alarm")
    if not given.incident and (judges or given.target == "incident"):
        here = (incident for incident in session.incidents if incident.opened_at == given.index)
        shown = min(here, key=lambda one: (one.outcome in FORMER, one.outcome == "superseded"), default=None)
        if shown is None and not judges:
            raise NotFound(f"no incident opened at message {given.index} of session {id}")
        if shown and not (judges and shown.outcome == "superseded"):
            given = given.model_copy(update={"incident": shown.id})
    return masked(given)


def _repeated(session: StoredSession, note: Annotation) -> Annotation | None:
    """The stored note that says just this already, if nothing has been said against it since."""
    blank = {"id": "", "revision": 0, "time": None}
    bare = note.incident and not (note.comment or note.tags or note.cause or note.severity)
    own = triage.on_incident(session.history, note.incident or "") if bare else []
    for old in reversed(latest(session.history)):
        if old.model_copy(update=blank) != note.model_copy(update=blank):
            continue
        standing = {name: triage.last(own, name) for name in _DECISIONS}
        standing["verdict"] = triage.verdicts(own).get(note.author)
        if old.id == note.id or (bare and all(getattr(note, k) in (None, v) for k, v in standing.items())):
            return old
    return None


def _findings_of(work: UnitOfWork, session: StoredSession, incident: Incident) -> list[tuple[int, Finding]]:
    """The fault that its page shows, and the repeats of it that rest on the same evidence."""
    first = incident.finding
    repeats = [
        (answer.index, finding)
        for answer in work.draft(session.head.id).monitor.answers
        if answer.index in incident.answers[1:]
        for finding in answer.findings
        if finding.is_like(first) and not first.in_hindsight and finding.source_quote == first.source_quote
    ]
    return [(incident.opened_at, first), *repeats]


def _follow(work: UnitOfWork, session: StoredSession, note: Annotation) -> None:
    """Only an undisputed false alarm is dismissed; a later doubt restores it."""
    by: dict[str, Any] = {"author": note.author, "time": now()}
    actions: list[Action] = []
    if incident := next((one for one in session.incidents if one.id == note.incident), None):
        own, first = triage.on_incident(session.history, incident.id), incident.finding
        corrections = [e for e in session.events if isinstance(e, Action) and e.kind == "cause"]
        causes = [e.cause for e in corrections if e.index == incident.opened_at and e.concerns(first)]
        if (cause := triage.last(own, "cause")) != [None, *causes][-1]:
            actions.append(Action(kind="cause", index=incident.opened_at, finding=first, cause=cause, **by))
        if (false := triage.verdict(own) == "false_alarm") != (incident.outcome == "dismissed"):
            kind: Any = "dismiss" if false else "restore"
            found = _findings_of(work, session, incident)
            actions += [Action(kind=kind, index=index, finding=finding, **by) for index, finding in found]
            if not false and first.instruction:
                actions.append(
                    Action(kind=kind, index=incident.opened_at, instruction=first.instruction, **by)
                )
    elif note.target == "message":  # a warning, or a repeat within an incident
        own = [one for one in session.history if one.index == note.index and not one.incident]
        kind = "dismiss" if triage.verdict(own) == "false_alarm" else "restore"
        if any(one.verdict == "false_alarm" for one in (*own, note)):
            actions = [
                Action(kind=kind, index=answer.index, finding=finding, **by)
                for answer in work.draft(session.head.id).monitor.answers
                for finding in (answer.findings if answer.index == note.index else ())
                if (finding.dismissed_by is None) == (kind == "dismiss")
            ]
    if actions:
        draft = work.draft(session.head.id)
        answers = {answer.index for answer in draft.monitor.answers}
        draft.apply([action for action in actions if action.index in answers])
        session.events += actions


def _add(work: UnitOfWork, session: StoredSession, given: Annotation) -> Annotation:
    note = _complete(session, given)
    if same := _repeated(session, note):
        return same
    after = [old.time + timedelta(microseconds=1) for old in session.history[-1:] if old.time]
    revision = max((old.revision for old in session.history if old.id == note.id), default=0) + 1
    note = note.model_copy(update={"revision": revision, "time": max([now(), *after])})
    triage.insert(work.db, session.head.id, session.history, [note])
    session.history.append(note)
    _follow(work, session, note)
    return note


class Annotations:
    """Saying again what already stands stores nothing, and gives the note that says it."""

    def __init__(self, writer: Writer) -> None:
        self._writer = writer

    def add(self, session_id: str, annotation: Annotation) -> Annotation:
        """With the id of an earlier annotation, this is its next revision."""
        return self._write([session_id], lambda work, session: [_add(work, session, annotation)])[0]

    def edit(self, session_id: str, id: str, **fields: object) -> Annotation:
        """Change these fields of a note, wherever it now is. With an id that is new, add the note."""

        def change(work: UnitOfWork, session: StoredSession) -> list[Annotation]:
            earlier = next((note for note in session.history if note.id == id), None)
            place = earlier.model_dump(include={"target", "index"}) if earlier else {}
            return [_add(work, session, _note(place | fields | {"id": id}))]

        return self._write([session_id], change)[0]

    def add_to_incidents(self, ids: Sequence[str], **fields: object) -> list[Annotation]:
        """The same annotation, given by its fields, on each of these incidents: all or none."""
        with self._writer.engine.read() as db:
            places = incident_places(db, ids)

        def add(work: UnitOfWork, session: StoredSession) -> list[Annotation]:
            edited = next((note for note in session.history if note.id == fields.get("id")), None)
            target = edited.target if edited else "incident"
            return [
                _add(
                    work,
                    session,
                    _note(fields | {"target": target, "index": one.opened_at, "incident": one.id}),
                )
                for one in session.incidents
                if one.id in places
            ]

        if len(added := self._write(places.values(), add)) < len(places):
            raise NotFound("an incident has moved or gone meanwhile")
        return added

    def dismiss_instruction(self, session_id: str, instruction: str, author: str) -> None:
        """It was misread: its incidents are false alarms, and it sets nothing for later answers either."""

        def dismiss(work: UnitOfWork, session: StoredSession) -> list[Annotation]:
            resting = [
                one for one in session.incidents if instruction and one.finding.instruction == instruction
            ]
            if not resting:
                raise NotFound("no incident of this session rests on that instruction")
            fields = {"target": "incident", "verdict": "false_alarm", "author": author}
            action = Action(
                kind="dismiss", index=resting[0].opened_at, instruction=instruction, author=author
            )
            added = [
                _add(work, session, _note(fields | {"index": i.opened_at, "incident": i.id})) for i in resting
            ]
            work.draft(session.head.id).apply([action.model_copy(update={"time": now()})])
            return added

        self._write([session_id], dismiss)

    def delete(
        self, session_ids: Iterable[str], ids: Iterable[str], author: str | None = None
    ) -> list[Annotation]:
        """Delete notes with their revisions, and undo what followed from them. With `author`, only theirs."""
        ids = set(ids)

        def remove(work: UnitOfWork, session: StoredSession) -> list[Annotation]:
            notes = [note for note in latest(session.history) if note.id in ids]
            if others := [note for note in notes if author not in (None, note.author)]:
                raise InputError(f"annotation {others[0].id} is {others[0].author}'s")
            sql, id = "DELETE FROM annotations WHERE id IN ? AND session_id = ?", session.head.id
            work.db.among(sql, [note.id for note in notes], id)
            session.history[:] = [note for note in session.history if note.id not in ids]
            about = {note.incident for note in notes if note.incident}
            work.db.replace("triage", "id", [triage.triage(id, one, session.history) for one in about])
            for note in notes:
                _follow(work, session, note)
            return notes

        return self._write(session_ids, remove)

    def _write(
        self, ids: Iterable[str], change: Callable[[UnitOfWork, StoredSession], list[Annotation]]
    ) -> list[Annotation]:
        ids = list(dict.fromkeys(ids))

        def plan(work: UnitOfWork) -> list[Annotation]:
            heads = work.heads(ids)
            found = [heads.get(id) or sessions.linked(work.db, id) for id in ids]
            work.db.lock(head.id for head in found)
            return [
                note for session in sessions.load(work.db, found, _PARTS) for note in change(work, session)
            ]

        return self._writer.write_locked(ids, plan)


def _note(fields: dict[str, object]) -> Annotation:
    try:
        return Annotation.model_validate(fields)
    except ValidationError as error:
        raise InputError(explain(error)) from None
