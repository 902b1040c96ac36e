"""Figures over many sessions."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Literal

from sdxs.store.engine import Engine, Row, now
from sdxs.store.lists import INCIDENTS, NAMED, Filter

Unit = Literal["hour", "day", "month"]
_REAL = "outcome NOT IN ('dismissed', 'superseded')"


@dataclass(frozen=True)
class Series:
    """Incidents over time. Each row has the `start` of its unit by the viewer's clock, a `name` and `n`."""

    unit: Unit
    rows: list[Row]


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

    def series(self, filter: Filter, by: Literal["cause", "model"], utc_offset: timedelta) -> Series:
        where, values = filter.incidents()
        sql = f"SELECT min(time) AS earliest, max(time) AS latest FROM {INCIDENTS} WHERE {where}"
        ends = self._query(sql, *values)[0]
        span = (ends["latest"] or now()) - (filter.since or ends["earliest"] or now())
        unit: Unit = (
            "hour" if span <= timedelta(days=2) else "day" if span <= timedelta(days=120) else "month"
        )
        local = f"time + INTERVAL '{int(utc_offset.total_seconds())} seconds'"
        sql = f"""SELECT date_trunc('{unit}', {local}) AS start, {NAMED.get(by, by)} AS name, count(*) AS n
            FROM {INCIDENTS} WHERE {where} GROUP BY 1, 2 ORDER BY 1, 2"""
        return Series(unit, self._query(sql, *values))

    def rates(
        self, by: Literal["model", "source"], since: datetime | None = None, limit: int = 8
    ) -> list[Row]:
        """For the busiest: `name`, `answers`, `incidents`, `faults` (not dismissed) and `corrected`."""
        answers = "answers"
        if by == "source":
            answers = (
                """(SELECT a.time, s.source FROM answers a JOIN sessions s ON s.id = a.session_id) AS a"""
            )
        sql = f"""SELECT name, answers, coalesce(incidents, 0) AS incidents, coalesce(faults, 0) AS faults,
                coalesce(corrected, 0) AS corrected
            FROM (
                SELECT {NAMED[by]} AS name, sum(n) AS answers
                FROM (SELECT {by}, count(*) AS n FROM {answers} WHERE time >= ? GROUP BY 1) AS raw GROUP BY 1
            ) AS answered LEFT JOIN (
                SELECT {NAMED[by]} AS name, count(*) AS incidents, count(*) FILTER (WHERE {_REAL}) AS faults,
                    count(*) FILTER (WHERE outcome = 'corrected') AS corrected
                FROM incidents WHERE time >= ? AND outcome <> 'superseded' GROUP BY 1
            ) AS failed USING (name) ORDER BY answers DESC, name LIMIT ?"""
        start = since or datetime.min.replace(tzinfo=UTC)
        return [row | {"answers": int(row["answers"])} for row in self._query(sql, start, start, limit)]

    def precision(self) -> list[Row]:
        """For each trigger: its incidents, and how many of them operators confirmed or called false."""
        return self._query(
            f"""SELECT trigger, count(*) AS incidents,
                count(*) FILTER (WHERE verdict = 'confirmed') AS confirmed,
                count(*) FILTER (WHERE verdict = 'false_alarm') AS false_alarms
            FROM {INCIDENTS} WHERE outcome <> 'superseded' GROUP BY trigger"""
        )
