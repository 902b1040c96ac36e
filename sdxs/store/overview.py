"""Figures over many sessions."""

from collections import Counter
from dataclasses import dataclass
from typing import Literal

from sdxs.store.engine import Engine, Row
from sdxs.store.filter import INCIDENTS, Filter, ListName


@dataclass(frozen=True)
class Coverage:
    judged: int
    exchanges: int  # that end in a reply


class Overview:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    def _query(self, sql: str, *values: object) -> list[Row]:
        with self._engine.read() as db:
            return db.query(sql, *values)

    def stats(self) -> dict[str, int]:
        row = self._query(
            """SELECT count(*) AS sessions, sum(answers) AS answers,
                (SELECT count(*) FROM incidents WHERE outcome <> 'superseded') AS incidents FROM sessions"""
        )[0]
        return {name: int(count or 0) for name, count in row.items()}

    def change_marker(self, session: str | None = None) -> tuple[object, ...]:
        """Differs whenever a session, or that one, has changed or been annotated."""
        by_id, by_session, values = (
            ("id = ?", "session_id = ?", [session] * 3) if session else ("TRUE", "TRUE", [])
        )
        sql = f"""SELECT count(*) AS n, max(revision) AS latest,
            (SELECT count(*) FROM annotations WHERE {by_session}) AS notes,
            (SELECT max(time) FROM annotations WHERE {by_session}) AS noted FROM sessions WHERE {by_id}"""
        return tuple(self._query(sql, *values)[0].values())

    def states(self, filter: Filter, troubled: bool = False) -> dict[str, int]:
        """With `troubled`, of the sessions in which something went wrong."""
        where, values = filter.sessions()
        where += " AND trouble > 0" * troubled
        rows = self._query(f"SELECT state, count(*) AS n FROM sessions WHERE {where} GROUP BY state", *values)
        return {row["state"]: row["n"] for row in rows}

    def coverage(self, filter: Filter, of: ListName = "sessions") -> Coverage:
        where, values = filter.sessions_in(of)
        sql = f"SELECT sum(judged) AS judged, sum(exchanges) AS exchanges FROM sessions WHERE {where}"
        return Coverage(*(int(count or 0) for count in self._query(sql, *values)[0].values()))

    def incidents(self, filter: Filter) -> list[Row]:
        """How many (`n`) there are of each `outcome` and `status`."""
        where, values = filter.incidents()
        sql = f"SELECT outcome, status, count(*) AS n FROM {INCIDENTS} WHERE {where} GROUP BY outcome, status"
        return self._query(sql, *values)

    def time_to_recover(self, filter: Filter) -> Row:
        """The median `answers` and `seconds` from a fault to its correction; None where nothing tells."""
        where, values = filter.incidents()
        sql = f"""SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY recovery_answers) AS answers,
                percentile_cont(0.5) WITHIN GROUP (ORDER BY recovery_seconds) AS seconds
            FROM {INCIDENTS} WHERE {where} AND outcome = 'corrected'"""
        return self._query(sql, *values)[0]

    def fired(self) -> Counter[str]:
        """On how many stored answers each rule has a finding."""
        counts = Counter[str]()
        for row in self._query(
            "SELECT rules, count(*) AS answers FROM answers WHERE rules <> '' GROUP BY rules"
        ):
            counts.update(dict.fromkeys(row["rules"].split(), row["answers"]))
        return counts

    def precision(self, by: Literal["trigger", "rule"] = "trigger") -> list[Row]:
        """For each `name`: its incidents, and how many of them operators confirmed or called false."""
        return self._query(
            f"""SELECT {by} AS name, count(*) AS incidents,
                count(*) FILTER (WHERE verdict = 'confirmed') AS confirmed,
                count(*) FILTER (WHERE verdict = 'false_alarm') AS false_alarms
            FROM {INCIDENTS} WHERE outcome <> 'superseded' OR verdict IS NOT NULL GROUP BY {by}"""
        )
