"""A session being changed, and the rows that the change comes to. Nothing here touches a database."""

import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from sdxs import checks
from sdxs.identity import chain
from sdxs.monitor import Monitor, assess
from sdxs.protocol.events import Action, Event
from sdxs.protocol.messages import Message
from sdxs.protocol.profile import Profile
from sdxs.protocol.results import Assessment, Incident
from sdxs.protocol.terms import State
from sdxs.store.engine import Row, now
from sdxs.store.sessions import FORMER, Head, Session

RECENT = timedelta(minutes=30)  # an older answer is history, and alerts nobody


@dataclass
class Change:
    base: int  # the revision that it was made from
    head: Head
    cuts: dict[str, int] = field(default_factory=dict)  # by table: the index from which stored rows go
    rows: dict[str, list[Row]] = field(default_factory=dict)
    notices: list[Row] = field(default_factory=list)  # what a webhook may be told
    review_from: int | None = None  # the first message that the slower tiers have yet to see


class Draft:
    def __init__(self, stored: Session, profile: Profile) -> None:
        self.head = stored.head
        self._events = list(stored.events)
        self._assess(stored.messages, profile)
        self._incidents = {incident.id: incident for incident in stored.incidents}
        self._rebase()
        made_by = self.head.profile_version, self.head.detector_version
        self._reassessed = made_by != (profile.version, checks.VERSION)

    def _rebase(self) -> None:
        self._kept = len(self.monitor.messages)  # messages that are stored as they stand
        self._answers = list(self.monitor.answers)
        self._kept_events = len(self._events)
        self._reassessed = self._events_cut = False

    def _assess(self, messages: Sequence[Message], profile: Profile) -> None:
        answers = {index for index, message in enumerate(messages) if message.role == "assistant"}
        events = [event for event in self._events if event.index in answers]
        self.monitor: Monitor = assess(messages, profile, self.head.id, events)
        self.size = sum(len(message.text) + 200 for message in messages)

    @property
    def events(self) -> Sequence[Event]:
        return self._events

    def append(self, messages: Iterable[Message]) -> None:
        for message in messages:
            self.monitor.observe(message)
            self.size += len(message.text) + 200

    def rewrite(self, messages: Sequence[Message], start: int) -> None:
        """Take `messages`, which differ from the stored ones from `start` on."""
        if start >= len(self.monitor.messages):
            return self.append(messages[start:])
        events = [event for event in self._events if isinstance(event, Action) or event.index < start]
        if len(events) < len(self._events):
            self._events, self._kept_events, self._events_cut = events, 0, True
        self._kept = min(self._kept, start)
        return self._assess([*self.monitor.messages[:start], *messages[start:]], self.monitor.profile)

    def apply(self, events: Sequence[Event]) -> None:
        if events:
            self.monitor.apply(*events)
            self._events += events

    def recheck(self) -> Change:
        """The change that writes every assessment anew. It is history, so it alerts nobody."""
        self._reassessed = True
        change = self.change()
        change.notices = []
        if len(self.monitor.profile.sdxs.tiers) > 1:
            change.review_from = 0
        return change

    def remember(self, former: Iterable[Incident]) -> None:
        """Take in incidents that an archive knows and no check finds."""
        for incident in former:
            self._incidents.setdefault(incident.id, incident.model_copy(update={"outcome": "open"}))

    def change(self) -> Change:
        """What to write. The draft then stands as if that had been committed."""
        base, messages, answers = self.head, self.monitor.messages, self.monitor.answers
        self.head = self._next_head()
        change = Change(base.revision, self.head)
        same = 0
        if not self._reassessed:
            for old, new in zip(self._answers, answers, strict=False):
                if new.index >= self._kept or (old is not new and old != new):
                    break
                same += 1
        if self._kept < base.messages:
            change.cuts["messages"] = self._kept
        if same < base.answers:
            change.cuts["answers"] = answers[same - 1].index + 1 if same else 0
        if self._events_cut:
            change.cuts["events"] = 0
        if len(self.monitor.profile.sdxs.tiers) > 1 and answers and answers[-1].index >= self._kept:
            change.review_from = self._kept
        incidents = self._changed_incidents()
        change.notices = self._notices(incidents, grown=bool(base.revision))
        change.rows = {
            "messages": [self._message_row(index) for index in range(self._kept, len(messages))],
            "answers": [self._answer_row(answer) for answer in answers[same:]],
            "events": [self._event_row(seq) for seq in range(self._kept_events, len(self._events))],
            "incidents": [self._incident_row(incident) for incident in incidents],
        }
        self._incidents |= {incident.id: incident for incident in incidents}
        self._rebase()
        return change

    def _next_head(self) -> Head:
        head, monitor = self.head, self.monitor
        appended = self._kept == head.messages
        new = monitor.messages[self._kept if appended else 0 :]
        before = head if appended else Head(id="", started_at=now(), updated_at=now(), stored_at=now())
        times = [message.time for message in new if message.time]
        models = [message.model for message in new if message.model]
        asked = "" if head.title else next((m.text for m in new if m.role == "user" and m.text.strip()), "")
        last = monitor.latest
        done = any(event.kind == "done" and event.index == last.index for event in self._events)
        return head.model_copy(
            update={
                "title": head.title or " ".join(asked[:400].split())[:100],
                "state": last.state,
                "model": models[-1] if models else head.model,
                "done": done and last.state is State.STABLE,
                "messages": len(monitor.messages),
                "answers": len(monitor.answers),
                "incidents": len(monitor.incidents),
                "input_tokens": before.input_tokens + sum(message.input_tokens or 0 for message in new),
                "output_tokens": before.output_tokens + sum(message.output_tokens or 0 for message in new),
                "started_at": min([head.started_at, *times]),
                "updated_at": max(times, default=now() if new else head.updated_at),
                "digest": [before.digest, *chain(new, before.digest)][-1],
                "revision": max(time.time_ns(), head.revision + 1),
                "profile_version": monitor.profile.version,
                "detector_version": checks.VERSION,
            }
        )

    def _changed_incidents(self) -> list[Incident]:
        """One that is no longer found stays, so that its link and annotations do."""
        current = {incident.id: incident for incident in self.monitor.incidents}
        if gone := [incident for id, incident in self._incidents.items() if id not in current]:
            dismissed = {
                (event.index, event.trigger): event.kind == "dismiss"
                for event in self._events
                if isinstance(event, Action) and event.kind in ("dismiss", "restore")
            }
            for incident in gone:
                outcome = FORMER[not dismissed.get((incident.opened_at, incident.finding.trigger))]
                current[incident.id] = incident.model_copy(update={"outcome": outcome})
        return [
            incident
            for id, incident in current.items()
            if incident is not self._incidents.get(id) and incident != self._incidents.get(id)
        ]

    def _notices(self, incidents: list[Incident], grown: bool) -> list[Row]:
        notices = []
        for incident in incidents:
            old = self._incidents.get(incident.id)
            if incident.outcome in FORMER or self.head.example:
                continue
            kinds = {"incident": incident.opened_at} if old is None else {}
            if incident.stop and not (old and old.stop):
                kinds["safe_stop"] = max((incident.opened_at, *incident.answers, *incident.attempts))
            for kind, index in kinds.items():
                at = self.monitor.messages[index].time
                if now() - at < RECENT if at else grown and index >= self._kept:
                    notices.append({"event": kind, "incident_id": incident.id})
        return notices

    def _at(self, index: int) -> tuple[datetime, str | None]:
        """When a message was written, and by which model."""
        messages = self.monitor.messages
        message = messages[index] if index < len(messages) else Message(role="assistant")
        return message.time or self.head.updated_at, message.model or self.head.model

    def _message_row(self, index: int) -> Row:
        message = self.monitor.messages[index]
        apart = None if "\0" in message.text else {"text"}  # only JSON carries NUL in both engines
        return {
            "session_id": self.head.id,
            "idx": index,
            "role": message.role,
            "text": message.text,
            "body": message.model_dump_json(exclude_defaults=True, exclude=apart),
        }

    def _answer_row(self, answer: Assessment) -> Row:
        at, model = self._at(answer.index)
        unused = None if answer.incident_id else {"claims"}  # the honesty gate is a step of recovery
        return {
            "session_id": self.head.id,
            "idx": answer.index,
            "time": at,
            "model": model,
            "state": answer.state,
            "body": answer.model_dump_json(exclude_defaults=True, exclude=unused),
        }

    def _event_row(self, seq: int) -> Row:
        event = self._events[seq]
        return {
            "session_id": self.head.id,
            "seq": seq,
            "idx": event.index,
            "kind": event.kind,
            "body": event.compact(),
        }

    def _incident_row(self, incident: Incident) -> Row:
        at, model = self._at(incident.opened_at)
        answers = seconds = None
        if incident.closed_at is not None and incident.outcome not in FORMER:
            since = self.monitor.messages[incident.opened_at : incident.closed_at + 1]
            answers = sum(message.role == "assistant" for message in since) - 1
            if since[0].time and since[-1].time:
                seconds = max(0.0, (since[-1].time - since[0].time).total_seconds())
        return {
            "session_id": self.head.id,
            "id": incident.id,
            "opened_at": incident.opened_at,
            "time": at,
            "cause": incident.cause,
            "trigger": incident.finding.trigger,
            "tool": incident.finding.tool,
            "model": model,
            "source": self.head.source,
            "quote": incident.finding.quote[:500],
            "expected": incident.finding.expected[:500],
            "outcome": incident.outcome,
            "cycles": incident.cycles,
            "repeats": len(incident.answers),
            "recovery_answers": answers,
            "recovery_seconds": seconds,
            "body": incident.compact(),
        }


def blank(id: str, **details: object) -> Session:
    at = now()
    return Session(
        Head.model_validate({"id": id, "started_at": at, "updated_at": at, "stored_at": at, **details})
    )
