"""Checks and stores calls in a thread of its own, in order and in batches."""

import logging
import math
import threading
import time
from collections import OrderedDict, deque
from datetime import datetime
from functools import partial

from prometheus_client import Counter

from sdxs import limits
from sdxs.errors import InputError, OutOfMemory, Unavailable
from sdxs.protocol.messages import Conversation
from sdxs.server import set_aside
from sdxs.server.proxy.calls import ProxyCall
from sdxs.server.proxy.history_digest import HistoryDigest
from sdxs.server.proxy.session_matching import PendingRecord, SessionMatcher, SessionStatus
from sdxs.server.proxy.thinking import Repairs
from sdxs.store import Store, threads
from sdxs.store.engine import now
from sdxs.store.writer import UnitOfWork

QUEUE_BYTES = 256 * limits.MB
_BATCH = 64
_STABLE_KEPT = 10_000
_RETRY_SECONDS = 1.0
_DRAIN_SECONDS = 20.0
# How long a call's forerunner may take to arrive from another process, and the same where the call waits.
_PATIENCE_SECONDS, _SHORT_PATIENCE_SECONDS = 3.0, 0.25

_LOST = Counter("sdxs_proxy_unrecorded", "Calls that were relayed and not recorded", ["reason"])
_log = logging.getLogger(__name__)


class Recorder:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._queue: deque[PendingRecord] = deque()
        self._bytes = 0
        self._changed = threading.Condition()
        self._closing = self._failing = False
        self._since: datetime | None = None  # when the oldest entry in hand was queued
        self._stable: OrderedDict[tuple[str, str], bool] = OrderedDict()
        self._thread = threading.Thread(target=self._run, name="proxy-recorder", daemon=True)
        self._thread.start()

    @property
    def lag(self) -> float:
        """Seconds by which it is behind; endless while the store is failing."""
        since = self._since
        return math.inf if self._failing else (now() - since).total_seconds() if since else 0.0

    def follows_stable_answer(self, call: ProxyCall) -> bool:
        """Whether it follows an answer that was stored as stable, so that it need not wait for a nudge."""
        return not (call.previous or call.conversation) and self._stable.get(
            _last_answer(call, call.history_digest), False
        )

    def repairs(self, keys: list[str]) -> Repairs:
        """Those stored for these thinking blocks. It reads the database."""
        with self._store.engine.read() as db:
            return threads.kept(db, keys)

    def add(self, entry: PendingRecord) -> None:
        """It neither waits nor raises."""
        with self._changed:
            if self._bytes + entry.size > QUEUE_BYTES:
                return _lose(entry, "full", "too many calls wait to be stored")
            self._bytes += entry.size
            self._queue.append(entry)
            return self._changed.notify()

    def close(self) -> None:
        with self._changed:
            self._closing = True
            self._changed.notify()
        self._thread.join(_DRAIN_SECONDS)
        if self._thread.is_alive():
            _log.error("the proxy stopped before all its calls were stored")

    def _run(self) -> None:
        held: list[PendingRecord] = []
        while True:
            with self._changed:
                if not held:
                    self._changed.wait_for(lambda: self._queue or self._closing)
                elif not self._queue:
                    self._changed.wait(0.02)
                fresh = [self._queue.popleft() for _ in range(min(_BATCH, len(self._queue)))]
            if not (batch := held + fresh):
                return
            self._since = fresh[0].time if fresh else None
            held = self._record([entry for entry in batch if _readable(entry)])
            self._since, self._failing = None, False
            with self._changed:
                self._bytes -= sum(entry.size for entry in batch) - sum(entry.size for entry in held)

    def _record(self, entries: list[PendingRecord]) -> list[PendingRecord]:
        """Gives those that wait for their forerunners."""
        while entries:
            try:
                roots = {entry.root for entry in entries}
                placed = self._store.writer.write_locked(roots, partial(self._plan, entries))
            except Exception as error:
                if isinstance(error, Unavailable) and not isinstance(error, OutOfMemory):
                    self._failing = True
                    _log.warning("the proxy's calls wait to be stored: %s", error)
                    time.sleep(_RETRY_SECONDS)
                    continue
                if len(entries) > 1:  # the fault may be one entry's alone
                    return [waiting for entry in entries for waiting in self._record([entry])]
                _set_aside(entries[0])
                _lose(entries[0], "fault", error)
                break
            for entry, status in placed.items():
                entry.call.session = status.session
                if entry.answer:
                    self._stable[_last_answer(entry.call, entry.history_digest)] = status.stable
                    if len(self._stable) > _STABLE_KEPT:
                        self._stable.popitem(last=False)
                if entry.status:
                    entry.status.set_result(status)
            return [entry for entry in entries if entry not in placed]
        return []

    def _plan(self, entries: list[PendingRecord], work: UnitOfWork) -> dict[PendingRecord, SessionStatus]:
        matcher, placed = SessionMatcher(work, entries), {}
        waiting: set[ProxyCall] = set()
        for entry in entries:
            patience = _SHORT_PATIENCE_SECONDS if entry.status else _PATIENCE_SECONDS
            patient = self._store.engine.shared and (now() - entry.time).total_seconds() < patience
            if entry.call not in waiting and (status := matcher.place(entry, patient)):
                placed[entry] = status
            else:
                waiting.add(entry.call)
        return placed


def _last_answer(call: ProxyCall, history_digest: HistoryDigest) -> tuple[str, str]:
    return call.name, history_digest.keys(max(history_digest.ends, default=0))[0]


def _readable(entry: PendingRecord) -> bool:
    try:
        if entry.keys and not entry.history_digest.said:
            raise InputError("the request holds no messages")
    except Exception as error:
        _lose(entry, "unreadable", error)
        return False
    return True


def _set_aside(entry: PendingRecord) -> None:
    said = (*entry.call.history, *entry.answer)
    set_aside.keep(
        Conversation(id=entry.call.name or entry.call.session or None, messages=said, source="proxy")
    )


def _lose(entry: PendingRecord, reason: str, cause: Exception | str) -> None:
    _LOST.labels(reason).inc()
    if isinstance(cause, str | InputError):
        _log.warning("a call to /v1/%s was not recorded: %s", entry.call.api, cause)
    else:
        _log.error("a call to /v1/%s was not recorded", entry.call.api, exc_info=cause)
    if entry.status:
        entry.status.set_result(None)
