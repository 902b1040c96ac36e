"""What crosses the proxy, and what is left on record when a call goes wrong."""

import gzip
import json
import logging
import threading

import httpx2
import pyarrow
import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from sdxs.errors import Unavailable
from sdxs.server.proxy import recorder
from sdxs.server.proxy import relay as relaying
from sdxs.server.proxy.replies import UpstreamReply
from tests.proxy.clients import APIS, ASK, BAD, GOOD, KEY, Talk
from tests.serving import free_port
from tests.upstream import Reply

PATHS = ("/v1/chat/completions", "/v1/responses", "/v1/messages")


def request(path, **fields):
    key = "input" if "responses" in path else "messages"
    return {"model": "m", key: [{"role": "user", "content": "Hi"}], **fields}


@pytest.mark.parametrize("path", PATHS)
def test_bytes_and_headers_pass_unchanged(relay, upstream, path):
    limits = {"x-ratelimit-remaining-tokens": "7", "retry-after": "3", "request-id": "r1"}
    for status, stream in ((200, False), (200, True), (429, True), (529, False)):
        upstream.script(Reply("Привет", calls=[("add", {"a": 1})], status=status, headers=limits))
        raw = json.dumps(request(path, stream=stream, novel={"x": [1.50]}), indent=3).encode()
        got = relay.http.post(path + "?beta=true", content=raw, headers={"anthropic-beta": "new"})
        sent = upstream.requests[-1]
        assert (sent.raw, sent.path, sent.headers["anthropic-beta"]) == (raw, path + "?beta=true", "new")
        assert (got.status_code, got.content) == (status, sent.sent)
        assert limits.items() <= dict(got.headers).items()


def test_an_upstream_that_hangs_up_after_each_stream_can_be_asked_again_at_once(relay, upstream):
    upstream.script(Reply("One", hangs_up=True), "Two")
    calls = (relay.http.post(PATHS[0], json=request(PATHS[0], stream=True)) for _ in range(2))
    assert [got.status_code for got in calls] == [200, 200]


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("api", APIS)
def test_an_agents_turn_is_one_session(relay, upstream, api, stream):
    upstream.script(
        Reply("Looking.", calls=[("weather", {"city": "Омск", "days": 2})]), "It is 3 °C.", "Bye."
    )
    talk = Talk(relay.url, api, stream)
    talk.say("How cold is Omsk?")
    assert talk.give("3 °C") == "It is 3 °C."
    talk.say("Thanks")
    [session] = relay.sessions()
    texts = ["How cold is Omsk?", "Looking.", "3 °C", "It is 3 °C.", "Thanks", "Bye."]
    assert [message.text for message in session.messages] == texts
    answer = session.messages[1]
    assert json.loads(answer.tool_calls[0].arguments) == {"city": "Омск", "days": 2}
    assert (answer.model, answer.input_tokens, answer.output_tokens, answer.interrupted) == ("m", 11, 7, None)
    assert session.head.source == "proxy"


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("api", APIS)
def test_a_reply_that_the_client_has_whole_is_stored(relay, store, api, stream):
    talk = Talk(relay.url, api, stream, session="s")
    talk.say("Hi")
    assert store.head("s").answers == 1
    assert talk.headers.get("x-sdxs-state") == (None if stream else "STABLE")


@pytest.mark.parametrize("size", [1, 7, 1000])
def test_only_the_last_event_is_held_back(size):
    early, last = b'data: {"text": "data: [DONE]"}\n\n', b"data: [DONE]\n\n"
    copy, stream = UpstreamReply(200), early + last
    passed = b"".join(copy.take(stream[n : n + size]) for n in range(0, len(stream), size))
    assert passed.startswith(early) and b"]" not in passed[len(early) :]
    assert copy.finished and passed + copy.last_event == stream


def test_only_the_callers_key_goes_upstream_and_it_is_not_kept(relay, upstream, store, tmp_path, caplog):
    caplog.set_level(logging.DEBUG, "sdxs")
    token = store.members.add("bot", "ingest")
    ours = {"X-SDXS-Token": token, "X-SDXS-Session": "s", "Cookie": "sdxs_token=x", "X-Misplaced": token}
    keys = {"authorization": f"Bearer {KEY}", "x-api-key": KEY}
    upstream.script(Reply("Hello", headers={"set-cookie": "lb=1"}), Reply(f"Bad key {KEY}", status=401))
    for prefix in ("", f"/ingest/{token}"):
        got = relay.http.post(prefix + PATHS[0], json=request(PATHS[0]), headers=ours | keys)
        sent = upstream.requests[-1]
        assert keys.items() <= sent.headers.items() and sent.path == PATHS[0]
        assert "sdxs" not in str(sent.headers).lower() and "cookie" not in sent.headers
        assert "set-cookie" not in got.headers
    assert relay.texts() == [["Hi", "Hello", "Hi"]]
    store.close()
    assert KEY not in caplog.text
    assert not any(KEY.encode() in file.read_bytes() for file in tmp_path.glob("sdxs.duckdb*"))


def test_a_redirect_is_followed_by_nobody(relay, upstream):
    upstream.script(Reply(status=307, headers={"location": upstream.url + "/elsewhere"}))
    got = relay.http.post(PATHS[0], json=request(PATHS[0]), follow_redirects=True)
    assert (got.status_code, len(upstream.requests)) == (307, 1)
    assert "redirects" in got.headers["x-sdxs-note"]


def test_the_vendors_other_routes_pass_unrecorded(relay, upstream, monkeypatch):
    upstream.script(Reply(raw=b"[1]"))
    monkeypatch.setenv("SDXS_ANTHROPIC_UPSTREAM", upstream.url + "/claude")
    claude = {"anthropic-version": "2023-06-01"}
    calls = [
        ("POST", "/v1/embeddings", {}),
        ("GET", "/v1/models", {}),
        ("POST", "/v1/realtime/client_secrets", {}),
        ("POST", "/v1/traces/ingest", {}),
        ("DELETE", "/v1/not_invented_yet/7?why=1", {}),
        ("POST", "/v1/messages/count_tokens", claude),
        ("GET", "/v1/sessions/7/events", claude),
    ]
    for method, path, headers in calls:
        assert relay.http.request(method, path, json=request(path), headers=headers).content == b"[1]"
    expected = [(method, "/claude" * bool(headers) + path) for method, path, headers in calls]
    assert [(sent.method, sent.path) for sent in upstream.requests] == expected
    assert relay.sessions() == []


def test_what_was_meant_for_us_stays_here(relay, upstream):
    for path in ("logs", "metrics/", "v1/traces", "traces/v1/logs", "api/sessions", "x/%2E%2E/%2E%2E/admin"):
        assert relay.http.post(f"/v1/{path}").status_code == 404
    assert not upstream.requests


def test_a_websocket_is_told_to_use_http(relay, upstream, caplog):
    with pytest.raises(InvalidStatus) as refusal:
        connect(relay.url.replace("http", "ws") + "/v1/responses", proxy=None)
    assert refusal.value.response.status_code == 426 and b"over HTTP" in refusal.value.response.body
    relay.stop()
    assert not upstream.requests and not [one for one in caplog.records if one.levelname != "INFO"]


def post_packed(relay, path, packed, coding, mode="observe"):
    return relay.http.post(path, content=packed, headers={"content-encoding": coding, "x-sdxs-mode": mode})


@pytest.mark.parametrize("coding", ["gzip", "zstd"])
def test_a_packed_request_is_relayed_as_it_is_and_recorded(relay, upstream, coding):
    for path in PATHS:
        packed = pyarrow.compress(json.dumps(request(path)).encode(), coding, asbytes=True)
        assert post_packed(relay, path, packed, coding).status_code == 200
        sent = upstream.requests[-1]
        assert (sent.raw, sent.headers["content-encoding"]) == (packed, coding)
    assert relay.texts() == [["Hi", "OK"]] * 3


@pytest.mark.parametrize("coding", ["gzip", "zstd"])
def test_a_packed_request_is_retried_unpacked(relay, upstream, coding):
    upstream.script(BAD[0], GOOD)
    body = {"model": "m", "messages": [{"role": "user", "content": ASK}]}
    packed = pyarrow.compress(json.dumps(body).encode(), coding, asbytes=True)
    got = post_packed(relay, PATHS[0], packed, coding, "auto")
    assert got.json()["choices"][0]["message"]["content"] == GOOD
    assert [sent.headers.get("content-encoding") for sent in upstream.requests] == [coding, None]


@pytest.mark.parametrize("coding", ["gzip", "zstd"])
def test_a_packed_request_that_is_too_large_or_damaged_is_refused(relay, upstream, monkeypatch, coding):
    monkeypatch.setattr("sdxs.limits.REQUEST_BYTES", 10_000)
    large, small = (pyarrow.compress(b" " * size, coding, asbytes=True) for size in (10_001, 100))
    for packed, status, why in ((large, 413, "unpacked"), (small[:-3], 400, coding), (b"{}", 400, coding)):
        got = post_packed(relay, PATHS[0], packed, coding)
        assert got.status_code == status and why in got.json()["error"]["message"]
    assert not upstream.requests


@pytest.mark.parametrize("path", PATHS)
def test_a_client_that_hangs_up_leaves_a_record(relay, upstream, path):
    hold = threading.Event()
    upstream.script(Reply("First words only", hold=hold))
    with relay.http.stream("POST", path, json=request(path, stream=True)) as got:
        assert any("First" in line for line in got.iter_lines())  # while the upstream holds the rest
    [session] = relay.sessions()
    hold.set()
    assert (session.messages[1].text, session.messages[1].interrupted) == ("First", "The client hung up")
    assert session.answers[0].blocked


def test_a_client_that_gives_up_waiting_leaves_a_record(relay, upstream):
    hold = threading.Event()
    upstream.script(lambda _: hold.wait(30) and "Late")
    with pytest.raises(httpx2.ReadTimeout):
        relay.http.post(PATHS[0], json=request(PATHS[0]), timeout=httpx2.Timeout(30, read=0.5))
    [session] = relay.sessions()
    hold.set()
    assert session.messages[1].interrupted == "The client hung up"


@pytest.mark.parametrize("path", PATHS)
def test_an_upstream_that_breaks_off_leaves_a_record(relay, upstream, path):
    upstream.script(*(Reply("Half an", cut=cut) for cut in ("broken", "clean", "error", "length")))
    with pytest.raises(httpx2.RemoteProtocolError):
        relay.http.post(path, json=request(path, stream=True))
    for _ in range(3):
        assert relay.http.post(path, json=request(path, stream=True)).content == upstream.requests[-1].sent
    assert [(s.messages[1].text, s.messages[1].interrupted) for s in relay.sessions()] == [
        ("Half an", "The upstream broke off"),
        ("Half an", "The stream ended before the answer did"),
        ("Half an", "The provider reported an error (overloaded_error)"),
        ("Half an", "The answer reached the token limit"),
    ]


def test_an_upstream_that_is_down_is_named(relay, monkeypatch):
    monkeypatch.setenv("SDXS_OPENAI_UPSTREAM", f"http://127.0.0.1:{free_port()}/v1")
    got = relay.http.post(PATHS[0], json=request(PATHS[0]))
    assert got.status_code == 502 and "SDXS_OPENAI_UPSTREAM" in got.json()["error"]["message"]
    assert relay.texts() == [["Hi"]]


def test_a_compressed_reply_is_read(relay, upstream):
    body = gzip.compress(json.dumps({"choices": [{"message": {"content": "Packed"}}]}).encode())
    upstream.script(Reply(raw=body, headers={"content-encoding": "gzip"}))
    assert Talk(relay.url).say("Hi") == "Packed"
    assert relay.texts() == [["Hi", "Packed"]]


@pytest.mark.parametrize("mode", ["observe", "assist", "auto"])
def test_what_we_cannot_read_is_still_relayed(relay, upstream, mode):
    upstream.script(Reply(raw=b"<html>"))
    bodies = (b"{", b"[]", b"", b'{"messages": 5}', b'{"messages": [{"role": 1}]}', b"[" * 100_000)
    for raw in (*bodies, json.dumps(request(PATHS[0])).encode()):
        got = relay.http.post(PATHS[0], content=raw, headers={"X-SDXS-Mode": mode})
        assert (got.status_code, got.content, upstream.requests[-1].raw) == (200, b"<html>", raw)
    [session] = relay.sessions()
    assert session.messages[1].interrupted == "The reply could not be read"


def test_an_unknown_mode_is_refused(relay, upstream):
    got = relay.http.post(PATHS[0], json=request(PATHS[0]), headers={"X-SDXS-Mode": "fix"})
    assert got.status_code == 400 and "observe, assist, auto" in got.text and not upstream.requests


def test_a_stalled_store_stalls_no_call_and_loses_none(relay, upstream, store, monkeypatch):
    monkeypatch.setattr(relaying, "WAIT_SECONDS", dict.fromkeys(relaying.WAIT_SECONDS, 0.05))
    upstream.script(BAD[0])
    with store.engine.write():
        for mode in ("observe", "auto", "assist"):
            talk = Talk(relay.url, mode=mode)
            assert [talk.say(ASK), talk.say(f"And in {mode}?")] == [BAD[0], BAD[0]]
            assert talk.headers["x-sdxs-mode"] == "observe" and "x-sdxs-state" not in talk.headers
    assert [len(texts) for texts in relay.texts()] == [4, 4, 4]


def test_a_store_that_fails_is_tried_again_and_a_bug_loses_one_call(relay, upstream, store, monkeypatch):
    monkeypatch.setattr(recorder, "_RETRY_SECONDS", 0)
    faults, write = [RuntimeError("bug"), Unavailable("disk full")], store.writer.write_locked

    def failing(*arguments):
        if faults:
            raise faults.pop(0)
        return write(*arguments)

    monkeypatch.setattr(store.writer, "write_locked", failing)
    assert [Talk(relay.url, mode="auto").say(text) for text in ("One", "Two")] == ["OK", "OK"]
    assert relay.texts() == [["Two", "OK"]]


def test_the_queue_is_bounded(relay, store, monkeypatch):
    monkeypatch.setattr(recorder, "QUEUE_BYTES", 6000)
    monkeypatch.setattr(relaying, "WAIT_SECONDS", {"observe": 0})
    with store.engine.write():
        assert [Talk(relay.url).say(f"Call {n}") for n in range(4)] == ["OK"] * 4
    assert relay.texts() == [["Call 0", "OK"], ["Call 1", "OK"]]
