"""Both SDK adapters, over HTTP against the scripted loopback server."""

import threading

import pytest

from sdxs.chat.providers import STOPPED, ProviderError, ToolSpec, connect, from_client
from sdxs.errors import InputError
from sdxs.protocol.messages import Message
from tests.upstream import Reply, Upstream

HELLO = [Message(role="system", text="Be brief."), Message(role="user", text="Привет")]
KEY = "sk-test-0123456789"


@pytest.fixture
def upstream():
    with Upstream() as server:
        yield server


@pytest.fixture(params=["openai", "anthropic"])
def kind(request):
    return request.param


def address(kind, upstream):
    return upstream.url + ("/v1" if kind == "openai" else "")


@pytest.fixture
def model(kind, upstream):
    return connect(kind, "m", key=KEY, base_url=address(kind, upstream), temperature=0.5)


def test_a_server_that_hangs_up_after_each_stream_can_be_asked_again_at_once(model, upstream):
    upstream.script(Reply("One", hangs_up=True), "Two")
    assert [model.reply(HELLO).text for _ in range(2)] == ["One", "Two"]


def test_an_answer_streams_with_its_token_counts(model, upstream):
    upstream.script("Добрый день,  друг.\n")
    pieces = []
    answer = model.reply(HELLO, on_text=pieces.append)
    assert len(pieces) > 1
    assert answer.text == "".join(pieces) == "Добрый день,  друг.\n"
    assert (answer.model, answer.input_tokens, answer.output_tokens, answer.interrupted) == ("m", 11, 7, None)
    (request,) = upstream.requests
    assert request.body["temperature"] == 0.5
    assert "Be brief." in request.text and "Привет" in request.text


def test_tool_calls_are_joined_from_their_pieces(model, upstream):
    upstream.script(Reply("Adding.", calls=[("add", {"a": 1, "b": 2}), ("add", {"a": 3})]))
    answer = model.reply(HELLO, [ToolSpec("add", "Adds numbers", {"type": "object"})])
    assert [call.arguments for call in answer.tool_calls] == ['{"a": 1, "b": 2}', '{"a": 3}']
    assert len({call.id for call in answer.tool_calls}) == 2
    assert "Adds numbers" in upstream.requests[0].text


@pytest.mark.parametrize(
    ("status", "words"),
    [
        (401, "key was refused"),
        (404, "no such model"),
        (429, "rate limit"),
        (500, "failed"),
        (400, "refused"),
    ],
)
def test_an_error_is_plain_and_never_holds_the_key(model, upstream, status, words):
    upstream.script(Reply(f"problem with {KEY}", status=status))
    with pytest.raises(ProviderError, match=words) as caught:
        model.reply(HELLO)
    assert caught.value.status == status
    assert KEY not in str(caught.value)
    assert len(upstream.requests) == 1


def test_a_dead_server_is_named(kind):
    with Upstream() as gone:
        model = connect(kind, "m", base_url=address(kind, gone))
    with pytest.raises(ProviderError, match="Is the server running"):
        model.reply(HELLO)


@pytest.mark.parametrize("cut", ["clean", "broken", "error", "length"])
def test_a_cut_stream_keeps_what_arrived_and_no_call(model, upstream, cut):
    upstream.script(Reply("Half of an", calls=[("write", {"a": 1})], cut=cut))
    answer = model.reply(HELLO)
    assert answer.text == "Half of an"
    assert answer.interrupted
    assert not answer.tool_calls


@pytest.mark.parametrize("reply", [Reply(raw=b"<html>Sign in</html>"), Reply(""), Reply(cut="error")])
def test_nothing_is_not_an_answer(model, upstream, reply):
    upstream.script(reply)
    with pytest.raises(ProviderError):
        model.reply(HELLO)


def test_a_reply_can_be_stopped(model, upstream):
    upstream.script("one two three")
    cancel = threading.Event()
    answer = model.reply(HELLO, on_text=lambda _: cancel.set(), cancel=cancel)
    assert (answer.text, answer.interrupted) == ("one", STOPPED)


def test_the_servers_key_goes_only_to_the_servers_address(kind, upstream, monkeypatch):
    name = kind.upper()
    monkeypatch.setenv(f"{name}_API_KEY", KEY)
    monkeypatch.setenv(f"{name}_CUSTOM_HEADERS", f"X-Gateway: {KEY}")
    monkeypatch.setenv(f"SDXS_{name}_UPSTREAM", address(kind, upstream))
    connect(kind, "m").reply(HELLO)
    connect(kind, "m", base_url=address(kind, upstream)).reply(HELLO)
    own, typed = upstream.requests
    assert own.headers["authorization"] == f"Bearer {KEY}"
    assert KEY not in str(typed.headers)


@pytest.mark.parametrize(
    ("arguments", "settings", "place"),
    [
        (("bard", "m"), {}, "provider"),
        (("openai", " "), {}, "model"),
        (("openai", "m"), {}, "OPENAI_API_KEY"),
        (("openai", "m"), {"key": "ключ"}, "key"),
        (("compatible", "m"), {}, "address"),
        (("compatible", "m"), {"base_url": "localhost:80"}, "address"),
        (("compatible", "m"), {"base_url": "http://me:pass@localhost/v1"}, "address"),
    ],
)
def test_bad_settings_name_the_field(arguments, settings, place, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    monkeypatch.delenv("SDXS_OPENAI_UPSTREAM", raising=False)
    with pytest.raises(InputError, match=place):
        connect(*arguments, **settings)


def test_only_a_synchronous_client_is_wrapped(upstream):
    from openai import AsyncOpenAI

    for client in (object(), AsyncOpenAI(api_key="k", base_url=upstream.url)):
        with pytest.raises(InputError, match="synchronous"):
            from_client(client, "m")


def test_the_scripted_server_satisfies_the_sdks_own_stream_readers(upstream):
    from anthropic import Anthropic
    from openai import OpenAI

    upstream.script(Reply("Two words", calls=[("add", {"a": 1})]))
    openai, ask = OpenAI(api_key="k", base_url=upstream.url + "/v1"), [{"role": "user", "content": "Hi"}]
    with openai.responses.stream(model="m", input="Hi") as stream:
        assert stream.get_final_response().output_text == "Two words"
    assert openai.responses.create(model="m", input="Hi").output[1].arguments == '{"a": 1}'
    assert openai.chat.completions.create(model="m", messages=ask).choices[0].message.content == "Two words"
    anthropic = Anthropic(api_key="k", base_url=upstream.url)
    with anthropic.messages.stream(model="m", messages=ask, max_tokens=9) as stream:
        assert stream.get_final_message().content[1].input == {"a": 1}
    assert anthropic.messages.create(model="m", messages=ask, max_tokens=9).content[0].text == "Two words"
