"""The rows in which a session's records are stored."""

import json
from collections.abc import Sequence
from datetime import datetime

from sdxs.protocol.archive import Annotation
from sdxs.protocol.events import Event
from sdxs.protocol.messages import Message
from sdxs.protocol.results import Assessment, Incident
from sdxs.protocol.speakers import own_words
from sdxs.protocol.story import Exchange, opening
from sdxs.store.engine import Row
from sdxs.store.sessions import FORMER, SessionHead

_SAID = 1000  # characters


def _at(head: SessionHead, messages: Sequence[Message], index: int) -> tuple[datetime, str | None]:
    """When a message was written, and by which model."""
    message = messages[index] if index < len(messages) else Message(role="assistant")
    return message.time or head.updated_at, message.model or head.model


def message(head: SessionHead, messages: Sequence[Message], index: int) -> Row:
    message = messages[index]
    apart = None if "\0" in message.text else {"text"}  # only JSON carries NUL in both engines
    return {
        "session_id": head.id,
        "idx": index,
        "role": message.role,
        "text": message.text,
        "body": message.model_dump_json(exclude_defaults=True, exclude=apart),
        "stored_at": head.stored_at,
    }


def answer(head: SessionHead, messages: Sequence[Message], answer: Assessment) -> Row:
    at, model = _at(head, messages, answer.index)
    unused = None if answer.incident_id else {"claims"}  # the honesty gate is a step of recovery
    return {
        "session_id": head.id,
        "idx": answer.index,
        "time": at,
        "model": model,
        "state": answer.state,
        "rules": " ".join(sorted({finding.rule for finding in answer.findings})) or None,
        "body": answer.model_dump_json(exclude_defaults=True, exclude=unused),
        "stored_at": head.stored_at,
    }


def exchange(head: SessionHead, messages: Sequence[Message], exchange: Exchange) -> Row:
    span = exchange.span
    own = messages[span.start : span.reply + 1]
    row: Row = {
        "session_id": head.id,
        "idx": span.reply,
        "start": opening(messages, span),
        "time": next((one.time for one in reversed(own) if one.time), None),
        "model": next((one.model for one in reversed(own) if one.model), head.model),
        "project": head.project,
        "source": head.source,
        "answered": span.reaction is not None,
        "run": exchange.run,
        "rejected": exchange.rejected,
        "proven": exchange.proven,
    } | dict.fromkeys(("incident_id", "rule", "trigger", "quote", "said"))
    for failed, finding in exchange.faults[:1]:
        said = finding.expected
        if finding.in_hindsight:
            at = span.reaction if finding.admitted else finding.source
            said = own_words(messages[at]) if at is not None else finding.source_quote
        row |= {"incident_id": failed.incident_id, "rule": finding.rule, "trigger": finding.trigger}
        row |= {"quote": finding.quote[:500], "said": said[:_SAID]}
    return row


def tag_line(tag: str) -> str:
    """A note's tags are such lines, so that one is found whole."""
    return f"\n{json.dumps(tag)}\n"


def annotation(session_id: str, note: Annotation) -> Row:
    return {
        "session_id": session_id,
        "id": note.id,
        "revision": note.revision,
        "time": note.time,
        "incident": note.incident,
        "missed": note.verdict == "missed",
        "tags": "".join(map(tag_line, note.tags)),
        "words": "\n".join((note.comment, *note.tags)),
        "body": note.model_dump_json(),
    }


def event(head: SessionHead, seq: int, event: Event) -> Row:
    return {
        "session_id": head.id,
        "seq": seq,
        "idx": event.index,
        "kind": event.kind,
        "body": event.compact(),
    }


def incident(head: SessionHead, messages: Sequence[Message], incident: Incident) -> Row:
    at, model = _at(head, messages, incident.opened_at)
    answers = seconds = None
    if incident.closed_at is not None and incident.outcome not in FORMER:
        since = messages[incident.opened_at : incident.closed_at + 1]
        answers = sum(message.role == "assistant" for message in since) - 1
        if since[0].time and since[-1].time:
            seconds = max(0.0, (since[-1].time - since[0].time).total_seconds())
    return {
        "session_id": head.id,
        "id": incident.id,
        "opened_at": incident.opened_at,
        "time": at,
        "cause": incident.cause,
        "rule": incident.finding.rule,
        "rule_title": incident.finding.title or None,
        "trigger": incident.finding.trigger,
        "tool": incident.finding.tool,
        "model": model,
        "source": head.source,
        "quote": incident.finding.quote[:500],
        "expected": incident.finding.expected[:500],
        "outcome": incident.outcome,
        "cycles": incident.cycles,
        "repeats": len(incident.answers),
        "recovery_answers": answers,
        "recovery_seconds": seconds,
        "body": incident.compact(),
    }
