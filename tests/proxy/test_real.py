"""Both official SDKs through the real app."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from sdxs.store import Store
from tests.chat.test_real_model import address  # noqa: F401
from tests.proxy.clients import APIS, ASK, BAD, GOOD, Talk
from tests.proxy.test_thinking import go_on, nudged
from tests.upstream import Reply

pytestmark = pytest.mark.slow


def before(url):
    return {"SDXS_OPENAI_UPSTREAM": url + "/v1", "SDXS_ANTHROPIC_UPSTREAM": url}


def stored(server):
    heads = server.http.get("/api/sessions").json()["items"]
    return [server.http.get(f"/api/sessions/{head['id']}").json() for head in heads]


def test_auto_fifty_streams_and_a_stop_in_mid_stream(serve, upstream):
    server = serve(**before(upstream.url), SDXS_DRAIN_SECONDS="0.2")
    for api in APIS:
        upstream.script(BAD[0], GOOD, Reply(raw=b"unused"))
        talk = Talk(server.url, api, mode="auto")
        assert talk.say(ASK) == GOOD
        id = talk.headers["x-sdxs-incident"].rpartition("=")[2]
        assert server.http.get(f"/api/incidents/{id}").json()["outcome"] == "corrected"

    together = threading.Barrier(50, timeout=120)  # no stream is answered until all are open
    upstream.script(lambda request: Reply(f"Hello, number {together.wait()}"))
    talks = [Talk(server.url, APIS[n % 3], stream=True) for n in range(50)]
    with ThreadPoolExecutor(50) as pool:
        for text in ("Hi", "Again"):
            assert len(set(pool.map(Talk.say, talks, [text] * 50))) == 50

    upstream.script(Reply("Never finished", hold=(hold := threading.Event())))
    request = {"model": "m", "stream": True, "messages": [{"role": "user", "content": "Hi"}]}
    with server.http.stream("POST", "/v1/messages", json=request, headers={"X-SDXS-Session": "cut"}) as reply:
        lines = reply.iter_lines()
        assert any("Never" in line for line in lines)
        server.stop()
    hold.set()
    with Store(server.env["SDXS_DB"]) as store:
        assert store.overview.stats() == {"sessions": 54, "answers": 107, "incidents": 3}
        answer = store.session("cut").messages[1]
    assert (answer.text, answer.interrupted) == ("Never", "SDX-S stopped during the call")


def test_a_websocket_gets_426_and_a_nudge_outlasts_the_process(serve, upstream):
    server = serve(**before(upstream.url))
    with pytest.raises(InvalidStatus, match="426"):
        connect(f"ws://127.0.0.1:{server.port}/v1/responses", proxy=None)
    talk = nudged(server, upstream, stream=True)
    server.stop()
    assert "error" not in server.log.lower()
    talk.sdk.base_url = serve(**before(upstream.url), SDXS_DB=server.env["SDXS_DB"]).url
    go_on(talk, upstream)


@pytest.mark.postgres
def test_a_nudge_from_one_server_is_put_back_by_another(serve, upstream, postgres):
    settings = before(upstream.url) | {"SDXS_DB": postgres.database()}
    first, second = serve(**settings), serve(**settings)
    talk = nudged(first, upstream)
    first.stop()
    talk.sdk.base_url = second.url
    go_on(talk, upstream)


@pytest.mark.postgres
def test_two_servers_on_one_database_need_no_sticky_routing(serve, upstream, postgres):
    settings = before(upstream.url) | {"SDXS_DB": postgres.database()}
    servers = [serve(**settings), serve(**settings)]
    upstream.script(lambda request: f"Answer {len(request.body['messages']) // 2}")
    talks, history = [Talk(server.url, stream=True) for server in servers], []
    for n in range(8):
        talks[n % 2].history = history
        talks[n % 2].say(f"Question {n}")
    servers[1].stop()
    [session] = stored(servers[0])
    assert [m["content"] for m in session["messages"]] == [m["content"] for m in history]


@pytest.mark.model
def test_a_real_model_answers_each_api(serve, address):  # noqa: F811
    server, said = serve(**before(address)), []
    for api in APIS:
        limit = {"max_output_tokens" if api == "responses" else "max_tokens": 16}
        talk = Talk(server.url, api, stream=True, extra_body={"temperature": 0}, **limit)
        first = talk.say("What is the capital of France?")
        talk.stream = False
        said.append([first, talk.say("And of Italy?")])
        assert "Paris" in first and talk.sdk.get(
            "/v1/models" if api == "messages" else "/models", cast_to=object
        )
    assert [[m["content"] for m in s["messages"][1::2]] for s in reversed(stored(server))] == said
