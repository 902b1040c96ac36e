"""Assessing the sessions that large OTLP batches left in the queue, on every core."""

import os
from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeVar

from sdxs.importers.traces.assembly import assemble
from sdxs.parallel import collect_less_often
from sdxs.store import Store, assembling

_T = TypeVar("_T")
_AT_ONCE = 10
_CLAIM_SECONDS = 120
_IDLE_SECONDS = 10
_MOST_PROCESSES = 7


class Backlog:
    def __init__(self, store: Store) -> None:
        self._store = store
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        self._processes = min(cores - 1, _MOST_PROCESSES)

    def steps(self) -> list[Callable[[], bool]]:
        """One for each thread: the first assesses in this process, and each other feeds a process."""
        return [self._here, *[self._elsewhere] * self._processes]

    def _here(self) -> bool:
        return self._step(lambda task: task())

    def _elsewhere(self) -> bool:
        """A process takes a second to start, which a short queue does not repay."""
        return self._store.jobs.pending().get("assemble", 0) > _AT_ONCE and self._step(self._in_process)

    def _step(self, run: assembling.Run) -> bool:
        if jobs := self._store.jobs.claim("assemble", _AT_ONCE, _CLAIM_SECONDS):
            fresh = [job for job in jobs if job.attempts == 1]  # one that failed before holds up no other
            for some in filter(None, [fresh, *([job] for job in jobs if job.attempts > 1)]):
                assembling.settle(self._store.writer, some, assemble, run)
        return bool(jobs)

    def _in_process(self, task: Callable[[], _T]) -> _T:
        from loky import BrokenProcessPool

        try:
            return self._pool.submit(task).result()
        except BrokenProcessPool:
            self.__dict__.pop("_pool", None)
            return task()

    @cached_property
    def _pool(self) -> Any:
        from loky import ProcessPoolExecutor

        return ProcessPoolExecutor(self._processes, timeout=_IDLE_SECONDS, initializer=collect_less_often)
