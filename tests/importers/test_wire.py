import pytest
from anthropic import Anthropic
from openai import OpenAI

from sdxs.errors import InputError
from sdxs.wire import read_message, read_request, read_response, to_openai
from tests.importers.samples import ANTHROPIC, RESPONSES
from tests.upstream import Reply, Upstream

CALL = {"id": "c", "type": "function", "function": {"name": "add", "arguments": '{"a": 1'}}


@pytest.mark.parametrize(
    "raw",
    [
        {"role": "user", "content": ""},
        {"role": "user", "content": "Hi", "name": "ann"},
        {"role": "assistant", "content": None, "tool_calls": [CALL]},
        {"role": "tool", "content": "no", "tool_call_id": "c", "is_error": True},
    ],
)
def test_an_openai_message_is_one_message_and_converts_back(raw):
    (message,) = read_message(raw)
    assert to_openai(message) == raw


def test_anthropic_results_come_before_the_text_beside_them():
    system, _, call, result, user = read_request(ANTHROPIC)
    assert (system.text, call.tool_calls[0].arguments) == ("Be exact.", '{"n": 1}')
    assert (result.tool_call_id, result.is_error, user.role, user.text) == ("t", True, "user", "Well?")


def test_responses_calls_join_one_answer_and_pair_by_call_id():
    _, _, answer, first, _ = read_request(RESPONSES)
    assert [call.id for call in answer.tool_calls] == ["a", "b"]
    assert (first.tool_call_id, first.text) == ("b", "down")


def test_each_sdk_s_response_gives_the_same_answer():
    with Upstream(Reply("Adding.", calls=[("add", {"a": 1})], tokens=(11, 7))) as upstream:
        openai, ask = OpenAI(base_url=upstream.url + "/v1", api_key="k"), [{"role": "user", "content": "Go"}]
        responses = [
            openai.chat.completions.create(model="m", messages=ask),
            openai.responses.create(model="m", input="Go"),
            Anthropic(base_url=upstream.url, api_key="k").messages.create(
                model="m", max_tokens=9, messages=ask
            ),
        ]
    for response in responses:
        (answer,) = read_response(response)
        assert (answer.text, answer.tool_calls[0].name) == ("Adding.", "add")
        assert (answer.input_tokens, answer.output_tokens) == (11, 7)


@pytest.mark.parametrize(
    ("raw", "reason"),
    [
        ("Hi", "must be an object"),
        ({"content": "Hi"}, "with a role"),
        ({"role": "narrator"}, "the role is 'narrator'"),
        ({"role": "assistant", "tool_calls": "add"}, "each tool call must be an object"),
    ],
)
def test_a_bad_message_says_why(raw, reason):
    with pytest.raises(InputError, match=reason):
        read_message(raw)
