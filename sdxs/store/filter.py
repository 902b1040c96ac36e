"""The filters of the lists and the export, as conditions in SQL."""

import re
from typing import Literal

from pydantic import ConfigDict, Field

from sdxs.protocol.archive import Severity, Status
from sdxs.protocol.record import Record, Time
from sdxs.protocol.results import HINDSIGHT, Outcome
from sdxs.protocol.terms import Dimension, State, Trigger
from sdxs.store.rows import tag_line
from sdxs.store.sessions import IMPORTED

_Values = list[object]
ListName = Literal["sessions", "incidents"]

INCIDENTS = """(
    SELECT i.*, coalesce(t.status, 'open') AS status, t.assignee, t.verdict, t.severity,
        coalesce(t.comments, 0) AS comments
    FROM incidents i LEFT JOIN triage t ON t.id = i.id
) AS i"""
NAMED = {name: f"coalesce(nullif({name}, ''), 'unknown')" for name in ("model", "source", "project")}
# Each rejection is a fault of its own, whatever its trigger, and so is each of a team's own rules.
FAULT = f"""trigger, coalesce(tool, ''), coalesce(model, ''), coalesce(rule_title, ''),
    CASE WHEN rule IN {HINDSIGHT!r} THEN id ELSE '' END"""
# Each note as it now stands.
NOTES = """(
    SELECT * FROM (
        SELECT session_id, incident, missed, tags, words,
            revision = max(revision) OVER (PARTITION BY session_id, id) AS stands
        FROM annotations
    ) AS revisions WHERE stands
) AS notes"""


class Filter(Record):
    """One set of filters for both lists and the export; its fields are the URL's parameters."""

    model_config = ConfigDict(extra="forbid")

    session: str | None = None
    search: str | None = Field(None, max_length=200)
    state: State | None = None
    annotated: bool | None = None
    model: str | None = None
    source: str | None = None
    project: str | None = None
    tag: str | None = None
    missed: bool | None = None  # someone marked a fault in it that no check found
    since: Time | None = None
    until: Time | None = None
    cause: Dimension | None = None
    trigger: Trigger | None = None
    rule: str | None = None
    tool: str | None = None
    outcome: Outcome | None = None
    status: Status | None = None
    assignee: str | None = None
    severity: Severity | None = None
    verdict: Literal["confirmed", "false_alarm", "disputed", "none"] | None = None
    imported: str | None = None  # an import's tag: the sessions that were in it
    like: str | None = None  # an incident's id: those with its trigger, tool and model

    def _equal(self, *names: str) -> list[tuple[str, _Values]]:
        return [(f"{name} = ?", [value]) for name in names if (value := getattr(self, name))]

    def _of_incident(self) -> list[tuple[str, _Values]]:
        terms = self._equal("cause", "trigger", "rule", "tool", "outcome", "status", "assignee", "severity")
        if self.like:
            terms.append((f"({FAULT}) IN (SELECT {FAULT} FROM incidents WHERE id = ?)", [self.like]))
        return terms + ([("coalesce(verdict, 'none') = ?", [self.verdict])] if self.verdict else [])

    def _of_both(self, id: str, time: str) -> list[tuple[str, _Values]]:
        terms = [(f"{NAMED[n]} = ?", [value]) for n in ("model", "source") if (value := getattr(self, n))]
        if self.project:
            terms.append((f"{id} IN (SELECT id FROM sessions WHERE {NAMED['project']} = ?)", [self.project]))
        if self.missed is not None:
            marked = f"SELECT session_id FROM {NOTES} WHERE missed"
            terms.append((f"{id} {'' if self.missed else 'NOT'} IN ({marked})", []))
        for condition, value in (
            (f"{id} =", self.session),
            (f"{time} >=", self.since),
            (f"{time} <", self.until),
        ):
            terms += [(f"{condition} ?", [value])] if value else []
        if self.imported:
            terms.append(
                (f"{id} IN (SELECT session_id FROM threads WHERE key = ?)", [IMPORTED + self.imported])
            )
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
            found = f"""(regexp_matches(quote, ?) OR regexp_matches(expected, ?)
                OR session_id IN (SELECT id FROM sessions WHERE incidents > 0 AND regexp_matches(title, ?))
                OR {_noted("regexp_matches(words, ?)")})"""
            terms.append((found, [self._pattern()] * 5))
        if self.tag:
            terms.append((_noted("strpos(tags, ?) > 0"), [tag_line(self.tag)] * 2))
        return _all(terms)

    def sessions(self) -> tuple[str, _Values]:
        """The condition on `sessions`. A filter of incidents picks the sessions that have such a one."""
        terms = self._equal("state") + self._of_both("id", "updated_at")
        if of_incident := self._of_incident():
            where, values = _all(of_incident)
            found = f"SELECT session_id FROM {INCIDENTS} WHERE {where}"
            if self.rule and len(of_incident) == 1:  # a rule that only warns opens no incident
                found += " UNION ALL SELECT session_id FROM answers WHERE strpos(' ' || rules || ' ', ?) > 0"
                values.append(f" {self.rule} ")
            terms.append((f"id IN ({found})", values))
        if self.tag:
            tagged = f"SELECT session_id FROM {NOTES} WHERE strpos(tags, ?) > 0"
            terms.append((f"id IN ({tagged})", [tag_line(self.tag)]))
        if self.search:
            patterns = self._fast_patterns()
            matches = " OR ".join(["regexp_matches(text, ?)"] * len(patterns))
            found = (
                # Kept apart from the join, the scan is twice as fast in DuckDB.
                f"WITH said AS MATERIALIZED (SELECT session_id FROM messages WHERE {matches}"
                f" UNION SELECT session_id FROM pieces WHERE {matches})"
                " SELECT session_id FROM said"
                " UNION ALL SELECT id FROM sessions WHERE id = ? OR regexp_matches(title, ?)"
                f" UNION ALL SELECT session_id FROM {NOTES} WHERE regexp_matches(words, ?)"
            )
            terms.append((f"id IN ({found})", [*patterns * 2, self.search.strip(), *[self._pattern()] * 2]))
        return _all(terms)

    def sessions_in(self, name: ListName) -> tuple[str, _Values]:
        """The condition on `sessions`, where the filters were set on the list of that name."""
        if name == "sessions":
            return self.sessions()
        where, values = self.incidents()
        return f"id IN (SELECT session_id FROM {INCIDENTS} WHERE {where})", values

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


def _noted(condition: str) -> str:
    """Incidents with such a note on them, or elsewhere in their session but not on another incident."""
    return f"""(id IN (SELECT incident FROM {NOTES} WHERE incident IS NOT NULL AND {condition})
        OR session_id IN (SELECT session_id FROM {NOTES} WHERE incident IS NULL AND {condition}))"""


def _all(terms: list[tuple[str, _Values]]) -> tuple[str, _Values]:
    return " AND ".join(sql for sql, _ in terms) or "TRUE", [v for _, values in terms for v in values]
