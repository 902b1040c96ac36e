"""A span as keyed fragments of text: one for the step that it records, and one for each distinct message.

A key follows from the content, so history that every span repeats, or a span sent twice, is kept once.
"""

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from hashlib import blake2b
from typing import Any, NamedTuple

from sdxs import limits
from sdxs.errors import InputError, TooLarge
from sdxs.importers.base import BAD_RECORD, is_blank
from sdxs.importers.traces import dialects, google, tokens
from sdxs.importers.traces.spans import Span
from sdxs.protocol.messages import Message, ToolCall
from sdxs.wire import read_message
from sdxs.wire.blocks import text_of
from sdxs.wire.messages import extend
from sdxs.wire.values import decoded, first, mapping, word

_STEP = "s"
_MESSAGE = "m"


class TraceStep(NamedTuple):
    """A call of a model, a tool or a retriever. `sent` and `got` are the keys of messages."""

    start: int
    end: int
    trace: str
    id: str
    parent: str
    kind: str
    source: str
    sent: list[str]
    got: list[str]
    model: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    error: str | None = None
    cached_tokens: int | None = None
    cache_write_tokens: int | None = None
    finish_reason: str | None = None


@dataclass
class Batch:
    """The fragments of some spans, by trace and by the session that each span names ("" for none)."""

    fragments: dict[tuple[str, str], dict[str, str]] = field(default_factory=dict)
    sessions: dict[str, str] = field(default_factory=dict)  # of the traces in which any span names one
    errors: list[Exception] = field(default_factory=list)
    exchanges: int = 0  # calls of a model, with their text
    silent: int = 0  # and without
    _known: dict[tuple[str, str], list[tuple[str, str]]] = field(default_factory=dict)

    @classmethod
    def of(cls, spans: Iterable[Span]) -> "Batch":
        batch = cls()
        for span in spans:
            if len(batch.errors) > limits.BAD_RECORDS:
                raise InputError(
                    f"over {limits.BAD_RECORDS:,} spans cannot be read; the first, {batch.errors[0]}"
                )
            try:
                batch._add(span)
                if translated := google.standard(span):
                    batch._add(translated)
            except InputError as error:
                batch.errors.append(type(error)(f"span {span.id[:32] or repr(span.name[:40])}: {error}"))
            except BAD_RECORD as error:
                batch.errors.append(error)
        return batch

    def _add(self, span: Span) -> None:
        if not span.trace.strip("0") or not span.id.strip("0"):
            raise InputError("it has no trace id or no span id")
        values, kind = span.attributes, dialects.kind(span)
        session = word(first(values, *dialects.SESSION)) or ""
        if session:
            self.sessions[span.trace] = min(session, self.sessions.get(span.trace, session))
        if kind is None:
            return
        sent, got = self._content(span, kind)
        if not sent and not got:
            self.silent += kind == "model"
            return
        self.exchanges += kind in ("model", "agent")
        step = TraceStep(
            *(span.start, max(span.start, span.end), span.trace, span.id, span.parent, kind, _source(span)),
            sent=[key for key, _ in sent],
            got=[key for key, _ in got],
            model=word(first(values, *dialects.MODEL)),
            error=span.error,
            finish_reason=dialects.finish_reason(span) if got and kind != "tool" else None,
            **tokens.counted(values),
        )
        fragments = self.fragments.setdefault((span.trace, session), {})
        fragments.update(sent + got)
        twin = " translated" if step.source in google.SOURCES else ""
        fragments[_STEP + _digest(f"{span.trace} {span.id}{twin}")] = json.dumps(step, separators=(",", ":"))

    def _content(self, span: Span, kind: str) -> tuple[list[tuple[str, str]], list[tuple[str, str]]]:
        if kind == "tool":
            return _tool(span)
        if kind == "retrieval":
            documents = dialects.documents(span)
            return [], [_fragment(Message(role="system", documents=documents))] if documents else []
        sent, answered = dialects.exchange(span)
        if len(sent) > limits.SESSION_MESSAGES:
            raise TooLarge(f"a session holds at most {limits.SESSION_MESSAGES:,} messages")
        answer: list[Message] = []
        for message in (
            message for raw in answered for message in read_message(raw) if not is_blank(message)
        ):
            if message.role == "assistant":
                extend(answer, message)
            else:
                answer.append(message)
        return [pair for raw in sent for pair in self._read(raw)], [_fragment(message) for message in answer]

    def _read(self, raw: Any) -> list[tuple[str, str]]:
        """Plain messages, which make up most of a repeated history, are read once for the batch."""
        role, text = mapping(raw).get("role"), mapping(raw).get("content")
        plain = (role, text) if type(role) is type(text) is str and len(raw) == 2 else None
        if plain and plain in self._known:
            return self._known[plain]
        pairs = [_fragment(message) for message in read_message(raw) if not is_blank(message)]
        if plain:
            self._known[plain] = pairs
        return pairs


def is_step(key: str) -> bool:
    return key.startswith(_STEP)


def parse(fragments: Mapping[str, str]) -> tuple[list[TraceStep], dict[str, Message]]:
    steps = [TraceStep(*json.loads(text)) for key, text in fragments.items() if is_step(key)]
    messages = {
        key: Message.model_validate_json(text) for key, text in fragments.items() if key.startswith(_MESSAGE)
    }
    return steps, messages


def _tool(span: Span) -> tuple[list[tuple[str, str]], list[tuple[str, str]]]:
    values = span.attributes
    output = first(values, *dialects.RESULT)
    output = inner if isinstance(inner := decoded(output, times=1), str) else output
    wrapped = mapping(mapping(inner).get("data")) or mapping(inner)  # LangChain's ToolMessage
    wrapped = wrapped if "tool_call_id" in wrapped else {}
    name = word(first(values, *dialects.TOOL_NAME)) or span.name.removeprefix("execute_tool ")
    call = ToolCall(
        id=word(first(values, *dialects.CALL_ID) or wrapped.get("tool_call_id")) or "",
        name=name,
        arguments=text_of(first(values, *dialects.ARGUMENTS)),
    )
    raised = (text_of(event.get("exception.message")) for title, event in span.events if title == "exception")
    text = text_of(wrapped.get("content", output)) or span.error or next(raised, "")
    failed = span.error is not None or "error.type" in values or wrapped.get("status") == "error"
    result = Message(role="tool", text=text, name=name, is_error=failed or None)
    return [_fragment(Message(role="assistant", tool_calls=(call,)))], [_fragment(result)]


def _source(span: Span) -> str:
    if (source := span.attributes.get(google.SOURCE)) in google.SOURCES:
        return str(source)
    if "langfuse.observation.type" in span.attributes:
        return "langfuse"
    return "openinference" if "openinference.span.kind" in span.attributes else "otel_genai"


def _fragment(message: Message) -> tuple[str, str]:
    if len(message.written or message.text) > limits.MESSAGE_CHARS:
        raise TooLarge(f"a message is over {limits.MESSAGE_CHARS:,} characters long")
    text = message.compact()
    return _MESSAGE + _digest(text), text


def _digest(text: str) -> str:
    return blake2b(text.encode(), digest_size=6).hexdigest()
