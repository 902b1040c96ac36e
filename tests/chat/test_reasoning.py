"""Models that think, through the real SDKs, against a server that enforces each vendor's rules."""

import pytest
from anthropic import Anthropic
from openai import OpenAI

from sdxs import Chat
from sdxs.chat import steps
from sdxs.chat.loop import Loop, MemorySession
from sdxs.chat.providers import ProviderError, connect
from sdxs.protocol.messages import Message, Reasoning, ToolCall
from tests.upstream import Reply, Upstream

THOUGHT = "I had better add these up."
VENDORS = {
    "openai": "gpt-5.6-luna",
    "azure": "deployed-luna",
    "anthropic": "claude-sonnet-5-6",
    "gemini": "gemini-3-pro",
    "deepseek": "deepseek-v4-pro",
    "openrouter": "anthropic/claude-sonnet-5.6",
    "compatible": "mistral-large",
}
STATE = {  # what shows that reasoning was sent back
    **dict.fromkeys(("openai", "azure"), '"encrypted_content": "AIza'),
    **dict.fromkeys(("anthropic", "openrouter"), '"signature": "'),
    "gemini": '"thought_signature": "AIza',
    "deepseek": f'"reasoning_content": "{THOUGHT}',
}


def add(a: int, b: int) -> int:
    """Add two numbers."""
    return a + b


def calls(thinking=THOUGHT):
    return Reply(calls=[("add", {"a": 1, "b": 2}), ("add", {"a": 30, "b": 40})], thinking=thinking)


def says(text="They are 3 and 70."):
    return Reply(text, thinking=THOUGHT)


@pytest.fixture
def upstream():
    with Upstream() as server:
        yield server


def model(kind, upstream, name=None):
    address = upstream.url + ("" if kind in ("anthropic", "azure") else "/v1")
    return connect(kind, name or VENDORS[kind], "key", address)


def loop(session, kind, upstream, name=None, tools=(add,)):
    return Loop(session, model(kind, upstream, name), tools=tools)


@pytest.mark.parametrize("kind", VENDORS)
def test_parallel_calls_run_and_stored_reasoning_goes_back_with_their_results(kind, upstream, store):
    upstream.script(calls(), says(), calls(), says("The same again."))
    for text in ("Add 1 and 2, and 30 and 40.", "Once more, please."):
        reply = loop(store.live("s"), kind, upstream).send(text)
        assert reply.ok and THOUGHT not in reply.text
    messages = store.session("s").messages
    assert [m.text for m in messages if m.role == "tool"] == ["3", "70"] * 2
    assert len({call.id for message in messages for call in message.tool_calls}) == 4
    assert (upstream.refused, len(upstream.requests)) == ([], 4)
    assert all(STATE.get(kind, "") in request.text for request in upstream.requests[1:])
    assert "skip_thought" not in upstream.requests[-1].text


@pytest.mark.parametrize("kind", VENDORS)
@pytest.mark.parametrize("before", ["openai", "anthropic", "gemini", "deepseek"])
def test_another_model_is_not_given_it(kind, before, upstream):
    session = MemorySession()
    upstream.script(calls(), says(), "You are welcome.")
    loop(session, before, upstream).send("Add them.")
    assert loop(session, kind, upstream, f"{VENDORS[kind]}-2").send("Thank you.").ok
    sent = upstream.requests[-1].text
    assert not upstream.refused and "70" in sent
    assert THOUGHT not in sent and "AIza" not in sent


@pytest.mark.parametrize("kind", STATE)
def test_a_reset_keeps_the_results_and_drops_the_reasoning(kind, upstream):
    session = MemorySession()
    upstream.script(calls(), says(), calls("Afresh, then."), "Still 3 and 70.")
    chat = loop(session, kind, upstream)
    chat.send("Add them.")
    session.append(steps.reset(session.monitor))
    assert chat.resume().text == "Still 3 and 70."
    fresh, later = upstream.requests[2:]
    assert not upstream.refused and "70" in fresh.text
    assert THOUGHT not in fresh.text and "AIza" not in fresh.text
    assert "Afresh, then." in later.text or "AIza" in later.text


def test_an_answer_that_a_reset_keeps_loses_its_reasoning(upstream):
    session = MemorySession()
    upstream.script(says())
    (chat := loop(session, "deepseek", upstream)).send("Add them.")
    again = (*session.monitor.messages, Message(role="user", text="Again."))
    session.append(Message(role="sdxs", step="reset", text="Again.", context=again))
    assert chat.resume().ok and THOUGHT not in upstream.requests[1].text


@pytest.mark.parametrize("kind", ["anthropic", "openrouter"])
def test_claudes_thinking_is_left_out_once_its_prefix_has_changed(kind, upstream):
    session = MemorySession()
    upstream.script(calls(), says(), Reply("Yes.", thinking="A later thought."), "Quite.")
    loop(session, kind, upstream).send("Add them.")
    for text in ("Are you sure?", "Really?"):
        loop(session, kind, upstream, tools=()).send(text)
    sent = upstream.requests[-1].text
    assert not upstream.refused and THOUGHT not in sent and "A later thought." in sent


@pytest.mark.parametrize("kind", ["anthropic", "deepseek", "openrouter"])
def test_a_key_in_a_thought_is_not_stored_and_the_chat_goes_on(kind, upstream, store):
    secret = "sk-" + "Zq8x7Lp2" * 4
    upstream.script(calls(f"The key is {secret}."), says())
    assert loop(store.live("s"), kind, upstream).send("Add them.").ok
    assert not upstream.refused and "70" in upstream.requests[1].text
    assert secret not in "".join(message.compact() for message in store.session("s").messages)


def test_masking_the_answer_leaves_its_thinking_valid(upstream, store):
    upstream.script(says("Use sk-" + "Zq8x7Lp2" * 4), "Fine.")
    for text in ("Make up a key.", "Thank you."):
        loop(store.live("s"), "anthropic", upstream).send(text)
    sent = upstream.requests[1].text
    assert not upstream.refused and THOUGHT in sent and "Zq8x" not in sent


@pytest.mark.parametrize("kind", ["anthropic", "openai"])
def test_reasoning_that_the_server_no_longer_accepts_is_dropped_for_that_request(kind, upstream):
    refusal = Reply("Invalid `signature`: it belongs to another organization", status=400)
    upstream.script(calls(), refusal, "They are 3 and 70.")
    assert loop(MemorySession(), kind, upstream).send("Add them.").ok
    assert [STATE[kind] in request.text for request in upstream.requests] == [False, True, False]


@pytest.mark.parametrize("name", ["gemini-3-pro", "deepseek-v4-pro"])
def test_a_gateway_that_misses_reasoning_on_recorded_calls_gets_the_stand_in(name, upstream):
    session = MemorySession()
    broken = Reasoning(api="chat", parts='[{"data": 7}, 5]')
    session.append(
        Message(role="user", text="Add them."),
        Message(role="assistant", tool_calls=(ToolCall(id="c", name="add"),), reasoning=broken),
        Message(role="tool", tool_call_id="c", text="3"),
    )
    upstream.script("It is 3.")
    assert loop(session, "compatible", upstream, name).resume().ok
    assert loop(session, "compatible", upstream, name).send("Thanks.").ok
    assert len(upstream.refused) == 1


@pytest.mark.parametrize("client", [OpenAI, Anthropic])
def test_think_tags_are_neither_shown_nor_checked_nor_sent_back(client, upstream):
    sdk = client(api_key="k", base_url=upstream.url + "/v1" * (client is OpenAI))
    upstream.script('<think>\nNot JSON yet.\n</think>\n\n{"a": 1}', "<think>Oslo?</think>Bergen")
    reply = Chat(sdk, "qwen3", system="Always reply with valid JSON only.").send("Give me an object.")
    assert (reply.ok, reply.text) == (True, '{"a": 1}')
    chat = Chat(sdk, "qwen3", mode="observe", oracles=[lambda text: "Oslo" in text])
    assert not chat.send("Norway's capital?").ok
    chat.send("Think again.")
    assert "Oslo?" not in upstream.requests[-1].text


def test_think_tags_are_not_streamed_and_thinking_alone_is_no_answer(upstream):
    upstream.script("\n<think> a b c </think>\n\nThe answer is here", Reply("<think> a b", cut="length"))
    provider, pieces = model("compatible", upstream, "qwen3"), []
    asked = [Message(role="user", text="Well?")]
    assert provider.reply(asked, on_text=pieces.append).text == "".join(pieces) == "The answer is here"
    assert len(pieces) == 4
    with pytest.raises(ProviderError, match="token limit") as caught:
        provider.reply(asked, on_text=pieces.append)
    assert (caught.value.tokens, caught.value.transient, len(pieces)) == ((11, 7), False, 4)
