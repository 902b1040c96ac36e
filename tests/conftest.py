import contextlib
import os

import pytest
from starlette.applications import Starlette
from starlette.testclient import TestClient

from sdxs.server import runtime
from sdxs.server.app import middleware, routes
from sdxs.store import Store
from tests import postgres as pg
from tests.serving import Server


@pytest.fixture(autouse=True)
def _own_settings(monkeypatch, tmp_path):
    """No test sees the developer's database, keys or settings."""
    for name in list(os.environ):
        if name.startswith(("SDXS_", "OPENAI_", "ANTHROPIC_")) and not name.startswith("SDXS_TEST_"):
            monkeypatch.delenv(name)
    monkeypatch.setenv("SDXS_DB", str(tmp_path / "sdxs.duckdb"))
    yield
    runtime.close()


@pytest.fixture
def store():
    """An empty DuckDB store: the one that pages and routes in this process use."""
    return runtime.store()


@pytest.fixture(scope="session")
def postgres():
    pytest.importorskip("psycopg", reason="needs the `postgres` extra")
    if not pg.programs():
        pytest.skip("needs PostgreSQL's initdb on PATH")
    with pg.Postgres() as server:
        yield server


@pytest.fixture(params=["duckdb", pytest.param("postgres", marks=pytest.mark.postgres)])
def location(request, tmp_path):
    """An empty database of each engine."""
    return request.getfixturevalue("postgres").database() if request.param == "postgres" else tmp_path / "db"


@pytest.fixture
def any_store(location):
    with Store(location) as opened:
        yield opened


@pytest.fixture
def client(store):
    """The routes and the gate in this process, without the pages."""
    with TestClient(Starlette(routes=routes(), middleware=middleware()), "http://localhost") as opened:
        yield opened


@pytest.fixture
def serve(tmp_path):
    """Starts the real app: `serve("--streamlit.option=…", SDXS_SETTING="…")`."""
    with contextlib.ExitStack() as stack:
        yield lambda *options, **env: stack.enter_context(Server(tmp_path, *options, **env))


@pytest.fixture
def server(serve):
    return serve()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("SDXS_TEST_ALL"):
        report.outcome = "failed"
    return report
