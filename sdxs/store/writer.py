"""The one way in which sessions are written."""

from collections.abc import Callable, Iterable
from functools import cached_property
from typing import TypeVar

from sdxs.protocol.profile import Profile
from sdxs.store import jobs, pieces, sessions, triage
from sdxs.store.draft import Change, Draft, blank
from sdxs.store.draft_cache import DraftCache
from sdxs.store.engine import Db, Engine, now
from sdxs.store.profiles import Profiles
from sdxs.store.sessions import JOINED, SessionHead, StoredSession

_T = TypeVar("_T")


class UnitOfWork:
    """The sessions that one transaction reads and changes."""

    def __init__(self, db: Db, profiles: Profiles, cache: DraftCache) -> None:
        self.db = db
        self.drafts: dict[str, Draft] = {}  # all of them are written
        self.ready: dict[str, Change] = {}  # assessed elsewhere
        self.afterwards: list[Callable[[Db], object]] = []  # further writes of the same transaction
        self.profiles = profiles
        self._cache = cache
        self._heads: dict[str, SessionHead | None] = {}

    @cached_property
    def _active(self) -> Profile:
        return self.profiles.active_in(self.db)

    def heads(self, ids: Iterable[str]) -> dict[str, SessionHead]:
        ids = list(ids)
        unread = [id for id in ids if id not in self._heads]
        self._heads |= dict.fromkeys(unread) | sessions.heads(self.db, unread)
        return {id: head for id in ids if (head := self._heads[id])}

    def draft(self, id: str, **details: object) -> Draft:
        """The session to change; `details` describe it if it is new."""
        if id not in self.drafts:
            head = self.heads([id]).get(id)
            draft = self._cache.take(id)
            if not head:
                draft = Draft(blank(id, **details), self._active)
            elif not draft or draft.head.revision != head.revision:
                draft = Draft(self.session(head), self.profiles.at(self.db, head.profile_version))
            self.drafts[id] = draft
        return self.drafts[id]

    def keep_unchanged(self, id: str) -> None:
        """Its draft was only read, and need not be written."""
        self._cache.put(self.drafts.pop(id))

    def session(self, head: SessionHead) -> StoredSession:
        """As much of it as a draft needs."""
        return sessions.load(self.db, [head], ("messages", "events", "incidents"))[0]

    def changes(self) -> list[Change]:
        return [*self.ready.values(), *(draft.change() for draft in self.drafts.values())]


class Writer:
    def __init__(self, engine: Engine, profiles: Profiles) -> None:
        self.engine = engine
        self.profiles = profiles
        self.cache = DraftCache()

    def write(self, plan: Callable[[UnitOfWork], _T]) -> _T:
        """Assess on a snapshot, so that others wait for no detector; again if a session changed meanwhile."""
        with self.engine.read() as db:
            result, work, changes = self._plan(db, plan)
        if changes or work.afterwards:
            with self.engine.write() as db:
                stale = any(None in places for change in changes for places in change.moves.values())
                while not _current(db, changes) or stale:  # a note may have come on what was to be withdrawn
                    (result, work, changes), stale = self._plan(db, plan), False
                _commit(db, work, changes)
            self._keep(work)
        return result

    def write_locked(self, ids: Iterable[str], plan: Callable[[UnitOfWork], _T]) -> _T:
        """For a plan that itself writes, or that depends on more than the sessions' revisions."""
        with self.engine.write(*ids) as db:
            result, work, changes = self._plan(db, plan)
            _commit(db, work, changes)
        self._keep(work)
        return result

    def peek(self, id: str) -> Draft:
        """The session as it stands, to be read and not changed."""
        with self.engine.read() as db:
            draft = UnitOfWork(db, self.profiles, self.cache).draft(id)
        if draft.head.revision:
            self.cache.put(draft)
        return draft

    def forget(self, ids: Iterable[str]) -> None:
        for id in ids:
            self.cache.take(id)

    def _plan(self, db: Db, plan: Callable[[UnitOfWork], _T]) -> tuple[_T, UnitOfWork, list[Change]]:
        work = UnitOfWork(db, self.profiles, self.cache)
        return plan(work), work, work.changes()

    def _keep(self, work: UnitOfWork) -> None:
        for draft in work.drafts.values():
            self.cache.put(draft)


def _current(db: Db, changes: list[Change]) -> bool:
    ids = [change.head.id for change in changes]
    db.lock(ids)
    stored = {
        r["id"]: r["revision"] for r in db.among("SELECT id, revision FROM sessions WHERE id IN ?", ids)
    }
    return all(stored.get(change.head.id, 0) == change.base for change in changes)


def _commit(db: Db, work: UnitOfWork, changes: list[Change]) -> None:
    known = [change for change in changes if change.base]
    cuts: dict[tuple[str, int], list[str]] = {}
    for change in known:
        for cut in change.cuts.items():
            cuts.setdefault(cut, []).append(change.head.id)
    for (table, index), ids in cuts.items():
        db.among(f"DELETE FROM {table} WHERE idx >= {index} AND session_id IN ?", ids)
        if table == "messages":
            db.among(f"DELETE FROM pieces WHERE idx >= {index} AND session_id IN ?", ids)
    db.among("DELETE FROM sessions WHERE id IN ?", [change.head.id for change in known])
    replaced = [id for c in known for id in (*c.gone, *(row["id"] for row in c.rows["incidents"]))]
    db.among("DELETE FROM incidents WHERE id IN ?", replaced)
    db.insert("sessions", [dict(change.head) for change in changes])
    pieces.insert(db, "messages", (row for change in changes for row in change.rows["messages"]))
    for table in ("answers", "exchanges", "events", "incidents"):
        db.insert(table, [row for change in changes for row in change.rows[table]])
    for change in (change for change in changes if change.moves):
        triage.move(db, change.head.id, change.moves, change.joined)
        link = {"session_id": change.head.id, "time": now()}
        db.insert(
            "threads", [link | {"key": JOINED + old, "body": new} for old, new in change.joined.items()]
        )
    judging = any(change.replies for change in changes) and work.profiles.active_in(db).has_judge
    jobs.follow(db, changes, judging)
    for write in work.afterwards:
        write(db)
