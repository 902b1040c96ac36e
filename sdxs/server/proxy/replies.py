"""Reads the copy of what an upstream sent, whole or streamed, however it ended."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import Any

import httpx2

from sdxs import limits
from sdxs.errors import InputError
from sdxs.protocol.messages import Message
from sdxs.wire import read_response
from sdxs.wire.values import Json, as_list, decoded, kind_of, mapping, objects, word

_LAST_EVENT = re.compile(
    rb"\n(?:data: ?\[DONE\]|event: ?(?:message_stop|response\.(?:completed|incomplete|failed)))"
)
_EARLY = "The stream ended before the answer did"


@dataclass
class Reply:
    status: int = 0  # until the upstream answers
    headers: httpx2.Headers = field(default_factory=httpx2.Headers)
    raw: bytearray = field(default_factory=bytearray)
    cut: str = ""  # why the transfer did not finish
    last_event: bytes = b""  # as much of a stream's as has come

    def take(self, chunk: bytes) -> bytes:
        """Keep a piece of a stream. Gives the part of it that comes before the last event."""
        start = len(self.raw)
        if start >= limits.REQUEST_BYTES and not self.last_event:
            return chunk
        self.raw += chunk
        early = 0
        if not self.last_event:
            found = _LAST_EVENT.search(self.raw, max(0, start - 40))
            early = max(0, found.start() + 1 - start) if found else len(chunk)
        self.last_event += chunk[early:]
        return chunk[:early]

    @property
    def finished(self) -> bool:
        return bool(self.last_event) and self.raw.endswith((b"\n\n", b"\r\n\r\n"))

    @property
    def streamed(self) -> bool:
        kind = self.headers.get("content-type", "")
        return not kind.startswith("application/json") and (
            "event-stream" in kind or "content-length" not in self.headers
        )

    @property
    def ok(self) -> bool:
        return 200 <= self.status < 300

    @property
    def body(self) -> Json:
        """As it would have come without streaming."""
        return self._read[0]

    @cached_property
    def _read(self) -> tuple[Json, str]:
        raw = bytes(self.raw)
        with suppress(httpx2.DecodingError):
            raw = httpx2.Response(200, headers=self.headers, content=raw).content
        text = raw.decode("utf-8-sig", errors="replace")
        if text.lstrip().startswith("{"):
            body = mapping(decoded(text, times=1))
            return body, _error(body)
        events = list(_events(text))
        named = {kind_of(event).partition(".")[0] for event in events}
        rebuild = _responses if "response" in named else _messages if "message_start" in named else _chat
        body, finished = rebuild(events)
        error = next(filter(None, map(_error, (*events, body))), "")
        return body, error or ("" if finished else _EARLY if events else "The reply could not be read")

    def messages(self, time: datetime, model: str | None) -> list[Message]:
        """None where the request was refused, or only queued. An answer that is not whole says why."""
        if not self.ok and (self.status or not self.cut):
            return []
        body, fault = self._read
        if body.get("status") in ("queued", "in_progress") and not fault:
            return []
        try:
            messages = read_response(body)
        except InputError:
            messages, fault = [], fault or "The reply could not be read"
        if not messages or (fault and messages[-1].role != "assistant"):
            messages.append(Message(role="assistant"))
        if fault:
            why = fault if fault.startswith("The provider") else self.cut or fault
            messages[-1] = messages[-1].model_copy(update={"interrupted": why})
        return [
            m.model_copy(update={"time": time, "model": m.model or model if m.role == "assistant" else None})
            for m in messages
        ]


def _error(event: Json) -> str:
    """Only the error's kind is kept: its text may repeat the caller's key."""
    error = mapping(event.get("error")) or (event if kind_of(event) == "error" else {})
    if not error:
        return ""
    kind = word(error.get("code")) or kind_of(error)
    return f"The provider reported an error ({kind[:60]})" if kind else "The provider reported an error"


def _events(text: str) -> Iterator[Json]:
    for event in text.replace("\r\n", "\n").split("\n\n"):
        data = "\n".join(line[5:] for line in event.split("\n") if line.startswith("data:")).strip()
        if data == "[DONE]":
            yield {"type": "done"}
        with suppress(ValueError, RecursionError):
            yield mapping(json.loads(data))


def _add(target: Json, key: str, piece: object) -> None:
    if isinstance(piece, str):
        before = target.pop(key, None)
        target[key] = before + piece if isinstance(before, str) else piece


def _chat(events: list[Json]) -> tuple[Json, bool]:
    body: Json = {}
    message: Json = {}
    calls: dict[str, Json] = {}
    finish = None
    for event in events:
        body |= {key: event[key] for key in ("id", "model", "usage") if event.get(key)}
        for choice in objects(event.get("choices")):
            if choice.get("index"):
                continue
            finish, delta = choice.get("finish_reason") or finish, mapping(choice.get("delta"))
            for key in ("content", "refusal"):
                _add(message, key, delta.get(key) or None)
            for part in objects(delta.get("tool_calls") or as_list(delta.get("function_call"))):
                call = calls.setdefault(str(part.get("index", part.get("id"))), {})
                inner = mapping(part.get("function") or part.get("custom")) or part
                call["id"] = part.get("id") or call.get("id")
                call["name"] = inner.get("name") or call.get("name")
                _add(call, "arguments", inner.get("arguments", inner.get("input")))
    body["choices"] = [{"message": message | {"tool_calls": list(calls.values())}, "finish_reason": finish}]
    return body, bool(finish) or any(kind_of(event) == "done" for event in events)


def _messages(events: list[Json]) -> tuple[Json, bool]:
    body: Json = {"role": "assistant"}
    blocks: dict[str, Json] = {}
    for event in events:
        kind, delta, index = kind_of(event), mapping(event.get("delta")), str(event.get("index"))
        if kind == "message_start":
            body |= mapping(event.get("message"))
        elif kind == "message_delta":
            counts = {key: count for key, count in mapping(event.get("usage")).items() if count is not None}
            body |= delta | {"usage": mapping(body.get("usage")) | counts}
        elif kind == "content_block_start":
            blocks[index] = mapping(event.get("content_block"))
        elif kind == "content_block_delta":
            block = blocks.setdefault(index, {"type": "text"})
            _add(block, "text", delta.get("text"))
            _add(block, "input", delta.get("partial_json") or None)
            if citation := delta.get("citation"):
                block["citations"] = [citation]
    return body | {"content": list(blocks.values())}, bool(body.get("stop_reason"))


def _responses(events: list[Json]) -> tuple[Json, bool]:
    body: Json = {}
    items: dict[str, Any] = {}
    for event in events:
        kind, index = kind_of(event).removeprefix("response."), str(event.get("output_index"))
        body = mapping(event.get("response")) or body
        if kind in ("output_item.added", "output_item.done"):
            items[index] = mapping(event.get("item"))
        elif kind in ("output_text.delta", "refusal.delta"):
            _add(items.setdefault(index, {"role": "assistant"}), "content", event.get("delta"))
        elif kind == "function_call_arguments.delta" and index in items:
            _add(items[index], "arguments", event.get("delta"))
    finished = any(kind_of(event) in ("response.completed", "response.incomplete") for event in events)
    return body | {"output": body.get("output") or list(items.values())}, finished
