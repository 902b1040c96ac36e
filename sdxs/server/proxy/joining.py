"""Puts each call into its session, within one transaction."""

from collections.abc import Iterable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import cached_property
from itertools import takewhile
from uuid import uuid4

from sdxs.chat import steps
from sdxs.chat.context import wording
from sdxs.chat.oracles import Oracle, consult, oracle
from sdxs.errors import InputError
from sdxs.identity import storable
from sdxs.masking import masked
from sdxs.monitor import Monitor
from sdxs.protocol.messages import Message
from sdxs.protocol.profile import OracleSpec, Profile
from sdxs.protocol.results import Assessment
from sdxs.protocol.terms import State
from sdxs.server.proxy.calls import Call
from sdxs.server.proxy.replies import Reply
from sdxs.server.proxy.views import View, digest, fingerprint
from sdxs.store.engine import now
from sdxs.store.threads import Mark, Threads
from sdxs.store.writer import Work
from sdxs.wire.values import word

_RETRY = timedelta(minutes=2)  # within which a refused opening that comes again is the same client's
_oracles: dict[str, list[Oracle]] = {}


@dataclass(frozen=True)
class Standing:
    """A session after an entry."""

    session: str
    latest: Assessment = field(default_factory=Assessment)
    step: Message | None = None  # the nudge that is due after a request, or the step after a reply
    limits: tuple[int, int] = (1, 1)  # of model calls and tokens in one turn
    calm: bool = False  # it is stable, and no slower tier will say otherwise


@dataclass(eq=False)
class Entry:
    """A call's history if it is not yet stored, then our step and the reply, if there are any."""

    call: Call
    reply: Reply | None = None  # None before the request is sent
    step: Message | None = None
    standing: Future[Standing | None] | None = None  # where the call waits for it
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
    def view(self) -> View:
        return self.call.view.plus(self.answer)

    @cached_property
    def leads(self) -> list[tuple[str, str, int]]:
        """The keys that may lead to its session, likeliest first, each with its kind and length."""
        call, view = self.call, self.call.view
        if call.previous:
            return [(digest("response", call.previous), "response", 0)]
        leads = []
        ends, last = view.ends[-3:], len(view.said)
        for length in sorted({*ends, *(end - 1 for end in ends), last - 1, last} - {0, -1}, reverse=True):
            leads += [(key, "history", length) for key in view.keys(length) if length in ends]
            leads.append((digest("asked", view.keys(length)[0]), "asked", length))
            if length in ends[-1:] and (tail := view.tail(length)):
                leads.append((tail, "tail", length))
        return leads

    @cached_property
    def keys(self) -> list[str]:
        """All that placing it looks up."""
        past = [f"past {self.call.view.digests[length]}" for length in self.call.view.ends[-3:]]
        return [*(key for key, _, _ in self.leads), *past, f"seen {self.view.digests[-1]}"]

    @property
    def root(self) -> str:
        """The same for calls that may be after the same session."""
        return f"thread {self.call.name or self.call.previous or self.call.view.digests[:2][-1]}"


class Joiner:
    def __init__(self, work: Work, entries: Sequence[Entry]) -> None:
        self._work = work
        self._threads = Threads(work.db, (key for e in entries if not e.call.session for key in e.keys))
        self._sessions: dict[Call, str] = {}
        work.afterwards.append(lambda _: self._threads.save())

    def place(self, entry: Entry, patient: bool) -> Standing | None:
        """None where it is `patient`, and another process may be about to store the call before it."""
        call = entry.call
        id, new = self._sessions.get(call, call.session), []
        details: dict[str, object] = {"source": "proxy"}
        if id:
            self._work.db.lock([id])
        else:
            if entry.answer and (id := self._threads.find(f"seen {entry.view.digests[-1]}", call.time) or ""):
                return Standing(id)  # the next request brought this answer in first
            id, mark = self._find(entry)
            known = 0 if call.previous or call.conversation else call.view.known(mark)
            ends = call.view.ends
            unseen = bool(ends) and known < ends[-1]
            if patient and (not id if call.previous else unseen):
                return None
            if not id:
                past = (self._threads.find(f"past {call.view.digests[n]}") for n in reversed(ends[-3:]))
                id, details["parent_id"] = uuid4().hex[:20], next(filter(None, past), None)
            if unseen:
                self._threads.keep(id, f"seen {call.view.digests[ends[-1]]}", call.time)
            new = list(_new(call, mark, known))
        self._sessions[call] = id
        draft = self._work.draft(id, **details)
        draft.append(masked(tuple(new)))
        if entry.answer:
            step = [entry.step] if entry.step else []
            draft.append(masked((*step, *_judged(entry.answer, draft.monitor))))
        self._move(id, entry)
        return _standing(id, entry, draft.monitor) if entry.standing else Standing(id)

    def _find(self, entry: Entry) -> tuple[str, Mark]:
        call, threads = entry.call, self._threads
        if name := call.name or call.conversation:
            id = storable(name)
            self._work.db.lock([id])
            return id, threads.mark(id) or View.of(
                self._work.draft(id, source="proxy").monitor.messages
            ).mark()
        for key, kind, length in entry.leads:
            opening = kind == "asked" and not any(end <= length for end in call.view.ends)
            if not (found := threads.find(key, call.time - _RETRY if opening else None)):
                continue
            self._work.db.lock([found])
            mark = threads.mark(found) or Mark()
            if kind == "tail" and not call.view.is_trimmed(mark, length):
                continue
            if opening and mark.digest != mark.asked and length == len(call.view.said):
                continue  # an opening that got some answer, and another user's that reads the same
            return found, mark
        return "", Mark()

    def _move(self, id: str, entry: Entry) -> None:
        """While a call is under way, no key leads to its session."""
        view, asked, answer = entry.view, entry.call.view, entry.answer
        whole = bool(answer) and not answer[-1].interrupted
        keys = []
        if ends := view.ends[-1:] if answer else []:
            keys += [*view.keys(ends[0]), view.tail(ends[0])]
            self._threads.keep(id, f"past {view.digests[ends[0]]}", entry.time)
        if entry.reply:
            if not whole:
                keys.append(digest("asked", asked.keys(len(asked.said))[0]))
            if entry.call.api == "responses" and entry.reply.ok:
                keys.append(digest("response", word(entry.reply.body.get("id")) or ""))
        if entry.call.previous and not whole:
            keys.append(digest("response", entry.call.previous))
        partial = not whole and any(message.text or message.tool_calls for message in answer)
        mark = view.mark("" if whole else asked.digests[-1], partial)
        self._threads.move(id, mark, list(filter(None, keys)), entry.time)


def _new(call: Call, mark: Mark, known: int) -> Iterable[Message]:
    """The messages that the session lacks. Those before the last answer were not written just now."""
    view, position = call.view, 0
    if (call.previous or call.conversation) and mark.asked == view.digests[-1]:
        known = len(view.said)  # the same input again, after a failure
    answered = max(view.ends, default=0)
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


def _judged(answer: list[Message], monitor: Monitor) -> list[Message]:
    last = answer[-1]
    if last.role != "assistant" or last.tool_calls or last.interrupted or not monitor.profile.sdxs.oracles:
        return answer
    verdicts = consult(_oracles_of(monitor.profile), last.text, wording(monitor)["oracle"])
    return [*answer[:-1], last.model_copy(update={"oracles": verdicts})]


def _oracles_of(profile: Profile) -> list[Oracle]:
    """The caller's files are out of the proxy's reach. An oracle that cannot be built fails, and says why."""
    if profile.version not in _oracles:
        specs = [spec for spec in profile.sdxs.oracles if spec.kind != "file"]
        _oracles[profile.version] = [_built(spec) for spec in specs]
    return _oracles[profile.version]


def _built(spec: OracleSpec) -> Oracle:
    try:
        return oracle(spec)
    except InputError as error:
        reason = str(error)
        return oracle(lambda _: reason)


def _standing(id: str, entry: Entry, monitor: Monitor) -> Standing:
    if entry.reply:
        step = steps.next_step(monitor) if entry.call.mode == "auto" else None
    else:
        turn = takewhile(lambda message: message.role != "user", reversed(monitor.messages))
        step = None if any(message.step == "nudge" for message in turn) else steps.nudge(monitor)
    settings = monitor.profile.sdxs
    step = step and entry.call.own(step).model_copy(update={"time": now()})
    calm = monitor.state is State.STABLE and len(settings.tiers) == 1
    return Standing(id, monitor.latest, step, (settings.max_steps, settings.max_tokens), calm)
