"""A Claude conversation stays valid, whatever we add to it. The scripted server checks each signature."""

import itertools

import anthropic
import pytest

from sdxs.errors import Unavailable
from sdxs.server.proxy.recorder import Recorder
from tests.hindsight.test_reactions import TRIES
from tests.proxy.clients import ASK, BAD, GOOD, Talk
from tests.proxy.conftest import Proxy
from tests.proxy.test_modes import steps, turns
from tests.upstream import Reply

AGAIN = "Name those planets again"
LOOK = [("look_up", {"what": "planets"})]
FOUND = "Mercury Venus Earth Mars Jupiter Saturn Neptune"
both_ways = pytest.mark.parametrize("stream", [False, True])
_numbers = itertools.count()


def script(upstream, *answers):
    """Each answer, a text or a list of calls, comes after thinking of its own."""
    fields = ({"text" if isinstance(answer, str) else "calls": answer} for answer in answers)
    upstream.script(*(Reply(**one, thinking=f"Thought {next(_numbers)}.") for one in fields))


def claude(relay, mode, stream=False, **fields):
    return Talk(relay.url, "messages", stream, mode, **{"thinking": {"type": "adaptive"}} | fields)


def thoughts(messages):
    blocks = [block for m in messages if isinstance(m["content"], list) for block in m["content"]]
    return [block["thinking"] for block in blocks if block["type"] == "thinking"]


def go_on(talk, upstream, rounds=3):
    """Later turns with tool calls. None is refused, and the model is shown all its thinking in them."""
    start, refused = len(talk.history), len(upstream.refused)
    for _ in range(rounds):
        number = next(_numbers)
        answer = f'{{"moon": {number}}}'
        script(upstream, [("find_moon", {"number": number})], answer)
        talk.say(f"Look up moon {number}")
        assert talk.give(f"moon {number}") == answer
    later = thoughts(talk.history[start:-1])
    assert thoughts(turns(upstream.requests[-1]))[-len(later) :] == later
    assert upstream.refused[refused:] == [] and "drop_block" not in upstream.requests[-1].text


def nudged(relay, upstream, stream=False, **fields):
    script(upstream, BAD[0], GOOD)
    talk = claude(relay, "assist", stream, **fields)
    talk.say(ASK)
    talk.say(AGAIN)
    assert len(turns(upstream.requests[-1])) == 4
    return talk


@both_ways
@pytest.mark.parametrize("mode", ["assist", "auto"])
def test_a_nudge_stays_before_the_thinking_that_followed_it(relay, upstream, mode, stream):
    script(upstream, BAD[0], LOOK, GOOD)
    talk = claude(relay, "assist", stream)
    talk.say(ASK)
    talk.fields["extra_headers"] = {"X-SDXS-Mode": mode}
    talk.say(AGAIN)
    assert talk.give(FOUND) == GOOD
    go_on(talk, upstream)
    [session] = relay.sessions()
    nudge = {"role": "user", "content": session.messages[3].text}
    assert turns(upstream.requests[-1]) == [*talk.history[:3], nudge, *talk.history[3:-1]]
    assert (steps(session), upstream.refused) == (["nudge"], [])


@both_ways
@pytest.mark.parametrize("failures", [1, 2])
def test_thinking_after_feedback_or_a_reset_is_left_out_later(relay, upstream, failures, stream):
    script(upstream, "Hello", *BAD[:failures], GOOD)
    talk = claude(relay, "auto")
    talk.say("Hi")
    assert talk.say(ASK) == GOOD
    assert len(thoughts(turns(upstream.requests[2]))) == 2  # feedback follows the attempt as it came
    talk.stream = stream
    go_on(talk, upstream)
    first, _, *later = thoughts(talk.history[:-1])
    assert (thoughts(turns(upstream.requests[-1])), upstream.refused) == ([first, *later], [])
    [session] = relay.sessions()
    assert steps(session) == ["feedback", "reset"][:failures]


@both_ways
def test_a_tool_call_that_follows_a_reset_gets_its_result(relay, upstream, stream):
    script(upstream, *TRIES[:2], LOOK, "The handler was never bound. I have bound it.")
    talk = claude(relay, "auto", stream, extra_headers={"anthropic-beta": "own"})
    for text in ("The export button does nothing. Fix it.", "It still doesn't work.", "Still broken."):
        talk.say(text)
    assert len(turns(upstream.requests[-1])) == 1
    assert "bound" in talk.give("def export(): ...")
    assert len(upstream.refused) == 1 and upstream.requests[-1].headers["anthropic-beta"].startswith("own,")
    go_on(talk, upstream)
    assert len(relay.sessions()) == 1


@pytest.mark.parametrize("earlier", [(), ("Hello",)])
def test_a_reset_sends_a_tool_call_with_its_thinking(relay, upstream, earlier):
    script(upstream, *earlier, LOOK, BAD[0], BAD[1], GOOD)
    talk = claude(relay, "auto")
    for text in ("Hi",) * len(earlier) + (ASK,):
        talk.say(text)
    assert talk.give(FOUND) == GOOD
    reset = upstream.requests[-1]
    assert BAD[0] not in reset.text and thoughts(turns(reset)) == thoughts(talk.history[-3:-2])
    go_on(talk, upstream)
    assert thoughts(turns(reset))[0] in upstream.requests[-1].text


@both_ways
def test_it_stays_valid_after_a_restart(relay, store, upstream, stream):
    talk = nudged(relay, upstream, stream)
    script(upstream, BAD[1], '{"stars": ["Vega"]}')
    talk.stream, talk.fields["extra_headers"] = False, {"X-SDXS-Mode": "auto"}
    assert "Vega" in talk.say("Name a star. Answer in JSON only.")
    relay.stop()
    restarted = Proxy(store)
    try:
        talk.stream, talk.sdk.base_url = stream, restarted.url
        go_on(talk, upstream)
    finally:
        [session] = restarted.sessions()
    assert (steps(session)[0], len(steps(session)), upstream.refused) == ("nudge", 2, [])


@both_ways
@pytest.mark.parametrize("setting", [{"type": "adaptive"}, {"type": "disabled"}, anthropic.omit])
def test_it_goes_on_and_mends_after_the_store_was_away(relay, upstream, monkeypatch, setting, stream):
    def away(*_):
        raise Unavailable("the database is away")

    talk = nudged(relay, upstream, stream, thinking=setting)
    script(upstream, '{"moons": ["Io"]}')
    with monkeypatch.context() as patch:
        patch.setattr(Recorder, "repairs", away)
        assert "Io" in talk.say("Name a moon")
    assert "dropped" in talk.headers["x-sdxs-note"] and len(upstream.refused) == 1
    talk.fields["thinking"] = {"type": "adaptive"}
    script(upstream, '{"moons": ["Titan"]}')
    assert "Titan" in talk.say("Name another moon")
    go_on(talk, upstream)


def test_tokens_are_counted_for_the_history_that_would_be_sent(relay, upstream):
    talk = nudged(relay, upstream)
    upstream.script(Reply(raw=b'{"input_tokens": 5}', headers={"content-type": "application/json"}))
    assert talk.sdk.messages.count_tokens(model="m", messages=talk.history).input_tokens == 5
    assert (len(turns(upstream.requests[-1])), upstream.refused) == (5, [])
    assert [len(texts) for texts in relay.texts()] == [5]


def test_observe_repairs_nothing(relay, upstream):
    talk = nudged(relay, upstream)
    talk.fields["extra_headers"] = {"X-SDXS-Mode": "observe"}
    with pytest.raises(anthropic.BadRequestError, match="different conversation"):
        talk.say("Name a moon")
    assert [turns(request) for request in upstream.requests[2:]] == [talk.history]


@both_ways
def test_any_other_400_comes_back_as_it_is(relay, upstream, stream):
    upstream.script(Reply("max_tokens: too large", status=400))
    with pytest.raises(anthropic.BadRequestError, match="too large"):
        claude(relay, "auto", stream).say(ASK)
    assert (len(upstream.requests), relay.texts()) == (1, [[ASK]])


def remind(talk, text, reminder, **fields):
    talk.history += [{"role": "user", "content": text}, {"role": "system", "content": reminder, **fields}]
    return talk.go()


@both_ways
def test_a_nudge_goes_before_the_clients_system_message(relay, upstream, stream):
    script(upstream, BAD[0], GOOD)
    talk = claude(relay, "assist", stream)
    talk.say(ASK)
    remind(talk, AGAIN, "It is Monday.")
    assert [turn["role"] for turn in turns(upstream.requests[-1])[2:]] == ["user", "user", "system"]
    go_on(talk, upstream)
    assert upstream.refused == []


def test_a_reset_ends_in_the_system_messages_that_still_hold(relay, upstream):
    script(upstream, "Hello", "Fine", BAD[0], BAD[1], GOOD)
    talk = claude(relay, "auto")
    remind(talk, "Hi", "It is Monday.")
    remind(talk, "How are you?", "It rains.", clear_at="next_user_message")
    assert remind(talk, ASK, "It is noon.", clear_at="next_user_message") == GOOD
    reset = turns(upstream.requests[-1])
    assert [turn["role"] for turn in reset[-3:]] == ["user", "system", "system"]
    assert [turn["content"] for turn in reset if turn["role"] == "system"] == ["It is Monday.", "It is noon."]
    go_on(talk, upstream)
    assert upstream.refused == []


def test_a_thread_at_the_provider_is_one_session_and_is_not_reset(relay, upstream):
    script(upstream, "Hello", BAD[0])
    talk = claude(relay, "auto", extra_body={"thread": {"type": "create"}})
    talk.say("Hi")
    talk.history, talk.fields["extra_body"] = (
        [],
        {"thread": {"type": "continue", "previous_message_id": "msg_1"}},
    )
    assert talk.say(ASK) == BAD[0] and "provider" in talk.headers["x-sdxs-note"]
    assert relay.texts() == [["Hi", "Hello", ASK, BAD[0]]]
