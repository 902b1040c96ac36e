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
from sdxs.errors import InputError, Unavailable
from sdxs.server.proxy.calls import Call
from sdxs.server.proxy.joining import Entry, Joiner, Standing
from sdxs.server.proxy.views import View
from sdxs.store import Store
from sdxs.store.engine import now
from sdxs.store.writer import Work

QUEUE_BYTES = 256 * limits.MB
_BATCH = 64
_CALM_KEPT = 10_000
_RETRY_SECONDS = 1.0
_DRAIN_SECONDS = 20.0
# How long a call's forerunner may take to arrive from another process, and the same where the call waits.
_PATIENCE_SECONDS, _SHORT_PATIENCE_SECONDS = 3.0, 0.25

_LOST = Counter("sdxs_proxy_unrecorded", "Calls that were relayed and not recorded", ["reason"])
_log = logging.getLogger(__name__)


class Recorder:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._queue: deque[Entry] = deque()
        self._bytes = 0
        self._changed = threading.Condition()
        self._closing = self._failing = False
        self._since: datetime | None = None  # when the oldest entry in hand was queued
        self._calm: OrderedDict[tuple[str, str], bool] = OrderedDict()
        self._thread = threading.Thread(target=self._run, name="proxy-recorder", daemon=True)
        self._thread.start()

    @property
    def lag(self) -> float:
        """Seconds by which it is behind; endless while the store is failing."""
        since = self._since
        return math.inf if self._failing else (now() - since).total_seconds() if since else 0.0

    def calm(self, call: Call) -> bool:
        """Whether it follows an answer that was stored as stable, so that it need not wait for a nudge."""
        return not (call.previous or call.conversation) and self._calm.get(
            _last_answer(call, call.view), False
        )

    def add(self, entry: Entry) -> None:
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
        held: list[Entry] = []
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

    def _record(self, entries: list[Entry]) -> list[Entry]:
        """Gives those that wait for their forerunners."""
        while entries:
            try:
                roots = {entry.root for entry in entries}
                placed = self._store.writer.write_locked(roots, partial(self._plan, entries))
            except Unavailable as error:
                self._failing = True
                _log.warning("the proxy's calls wait to be stored: %s", error)
                time.sleep(_RETRY_SECONDS)
                continue
            except Exception as error:
                if len(entries) > 1:  # the fault may be one entry's alone
                    return [waiting for entry in entries for waiting in self._record([entry])]
                _lose(entries[0], "fault", error)
                break
            for entry, standing in placed.items():
                entry.call.session = standing.session
                if entry.answer:
                    self._calm[_last_answer(entry.call, entry.view)] = standing.calm
                    if len(self._calm) > _CALM_KEPT:
                        self._calm.popitem(last=False)
                if entry.standing:
                    entry.standing.set_result(standing)
            return [entry for entry in entries if entry not in placed]
        return []

    def _plan(self, entries: list[Entry], work: Work) -> dict[Entry, Standing]:
        joiner, placed = Joiner(work, entries), {}
        waiting: set[Call] = set()
        for entry in entries:
            patience = _SHORT_PATIENCE_SECONDS if entry.standing else _PATIENCE_SECONDS
            patient = self._store.engine.shared and (now() - entry.time).total_seconds() < patience
            if entry.call not in waiting and (standing := joiner.place(entry, patient)):
                placed[entry] = standing
            else:
                waiting.add(entry.call)
        return placed


def _last_answer(call: Call, view: View) -> tuple[str, str]:
    return call.name, view.keys(max(view.ends, default=0))[0]


def _readable(entry: Entry) -> bool:
    try:
        if entry.keys and not entry.view.said:
            raise InputError("the request holds no messages")
    except Exception as error:
        _lose(entry, "unreadable", error)
        return False
    return True


def _lose(entry: Entry, reason: str, cause: Exception | str) -> None:
    _LOST.labels(reason).inc()
    if isinstance(cause, str | InputError):
        _log.warning("a call to /v1/%s was not recorded: %s", entry.call.api, cause)
    else:
        _log.error("a call to /v1/%s was not recorded", entry.call.api, exc_info=cause)
    if entry.standing:
        entry.standing.set_result(None)
