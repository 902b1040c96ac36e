"""Lists of sessions and incidents: filtered, ordered and paged in SQL."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Generic, Literal, TypeVar

from sdxs.errors import NotFound
from sdxs.protocol.archive import Severity, Status
from sdxs.protocol.record import Record, Time
from sdxs.protocol.results import HINDSIGHT, Outcome, headline
from sdxs.protocol.story import FAULT_POINTS
from sdxs.protocol.terms import Dimension, Trigger
from sdxs.store import sessions
from sdxs.store.engine import Db, Engine, marks
from sdxs.store.filter import FAULT, INCIDENTS, NAMED, NOTES, Filter, ListName
from sdxs.store.sessions import FORMER, JOINED, SessionHead, StoredSession

_Item = TypeVar("_Item")
SessionOrder = Literal["time", "trouble"]

_ORDERS = {
    "time": "time DESC, session_id, opened_at",
    "rank": """CASE status WHEN 'open' THEN 0 WHEN 'acknowledged' THEN 1 ELSE 2 END,
        CASE severity WHEN 'critical' THEN 0 WHEN 'high' THEN 1 WHEN 'low' THEN 3 ELSE 2 END,
        CASE outcome WHEN 'safe_stop' THEN 0 WHEN 'open' THEN 1 WHEN 'left_behind' THEN 2 ELSE 3 END,
        least(repeats, 3) DESC, time DESC, session_id, opened_at""",
}


class SessionRow(SessionHead):
    missed: int = 0  # faults that people marked, and no check found
    handled: bool = False  # it has incidents, and the team has resolved them all


class IncidentRow(Record):
    id: str
    session_id: str
    opened_at: int
    time: Time
    cause: Dimension
    rule: str | None = None
    rule_title: str | None = None  # of a team's own rule
    trigger: Trigger
    tool: str | None
    model: str | None
    source: str
    quote: str
    expected: str
    evidence: str = ""  # the telling words of its source, such as the user's complaint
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
    dated: bool = True  # otherwise `time` is when it was stored
    alike: int = 1  # how many incidents it stands for in a list of faults

    @property
    def headline(self) -> str:
        return headline(self.rule, self.trigger, self.rule_title)

    @property
    def reported(self) -> bool:
        """Whether it rests on what was said after the answer."""
        return self.rule in HINDSIGHT


@dataclass(frozen=True)
class Page(Generic[_Item]):
    items: list[_Item]
    total: int


_NOT_STORED = ("evidence", "title", "label", "dated", "alike")
_COLUMNS = ", ".join(name for name in (*IncidentRow.__annotations__, "body") if name not in _NOT_STORED)


def incident_places(db: Db, ids: Iterable[str]) -> dict[str, str]:
    """The session of each incident, by the id that the incident has now."""
    ids = set(ids)
    sql = "SELECT id, session_id FROM incidents WHERE id IN ?"
    places = {row["id"]: row["session_id"] for row in db.among(sql, ids)}
    for id in sorted(ids - places.keys()):
        if not (rows := db.query("SELECT * FROM threads WHERE key = ?", JOINED + id)):
            raise NotFound(f"there is no incident {id[:100]!r}")
        places[rows[0]["body"]] = rows[0]["session_id"]
    return places


class Lists:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    def sessions(
        self, filter: Filter, limit: int = 50, offset: int = 0, order: SessionOrder = "time"
    ) -> Page[SessionRow]:
        """The latest first, or the worst. One whose incidents are all resolved follows the troubled rest."""
        where, values = filter.sessions()
        sql = f"""SELECT id, missed, handled, count(*) OVER () AS total,
                CASE WHEN handled THEN 1 ELSE trouble END + {FAULT_POINTS} * missed AS points
            FROM (
                SELECT id, trouble, updated_at, coalesce(marked, 0) AS missed,
                    coalesce(resolved = incidents, FALSE) AS handled
                FROM sessions LEFT JOIN (
                    SELECT session_id, count(*) AS marked FROM {NOTES} WHERE missed GROUP BY 1
                ) AS m ON m.session_id = id LEFT JOIN (
                    SELECT session_id, count(*) AS resolved FROM {INCIDENTS}
                    WHERE status = 'resolved' AND outcome NOT IN {FORMER!r} GROUP BY 1
                ) AS r ON r.session_id = id WHERE {where}
            ) AS s ORDER BY {"points DESC, " * (order == "trouble")}updated_at DESC, id LIMIT ? OFFSET ?"""
        with self._engine.read() as db:
            rows = db.query(sql, *values, limit, offset)
            heads = sessions.heads(db, [row["id"] for row in rows])
        items = [SessionRow(**dict(heads[r["id"]]) | r | {"trouble": r["points"]}) for r in rows]
        return Page(items, rows[0]["total"] if rows else 0)

    def incidents(
        self, filter: Filter, limit: int = 50, offset: int = 0, order: Literal["rank", "time"] = "rank"
    ) -> Page[IncidentRow]:
        """By rank: untouched before handled, then by severity, outcome, repeats and time."""
        return self._incidents(*filter.incidents(), limit, offset, order)

    def faults(self, filter: Filter, limit: int = 50, offset: int = 0) -> Page[IncidentRow]:
        """Incidents with one trigger, tool and model as one row: the first of them by rank."""
        where, values = filter.incidents()
        sql = f"""SELECT id, alike, count(*) OVER () AS total FROM (
                SELECT id, status, severity, outcome, repeats, time, session_id, opened_at,
                    count(*) OVER (PARTITION BY {FAULT}) AS alike,
                    row_number() OVER (PARTITION BY {FAULT} ORDER BY {_ORDERS["rank"]}) AS place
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
        """The commonest models, sources, projects, assignees and tags, to filter by."""
        columns = {name: (column, "sessions") for name, column in NAMED.items()} | {
            "assignee": ("assignee", "triage")
        }
        sql = (
            "SELECT {0} AS name FROM {1} WHERE {0} IS NOT NULL GROUP BY 1 ORDER BY count(*) DESC, 1 LIMIT 200"
        )
        with self._engine.read() as db:
            found = {name: [row["name"] for row in db.query(sql.format(*at))] for name, at in columns.items()}
            lines = [row["name"] for row in db.query(sql.format("tags", NOTES))]
        return found | {"tag": sorted({json.loads(line) for line in "".join(lines).split("\n") if line})}

    def incident(self, id: str) -> IncidentRow:
        with self._engine.read() as db:
            current = list(incident_places(db, [id]))
        for row in self._incidents("id = ?", [*current], 1, 0, "time").items:
            return row
        raise NotFound(f"there is no incident {id[:100]!r}")

    def sessions_of(self, incident_ids: Iterable[str]) -> list[str]:
        with self._engine.read() as db:
            return sorted(set(incident_places(db, incident_ids).values()))

    def _incidents(
        self, where: str, values: list[object], limit: int, offset: int, order: str
    ) -> Page[IncidentRow]:
        sql = f"SELECT {_COLUMNS} FROM {INCIDENTS} WHERE {where} ORDER BY {_ORDERS[order]} LIMIT ? OFFSET ?"
        with self._engine.read() as db:
            rows = db.query(sql, *values, limit, offset)
            total = db.value(f"SELECT count(*) FROM {INCIDENTS} WHERE {where}", *values)
            about = db.among(
                "SELECT id, title, label, dated FROM sessions WHERE id IN ?", {r["session_id"] for r in rows}
            )
        named = {row["id"]: row for row in about}
        for row in rows:
            row["evidence"] = json.loads(row.pop("body"))["finding"].get("evidence", "")
        return Page([IncidentRow(**named[row["session_id"]] | row) for row in rows], total)

    def ids(self, filter: Filter, of: ListName = "sessions", unread: bool = False) -> list[tuple[str, int]]:
        """The id and size of each session in the list of that name, in the order of their storing.

        With `unread`, only those with an exchange that the judge has not read.
        """
        where, values = filter.sessions_in(of)
        where += " AND judged < exchanges" * unread
        with self._engine.read() as db:
            rows = db.query(f"SELECT id, size FROM sessions WHERE {where} ORDER BY stored_at, id", *values)
        return [(row["id"], row["size"]) for row in rows]

    def incident_ids(self, filter: Filter) -> set[str]:
        where, values = filter.incidents()
        with self._engine.read() as db:
            return {row["id"] for row in db.query(f"SELECT id FROM {INCIDENTS} WHERE {where}", *values)}

    def walk(self, ids: list[tuple[str, int]]) -> Iterator[list[StoredSession]]:
        """Whole sessions, a few at a time, with no transaction left open in between."""
        for batch in sessions.batches(ids):
            with self._engine.read() as db:
                heads = sessions.heads(db, batch)
                loaded = sessions.load(db, [heads[id] for id in batch if id in heads])
            yield loaded
