"""Reads the copy of what an upstream sent, whole or streamed, however it ended."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property

import httpx2

from sdxs import limits
from sdxs.errors import InputError
from sdxs.protocol.messages import Message
from sdxs.wire import read_response, streams
from sdxs.wire.endings import EARLY
from sdxs.wire.values import Json, decoded, kind_of, mapping, word

_LAST_EVENT = re.compile(
    rb"\n(?:data: ?\[DONE\]|event: ?(?:message_stop|response\.(?:completed|incomplete|failed)))"
)


@dataclass
class UpstreamReply:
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
        stream = streams.assemble(events)
        body, finished = stream.body, stream.finished
        error = next(filter(None, map(_error, (*events, body))), "")
        return body, error or ("" if finished else EARLY if events else "The reply could not be read")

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
            yield streams.DONE
        with suppress(ValueError, RecursionError):
            yield mapping(json.loads(data))
