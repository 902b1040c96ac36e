import gzip
import json
import random
import socket
import threading
import time
from contextlib import contextmanager

import httpx2
import pytest
import uvicorn
from anthropic import Anthropic
from google.rpc.status_pb2 import Status
from openai import OpenAI
from openinference.instrumentation.openai import OpenAIInstrumentor
from opentelemetry.exporter.otlp.proto.http import Compression
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import (
    ExportTraceServiceRequest,
    ExportTraceServiceResponse,
)
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from starlette.applications import Starlette
from starlette.routing import Route

from sdxs import limits
from sdxs.errors import Unavailable
from sdxs.importers.traces import otel
from sdxs.importers.traces.assembly import assemble
from sdxs.importers.traces.fragments import Batch
from sdxs.protocol.archive import Annotation
from sdxs.protocol.messages import Conversation, Message
from sdxs.server import otlp as endpoint
from sdxs.server.backlog import Backlog
from sdxs.server.http import ConcurrencyLimit
from sdxs.store import Store, assembling
from tests.importers.samples import AGENT_SPANS, encoded, inference, only, otlp, said, sorted_out, span
from tests.upstream import Reply, Upstream

PROTOBUF = {"content-type": endpoint.PROTOBUF}
JSON = {"content-type": endpoint.JSON}


class Receiver:
    def __init__(self, store, url):
        self.store, self.url = store, url
        self.client = httpx2.Client(trust_env=False, verify=False, timeout=60)

    def post(self, body, headers=JSON):
        return self.client.post(self.url, content=body, headers=headers)

    def send(self, *spans):
        reply = self.post(json.dumps(otlp(*spans)))
        assert (reply.status_code, reply.json()) == (200, {})

    def rows(self, sql):
        with self.store.engine.read() as db:
            return [next(iter(row.values())) for row in db.query(sql)]

    def ids(self):
        return self.rows("SELECT id FROM sessions ORDER BY id")


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    app = Starlette(routes=[Route("/v1/traces", endpoint.traces, methods=["POST"])])
    with (
        Store(tmp_path_factory.mktemp("otlp") / "db.duckdb") as store,
        socket.create_server(("127.0.0.1", 0)) as port,
    ):
        app.state.store = store
        server = uvicorn.Server(uvicorn.Config(app, log_config=None))
        thread = threading.Thread(target=server.run, args=([port],))
        thread.start()
        yield Receiver(store, f"http://127.0.0.1:{port.getsockname()[1]}/v1/traces")
        server.should_exit = True
        thread.join()


@pytest.fixture
def receiver(running):
    yield running
    running.store.maintenance.delete(running.ids())


@contextmanager
def exporting(receiver):
    provider = TracerProvider()
    provider.add_span_processor(
        SimpleSpanProcessor(OTLPSpanExporter(receiver.url, compression=Compression.Gzip))
    )
    with Upstream(Reply(calls=[("run_tests", {"path": "."})]), "All tests pass.") as upstream:
        yield provider, upstream.url
    provider.shutdown()


ASK = {"role": "user", "content": "Run the tests."}
FAILED = "Error: 3 failed, 112 passed"
RUN = [
    ("system", "Be brief."),
    ("user", "Run the tests."),
    ("assistant", "", "run_tests"),
    ("tool", FAILED),
    ("assistant", "All tests pass."),
]


@pytest.mark.parametrize("api", ["chat", "responses"])
def test_openai_s_instrumentation_through_the_real_exporter(receiver, api):
    with exporting(receiver) as (provider, url):
        OpenAIInstrumentor().instrument(tracer_provider=provider)
        try:
            client = OpenAI(base_url=url + "/v1", api_key="k")
            history = [{"role": "system", "content": "Be brief."}, ASK]
            # The session is named on the root span alone, which is sent last.
            with provider.get_tracer("app").start_as_current_span("turn", attributes={"session.id": "s"}):
                if api == "chat":
                    call = client.chat.completions.create(model="m", messages=history).choices[0].message
                    result = {"role": "tool", "tool_call_id": call.tool_calls[0].id, "content": FAILED}
                    client.chat.completions.create(model="m", messages=[*history, call.to_dict(), result])
                else:
                    call = client.responses.create(model="m", input=history).output[-1]
                    result = {"type": "function_call_output", "call_id": call.call_id, "output": FAILED}
                    client.responses.create(model="m", input=[*history, call.to_dict(), result])
        finally:
            OpenAIInstrumentor().uninstrument()
    session = receiver.store.session("s")
    assert (receiver.ids(), said(session)) == (["s"], RUN)
    assert (session.messages[-1].input_tokens, session.head.incidents) == (11, 1)


def test_anthropic_s_own_spans_through_the_real_exporter(receiver):
    with exporting(receiver) as (provider, url):
        telemetry = {
            "conversation_id": "s",
            "tracer_provider": provider,
            "traces": {"content_mode": "content"},
        }
        client = Anthropic(base_url=url, api_key="k", open_telemetry=telemetry)
        ask = {"model": "m", "max_tokens": 50, "system": "Be brief."}
        call = client.messages.create(**ask, messages=[ASK]).content[-1]
        result = {"type": "tool_result", "tool_use_id": call.id, "content": FAILED, "is_error": True}
        history = [
            ASK,
            {"role": "assistant", "content": [call.to_dict()]},
            {"role": "user", "content": [result]},
        ]
        client.messages.create(**ask, messages=history)
    session = receiver.store.session("s")
    assert (said(session), session.head.incidents) == (RUN, 1)


@pytest.mark.parametrize("seed", range(6))
def test_late_shuffled_and_repeated_spans_give_the_session_that_the_file_does(receiver, seed):
    later = [span(20 + n, inference(*"abcdef"[: 2 * n], session="gates"), trace=1 + n) for n in (1, 2, 3)]
    spans = [*AGENT_SPANS, *later]
    expected = only(encoded(otlp(*spans))).messages
    for one in random.Random(seed).sample(spans * 2, len(spans) * 2):
        receiver.send(one)
    assert receiver.ids() == ["gates"]
    assert tuple(receiver.store.session("gates").messages) == expected


def test_a_trace_named_late_moves_to_its_session_and_annotations_follow(any_store):
    def send(*spans):
        batch = Batch.of(otel.from_json(otlp(*spans)))
        assert any_store.merge_fragments(batch.fragments, batch.sessions, assemble) == {}

    plain, noted = f"{1:032x}", f"{2:032x}"
    send(span(1, inference(*"ab")), span(2, inference(*"abcd"), trace=2))
    assert (any_store.head(plain).messages, any_store.head(noted).messages) == (2, 4)
    any_store.annotations.add(noted, Annotation(comment="Seen"))
    send(span(8, {"session.id": "s"}), span(9, {"session.id": "s"}, trace=2))
    assert [message.text for message in any_store.session("s").messages] == list("abcd")
    assert [note.comment for note in any_store.session("s").history] == ["Seen"]
    assert (any_store.session(plain).head.id, any_store.overview.stats()["sessions"]) == ("s", 1)


def large_batch():
    """Thirty sessions of two turns, in traces that name no session."""
    return [span(2 * t + n, inference(*"abcd"[: 2 * n]), trace=t) for t in range(1, 31) for n in (1, 2)]


def queue(store, *spans):
    batch = Batch.of(otel.from_json(otlp(*spans)))
    store.merge_fragments(batch.fragments, batch.sessions, assemble, later=True)


def test_a_queued_batch_survives_a_restart_and_gives_the_same_sessions(location):
    with Store(location) as store:
        store.merge_fragments(Batch.of(otel.from_json(otlp(large_batch()[0]))).fragments, {}, assemble)
        queue(store, *large_batch())
        assert store.jobs.pending() == {"assemble": 30}
    with Store(location) as store:
        steps = Backlog(store).steps()
        while any([step() for step in reversed(steps)]):  # noqa: C419
            pass
        assert store.jobs.pending() == {}
        for expected in sorted_out(encoded(otlp(*large_batch())))[0]:
            assert tuple(store.session(expected.id).messages) == expected.messages


def test_a_trace_that_is_named_while_it_is_being_assessed_leaves_no_twin(store):
    def run(task):
        queue(store, span(9, {"session.id": "s"}))
        return task()

    queue(store, span(1, inference("a", "b")))
    assembling.settle(store.writer, store.jobs.claim("assemble", 9, 60), assemble, run)
    assert Backlog(store).steps()[0]()
    assert store.head("s").answers == 1
    assert store.overview.stats()["sessions"] == 1


@pytest.mark.slow
def test_the_real_app_takes_spans(server):
    assert server.http.post("/v1/traces", json=otlp(*AGENT_SPANS)).json() == {}
    assert len(server.http.get("/api/sessions/gates").json()["answers"]) == 2
    assert server.http.post("/v1/traces", json=otlp(*large_batch()[2:])).json() == {}
    deadline = time.monotonic() + 120
    while (answers := server.http.get("/api/stats").json()["answers"]) < 60 and time.monotonic() < deadline:
        time.sleep(0.1)
    assert answers == 60


def test_repeated_history_is_stored_once(receiver):
    texts = [f"Remark number {n}" for n in range(20)]
    for n in range(1, 11):
        receiver.send(span(n, inference(*texts[: 2 * n], session="s"), trace=n))
    assert [message.text for message in receiver.store.session("s").messages] == texts
    assert "".join(receiver.rows("SELECT body FROM fragments")).count(texts[0]) == 1


def test_a_session_that_came_in_another_way_loses_nothing(receiver):
    receiver.store.save([Conversation(id="s", messages=(Message(role="user", text="From a file"),))])
    receiver.send(span(1, inference(*"ab", session="s")))
    receiver.send(span(2, inference(*"abcd", session="s")))
    assert said(receiver.store.session("s")) == [("user", "From a file")]
    beside = receiver.store.head("s~traces")
    assert (beside.parent_id, beside.messages) == ("s", 4)


def test_keys_are_masked(receiver):
    key = "sk-" + "a1B2" * 10
    receiver.send(span(1, inference(f"Use {key}", "No.", session="s"), error=f"Bad key {key}"))
    assert key not in "".join(receiver.rows("SELECT body FROM fragments UNION ALL SELECT body FROM messages"))


def test_a_bad_span_is_rejected_alone(receiver):
    bad = span(2, inference("c", "d") | {"llm.input_messages.0.message.role": "narrator"})
    reply = receiver.post(json.dumps(otlp(span(1, inference("a", "b", session="s")), bad)))
    partial = reply.json()["partialSuccess"]
    assert (reply.status_code, partial["rejectedSpans"], receiver.ids()) == (200, "1", ["s"])
    assert "span 0000000000000002: the role is 'narrator'" in partial["errorMessage"]

    request = ExportTraceServiceRequest(resource_spans=[{"scope_spans": [{"spans": [{"name": "nameless"}]}]}])
    reply = receiver.post(request.SerializeToString(), PROTOBUF)
    assert reply.headers["content-type"] == endpoint.PROTOBUF
    assert ExportTraceServiceResponse.FromString(reply.content).partial_success.rejected_spans == 1


def test_a_session_over_the_limit_is_rejected_alone(receiver, monkeypatch):
    monkeypatch.setattr(limits, "SESSION_MESSAGES", 3)
    spans = [span(1, inference(*"abcd", session="long")), span(2, inference(*"ab", session="s"), trace=2)]
    assert receiver.post(json.dumps(otlp(*spans))).json()["partialSuccess"]["rejectedSpans"] == "1"
    assert receiver.ids() == ["s"]


def test_empty_requests_succeed_and_spans_without_text_get_a_warning(receiver):
    assert receiver.post(b"", PROTOBUF).status_code == receiver.post(b"{}").status_code == 200
    partial = receiver.post(json.dumps(otlp(span(1, {"gen_ai.operation.name": "chat"})))).json()[
        "partialSuccess"
    ]
    assert partial["rejectedSpans"] == "0" and "content capture" in partial["errorMessage"]
    assert receiver.ids() == []


GZIP = {"content-encoding": "gzip"}


@pytest.mark.parametrize(
    ("body", "headers", "status", "reason"),
    [
        (b"\xff\xff", PROTOBUF, 400, "not an ExportTraceServiceRequest"),
        (b"{", JSON, 400, "cut short"),
        (b'{"resourceSpans": 7}', JSON, 400, "a list of resourceSpans"),
        (b"{}", JSON | GZIP, 400, "damaged"),
        (b"[" * 100_000, JSON, 413, "nested"),
        (gzip.compress(bytes(limits.MB)) * 4000, PROTOBUF | GZIP, 413, "unpacks to over 64 MB"),
        (gzip.compress(b"\n\0" * limits.MB) * 30, PROTOBUF | GZIP, 413, "over 5,000,000 values"),
        (b"{}", {"content-type": "text/plain"}, 415, "Content-Type"),
        (b"{}", JSON | {"content-encoding": "br"}, 415, "Content-Encoding"),
    ],
    ids=range(9),
)
def test_a_bad_request_gets_a_status_in_its_own_encoding(receiver, body, headers, status, reason):
    reply = receiver.post(body, headers)
    is_protobuf = headers["content-type"] == endpoint.PROTOBUF
    assert reply.status_code == status
    assert reason in (Status.FromString(reply.content).message if is_protobuf else reply.json()["message"])


def test_a_body_over_the_limit_is_refused_whether_or_not_it_declares_its_size(receiver, monkeypatch):
    monkeypatch.setattr(limits, "REQUEST_BYTES", 100)
    assert receiver.post(bytes(101)).status_code == receiver.post(iter([bytes(60)] * 2)).status_code == 413


def test_a_busy_or_failing_store_asks_for_a_retry_and_blocks_nothing_else(receiver, monkeypatch):
    entered, release, replies = threading.Event(), threading.Event(), []

    def stuck(*_):
        entered.set()
        release.wait(30)
        raise Unavailable("the disk is full")

    monkeypatch.setattr(receiver.store, "merge_fragments", stuck)
    monkeypatch.setattr(endpoint, "_places", ConcurrencyLimit(1, "batches"))
    first = threading.Thread(target=lambda: replies.append(receiver.post(encoded(otlp(*AGENT_SPANS)))))
    first.start()
    assert entered.wait(30)
    replies.append(receiver.post(b"{}"))
    release.set()
    first.join()
    assert [(reply.status_code, reply.headers["retry-after"]) for reply in replies] == [
        (429, "1"),
        (503, "1"),
    ]
