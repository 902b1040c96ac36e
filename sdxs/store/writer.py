"""The one way in which sessions are written."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Iterable
from typing import TypeVar

from sdxs.store import jobs, sessions
from sdxs.store.draft import Change, Draft, blank
from sdxs.store.engine import Db, Engine
from sdxs.store.profiles import Profiles
from sdxs.store.sessions import Head, Session

_T = TypeVar("_T")
_CACHED_CHARS = 3_000_000
_CACHED_AT_LEAST = 4


class _Drafts:
    """Sessions that changed lately, so that their next message costs no re-read."""

    def __init__(self) -> None:
        self._drafts: OrderedDict[str, tuple[Draft, int]] = OrderedDict()
        self._size = 0
        self._lock = threading.RLock()

    def take(self, id: str) -> Draft | None:
        with self._lock:
            draft, size = self._drafts.pop(id, (None, 0))
            self._size -= size
            return draft

    def put(self, draft: Draft) -> None:
        with self._lock:
            self.take(draft.head.id)
            self._drafts[draft.head.id] = draft, draft.size
            self._size += draft.size
            while self._size > _CACHED_CHARS and len(self._drafts) > _CACHED_AT_LEAST:
                self.take(next(iter(self._drafts)))


class Work:
    """The sessions that one transaction reads and changes."""

    def __init__(self, db: Db, profiles: Profiles, cache: _Drafts) -> None:
        self.db = db
        self.drafts: dict[str, Draft] = {}  # all of them are written
        self.ready: dict[str, Change] = {}  # assessed elsewhere
        self.afterwards: list[Callable[[Db], object]] = []  # further writes of the same transaction
        self._profiles = profiles
        self._cache = cache
        self._heads: dict[str, Head | None] = {}
        self._active = ""

    def heads(self, ids: Iterable[str]) -> dict[str, Head]:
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
                self._active = self._active or self._profiles.active_version(self.db)
                draft = Draft(blank(id, **details), self._profiles.at(self.db, self._active))
            elif not draft or draft.head.revision != head.revision:
                draft = Draft(self.session(head), self._profiles.at(self.db, head.profile_version))
            self.drafts[id] = draft
        return self.drafts[id]

    def session(self, head: Head) -> Session:
        """As much of it as a draft needs."""
        return sessions.load(self.db, [head], ("messages", "events", "incidents"))[0]

    def changes(self) -> list[Change]:
        return [*self.ready.values(), *(draft.change() for draft in self.drafts.values())]


class Writer:
    def __init__(self, engine: Engine, profiles: Profiles) -> None:
        self.engine = engine
        self.profiles = profiles
        self._cache = _Drafts()

    def write(self, plan: Callable[[Work], _T]) -> _T:
        """Assess on a snapshot, so that others wait for no detector; again if a session changed meanwhile."""
        with self.engine.read() as db:
            result, work, changes = self._plan(db, plan)
        if changes or work.afterwards:
            with self.engine.write() as db:
                while not _current(db, changes):
                    result, work, changes = self._plan(db, plan)
                _commit(db, work, changes)
            self._keep(work)
        return result

    def write_locked(self, ids: Iterable[str], plan: Callable[[Work], _T]) -> _T:
        """For a plan that itself writes, or that depends on more than the sessions' revisions."""
        with self.engine.write(*ids) as db:
            result, work, changes = self._plan(db, plan)
            _commit(db, work, changes)
        self._keep(work)
        return result

    def peek(self, id: str) -> Draft:
        """The session as it stands, to be read and not changed."""
        with self.engine.read() as db:
            draft = Work(db, self.profiles, self._cache).draft(id)
        if draft.head.revision:
            self._cache.put(draft)
        return draft

    def forget(self, ids: Iterable[str]) -> None:
        for id in ids:
            self._cache.take(id)

    def _plan(self, db: Db, plan: Callable[[Work], _T]) -> tuple[_T, Work, list[Change]]:
        work = Work(db, self.profiles, self._cache)
        return plan(work), work, work.changes()

    def _keep(self, work: Work) -> None:
        for draft in work.drafts.values():
            self._cache.put(draft)


def _current(db: Db, changes: list[Change]) -> bool:
    ids = [change.head.id for change in changes]
    db.lock(ids)
    stored = {
        r["id"]: r["revision"] for r in db.among("SELECT id, revision FROM sessions WHERE id IN ?", ids)
    }
    return all(stored.get(change.head.id, 0) == change.base for change in changes)


def _commit(db: Db, work: Work, changes: list[Change]) -> None:
    known = [change for change in changes if change.base]
    cuts: dict[tuple[str, int], list[str]] = {}
    for change in known:
        for cut in change.cuts.items():
            cuts.setdefault(cut, []).append(change.head.id)
    for (table, index), ids in cuts.items():
        db.among(f"DELETE FROM {table} WHERE idx >= {index} AND session_id IN ?", ids)
    db.among("DELETE FROM sessions WHERE id IN ?", [change.head.id for change in known])
    db.among("DELETE FROM incidents WHERE id IN ?", [r["id"] for c in known for r in c.rows["incidents"]])
    db.insert("sessions", [dict(change.head) for change in changes])
    for table in ("messages", "answers", "events", "incidents"):
        db.insert(table, [row for change in changes for row in change.rows[table]])
    jobs.follow(db, changes)
    for write in work.afterwards:
        write(db)
