"""The spans of Google's ADK and Gemini CLI, and Langfuse's model and usage."""

import json

import pytest

from tests.importers.samples import NOON, encoded, genai, only, otlp, part, said, span

ASKED = {"role": "user", "parts": [{"text": "Cancel order 7."}]}
TOLD = [
    ("user", "Cancel order 7."),
    ("assistant", "", "cancel"),
    ("tool", '{"error": "shipped"}'),
    ("assistant", "It has shipped."),
]


def history(call_key, result_key):
    return [
        ASKED,
        {"role": "model", "parts": [{call_key: {"name": "cancel", "args": {"id": 7}}}]},
        {
            "role": "user",
            "parts": [{result_key: {"id": "x", "name": "cancel", "response": {"error": "shipped"}}}],
        },
    ]


def adk(**values):
    return {f"gcp.vertex.agent.{key}": json.dumps(value) for key, value in values.items()}


def call_llm(contents, *parts):
    request = {"model": "gemini-x", "config": {"system_instruction": "Help."}, "contents": contents}
    usage = {"prompt_token_count": 9, "candidates_token_count": 2}
    response = {"content": {"role": "model", "parts": parts}, "usage_metadata": usage}
    return adk(llm_request=request, llm_response=response) | {"gcp.vertex.agent.session_id": "s"}


@pytest.mark.parametrize("tools", [0, 1, 2])
def test_adk(tools):
    before = history("function_call", "function_response")
    tool = adk(llm_request={}, tool_call_args={"id": 7}, tool_response={"error": "shipped"})
    ran = [
        tool | {"gen_ai.tool.name": name, "gen_ai.tool.call.id": "adk-1"}
        for name in ("cancel", "(merged tools)")
    ]
    steps = [
        call_llm([ASKED], {"function_call": {"id": "adk-1", "name": "cancel", "args": {"id": 7}}}),
        *ran[:tools],
        call_llm(before, {"text": "Hm.", "thought": True}, {"text": "It has shipped."}),
    ]
    session = only(encoded(otlp(*(span(number, step) for number, step in enumerate(steps, 1)))))
    assert (session.id, said(session)) == ("s", [("system", "Help."), *TOLD])
    assert (session.messages[-1].model, session.messages[-1].input_tokens) == ("gemini-x", 9)


def test_adk_gives_way_to_an_instrumentation_of_the_models_client():
    inner = genai([part("user", "Cancel order 7.")], part("assistant", "Done."))
    spans = span(1, call_llm([ASKED], {"text": "Done."}), length=5), span(3, inner, parent=2)
    assert said(only(encoded(otlp(*spans)))) == [TOLD[0], ("assistant", "Done.")]


def cli(operation, sent, got=None, cut=None):
    sent, got = (value if isinstance(value, str) else json.dumps(value) for value in (sent, got))
    return {
        "gen_ai.operation.name": operation,
        "gen_ai.conversation.id": "g",
        "gen_ai.input.messages": f"{sent[:cut]}...[TRUNCATED: original length 10001]" if cut else sent,
        "gen_ai.output.messages": got,
    }


def cli_steps(cut):
    before = history("functionCall", "functionResponse")
    chunks = [{"role": "model", "parts": [{"text": words}]} for words in ("It has ", "shipped.")]
    ended = {"status": "error", "response": {"responseParts": before[2]["parts"]}}
    return [
        cli("user_prompt", "Cancel order 7."),
        cli("llm_call", [ASKED], {"parts": [{"text": "flash"}]}) | {"gen_ai.tool.definitions": "[]"},
        cli("llm_call", [ASKED], [before[1]], cut),
        cli("tool_call", {"args": {"id": 7}}, ended) | {"gen_ai.tool.name": "cancel"},
        cli("llm_call", before, [*chunks, None], cut),
    ]


@pytest.mark.parametrize("cut", [None, 20])
@pytest.mark.parametrize("traces", [1, 5])
def test_gemini_cli(cut, traces):
    steps = enumerate(cli_steps(cut), 1)
    session = only(
        encoded(otlp(*(span(n, step, trace=min(n, traces), parent=int(n > 1)) for n, step in steps)))
    )
    assert (session.id, said(session), session.messages[2].is_error) == ("g", TOLD, True)


def test_gemini_clis_telemetry_file():
    spans = [
        {
            "_spanContext": {"traceId": "a1", "spanId": f"b{n}"},
            "startTime": [NOON, n * 10**6],
            "endTime": [NOON, n * 10**6 + 5000],
            "attributes": step,
        }
        for n, step in enumerate(cli_steps(None))
    ]
    others = {"hrTime": [NOON, 0], "attributes": {}}, {"scopeMetrics": []}
    assert said(only(encoded(*others, *reversed(spans)))) == TOLD


@pytest.mark.parametrize(
    "usage",
    [
        {"input": 10, "output": 5},
        {"prompt_tokens": 10, "completion_tokens": 5, "prompt_tokens_details": {"cached_tokens": 4}},
        {"input": 6, "input_cached_tokens": 4, "output": 2, "output_reasoning_tokens": 3, "total": 15},
    ],
)
def test_langfuses_model_and_usage(usage):
    said = {"input": "Hi", "output": "Hello."}
    fields = said | {"type": "generation", "model.name": "m", "usage_details": json.dumps(usage)}
    sent = otlp(span(1, {f"langfuse.observation.{key}": value for key, value in fields.items()}))
    row = {"id": "o", "traceId": "t", "type": "GENERATION", "providedModelName": "m"}
    for record in (sent, row | said | {"usageDetails": json.dumps(usage)}):
        answer = only(encoded(record)).messages[-1]
        assert (answer.model, answer.input_tokens, answer.output_tokens) == ("m", 10, 5)
