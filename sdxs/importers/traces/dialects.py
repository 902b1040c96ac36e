"""Where each convention keeps a span's messages: GenAI old and new, OpenInference, Langfuse, Vercel."""

from typing import Any

from sdxs.importers.traces.spans import Span
from sdxs.protocol.messages import Document
from sdxs.wire.blocks import text_of
from sdxs.wire.endings import ending_of
from sdxs.wire.messages import is_hosted
from sdxs.wire.values import Json, as_list, decoded, first, kind_of, mapping, objects, word

SESSION = (
    "gen_ai.conversation.id",
    "session.id",
    "langfuse.session.id",
    "traceloop.association.properties.session_id",
    "ai.telemetry.metadata.sessionId",
)
MODEL = (
    "gen_ai.response.model",
    "llm.model_name",
    "langfuse.observation.model.name",
    "gen_ai.request.model",
    "ai.model.id",
)
TOOL_NAME = ("gen_ai.tool.name", "tool.name", "ai.toolCall.name", "traceloop.entity.name")
CALL_ID = ("gen_ai.tool.call.id", "tool_call.id", "tool.id", "ai.toolCall.id")
_INPUT = ("langfuse.observation.input", "input.value", "traceloop.entity.input")
_OUTPUT = ("langfuse.observation.output", "output.value", "traceloop.entity.output")
ARGUMENTS = ("gen_ai.tool.call.arguments", "ai.toolCall.args", "tool_arguments", *_INPUT)
RESULT = ("gen_ai.tool.call.result", "ai.toolCall.result", "tool_response", *_OUTPUT)
FINISH = ("gen_ai.response.finish_reasons", "llm.finish_reason", "ai.response.finishReason")

_KIND = (
    "openinference.span.kind",
    "langfuse.observation.type",
    "gen_ai.operation.name",
    "traceloop.span.kind",
)
_KINDS = {
    **dict.fromkeys(("llm", "generation", "chat", "text_completion", "generate_content"), "model"),
    **dict.fromkeys(("tool", "execute_tool"), "tool"),
    **dict.fromkeys(("retriever", "retrieval"), "retrieval"),
    "invoke_agent": "agent",
}
_CONTENT = (
    "gen_ai.input.messages",
    "gen_ai.output.messages",
    "gen_ai.prompt.0.content",
    "ai.prompt.messages",
)


def kind(span: Span) -> str | None:
    values = span.attributes
    if named := first(values, *_KIND):
        return _KINDS.get(str(named).lower())
    if "ai.toolCall.name" in values or "gen_ai.tool.name" in values:
        return "tool"
    in_events = any(name.startswith("gen_ai.") for name, _ in span.events)
    return (
        "model"
        if in_events or any(key in values for key in (*_CONTENT, "llm.input_messages.0.message.role"))
        else None
    )


def exchange(span: Span) -> tuple[list[Any], list[Any]]:
    """What the model was sent and what it answered, in shapes that `sdxs.wire` reads."""
    values = span.attributes
    sent, answered = [], []
    for name, event in span.events:
        role = name.removeprefix("gen_ai.").removesuffix(".message")
        if name == "gen_ai.choice":
            answered += _answers(event.get("message", event))
        elif name == f"gen_ai.{role}.message":
            content = decoded(event.get("content"))
            content = content if objects(content) else event.get("content")
            calls = decoded(event.get("tool_calls"))
            sent.append(
                {"role": role, "content": content, "tool_calls": calls, "tool_call_id": event.get("id")}
            )
        elif name.startswith("gen_ai."):
            values = event | values
    sent = (
        _history(first(values, "gen_ai.input.messages", "ai.prompt.messages"))
        or [
            _flattened(m) for m in indexed(values, "llm.input_messages.") or indexed(values, "gen_ai.prompt.")
        ]
        or sent
        or _history(first(values, "gen_ai.prompt", *_INPUT))
    )
    raw = decoded(first(values, "gen_ai.completion", *_OUTPUT))
    outputs = indexed(values, "llm.output_messages.") or indexed(values, "gen_ai.completion.")
    parts = objects(first(mapping(raw), "output", "content"))
    answered = (
        _answers(values.get("gen_ai.output.messages"))[:1]  # the others are alternatives
        or (_answers(raw) if any(map(is_hosted, parts)) else [])  # flattening loses what those tools gave
        or [{"role": "assistant", **_flattened(message)} for message in outputs]
        or answered
        or _answers(values.get("ai.response.text")) + _answers(values.get("ai.response.toolCalls"))
        or _answers(raw)
    )
    prompt = decoded(values.get("gen_ai.system_instructions")) or mapping(raw).get("instructions")
    if prompt and not any(mapping(message).get("role") in ("system", "developer") for message in sent):
        sent = [{"role": "system", "content": prompt}, *sent]
    return sent, answered


def finish_reason(span: Span) -> str | None:
    """Why the model stopped, where the span says so apart from the answer."""
    values = span.attributes
    choices = (event.get("finish_reason") for name, event in span.events if name == "gen_ai.choice")
    told = as_list(decoded(first(values, *FINISH))) or list(filter(None, choices))
    if told:
        return word(told[0])
    raw = first(values, *_OUTPUT)
    return ending_of(mapping(decoded(raw))) if isinstance(raw, dict) or "reason" in str(raw) else None


def documents(span: Span) -> tuple[Document, ...]:
    found = indexed(span.attributes, "retrieval.documents.")
    if not found:
        output = decoded(first(span.attributes, "gen_ai.retrieval.documents", *_OUTPUT))
        found = as_list(mapping(output).get("documents", output))
    texts = (
        first(mapping(item), "document.content", "page_content", "content", "text") or item for item in found
    )
    return tuple(
        Document(name=word(first(mapping(item), "document.id", "id")) or span.name, text=text_of(text))
        for item, text in zip(found, texts, strict=True)
    )


def indexed(values: Json, prefix: str) -> list[Json]:
    """The items of a list that was flattened into keys such as `prefix.10.field`."""
    items: dict[str, Json] = {}
    skip = len(prefix)
    for key, value in values.items():
        if key.startswith(prefix):
            number, _, field = key[skip:].partition(".")
            items.setdefault(number, {})[field] = value
    return [items[number] for number in sorted(filter(str.isdigit, items), key=lambda n: (len(n), n))]


def _flattened(fields: Json) -> Json:
    if len(fields) == 2 and "message.role" in fields and "message.content" in fields:
        return {"role": fields["message.role"], "content": fields["message.content"]}
    fields = {key.removeprefix("message."): value for key, value in fields.items()}
    message: Json = {
        key: fields[key]
        for key in ("role", "content", "name", "tool_call_id", "finish_reason")
        if key in fields
    }
    if parts := indexed(fields, "contents."):
        message["content"] = [
            {key.removeprefix("message_content."): v for key, v in p.items()} for p in parts
        ]
    elif (blocks := objects(decoded(fields.get("content")))) and all(map(_is_block, blocks)):
        message["content"] = blocks
    calls = [
        {key.rpartition(".")[2]: value for key, value in call.items()}
        for call in indexed(fields, "tool_calls.")
    ]
    if name := first(fields, "function_call_name", "function_call.name"):
        calls.append(
            {
                "name": name,
                "arguments": first(fields, "function_call_arguments_json", "function_call.arguments"),
            }
        )
    if message.get("tool_call_id") and message.get("role") == "user":  # Anthropic's results
        message["role"] = "tool"
    return {**message, "tool_calls": calls}


def _is_block(block: Json) -> bool:
    return (
        is_hosted(block)
        or kind_of(block).endswith("_tool_result")
        or kind_of(block)
        in (
            "text",
            "tool_use",
            "tool_result",
            "image_url",
            "image",
            "thinking",
            "input_text",
        )
    )


def _history(value: object) -> list[Any]:
    data = decoded(value)
    if isinstance(data, dict) and "role" not in data:
        prompt = [
            {"role": "system", "content": text} for text in [first(data, "system", "instructions")] if text
        ]
        inner = first(data, "messages", "input", "prompt", "contents")
        return prompt + (
            _history(inner) if inner is not None else [{"role": "user", "content": text_of(data)}]
        )
    items = [item for part in as_list(data) for item in as_list(part)]
    if not any("role" in item or "type" in item for item in objects(items)):
        return [{"role": "user", "content": text_of(value)}] if data else []
    # LangChain lists the definitions of its tools among the messages.
    return [item for item in items if kind_of(mapping(mapping(item).get("content"))) != "function"]


def _answers(value: object) -> list[Any]:
    data = decoded(value)
    items = objects(as_list(data))
    if items and all("toolCallId" in item for item in items):
        return [{"role": "assistant", "tool_calls": items}]
    if items and all(_is_answer(item) for item in items):
        return items
    if items and all(map(_is_block, items)):
        return [{"role": "assistant", "content": items}]
    if isinstance(data, dict) and data.keys() & {"content", "tool_calls"}:
        return [{"role": "assistant", **data}]
    return (
        [{"role": "assistant", "content": data if isinstance(data, str) else text_of(value)}] if data else []
    )


def _is_answer(item: Json) -> bool:
    is_response = bool(objects(item.get("choices"))) or item.get("object") == "response"
    return (
        is_response
        or "role" in item
        or kind_of(item) in ("ai", "reasoning", "function_call")
        or (is_hosted(item) and kind_of(item).endswith("_call"))
    )
