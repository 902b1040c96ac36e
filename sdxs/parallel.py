"""Assessing many sessions on all cores."""

import gc
from collections.abc import Callable, Sequence
from typing import TypeVar

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")
_WORTH_CHARS = 1_000_000  # less text is assessed before a process has started
_IDLE_SECONDS = 10


def collect_less_often() -> None:
    """Assessing makes many small objects that live on, and Python's default would scan them over and over."""
    gc.set_threshold(10_000)


def apply(function: Callable[[_Item], _Result], items: Sequence[_Item], chars: int) -> list[_Result]:
    """`function` of each item, in order. `chars` is how much text they hold in all."""
    if chars >= _WORTH_CHARS and len(items) > 1:
        import loky  # unlike multiprocessing, it neither forks a threaded server nor re-runs the main script

        if (cores := loky.cpu_count()) > 1:
            pool = loky.get_reusable_executor(cores, timeout=_IDLE_SECONDS)
            return list(pool.map(function, items, chunksize=max(1, len(items) // (cores * 8))))
    return [function(item) for item in items]
