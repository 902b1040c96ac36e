"""Whatever a transcript holds, the context built from it is one that both vendors accept."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sdxs.chat import operator
from sdxs.chat.context import context_of
from sdxs.chat.vendors import for_anthropic, for_openai
from sdxs.errors import InputError
from sdxs.monitor import assess
from sdxs.protocol.messages import Message, ToolCall
from tests.chat.stage import BAD, GOOD, TASK, staged

ids = st.sampled_from(["", "a", "b", "fn.x:1"])
texts = st.sampled_from(["", " ", "Read the file.", "Error: it failed", "Saved successfully."])
calls = st.builds(
    ToolCall,
    id=ids,
    name=st.sampled_from(["read", "web.run"]),
    arguments=st.sampled_from(["", "{}", "[1", '{"a": 1}']),
)
messages = st.one_of(
    st.builds(Message, role=st.sampled_from(["user", "system", "assistant"]), text=texts),
    st.builds(
        Message, role=st.just("assistant"), text=texts, tool_calls=st.lists(calls, max_size=3).map(tuple)
    ),
    st.builds(Message, role=st.just("tool"), text=texts, tool_call_id=st.none() | ids),
)


def accepted_by_openai(sent):
    waiting, seen = set(), set()
    for message in sent:
        if message["role"] == "tool":
            waiting.remove(message["tool_call_id"])
            continue
        assert not waiting
        assert message["content"] or message["tool_calls"]
        for call in message.get("tool_calls", ()):
            assert call["id"] not in seen and re.fullmatch(r"[\w-]{1,40}", call["id"])
            assert re.fullmatch(r"[\w-]+", call["function"]["name"])
            seen.add(call["id"]), waiting.add(call["id"])
    return not waiting


def accepted_by_anthropic(sent):
    waiting = set()
    for place, message in enumerate(sent):
        assert message["role"] == ("user", "assistant")[place % 2]
        blocks = message["content"]
        assert blocks and {block.get("tool_use_id") for block in blocks[: len(waiting)]} == waiting
        assert all(block["type"] != "tool_result" for block in blocks[len(waiting) :])
        assert all(block["text"].strip() for block in blocks if block["type"] == "text")
        assert all(isinstance(block["input"], dict) for block in blocks if block["type"] == "tool_use")
        waiting = {block["id"] for block in blocks if block["type"] == "tool_use"}
    return not waiting


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.lists(messages, max_size=8), st.booleans(), st.data())
def test_any_fork_of_any_transcript_is_valid_for_both_vendors(rest, fresh, data):
    monitor = assess([Message(role="user", text=TASK), *rest])
    turn = data.draw(st.integers(0, len(rest)))
    context = context_of(assess(operator.fork(monitor, turn, fresh=fresh)))
    assert accepted_by_openai(for_openai(context))
    assert accepted_by_anthropic(for_anthropic(context)[1])
    assert TASK in str(for_openai(context))


def test_a_fork_keeps_the_failure_or_starts_from_the_anchor():
    loop = staged(BAD[0], GOOD)
    loop.send(TASK)
    as_it_was = assess(operator.fork(loop.monitor, 2))
    assert (as_it_was.state, context_of(as_it_was)[-1].text) == ("UNSTABLE", BAD[0])
    fresh = str(for_openai(context_of(assess(operator.fork(loop.monitor, 2, fresh=True)))))
    assert TASK in fresh and BAD[0] not in fresh and GOOD not in fresh
    with pytest.raises(InputError, match="messages 0 to 4"):
        operator.fork(loop.monitor, 5)
