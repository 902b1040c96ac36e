"""What the three wire formats share: the call that they write, and what each has to know of its own."""

import json
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

from sdxs.chat.providers.base import ToolSpec
from sdxs.chat.providers.reasoning import Origin
from sdxs.protocol.messages import Message
from sdxs.wire.streams import StreamAssembler
from sdxs.wire.values import Json


@dataclass(frozen=True)
class Manner:
    """How a server has to be asked for one model. It begins as a guess, and refusals correct it."""

    api: str
    schema: bool = True  # it takes a JSON Schema; otherwise the prompt gives it
    limit_name: str = "max_tokens"
    most_tokens: int | None = None  # the highest limit that it accepts
    limited: bool = True  # the context has room for the limit
    counts: bool = True  # it takes `stream_options`
    thinks_with_tools: bool = True
    wants_reasoning_content: bool = False  # on each answer, as DeepSeek does
    wants_signatures: bool = False  # on each round of calls, as Gemini does
    replays: bool = True  # it takes its reasoning back


class Api(ABC):
    """One request in one wire format."""

    name: ClassVar[str]
    assembler: ClassVar[type[StreamAssembler]]

    def __init__(self, client: Any, model: str, manner: Manner) -> None:
        self.client, self.model, self.manner = client, model, manner
        self.origin = Origin(self.name, str(client.base_url), model)

    def open(
        self, context: Sequence[Message], tools: Sequence[ToolSpec], schema: Json | None, options: Json
    ) -> Any:
        """The SDK's stream of events."""
        if schema and not self.manner.schema:
            shape = f"Reply with JSON alone, which fits this JSON Schema: {json.dumps(schema)}"
            at = next((n for n, message in enumerate(context) if message.role != "system"), len(context))
            context, schema = [*context[:at], Message(role="system", text=shape), *context[at:]], None
        self.origin.bind([list(map(vars, tools)), options.get("tools")])
        options = dict(options)
        limit = options.pop("max_tokens", None)
        return self._open(context, tools, schema, options, limit and self.within(limit))

    def within(self, limit: int) -> int:
        return min(limit, self.manner.most_tokens or limit)

    def replayed(self, message: Message) -> list[Json]:
        """The reasoning to send with it. To be asked of each message in turn, as it follows from them all."""
        parts = self.origin.restore(message) if self.manner.replays else []
        said = message.model_dump(
            include={"role", "text", "documents", "tool_calls", "tool_call_id", "is_error"}
        )
        self.origin.bind([said, bool(parts)])
        return parts

    @abstractmethod
    def _open(
        self,
        context: Sequence[Message],
        tools: Sequence[ToolSpec],
        schema: Json | None,
        options: Json,
        limit: int | None,
    ) -> Any: ...

    @abstractmethod
    def read(self, body: Json) -> tuple[list[Json], list[Json]]:
        """Of a finished response: the calls for us to run, and the parts to keep for `replayed`."""
