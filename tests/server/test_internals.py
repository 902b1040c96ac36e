"""These fail when an upgrade of Streamlit or uvicorn breaks something in `sdxs.server.internals`."""

import subprocess
import sys

import httpx2
import pytest

from tests.serving import ROOT, Server

pytestmark = pytest.mark.slow
SCRIPT = "tests/server/probe_app.py"
USES_THE_STATE = """
from streamlit.runtime.state import SafeSessionState, SessionState
from sdxs.server.internals import let_callbacks_finish

def is_interrupted():
    heard = []
    SafeSessionState(SessionState(), lambda: heard.append(True))["key"] = 1
    return bool(heard)

print(is_interrupted(), let_callbacks_finish(), is_interrupted())
"""
DRAWS_THE_FIRST_PAGE = """
import importlib.metadata, inspect, sys
from streamlit.testing.v1 import AppTest
import app

app.request.store()
searched = []
importlib.metadata.distributions = inspect.stack = lambda: searched.append(True) or []
page = AppTest.from_string("import runpy; runpy.run_path('pages/overview.py')", default_timeout=120).run()
print(len(page.exception), len(page.get("bidi_component")) > 0, searched, "pandas" in sys.modules)
"""


@pytest.fixture(scope="module")
def probe(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("probe"), "--server.address=127.0.0.1", script=SCRIPT) as server:
        yield server


def test_a_connection_sends_at_once(probe):
    fresh = httpx2.get(f"{probe.url}/api/health", trust_env=False)  # `probe.http` connected before the start
    assert fresh.json()["undelayed"] == [True]


def test_the_address_is_the_one_that_is_listened_on(probe):
    assert probe.http.get("/api/health").json()["address"] == ["http", "127.0.0.1", probe.port]


def test_a_forwarded_address_does_not_hide_the_peer(probe):
    reply = probe.http.get("/api/health", headers={"X-Forwarded-For": "203.0.113.9"})
    assert reply.json()["peer"] == "127.0.0.1"


def test_a_stop_signal_is_heard_and_uvicorn_still_shuts_down(tmp_path):
    with Server(tmp_path, script=SCRIPT) as server:
        pass
    assert server.log.index("signal heard") < server.log.index("shut down")


def test_the_hook_that_ends_a_run_is_taken_out():
    printed = subprocess.check_output([sys.executable, "-c", USES_THE_STATE], text=True)
    assert printed.split() == ["True", "None", "False"]


def test_the_first_page_needs_no_search_and_no_pandas():
    printed = subprocess.check_output([sys.executable, "-c", DRAWS_THE_FIRST_PAGE], text=True, cwd=ROOT)
    assert printed.split() == ["0", "True", "[]", "False"]


def test_serve_reaches_streamlits_command_line(probe):
    assert "--server.prot" in probe.cli("serve", "--server.prot=1").stderr
