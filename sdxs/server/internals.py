"""Every reliance on how Streamlit and uvicorn work inside. The browser's half is `ui/static/internals.js`.

Each has a test in `tests/server/test_internals.py` or `tests/browser/test_internals.py`. Run both before
raising the cap on either library in `requirements.txt`. Streamlit is imported late: commands do without it.
"""

import gc
import signal
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import Any

from starlette.datastructures import Address


def run_streamlit(arguments: list[str]) -> None:
    """Runs Streamlit's command line in this process."""
    from streamlit.web.cli import main

    main(arguments, prog_name="streamlit")


def skip_needless_searches() -> None:
    """Spares a start two searches by Streamlit, for which it has no switch.

    One reads every installed package's description, to find components, and ours are not in packages. The
    other resolves the path of every loaded module, to warn anyone who runs it in an interactive prompt.
    """
    from streamlit import delta_generator
    from streamlit.components.v2 import manifest_scanner

    manifest_scanner.scan_component_manifests = lambda max_workers=None: []
    delta_generator._use_warning_has_been_displayed = True


def listening_on() -> tuple[str, str, int]:
    """The scheme, host and port of this process, as Streamlit settled them."""
    from streamlit import config

    scheme = "https" if config.get_option("server.sslCertFile") else "http"
    return scheme, config.get_option("server.address") or "0.0.0.0", config.get_option("server.port")


def send_at_once() -> None:
    """Turns Nagle's algorithm off, which holds a response's body back for 40 ms.

    Streamlit offers no way to its listening socket, from which connections inherit the option.
    """
    for candidate in gc.get_objects():
        if type(candidate) is socket.socket:
            with suppress(OSError):
                candidate.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)


def peer_host(client: Address) -> str:
    """Who really connected. For a peer on loopback, uvicorn gives X-Forwarded-For instead, with port 0."""
    return client.host if client.port else "127.0.0.1"


@contextmanager
def on_stop_signal(callback: Callable[[], object]) -> Iterator[None]:
    """Calls back at SIGTERM or Ctrl+C, ahead of uvicorn's handler. Its shutdown hook would come too late."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before: dict[int, Any] = {number: signal.getsignal(number) for number in (signal.SIGTERM, signal.SIGINT)}

    def stop(number: int, frame: object) -> None:
        callback()
        before[number](number, frame)

    for number, handler in before.items():
        if callable(handler):
            signal.signal(number, stop)
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


@cache
def let_callbacks_finish() -> None:
    """Stops a further click from ending a run before a callback, or half-way through one.

    Streamlit ends a run at its next use of the session's state. It has no switch for that, so this takes
    its private hook out. Drawing can still be cut short.
    """
    from streamlit.runtime.state import SafeSessionState

    build = SafeSessionState.__init__

    def without_hook(self: SafeSessionState, state: Any, yield_callback: object) -> None:
        build(self, state, lambda: None)

    SafeSessionState.__init__ = without_hook  # type: ignore[method-assign]
