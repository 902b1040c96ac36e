"""The routes, middleware and lifespan that `app.py` hands to Streamlit."""

import asyncio
import gc
import os
import socket
import sys
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress

from starlette.applications import Starlette
from starlette.datastructures import State
from starlette.middleware import Middleware
from starlette.routing import BaseRoute, Mount, Route

from sdxs.errors import InputError, SdxsError
from sdxs.parallel import collect_less_often
from sdxs.server import alerts, api, commands, links, otlp, proxy, runtime, signin, telemetry
from sdxs.server.drain import Drain, draining
from sdxs.server.gate import Gate
from sdxs.server.http import HANDLERS
from sdxs.server.worker import working
from sdxs.store import Store


class _Shared(State):
    @property
    def store(self) -> Store:
        return runtime.store()


def _mount(path: str, routes: Sequence[BaseRoute]) -> Mount:
    app = Starlette(routes=routes, exception_handlers=HANDLERS)
    app.state = _Shared()
    return Mount(path, app=app)


def routes() -> list[BaseRoute]:
    return [
        _mount("/api", [*api.ROUTES, *alerts.ROUTES]),
        _mount("/v1", [Route("/traces", otlp.traces, methods=["POST"]), *proxy.ROUTES]),
        Route("/metrics", telemetry.metrics),
        *signin.ROUTES,
    ]


def middleware() -> list[Middleware]:
    return [Middleware(Drain), Middleware(telemetry.Meter), Middleware(Gate)]


def _locate() -> None:
    from streamlit import config

    host = config.get_option("server.address") or "0.0.0.0"
    runtime.exposed = not links.is_loopback(host)
    host = "localhost" if host in ("0.0.0.0", "::", "127.0.0.1") else f"[{host}]" if ":" in host else host
    scheme = "https" if config.get_option("server.sslCertFile") else "http"
    runtime.address = f"{scheme}://{host}:{config.get_option('server.port')}"


def _send_at_once() -> None:
    """Streamlit's listener leaves Nagle's algorithm on, which holds a response's body back for 40 ms.

    It offers no way to the socket. Connections inherit the option from it.
    """
    for candidate in gc.get_objects():
        if type(candidate) is socket.socket:
            with suppress(OSError):
                candidate.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)


def _first_admin(store: Store) -> None:
    if runtime.exposed and all(account.role == "ingest" for account in store.members.all()):
        with suppress(InputError):  # another process of the same team was first
            link = links.sign_in(store.members.add("admin", "admin"))
            print(f"\n  SDX-S listens beyond this machine, so members sign in. The admin's link:\n  {link}\n")
            sys.stdout.flush()


@asynccontextmanager
async def lifespan(_: object) -> AsyncIterator[None]:
    telemetry.configure_logs()
    collect_less_often()
    _locate()
    _send_at_once()
    try:
        store = await asyncio.to_thread(runtime.store)
        store.jobs.release()
        alerts.adopt_environment(store)
        _first_admin(store)
    except SdxsError as error:
        print(f"SDX-S cannot start: {error}", file=sys.stderr, flush=True)
        os._exit(2)  # raised from here, it would be printed with a traceback
    async with AsyncExitStack() as stack:
        stack.callback(runtime.close)
        stack.enter_context(commands.offered())
        stack.enter_context(draining())
        stack.enter_context(working(store))
        await stack.enter_async_context(proxy.running(store))
        yield
