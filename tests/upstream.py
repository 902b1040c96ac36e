"""A scripted model server on loopback that speaks Chat Completions, Responses and Messages.

    with Upstream("Hello", Reply(calls=[("add", {"a": 1})]), Reply(status=429)) as upstream:
        OpenAI(base_url=upstream.url + "/v1", api_key="k")  # or Anthropic(base_url=upstream.url, ...)
        upstream.requests[0].body, .headers, .path, .text

Replies are used in order and the last one repeats. One may be a function of the `Request`.
"""

import contextlib
import json
import re
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Reply:
    text: str = ""
    calls: Sequence = ()  # (name, arguments) pairs
    status: int = 200  # any other gives the vendor's error body, with `text` as its message
    cut: str = ""  # after the text: "clean" ends the stream, "broken" drops it, "error", or "length"
    raw: bytes | None = None  # sent as it is
    headers: dict = field(default_factory=dict)
    delay: float = 0  # seconds before each event
    hold: threading.Event | None = None  # the stream waits for it after its first piece of text
    tokens: tuple = (11, 7)  # read, written


@dataclass
class Request:
    path: str
    headers: dict  # names in lower case
    raw: bytes
    sent: bytes = b""  # the body of the response

    @property
    def body(self):
        return json.loads(self.raw)

    @property
    def text(self):
        """The whole request, for `in` tests."""
        return json.dumps(self.body, ensure_ascii=False)


class Upstream:
    def __init__(self, *replies):
        self.requests = []
        self._lock = threading.Lock()
        self.script(*replies)
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler, bind_and_activate=False)
        self._server.request_queue_size = 256
        self._server.server_bind()
        self._server.server_activate()
        self._server.upstream = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def script(self, *replies):
        """Replace the replies still to come."""
        self._replies = list(replies or ["OK"])

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def _take(self, request):
        with self._lock:
            self.requests.append(request)
            number = len(self.requests)
            reply = self._replies.pop(0) if len(self._replies) > 1 else self._replies[0]
        reply = reply(request) if callable(reply) else reply
        return number, Reply(reply) if isinstance(reply, str) else reply


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def handle(self):
        with contextlib.suppress(ConnectionError):  # the client may hang up at any time
            super().handle()

    def do_POST(self):
        size = int(self.headers.get("content-length", 0))
        if len(raw := self.rfile.read(size)) < size:
            raise ConnectionError("the client was killed in mid-request")
        request = Request(self.path, {k.lower(): v for k, v in self.headers.items()}, raw)
        number, reply = self.server.upstream._take(request)
        api = _APIS.get(self.path.partition("?")[0].rpartition("/v1/")[2])
        if reply.raw is not None:
            return self._whole(request, reply, reply.status, reply.raw, "text/html")
        if api is None or reply.status != 200:
            error = {
                "type": "error",
                "error": {"type": "api_error", "message": reply.text or "scripted error"},
            }
            return self._whole(request, reply, reply.status if api else 404, json.dumps(error).encode())
        calls = [(f"call_{number}_{i}", name, json.dumps(args)) for i, (name, args) in enumerate(reply.calls)]
        whole, opening, closing = api(request.body, reply, calls, number)
        if not request.body.get("stream"):
            time.sleep(reply.delay)
            return self._whole(request, reply, 200, json.dumps(whole).encode())
        failure = [{"type": "error", "error": {"type": "overloaded_error", "message": "scripted failure"}}]
        ending = {"clean": [], "broken": [], "error": failure}.get(reply.cut, closing)
        return self._stream(request, reply, opening + ending, named=api is not _chat)

    def _start(self, status, headers):
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    def _whole(self, request, reply, status, body, kind="application/json"):
        request.sent = body
        self._start(status, {"content-type": kind, "content-length": str(len(body)), **reply.headers})
        self.wfile.write(body)

    def _stream(self, request, reply, events, named):
        self._start(
            200, {"content-type": "text/event-stream", "transfer-encoding": "chunked", **reply.headers}
        )
        for event in events:
            time.sleep(reply.delay)
            name = f"event: {event['type']}\n" if named else ""
            data = f"{name}data: {event if isinstance(event, str) else json.dumps(event)}\n\n".encode()
            request.sent += data
            self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))
            if reply.hold and isinstance(event, _Piece):
                reply.hold.wait(30)
        if reply.cut == "broken":
            self.close_connection = True
        else:
            self.wfile.write(b"0\r\n\r\n")


class _Piece(dict):
    """An event that carries text."""


def _pieces(text):
    return re.findall(r"\s*\S+|\s+", text)


def _halves(text):
    return text[: len(text) // 2], text[len(text) // 2 :]


# Each API gives: the whole body, the events up to the end of the text, and those after.


def _chat(body, reply, calls, number):
    head = {"id": f"chatcmpl-{number}", "created": int(time.time()), "model": body.get("model")}
    finish = "length" if reply.cut == "length" else "tool_calls" if calls else "stop"
    read, written = reply.tokens
    usage = {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}
    message = {"role": "assistant", "content": reply.text or None}
    if calls:
        message["tool_calls"] = [
            {"id": id, "type": "function", "function": {"name": name, "arguments": arguments}}
            for id, name, arguments in calls
        ]
    choice = {"index": 0, "message": message, "finish_reason": finish}
    whole = {**head, "object": "chat.completion", "choices": [choice], "usage": usage}

    def chunk(delta, finish=None):
        choice = {"index": 0, "delta": delta, "finish_reason": finish}
        return {**head, "object": "chat.completion.chunk", "choices": [choice]}

    opening = [chunk({"role": "assistant"}), *(_Piece(chunk({"content": p})) for p in _pieces(reply.text))]
    closing = []
    for index, (id, name, arguments) in enumerate(calls):
        start = {"index": index, "id": id, "type": "function", "function": {"name": name, "arguments": ""}}
        parts = [start, *({"index": index, "function": {"arguments": half}} for half in _halves(arguments))]
        closing += [chunk({"tool_calls": [part]}) for part in parts]
    closing.append(chunk({}, finish))
    if (body.get("stream_options") or {}).get("include_usage"):
        closing.append({**chunk({}), "choices": [], "usage": usage})
    return whole, opening, [*closing, "[DONE]"]


def _messages(body, reply, calls, number):
    stop = "max_tokens" if reply.cut == "length" else "tool_use" if calls else "end_turn"
    read, written = reply.tokens
    blocks = [{"type": "text", "text": reply.text}] if reply.text else []
    blocks += [{"type": "tool_use", "id": id, "name": name, "input": json.loads(a)} for id, name, a in calls]
    head = {"id": f"msg_{number}", "type": "message", "role": "assistant", "model": body.get("model")}
    usage = {"input_tokens": read, "output_tokens": written}
    whole = {**head, "content": blocks, "stop_reason": stop, "stop_sequence": None, "usage": usage}
    empty = {**whole, "content": [], "stop_reason": None, "usage": {**usage, "output_tokens": 0}}
    opening, closing = [{"type": "message_start", "message": empty}], []
    for index, block in enumerate(blocks):
        start, delta = ({"type": f"content_block_{kind}", "index": index} for kind in ("start", "delta"))
        if block["type"] == "text":
            opening.append({**start, "content_block": {**block, "text": ""}})
            opening += [_Piece(delta, delta={"type": "text_delta", "text": p}) for p in _pieces(reply.text)]
        else:
            closing.append({**start, "content_block": {**block, "input": {}}})
            halves = _halves(json.dumps(block["input"]))
            closing += [{**delta, "delta": {"type": "input_json_delta", "partial_json": h}} for h in halves]
        closing.append({"type": "content_block_stop", "index": index})
    end = {"delta": {"stop_reason": stop, "stop_sequence": None}, "usage": {"output_tokens": written}}
    return whole, opening, [*closing, {"type": "message_delta", **end}, {"type": "message_stop"}]


def _responses(body, reply, calls, number):
    read, written = reply.tokens
    part = {"type": "output_text", "text": reply.text, "annotations": []}
    said = {"type": "message", "id": f"msg_{number}", "role": "assistant", "content": [part]}
    items = [{**said, "status": "completed"}] if reply.text else []
    items += [
        {"type": "function_call", "id": f"fc_{id}", "call_id": id, "name": name, "arguments": arguments}
        for id, name, arguments in calls
    ]
    status = "incomplete" if reply.cut == "length" else "completed"
    whole = {
        "id": f"resp_{number}",
        "object": "response",
        "created_at": int(time.time()),
        "model": body.get("model"),
        "status": status,
        "incomplete_details": {"reason": "max_output_tokens"} if reply.cut == "length" else None,
        "previous_response_id": body.get("previous_response_id"),
        "output": items,
        "usage": {"input_tokens": read, "output_tokens": written, "total_tokens": read + written},
    }
    started = {**whole, "status": "in_progress", "output": [], "usage": None}
    opening, closing = [{"type": "response.created", "response": started}], []

    def event(kind, index, **fields):
        return {"type": f"response.{kind}", "output_index": index, "item_id": items[index]["id"], **fields}

    for i, item in enumerate(items):
        if item["type"] == "message":
            opening.append(event("output_item.added", i, item={**item, "content": []}))
            opening.append(event("content_part.added", i, content_index=0, part={**part, "text": ""}))
            opening += [
                _Piece(event("output_text.delta", i, content_index=0, delta=piece, logprobs=[]))
                for piece in _pieces(reply.text)
            ]
            closing.append(event("output_text.done", i, content_index=0, text=reply.text, logprobs=[]))
            closing.append(event("content_part.done", i, content_index=0, part=part))
        else:
            closing.append(event("output_item.added", i, item={**item, "arguments": ""}))
            closing += [
                event("function_call_arguments.delta", i, delta=h) for h in _halves(item["arguments"])
            ]
            closing.append(event("function_call_arguments.done", i, arguments=item["arguments"]))
        closing.append(event("output_item.done", i, item=item))
    closing.append({"type": f"response.{status}", "response": whole})
    for position, item in enumerate(opening + closing):
        item["sequence_number"] = position
    return whole, opening, closing


_APIS = {"chat/completions": _chat, "messages": _messages, "responses": _responses}
