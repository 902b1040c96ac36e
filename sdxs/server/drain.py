"""A bounded shutdown. Uvicorn alone would wait for an open stream for ever."""

import asyncio
from contextlib import AbstractContextManager

from starlette.types import ASGIApp, Receive, Scope, Send

from sdxs import settings
from sdxs.server import internals
from sdxs.server.runtime import process


class Drain:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        limit = asyncio.timeout(None)
        try:
            async with limit:
                process.requests.add(limit)
                await self._app(scope, receive, send)
        except TimeoutError:
            if not limit.expired():
                raise
        finally:
            process.requests.discard(limit)
        return None


def _cut() -> None:
    while process.requests:
        process.requests.pop().reschedule(0)


def draining() -> AbstractContextManager[None]:
    """After SIGTERM or Ctrl+C, open requests get `SDXS_DRAIN_SECONDS` to finish, and are then cut."""
    loop, seconds = asyncio.get_running_loop(), float(settings.get("DRAIN_SECONDS", "20"))
    return internals.on_stop_signal(lambda: loop.call_soon_threadsafe(loop.call_later, seconds, _cut))
