"""A request to one of the three APIs: what it holds, and the same request with our words added."""

import json
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import Literal

from sdxs.chat.loop import Mode
from sdxs.chat.speech import EXAMPLE
from sdxs.chat.vendors import for_anthropic, for_openai
from sdxs.errors import InputError
from sdxs.masking import mask
from sdxs.protocol.messages import Message
from sdxs.server.proxy.views import View
from sdxs.store.engine import now
from sdxs.wire import read_request
from sdxs.wire.blocks import FILES, read_file
from sdxs.wire.values import Json, first, kind_of, mapping, objects, plain, word

Api = Literal["chat/completions", "responses", "messages"]


@dataclass(eq=False)
class Call:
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
            return history[:-1], "" if history[-1].tool_calls else history[-1].text
        return history, ""

    @property
    def history(self) -> list[Message]:
        return self._read[0]

    @property
    def prefill(self) -> str:
        """The beginning of the answer, where the client wrote it."""
        return self._read[1]

    @cached_property
    def view(self) -> View:
        body = self.body
        user = first(body, "safety_identifier", "user") or mapping(body.get("metadata")).get("user_id")
        return View.of(self.history, word(user) or "")

    @property
    def previous(self) -> str:
        return word(self.body.get("previous_response_id")) or ""

    @property
    def conversation(self) -> str:
        """The provider's own id for a history that it keeps."""
        value = self.body.get("conversation") if self.api == "responses" else None
        return word(mapping(value).get("id") or value) or ""

    @property
    def continues(self) -> bool:
        """Whether there may be earlier answers."""
        return bool(self.name or self.previous or self.conversation or self.view.ends)

    @property
    def takes_a_remark(self) -> bool:
        return bool(self.history) and self.history[-1].role != "assistant" and not self.prefill

    @property
    def why_no_retries(self) -> str:
        reasons = {
            "the call is streamed": self.body.get("stream"),
            "the history stays at the provider": self.previous or self.conversation,
            "the reply comes later": self.body.get("background"),
            "several replies were asked for": self.body.get("n") not in (None, 1),
            "the request ends in the model's own words": not self.takes_a_remark,
        }
        return next((reason for reason, holds in reasons.items() if holds), "")

    def following(self, body: Json, step: Message, attempt: str = "") -> Json:
        """`body` with the attempt that it got and our step after it, or with a reset's fresh context."""
        key = "input" if self.api == "responses" else "messages"
        if step.context:
            return body | {key: self._afresh(step)}
        tried = [{"role": "assistant", "content": attempt}] if attempt.strip() else []
        return body | {key: [*_items(body), *tried, {"role": "user", "content": step.text}]}

    def own(self, step: Message) -> Message:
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

    def _afresh(self, step: Message) -> list[Json]:
        items = _items(self.body)
        context = [message for message in step.context if message.role != "system"]
        fresh = for_anthropic(context)[1] if self.api == "messages" else for_openai(context)
        if self.api == "responses":
            fresh = [item for message in fresh for item in _as_items(message)]
        pictures = [
            block
            for item in items
            if item.get("role") == "user"
            for block in objects(item.get("content"))
            if kind_of(block) in FILES and not read_file(block).text
        ]
        if pictures:
            said, kind = fresh[-1]["content"], "input_text" if self.api == "responses" else "text"
            fresh[-1]["content"] = [*(objects(said) or [{"type": kind, "text": said}]), *pictures]
        return [*(item for item in items if item.get("role") in ("system", "developer")), *fresh]


def _items(body: Json) -> list[Json]:
    items = body.get("messages", body.get("input"))
    return [{"role": "user", "content": items}] if isinstance(items, str) else objects(items)


def _as_items(message: Json) -> list[Json]:
    """A Chat Completions message in the shape of Responses."""
    if message["role"] == "tool":
        output = {"call_id": message["tool_call_id"], "output": message["content"]}
        return [{"type": "function_call_output", **output}]
    said = [{"role": message["role"], "content": message["content"]}] if message["content"] else []
    calls = message.get("tool_calls", ())
    return said + [{"type": "function_call", "call_id": call["id"], **call["function"]} for call in calls]
