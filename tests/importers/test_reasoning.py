"""Thinking, endings, a provider's own tools and cached tokens, on each way in."""

import json

import pytest

from sdxs import Monitor
from sdxs.identity import chain, common
from sdxs.protocol.messages import Conversation, Message
from sdxs.protocol.thinking import without_thinking
from sdxs.wire import read_message, read_response
from sdxs.wire.streams import assemble
from tests.importers.samples import ASKED, chat, encoded, genai, inference, only, otlp, part, said, span

THINKS = '<think>\nIs it Oslo?\n</think>\n\n{"city": "Bergen"}'
PROMPT = "Name a city. Reply in JSON only."


@pytest.mark.parametrize(
    ("content", "answer"),
    [
        (" <think>a</think> <think>b</think>\nYes", "Yes"),
        ("The template opened it.\n</think>\n\nYes", "Yes"),
        ("So it is.</think>Yes", "Yes"),
        ("</think></think>Yes", "Yes"),
        ("First.\n<think>\n```\nb</think>\nSecond.", "First.\nSecond."),
        ("<think>never closed", ""),
        ("Write <think> and then </think> around it.", None),
        ("It ends with `</think>`.", None),
        ('{"stop": "\\n</think>"}', None),
        ("Like this:\n```\n<think>\na\n</think>\n```", None),
        ("It begins with:\n<think>", None),
    ],
)
def test_only_tags_that_are_used_count(content, answer):
    assert without_thinking(content) == (content if answer is None else answer)
    message = Message(role="assistant", text=content)
    assert Message.model_validate_json(message.compact()) == message
    assert Message(role="user", text=content).text == content


WAYS = {
    "chat": encoded(chat(PROMPT, THINKS)),
    "blocks": encoded(chat(PROMPT, [{"type": "text", "text": THINKS}])),
    "sharegpt": encoded(
        {"conversations": [{"from": "human", "value": PROMPT}, {"from": "gpt", "value": THINKS}]}
    ),
    "csv": f'role,content\nuser,{PROMPT}\nassistant,"{THINKS.replace(chr(34), chr(34) * 2)}"\n'.encode(),
    "text": f"User: {PROMPT}\nAssistant: {THINKS}\n".encode(),
    "trace": encoded(otlp(span(1, inference(PROMPT, THINKS)))),
}


def as_released(conversation):
    """As the earlier release read it: the thinking is part of the text."""
    messages = (
        m.model_copy(update={"text": m.written or m.text, "written": None}) for m in conversation.messages
    )
    return conversation.model_copy(update={"messages": tuple(messages)})


@pytest.mark.parametrize("way", WAYS)
def test_thinking_is_not_the_answer_and_an_earlier_import_is_recognised(way, store):
    conversation = only(WAYS[way])
    assert said(conversation)[-1] == ("assistant", '{"city": "Bergen"}')
    monitor = Monitor()
    assert [monitor.observe(message).state for message in conversation.messages][-1] == "STABLE"
    assert chain(conversation.messages) == chain(as_released(conversation).messages)
    (old,) = store.save([as_released(conversation)])
    more = (Message(role="user", text="Thanks."), Message(role="assistant", text="{}"))
    longer = conversation.model_copy(update={"messages": conversation.messages + more})
    outcomes = [(saved.id, saved.status) for again in (conversation, longer) for saved in store.save([again])]
    assert outcomes == [(old.id, "unchanged"), (old.id, "grown")]


@pytest.mark.parametrize(
    "usage",
    [
        {"prompt_tokens": 100, "completion_tokens": 9, "prompt_tokens_details": {"cached_tokens": 80}},
        {"prompt_tokens": 100, "completion_tokens": 9, "prompt_cache_hit_tokens": 80},
        {"prompt_tokens": 100, "completion_tokens": 9, "cache_read_input_tokens": 80},
        {"prompt_tokens": 100, "completion_tokens": 2, "total_tokens": 109, "cached_tokens": 80},
        {"input_tokens": 100, "output_tokens": 9, "input_tokens_details": {"cached_tokens": 80}},
        {"input_tokens": 100, "output_tokens": 9, "cached_input_tokens": 80},
        {
            "input_tokens": 5,
            "output_tokens": 9,
            "cache_read_input_tokens": 80,
            "cache_creation_input_tokens": 15,
        },
    ],
)
def test_each_vendors_cached_tokens_are_part_of_the_input(usage):
    (answer,) = read_message({"role": "assistant", "content": "Hi", "usage": usage})
    assert (answer.input_tokens, answer.output_tokens, answer.cached_tokens) == (100, 9, 80)
    assert answer.cache_write_tokens == usage.get("cache_creation_input_tokens")


def traced(answer=None, **attributes):
    return only(encoded(otlp(span(1, genai(ASKED, answer or part("assistant", "It is"), **attributes)))))


@pytest.mark.parametrize(
    "counts",
    [
        {"gen_ai.usage.input_tokens": 100, "gen_ai.usage.cache_read.input_tokens": 80},
        {"gen_ai.usage.input_tokens": 20, "gen_ai.usage.cache_read_input_tokens": 80},
        {"llm.token_count.prompt": 100, "llm.token_count.prompt_details.cache_read": 80},
        {"langfuse.observation.usage_details": '{"input": 20, "input_cached_tokens": 80, "total": 100}'},
        {"langfuse.observation.usage_details": '{"input": 100, "input_cache_read": 80, "total": 100}'},
    ],
)
def test_each_conventions_cached_tokens_are_too(counts):
    answer = traced(**counts).messages[-1]
    assert (answer.input_tokens, answer.cached_tokens) == (100, 80)


def test_logs_and_tables_keep_cached_tokens():
    usage = {"input_tokens": 20, "cache_read_input_tokens": 80, "output_tokens": 1}
    claude = {"type": "assistant", "sessionId": "s", "message": {"content": "Hi", "usage": usage}}
    counts = {"last_token_usage": {"input_tokens": 100, "cached_input_tokens": 80}}
    codex = [
        {"type": "response_item", "payload": {"role": "assistant", "content": "Hi"}},
        {"type": "event_msg", "payload": {"type": "token_count", "info": counts}},
    ]
    table = b"role,content,prompt tokens,cached tokens\nuser,Hi,,\nassistant,Hi,100,80\n"
    answers = [only(source).messages[-1] for source in (encoded(claude), encoded(*codex), table)]
    assert [(answer.input_tokens, answer.cached_tokens) for answer in answers] == [(100, 80)] * 3


@pytest.mark.parametrize(
    ("attributes", "words"),
    [
        ({"gen_ai.response.finish_reasons": '["length"]'}, "token limit"),
        ({"llm.finish_reason": "pause_turn"}, "paused"),
        ({"ai.response.finishReason": "content-filter"}, "content filter"),
        ({"output.value": '{"choices": [{"finish_reason": "insufficient_system_resource"}]}'}, "failed"),
        ({"output.value": '{"role": "assistant", "stop_reason": "refusal"}'}, "refused"),
    ],
)
def test_a_trace_keeps_why_its_answer_is_unfinished(attributes, words):
    assert words in traced(**attributes).messages[-1].interrupted
    assert traced(**{"gen_ai.response.finish_reasons": '["STOP"]'}).messages[-1].interrupted is None


SEARCH = {
    "type": "server_tool_call",
    "id": "w",
    "name": "web_search",
    "server_tool_call": {"query": "gate 4"},
}
FOUND = {"type": "server_tool_call_response", "id": "w", "server_tool_call_response": {"output": "open"}}
TEXT = {"type": "text", "content": "It is open."}
ITEMS = [
    {"type": "web_search_call", "id": "w", "action": {"query": "gate 4"}, "results": "open"},
    {"type": "message", "role": "assistant", "content": "It is open."},
]
BLOCKS = [
    {"type": "server_tool_use", "id": "w", "name": "web_search", "input": {"query": "gate 4"}},
    {"type": "web_search_tool_result", "tool_use_id": "w", "content": "open"},
    {"type": "text", "text": "It is open."},
]


def flattened(raw):
    return inference("Is gate 4 open?", "It is open.") | {"output.value": json.dumps(raw)}


@pytest.mark.parametrize(
    ("attributes", "result"),
    [
        (genai(ASKED, {"role": "assistant", "parts": [SEARCH, FOUND, TEXT]}), "open"),
        (genai(ASKED, {"role": "assistant", "parts": [SEARCH, TEXT]}), ""),
        (flattened({"object": "response", "output": ITEMS}), "open"),
        (flattened({"role": "assistant", "content": BLOCKS}), "open"),
        (genai(ASKED, None, **{"output.value": json.dumps(ITEMS)}), "open"),
        (genai(ASKED, None, **{"output.value": json.dumps(BLOCKS)}), "open"),
    ],
)
def test_a_trace_keeps_the_providers_own_tools_and_an_import_without_them_does_not_fork(
    attributes, result, store
):
    conversation = only(encoded(otlp(span(1, attributes))))
    *asked, call, _, answer = conversation.messages
    assert said(conversation)[-3:] == [
        ("assistant", "", "web_search"),
        ("tool", result),
        ("assistant", "It is open."),
    ]
    assert "gate 4" in call.tool_calls[0].arguments

    def saved(*messages):
        return next(iter(store.save([Conversation(id="t", messages=messages)]))).status

    more = (Message(role="user", text="Thanks."), Message(role="assistant", text="Gladly."))
    assert [saved(*asked, answer), saved(*conversation.messages)] == ["new", "unchanged"]
    assert [saved(*conversation.messages, *more) for _ in range(2)] == ["grown", "unchanged"]
    assert store.session("t").messages[-3].text == "It is open."


def test_an_earlier_import_that_had_a_hosted_result_before_its_answer_does_not_fork():
    *asked, call, result = traced({"role": "assistant", "parts": [TEXT, SEARCH, FOUND]}).messages
    stored = [*asked, Message(role="tool", time=call.time), call.model_copy(update={"tool_calls": ()})]
    assert common(stored, [*asked, call, result]) == 4
    other_span = [message.model_copy(update={"time": asked[0].time}) for message in (call, result)]
    assert common(stored, [*asked, *other_span]) == 2


def test_calls_are_told_apart_however_a_stream_numbers_them():
    def stream(*parts):
        events = [{"choices": [{"delta": {"tool_calls": [one]}}]} for one in parts]
        return [(call.name, call.arguments) for call in read_response(assemble(events).body)[0].tool_calls]

    def piece(arguments, name=None, **place):
        return {**place, "function": {"name": name, "arguments": arguments}}

    both = [("f", '{"a":1}'), ("f", "{}")]
    assert stream(piece('{"a":1}', "f"), piece("{}", "f")) == both
    assert stream(piece('{"a":1}', "f", index=0, id="x"), piece("{}", "f", index=0, id="y")) == both
    assert stream(piece('{"a"', "f", id="x"), piece("{}", "f", id="y"), piece(":1}", id="x")) == both
    assert stream(piece('{"a"', "f", index=0), piece("{}", "f", index=1), piece(":1}", "f", index=0)) == both
