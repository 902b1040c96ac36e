"""Puts each call into its session, within one transaction."""

from collections.abc import Iterable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import cached_property
from itertools import takewhile
from uuid import uuid4

from sdxs.chat import steps
from sdxs.identity import storable
from sdxs.masking import masked
from sdxs.monitor import Monitor
from sdxs.protocol.messages import Message
from sdxs.protocol.profile import DEFAULT, Settings
from sdxs.protocol.results import Assessment
from sdxs.protocol.terms import State
from sdxs.server.proxy import thinking
from sdxs.server.proxy.calls import ProxyCall
from sdxs.server.proxy.history_digest import HistoryDigest, digest, fingerprint
from sdxs.server.proxy.replies import UpstreamReply
from sdxs.store.engine import now
from sdxs.store.merging import align
from sdxs.store.threads import HistoryMark, Threads
from sdxs.store.writer import UnitOfWork
from sdxs.wire.values import word

_RETRY = timedelta(minutes=2)  # within which a refused opening that comes again is the same client's


@dataclass(frozen=True)
class SessionStatus:
    """A session after an entry."""

    session: str
    latest: Assessment = field(default_factory=Assessment)
    step: Message | None = None  # the nudge or reset that is due after a request, or the step after a reply
    limits: Settings = field(default_factory=lambda: DEFAULT.sdxs)  # of its profile, for the turn's budget
    stable: bool = False  # it is stable, no slower tier will say otherwise, and no rejection stands


@dataclass(eq=False)
class PendingRecord:
    """A call's history if it is not yet stored, then our step and the reply, if there are any."""

    call: ProxyCall
    reply: UpstreamReply | None = None  # None before the request is sent
    step: Message | None = None
    dropped: Sequence[str] = ()  # the keys of the thinking that the provider refused in the client's history
    status: Future[SessionStatus | None] | None = None  # where the call waits for it
    time: datetime = field(default_factory=now)

    @property
    def size(self) -> int:
        return len(self.call.raw) + (len(self.reply.raw) if self.reply else 0) + 2000

    @cached_property
    def answer(self) -> list[Message]:
        call = self.call
        messages = self.reply.messages(self.time, word(call.body.get("model"))) if self.reply else []
        if messages and call.prefill:
            messages[0] = messages[0].model_copy(update={"text": call.prefill + messages[0].text})
        return messages

    @cached_property
    def history_digest(self) -> HistoryDigest:
        return self.call.history_digest.plus(self.answer)

    @property
    def repairs(self) -> thinking.Repairs:
        """What later requests need, for the thinking in them to be valid."""
        signed = thinking.keys([self.reply.body]) if self.step and self.reply else []
        nudge = self.step.text if self.step and self.step.step == "nudge" else ""
        return dict.fromkeys(self.dropped, "") | dict.fromkeys(signed, nudge)

    @cached_property
    def leads(self) -> list[tuple[str, str, int]]:
        """The keys that may lead to its session, likeliest first, each with its kind and length."""
        call, history_digest = self.call, self.call.history_digest
        if call.previous:
            return [(digest("response", call.previous), "response", 0)]
        leads = []
        ends, last = history_digest.ends[-3:], len(history_digest.said)
        for length in sorted({*ends, *(end - 1 for end in ends), last - 1, last} - {0, -1}, reverse=True):
            leads += [(key, "history", length) for key in history_digest.keys(length) if length in ends]
            leads.append((digest("asked", history_digest.keys(length)[0]), "asked", length))
            if length in ends[-1:] and (tail := history_digest.tail(length)):
                leads.append((tail, "tail", length))
        return leads

    @cached_property
    def keys(self) -> list[str]:
        """All that placing it looks up."""
        past = [
            f"past {self.call.history_digest.digests[length]}"
            for length in self.call.history_digest.ends[-3:]
        ]
        return [*(key for key, _, _ in self.leads), *past, f"seen {self.history_digest.digests[-1]}"]

    @property
    def root(self) -> str:
        """The same for calls that may be after the same session."""
        return f"thread {self.call.name or self.call.previous or self.call.history_digest.digests[:2][-1]}"


class SessionMatcher:
    def __init__(self, work: UnitOfWork, entries: Sequence[PendingRecord]) -> None:
        self._work = work
        self._threads = Threads(work.db, (key for e in entries if not e.call.session for key in e.keys))
        self._sessions: dict[ProxyCall, str] = {}
        work.afterwards.append(lambda _: self._threads.save())

    def place(self, entry: PendingRecord, patient: bool) -> SessionStatus | None:
        """None where it is `patient`, and another process may be about to store the call before it."""
        call = entry.call
        id, new = self._sessions.get(call, call.session), []
        details: dict[str, object] = {"source": "proxy"}
        if id:
            self._work.db.lock([id])
            mark = self._threads.mark(id) or HistoryMark()
        else:
            if entry.answer and (
                id := self._threads.find(f"seen {entry.history_digest.digests[-1]}", call.time) or ""
            ):
                return SessionStatus(id)  # the next request brought this answer in first
            id, mark = self._find(entry)
            known = 0 if call.previous or call.conversation else call.history_digest.known(mark)
            ends = call.history_digest.ends
            unseen = bool(ends) and known < ends[-1]
            if patient and (not id if call.previous else unseen):
                return None
            if not id:
                past = (
                    self._threads.find(f"past {call.history_digest.digests[n]}") for n in reversed(ends[-3:])
                )
                id, details["parent_id"] = uuid4().hex[:20], next(filter(None, past), None)
            if unseen:
                self._threads.keep(id, f"seen {call.history_digest.digests[ends[-1]]}", call.time)
            new = list(_new(call, mark, known))
        self._sessions[call] = id
        for key, repair in entry.repairs.items():
            self._threads.keep(id, key, entry.time, repair)
        draft = self._work.draft(id, **details)
        new += [*filter(None, [entry.step]), *entry.answer] if entry.answer else []
        count = len(draft.monitor.messages)
        seen, arrived = count if mark.stored is None else min(mark.stored, count), list(masked(tuple(new)))
        if seen == count or entry.step:
            draft.append(arrived)
        elif call.holds_history:
            draft.merge(_in_context(draft.monitor.messages, entry, arrived))
        else:
            draft.merge(arrived, seen)
        self._move(id, entry, seen + len(new))
        return _status(id, entry, draft.monitor) if entry.status else SessionStatus(id)

    def _find(self, entry: PendingRecord) -> tuple[str, HistoryMark]:
        call, threads = entry.call, self._threads
        if name := call.name or call.conversation:
            id = storable(name)
            self._work.db.lock([id])
            return id, threads.mark(id) or HistoryMark(stored=0)
        for key, kind, length in entry.leads:
            opening = kind == "asked" and not any(end <= length for end in call.history_digest.ends)
            if not (found := threads.find(key, call.time - _RETRY if opening else None)):
                continue
            self._work.db.lock([found])
            mark = threads.mark(found) or HistoryMark()
            if kind == "tail" and not call.history_digest.is_trimmed(mark, length):
                continue
            if opening and mark.digest != mark.asked and length == len(call.history_digest.said):
                continue  # an opening that got some answer, and another user's that reads the same
            return found, mark
        return "", HistoryMark()

    def _move(self, id: str, entry: PendingRecord, stored: int) -> None:
        """While a call is under way, no key leads to its session."""
        history_digest, asked, answer = entry.history_digest, entry.call.history_digest, entry.answer
        whole = bool(answer) and not answer[-1].interrupted
        keys = []
        if ends := history_digest.ends[-1:] if answer else []:
            keys += [*history_digest.keys(ends[0]), history_digest.tail(ends[0])]
            self._threads.keep(id, f"past {history_digest.digests[ends[0]]}", entry.time)
        if entry.reply:
            if not whole:
                keys.append(digest("asked", asked.keys(len(asked.said))[0]))
            if (entry.call.api == "responses" or entry.call.body.get("thread")) and entry.reply.ok:
                keys.append(digest("response", word(entry.reply.body.get("id")) or ""))
        if entry.call.previous and not whole:
            keys.append(digest("response", entry.call.previous))
        partial = not whole and any(message.text or message.tool_calls for message in answer)
        mark = history_digest.mark("" if whole else asked.digests[-1], partial).model_copy(
            update={"stored": stored}
        )
        self._threads.move(id, mark, list(filter(None, keys)), entry.time)


def _new(call: ProxyCall, mark: HistoryMark, known: int) -> Iterable[Message]:
    """The messages that the session lacks. Those before the last answer were not written just now."""
    history_digest, position = call.history_digest, 0
    if (call.previous or call.conversation) and mark.asked == history_digest.digests[-1]:
        known = len(history_digest.said)  # the same input again, after a failure
    answered = max(history_digest.ends, default=0)
    for message in call.history:
        if message.role != "system":
            position += 1
        if fingerprint(message) not in mark.system if message.role == "system" else position > known:
            if position > answered or not answered:
                yield message.model_copy(update={"time": call.time})
            elif message.role == "assistant" and call.mode == "auto":
                yield message.model_copy(update={"inherited": True})
            else:
                yield message


def _in_context(stored: list[Message], entry: PendingRecord, new: list[Message]) -> list[Message]:
    """The new messages, after what is stored of the history, which shows whether they are there already."""
    whole = masked((*entry.call.history, *entry.answer))
    fresh = {fingerprint(message): message for message in new}
    known = {index for old, index in align(stored, whole) if old is not None}
    return [
        message if index in known else fresh[fingerprint(message)]
        for index, message in enumerate(whole)
        if index in known or fingerprint(message) in fresh
    ]


def _status(id: str, entry: PendingRecord, monitor: Monitor) -> SessionStatus:
    if entry.reply:
        step = steps.next_step(monitor) if entry.call.mode == "auto" else None
    else:
        turn = takewhile(lambda message: message.role != "user", reversed(monitor.messages))
        step = None if any(message.step == "nudge" for message in turn) else steps.nudge(monitor)
        if entry.call.mode == "auto" and monitor.latest.rejection and entry.call.holds_history:
            step = steps.after_user(monitor, resent=True)
    settings = monitor.profile.sdxs
    step = step and entry.call.limit_to_request(step).model_copy(update={"time": now()})
    stable = monitor.state is State.STABLE and not monitor.latest.rejections and len(settings.tiers) == 1
    return SessionStatus(id, monitor.latest, step, settings, stable)
