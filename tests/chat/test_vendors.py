"""Each vendor's own ways, through the real SDKs: which API, which limits, endings, errors and lists."""

import json

import httpx2
import pytest
from openai import AzureOpenAI, OpenAI

from sdxs import Chat
from sdxs.chat.health import health
from sdxs.chat.prices import price
from sdxs.chat.providers import PRESETS, ProviderError, ToolSpec, connect, from_client, list_models
from sdxs.errors import InputError
from sdxs.protocol.messages import Message
from tests.chat.test_reasoning import VENDORS, add, calls, model, says
from tests.upstream import Reply, Upstream

HELLO = [Message(role="user", text="Hello")]
ADD = [ToolSpec("add", "Adds", {"type": "object"})]
SCHEMA = {"type": "object", "title": "verdict"}


@pytest.fixture
def upstream():
    with Upstream() as server:
        yield server


def routes(upstream):
    return [request.path.partition("?")[0].rpartition("/")[2] for request in upstream.requests]


def openai_itself(upstream):
    """A client for api.openai.com whose requests all go to the scripted server."""

    class Loopback(httpx2.HTTPTransport):
        def handle_request(self, request):
            request.url = httpx2.URL(upstream.url + request.url.path)
            return super().handle_request(request)

    return OpenAI(api_key="k", http_client=httpx2.Client(transport=Loopback(), trust_env=False))


def test_openai_itself_is_asked_on_responses_in_that_apis_words(upstream):
    options = {"max_tokens": 900, "reasoning_effort": "low", "response_format": {"type": "json_object"}}
    assert Chat(openai_itself(upstream), "gpt-6-luna", system="Be brief.", **options).send("Hi").ok
    body = upstream.requests[0].body
    assert (routes(upstream), body["max_output_tokens"], body["store"]) == (["responses"], 900, False)
    assert (body["reasoning"], body["text"]) == ({"effort": "low"}, {"format": {"type": "json_object"}})
    assert [item["role"] for item in body["input"]] == ["system", "user"]


def test_two_messages_of_one_response_stay_apart_and_go_back_with_their_phases(upstream):
    said = {"commentary": "Let me see.", "final_answer": "Oslo."}
    items = [{"type": "message", "role": "assistant", "phase": k, "content": v} for k, v in said.items()]
    events = []
    for index, item in enumerate(items):
        events.append(
            {"type": "response.output_item.added", "output_index": index, "item": {"type": "message"}}
        )
        events.append({"type": "response.output_text.delta", "output_index": index, "delta": item["content"]})
    events.append({"type": "response.completed", "response": {"status": "completed", "output": items}})
    upstream.script(Reply(raw="".join(f"data: {json.dumps(event)}\n\n" for event in events).encode()), "Yes.")
    chat = Chat(openai_itself(upstream), "gpt-6-luna")
    assert chat.send("Norway's capital?").text == "Let me see.\n\nOslo."
    chat.send("Thank you.")
    assert upstream.requests[1].body["input"][1:3] == items


def test_an_option_that_responses_lacks_keeps_chat_completions(upstream):
    upstream.script(calls(), says())
    assert Chat(openai_itself(upstream), "gpt-6-luna", tools=[add], seed=1, max_tokens=90).send("Add.").ok
    assert set(routes(upstream)) == {"completions"}
    assert upstream.requests[-1].body.items() >= {"seed": 1, "max_completion_tokens": 90}.items()


@pytest.mark.parametrize("name", ["llama3.2", "gpt-5.6-luna", "deployed-luna"])
def test_a_server_with_only_chat_completions_works_and_is_not_probed_twice(name):
    with Upstream(calls(), says(), lacks=["responses"]) as upstream:
        client = OpenAI(api_key="k", base_url=f"{upstream.url}/v1")
        assert Chat(client, name, tools=[add], max_tokens=500).send("Add them.").ok
        asked = len(upstream.requests)
        assert Chat(client, name, tools=[add], max_tokens=500).send("And now?").ok
    assert routes(upstream)[asked:] == ["completions"]
    assert name != "llama3.2" or (asked, upstream.requests[0].body["max_tokens"]) == (2, 500)


def test_a_gateway_that_names_the_responses_api_is_asked_there(upstream):
    upstream.script(calls(), says())
    assert Chat(model("compatible", upstream, "deployed-luna"), "", tools=[add]).send("Add them.").ok
    assert routes(upstream) == ["completions", "responses", "responses"]


def test_azures_own_client_gets_its_limit_under_the_new_name(upstream):
    client = AzureOpenAI(api_key="k", azure_endpoint=upstream.url, api_version="2026-01-01")
    from_client(client, "deployed-luna").reply(HELLO, max_tokens=700)
    assert upstream.requests[-1].body["max_completion_tokens"] == 700


@pytest.mark.parametrize("kind", ["compatible", "anthropic", "azure", "deepseek"])
def test_a_server_that_refuses_a_schema_is_given_it_in_words_from_then_on(kind):
    with Upstream(
        '{"ok": true}', lacks=["json_schema", "stream_options"][: 1 + (kind == "compatible")]
    ) as up:
        assert model(kind, up).reply(HELLO, json_schema=SCHEMA, max_tokens=99).text == '{"ok": true}'
        asked = len(up.requests)
        model(kind, up).reply(HELLO, json_schema=SCHEMA)
    assert len(up.requests) == asked + 1 and "verdict" in up.requests[-1].text


def test_an_unrelated_refusal_does_not_cost_the_schema(upstream):
    upstream.script(Reply("The prompt is too long", status=400))
    with pytest.raises(ProviderError, match="too long"):
        model("compatible", upstream).reply(HELLO, json_schema=SCHEMA)
    upstream.script("{}")
    model("compatible", upstream).reply(HELLO, json_schema=SCHEMA)
    assert upstream.requests[-1].body["response_format"]["json_schema"]["schema"] == SCHEMA


def test_a_limit_that_a_small_context_cannot_hold_is_left_out_once(upstream):
    words = "'max_tokens' is too large: 9000. This model's maximum context length is 8192 tokens."
    upstream.script(Reply(words, status=400), "Hello")
    for limit in (9000, 50):
        model("compatible", upstream).reply(HELLO, max_tokens=limit)
    assert [request.body.get("max_tokens") for request in upstream.requests] == [9000, None, 50]


def test_a_model_has_room_to_think_up_to_its_own_maximum(upstream):
    for kind, name in (("anthropic", None), ("anthropic", "claude-small"), ("gemini", None)):
        model(kind, upstream, name).reply(HELLO)
    assert [request.body.get("max_tokens") for request in upstream.requests] == [32_000, 32_000, 8192, None]


@pytest.mark.parametrize(
    ("kind", "ending", "words", "transient"),
    [
        ("anthropic", {"stop": "refusal"}, "refused", False),
        ("anthropic", {"stop": "pause_turn"}, "paused", False),
        ("anthropic", {"stop": "model_context_window_exceeded"}, "context is full", False),
        ("anthropic", {"stop": "schema_enforcement_failed"}, "schema", False),
        ("deepseek", {"stop": "insufficient_system_resource"}, "failed", True),
        ("gemini", {"stop": "function_call_filter: MALFORMED_FUNCTION_CALL"}, "schema", False),
        ("azure", {"stop": "max_output_tokens"}, "token limit", False),
        ("azure", {"stop": "failed"}, "failed", True),
        ("azure", {"cut": "clean"}, "ended before", True),
        ("azure", {"cut": "error"}, "failed", True),
    ],
)
def test_an_unfinished_answer_says_why_and_runs_no_call(kind, ending, words, transient, upstream):
    upstream.script(Reply("So far", calls=[("add", {"a": 1})], **ending), Reply(**ending))
    reply = (chat := Chat(model(kind, upstream), "", tools=[add])).send("Add them.")
    assert not reply.ok and words in reply.ended
    assert [message.role for message in chat.monitor.messages] == ["user", "assistant"]
    with pytest.raises(ProviderError, match=words) as caught:
        model(kind, upstream).reply(HELLO, ADD)
    assert caught.value.transient is transient


@pytest.mark.parametrize("kind", ["azure", "compatible"])
def test_openais_refusal_is_no_finished_answer(kind, upstream):
    upstream.script(Reply("I cannot help.", refusal=True))
    answer = model(kind, upstream).reply(HELLO)
    assert (answer.text, answer.interrupted) == ("I cannot help.", "The model refused to answer")


@pytest.mark.parametrize("kind", ["azure", "anthropic", "gemini"])
@pytest.mark.parametrize(
    ("status", "headers", "transient", "wait"),
    [
        (429, {"retry-after": "7"}, True, 7),
        (529, {"retry-after-ms": "1500"}, True, 1.5),
        (503, {"retry-after": "Mon, 01 Jan 2001 00:00:00 GMT"}, True, 0),
        (500, {"retry-after": "soon"}, True, None),
        (400, {}, False, None),
    ],
)
def test_an_error_says_whether_and_when_to_try_again(kind, status, headers, transient, wait, upstream):
    upstream.script(Reply("its own words", status=status, headers=headers))
    with pytest.raises(ProviderError, match="said: its own words") as caught:
        model(kind, upstream).reply(HELLO)
    assert (caught.value.transient, caught.value.retry_after, len(upstream.requests)) == (transient, wait, 1)


@pytest.mark.parametrize("kind", [kind for kind in VENDORS if kind not in ("azure", "compatible")])
def test_cached_tokens_are_kept_apart_and_cost_less(kind, upstream):
    upstream.script(Reply("Hello", tokens=(100_000, 10), cached=99_000))
    chat = Chat(model(kind, upstream, "gemini-2.5-pro" if kind == "gemini" else None), "", tools=[add])
    chat.send("Hi")
    answer = chat.monitor.messages[-1]
    assert (answer.input_tokens, answer.cached_tokens) == (100_000, 99_000)
    assert 0 < health(chat.monitor).work.dollars < price(answer.model, 100_000, 10) / 4


def test_prices():
    assert price("claude-sonnet-4-6", 1000, 100, 600, 200) == pytest.approx(
        (200 * 3 + 600 * 0.3 + 200 * 3.75 + 100 * 15) / 1e6
    )
    assert price("claude-sonnet-4-6", 10, 0, 50) == price("claude-sonnet-4-6", 10, 0, 10)
    assert {price(name, 1, 1) for name in (None, "", "my/own", "deepseek-r1:8b")} == {None}


@pytest.mark.parametrize("kind", ["gemini", "deepseek", "openrouter", "azure", "ollama"])
def test_a_presets_key_goes_to_its_own_address_alone_and_openais_nowhere(kind, upstream, monkeypatch):
    variable = PRESETS[kind].key_variable
    monkeypatch.setenv(variable or "UNUSED", "own-key")
    for name, value in (("API_KEY", "secret"), ("ORG_ID", "secret"), ("CUSTOM_HEADERS", "X-Key: secret")):
        monkeypatch.setenv(f"OPENAI_{name}", value)
    own = "AZURE_OPENAI_ENDPOINT" if kind == "azure" else f"SDXS_{kind.upper()}_UPSTREAM"
    monkeypatch.setenv(own, upstream.url + ("/" if PRESETS[kind].path else "/v1"))
    connect(kind, "m").reply(HELLO)
    connect(kind, "m", "typed-key", f"{upstream.url}/v1").reply(HELLO)
    first, second = upstream.requests
    assert first.path == ("/openai/v1/responses" if kind == "azure" else "/v1/chat/completions")
    assert ("own-key" in first.headers["authorization"]) is bool(variable)
    assert "own-key" not in str(second.headers) and "secret" not in str([first.headers, second.headers])


@pytest.mark.parametrize(
    ("kind", "address", "named"),
    [("gemini", None, "GEMINI_API_KEY"), ("azure", None, "address"), ("azure", "http://localhost", "key")],
)
def test_what_a_preset_lacks_is_named(kind, address, named):
    with pytest.raises(InputError, match=named):
        connect(kind, "m", base_url=address)


@pytest.mark.parametrize("kind", ["openai", "anthropic"])
def test_the_list_has_only_models_that_can_chat_today(kind, upstream):
    upstream.models = [
        {"id": "models/older", "created": 1},
        {"id": "newer", "created_at": "2026-01-01T00:00:00Z", "shutdown_date": "2999-01-01"},
        {"id": "gone", "shutdown_date": "2001-01-01"},
        {"id": "retired", "lifecycle": "retired"},
        "text-embedding-3-small",
    ]
    address = upstream.url + "/v1" * (kind == "openai")
    assert list_models(kind, "k", address) == ["newer", "older"]
    for none in ((), [{"name": "no id"}]):
        upstream.models = none
        assert list_models(kind, "k", address) == []
    upstream.models = Reply(status=401)
    with pytest.raises(ProviderError, match="key was refused"):
        list_models(kind, "k", address)
