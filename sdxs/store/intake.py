"""Storing whole conversations: a new one is added, a grown one appended to, a diverging one branched."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Literal

from sdxs import parallel
from sdxs.identity import chain, common, grew, storable
from sdxs.masking import masked
from sdxs.protocol.archive import Archive
from sdxs.protocol.messages import Conversation
from sdxs.protocol.profile import Profile
from sdxs.store import annotations, sessions
from sdxs.store.draft import Change, Draft, blank
from sdxs.store.engine import Db, now
from sdxs.store.writer import Work, Writer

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
    return {k: v for k, v in conversation if k in ("title", "source", "label", "example", "parent_id")}


def _arrive(conversation: Conversation) -> _Arrival:
    id = conversation.id or ("" if conversation.messages else "empty")
    return _Arrival(masked(conversation.model_copy(update={"id": storable(id) or None})))


def _fill(draft: Draft, conversation: Conversation, start: int) -> None:
    draft.rewrite(conversation.messages, start)
    if isinstance(conversation, Archive):
        answers = {answer.index for answer in draft.monitor.answers}
        draft.apply([e for e in conversation.events if e.index in answers and e not in draft.events])


def _assess_new(profile: Profile, item: tuple[str, Conversation]) -> Change:
    id, conversation = item
    draft = Draft(blank(id, **details(conversation)), profile)
    _fill(draft, conversation, 0)
    if isinstance(conversation, Archive):
        draft.remember(conversation.former_incidents)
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
        chars += sum(len(message.text) for message in arrival.conversation.messages)
    if batch:
        yield list(batch.values())


def save(writer: Writer, conversations: Iterable[Conversation]) -> Iterator[Saved]:
    """Each is reported once it is committed, in the order given."""
    apart: set[str] = set()  # within one file, a conversation that begins like another is not its growth
    for batch in _batches(conversations):
        with writer.engine.read() as db:
            profile = writer.profiles.at(db, writer.profiles.active_version(db))
            stored = sessions.heads(db, [arrival.id for arrival in batch])
        new = [arrival for arrival in batch if arrival.id not in stored]
        items = [(arrival.id, arrival.conversation) for arrival in new]
        size = sum(len(m.text) + 200 for arrival in new for m in arrival.conversation.messages)
        for arrival, change in zip(
            new, parallel.apply(partial(_assess_new, profile), items, size), strict=True
        ):
            arrival.change = change
        results = writer.write(partial(_plan, batch, apart))
        apart.update(r.id for r, arrival in zip(results, batch, strict=True) if not arrival.conversation.id)
        yield from results


def _plan(batch: list[_Arrival], earlier: set[str], work: Work) -> list[Saved]:
    own = {arrival.id for arrival in batch}
    stored = work.heads(own)
    nameless = {a.id: _beginnings(a) for a in batch if not a.conversation.id and a.id not in stored}
    begun = work.heads(id for ids in nameless.values() for id in ids if id not in own and id not in earlier)
    results = []
    for arrival in batch:
        known = (id for id in nameless.get(arrival.id, ()) if id in begun and id not in work.drafts)
        saved = _place(work, arrival, next(known, arrival.id))
        if isinstance(arrival.conversation, Archive):
            _restore(work, arrival.conversation, saved)
        results.append(saved)
    return results


def _beginnings(arrival: _Arrival) -> list[str]:
    """The ids that it would have got when it was shorter but already had an answer, longest first."""
    roles = [message.role for message in arrival.conversation.messages]
    return arrival.digests[roles.index("assistant") : -1][::-1] if "assistant" in roles else []


def _place(work: Work, arrival: _Arrival, id: str, parent: str | None = None) -> Saved:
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
        same = common(chain(messages), digests)
        ours, theirs = messages[same:], conversation.messages[same:]
        if len(theirs) == 1 and grew(theirs[0], ours[0]):
            same += 1
        elif theirs and not (len(ours) == 1 and grew(ours[0], theirs[0])):
            root = id.partition("~")[0]
            branch = f"{root}~{digests[same][:8]}" if conversation.id else arrival.id
            return _place(work, arrival, branch if branch != id else f"{id}~{digests[same][:8]}", id)
    if same == len(digests):
        return Saved(id, "unchanged", head.incidents)
    draft = work.draft(id)
    _fill(draft, conversation, same)
    return Saved(id, "grown", len(draft.monitor.incidents))


def _restore(work: Work, archive: Archive, saved: Saved) -> None:
    """Add what people did to an exported session, where this database lacks it."""
    if saved.status == "unchanged" and archive.events:
        stored = sessions.load(work.db, work.heads([saved.id]).values(), ["events"])[0].events
        if any(event not in stored for event in archive.events):
            draft = work.draft(saved.id)
            _fill(draft, archive, len(draft.monitor.messages))

    def add_annotations(db: Db) -> None:
        db.lock([saved.id])
        history = sessions.load(db, [sessions.head(db, saved.id)], ["history"])[0].history
        known = {(a.id, a.revision) for a in history}
        new = {(a.id, a.revision): a for a in archive.annotations if (a.id, a.revision) not in known}
        timed = [a if a.time else a.model_copy(update={"time": now()}) for a in new.values()]
        annotations.insert(db, saved.id, history, timed)

    if archive.annotations:
        work.afterwards.append(add_annotations)
