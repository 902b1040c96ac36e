"""Requests and responses of Chat Completions, Responses and Messages; fine-tuning and batch lines."""

from sdxs.errors import InputError
from sdxs.importers.base import RecordFormat
from sdxs.protocol.messages import Conversation
from sdxs.wire import read_request, read_response
from sdxs.wire.blocks import text_of
from sdxs.wire.values import Json, first, kind_of, mapping, objects, word

_ANTHROPIC = {"tool_use", "tool_result", "thinking", "document"}


def _request(record: Json) -> Json:
    request = mapping(first(record, "request", "body")) or record
    is_responses = isinstance(request.get("input"), list) or ("input" in request and "model" in request)
    return request if "messages" in request or (is_responses and "role" not in request) else {}


def _response(record: Json) -> Json:
    response = mapping(record.get("response"))
    response = mapping(response.get("body")) or response or record
    if objects(response.get("choices")) or objects(response.get("output")):
        return response if "role" not in response and "call_id" not in response else {}
    return response if response is not record and "role" in response else {}


def _read(record: Json) -> Conversation:
    request, response = _request(record), _response(record)
    messages = read_request(request or {"instructions": response.get("instructions")})
    if response:
        messages += read_response(response)
    if not messages:
        raise InputError("the conversation has no messages")
    if model := word(request.get("model")):
        messages = [
            m.model_copy(update={"model": model}) if m.role == "assistant" and not m.model else m
            for m in messages
        ]
    return Conversation(
        id=word(first(record, "session_id", "conversation_id", "id", "custom_id")),
        messages=tuple(messages),
        title=text_of(record.get("title")),
        source=_source(request, response),
    )


def _source(request: Json, response: Json) -> str:
    if "messages" not in request and "choices" not in response:
        return "anthropic" if "role" in response else "openai_responses"
    blocks = (block for m in objects(request.get("messages")) for block in objects(m.get("content")))
    return "anthropic" if "system" in request or any(kind_of(b) in _ANTHROPIC for b in blocks) else "openai"


FORMAT = RecordFormat(lambda record: bool(_request(record) or _response(record)), _read)
