"""Background work, off the path of every chat and request."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from sdxs.errors import Unavailable
from sdxs.server.alerts import Alerts
from sdxs.server.backlog import Backlog
from sdxs.server.reviews import Reviews
from sdxs.store import Store

_PAUSE_SECONDS = 0.5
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


@contextmanager
def working(store: Store) -> Iterator[None]:
    """Work that is cut off stays in the queue, and is taken up again when its claim runs out."""
    stop = threading.Event()
    for step in (Reviews(store).step, Alerts(store).step, *Backlog(store).steps()):
        threading.Thread(target=_repeat, args=(step, stop), daemon=True).start()
    try:
        yield
    finally:
        stop.set()
