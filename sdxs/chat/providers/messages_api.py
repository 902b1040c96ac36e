"""Anthropic's Messages. A thinking block is signed for all that was sent before it."""

from collections.abc import Iterator, Sequence
from typing import Any

from sdxs.chat.providers.api import Api
from sdxs.chat.providers.base import ToolSpec
from sdxs.chat.vendors import blocks_for, for_anthropic
from sdxs.protocol.messages import Message
from sdxs.wire.streams import MessagesAssembler
from sdxs.wire.values import Json, kind_of, mapping

ROOM = 32_000  # tokens for thinking and answer together: this API has no default
_KEPT = {  # the fields of each kind of block that are sent back
    "thinking": ("type", "thinking", "signature"),
    "redacted_thinking": ("type", "data"),
    "text": ("type", "text"),
    "tool_use": ("type",),
}


class MessagesApi(Api):
    name = "messages"
    assembler = MessagesAssembler

    def _open(
        self,
        context: Sequence[Message],
        tools: Sequence[ToolSpec],
        schema: Json | None,
        options: Json,
        limit: int | None,
    ) -> Any:
        if tools:
            options["tools"] = [
                {"name": tool.name, "description": tool.description, "input_schema": tool.parameters}
                for tool in tools
            ]
        if schema:
            shape = {"format": {"type": "json_schema", "schema": schema}}
            options["output_config"] = mapping(options.get("output_config")) | shape
        system, messages = for_anthropic(context, self._with_thinking)
        if system:
            options["system"] = system
        return self.client.messages.create(
            model=self.model,
            messages=messages,
            max_tokens=limit or self.within(ROOM),
            stream=True,
            extra_body=options,
        )

    def _with_thinking(self, context: list[Message]) -> Iterator[tuple[Message, list[Json]]]:
        """Claude refuses a call without the thinking that led to it, so such a call is told in words."""
        told: dict[str | None, str] = {}
        for message in context:
            parts = self.replayed(message)
            if not parts and message.reasoning and message.reasoning.api == self.name:
                told |= {call.id: f"[{call.name} {call.arguments}]" for call in message.tool_calls}
                message = message.model_copy(update={"tool_calls": ()})
            elif message.role == "tool" and message.tool_call_id in told:
                message = Message(role="user", text=f"{told[message.tool_call_id]}\n{message.text}")
            blocks = blocks_for(message)
            if parts:
                calls = (block for block in blocks if kind_of(block) == "tool_use")
                blocks = [next(calls) if kind_of(part) == "tool_use" else part for part in parts]
            yield message, blocks

    def read(self, body: Json) -> tuple[list[Json], list[Json]]:
        blocks = body["content"]
        calls = [block for block in blocks if kind_of(block) == "tool_use"]
        kept = [
            {key: block.get(key, "") for key in _KEPT[kind_of(block)]}
            for block in blocks
            if kind_of(block) in _KEPT and (kind_of(block) != "text" or block.get("text", "").strip())
        ]
        return calls, kept if any(kind_of(block).endswith("thinking") for block in kept) else []
