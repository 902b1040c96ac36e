"""A scripted model server on loopback that speaks Chat Completions, Responses and Messages.

    with Upstream("Hello", Reply(calls=[("add", {"a": 1})]), Reply(status=429)) as upstream:
        OpenAI(base_url=upstream.url + "/v1", api_key="k")  # or Anthropic(base_url=upstream.url, ...)
        upstream.requests[0].body, .headers, .path, .text

Replies are used in order and the last one repeats. One may be a function of the `Request`.
A request that the vendor would refuse gets its 400 and uses up no reply: `upstream.refused` says why.
The model's name tells the vendor: `gpt-5.6-luna`, `gemini-3-pro`, `deepseek-v4-pro`, `mistral-large`.
"""

import contextlib
import json
import re
import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pyarrow

from tests.upstream import claude, rules
from tests.upstream.shapes import APIS, Piece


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
    cached: int = 0  # of those read
    thinking: str = ""  # as the vendor's reasoning state; Claude's is signed for all that came before it
    stop: str = ""  # the finish reason, in place of the usual one
    refusal: bool = False  # OpenAI's, with `text` as its words
    hangs_up: bool = False  # a moment after a whole stream, and unannounced, as llama-server does


@dataclass
class Request:
    path: str
    headers: dict  # names in lower case
    raw: bytes
    sent: bytes = b""  # the body of the response
    method: str = "POST"

    @property
    def body(self):
        if (coding := self.headers.get("content-encoding")) in ("gzip", "zstd"):
            return json.loads(pyarrow.input_stream(pyarrow.py_buffer(self.raw), compression=coding).read())
        return json.loads(self.raw)

    @property
    def text(self):
        """The whole request, for `in` tests."""
        return json.dumps(self.body, ensure_ascii=False)


class Upstream:
    def __init__(self, *replies, models=(), lacks=()):
        self.models = models  # names or whole entries; with none, there is no list
        self.lacks = lacks  # any of "responses", "json_schema" and "stream_options"
        self.requests = []
        self.listings = []  # the requests for the list of models, which use up no reply
        self.refused = []  # the message of each 400 that a vendor's rule gave
        self._thought = set()  # the ids of the tool calls that came after thinking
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

    def _take(self, request, refusal=""):
        with self._lock:
            self.requests.append(request)
            number = len(self.requests)
            if refusal:
                self.refused.append(refusal)
                return number, Reply(refusal, status=400)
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
        upstream, headers = self.server.upstream, {k.lower(): v for k, v in self.headers.items()}
        request = Request(self.path, headers, raw, method=self.command)
        route = re.split(r"/v1/|/deployments/[^/]+/", self.path.partition("?")[0])[-1]
        if self.command == "GET" and route == "models" and getattr(upstream._replies[0], "raw", None) is None:
            return self._models(request)
        api = APIS.get(route) if self.command == "POST" and route not in upstream.lacks else None
        if route in upstream.lacks:
            upstream.requests.append(request)
            return self._error(request, Reply("Not Found", status=404))
        claudes = self.command == "POST" and route in ("messages", "messages/count_tokens")
        refusal = claude.refusal(request, upstream._thought) if claudes else ""
        refusal = refusal or (api and rules.refusal(route, request, upstream.lacks))
        number, reply = upstream._take(request, refusal)
        if reply.raw is not None:
            return self._whole(request, reply, reply.status, reply.raw, "text/html")
        if api is None or reply.status != 200:
            return self._error(
                request, reply, reply.status if api or (claudes and reply.status != 200) else 404
            )
        calls = [(f"call_{number}_{i}", name, json.dumps(args)) for i, (name, args) in enumerate(reply.calls)]
        if reply.thinking:
            upstream._thought.update(id for id, _, _ in calls)
        whole, opening, closing = api(request.body, reply, calls, number)
        if not request.body.get("stream"):
            time.sleep(reply.delay)
            return self._whole(request, reply, 200, json.dumps(whole).encode())
        failure = [{"type": "error", "error": {"type": "overloaded_error", "message": "scripted failure"}}]
        ending = {"clean": [], "broken": [], "error": failure}.get(reply.cut, closing)
        return self._stream(request, reply, opening + ending, named=route != "chat/completions")

    do_GET = do_PUT = do_PATCH = do_DELETE = do_POST

    def _models(self, request):
        upstream = self.server.upstream
        upstream.listings.append(request)
        if isinstance(upstream.models, Reply) or not upstream.models:
            return self._error(request, upstream.models or Reply("Not Found", status=404))
        models = [{"id": model} if isinstance(model, str) else model for model in upstream.models]
        return self._whole(request, Reply(), 200, json.dumps({"object": "list", "data": models}).encode())

    def _error(self, request, reply, status=None):
        kind = "invalid_request_error" if reply.status == 400 else "api_error"
        error = {"type": "error", "error": {"type": kind, "message": reply.text or "scripted error"}}
        body = [{"error": error["error"]}] if b'"gemini-' in request.raw else error
        return self._whole(request, reply, status or reply.status, json.dumps(body).encode())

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
            if reply.hold and isinstance(event, Piece):
                reply.hold.wait(30)
        if reply.cut == "broken":
            self.close_connection = True
        else:
            self.wfile.write(b"0\r\n\r\n")
        if reply.hangs_up:
            time.sleep(1)
            self.close_connection = True
