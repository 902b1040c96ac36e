"""A request to one of the three APIs: what it holds, and the same request with our words added."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import Literal

from sdxs.chat.loop import Mode
from sdxs.chat.recovery_prompts import EXAMPLE
from sdxs.errors import InputError
from sdxs.masking import mask
from sdxs.protocol.messages import Message
from sdxs.server.proxy import thinking
from sdxs.server.proxy.history_digest import HistoryDigest
from sdxs.server.proxy.reset import reasoning_of, reset_items
from sdxs.store.engine import now
from sdxs.wire import read_request
from sdxs.wire.values import Json, first, kind_of, mapping, objects, plain, word

Api = Literal["chat/completions", "responses", "messages"]


@dataclass(eq=False)
class ProxyCall:
    """Nothing is parsed until it is asked for, which in observe mode is after the call."""

    api: Api
    raw: bytes
    mode: Mode
    name: str = ""  # the session that the client named
    time: datetime = field(default_factory=now)
    session: str = ""  # once its history is stored

    @cached_property
    def body(self) -> Json:
        try:
            return plain(json.loads(self.raw), "a request")
        except (ValueError, RecursionError):
            raise InputError("the request is not a JSON object") from None

    @cached_property
    def _read(self) -> tuple[list[Message], str]:
        history = read_request(self.body)
        if self.api == "messages" and history and history[-1].role == "assistant":
            blocks = [block for item in _items(self.body)[-1:] for block in objects(item.get("content"))]
            if not any(kind_of(block).endswith(("tool_use", "tool_result")) for block in blocks):
                return history[:-1], history[-1].text  # with tools, it is a paused turn and no prefill
        return history, ""

    @property
    def history(self) -> list[Message]:
        return self._read[0]

    @property
    def prefill(self) -> str:
        """The beginning of the answer, where the client wrote it."""
        return self._read[1]

    @cached_property
    def history_digest(self) -> HistoryDigest:
        body = self.body
        user = first(body, "safety_identifier", "user") or mapping(body.get("metadata")).get("user_id")
        return HistoryDigest.of(self.history, word(user) or "")

    @property
    def previous(self) -> str:
        """The reply that it follows, in a history that the provider keeps."""
        thread = mapping(self.body.get("thread"))
        return word(self.body.get("previous_response_id") or thread.get("previous_message_id")) or ""

    @property
    def conversation(self) -> str:
        """The provider's own id for a history that it keeps."""
        value = self.body.get("conversation") if self.api == "responses" else None
        return word(mapping(value).get("id") or value) or ""

    @property
    def continues(self) -> bool:
        """Whether there may be earlier answers."""
        return bool(self.name or self.previous or self.conversation or self.history_digest.ends)

    @property
    def holds_history(self) -> bool:
        """Whether the request has the whole context, so that a reset can replace it."""
        return not (self.previous or self.conversation)

    @property
    def accepts_step(self) -> bool:
        """Not after the model's own words: a prefill, or a paused turn that is sent back to go on."""
        resumes = any(item.get("role") == "assistant" for item in _items(self.body)[-1:])
        return bool(self.history) and self.history[-1].role != "assistant" and not resumes

    @property
    def why_no_retries(self) -> str:
        reasons = {
            "the call is streamed": self.body.get("stream"),
            "the history stays at the provider": not self.holds_history,
            "the reply comes later": self.body.get("background"),
            "several replies were asked for": self.body.get("n") not in (None, 1),
            "the request ends in the model's own words": not self.accepts_step,
        }
        return next((reason for reason, holds in reasons.items() if holds), "")

    def with_step(self, body: Json, step: Message, attempt: Sequence[Json] = ()) -> Json:
        """`body` with the attempt that it got and our step after it, or with a reset's fresh context."""
        key, items = "input" if self.api == "responses" else "messages", [*_items(body), *attempt]
        if step.context:
            return body | {key: reset_items(self.api, _items(self.body), step.context)}
        if self.api == "messages":
            return body | {key: thinking.with_user_turn(items, step.text)}
        return body | {key: [*items, {"role": "user", "content": step.text}]}

    def attempt(self, reply: Json, text: str) -> list[Json]:
        """An answer without calls as the items to send back, with the reasoning that its provider wants."""
        if not text.strip():
            return []
        if self.api == "messages":
            return [{"role": "assistant", "content": reply.get("content") or text}]
        message = mapping(next(iter(objects(reply.get("choices"))), {}).get("message"))
        return [{"role": "assistant", "content": text, **reasoning_of(message)}]

    def limit_to_request(self, step: Message) -> Message:
        """A reset with only what this request holds: the session may hold more than its caller sent."""
        spoken = (m for m in self.history if m.role in ("user", "assistant") and not m.tool_calls)
        said = {(m.role, mask(m.text)): m for m in spoken}
        calls = {call.id for m in self.history for call in m.tool_calls}
        context = [
            m if m.tool_calls else said.get((m.role, m.text), m)
            for m in step.context
            if m.role == "sdxs"
            or m.model == EXAMPLE
            or (not m.tool_calls and (m.role, m.text) in said)
            or (m.tool_calls[0].id if m.tool_calls else m.tool_call_id) in calls
        ]
        system = [m for m in self.history if m.role == "system"]
        return step.model_copy(update={"context": (*system, *context)}) if step.context else step


def _items(body: Json) -> list[Json]:
    items = body.get("messages", body.get("input"))
    return [{"role": "user", "content": items}] if isinstance(items, str) else objects(items)
