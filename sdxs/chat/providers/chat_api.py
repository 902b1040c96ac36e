"""OpenAI's Chat Completions, as every other host but Anthropic speaks it too."""

from collections.abc import Sequence
from typing import Any

from sdxs.chat.providers.api import Api
from sdxs.chat.providers.base import ToolSpec
from sdxs.chat.vendors import for_openai
from sdxs.protocol.messages import Message
from sdxs.wire.streams import ChatAssembler
from sdxs.wire.values import Json

_REASONING = ("reasoning_content", "reasoning_details")  # DeepSeek's and OpenRouter's
_UNSIGNED = {"google": {"thought_signature": "skip_thought_signature_validator"}}  # Google's own stand-in


class ChatApi(Api):
    name = "chat"
    assembler = ChatAssembler

    def _open(
        self,
        context: Sequence[Message],
        tools: Sequence[ToolSpec],
        schema: Json | None,
        options: Json,
        limit: int | None,
    ) -> Any:
        if limit and self.manner.limited:
            options[self.manner.limit_name] = limit
        if tools:
            options["tools"] = [{"type": "function", "function": vars(tool)} for tool in tools]
            options |= {} if self.manner.thinks_with_tools else {"reasoning_effort": "none"}
        if schema:
            shape = {"name": "answer", "schema": schema}
            options["response_format"] = {"type": "json_schema", "json_schema": shape}
        if self.manner.counts:
            options.setdefault("stream_options", {"include_usage": True})
        return self.client.chat.completions.create(
            model=self.model,
            messages=for_openai(context, self._add_reasoning),
            stream=True,
            extra_body=options,
        )

    def _add_reasoning(self, message: Message, sent: Json) -> None:
        fields, *of_calls = self.replayed(message) or [{}]
        if message.role != "assistant":
            return
        calls = sent.get("tool_calls", [])
        sent |= ({"reasoning_content": ""} if self.manner.wants_reasoning_content else {}) | fields
        for call, extra in zip(calls, of_calls, strict=False):
            call |= extra
        if calls and self.manner.wants_signatures:
            calls[0].setdefault("extra_content", _UNSIGNED)

    def read(self, body: Json) -> tuple[list[Json], list[Json]]:
        message = body["choices"][0]["message"]
        calls = message["tool_calls"]
        fields = {key: message[key] for key in _REASONING if message.get(key)}
        extras = [{"extra_content": extra} if (extra := call.get("extra_content")) else {} for call in calls]
        return calls, [fields, *extras] if fields or any(extras) else []
