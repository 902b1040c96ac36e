import contextlib
import socket
import threading
import time

import httpx2
import pytest
import uvicorn
from starlette.applications import Starlette

from sdxs.server import proxy
from sdxs.server.app import middleware, routes
from sdxs.store import Filter
from tests.upstream import Upstream


@pytest.fixture
def upstream(monkeypatch, _own_settings):
    with Upstream() as scripted:
        monkeypatch.setenv("SDXS_OPENAI_UPSTREAM", scripted.url + "/v1")
        monkeypatch.setenv("SDXS_ANTHROPIC_UPSTREAM", scripted.url)
        yield scripted


class Proxy:
    """The gate and the routes on a loopback port of this process."""

    def __init__(self, store):
        @contextlib.asynccontextmanager
        async def lifespan(_):
            async with proxy.running(store) as self.recorder:
                yield

        app = Starlette(routes=routes(), middleware=middleware(), lifespan=lifespan)
        listener = socket.create_server(("127.0.0.1", 0))
        self.store, self.url = store, f"http://127.0.0.1:{listener.getsockname()[1]}"
        self.http = httpx2.Client(base_url=self.url, timeout=60, trust_env=False, verify=False)
        self._server = uvicorn.Server(uvicorn.Config(app, log_config=None))
        self._thread = threading.Thread(target=self._server.run, args=([listener],), daemon=True)
        self._thread.start()
        while not self._server.started and self._thread.is_alive():
            time.sleep(0.005)

    def stop(self):
        self.http.close()
        self._server.should_exit = True
        self._thread.join()

    def sessions(self):
        """Every session, oldest first, once the proxy has stopped and so stored all it had."""
        self.stop()
        heads = sorted(self.store.lists.sessions(Filter(), 200, 0).items, key=lambda head: head.stored_at)
        return [self.store.session(head.id) for head in heads]

    def texts(self):
        return [[message.text for message in session.messages] for session in self.sessions()]


@pytest.fixture
def relay(store, upstream, monkeypatch):
    monkeypatch.setattr(proxy.relay, "WAIT_SECONDS", dict.fromkeys(proxy.relay.WAIT_SECONDS, 60))
    running = Proxy(store)
    yield running
    running.stop()
