"""The routes, middleware and lifespan that `app.py` hands to Streamlit."""

import asyncio
import os
import sys
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from importlib import import_module

from starlette.applications import Starlette
from starlette.datastructures import State
from starlette.middleware import Middleware
from starlette.routing import BaseRoute, Mount, Route

from sdxs.errors import InputError, SdxsError
from sdxs.server import alerts, api, dispatch, internals, links, otlp, proxy, runtime, signin, telemetry
from sdxs.server.drain import Drain, draining
from sdxs.server.gate import Gate
from sdxs.server.http import HANDLERS
from sdxs.server.runtime import process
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
    return [Middleware(Drain), Middleware(telemetry.RequestMetrics), Middleware(Gate)]


def _locate() -> None:
    scheme, host, port = internals.listening_on()
    process.exposed = not links.is_loopback(host)
    host = "localhost" if host in ("0.0.0.0", "::", "127.0.0.1") else f"[{host}]" if ":" in host else host
    process.address = f"{scheme}://{host}:{port}"


def _first_admin(store: Store) -> None:
    if process.exposed and all(account.role == "ingest" for account in store.members.all()):
        with suppress(InputError):  # another process of the same team was first
            link = links.sign_in(store.members.add("admin", "admin"))
            print(f"\n  SDX-S listens beyond this machine, so members sign in. The admin's link:\n  {link}\n")
            sys.stdout.flush()


@asynccontextmanager
async def lifespan(_: object) -> AsyncIterator[None]:
    telemetry.configure_logs()
    _locate()
    internals.send_at_once()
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
        stack.enter_context(dispatch.advertised())
        stack.enter_context(draining())
        stack.enter_context(working(store))
        await stack.enter_async_context(proxy.running(store))
        # Streamlit needs NumPy to draw the logo. It can load while the browser is busy with its own scripts.
        asyncio.get_running_loop().run_in_executor(None, import_module, "numpy")
        yield
