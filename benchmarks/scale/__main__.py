import shutil
import statistics
import sys
import time
from collections.abc import Callable
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from playwright.sync_api import sync_playwright

from benchmarks.scale.seed import LONG, seed
from sdxs.store import Filter, Store
from sdxs.store.engine import now
from sdxs.store.trends import Scope
from tests.browser.helpers import settle
from tests.serving import Server


def show(name: str, work: Callable[[], object], times: int = 5) -> None:
    taken = []
    for _ in range(times):
        began = time.perf_counter()
        work()
        taken.append((time.perf_counter() - began) * 1000)
    print(f"{name:38} median {statistics.median(taken):7.0f} ms   worst {max(taken):7.0f} ms", flush=True)


def memory(server: Any, field: str) -> str:
    lines = Path(f"/proc/{server.process.pid}/status").read_text().splitlines()
    return next(f"{int(line.split()[1]) / 1024:.0f} MiB" for line in lines if line.startswith(field))


def queries(store: Store) -> str:
    lists, figures, every = store.lists, store.overview, Filter()
    incident = lists.incidents(every).items[-1]
    narrow = Filter.model_validate({"cause": "TOOLS", "status": "open", "model": "model-b"})
    for name, work in {
        "sessions": lambda: lists.sessions(every),
        "sessions, page 100": lambda: lists.sessions(every, offset=5000),
        "sessions, by incident filters": lambda: lists.sessions(narrow),
        "incidents, ranked": lambda: lists.incidents(every),
        "incidents, filtered": lambda: lists.incidents(narrow),
        "incidents, grouped": lambda: lists.faults(every),
        "incidents, text": lambda: lists.incidents(Filter(search="115 tests")),
        "one incident, with its session": lambda: store.session(lists.incident(incident.id).session_id),
        "overview: states": lambda: figures.states(every),
        "sessions, worst first": lambda: lists.sessions(every, order="trouble"),
        "sessions, by rule": lambda: lists.sessions(Filter(rule="hindsight.rejected")),
        "trends: over time": lambda: store.trends.periods(Scope(), "wrong", now(), timedelta(days=7), 26),
        "trends: by model": lambda: store.trends.by(Scope(), "wrong", "model"),
        "trends: after rejections": lambda: store.trends.after_rejections(Scope()),
        "exchanges": lambda: store.trends.exchanges(Scope(only="wrong"), 25),
        "search, no match": lambda: lists.sessions(Filter(search="nowhere to be found")),
        "search, common": lambda: lists.sessions(Filter(search="tests pass")),
        "search, Russian": lambda: lists.sessions(Filter(search="Сервер")),
    }.items():
        show(name, work)
    return incident.id


def pages(browser: Any, server: Any, incident: str) -> None:
    page = browser.new_page(viewport={"width": 1280, "height": 900})

    def visit(path: str) -> None:
        page.goto(server.url + path)
        settle(page)

    names = "incidents sessions lessons trends exchanges playground data judge profile team"
    paths = ("", *names.split(), f"incident?id={incident}", f"replay?id={LONG}")
    for path in (*paths, f"replay?id={LONG}&turn=500"):
        show(f"page /{path[:30]}", lambda path=path: visit(f"/{path}"), 3)  # type: ignore[misc]
    page.get_by_role("button", name="Step").wait_for()
    page.wait_for_selector(".transcript[data-current='500']")
    turns = iter(range(501, 1000))

    def step() -> None:
        page.keyboard.press("ArrowRight")
        page.wait_for_selector(f".transcript[data-current='{next(turns)}']", state="attached")

    show("replay step", step, 15)
    page.close()


def first_page(browser: Any, server: Any, began: float) -> None:
    """In a browser that has nothing cached, as soon as the server answers."""
    page, asked = browser.new_page(), time.perf_counter()
    page.goto(server.url)
    page.wait_for_selector(".item .whole")
    usable = time.perf_counter()
    settle(page)
    print(f"first Overview: lists in {usable - asked:.1f} s, all in {time.perf_counter() - asked:.1f} s")
    print(f"start to its lists {usable - began:.1f} s")
    page.close()


def start_up(browser: Any) -> None:
    with TemporaryDirectory() as folder:
        page, began = browser.new_page(), time.perf_counter()
        with Server(folder) as server:
            page.goto(server.url)
            settle(page)
            print(f"start to first page {time.perf_counter() - began:.1f} s; idle {memory(server, 'VmRSS')}")
        page.close()


def main(folder: Path, answers: int) -> None:
    path = folder / f"{answers}.duckdb"
    if not path.exists():
        with Store(path) as store:
            seed(store, answers)
    with Store(path) as store:
        print(store.overview.stats(), f"{path.stat().st_size / 1e6:.0f} MB")
        incident = queries(store)
    with sync_playwright() as playwright, TemporaryDirectory() as logs:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        start_up(browser)
        began = time.perf_counter()
        with Server(logs, SDXS_DB=str(path)) as server:
            first_page(browser, server, began)
            pages(browser, server, incident)
            server.http.get("/api/sessions?search=nowhere+to+be+found").raise_for_status()
            print(f"server's peak memory {memory(server, 'VmHWM')}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))
