"""OpenAI's Responses, the only API on which its current models both reason and use tools."""

from collections.abc import Iterator, Sequence
from typing import Any

from sdxs.chat.providers.api import Api
from sdxs.chat.providers.base import ToolSpec
from sdxs.chat.vendors import paired, side_of, spoken
from sdxs.protocol.messages import Message
from sdxs.wire.streams import ResponsesAssembler
from sdxs.wire.values import Json, kind_of, mapping, objects

CHAT_ONLY = {
    *("seed", "stop", "n", "frequency_penalty", "presence_penalty", "logit_bias", "logprobs"),
    *("audio", "modalities", "prediction", "web_search_options", "functions", "stream_options"),
}
_KEPT = {  # the fields of each kind of item that are sent back
    "reasoning": ("type", "id", "summary", "encrypted_content"),
    "message": ("type", "id", "role", "status", "content", "phase"),
    "function_call": ("type", "id"),
}


class ResponsesApi(Api):
    name = "responses"
    assembler = ResponsesAssembler

    def _open(
        self,
        context: Sequence[Message],
        tools: Sequence[ToolSpec],
        schema: Json | None,
        options: Json,
        limit: int | None,
    ) -> Any:
        if schema:
            shape = {"name": "answer", "schema": schema}
            options["response_format"] = {"type": "json_schema", "json_schema": shape}
        if tools:
            options["tools"] = [{"type": "function", "strict": False, **vars(tool)} for tool in tools]
        if limit := limit or options.pop("max_completion_tokens", None):
            options["max_output_tokens"] = limit
        return self.client.responses.create(
            model=self.model,
            input=list(self._items(context)),
            stream=True,
            store=False,
            extra_body=_translated(options),
        )

    def _items(self, context: Sequence[Message]) -> Iterator[Json]:
        begun = False
        for message in paired(context):
            text, role = spoken(message), side_of(message, begun)
            begun, kept = role != "system", self.replayed(message)
            if role == "tool":
                yield {"type": "function_call_output", "call_id": message.tool_call_id, "output": text}
                continue
            calls = (
                {"type": "function_call", "call_id": c.id, "name": c.name, "arguments": c.arguments or "{}"}
                for c in message.tool_calls
            )
            for item in kept or ([{"type": "message", "role": role, "content": text}] if text else []):
                yield item | next(calls) if kind_of(item) == "function_call" else item
            yield from calls

    def read(self, body: Json) -> tuple[list[Json], list[Json]]:
        items = objects(body["output"])
        calls = [item for item in items if kind_of(item) == "function_call"]
        thoughts = [item for item in items if kind_of(item) == "reasoning"]
        if not all(kind_of(item) in _KEPT for item in items) or not all(
            thought.get("encrypted_content") for thought in thoughts
        ):
            return calls, []  # an item's id is refused without the reasoning that came with it
        kept = [{key: item[key] for key in _KEPT[kind_of(item)] if key in item} for item in items]
        return calls, kept if thoughts or any(item.get("phase") for item in items) else []


def _translated(options: Json) -> Json:
    """Options in Chat Completions' spelling, as this API has them."""
    if form := mapping(options.pop("response_format", None)):
        shape = {"strict": False, **form["json_schema"]} if "json_schema" in form else {}
        options["text"] = mapping(options.get("text")) | {"format": {"type": form["type"], **shape}}
    for name, group, key in (("reasoning_effort", "reasoning", "effort"), ("verbosity", "text", "verbosity")):
        if name in options:
            options[group] = mapping(options.get(group)) | {key: options.pop(name)}
    if function := mapping(options.get("tool_choice")).get("function"):
        options["tool_choice"] = {"type": "function", **function}
    return options
