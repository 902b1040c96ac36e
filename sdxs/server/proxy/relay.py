"""One call on its way to the upstream and back."""

import asyncio
import json
import logging
from concurrent.futures import Future
from contextlib import aclosing, suppress
from urllib.parse import quote

import anyio
import httpx2
from anyio import to_thread
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.types import Receive, Scope, Send

from sdxs.chat.context import tokens_in
from sdxs.errors import InputError
from sdxs.protocol.messages import Message
from sdxs.server import links
from sdxs.server.proxy import upstream
from sdxs.server.proxy.calls import Call
from sdxs.server.proxy.joining import Entry, Standing
from sdxs.server.proxy.pieces import gathered
from sdxs.server.proxy.recorder import Recorder
from sdxs.server.proxy.replies import Reply
from sdxs.wire.values import Json

WAIT_SECONDS = {"observe": 0.5, "assist": 1.0, "auto": 3.0}  # for the store; then the call goes on without it
_READ_ON_THE_LOOP_BYTES = 50_000
_FAULTS = (httpx2.HTTPError, httpx2.InvalidURL)
_NEVER_SENT = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.UnsupportedProtocol, httpx2.InvalidURL)
_log = logging.getLogger(__name__)


class Relay:
    """A response. `call` is None for what is passed on without a record."""

    def __init__(
        self, client: httpx2.AsyncClient, recorder: Recorder, request: Request, raw: bytes, call: Call | None
    ) -> None:
        self._client, self._recorder, self._request = client, recorder, request
        self._raw, self._call = raw, call
        self._path = request.scope["path"].partition("/v1/")[2]
        self._url = upstream.address(request, self._path)
        self._told: dict[str, str] = {"mode": call.mode} if call else {}  # the X-SDXS headers
        self._reply = Reply()  # of the attempt under way
        self._step: Message | None = None  # what we added to its request
        self._unrecorded = True
        self._response: httpx2.Response | None = None
        self._began = False

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        cut = "SDX-S stopped during the call"

        async def watch() -> None:
            nonlocal cut
            while (await receive())["type"] != "http.disconnect":
                pass
            cut = "The client hung up"
            group.cancel_scope.cancel()

        try:
            async with anyio.create_task_group() as group:
                group.start_soon(watch)
                try:
                    await self._run(send)
                except _FAULTS as error:
                    await self._fail(error, scope, receive, send)
                group.cancel_scope.cancel()
        finally:
            self._record(cut)  # before any await, which a cancelled task would not get past
            if self._response:
                with anyio.CancelScope(shield=True):
                    await self._response.aclose()

    async def _run(self, send: Send) -> None:
        call = self._call
        nudge = await self._nudge(call) if call and call.mode != "observe" else None
        body = call.following(call.body, nudge) if call and nudge else None
        response = await self._ask(body, nudge)
        if nudge and response.status_code in (400, 422):  # our remark must not be what breaks a call
            response, body = await self._ask(None, None), None
        if not call:
            await self._start(send, self._reply)
            async for chunk in response.aiter_raw():
                await _send(send, chunk)
        elif self._reply.streamed:
            await self._stream(send, call, response)
        else:
            await self._read(response)
            reply = await self._settle(call, body) if self._reply.ok else self._reply
            self._record()
            await self._start(send, reply)
            await _send(send, reply.raw)
        await send({"type": "http.response.body"})

    async def _stream(self, send: Send, call: Call, response: httpx2.Response) -> None:
        """Its last event waits for the record, so that what a client has whole is stored."""
        reply = self._reply
        await self._start(send, reply)
        async with aclosing(gathered(response.aiter_raw())) as pieces:
            async for piece in pieces:
                await _send(send, reply.take(piece) if self._unrecorded else piece)
                if self._unrecorded and reply.finished:
                    await self._standing(self._entry(call), "observe")
                    await _send(send, reply.last_event)
        if self._unrecorded:
            await self._standing(self._entry(call), "observe")
            await _send(send, reply.last_event)

    async def _nudge(self, call: Call) -> Message | None:
        try:
            if len(call.raw) > _READ_ON_THE_LOOP_BYTES:
                await to_thread.run_sync(lambda: call.view)
            due = call.takes_a_remark and call.continues and not self._recorder.calm(call)
            if call.mode == "auto" and (reason := call.why_no_retries):
                self._told |= {"mode": "assist", "note": reason}
        except Exception as error:
            if not isinstance(error, InputError):
                _log.exception("a request could not be read")
            self._told |= {"mode": "observe", "note": "the request could not be read"}
            return None
        if not due:
            return None
        if standing := await self._standing(Entry(call), call.mode):
            return standing.step
        self._unchecked()
        return None

    async def _settle(self, call: Call, body: Json | None) -> Reply:
        """Record a whole reply, and in auto mode try again until recovery ends. Gives the last attempt."""
        attempts = spent = 0
        while True:
            entry, reply, auto = self._entry(call), self._reply, self._told["mode"] == "auto"
            attempts += 1
            standing = await self._standing(entry, "auto" if auto else "observe")
            if auto:
                self._told["attempts"] = str(attempts)
            if not standing:
                self._unchecked()
                return reply
            self._report(standing)
            if auto and any(message.tool_calls for message in entry.answer):
                self._told |= {"mode": "assist", "note": "the reply calls a tool"}
            if not (standing.step and entry.answer and self._told["mode"] == "auto"):
                return reply
            answer = entry.answer[-1]
            spent += (answer.input_tokens or len(call.raw) // 4) + (answer.output_tokens or tokens_in(answer))
            if attempts >= standing.limits[0] or spent >= standing.limits[1]:
                self._told["note"] = "the turn used up its budget"
                return reply
            body = call.following(body or call.body, standing.step, answer.text)
            with suppress(*_FAULTS):
                await self._read(await self._ask(body, standing.step))
                if any(message.text or message.tool_calls for message in Entry(call, self._reply).answer):
                    continue
            self._unrecorded, self._told["note"] = False, "a retry failed at the upstream"
            return reply

    async def _ask(self, body: Json | None, step: Message | None) -> httpx2.Response:
        """`body` is None for the caller's own bytes."""
        if self._response:
            await self._response.aclose()
        self._reply, self._step, self._unrecorded = Reply(), step, True
        headers = upstream.outward(self._request)
        if body:  # a provider would answer a changed request with the reply that it kept for this key
            headers = [pair for pair in headers if pair[0] != b"idempotency-key"]
        request = httpx2.Request(
            self._request.method,
            self._url,
            headers=headers,
            content=json.dumps(body).encode() if body else self._raw,
            extensions={"timeout": self._client.timeout.as_dict()},
        )
        self._response = response = await self._client.send(request, stream=True)
        self._reply.status, self._reply.headers = response.status_code, response.headers
        return response

    async def _read(self, response: httpx2.Response) -> None:
        async for chunk in response.aiter_raw():
            self._reply.raw += chunk

    def _entry(self, call: Call) -> Entry:
        self._unrecorded = False
        return Entry(call, self._reply, self._step)

    def _record(self, cut: str = "") -> None:
        if self._call and self._unrecorded:
            self._reply.cut = cut
            self._recorder.add(self._entry(self._call))

    async def _standing(self, entry: Entry, wait: str) -> Standing | None:
        """Queue the entry, and wait for it unless the store is already too far behind."""
        seconds = WAIT_SECONDS[wait]
        if self._recorder.lag > seconds:
            self._recorder.add(entry)
            return None
        entry.standing = Future()
        entry.standing.set_running_or_notify_cancel()  # so that giving up does not cancel it
        self._recorder.add(entry)
        with suppress(TimeoutError):
            return await asyncio.wait_for(asyncio.wrap_future(entry.standing), seconds)
        return None

    def _unchecked(self) -> None:
        for name in ("state", "incident"):
            self._told.pop(name, None)
        self._told |= {"mode": "observe", "note": "not checked in time, so the call was relayed as it is"}

    def _report(self, standing: Standing) -> None:
        self._told |= {"session": quote(standing.session), "state": standing.latest.state.value}
        if id := standing.latest.incident_id:
            self._told["incident"] = links.incident(id, str(self._request.url))

    async def _start(self, send: Send, reply: Reply) -> None:
        headers = upstream.inward(reply.status, reply.headers)
        headers += [(f"x-sdxs-{name}".encode(), value.encode()) for name, value in self._told.items()]
        self._began = True
        await send({"type": "http.response.start", "status": reply.status, "headers": headers})

    async def _fail(self, error: Exception, scope: Scope, receive: Receive, send: Send) -> None:
        """Once a response has begun, leaving it unfinished breaks the client's connection as ours was."""
        unreached = isinstance(error, _NEVER_SENT)
        self._record("" if unreached else "The upstream broke off")
        if not self._began:
            name = f"SDXS_{upstream.setting(self._request, self._path)}_UPSTREAM"
            what = "cannot be reached" if unreached else "broke off"
            message = f"SDX-S: the upstream {what} ({type(error).__name__}). Its address is set by {name}"
            status = 504 if isinstance(error, httpx2.TimeoutException) else 502
            body = {"type": "error", "error": {"type": "api_error", "message": message}}
            await JSONResponse(body, status)(scope, receive, send)


async def _send(send: Send, piece: bytes | bytearray) -> None:
    if piece:
        await send({"type": "http.response.body", "body": bytes(piece), "more_body": True})
