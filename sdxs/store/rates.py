"""How often something happens in a hundred exchanges, and whether that has changed.

Exchanges of one session go wrong together, so they say less than as many separate ones would. An interval is
therefore Wilson's, at 95%, for the number of separate exchanges that would vary as much as these sessions do.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import hypot, sqrt
from typing import Any, Literal

from sdxs.protocol.terms import DRILL_MODEL, EXAMPLES
from sdxs.store.engine import Db, Row

Change = Literal["better", "worse", "same", "unknown"]
LEAST_SESSIONS, LEAST_EXCHANGES = 5, 30
_LEAST_LIKENESS = 0.02  # the correlation within a session, where too few faults hide it
_SAME_POINTS, _SAME_SHARE = 2, 0.25  # "the same" rules out a change of more than either
# Examples and drills fail on purpose, so their exchanges count only until there is any other.
STAGED = f"(coalesce(source, '') = '{EXAMPLES}' OR coalesce(model, '') = '{DRILL_MODEL}')"
COUNTED = f"(NOT {STAGED} OR NOT EXISTS (SELECT 1 FROM exchanges WHERE NOT {STAGED}))"


@dataclass(frozen=True)
class Rate:
    hits: int = 0
    exchanges: int = 0
    sessions: int = 0
    low: float = 0.0
    high: float = 100.0

    @property
    def per_hundred(self) -> float:
        return 100 * self.hits / self.exchanges if self.exchanges else 0.0

    @property
    def enough(self) -> bool:
        return self.sessions >= LEAST_SESSIONS and self.exchanges >= LEAST_EXCHANGES


def rates(db: Db, hit: str, where: str, values: Sequence[object], by: str) -> dict[Any, Rate]:
    """For each value of the expression `by`. `values` are those of the conditions `hit` and `where`."""
    sql = f"""SELECT name, count(*) AS sessions, sum(hits) AS hits, sum(n) AS n,
            sum(hits * hits) AS hh, sum(hits * n) AS hn, sum(n * n) AS nn
        FROM (
            SELECT {by} AS name, count(*) FILTER (WHERE {hit}) AS hits, count(*) AS n
            FROM exchanges WHERE {where} GROUP BY 1, session_id
        ) AS each_session GROUP BY name"""
    return {row["name"]: _estimate(row) for row in db.query(sql, *values)}


def rate(db: Db, hit: str, where: str, values: Sequence[object]) -> Rate:
    return rates(db, hit, where, values, "1 + 0").get(1, Rate())


def compare(now: Rate, before: Rate) -> Change:
    """By Newcombe's interval for the difference. A lower rate is better."""
    if not (now.enough and before.enough):
        return "unknown"
    a, b = now.per_hundred, before.per_hundred
    low = a - b - hypot(a - now.low, before.high - b)
    high = a - b + hypot(now.high - a, b - before.low)
    if low > 0 or high < 0:
        return "worse" if low > 0 else "better"
    return "same" if max(-low, high) <= max(_SAME_POINTS, _SAME_SHARE * b) else "unknown"


def _estimate(row: Row) -> Rate:
    sessions, hits, n, hh, hn, nn = (int(row[name]) for name in ("sessions", "hits", "n", "hh", "hn", "nn"))
    if sessions < 2:
        return Rate(hits, n, sessions)
    share = hits / n
    spread = (hh - 2 * share * hn + share**2 * nn) * sessions / (sessions - 1)
    measured = spread / (n * share * (1 - share)) if 0 < hits < n else 0
    separate = n / max(measured, 1 + _LEAST_LIKENESS * (nn / n - 1))
    t = 1.96 + 2.4 / (sessions - 1) + 3.4 / (sessions - 1) ** 2  # Student's, within 1% from four sessions on
    middle = (share + t * t / (2 * separate)) / (1 + t * t / separate)
    half = t * sqrt(share * (1 - share) / separate + (t / (2 * separate)) ** 2) / (1 + t * t / separate)
    return Rate(hits, n, sessions, 100 * max(0, middle - half), 100 * min(1, middle + half))
