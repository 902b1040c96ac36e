"""What the proxy adds to a call, and how the pages fare under 50 streams, with a scripted upstream.

python -m benchmarks.proxy [CALLS]
"""

import json
import shutil
import sys
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from random import Random
from statistics import median, quantiles
from tempfile import TemporaryDirectory
from typing import Any

import httpx2

from benchmarks.otlp import cpu_seconds
from tests.serving import Server
from tests.upstream import Reply, Request, Upstream

STREAMS, TOKENS_A_SECOND, TURNS = 50, 30, 10
SYLLABLES = ("ka", "lo", "mi", "ten", "ra", "su", "vin", "do")


def reply(request: Request) -> Reply:
    """Sixty made-up words, other ones each turn."""
    dice = Random(len(request.body["messages"]))
    text = " ".join("the " + "".join(dice.choices(SYLLABLES, k=3)) for _ in range(30))
    return Reply(f"Well, {text}.", delay=1 / TOKENS_A_SECOND if request.body["model"] == "paced" else 0)


class Chat:
    """Starts anew every `TURNS` turns."""

    def __init__(self, http: httpx2.Client, url: str, mode: str = "observe", model: str = "instant") -> None:
        self._http, self._url, self._mode, self._model = http, f"{url}/v1/chat/completions", mode, model
        self._history: list[dict[str, str]] = []

    def turn(self, stream: bool = True) -> tuple[float, float]:
        """Milliseconds to the first token, and to the end."""
        history = self._history = self._history if len(self._history) < 2 * TURNS else []
        history.append({"role": "user", "content": f"Tell me more about pier {len(history)}, please."})
        body = {"model": self._model, "messages": history, "stream": stream}
        began, first, text = time.perf_counter(), 0.0, ""
        with self._http.stream("POST", self._url, json=body, headers={"X-SDXS-Mode": self._mode}) as response:
            for line in response.raise_for_status().iter_lines():
                if "content" in line:
                    first = first or time.perf_counter()
                    choice = json.loads(line.removeprefix("data: "))["choices"][0]
                    text += choice["delta" if stream else "message"]["content"]
        history.append({"role": "assistant", "content": text})
        return 1000 * (first - began), 1000 * (time.perf_counter() - began)


def summary(values: list[float]) -> dict[str, float]:
    return {"median": round(median(values), 1), "p95": round(quantiles(values, n=20)[-1], 1)}


def added(direct: Chat, proxied: Chat, calls: int, stream: bool) -> dict[str, Any]:
    pairs = [(direct.turn(stream), proxied.turn(stream)) for _ in range(calls + 5)][5:]
    return {
        f"{name}_added_ms": summary([through[n] - plain[n] for plain, through in pairs])
        for n, name in enumerate(("first_token", "end"))
        if stream or n
    }


@contextmanager
def streaming(http: httpx2.Client, url: str) -> Iterator[list[tuple[float, float]]]:
    stop, timings = threading.Event(), []

    def talk(number: int) -> None:
        chat = Chat(http, url, model="paced")
        stop.wait(2 * number / STREAMS)
        while not stop.is_set():
            timings.append(chat.turn())

    with ThreadPoolExecutor(STREAMS) as pool:
        running = [pool.submit(talk, number) for number in range(STREAMS)]
        try:
            time.sleep(4)
            yield timings
        finally:
            stop.set()
        for one in running:
            one.result()


def page_seconds(page: Any) -> float:
    """The median from a click in the navigation to the drawn page."""
    seconds = []
    for name in ("Sessions", "Incidents", "Overview") * 3:
        began = time.perf_counter()
        page.get_by_role("link", name=name).first.click()
        page.get_by_role("heading", name=name, level=1).wait_for()
        page.wait_for_selector("[data-test-script-state=notRunning]", state="attached")
        seconds.append(time.perf_counter() - began)
    return round(median(seconds), 2)


def crowd(http: httpx2.Client, server: Server) -> dict[str, Any]:
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1280, "height": 900})
        page.set_default_timeout(120_000)
        page.goto(server.url)
        page_seconds(page)
        idle, before = page_seconds(page), server.http.get("/api/stats").json()["answers"]
        cpu = cpu_seconds(server.process.pid)
        with streaming(http, server.url) as timings:
            busy = page_seconds(page)
    time.sleep(2)
    return {
        "calls": len(timings),
        "server_cpu_ms": round(1000 * (cpu_seconds(server.process.pid) - cpu) / len(timings), 1),
        "stored": server.http.get("/api/stats").json()["answers"] - before,
        "first_token_ms": summary([first for first, _ in timings]),
        "upstreams_own_first_token_ms": round(2000 / TOKENS_A_SECOND, 1),
        "page_seconds": {"idle": idle, "under_load": busy},
    }


def main(calls: int) -> None:
    with (
        Upstream(reply) as upstream,
        TemporaryDirectory() as folder,
        httpx2.Client(
            timeout=120, trust_env=False, limits=httpx2.Limits(max_keepalive_connections=STREAMS)
        ) as http,
    ):
        upstreams = {"SDXS_OPENAI_UPSTREAM": f"{upstream.url}/v1", "SDXS_ANTHROPIC_UPSTREAM": upstream.url}
        with Server(folder, **upstreams) as server:
            for mode, stream in (("observe", True), ("assist", True), ("observe", False)):
                before = cpu_seconds(server.process.pid)
                result = added(Chat(http, upstream.url), Chat(http, server.url, mode), calls, stream)
                result["server_cpu_ms"] = round(
                    1000 * (cpu_seconds(server.process.pid) - before) / (calls + 5), 1
                )
                print(json.dumps({"mode": mode, "stream": stream} | result), flush=True)
            print(json.dumps({"streams": STREAMS} | crowd(http, server)))


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 200)
