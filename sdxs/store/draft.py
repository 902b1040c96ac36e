"""A session being changed, and what the change comes to. Nothing here touches a database."""

import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass, field
from datetime import timedelta
from itertools import takewhile

from sdxs.checks import catalog
from sdxs.identity import chain
from sdxs.masking import masked
from sdxs.monitor import Monitor, assess
from sdxs.protocol.events import Action, Event, read_by_judge
from sdxs.protocol.messages import Message
from sdxs.protocol.profile import Profile
from sdxs.protocol.results import Incident
from sdxs.protocol.story import Exchange, story, trouble
from sdxs.protocol.terms import State
from sdxs.protocol.titles import title_of
from sdxs.store import rows
from sdxs.store.engine import Row, now
from sdxs.store.merging import Pair, Places, align, completes, moved_action, moved_incident, placed
from sdxs.store.sessions import FORMER, SessionHead, StoredSession

RECENT = timedelta(minutes=30)  # an older answer is history, and alerts nobody


@dataclass
class Change:
    base: int  # the revision that it was made from
    head: SessionHead
    cuts: dict[str, int] = field(default_factory=dict)  # by table: the index from which stored rows go
    rows: dict[str, list[Row]] = field(default_factory=dict)
    notices: list[Row] = field(default_factory=list)  # what a webhook may be told
    moves: dict[str, Places] = field(default_factory=dict)  # by session: where its notes go in this one
    joined: dict[str, str] = field(default_factory=dict)  # incidents that turned out to be others
    gone: list[str] = field(default_factory=list)  # incidents whose message was withdrawn
    review_from: int | None = None  # the first message that the cascade has yet to see
    replies: list[int] = field(default_factory=list)  # of the exchanges that it ends, or adds a reaction to


class Draft:
    """A stored message is never taken out, but by the fragments that alone made the session, or by its log.

    Where a message moves, its incidents, actions and notes move with it, and an incident keeps its id.
    """

    def __init__(self, stored: StoredSession, profile: Profile) -> None:
        self.head = stored.head
        self._events = list(stored.events)
        self._incidents = {incident.id: incident for incident in stored.incidents}
        self._assess(stored.messages, profile)
        self._rebase(self._story())
        made_by = self.head.profile_version, self.head.detector_version
        self._reassessed = made_by != (profile.version, catalog.version())

    def _story(self) -> list[Exchange]:
        return story(self.monitor.spans.answered, self.monitor.answers)

    def _rebase(self, exchanges: list[Exchange]) -> None:
        self._exchanges, self._origin = exchanges, (self.head.project, self.head.source)
        self._kept = len(self.monitor.messages)  # messages that are stored as they stand
        self._answers = list(self.monitor.answers)
        self._kept_events = len(self._events)
        self._written = dict(self._incidents) if self.head.revision else {}
        self._moves: dict[str, Places] = {}
        self._joined: dict[str, str] = {}
        self._reassessed = self._events_cut = self._assembled = False

    def _assess(self, messages: Sequence[Message], profile: Profile) -> None:
        answers = {index for index, message in enumerate(messages) if message.role == "assistant"}
        events = [event for event in self._events if event.index in answers]
        self.monitor: Monitor = assess(messages, profile, self.head.id, events, self._incidents)
        self.size = sum(map(size_of, messages))

    @property
    def events(self) -> Sequence[Event]:
        return self._events

    def append(self, messages: Iterable[Message]) -> None:
        for message in messages:
            self.monitor.observe(message)
            self.size += size_of(message)
            self._assembled = False

    def merge(self, arrived: Sequence[Message], start: int = 0) -> list[int]:
        """Add those of `arrived` that are not among the messages from `start` on. Gives the place of each."""
        if not (stored := self.monitor.messages[start:]):
            self.append(arrived)
            return list(range(start, start + len(arrived)))
        merged, pairs = self.monitor.messages[:start], align(stored, arrived)
        for old, new in pairs:
            newer = new is not None and (old is None or completes(stored[old], arrived[new]))
            merged.append(arrived[new or 0] if newer else stored[old or 0])
        self._rewrite(merged, [*range(start), *placed(pairs, 0, start)])
        return placed(pairs, 1, start)

    def assemble(self, built: Sequence[Message], noted: Callable[[], set[int]]) -> None:
        """Take what the fragments now give. It may lack a step that turned out to be a sub-agent's own."""
        stored = self.monitor.messages
        same = next(
            (n for n, pair in enumerate(zip(stored, built, strict=False)) if pair[0] != pair[1]), None
        )
        same = min(len(stored), len(built)) if same is None else same
        arrived = masked(tuple(built[same:]))
        if stored and self.head.assembled != self.head.digest:
            self.merge(arrived, same)
            self._assembled = self.monitor.messages[same:] == list(arrived)
            return
        pairs = align(stored[same:], arrived, reorder=True)
        if any(new is None for _, new in pairs):
            kept = noted() | {event.index for event in self._events if isinstance(event, Action)}
            pairs = [(old, new) for old, new in pairs if new is not None or same + (old or 0) in kept]
        merged = [*stored[:same], *(stored[same + (a or 0)] if b is None else arrived[b] for a, b in pairs)]
        places = {same + old: place for place, (old, _) in enumerate(pairs, same) if old is not None}
        self._rewrite(merged, [*range(same), *map(places.get, range(same, len(stored)))])
        self._assembled = len(merged) == len(built)

    def retell(self, arrived: Sequence[Message], pairs: Sequence[Pair], gone: set[int]) -> None:
        """Take a new reading of the session's log. What it has no more goes, unless a person acted on it."""
        stored = self.monitor.messages
        gone = gone - {event.index for event in self._events if isinstance(event, Action)}
        pairs = [(old, new) for old, new in pairs if old not in gone]
        merged = []
        for old, new in pairs:
            newer = new is not None and (old is None or not completes(arrived[new], stored[old]))
            merged.append(arrived[new or 0] if newer else stored[old or 0])
        places = {old: place for place, (old, _) in enumerate(pairs)}
        self._rewrite(merged, list(map(places.get, range(len(stored)))))

    def describe(self, details: dict[str, str]) -> None:
        self.head = self.head.model_copy(update=details)

    def absorb(self, other: StoredSession) -> None:
        """Take over a provisional session, with its incidents and all that people did to it."""
        noted = {note.index for note in other.history} | {
            e.index for e in other.events if isinstance(e, Action)
        }
        alone = other.head.assembled == other.head.digest
        pairs = align(self.monitor.messages, other.messages)
        places: Places = [pairs[place][0] for place in placed(pairs, 1)]
        if any(place is None and (index in noted or not alone) for index, place in enumerate(places)):
            places = self.merge(other.messages)
        self._moves[other.head.id] = places
        self._events += _moved_actions(other.events, places)
        for incident in filter(None, (moved_incident(incident, places) for incident in other.incidents)):
            here = (one for one in self._incidents.values() if one.opened_at == incident.opened_at)
            if twin := next((one for one in here if one.finding.is_like(incident.finding)), None):
                self._joined[incident.id] = twin.id
            else:
                self._incidents[incident.id] = incident
        if other.incidents or other.events:
            self._assess(self.monitor.messages, self.monitor.profile)

    def _rewrite(self, messages: Sequence[Message], places: Places) -> None:
        stored = self.monitor.messages
        pairs = enumerate(zip(stored, messages, strict=False))
        start = next(
            (n for n, (old, new) in pairs if places[n] != n or (old is not new and old != new)), len(messages)
        )
        if start >= len(stored):
            return self.append(messages[len(stored) :])
        self._moves.setdefault(self.head.id, range(self.head.messages))
        for id, earlier in self._moves.items():
            self._moves[id] = [None if index is None else places[index] for index in earlier]
        reviews = [event for event in self._events if not isinstance(event, Action) and event.index < start]
        self._events, self._kept_events, self._events_cut = (
            [*reviews, *_moved_actions(self._events, places)],
            0,
            True,
        )
        moved = filter(None, (moved_incident(incident, places) for incident in self._incidents.values()))
        self._incidents = {incident.id: incident for incident in moved}
        self._kept = min(self._kept, start)
        return self._assess(messages, self.monitor.profile)

    def apply(self, events: Sequence[Event]) -> None:
        if events:
            self.monitor.apply(*events)
            self._events += events

    def recheck(self) -> Change:
        """The change that writes every assessment anew. It is history, so it alerts nobody."""
        self._reassessed = True
        change = self.change()
        change.notices = []
        if self.monitor.profile.has_cascade:
            change.review_from = 0
        return change

    def change(self) -> Change:
        """What to write. The draft then stands as if that had been committed."""
        base, messages, answers = self.head, self.monitor.messages, self.monitor.answers
        exchanges = self._story()
        self.head = self._next_head(exchanges)
        gone = [id for id in self._written if id not in self._incidents]
        change = Change(base.revision, self.head, moves=self._moves, joined=self._joined, gone=gone)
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
        told = self._stored_exchanges(exchanges)
        if base.answers and (told < len(self._exchanges) or self._reassessed):
            change.cuts["exchanges"] = exchanges[told - 1].span.reply + 1 if told else 0
        if self._events_cut:
            change.cuts["events"] = 0
        if self.monitor.profile.has_cascade and answers and answers[-1].index >= self._kept:
            change.review_from = self._kept
        fresh = takewhile(lambda s: (s.reaction or s.reply) >= self._kept, reversed(self.monitor.exchanges))
        change.replies = sorted(span.reply for span in fresh)
        incidents = self._changed_incidents()
        change.notices = self._notices(incidents, grown=bool(base.revision))
        change.rows = {
            "messages": [
                rows.message(self.head, messages, index) for index in range(self._kept, len(messages))
            ],
            "answers": [rows.answer(self.head, messages, answer) for answer in answers[same:]],
            "exchanges": [rows.exchange(self.head, messages, exchange) for exchange in exchanges[told:]],
            "events": [
                rows.event(self.head, seq, self._events[seq])
                for seq in range(self._kept_events, len(self._events))
            ],
            "incidents": [rows.incident(self.head, messages, incident) for incident in incidents],
        }
        self._incidents |= {incident.id: incident for incident in incidents}
        self._rebase(exchanges)
        return change

    def _stored_exchanges(self, exchanges: list[Exchange]) -> int:
        """How many of them, from the first on, are stored as they stand."""
        if self._reassessed or self._origin != (self.head.project, self.head.source):
            return 0
        same = takewhile(lambda pair: pair[0] == pair[1], zip(self._exchanges, exchanges, strict=False))
        return sum((new.span.reaction or new.span.reply) < self._kept for _, new in same)

    def _next_head(self, exchanges: list[Exchange]) -> SessionHead:
        head, monitor = self.head, self.monitor
        appended = self._kept == head.messages
        new = monitor.messages[self._kept if appended else 0 :]
        before = head if appended else SessionHead(id="", started_at=now(), updated_at=now(), stored_at=now())
        times = [message.time for message in new if message.time]
        models = [message.model for message in new if message.model]
        last = monitor.latest
        done = any(event.kind == "done" and event.index == last.index for event in self._events)
        digest = [before.digest, *chain(new, before.digest)][-1]
        read = read_by_judge(self._events)
        return head.model_copy(
            update={
                "title": head.title or title_of(new),
                "state": last.state,
                "model": models[-1] if models else head.model,
                "done": done and last.state is State.STABLE,
                "messages": len(monitor.messages),
                "answers": len(monitor.answers),
                "incidents": len(monitor.incidents),
                "exchanges": len(monitor.exchanges),
                "judged": sum(span.reply in read for span in monitor.exchanges) if read else 0,
                **asdict(trouble(exchanges, monitor.incidents)),
                "dated": before.dated or bool(times),
                "input_tokens": before.input_tokens + sum(message.input_tokens or 0 for message in new),
                "output_tokens": before.output_tokens + sum(message.output_tokens or 0 for message in new),
                "started_at": min([head.started_at, *times]),
                "updated_at": max(times, default=now() if new else head.updated_at),
                "digest": digest,
                "size": self.size,
                "assembled": digest if self._assembled else head.assembled,
                "revision": max(time.time_ns(), head.revision + 1),
                "profile_version": monitor.profile.version,
                "detector_version": catalog.version(),
            }
        )

    def _changed_incidents(self) -> list[Incident]:
        """One that is no longer found stays, so that its link and annotations do."""
        current = {incident.id: incident for incident in self.monitor.incidents}
        for id, incident in self._incidents.items():
            if id not in current:
                dismissed = self.monitor.dismissed_by(incident.opened_at, incident.finding) is not None
                current[id] = incident.model_copy(update={"outcome": FORMER[not dismissed]})
        return [
            incident
            for id, incident in current.items()
            if incident is not self._written.get(id) and incident != self._written.get(id)
        ]

    def _notices(self, incidents: list[Incident], grown: bool) -> list[Row]:
        notices = []
        answers = self.monitor.answers if incidents else []
        known = {a.index: a.rejection.source or 0 for a in answers if a.rejection}  # when it came to light
        for incident in incidents:
            old = self._incidents.get(incident.id)
            if incident.outcome in FORMER or self.head.example:
                continue
            kinds = {"incident": incident.opened_at} if old is None else {}
            if incident.stop and not (old and old.stop):
                kinds["safe_stop"] = max((incident.opened_at, *incident.answers, *incident.attempts))
            for kind, index in kinds.items():
                index = known.get(index, index)
                at = self.monitor.messages[index].time
                if now() - at < RECENT if at else grown and index >= self._kept:
                    notices.append({"event": kind, "incident_id": incident.id})
        return notices


def size_of(message: Message) -> int:
    attached = (*(call.arguments for call in message.tool_calls), *(one.text for one in message.documents))
    return len(message.text) + sum(map(len, attached)) + sum(map(size_of, message.context)) + 200


def _moved_actions(events: Iterable[Event], places: Places) -> list[Action]:
    """A tier's review is not moved. It is made again, of the answer in its new context."""
    return list(filter(None, (moved_action(event, places) for event in events if isinstance(event, Action))))


def blank(id: str, **details: object) -> StoredSession:
    at = now()
    return StoredSession(
        SessionHead.model_validate({"id": id, "started_at": at, "updated_at": at, "stored_at": at, **details})
    )
