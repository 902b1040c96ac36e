"""Load of every kind on real servers, remembering what was acknowledged, for tests that kill them."""

import itertools
import threading
import time
from contextlib import contextmanager

import httpx2

from sdxs.monitor import assess
from sdxs.store import Filter, Store
from tests.cases import LIE, MENDED, jsonl


def _span(session, number):
    values = {
        "openinference.span.kind": "LLM",
        "session.id": session,
        "llm.input_messages.0.message.role": "user",
        "llm.input_messages.0.message.content": "Hello",
        "llm.output_messages.0.message.role": "assistant",
        "llm.output_messages.0.message.content": "Hello to you.",
    }
    span = {
        "traceId": f"{number + 1:032x}",
        "spanId": f"{number + 1:016x}",
        "name": "chat",
        "startTimeUnixNano": "1700000000000000000",
        "endTimeUnixNano": "1700000001000000000",
        "attributes": [{"key": key, "value": {"stringValue": value}} for key, value in values.items()],
    }
    return {"resourceSpans": [{"scopeSpans": [{"spans": [span]}]}]}


class Load:
    """Each request goes to the next of `urls`."""

    LENGTHS = {"file": {len(LIE), len(MENDED)}, "trace": {2}, "proxy": {2}}  # noqa: RUF012

    def __init__(self, *urls):
        self.sessions = {}  # id: at least how many messages it must have
        self.comments = set()
        self.acknowledged = dict.fromkeys(("file", "trace", "proxy", "note"), 0)
        self.faults = []
        self._urls, self._numbers = itertools.cycle(urls), itertools.count()

    def _post(self, client, path, **options):
        response = client.post(next(self._urls) + path, **options)
        if response.status_code not in (200, 429, 503):
            self.faults.append((path, response.status_code, response.text))
        return response.raise_for_status()

    def _file(self, client, number):
        ids = [f"file-{number}-{n}" for n in range(3)]
        for said in LIE, MENDED:
            self._post(client, "/api/sessions", content=jsonl(**dict.fromkeys(ids, said)))
            self.sessions |= dict.fromkeys(ids, len(said))

    def _trace(self, client, number):
        self._post(client, "/v1/traces", json=_span(f"trace-{number}", number))
        self.sessions[f"trace-{number}"] = 2

    def _proxy(self, client, number):
        body = {"model": "m", "messages": [{"role": "user", "content": "Hi"}], "stream": number % 2 == 0}
        headers = {"X-SDXS-Session": f"proxy-{number}"}
        reply = self._post(client, "/v1/chat/completions", json=body, headers=headers)
        if "x-sdxs-state" in reply.headers and not body["stream"]:  # the proxy's acknowledgement
            self.sessions[f"proxy-{number}"] = 2

    def _note(self, client, number):
        if not (ids := [id for id in list(self.sessions) if id.startswith("file")]):
            raise httpx2.TransportError("nothing to annotate yet")
        self._post(client, f"/api/sessions/{ids[-1]}/annotations", json={"comment": str(number)})
        self.comments.add(str(number))

    @contextmanager
    def running(self):
        stop = threading.Event()

        def repeat(kind):
            with httpx2.Client(timeout=60, trust_env=False, verify=False) as client:
                while not stop.wait(0.02):
                    try:
                        getattr(self, f"_{kind}")(client, next(self._numbers))
                        self.acknowledged[kind] += 1
                    except httpx2.HTTPError:
                        stop.wait(0.1)

        threads = [threading.Thread(target=repeat, args=(kind,)) for kind in self.acknowledged]
        for thread in threads:
            thread.start()
        try:
            yield self
        finally:
            stop.set()
            for thread in threads:
                thread.join()

    def wait_for_each_kind(self):
        before = dict(self.acknowledged)
        until(lambda: all(count > before[kind] for kind, count in self.acknowledged.items()))

    def verify(self, location):
        """Every acknowledged write is there, and no session is half there."""
        assert not self.faults
        with Store(location) as store:
            stored = {s.head.id: s for batch in store.lists.walk(store.lists.ids(Filter())) for s in batch}
            profile = store.profiles.active()
        assert not [id for id, n in self.sessions.items() if id not in stored or stored[id].head.messages < n]
        assert self.comments <= {a.comment for session in stored.values() for a in session.annotations}
        for id, session in stored.items():
            assert session.head.messages == len(session.messages) in self.LENGTHS[id.partition("-")[0]], id
            assert session.report() == assess(session.messages, profile, id, session.events).report(), id
        return stored


def until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)


def kill_repeatedly(server, times, random):
    """`kill -9` at random moments under load, and start again. Gives the load."""
    load = Load(server.url)
    with load.running():
        for _ in range(times):
            server.start()
            load.wait_for_each_kind()
            time.sleep(random.uniform(0, 0.5))
            server.kill()
    return load
