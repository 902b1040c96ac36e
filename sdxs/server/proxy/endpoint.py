"""The proxy's routes under /v1, and what they share while the app runs."""

import asyncio
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any, cast, get_args

from anyio import to_thread
from starlette.convertors import PathConvertor, register_url_convertor
from starlette.requests import Request
from starlette.routing import Route

from sdxs import limits, settings
from sdxs.chat.loop import Mode
from sdxs.errors import InputError, Unavailable
from sdxs.server.http import read_body, unpack
from sdxs.server.proxy import upstream
from sdxs.server.proxy.calls import Api, ProxyCall
from sdxs.server.proxy.recorder import Recorder
from sdxs.server.proxy.relay import COUNT_TOKENS, Relay
from sdxs.server.runtime import process
from sdxs.store import Store


@asynccontextmanager
async def running(store: Store) -> AsyncIterator[Recorder]:
    """What is still queued at the end is stored before it returns."""
    sys.setswitchinterval(0.001)  # each write to a socket waits this long for a page or a check that is busy
    recorder = Recorder(store)
    try:
        async with upstream.client() as client:
            process.proxy = client, recorder
            yield recorder
    finally:
        process.proxy = None
        await asyncio.to_thread(recorder.close)


def _mode(request: Request) -> Mode:
    asked = request.headers.get("x-sdxs-mode", "").strip()
    mode = (asked or settings.get("PROXY_MODE", "observe")).lower()
    if mode not in get_args(Mode):
        place = "X-SDXS-Mode" if asked else "SDXS_PROXY_MODE"
        raise InputError(f"{place}: {mode[:40]!r} is not one of {', '.join(get_args(Mode))}")
    return cast(Mode, mode)


async def _unpacked(request: Request, raw: bytes) -> bytes:
    coding = request.headers.get("content-encoding", "").strip().lower()
    if coding not in ("gzip", "zstd"):
        return raw
    return await to_thread.run_sync(unpack, raw, coding, limits.REQUEST_BYTES)


async def _relay(request: Request) -> Any:
    if not (shared := process.proxy):
        raise Unavailable("the proxy is not running")
    raw, call = await read_body(request, limits.REQUEST_BYTES), None
    api = request.scope["path"].partition("/v1/")[2].rstrip("/")
    if request.method == "POST" and api in (*get_args(Api), COUNT_TOKENS):
        name = request.headers.get("x-sdxs-session", "").encode("latin-1").decode(errors="replace").strip()
        call = ProxyCall(
            api.removesuffix("/count_tokens"), await _unpacked(request, raw), _mode(request), name
        )
    return Relay(*shared, request, raw, call)


class _Resource(PathConvertor):
    """Any path but those of telemetry and of our own API: what is sent there by mistake stays here."""

    regex = "(?!(?:api|v1|logs|metrics|profiles)(?:/|$)|traces(?!/ingest$)).+"


register_url_convertor("resource", _Resource())
ROUTES = [
    *(Route(f"/{api}", _relay, methods=["POST"]) for api in get_args(Api)),
    Route("/{path:resource}", _relay, methods=["GET", "POST", "DELETE"]),
]
