"""Background work, off the path of every chat and request."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from sdxs.errors import Unavailable
from sdxs.server import judge_queue
from sdxs.server.alerts import Alerts
from sdxs.server.backlog import Backlog
from sdxs.server.history import Follower
from sdxs.server.reviews import Reviews
from sdxs.server.runtime import process
from sdxs.store import Store

_PAUSE_SECONDS = 0.5
_PAGE_SECONDS = 2
_log = logging.getLogger(__name__)


def _repeat(step: Callable[[], bool], stop: threading.Event) -> None:
    """`step` says whether it found work."""
    while not stop.is_set():
        busy = False
        try:
            busy = step()
        except Unavailable as error:
            if not stop.is_set():
                _log.warning("background work waits: %s", error)
            stop.wait(2)
        except Exception:
            _log.exception("background work failed")
            stop.wait(5)
        if not busy:
            stop.wait(_PAUSE_SECONDS)


def _after_pages(step: Callable[[], bool], stop: threading.Event) -> None:
    """Repeats work that would slow a page. Each step lets one page finish, so busy pages cannot starve it."""

    def later() -> bool:
        return not stop.wait(max(0, process.page_asked + _PAGE_SECONDS - time.monotonic())) and step()

    stop.wait(_PAGE_SECONDS)  # the first page is on its way
    _repeat(later, stop)


@contextmanager
def working(store: Store) -> Iterator[None]:
    """Work that is cut off stays in the queue, and is taken up again when its claim runs out."""
    stop = threading.Event()
    tiers = Reviews(store).step, partial(judge_queue.step, store)
    others = Alerts(store, patience=0.05).step, Follower(store).step
    for step in (*tiers, *others, *Backlog(store).steps()):
        threading.Thread(target=_repeat, args=(step, stop), daemon=True).start()
    threading.Thread(target=_after_pages, args=(store.lessons.step, stop), daemon=True).start()
    try:
        yield
    finally:
        stop.set()
