"""Keeps the lessons up with the stored rejections, and stores what people decide about them."""

import threading
import time
from collections import defaultdict
from datetime import datetime
from functools import lru_cache
from typing import Any, NamedTuple

from sdxs.errors import InputError
from sdxs.lessons.corrections import Correction, unfixed
from sdxs.lessons.index import Index, Stamp
from sdxs.lessons.lesson import Decision, Lesson, Wording
from sdxs.lessons.points import points
from sdxs.store.engine import Db, Engine, Row, now
from sdxs.store.rates import COUNTED, Change, Rate, compare, rate

LONGEST_EDIT = 500  # characters
_BATCH = 300  # sessions
_GROUPED_AT_ONCE = 3_000  # corrections. With more, a page shows the groups that the background last made
_RATED_AT_ONCE = 5_000  # sessions. With more, it shows the rates that the background last worked out
_LEAST_REST, _REST_FACTOR = 2.0, 10  # seconds, and times as long as the background's last round took
_SOURCES = 20  # sessions that an edited line is kept for
_UNIQUE = 160  # characters of a claim and its correction, which two conversations do not share by chance
_MARKER = "SELECT count(*) AS n, sum(revision) AS total FROM sessions"
_REJECTED = f"id IN (SELECT session_id FROM exchanges WHERE rejected AND {COUNTED})"
# A fork that has its own id is known by the opening that it shares.
_OPENING = "CASE WHEN dated THEN md5(CAST(started_at AS TEXT) || title) ELSE id END AS opening"
_REJECTIONS = f"""SELECT e.*, s.title FROM (
        SELECT session_id, idx, incident_id, time, project, trigger, quote, said FROM exchanges
        WHERE session_id IN ? AND rejected AND {COUNTED}
    ) AS e JOIN sessions s ON s.id = e.session_id ORDER BY e.session_id, e.idx"""
_CITED = """CASE WHEN rejected THEN CAST(idx AS TEXT) || ' ' || session_id END
    IN (SELECT unnest(string_to_array(?, chr(31))))"""
_points = lru_cache(maxsize=2_000)(points)  # a live session's rejections are read again as it grows


class Effect(NamedTuple):
    before: Rate
    after: Rate
    change: Change


class Lessons:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._index = Index()
        self._noting, self._working = threading.Lock(), threading.Lock()
        self._marker: Row = {}
        self._wanted = False  # until someone asks, only the latest sessions are read
        self._effects: dict[str, tuple[datetime, object, Effect]] = {}
        self._rests_until = 0.0

    def current(self) -> list[Lesson]:
        """Exact as of this call, however long that takes."""
        self._wanted = True
        decisions = self._note_changes()
        with self._working:
            while self._read_some():
                pass
            self._index.regroup(decisions)
        return self._index.lessons(decisions)

    def at_hand(self) -> tuple[list[Lesson], bool]:
        """For a page: the lessons without a long wait, and whether the background is still catching up."""
        self._wanted = True
        decisions = self._read_latest()
        return self._index.lessons(decisions), self._index.is_behind(decisions)

    def step(self) -> bool:
        """A piece of the background's work. Gives whether there is more."""
        if (started := time.monotonic()) < self._rests_until:
            return False
        self._forget_orphans()
        if not self._wanted:
            if not self._marker:
                self._read_latest()
            self._rests_until = started + _LEAST_REST
            return False
        with self._working:
            if self._read_some():
                return True
        decisions = self._note_changes()
        with self._working:
            if self._read_some() and self._index.unread(1):
                return True
            self._index.regroup(decisions)
        for lesson in self._index.lessons(decisions):
            self.effect(lesson)
        self._rests_until = time.monotonic() + max(_LEAST_REST, _REST_FACTOR * (time.monotonic() - started))
        return False

    def adopt(self, lesson: Lesson, when: datetime | None = None) -> None:
        """With no time given, it is adopted now, unless it has been already."""
        with self._engine.write("lessons") as db:
            adopted = when or _stored(db, lesson).adopted or now()
            _change(db, lesson.id, _stored(db, lesson), adopted=adopted)

    def unadopt(self, lesson: Lesson) -> None:
        self._decide(lesson, adopted=None)

    def hide(self, lesson: Lesson, hidden: bool = True) -> None:
        self._decide(lesson, hidden=hidden)

    def word(self, lesson: Lesson, wording: Wording | None) -> None:
        """None goes back to the people's words."""
        self._decide(lesson, wording=wording)

    def edit(self, lesson: Lesson, text: str, author: str) -> None:
        if len(text := " ".join(text.split())) > LONGEST_EDIT:
            raise InputError(f"a line may have up to {LONGEST_EDIT} characters")
        if text != lesson.wording.text:
            sessions = sorted({one.session_id for one in lesson.examples(_SOURCES)})
            self.word(
                lesson, Wording(text=text, by="edited", author=author, sessions=sessions) if text else None
            )

    def effect(self, lesson: Lesson, exact: bool = True) -> Effect | None:
        """Its rate before it was adopted, and since. Unless `exact`, a large store gives the last known."""
        if not (adopted := lesson.decision.adopted) or (not exact and self._has_backlog()):
            return None
        cited = "\x1f".join(f"{one.index} {one.session_id}" for one in lesson.originals)
        basis, known = (self._marker, hash(cited)), self._effects.get(lesson.id)
        lenient = not exact and self._marker["n"] > _RATED_AT_ONCE
        if not (known and known[0] == adopted and (lenient or known[1] == basis)):
            with self._engine.read() as db:
                sides = (f"time {side} ? AND {COUNTED}" for side in ("<", ">="))
                before, after = (rate(db, _CITED, where, [cited, adopted]) for where in sides)
            known = self._effects[lesson.id] = adopted, basis, Effect(before, after, compare(after, before))
        return known[2]

    def report(self, lesson: Lesson) -> dict[str, Any]:
        before, after, change = self.effect(lesson) or (None, None, None)
        return {
            "id": lesson.id,
            "text": lesson.wording.text,
            "worded_by": lesson.wording.by,
            "incidents": lesson.incidents,
            "corrections": len(lesson.originals),
            "conversations": lesson.conversations,
            "projects": lesson.projects,
            "adopted": lesson.decision.adopted and lesson.decision.adopted.isoformat(),
            "before": before and _figures(before),
            "after": after and _figures(after),
            "change": change,
        }

    def _has_backlog(self) -> bool:
        """The latest sessions are read first, so until it is gone the older corrections are missing."""
        return len(self._index.unread(_BATCH + 1)) > _BATCH

    def _read_latest(self) -> dict[str, Decision]:
        decisions = self._note_changes()
        if not self._has_backlog() or not self._index.size():
            self._read_some()
            if self._index.size() <= _GROUPED_AT_ONCE:
                self._index.regroup(decisions)
        return decisions

    def _note_changes(self) -> dict[str, Decision]:
        with self._noting, self._engine.read() as db:
            [marker] = db.query(_MARKER)
            if marker != self._marker:
                self._index.expect(_stamps(db, max(self._index.revisions(), default=0)), whole=False)
                total = db.value(f"SELECT sum(revision) FROM sessions WHERE {_REJECTED}") or 0
                if total != sum(self._index.revisions()):  # one is gone, or was committed out of turn
                    self._index.expect(_stamps(db, 0), whole=True)
                self._marker = marker
            return _decisions(db)

    def _read_some(self) -> bool:
        if not (stamps := self._index.unread(_BATCH)):
            return False
        with self._engine.read() as db:
            rows = db.among(_REJECTIONS, stamps)
        found = defaultdict(list)
        for row in rows:
            if correction := _correction(row, stamps[row["session_id"]].family):
                found[correction.session_id].append(correction)
        for id, stamp in stamps.items():
            self._index.put(id, stamp, found[id])
        return True

    def _decide(self, lesson: Lesson, **changes: object) -> None:
        with self._engine.write("lessons") as db:
            _change(db, lesson.id, _stored(db, lesson), **changes)

    def _forget_orphans(self) -> None:
        with self._engine.read() as db:
            if not _orphaned(db):
                return
        with self._engine.write("lessons") as db:
            for id, decision in _orphaned(db).items():
                _change(db, id, decision, wording=None)


def _stored(db: Db, lesson: Lesson) -> Decision:
    body = db.value("SELECT body FROM lessons WHERE id = ?", lesson.id)
    blank = Decision(subject=lesson.decision.subject, line=lesson.decision.line)
    return Decision.model_validate_json(body) if body else blank


def _change(db: Db, id: str, old: Decision, **changes: object) -> None:
    if (new := old.model_copy(update=changes)) != old:
        db.query("DELETE FROM lessons WHERE id = ?", id)
        if new.adopted or new.hidden or new.wording:
            db.insert("lessons", [{"id": id, "body": new.model_dump_json()}])


def _decisions(db: Db) -> dict[str, Decision]:
    rows = db.query("SELECT id, body FROM lessons")
    return {row["id"]: Decision.model_validate_json(row["body"]) for row in rows}


def _orphaned(db: Db) -> dict[str, Decision]:
    """The judge's line goes with any session that it drew on, and an edited one with the last."""
    found = {}
    for id, decision in _decisions(db).items():
        if wording := decision.wording:
            left = len(db.among("SELECT id FROM sessions WHERE id IN ?", wording.sessions))
            if left < (len(wording.sessions) if wording.by == "judge" else 1):
                found[id] = decision
    return found


def _stamps(db: Db, since: int) -> dict[str, Stamp]:
    """Of the sessions that hold a rejection, and have a later revision than `since`."""
    linked = "parent_id IS NOT NULL OR id IN (SELECT parent_id FROM sessions)"
    kin = {
        row["id"]: row for row in db.query(f"SELECT id, parent_id, {_OPENING} FROM sessions WHERE {linked}")
    }

    def family(row: Row) -> str:
        seen = set()  # imported links may run in a circle
        while (above := kin.get(row["parent_id"])) and row["id"] not in seen:
            seen.add(row["id"])
            row = above
        return str(row["parent_id"] or row["opening"])

    sql = f"SELECT id, parent_id, revision, {_OPENING} FROM sessions WHERE revision > ? AND {_REJECTED}"
    latest = db.query(f"{sql} ORDER BY updated_at DESC", since)
    return {row["id"]: Stamp(row["revision"], family(row)) for row in latest}


def _correction(row: Row, family: str) -> Correction | None:
    """None where it could belong to no lesson."""
    said, claim = row["said"] or "", row["quote"] or ""
    made, denial = _points(said), unfixed(row["trigger"], claim, said)
    if not (made or denial):
        return None
    fingerprint = hash((said, claim, len(said + claim) < _UNIQUE and (row["time"] or row["title"])))
    where = row["session_id"], row["idx"], row["incident_id"] or "", row["time"], row["project"] or ""
    return Correction(*where, family, fingerprint, made, denial)


def _figures(found: Rate) -> dict[str, object]:
    return {
        name: getattr(found, name) for name in ("hits", "exchanges", "per_hundred", "low", "high", "enough")
    }
