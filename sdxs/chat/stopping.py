"""Lets a turn be stopped while the provider is silent, which neither SDK offers."""

from collections.abc import Generator
from contextlib import closing
from contextvars import copy_context
from queue import Empty, SimpleQueue
from threading import Event, Thread

_LOOK_SECONDS = 0.1


def stoppable(stream: Generator[str, None, None], cancel: Event) -> Generator[str, None, None]:
    """The same pieces, read in another thread. Once `cancel` is set, a silence gives empty ones."""
    wanted: SimpleQueue[bool] = SimpleQueue()
    arrived: SimpleQueue[str | BaseException | None] = SimpleQueue()

    def read() -> None:
        try:
            with closing(stream):
                while wanted.get() and (piece := next(stream, None)) is not None:
                    arrived.put(piece)
        except BaseException as error:
            arrived.put(error)
        arrived.put(None)

    Thread(target=copy_context().run, args=(read,), name="provider", daemon=True).start()
    try:
        wanted.put(True)
        while True:
            try:
                piece = arrived.get(timeout=_LOOK_SECONDS)
            except Empty:
                yield from [""] * cancel.is_set()
                continue
            if isinstance(piece, BaseException):
                raise piece
            if piece is None:
                return
            yield piece
            wanted.put(True)
    finally:
        wanted.put(False)
