"""Lists of sessions and incidents: filtered, ordered and paged in SQL."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Generic, Literal, TypeVar

from pydantic import ConfigDict, Field

from sdxs.errors import NotFound
from sdxs.protocol.archive import Severity, Status
from sdxs.protocol.record import Record, Time
from sdxs.protocol.results import Outcome
from sdxs.protocol.terms import Dimension, State, Trigger
from sdxs.store import sessions
from sdxs.store.engine import Engine, marks
from sdxs.store.sessions import Head, Session

_Item = TypeVar("_Item")
_Values = list[object]
# In one batch. DuckDB scans the tables for each, so a long walk takes larger ones.
_WALK_MESSAGES = 5000, 25_000

INCIDENTS = """(
    SELECT i.*, coalesce(t.status, 'open') AS status, t.assignee, t.verdict, t.severity,
        coalesce(t.comments, 0) AS comments
    FROM incidents i LEFT JOIN triage t ON t.id = i.id
) AS i"""
NAMED = {name: f"coalesce(nullif({name}, ''), 'unknown')" for name in ("model", "source")}
_FAULT = "trigger, coalesce(tool, ''), coalesce(model, '')"
_ORDERS = {
    "time": "time DESC, session_id, opened_at",
    "rank": """CASE status WHEN 'open' THEN 0 WHEN 'acknowledged' THEN 1 ELSE 2 END,
        CASE severity WHEN 'critical' THEN 0 WHEN 'high' THEN 1 WHEN 'low' THEN 3 ELSE 2 END,
        CASE outcome WHEN 'safe_stop' THEN 0 WHEN 'open' THEN 1 WHEN 'left_behind' THEN 2 ELSE 3 END,
        time DESC, session_id, opened_at""",
}


class Filter(Record):
    """One set of filters for both lists and the export; its fields are the URL's parameters."""

    model_config = ConfigDict(extra="forbid")

    session: str | None = None
    search: str | None = Field(None, max_length=200)
    state: State | None = None
    annotated: bool | None = None
    model: str | None = None
    source: str | None = None
    since: Time | None = None
    until: Time | None = None
    cause: Dimension | None = None
    trigger: Trigger | None = None
    tool: str | None = None
    outcome: Outcome | None = None
    status: Status | None = None
    assignee: str | None = None
    severity: Severity | None = None
    verdict: Literal["confirmed", "false_alarm", "disputed", "none"] | None = None
    like: str | None = None  # an incident's id: those with its trigger, tool and model

    def _equal(self, *names: str) -> list[tuple[str, _Values]]:
        return [(f"{name} = ?", [value]) for name in names if (value := getattr(self, name))]

    def _of_incident(self) -> list[tuple[str, _Values]]:
        terms = self._equal("cause", "trigger", "tool", "outcome", "status", "assignee", "severity")
        if self.like:
            terms.append((f"({_FAULT}) IN (SELECT {_FAULT} FROM incidents WHERE id = ?)", [self.like]))
        return terms + ([("coalesce(verdict, 'none') = ?", [self.verdict])] if self.verdict else [])

    def _of_both(self, id: str, time: str) -> list[tuple[str, _Values]]:
        terms = [(f"{NAMED[name]} = ?", [value]) for name in NAMED if (value := getattr(self, name))]
        for condition, value in (
            (f"{id} =", self.session),
            (f"{time} >=", self.since),
            (f"{time} <", self.until),
        ):
            terms += [(f"{condition} ?", [value])] if value else []
        if self.annotated is not None:
            terms.append(
                (f"{id} {'' if self.annotated else 'NOT'} IN (SELECT session_id FROM annotations)", [])
            )
        return terms

    def incidents(self) -> tuple[str, _Values]:
        """The condition on `INCIDENTS`. Superseded ones show only when asked for."""
        terms = self._of_incident() + self._of_both("session_id", "time")
        if not self.outcome:
            terms.append(("outcome <> 'superseded'", []))
        if self.state:
            terms.append(("session_id IN (SELECT id FROM sessions WHERE state = ?)", [self.state]))
        if self.search:
            terms.append(("(regexp_matches(quote, ?) OR regexp_matches(expected, ?))", [self._pattern()] * 2))
        return _all(terms)

    def sessions(self) -> tuple[str, _Values]:
        """The condition on `sessions`. A filter of incidents picks the sessions that have such a one."""
        terms = self._equal("state") + self._of_both("id", "updated_at")
        if of_incident := self._of_incident():
            where, values = _all(of_incident)
            terms.append((f"id IN (SELECT session_id FROM {INCIDENTS} WHERE {where})", values))
        if self.search:
            patterns = self._fast_patterns()
            matches = " OR ".join(["regexp_matches(text, ?)"] * len(patterns))
            found = (
                # Kept apart from the join, the scan is twice as fast in DuckDB.
                f"WITH said AS MATERIALIZED (SELECT DISTINCT session_id FROM messages WHERE {matches})"
                " SELECT session_id FROM said"
                " UNION ALL SELECT id FROM sessions WHERE id = ? OR regexp_matches(title, ?)"
            )
            terms.append((f"id IN ({found})", [*patterns, self.search.strip(), self._pattern()]))
        return _all(terms)

    def _fast_patterns(self) -> list[str]:
        """DuckDB skips ahead to a pattern's first letter only if it is ASCII, or is given in one case."""
        pattern = self._pattern()
        if pattern.startswith("[") and not pattern[1].isascii():
            return [first + pattern[4:] for first in pattern[1:3]]
        return [pattern]

    def _pattern(self) -> str:
        """The search as plain text in either case, whatever the database's locale."""
        return "".join(
            f"[{c.lower()}{c.upper()}]"
            if len(c.lower() + c.upper()) == 2 and c.lower() != c.upper()
            else re.sub(r"[\\.^$|?*+()\[\]{}]", r"\\\g<0>", c)
            for c in (self.search or "").strip()
        )


def _all(terms: list[tuple[str, _Values]]) -> tuple[str, _Values]:
    return " AND ".join(sql for sql, _ in terms) or "TRUE", [v for _, values in terms for v in values]


class IncidentRow(Record):
    id: str
    session_id: str
    opened_at: int
    time: Time
    cause: Dimension
    trigger: Trigger
    tool: str | None
    model: str | None
    source: str
    quote: str
    expected: str
    outcome: Outcome
    cycles: int
    repeats: int
    status: Status
    assignee: str | None
    verdict: Literal["confirmed", "false_alarm", "disputed"] | None
    severity: Severity | None
    comments: int
    title: str = ""  # of its session
    label: str = ""
    alike: int = 1  # how many incidents it stands for in a list of faults


@dataclass(frozen=True)
class Page(Generic[_Item]):
    items: list[_Item]
    total: int


_COLUMNS = ", ".join(name for name in IncidentRow.__annotations__ if name not in ("title", "label", "alike"))


class Lists:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    def sessions(self, filter: Filter, limit: int = 50, offset: int = 0) -> Page[Head]:
        """Latest first."""
        where, values = filter.sessions()
        sql = f"""SELECT id, count(*) OVER () AS total FROM sessions WHERE {where}
            ORDER BY updated_at DESC, id LIMIT ? OFFSET ?"""
        with self._engine.read() as db:
            rows = db.query(sql, *values, limit, offset)
            heads = sessions.heads(db, [row["id"] for row in rows])
        return Page([heads[row["id"]] for row in rows], rows[0]["total"] if rows else 0)

    def incidents(
        self, filter: Filter, limit: int = 50, offset: int = 0, order: Literal["rank", "time"] = "rank"
    ) -> Page[IncidentRow]:
        """By rank: untouched before handled, then by severity, those that need a person, the latest."""
        return self._incidents(*filter.incidents(), limit, offset, order)

    def faults(self, filter: Filter, limit: int = 50, offset: int = 0) -> Page[IncidentRow]:
        """Incidents with one trigger, tool and model as one row: the first of them by rank."""
        where, values = filter.incidents()
        sql = f"""SELECT id, alike, count(*) OVER () AS total FROM (
                SELECT id, status, severity, outcome, time, session_id, opened_at,
                    count(*) OVER (PARTITION BY {_FAULT}) AS alike,
                    row_number() OVER (PARTITION BY {_FAULT} ORDER BY {_ORDERS["rank"]}) AS place
                FROM {INCIDENTS} WHERE {where}
            ) AS ranked WHERE place = 1 ORDER BY {_ORDERS["rank"]} LIMIT ? OFFSET ?"""
        with self._engine.read() as db:
            firsts = db.query(sql, *values, limit, offset)
        if not firsts:
            return Page([], 0)
        alike = {row["id"]: row["alike"] for row in firsts}
        rows = self._incidents(f"id IN {marks(alike)}", list(alike), limit, 0, "rank").items
        return Page([row.model_copy(update={"alike": alike[row.id]}) for row in rows], firsts[0]["total"])

    def choices(self) -> dict[str, list[str]]:
        """The commonest models, sources and assignees, to filter by."""
        columns = {name: (column, "sessions") for name, column in NAMED.items()} | {
            "assignee": ("assignee", "triage")
        }
        sql = (
            "SELECT {0} AS name FROM {1} WHERE {0} IS NOT NULL GROUP BY 1 ORDER BY count(*) DESC, 1 LIMIT 200"
        )
        with self._engine.read() as db:
            return {name: [row["name"] for row in db.query(sql.format(*at))] for name, at in columns.items()}

    def incident(self, id: str) -> IncidentRow:
        for row in self._incidents("id = ?", [id], 1, 0, "time").items:
            return row
        raise NotFound(f"there is no incident {id[:100]!r}")

    def _incidents(
        self, where: str, values: _Values, limit: int, offset: int, order: str
    ) -> Page[IncidentRow]:
        sql = f"SELECT {_COLUMNS} FROM {INCIDENTS} WHERE {where} ORDER BY {_ORDERS[order]} LIMIT ? OFFSET ?"
        with self._engine.read() as db:
            rows = db.query(sql, *values, limit, offset)
            total = db.value(f"SELECT count(*) FROM {INCIDENTS} WHERE {where}", *values)
            about = db.among(
                "SELECT id, title, label FROM sessions WHERE id IN ?", {r["session_id"] for r in rows}
            )
        named = {row["id"]: row for row in about}
        return Page([IncidentRow(**named[row["session_id"]] | row) for row in rows], total)

    def ids(self, filter: Filter, of: Literal["sessions", "incidents"] = "sessions") -> list[tuple[str, int]]:
        """The id and length of each session in the list of that name, in the order of their storing."""
        where, values = filter.sessions() if of == "sessions" else filter.incidents()
        if of == "incidents":
            where = f"id IN (SELECT session_id FROM {INCIDENTS} WHERE {where})"
        with self._engine.read() as db:
            rows = db.query(
                f"SELECT id, messages FROM sessions WHERE {where} ORDER BY stored_at, id", *values
            )
        return [(row["id"], row["messages"]) for row in rows]

    def incident_ids(self, filter: Filter) -> set[str]:
        where, values = filter.incidents()
        with self._engine.read() as db:
            return {row["id"] for row in db.query(f"SELECT id FROM {INCIDENTS} WHERE {where}", *values)}

    def walk(self, ids: list[tuple[str, int]]) -> Iterator[list[Session]]:
        """Whole sessions, a few at a time, with no transaction left open in between."""
        batch: list[str] = []
        least, most = _WALK_MESSAGES
        size, full = 0, min(max(sum(messages for _, messages in ids) // 40, least), most)
        for number, (id, messages) in enumerate(ids, 1):
            batch.append(id)
            size += messages + 5
            if size >= full or number == len(ids):
                with self._engine.read() as db:
                    heads = sessions.heads(db, batch)
                    loaded = sessions.load(db, [heads[id] for id in batch if id in heads])
                yield loaded
                batch, size = [], 0
