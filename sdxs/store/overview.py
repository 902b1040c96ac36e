"""Figures over many sessions."""

from sdxs.store.engine import Engine, Row
from sdxs.store.lists import INCIDENTS, Filter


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

    def pulse(self, session: str | None = None) -> tuple[object, ...]:
        """Differs whenever a session, or that one, has changed or been annotated."""
        by_id, by_session, values = (
            ("id = ?", "session_id = ?", [session] * 2) if session else ("TRUE", "TRUE", [])
        )
        sql = f"""SELECT count(*) AS n, max(revision) AS latest,
            (SELECT count(*) FROM annotations WHERE {by_session}) AS notes FROM sessions WHERE {by_id}"""
        return tuple(self._query(sql, *values)[0].values())

    def states(self, filter: Filter) -> dict[str, int]:
        where, values = filter.sessions()
        rows = self._query(f"SELECT state, count(*) AS n FROM sessions WHERE {where} GROUP BY state", *values)
        return {row["state"]: row["n"] for row in rows}

    def precision(self) -> list[Row]:
        """For each trigger: its incidents, and how many of them operators confirmed or called false."""
        return self._query(
            f"""SELECT trigger, count(*) AS incidents,
                count(*) FILTER (WHERE verdict = 'confirmed') AS confirmed,
                count(*) FILTER (WHERE verdict = 'false_alarm') AS false_alarms
            FROM {INCIDENTS} WHERE outcome <> 'superseded' GROUP BY trigger"""
        )
