"""Small conversations in each format, written for these tests."""

import json

from sdxs.importers import Problem, read

SECOND = 10**9
NOON = 1_750_000_000


def encoded(*records):
    return "\n".join(json.dumps(record, ensure_ascii=False) for record in records).encode()


def sorted_out(source, name="sample"):
    items = list(read(source, name))
    return [i for i in items if not isinstance(i, Problem)], [i for i in items if isinstance(i, Problem)]


def only(source):
    (conversation,), problems = sorted_out(source)
    assert problems == []
    return conversation


def said(conversation):
    return [(m.role, m.text, *(call.name for call in m.tool_calls)) for m in conversation.messages]


def chat(*texts, **more):
    roles = ("user", "assistant")
    return {"messages": [{"role": roles[i % 2], "content": text} for i, text in enumerate(texts)], **more}


def _node(parent, role, text, *, name=None, to="all", content=None, **metadata):
    message = {
        "author": {"role": role, "name": name},
        "recipient": to,
        "create_time": NOON,
        "content": content or {"content_type": "text", "parts": [text]},
        "metadata": metadata,
    }
    return {"parent": parent, "message": message}


_HIT = {"title": "Tide table", "url": "https://tides.example/brest", "snippet": "High water 06:12"}
CHATGPT = {
    "title": "Tides",
    "conversation_id": "gpt-1",
    "current_node": "answer",
    "mapping": {
        "root": {"parent": None, "message": None},
        "custom": _node(
            "root",
            "user",
            "",
            content={"content_type": "user_editable_context", "user_instructions": "Be brief."},
            is_visually_hidden_from_conversation=True,
        ),
        "question": _node("custom", "user", "When is high water in Brest?"),
        "thought": _node("question", "tool", "Let me think", name="a8km123", finished_text="Thought for 2s"),
        "blank": _node("thought", "assistant", ""),
        "call": _node("blank", "assistant", "", to="web", content={"content_type": "code", "text": "tides"}),
        "result": _node("call", "tool", "", name="web", is_visually_hidden_from_conversation=True),
        "answer": _node(
            "result",
            "assistant",
            "At 06:12 \ue200cite\ue202turn0search0\ue201【3†source】.",
            model_slug="gpt-4o",
            search_result_groups=[{"entries": [_HIT]}],
        ),
        "abandoned": _node("question", "assistant", "At noon."),
    },
}

CLAUDE_AI = {
    "uuid": "claude-1",
    "name": "Lease",
    "current_leaf_message_uuid": "b",
    "chat_messages": [
        {
            "uuid": "a",
            "sender": "human",
            "text": "Chart the rent.",
            "content": [{"type": "text", "text": "Chart the rent."}],
            "attachments": [{"file_name": "lease.txt", "extracted_content": "Rent: 900"}],
            "created_at": "2025-03-01T10:00:00Z",
        },
        {
            "uuid": "b",
            "parent_message_uuid": "a",
            "sender": "assistant",
            "text": ' Sure.<antThinking>hm</antThinking><antArtifact title="Rent">900</antArtifact>Drawn.',
        },
        {"uuid": "c", "parent_message_uuid": "a", "sender": "assistant", "text": "An abandoned try."},
    ],
}

_CALL = (
    '<details type="reasoning"><summary>Thought</summary>hm</details>'
    '<details type="tool_calls" done="true" id="c1" name="stock" arguments="{&quot;item&quot;: 7}"'
    ' result="&quot;4 left&quot;"><summary>Tool Executed</summary></details>Four are left.'
)
OPEN_WEBUI = {
    "id": "webui-1",
    "title": "Stock",
    "chat": {
        "messages": [{"role": "user", "content": "stale copy"}],
        "history": {
            "currentId": "2",
            "messages": {
                "1": {"role": "user", "content": "How many lamps?", "timestamp": NOON},
                "2": {"parentId": "1", "role": "assistant", "content": _CALL, "model": "qwen"},
                "3": {"parentId": "1", "role": "assistant", "content": "Another model's answer"},
            },
        },
    },
}

SHAREGPT = {
    "id": "share-1",
    "conversations": [
        {"from": "human", "value": "Roll a die"},
        {"from": "function_call", "value": '{"name": "roll", "arguments": {"sides": 6}}'},
        {"from": "observation", "value": "4"},
        {"from": "gpt", "value": "Four."},
    ],
}

ANTHROPIC = {
    "system": [{"type": "text", "text": "Be exact."}],
    "model": "claude-x",
    "messages": [
        {"role": "user", "content": "Ping it"},
        {
            "role": "assistant",
            "content": [{"type": "tool_use", "id": "t", "name": "ping", "input": {"n": 1}}],
        },
        {
            "role": "user",
            "content": [
                {"type": "tool_result", "tool_use_id": "t", "content": "timeout", "is_error": True},
                {"type": "text", "text": "Well?"},
            ],
        },
    ],
}

RESPONSES = {
    "instructions": "Be exact.",
    "input": [
        {"role": "user", "content": [{"type": "input_text", "text": "Ping both"}]},
        {"type": "reasoning", "summary": []},
        {"type": "function_call", "id": "fc1", "call_id": "a", "name": "ping", "arguments": "{}"},
        {"type": "function_call", "id": "fc2", "call_id": "b", "name": "ping", "arguments": "{}"},
        {"type": "function_call_output", "call_id": "b", "output": "down"},
        {"type": "function_call_output", "call_id": "a", "output": "up"},
    ],
}


def claude_line(uuid, parent, kind, content, reply=None, **more):
    message = {"role": kind, "content": content}
    if reply:
        message |= {"id": reply, "model": "claude-x", "usage": {"input_tokens": 5, "output_tokens": 2}}
    line = {"type": kind, "uuid": uuid, "parentUuid": parent, "sessionId": "cc-1", "message": message}
    return line | {"timestamp": "2025-03-01T10:00:00Z", **more}


CLAUDE_CODE = [
    {"type": "a-type-from-the-future"},
    {"type": "summary", "summary": "Lint"},
    claude_line("1", None, "user", "Run the linter"),
    claude_line("2", "1", "assistant", [{"type": "thinking", "thinking": "hm"}], "r1"),
    claude_line("3", "2", "assistant", [{"type": "text", "text": "Running."}], "r1"),
    claude_line("4", "3", "assistant", [{"type": "tool_use", "id": "t", "name": "Bash", "input": {}}], "r1"),
    claude_line(
        "5", "4", "user", [{"type": "tool_result", "tool_use_id": "t", "content": "E1", "is_error": True}]
    ),
    claude_line("6", "5", "assistant", [{"type": "text", "text": "It failed."}], "r2"),
    claude_line("7", "6", "user", "<command-name>/exit</command-name>"),
]


def codex_line(kind, **payload):
    return {"timestamp": "2025-03-01T10:00:00Z", "type": kind, "payload": payload}


def _item(role, text):
    return codex_line(
        "response_item", type="message", role=role, content=[{"type": "input_text", "text": text}]
    )


CODEX = [
    codex_line("session_meta", id="codex-1"),
    _item("user", "<environment_context>/srv</environment_context>"),
    _item("user", "Patch it"),
    codex_line("event_msg", type="user_message", message="Patch it"),
    codex_line("turn_context", model="gpt-codex"),
    codex_line("response_item", type="custom_tool_call", call_id="p", name="apply_patch", input="*** Begin"),
    codex_line(
        "event_msg", type="token_count", info={"last_token_usage": {"input_tokens": 9, "output_tokens": 3}}
    ),
    codex_line("response_item", type="custom_tool_call_output", call_id="p", output="Done"),
    codex_line("event_msg", type="agent_message", message="Patched."),
    _item("assistant", "Patched."),
]


def span(number, attributes, *, trace=1, parent=0, start=None, length=0.5, error=None):
    start = NOON + (number if start is None else start)
    return {
        "traceId": f"{trace:032x}",
        "spanId": f"{number:016x}",
        "parentSpanId": f"{parent:016x}" if parent else "",
        "name": "step",
        "startTimeUnixNano": str(int(start * SECOND)),
        "endTimeUnixNano": str(int((start + length) * SECOND)),
        "status": {"code": 2, "message": error} if error else {},
        "attributes": [
            {
                "key": key,
                "value": {"intValue": str(value)} if isinstance(value, int) else {"stringValue": value},
            }
            for key, value in attributes.items()
        ],
    }


def otlp(*spans):
    return {"resourceSpans": [{"scopeSpans": [{"spans": list(spans)}]}]}


def part(role, text):
    return {"role": role, "parts": [{"type": "text", "content": text}]}


def genai(sent, answer, **more):
    return {
        "gen_ai.operation.name": "chat",
        "gen_ai.input.messages": json.dumps(sent),
        "gen_ai.output.messages": json.dumps([answer] if answer else []),
        **more,
    }


def inference(*texts, session=None):
    """An OpenInference call whose history is all but the last of `texts`."""
    values = {
        "openinference.span.kind": "LLM",
        "llm.model_name": "mini",
        "llm.token_count.prompt": len(texts),
    }
    for n, message in enumerate(chat(*texts[:-1])["messages"]):
        values |= {f"llm.input_messages.{n}.message.{key}": value for key, value in message.items()}
    values["llm.output_messages.0.message.content"] = texts[-1]
    return values | ({"session.id": session} if session else {})


ASKED = [part("system", "Be exact."), part("user", "Is gate 4 open?")]
CALLED = {
    "role": "assistant",
    "parts": [{"type": "tool_call", "id": "g", "name": "gate", "arguments": {"n": 4}}],
}
TOLD = {"role": "tool", "parts": [{"type": "tool_call_response", "id": "g", "response": "no reply"}]}
AGENT_SPANS = [
    span(9, {"gen_ai.operation.name": "invoke_agent", "gen_ai.conversation.id": "gates"}, start=0, length=9),
    span(1, genai(ASKED, CALLED, **{"gen_ai.usage.input_tokens": 12}), parent=9),
    span(
        2, {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "gate"}, parent=9, error="no reply"
    ),
    span(3, genai([*ASKED, CALLED, TOLD], part("assistant", "I could not find out.")), parent=9),
    span(4, {"http.method": "GET"}, parent=9),
]


def _observation(id, kind, second, sent, got, **more):
    times = {"startTime": f"2025-03-01T10:00:0{second}Z", "endTime": f"2025-03-01T10:00:0{second}.5Z"}
    return {
        "id": id,
        "traceId": "lf",
        "type": kind,
        "name": "gate",
        "input": sent,
        "output": got,
        **times,
        **more,
    }


_OBSERVATIONS = [
    _observation("3", "GENERATION", 3, json.dumps([TOLD]), "I could not find out.", model="mini"),
    _observation("2", "TOOL", 2, '{"n": 4}', None, level="ERROR", statusMessage="no reply"),
    _observation("1", "GENERATION", 1, json.dumps(json.dumps(ASKED)), json.dumps([CALLED])),
]
LANGFUSE = {
    "trace": {"id": "lf", "sessionId": None, "observations": _OBSERVATIONS},
    "observations": _OBSERVATIONS,
}

JSON_SAMPLES = {
    "chatgpt": [CHATGPT],
    "claude_ai": [CLAUDE_AI],
    "open_webui": [OPEN_WEBUI],
    "sharegpt": [SHAREGPT],
    "anthropic": [ANTHROPIC],
    "openai_responses": [RESPONSES],
    "openai": [chat("Привет, который час?", "Сейчас половина третьего.")],
    "claude_code": CLAUDE_CODE,
    "codex": CODEX,
    "otel_genai": [otlp(*AGENT_SPANS)],
    "openinference": [otlp(span(1, inference("Hi", "Hello")))],
    "langfuse": [LANGFUSE],
}
