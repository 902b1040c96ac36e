"""What every provider does: one call in, one `Message` out."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from datetime import UTC, datetime
from threading import Event
from typing import Any

from sdxs.chat.providers.errors import ProviderError
from sdxs.chat.stopping import stoppable
from sdxs.protocol.messages import Message, Reasoning, ToolCall
from sdxs.protocol.thinking import CLOSE, OPEN, without_thinking
from sdxs.wire.endings import EARLY, FAILED, unfinished
from sdxs.wire.usage import COUNTS
from sdxs.wire.values import Json

STOPPED = "Stopped by the operator"


@dataclass(frozen=True)
class ToolSpec:
    name: str
    description: str
    parameters: Json  # a JSON Schema


@dataclass
class StreamState:
    """What a stream has brought so far, besides its text."""

    calls: list[ToolCall] = field(default_factory=list)
    stop: str | None = None
    reasoning: Reasoning | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    cached_tokens: int | None = None
    cache_write_tokens: int | None = None

    @property
    def billed(self) -> tuple[int, int]:
        return self.input_tokens or 0, self.output_tokens or 0


class Provider(ABC):
    """A model. `options` go into each request: `temperature`, `seed`, `max_tokens`…"""

    def __init__(self, model: str, **options: Any) -> None:
        self.model = model
        self.options = options

    def reply(
        self,
        context: Sequence[Message],
        tools: Sequence[ToolSpec] = (),
        *,
        on_text: Callable[[str], None] | None = None,
        cancel: Event | None = None,
        json_schema: Json | None = None,
        **options: Any,
    ) -> Message:
        """The next answer. One that is cut short keeps what arrived, and says why in `interrupted`."""
        state, heard, cut = StreamState(), _Heard(on_text), None
        stream: Any = self._stream(context, tools, json_schema, self.options | options, state)
        stream = stoppable(stream, cancel) if cancel else stream
        try:
            with closing(stream):
                for piece in stream:
                    heard.add(piece)
                    if cancel and cancel.is_set() and state.stop is None:
                        cut = STOPPED
                        break
        except ProviderError as error:
            if not without_thinking(heard.content).strip():
                error.tokens = state.billed
                raise
            cut = None if state.stop else str(error)
        cut = cut or (unfinished(state.stop) if state.stop else EARLY)
        answer = Message(
            role="assistant",
            text=heard.content,
            tool_calls=() if cut else tuple(state.calls),  # never half a call
            reasoning=None if cut else state.reasoning,
            model=self.model,
            time=datetime.now(UTC),
            interrupted=cut,
            **{name: getattr(state, name) for name in COUNTS},
        )
        if not answer.text.strip() and not answer.tool_calls:
            why = f"{cut}, and nothing arrived." if cut else "The model's answer was empty."
            raise ProviderError(why, transient=cut in (EARLY, FAILED), tokens=state.billed)
        return answer

    @abstractmethod
    def _stream(
        self,
        context: Sequence[Message],
        tools: Sequence[ToolSpec],
        schema: Json | None,
        options: Json,
        state: StreamState,
    ) -> Iterator[str]:
        """Yield each event's text, empty for an event with none, and fill in `state`."""


class _Heard:
    """The content so far. It is passed on as it comes, once the `<think>` that may open it is over."""

    def __init__(self, on_text: Callable[[str], None] | None) -> None:
        self.content = ""
        self._on_text, self._answering = on_text, False

    def add(self, piece: str) -> None:
        self.content += piece
        if not (piece and self._on_text):
            return
        if not self._answering:
            thinks = self.content.lstrip().startswith(OPEN) and CLOSE not in self.content
            piece = "" if thinks else without_thinking(self.content)
            self._answering = not OPEN.startswith(piece.lstrip())
        if self._answering:
            self._on_text(piece)
