"""Rates over exchanges: by time, by model and by the rejections before; and the exchanges behind each."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Literal

from pydantic import ConfigDict, Field

from sdxs.protocol.messages import Message
from sdxs.protocol.record import Record, Time
from sdxs.protocol.results import HINDSIGHT
from sdxs.protocol.speakers import own_words
from sdxs.store.engine import Db, Engine, Row, marks
from sdxs.store.filter import NAMED
from sdxs.store.lists import Page
from sdxs.store.rates import COUNTED, STAGED, Rate, rate, rates

Measure = Literal["wrong", "rejected", "proven"]
Group = Literal["model", "project", "source"]
LONGEST_RUN = 3  # and more
_HITS = {"wrong": "(rejected OR proven)", "rejected": "rejected", "proven": "proven"}
_SHOWN_CHARS = 4000  # of a request, in which the person's words may follow a harness's


class Scope(Record):
    """Which exchanges are counted or listed, as the URL has it. A time leaves the undated out."""

    model_config = ConfigDict(extra="forbid")

    since: Time | None = None
    until: Time | None = None
    model: str | None = None
    project: str | None = None
    source: str | None = None
    undated: bool | None = None
    run: int | None = Field(None, ge=0, le=LONGEST_RUN)  # those answered after so many rejections in a row
    only: Measure | None = None

    def where(self) -> tuple[str, list[object]]:
        given = {f"{column} = ?": getattr(self, name) for name, column in NAMED.items()} | {
            "time >= ?": self.since,
            "time < ?": self.until,
            "(time IS NULL) = ?": self.undated,
            f"answered AND least(run, {LONGEST_RUN}) = ?": self.run,
        }
        terms = {sql: value for sql, value in given.items() if value is not None}
        only = [_HITS[self.only]] if self.only else []
        return " AND ".join([*terms, *only, COUNTED]), list(terms.values())

    def within(self, **fields: object) -> "Scope":
        return self.model_copy(update=fields)


@dataclass(frozen=True)
class Dates:
    first: datetime | None
    last: datetime | None
    undated: int  # exchanges


class Trends:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    def staged(self) -> Literal["counted", "left_out"] | None:
        """What becomes of the examples and drills, if there are any."""
        sql = "SELECT EXISTS (SELECT 1 FROM exchanges WHERE {})"
        with self._engine.read() as db:
            if not db.value(sql.format(STAGED)):
                return None
            return "left_out" if db.value(sql.format(f"NOT {STAGED}")) else "counted"

    def dates(self, scope: Scope) -> Dates:
        where, values = scope.where()
        sql = f"""SELECT min(time) AS first, max(time) AS last, count(*) - count(time) AS undated
            FROM exchanges WHERE {where}"""
        with self._engine.read() as db:
            return Dates(**db.query(sql, *values)[0])

    def rate(self, scope: Scope, measure: Measure) -> Rate:
        with self._engine.read() as db:
            return rate(db, _HITS[measure], *scope.where())

    def periods(
        self, scope: Scope, measure: Measure, end: datetime, length: timedelta, count: int
    ) -> list[Rate]:
        """One for each of `count` periods, the latest first."""
        where, values = scope.within(since=end - count * length, until=end).where()
        ago = f"ceil(({end.timestamp()} - extract(epoch FROM time)) / {length.total_seconds()})"
        with self._engine.read() as db:
            found = rates(db, _HITS[measure], where, values, f"CAST({ago} AS INTEGER)")
        return [found.get(number, Rate()) for number in range(1, count + 1)]

    def by(self, scope: Scope, measure: Measure, group: Group) -> dict[str, Rate]:
        """The busiest first."""
        with self._engine.read() as db:
            found = rates(db, _HITS[measure], *scope.where(), NAMED[group])
        return dict(sorted(found.items(), key=lambda item: (-item[1].exchanges, item[0])))

    def after_rejections(self, scope: Scope) -> list[Rate]:
        """How often an answer that got a reaction is rejected, after 0, 1, 2 and more in a row."""
        where, values = scope.where()
        with self._engine.read() as db:
            found = rates(db, "rejected", f"answered AND {where}", values, f"least(run, {LONGEST_RUN})")
        return [found.get(run, Rate()) for run in range(LONGEST_RUN + 1)]

    def exchanges(self, scope: Scope, limit: int, offset: int = 0) -> Page[Row]:
        """The latest first, each with its `request`, and its session's `title` and `label`."""
        where, values = scope.where()
        sql = f"""SELECT *, rule IN {HINDSIGHT!r} AS reported FROM exchanges WHERE {where}
            ORDER BY time DESC NULLS LAST, session_id, idx LIMIT ? OFFSET ?"""
        with self._engine.read() as db:
            rows = db.query(sql, *values, limit, offset)
            total = db.value(f"SELECT count(*) FROM exchanges WHERE {where}", *values)
            return Page(_described(db, rows) if rows else [], total)


def _described(db: Db, rows: list[Row]) -> list[Row]:
    ids = {row["session_id"] for row in rows}
    sql = "SELECT id, title, label, stored_at FROM sessions WHERE id IN ?"
    heads = {head["id"]: head for head in db.among(sql, ids)}
    starts, times = {row["start"] for row in rows}, [head["stored_at"] for head in heads.values()]
    sql = f"""SELECT session_id, idx, substr(text, 1, {_SHOWN_CHARS}) AS text FROM messages
        WHERE session_id IN ? AND idx IN {marks(starts)} AND stored_at BETWEEN ? AND ?"""
    asked = {
        (one["session_id"], one["idx"]): own_words(Message(role="user", text=one["text"]))
        for one in db.among(sql, ids, *starts, min(times), max(times))
    }
    return [
        row | heads[row["session_id"]] | {"request": asked.get((row["session_id"], row["start"]), "")}
        for row in rows
    ]
