"""The proxy's routes under /v1, and what they share while the app runs."""

import asyncio
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any, cast, get_args

import httpx2
from starlette.convertors import PathConvertor, register_url_convertor
from starlette.requests import Request
from starlette.routing import Route

from sdxs import limits, settings
from sdxs.chat.loop import Mode
from sdxs.errors import InputError, Unavailable
from sdxs.server.http import read_body
from sdxs.server.proxy import upstream
from sdxs.server.proxy.calls import Api, Call
from sdxs.server.proxy.recorder import Recorder
from sdxs.server.proxy.relay import Relay
from sdxs.store import Store

# Nothing else is passed on, so that telemetry sent to /v1/logs by mistake never reaches a provider.
_RESOURCES = (
    "assistants audio batches chat completions containers conversations embeddings evals files fine_tuning"
    " images messages models moderations rerank responses skills threads uploads vector_stores videos"
)
_shared: list[tuple[httpx2.AsyncClient, Recorder]] = []


@asynccontextmanager
async def running(store: Store) -> AsyncIterator[Recorder]:
    """What is still queued at the end is stored before it returns."""
    sys.setswitchinterval(0.001)  # each write to a socket waits this long for a page or a check that is busy
    recorder = Recorder(store)
    try:
        async with upstream.client() as client:
            _shared.append((client, recorder))
            yield recorder
    finally:
        _shared.clear()
        await asyncio.to_thread(recorder.close)


def _mode(request: Request) -> Mode:
    asked = request.headers.get("x-sdxs-mode", "").strip()
    mode = (asked or settings.get("PROXY_MODE", "observe")).lower()
    if mode not in get_args(Mode):
        place = "X-SDXS-Mode" if asked else "SDXS_PROXY_MODE"
        raise InputError(f"{place}: {mode[:40]!r} is not one of {', '.join(get_args(Mode))}")
    return cast(Mode, mode)


async def _relay(request: Request) -> Any:
    if not _shared:
        raise Unavailable("the proxy is not running")
    raw, call = await read_body(request, limits.REQUEST_BYTES), None
    api = request.scope["path"].partition("/v1/")[2].rstrip("/")
    if request.method == "POST" and api in get_args(Api):
        name = request.headers.get("x-sdxs-session", "").encode("latin-1").decode(errors="replace").strip()
        call = Call(api, raw, _mode(request), name)
    return Relay(*_shared[0], request, raw, call)


class _Resource(PathConvertor):
    regex = f"(?:{'|'.join(_RESOURCES.split())})(?:/.*)?"


register_url_convertor("resource", _Resource())
ROUTES = [
    *(Route(f"/{api}", _relay, methods=["POST"]) for api in get_args(Api)),
    Route("/{path:resource}", _relay, methods=["GET", "POST", "DELETE"]),
]
