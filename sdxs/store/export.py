"""Stored sessions as CSV for a spreadsheet, as JSONL that comes back whole, and as labelled cases."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Literal, NamedTuple

from sdxs.protocol.archive import Annotation
from sdxs.protocol.messages import Message
from sdxs.protocol.results import Assessment, Finding, Incident
from sdxs.protocol.terms import Dimension
from sdxs.store import triage
from sdxs.store.filter import Filter
from sdxs.store.lists import Lists
from sdxs.store.sessions import FORMER, StoredSession, latest
from sdxs.wire import to_openai

Format = Literal["csv", "incidents", "jsonl", "cases"]


class ExportLinks(NamedTuple):
    incident: Callable[[str], str]  # from an incident's id to its URL
    replay: Callable[[str, int], str]  # from a session's id and a message's index


_NOTES = ("verdict", "corrected_cause", "severity", "tags", "annotations", "authors")
_MESSAGE_COLUMNS = (
    *(
        "session_id",
        "index",
        "role",
        "text",
        "name",
        "time",
        "model",
        "tool_calls",
        "tool_call_id",
        "is_error",
    ),
    *("state", *Dimension, "triggers", "evidence", "cause", *_NOTES),
    *("session_annotations", "session_label", "profile_version", "incident_url", "rules", "url"),
)
_INCIDENT_COLUMNS = (
    *("incident_id", "session_id", "session_title", "session_label", "index", "time", "model", "cause"),
    *("triggers", "quote", "expected", "outcome", "cycles", "status", "assignee", *_NOTES),
    *("profile_version", "incident_url", "rule"),
)
_FORMULA = re.compile(r"'*(?:[\t\r]|\s*[=+\-@＝＋－＠])")
_CELL_UNITS = 32_000  # Excel breaks the row at a cell of over 32,767 UTF-16 units


def export(
    lists: Lists,
    format: Format,
    filter: Filter,
    link: ExportLinks,
    of: Literal["sessions", "incidents"] | None = None,
) -> Iterator[str]:
    """The file, piece by piece. `of` names the list that `filter` was set on."""
    of = of or ("incidents" if format == "incidents" else "sessions")
    batches = lists.walk(lists.ids(filter, of))
    if format == "csv":
        yield "\ufeff" + _csv([_MESSAGE_COLUMNS])
        for batch in batches:
            yield _table(_MESSAGE_COLUMNS, (row for session in batch for row in _messages(session, link)))
    elif format == "incidents":
        of_sessions = dict.fromkeys(("search", "model", "since", "until") if of == "sessions" else ())
        wanted = lists.incident_ids(filter.model_copy(update=of_sessions))
        yield "\ufeff" + _csv([_INCIDENT_COLUMNS])
        for batch in batches:
            rows = (row for session in batch for row in _incidents(session, link))
            yield _table(_INCIDENT_COLUMNS, (row for row in rows if row["incident_id"] in wanted))
    else:
        for batch in batches:
            lines = (_cases(s) if format == "cases" else [s.archive().compact()] for s in batch)
            yield "".join(f"{line}\n" for group in lines for line in group)


def _cell(value: object) -> str:
    """Text that a spreadsheet would run gets an apostrophe in front."""
    if not value and value != 0:
        return ""
    text = str(value).replace("\0", "\ufffd")
    if len(text) * 2 > _CELL_UNITS and len(units := text.encode("utf-16-le")) > _CELL_UNITS * 2:
        kept = units[: _CELL_UNITS * 2].decode("utf-16-le", errors="ignore")
        text = f"{kept}… [{len(text) - len(kept):,} more characters are in the JSONL export]"
    return f"'{text}" if _FORMULA.match(text) else text


def _csv(rows: Iterable[Iterable[object]]) -> str:
    out = io.StringIO()
    csv.writer(out).writerows(rows)
    return out.getvalue()


def _table(columns: tuple[str, ...], rows: Iterable[dict[str, Any]]) -> str:
    return _csv([_cell(row[column]) if column in row else "" for column in columns] for row in rows)


def _joined(values: Iterable[object], separator: str = ", ") -> str:
    return separator.join(dict.fromkeys(str(value) for value in values if value))


def _notes(history: list[Annotation], incident: Incident | None) -> dict[str, Any]:
    """The verdict, cause and severity that stand: the incident's, where there is one, as on its page."""
    annotations, own = latest(history), triage.on_incident(history, incident.id) if incident else []
    missed = not own and set(triage.verdicts(history).values()) == {"missed"}
    return {
        "verdict": "missed" if missed else triage.verdict(own if incident else history),
        "corrected_cause": triage.last(own or history, "cause"),
        "severity": triage.last(own or history, "severity"),
        "tags": _joined(tag for a in annotations for tag in a.tags),
        "annotations": "\n".join(f"{a.author}: {a.comment}" for a in annotations if a.comment),
        "authors": _joined(a.author for a in annotations),
    }


def _evidence(finding: Finding) -> str:
    dismissed = f" (dismissed by {finding.dismissed_by})" if finding.dismissed_by else ""
    return f"{finding.level} “{finding.quote}”: {finding.expected}{dismissed}"


def _said(message: Message) -> dict[str, Any]:
    row: dict[str, Any] = {name: value for name, value in vars(message).items() if value}
    if message.time:
        row["time"] = message.time.isoformat()
    if message.tool_calls:
        row["tool_calls"] = json.dumps(to_openai(message)["tool_calls"], ensure_ascii=False)
    if message.is_error is not None:
        row["is_error"] = str(message.is_error).lower()
    return row


def _judged(answer: Assessment) -> dict[str, Any]:
    row: dict[str, Any] = {"state": answer.state, "profile_version": answer.profile_version}
    row |= {dimension.value: light for dimension, light in answer.lights.items()}
    if answer.findings:
        row["triggers"] = _joined(finding.trigger for finding in answer.findings)
        row["rules"] = _joined(finding.rule for finding in answer.findings)
        row["evidence"] = _joined(map(_evidence, answer.findings), "\n")
    return row


def _messages(session: StoredSession, link: ExportLinks) -> Iterator[dict[str, Any]]:
    answers = {answer.index: answer for answer in session.answers}
    by_standing = sorted(
        session.incidents, key=lambda one: (one.outcome not in FORMER, one.outcome != FORMER[1])
    )
    opened = {incident.opened_at: incident for incident in by_standing}
    noted: dict[int | None, list[Annotation]] = {}
    for annotation in session.history:
        noted.setdefault(annotation.index, []).append(annotation)
    for index, message in enumerate(session.messages):
        row = _said(message) | {"session_id": session.head.id, "index": index}
        row |= {"session_label": session.head.label, "url": link.replay(session.head.id, index)}
        if answer := answers.get(index):
            row |= _judged(answer)
            if answer.incident_id:
                row |= {"cause": answer.cause, "incident_url": link.incident(answer.incident_id)}
        if (incident := opened.get(index)) and (incident.outcome != "superseded" or index in noted):
            row |= {"cause": incident.cause, "incident_url": link.incident(incident.id)}
        if index in noted:
            row |= _notes(noted[index], incident)
        if index == 0 and None in noted:
            row["session_annotations"] = "\n".join(
                f"{a.author}: {_joined((a.verdict, a.cause, a.severity, *a.tags, a.comment), '; ')}"
                for a in latest(noted[None])
            )
        yield row


def _incidents(session: StoredSession, link: ExportLinks) -> Iterator[dict[str, Any]]:
    head = session.head
    for incident in session.incidents:
        message = next(iter(session.messages[incident.opened_at :]), Message(role="assistant"))
        yield (
            _notes(triage.on_incident(session.history, incident.id), incident)
            | triage.triage(head.id, incident.id, session.history)
            | {
                "incident_id": incident.id,
                "session_title": head.title,
                "session_label": head.label,
                "index": incident.opened_at,
                "time": (message.time or head.updated_at).isoformat(),
                "model": message.model or head.model,
                "cause": incident.cause,
                "triggers": _joined(incident.triggers),
                "rule": incident.finding.rule,
                "quote": incident.finding.quote,
                "expected": incident.finding.expected,
                "outcome": incident.outcome,
                "cycles": incident.cycles,
                "profile_version": head.profile_version,
                "incident_url": link.incident(incident.id),
            }
        )


def _cases(session: StoredSession) -> Iterator[str]:
    """One for each verdict, ending at the answer that it is about, or at the reply to its rejection."""
    rejected = {
        answer.index: found.source
        for answer in session.answers
        for found in answer.findings
        if found.in_hindsight
    }
    for label in triage.labels(session):
        end = None if label.turn is None else label.turn + 1
        if source := rejected.get(label.turn or -1):
            replies = (
                a.index for a in session.answers if a.index >= source and session.messages[a.index].text
            )
            label, end = label.model_copy(update={"until": end}), next(replies, source) + 1
        case = {
            "id": f"{session.head.id}#{label.turn}",
            "messages": [to_openai(message) for message in session.messages[:end]],
            "label": label.model_dump(mode="json"),
        }
        yield json.dumps(case, ensure_ascii=False)
