"""Storing whole conversations: a new one is added, a grown one appended to, a diverging one branched."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Literal

from sdxs import parallel
from sdxs.identity import chain, common, grew, storable
from sdxs.masking import masked
from sdxs.protocol.archive import Annotation, Archive
from sdxs.protocol.incident_tracker import incident_id
from sdxs.protocol.logs import AgentLog
from sdxs.protocol.messages import Conversation, Message
from sdxs.protocol.profile import Profile
from sdxs.protocol.speakers import attributed
from sdxs.store import rereading, sessions, triage
from sdxs.store.draft import Change, Draft, blank, size_of
from sdxs.store.engine import Db, now
from sdxs.store.merging import align, share_an_answer
from sdxs.store.sessions import IMPORTED, SessionHead, StoredSession
from sdxs.store.writer import UnitOfWork, Writer

_BATCH_MESSAGES = 4000
_BATCH_CHARS = 8_000_000


@dataclass(frozen=True)
class Saved:
    id: str
    status: Literal["new", "grown", "branched", "unchanged"]
    incidents: int = 0  # that the session now has


@dataclass
class _Arrival:
    conversation: Conversation
    digests: list[str] = field(init=False)
    id: str = field(init=False)
    change: Change | None = None  # its rows as a new session under `id`

    def __post_init__(self) -> None:
        self.digests = chain(self.conversation.messages)
        self.id = self.conversation.id or self.digests[-1]


def details(conversation: Conversation) -> dict[str, object]:
    return {
        k: v for k, v in conversation if k in ("title", "project", "source", "label", "example", "parent_id")
    }


def _arrive(conversation: Conversation) -> _Arrival:
    id = conversation.id or ("" if conversation.messages else "empty")
    return _Arrival(masked(conversation.model_copy(update={"id": storable(id) or None})))


def _fill(draft: Draft, conversation: Conversation, start: int) -> None:
    draft.merge(conversation.messages[start:], start)
    if isinstance(conversation, Archive):
        answers = {answer.index for answer in draft.monitor.answers}
        draft.apply([e for e in conversation.events if e.index in answers and e not in draft.events])


def _assess_new(profile: Profile, item: tuple[str, Conversation]) -> Change:
    id, conversation = item
    session = blank(id, **details(conversation))
    if isinstance(conversation, Archive):
        session.incidents += (*conversation.former_incidents, *conversation.renamed_incidents)
    draft = Draft(session, profile)
    _fill(draft, conversation, 0)
    return draft.change()


def _batches(conversations: Iterable[Conversation]) -> Iterator[list[_Arrival]]:
    """No id occurs twice in one."""
    batch: dict[str, _Arrival] = {}
    messages = chars = 0
    for arrival in map(_arrive, conversations):
        if arrival.id in batch or messages >= _BATCH_MESSAGES or chars >= _BATCH_CHARS:
            yield list(batch.values())
            batch, messages, chars = {}, 0, 0
        batch[arrival.id] = arrival
        messages += len(arrival.digests) + 1
        chars += sum(map(size_of, arrival.conversation.messages))
    if batch:
        yield list(batch.values())


def save(writer: Writer, conversations: Iterable[Conversation], tag: str = "") -> Iterator[Saved]:
    """Each is reported once it is committed, in the order given. `tag` is for the filter `imported`."""
    apart: set[str] = set()  # within one file, a conversation that begins like another is not its growth
    for batch in _batches(conversations):
        with writer.engine.read() as db:
            profile = writer.profiles.active_in(db)
            stored = sessions.heads(db, [arrival.id for arrival in batch])
        new = [arrival for arrival in batch if arrival.id not in stored]
        items = [(arrival.id, arrival.conversation) for arrival in new]
        size = sum(len(m.text) + 200 for arrival in new for m in arrival.conversation.messages)
        for arrival, change in zip(
            new, parallel.apply(partial(_assess_new, profile), items, size), strict=True
        ):
            arrival.change = change
        results = writer.write(partial(_plan, batch, apart, tag))
        apart.update(r.id for r, arrival in zip(results, batch, strict=True) if not arrival.conversation.id)
        yield from results


def _plan(batch: list[_Arrival], earlier: set[str], tag: str, work: UnitOfWork) -> list[Saved]:
    own = {arrival.id for arrival in batch}
    stored = work.heads(own)
    nameless = {a.id: _beginnings(a) for a in batch if not a.conversation.id and a.id not in stored}
    begun = work.heads(id for ids in nameless.values() for id in ids if id not in own and id not in earlier)
    results = []
    for arrival in batch:
        known = (id for id in nameless.get(arrival.id, ()) if id in begun and id not in work.drafts)
        log = arrival.conversation if isinstance(arrival.conversation, AgentLog) else None
        id = next(known, arrival.id)
        if log and id not in stored:
            id = rereading.former_id(work, log) or id
        saved = _place(work, arrival, id)
        if log:
            rereading.describe(work, saved.id, log)
            if draft := work.drafts.get(saved.id):  # it is assessed again, by today's rules
                saved = Saved(saved.id, saved.status, len(draft.monitor.incidents))
        if isinstance(arrival.conversation, Archive):
            _restore(work, arrival.conversation, saved)
        results.append(saved)
    if tag:
        rows = [
            {"session_id": saved.id, "key": IMPORTED + tag, "time": now(), "body": ""} for saved in results
        ]
        work.afterwards.append(lambda db: db.insert("threads", rows))
    return results


def _beginnings(arrival: _Arrival) -> list[str]:
    """The ids that it would have got when it was shorter but already had an answer, longest first."""
    roles = [message.role for message in arrival.conversation.messages]
    return arrival.digests[roles.index("assistant") : -1][::-1] if "assistant" in roles else []


def _place(work: UnitOfWork, arrival: _Arrival, id: str, parent: str | None = None) -> Saved:
    conversation, digests = arrival.conversation, arrival.digests
    head = work.heads([id]).get(id)
    if head is None:
        if arrival.change and id == arrival.id and not parent:
            work.ready[id] = arrival.change
            return Saved(id, "new", arrival.change.head.incidents)
        draft = work.draft(id, **details(conversation) | ({"parent_id": parent} if parent else {}))
        _fill(draft, conversation, len(draft.monitor.messages))
        return Saved(id, "branched" if parent else "new", len(draft.monitor.incidents))

    same = head.messages
    if same and digests[same - 1 : same] != [head.digest]:
        messages = sessions.load(work.db, [head], ["messages"])[0].messages
        if conversation.source == head.source and any(message.injected for message in conversation.messages):
            messages = list(map(attributed, messages))  # an earlier release took some of these for the user's
        same = common(messages, conversation.messages)
        ours, theirs = messages[same:], conversation.messages[same:]
        if len(theirs) == 1 and ours and grew(theirs[0], ours[0]):
            same += 1
        elif ours and theirs and _interleaves(work.db, head, messages, conversation):
            return _join(work, id, conversation)
        elif ours and (retold := _retell(work, head, conversation)):
            return retold
        elif ours and theirs and not (len(ours) == 1 and grew(ours[0], theirs[0])):
            root = id.partition("~")[0]
            branch = f"{root}~{digests[same][:8]}" if conversation.id else arrival.id
            return _place(work, arrival, branch if branch != id else f"{id}~{digests[same][:8]}", id)
    if same == len(digests):
        return Saved(id, "unchanged", head.incidents)
    draft = work.draft(id)
    _fill(draft, conversation, same)
    return Saved(id, "grown", len(draft.monitor.incidents))


def _retell(work: UnitOfWork, head: SessionHead, conversation: Conversation) -> Saved | None:
    """Bring up to date the session, or the branch of it, that is an earlier reading of this log."""
    if not isinstance(conversation, AgentLog) or not (id := rereading.retell(work, head.id, conversation)):
        return None
    return Saved(id, "grown" if id in work.drafts else "unchanged", work.heads([id])[id].incidents)


def _interleaves(db: Db, head: SessionHead, stored: list[Message], conversation: Conversation) -> bool:
    """Whether it tells the conversation that also came in live, where either telling may have gaps."""
    traced = db.query("SELECT 1 FROM fragments WHERE session_id = ? LIMIT 1", head.id)
    proxied = db.query("SELECT 1 FROM threads WHERE session_id = ? AND key = ''", head.id)
    if isinstance(conversation, Archive) or not (traced or proxied):
        return False
    return share_an_answer(stored, align(stored, conversation.messages))


def _join(work: UnitOfWork, id: str, conversation: Conversation) -> Saved:
    draft = work.draft(id)
    before, monitor = len(draft.monitor.messages), draft.monitor
    draft.merge(conversation.messages)
    if draft.monitor is monitor and len(monitor.messages) == before:
        work.keep_unchanged(id)
    return Saved(id, "grown" if id in work.drafts else "unchanged", len(draft.monitor.incidents))


def _restore(work: UnitOfWork, archive: Archive, saved: Saved) -> None:
    """Add what people did to an exported session, where this database lacks it."""
    if saved.status == "unchanged" and archive.events:
        stored = sessions.load(work.db, work.heads([saved.id]).values(), ["events"])[0].events
        if any(event not in stored for event in archive.events):
            draft = work.draft(saved.id)
            _fill(draft, archive, len(draft.monitor.messages))

    def add_annotations(db: Db) -> None:
        db.lock([saved.id])
        session = sessions.load(db, [sessions.head(db, saved.id)], ["history", "incidents"])[0]
        known = {(a.id, a.revision) for a in session.history}
        new = {(a.id, a.revision): a for a in archive.annotations if (a.id, a.revision) not in known}
        placed = [
            a.model_copy(update={"time": a.time or now(), "incident": _incident_of(a, session)})
            for a in new.values()
        ]
        triage.insert(db, saved.id, session.history, placed)

    if archive.annotations:
        work.afterwards.append(add_annotations)


def _incident_of(note: Annotation, session: StoredSession) -> str | None:
    """An archive of the first release names none, and in a branch each has another id."""
    if not note.incident and note.target != "incident":
        return None
    here = [incident.id for incident in session.incidents if incident.opened_at == note.index]
    usual = incident_id(session.head.id, note.index or 0)
    return next((id for id in (note.incident, usual, *here) if id in here), usual)
