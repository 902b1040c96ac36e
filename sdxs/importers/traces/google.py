"""The spans of Google's ADK and of Gemini CLI, which hold Gemini's own contents, put into GenAI's attributes.

Both add and drop the ids of calls along the way, so a result is matched to its call by name.
"""

import json
import re
from contextlib import suppress
from dataclasses import replace
from typing import Any

from sdxs.importers.traces.spans import Span
from sdxs.wire.blocks import text_of
from sdxs.wire.values import Json, as_list, decoded, first, mapping, objects, word

SOURCE = "sdxs.source"  # the attribute that marks a span as translated here, with one of the `SOURCES`
SOURCES = ("google_adk", "gemini_cli_otel")
_ADK = "gcp.vertex.agent."
_OPERATION, _SENT, _GOT = "gen_ai.operation.name", "gen_ai.input.messages", "gen_ai.output.messages"
_CUT = re.compile(r"\.\.\.\[TRUNCATED: original length \d+\]\Z")
_CONTEXT = ("For context:", "<session_context>", "This is the Gemini CLI.")
_FILES = "--- Content from referenced files ---"


def standard(span: Span) -> Span | None:
    """The same step in GenAI's terms, if it is one of theirs."""
    values = span.attributes
    if "openinference.span.kind" in values or "langfuse.observation.type" in values:
        return None
    if f"{_ADK}llm_request" in values or f"{_ADK}tool_call_args" in values:
        return replace(span, attributes=values | _adk(span) | {SOURCE: SOURCES[0]})
    if (operation := values.get(_OPERATION)) not in ("user_prompt", "llm_call", "tool_call"):
        return None
    values = values | {SOURCE: SOURCES[1]}
    if operation == "user_prompt" and not text_of(values.get(_SENT)).startswith("/"):
        # It is the only place for a prompt once the history is cut. As their parent it would be a wrapper.
        prompt = _messages([{"role": "user", "parts": _parts(values.get(_SENT))}])
        attributes = values | {_OPERATION: "chat", _SENT: prompt, _GOT: None}
        return replace(span, id=f"{span.id}p", end=span.start, attributes=attributes) if prompt else None
    if operation == "llm_call" and values.get("gen_ai.tool.definitions") != "[]":  # not routing or summaries
        return replace(span, attributes=values | _cli_model(values))
    return replace(span, attributes=values | _cli_tool(values)) if operation == "tool_call" else None


def _adk(span: Span) -> Json:
    values = span.attributes
    own = {key.removeprefix(_ADK): decoded(value) for key, value in values.items() if key.startswith(_ADK)}
    told: Json = {"gen_ai.conversation.id": first(values, "gen_ai.conversation.id", f"{_ADK}session_id")}
    if values.get("gen_ai.tool.name") == "(merged tools)" or span.name.startswith("execute_tool (merged"):
        return told | {_OPERATION: "merge"}
    if "tool_call_args" in own:
        result = own.get("tool_response") or None
        return told | _tool(own["tool_call_args"], result or decoded(values.get("gen_ai.tool.call.result")))
    request, response = mapping(own["llm_request"]), mapping(own.get("llm_response"))
    usage = mapping(first(response, "usage_metadata", "usageMetadata"))
    config = mapping(request.get("config"))
    told |= {
        _OPERATION: "chat",
        _SENT: _messages(objects(request.get("contents"))),
        _GOT: _answer([response.get("content")]),
        "gen_ai.system_instructions": _text(_parts(first(config, "system_instruction", "systemInstruction"))),
    }
    known = {
        "gen_ai.request.model": request.get("model"),
        "gen_ai.response.finish_reasons": first(response, "finish_reason", "finishReason"),
        "gen_ai.usage.input_tokens": first(usage, "prompt_token_count", "promptTokenCount"),
        "gen_ai.usage.output_tokens": first(usage, "candidates_token_count", "candidatesTokenCount"),
    }
    return told | {key: value for key, value in known.items() if values.get(key) is None}


def _cli_model(values: Json) -> Json:
    """A history that is cut has lost its end, which is all that is new in it."""
    prompt = values.get("gen_ai.system_instructions")
    return {
        _OPERATION: "chat",
        _SENT: _messages(objects(decoded(values.get(_SENT)))),
        _GOT: _answer(_items(values.get(_GOT))),
        "gen_ai.system_instructions": "" if _CUT.search(text_of(prompt)[-60:]) else _text(_parts(prompt)),
    }


def _cli_tool(values: Json) -> Json:
    request, outcome = mapping(decoded(values.get(_SENT))), text_of(values.get(_GOT))
    parts = objects(_items(re.split(r'"responseParts":\s*', outcome, maxsplit=1)[-1]))
    response = mapping(parts[0].get("functionResponse")).get("response") if parts else None
    told = _tool(request.get("args"), response)
    return told | ({"error.type": "error"} if mapping(response).get("error") else {})


def _tool(arguments: object, response: object) -> Json:
    return {
        _OPERATION: "execute_tool",
        "gen_ai.tool.call.id": None,
        "gen_ai.tool.call.arguments": arguments,
        "gen_ai.tool.call.result": _result(response),
    }


def _result(response: object) -> str:
    output = mapping(response).get("output")
    return output if isinstance(output, str) and len(mapping(response)) == 1 else text_of(response)


def _items(value: object) -> list[Any]:
    """The items of a JSON list, as far as they are whole."""
    if not isinstance(data := decoded(value), str) or not data.startswith("["):
        return as_list(data)
    items, decoder, at = [], json.JSONDecoder(), 0
    with suppress(ValueError, RecursionError):
        while data[at : at + 1] in ("[", ","):
            item, at = decoder.raw_decode(data, at + 1 + data.startswith(" ", at + 1))
            items.append(item)
    return items


def _parts(value: object) -> list[Json]:
    """Text, a part, a content, or a list of any of them."""
    items = ({"text": item} if isinstance(item, str) else mapping(item) for item in as_list(decoded(value)))
    return [part for item in items for part in objects(item.get("parts", [item]))]


def _text(parts: list[Json], glue: str = "\n") -> str:
    return glue.join(filter(None, (word(part.get("text")) for part in parts if not part.get("thought"))))


def _answer(contents: list[Any]) -> list[Json]:
    """A stream's chunks make one answer."""
    parts = _parts(contents)
    calls = objects([first(part, "function_call", "functionCall") for part in parts])
    named = [{"name": call.get("name"), "arguments": call.get("args") or {}} for call in calls]
    text = _text(parts, "")
    return [{"role": "assistant", "content": text, "tool_calls": named}] if text or named else []


def _messages(contents: list[Json]) -> list[Json]:
    messages: list[Json] = []
    for content in contents:
        if content.get("role") == "model":
            messages += _answer([content])
            continue
        parts = _parts([content])
        for result in objects([first(part, "function_response", "functionResponse") for part in parts]):
            messages.append(
                {"role": "tool", "name": result.get("name"), "content": _result(result.get("response"))}
            )
        if text := _text(parts).partition(_FILES)[0].strip():
            injected = {"role": "system", "injected": True} if text.startswith(_CONTEXT) else {}
            messages.append({"role": "user", "content": text} | injected)
    return messages
