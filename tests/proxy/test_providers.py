"""What today's models add to a call: reasoning state, unfinished answers, `<think>` and cached tokens."""

import json

import pytest

from tests.proxy.clients import APIS, ASK, BAD, GOOD, Talk
from tests.proxy.test_modes import steps, turns
from tests.upstream import Reply

FOUND = "Mercury Venus Earth Mars Jupiter Saturn Neptune"
ASKED = {"role": "user", "content": ASK}


def whole(**body):
    return Reply(raw=json.dumps(body).encode(), headers={"content-type": "application/json"})


def from_claude(stop, *blocks, **fields):
    return whole(id="msg", type="message", role="assistant", content=blocks, stop_reason=stop, **fields)


def from_chat(finish, usage=None, **message):
    choice = {"index": 0, "message": {"role": "assistant", **message}, "finish_reason": finish}
    return whole(choices=[choice], usage=usage)


def text(words):
    return {"type": "text", "text": words}


@pytest.mark.parametrize(
    ("api", "limit"),
    [("chat", "max_completion_tokens"), ("chat", "max_tokens"), ("responses", "max_output_tokens")],
)
def test_retries_keep_the_clients_token_limit(relay, upstream, api, limit):
    upstream.script(BAD[0], BAD[1], GOOD)
    assert Talk(relay.url, api, mode="auto", **{limit: 9000}).say(ASK) == GOOD
    limits = [{k: v for k, v in sent.body.items() if k.startswith("max_")} for sent in upstream.requests]
    assert limits == [{limit: 9000}] * 3


def test_retries_keep_deepseeks_and_geminis_reasoning(relay, upstream):
    call = {"id": "functions.look:0", "type": "function", "function": {"name": "look", "arguments": "{}"}}
    call["extra_content"] = {"google": {"thought_signature": "SIGNED"}}
    upstream.script(
        from_chat("tool_calls", tool_calls=[call], reasoning_content="I must look."),
        from_chat("stop", content=BAD[0], reasoning_content="Prose will do."),
        BAD[1],
        GOOD,
    )
    talk = Talk(relay.url, mode="auto")
    talk.say(ASK)
    assert talk.give(FOUND) == GOOD
    feedback, reset = map(turns, upstream.requests[2:])
    assert feedback[:3] == talk.history[:3] and feedback[3]["reasoning_content"] == "Prose will do."
    [made] = [turn for turn in reset if "tool_calls" in turn]
    assert made["reasoning_content"] == "I must look." and BAD[0] not in upstream.requests[3].text
    assert made["tool_calls"][0]["extra_content"] == call["extra_content"]


@pytest.mark.parametrize("preamble", ["", "One moment."])
def test_a_reset_keeps_a_reasoning_item_with_what_followed_it(relay, upstream, preamble):
    upstream.script(Reply(preamble, calls=[("look", {})], thinking="I must look."), BAD[0], BAD[1], GOOD)
    talk = Talk(relay.url, "responses", mode="auto", store=False, include=["reasoning.encrypted_content"])
    talk.say(ASK)
    assert talk.give(FOUND) == GOOD and talk.history[1]["encrypted_content"]
    reset = upstream.requests[3]
    assert turns(reset)[turns(reset).index(talk.history[1]) : -1] == talk.history[1:-1]
    assert BAD[0] not in reset.text


CALL = {"type": "tool_use", "id": "t1", "name": "look", "input": {}}


@pytest.mark.parametrize(
    ("api", "reply"),
    [
        ("messages", from_claude("refusal")),
        ("messages", from_claude("refusal", text("Mercury and"))),
        ("messages", from_claude("pause_turn", text("Mercury and"))),
        ("messages", from_claude("model_context_window_exceeded", text("Mercury and"))),
        ("messages", from_claude("schema_enforcement_failed", CALL)),
        ("chat", from_chat("insufficient_system_resource", content="Mercury and")),
        ("chat", from_chat("stop", content=None, refusal="I will not.")),
    ],
)
def test_an_unfinished_answer_goes_to_the_client_and_is_recorded_as_such(relay, upstream, api, reply):
    upstream.script(reply, GOOD)
    path = "/v1/messages" if api == "messages" else "/v1/chat/completions"
    got = relay.http.post(path, json={"model": "m", "messages": [ASKED]}, headers={"X-SDXS-Mode": "auto"})
    assert (got.content, got.headers["x-sdxs-note"]) == (reply.raw, "the reply is unfinished")
    [session] = relay.sessions()
    assert len(upstream.requests) == 1 and session.messages[-1].interrupted


SEARCH = {"type": "server_tool_use", "id": "s1", "name": "web_search", "input": {"query": "planets"}}
RESULT = {"type": "web_search_tool_result", "tool_use_id": "s1", "content": []}


@pytest.mark.parametrize(
    ("paused", "rest"),
    [([SEARCH], [RESULT]), ([SEARCH, RESULT], []), ([SEARCH, RESULT, text("Found them.")], [])],
)
def test_a_paused_turn_goes_on_with_nothing_added(relay, upstream, paused, rest):
    resumed = from_claude("end_turn", *rest, text(GOOD))
    upstream.script(from_claude("pause_turn", text("I will search."), *paused), resumed, '{"moons": ["Io"]}')
    talk = Talk(relay.url, "messages", mode="auto")
    talk.say(ASK)
    talk.go()
    talk.say("Name a moon")
    assert [turns(sent) for sent in upstream.requests] == [talk.history[:n] for n in (1, 2, 4)]
    [session] = relay.sessions()
    said = [message.text for message in session.messages if message.role != "tool"]
    found = [block["text"] for block in paused if "text" in block]
    assert said == [ASK, "I will search.", *found, GOOD, "Name a moon", '{"moons": ["Io"]}']


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("keeps", [False, True])
@pytest.mark.parametrize("api", APIS)
def test_think_is_no_part_of_the_answer_or_of_the_sessions_identity(relay, upstream, api, keeps, stream):
    written = f"<think>\nThey want JSON, and three of them.\n</think>\n\n{GOOD}"
    upstream.script(written, '{"moons": ["Io"]}')
    talk = Talk(relay.url, api, stream, "auto")
    assert talk.say(ASK) == written
    if not keeps:
        talk.history[1] = {"role": "assistant", "content": GOOD}
    talk.say("Name a moon")
    [session] = relay.sessions()
    assert [message.text for message in session.messages] == [ASK, GOOD, "Name a moon", '{"moons": ["Io"]}']
    assert not session.incidents and not steps(session)


def test_cached_tokens_are_kept_apart(relay, upstream):
    claude = {"input_tokens": 10, "cache_read_input_tokens": 900, "cache_creation_input_tokens": 90}
    chat = {"prompt_tokens": 1000, "prompt_tokens_details": {"cached_tokens": 900}}
    upstream.script(
        from_claude("end_turn", text("Hello"), usage=claude), from_chat("stop", chat, content="Good day")
    )
    for api in ("messages", "chat"):
        Talk(relay.url, api).say("Hi")
    answers = [session.messages[1] for session in relay.sessions()]
    counts = [(m.input_tokens, m.cached_tokens, m.cache_write_tokens) for m in answers]
    assert counts == [(1000, 900, 90), (1000, 900, None)]
