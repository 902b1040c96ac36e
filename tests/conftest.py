import contextlib
import gc
import os
import shutil
from pathlib import Path

import pytest
from hypothesis.internal.conjecture import providers
from starlette.applications import Starlette
from starlette.testclient import TestClient

from sdxs.parallel import collect_less_often
from sdxs.server import runtime
from sdxs.server.app import middleware, routes
from sdxs.store import Store
from tests import postgres as pg
from tests.serving import OWN_SETTINGS, ForkedServer

# Hypothesis mixes the constants of each loaded module into its draws. Even a seeded test would then depend on
# which tests its worker happened to run before it.
providers.is_local_module_file = lambda path: False
collect_less_often()


def pytest_collection_finish():
    gc.freeze()  # what is loaded by now stays, and no collection need look at it again


@pytest.fixture(autouse=True)
def _own_settings(request, monkeypatch, tmp_path):
    """No test sees the developer's database, keys or settings."""
    if not request.node.get_closest_marker("model"):  # or each HTTP client would load every certificate
        monkeypatch.delenv("SSL_CERT_FILE", raising=False)
        monkeypatch.setenv("SSL_CERT_DIR", str(tmp_path))
    for name in list(os.environ):
        if name.startswith(OWN_SETTINGS) and not name.startswith("SDXS_TEST_"):
            monkeypatch.delenv(name)
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "COPILOT_HOME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("SDXS_DB", str(tmp_path / "sdxs.duckdb"))
    yield
    runtime.close()


@pytest.fixture(scope="session")
def migrated(tmp_path_factory):
    """The file of an empty store. Copying it is quicker than taking each migration."""
    Store(path := tmp_path_factory.mktemp("migrated") / "db").close()
    return path


@pytest.fixture
def store(migrated, tmp_path):
    """An empty DuckDB store: the one that pages and routes in this process use."""
    if not (path := tmp_path / "sdxs.duckdb").exists():
        shutil.copy(migrated, path)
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
def any_store(location, migrated):
    if isinstance(location, Path):
        shutil.copy(migrated, location)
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
        yield lambda *options, **env: stack.enter_context(ForkedServer(tmp_path, *options, **env))


@pytest.fixture
def server(serve):
    return serve()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and not hasattr(report, "wasxfail") and os.environ.get("SDXS_TEST_ALL"):
        report.outcome = "failed"
    return report
