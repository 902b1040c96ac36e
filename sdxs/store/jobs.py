"""Background work. It is queued in the transaction that causes it, and claimed through the database."""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, Literal
from uuid import uuid4

from sdxs.store.draft import Change
from sdxs.store.engine import Db, Engine, Row, marks, now

Kind = Literal["review", "judge", "alert", "assemble"]


@dataclass(frozen=True)
class Job:
    id: str
    session_id: str
    attempts: int
    body: dict[str, Any]


def row(kind: Kind, session_id: str, body: dict[str, Any]) -> Row:
    return {
        "session_id": session_id,
        "id": uuid4().hex,
        "kind": kind,
        "due_at": now(),
        "attempts": 0,
        "body": json.dumps(body),
    }


def follow(db: Db, changes: list[Change], judging: bool) -> None:
    """Queue the reviews and the alerts, one for each webhook, that these changes call for."""
    due = [change for change in changes if change.review_from is not None]
    rows = [row("review", c.head.id, {"from": c.review_from, "to": c.head.messages}) for c in due]
    if judging:
        real = (change for change in changes if change.replies and not change.head.example)
        rows += [row("judge", change.head.id, {"replies": change.replies}) for change in real]
    if notices := [(change.head.id, notice) for change in changes for notice in change.notices]:
        hooks = json.loads(db.value("SELECT body FROM options WHERE key = 'webhooks'") or "[]")
        rows += [row("alert", id, notice | {"hook": hook["id"]}) for id, notice in notices for hook in hooks]
    db.insert("jobs", rows)


class Jobs:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    def claim(self, kind: Kind, limit: int, seconds: float) -> list[Job]:
        """Jobs that are due. One not finished or postponed within `seconds` is due again."""
        due = "SELECT * FROM jobs WHERE kind = ? AND due_at <= ? ORDER BY due_at LIMIT ?"
        with self._engine.read() as db:
            if not db.query(due, kind, now(), 1):
                return []
        with self._engine.write(f"jobs {kind}") as db:
            rows = db.query(due, kind, now(), limit)
            jobs = [Job(r["id"], r["session_id"], r["attempts"] + 1, json.loads(r["body"])) for r in rows]
            _postpone(db, jobs, seconds, attempts=1)
        return jobs

    def add(self, kind: Kind, bodies: Mapping[str, dict[str, Any]]) -> None:
        """A job for each session, behind those that are due."""
        with self._engine.write() as db:
            db.insert("jobs", [row(kind, id, body) for id, body in bodies.items()])

    def requeue(self, job: Job, body: dict[str, Any]) -> None:
        """What is left of it goes to the back, unless it was cancelled meanwhile."""
        sql = "UPDATE jobs SET due_at = ?, attempts = 0, body = ? WHERE id = ?"
        with self._engine.write() as db:
            db.query(sql, now(), json.dumps(body), job.id)

    def cancel(self, kind: Kind) -> None:
        with self._engine.write(f"jobs {kind}") as db:
            db.query("DELETE FROM jobs WHERE kind = ?", kind)

    def waiting(self, kind: Kind, session_id: str | None = None) -> int:
        """How many sessions have such a job."""
        sql = """SELECT count(DISTINCT session_id) FROM jobs
            WHERE kind = ? AND session_id = coalesce(?, session_id)"""
        with self._engine.read() as db:
            return int(db.value(sql, kind, session_id))

    def release(self) -> None:
        """Make every job due, at a start where no other process can be holding one."""
        if not self._engine.shared and self.pending():
            with self._engine.write() as db:
                db.query("UPDATE jobs SET due_at = ? WHERE due_at > ?", now(), now())

    def postpone(self, jobs: Iterable[Job], seconds: float) -> None:
        with self._engine.write() as db:
            _postpone(db, jobs, seconds, attempts=0)

    def finish(self, jobs: Iterable[Job]) -> None:
        with self._engine.write() as db:
            db.among("DELETE FROM jobs WHERE id IN ?", [job.id for job in jobs])

    def pending(self) -> dict[str, int]:
        with self._engine.read() as db:
            return {r["kind"]: r["n"] for r in db.query("SELECT kind, count(*) AS n FROM jobs GROUP BY kind")}


def _postpone(db: Db, jobs: Iterable[Job], seconds: float, attempts: int) -> None:
    if ids := [job.id for job in jobs]:
        sql = f"UPDATE jobs SET due_at = ?, attempts = attempts + ? WHERE id IN {marks(ids)}"
        db.query(sql, now() + timedelta(seconds=seconds), attempts, *ids)
