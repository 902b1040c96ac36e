"""Single messages in the vendors' formats, to and from `Message`."""

import json
from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel, ValidationError

from sdxs.errors import InputError, explain
from sdxs.protocol.messages import Message, ToolCall

_ROLES = {"developer": "system", "function": "tool"}


def read_message(raw: object) -> list[Message]:
    """An OpenAI message gives exactly one message; an Anthropic one, one more for each tool result."""
    if isinstance(raw, BaseModel):
        raw = raw.model_dump(mode="json", exclude_none=True)
    if not isinstance(raw, Mapping) or not isinstance(raw.get("role"), str):
        raise InputError("a message must be an object with a role")
    role = raw["role"].strip().lower()
    content = raw.get("content")
    blocks = [block for block in content if isinstance(block, Mapping)] if isinstance(content, list) else []
    try:
        results = [
            Message(
                role="tool",
                text=_text(block.get("content")),
                tool_call_id=block.get("tool_use_id"),
                is_error=block.get("is_error"),
            )
            for block in blocks
            if block.get("type") == "tool_result"
        ]
        calls = [_call(block, block.get("input")) for block in blocks if block.get("type") == "tool_use"]
        calls += [
            _call({**call, **call["function"]}, call["function"].get("arguments"))
            for call in raw.get("tool_calls") or ()
        ]
        message = Message(
            role=_ROLES.get(role, role),
            text=_text(content),
            name=raw.get("name"),
            tool_calls=tuple(calls),
            tool_call_id=raw.get("tool_call_id"),
            is_error=raw.get("is_error"),
        )
    except ValidationError as error:
        raise InputError(explain(error)) from None
    return [*results, message] if message.text or not results else results


def _call(call: Mapping[str, Any], arguments: object) -> ToolCall:
    text = arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)
    return ToolCall(id=call.get("id", ""), name=call.get("name", ""), arguments=text)


def _text(content: object) -> str:
    if isinstance(content, list):
        return "\n".join(
            b["text"] for b in content if isinstance(b, Mapping) and isinstance(b.get("text"), str)
        )
    return "" if content is None else str(content)
