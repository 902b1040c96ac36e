"""A bounded shutdown. Uvicorn alone would wait for an open stream for ever."""

import asyncio
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from starlette.types import ASGIApp, Receive, Scope, Send

from sdxs import settings

_requests: set[asyncio.Timeout] = set()


class Drain:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        limit = asyncio.timeout(None)
        try:
            async with limit:
                _requests.add(limit)
                await self._app(scope, receive, send)
        except TimeoutError:
            if not limit.expired():
                raise
        finally:
            _requests.discard(limit)
        return None


def _cut() -> None:
    while _requests:
        _requests.pop().reschedule(0)


@contextmanager
def draining() -> Iterator[None]:
    """After SIGTERM or Ctrl+C, open requests get `SDXS_DRAIN_SECONDS` to finish, and are then cut."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    loop, seconds = asyncio.get_running_loop(), float(settings.get("DRAIN_SECONDS", "20"))
    before: dict[int, Any] = {number: signal.getsignal(number) for number in (signal.SIGTERM, signal.SIGINT)}

    def stop(number: int, frame: object) -> None:
        loop.call_soon_threadsafe(loop.call_later, seconds, _cut)
        before[number](number, frame)

    for number, handler in before.items():
        if callable(handler):
            signal.signal(number, stop)
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
