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

from sdxs.chat.budget import TurnBudget
from sdxs.errors import InputError, Unavailable
from sdxs.protocol.messages import Message
from sdxs.server import links
from sdxs.server.proxy import thinking, upstream
from sdxs.server.proxy.calls import ProxyCall
from sdxs.server.proxy.coalesce import coalesced
from sdxs.server.proxy.recorder import Recorder
from sdxs.server.proxy.replies import UpstreamReply
from sdxs.server.proxy.session_matching import PendingRecord, SessionStatus
from sdxs.wire.endings import unfinished
from sdxs.wire.values import Json, objects

COUNT_TOKENS = "messages/count_tokens"  # it is not recorded, but its thinking is checked like a call's
WAIT_SECONDS = {"observe": 0.5, "assist": 1.0, "auto": 3.0}  # for the store; then the call goes on without it
_READ_ON_THE_LOOP_BYTES = 50_000
_FAULTS = (httpx2.HTTPError, httpx2.InvalidURL)
_NEVER_SENT = (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.UnsupportedProtocol, httpx2.InvalidURL)
# Untrue of a changed request. A provider would answer it with the reply that it kept for this key.
_OF_THE_BYTES = (b"content-encoding", b"idempotency-key")
_log = logging.getLogger(__name__)


class Relay:
    """A response. `call` is None for what is passed on without a record."""

    def __init__(
        self,
        client: httpx2.AsyncClient,
        recorder: Recorder,
        request: Request,
        raw: bytes,
        call: ProxyCall | None,
    ) -> None:
        self._client, self._recorder, self._request = client, recorder, request
        self._path = request.scope["path"].partition("/v1/")[2]
        self._raw, self._call = raw, None if self._path.startswith(COUNT_TOKENS) else call
        self._claude = call if call and call.api == "messages" and call.mode != "observe" else None
        self._url = upstream.address(request, self._path)
        self._sdxs_headers: dict[str, str] = {"mode": call.mode} if call else {}  # the X-SDXS headers
        self._reply = UpstreamReply()  # of the attempt under way
        self._step: Message | None = None  # what we added to its request
        self._dropped: list[str] = []  # the keys of the client's thinking that the provider refused in it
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
        body = repaired = await self._repaired(self._claude) if self._claude else None
        if call and nudge:
            body = call.with_step(repaired or call.body, nudge)
        response = await self._ask(body, nudge)
        if nudge and response.status_code in (400, 422):  # our remark must not be what breaks a call
            response, body = await self._ask(repaired, None), repaired
        unread = not response.is_stream_consumed
        if unread and not call:
            await self._start(send, self._reply)
            async for chunk in response.aiter_raw():
                await _send(send, chunk)
        elif unread and call and self._reply.streamed:
            await self._stream(send, call, response)
        else:
            await self._read(response)
            reply = await self._recover(call, body) if call and self._reply.ok else self._reply
            self._record()
            await self._start(send, reply)
            await _send(send, reply.raw)
        await send({"type": "http.response.body"})

    async def _stream(self, send: Send, call: ProxyCall, response: httpx2.Response) -> None:
        """Its last event waits for the record, so that what a client has whole is stored."""
        reply = self._reply
        await self._start(send, reply)
        async with aclosing(coalesced(response.aiter_raw())) as pieces:
            async for piece in pieces:
                await _send(send, reply.take(piece) if self._unrecorded else piece)
                if self._unrecorded and reply.finished:
                    await self._record_and_wait(self._entry(call), "observe")
                    await _send(send, reply.last_event)
        if self._unrecorded:
            await self._record_and_wait(self._entry(call), "observe")
            await _send(send, reply.last_event)

    async def _nudge(self, call: ProxyCall) -> Message | None:
        try:
            if len(call.raw) > _READ_ON_THE_LOOP_BYTES:
                await to_thread.run_sync(lambda: call.history_digest)
            due = call.accepts_step and call.continues and not self._recorder.follows_stable_answer(call)
            if call.mode == "auto" and (reason := call.why_no_retries):
                self._sdxs_headers |= {"mode": "assist", "note": reason}
        except Exception as error:
            if not isinstance(error, InputError):
                _log.exception("a request could not be read")
            self._sdxs_headers |= {"mode": "observe", "note": "the request could not be read"}
            return None
        if not due:
            return None
        if status := await self._record_and_wait(PendingRecord(call), call.mode):
            if status.step and status.step.context:
                self._sdxs_headers["note"] = (
                    "the user rejected two answers in a row, so the context was reset"
                )
            return status.step
        self._unchecked()
        return None

    async def _repaired(self, call: ProxyCall) -> Json | None:
        """None where nothing is to be repaired, or the store cannot say: `_ask` then meets the refusal."""

        def repair() -> Json | None:
            keys = thinking.keys(objects(call.body.get("messages")))
            repairs = self._recorder.repairs(keys) if keys else {}
            return thinking.repaired(call.body, repairs) if repairs else None

        with suppress(InputError, Unavailable), anyio.move_on_after(WAIT_SECONDS[call.mode]):
            return await to_thread.run_sync(repair, abandon_on_cancel=True)
        return None

    async def _recover(self, call: ProxyCall, body: Json | None) -> UpstreamReply:
        """Record a whole reply, and in auto mode try again until recovery ends. Gives the last attempt."""
        budget = TurnBudget()
        while True:
            entry, reply, auto = self._entry(call), self._reply, self._sdxs_headers["mode"] == "auto"
            status = await self._record_and_wait(entry, "auto" if auto else "observe")
            if auto:
                self._sdxs_headers["attempts"] = str(budget.calls + 1)
            if not status:
                self._unchecked()
                return reply
            self._report(status)
            if auto and (reason := _why_no_retries(entry.answer)):
                self._sdxs_headers |= {"mode": "assist", "note": reason}
            if not (status.step and entry.answer and self._sdxs_headers["mode"] == "auto"):
                return reply
            answer = entry.answer[-1]
            budget.charge(answer, len(call.raw) // 4)
            if budget.exhausted(status.limits):
                self._sdxs_headers["note"] = "the turn used up its budget"
                return reply
            body = call.with_step(body or call.body, status.step, call.attempt(reply.body, answer.text))
            with suppress(*_FAULTS):
                await self._read(await self._ask(body, status.step))
                retried = PendingRecord(call, self._reply).answer
                if any(message.text or message.tool_calls for message in retried):
                    continue
            self._unrecorded, self._sdxs_headers["note"] = False, "a retry failed at the upstream"
            return reply

    async def _ask(self, body: Json | None, step: Message | None) -> httpx2.Response:
        """`body` is None for the caller's own bytes. Where Claude refuses a signature, it is asked again."""
        self._step, self._dropped = step, []
        response = await self._post(body, upstream.outward(self._request))
        if not (self._claude and response.status_code == 400):
            return response
        await self._read(response)
        with suppress(InputError):
            body = body or self._claude.body
        if not (body and (refused := thinking.refused(body, self._reply.raw))):
            return response
        self._dropped = [] if step and step.context else refused  # a reset says nothing of the history
        self._sdxs_headers.setdefault("note", "thinking that was signed for another history was dropped")
        return await self._post(thinking.dropping(body), upstream.outward(self._request, thinking.BETA))

    async def _post(self, body: Json | None, headers: upstream.Headers) -> httpx2.Response:
        if self._response:
            await self._response.aclose()
        self._reply, self._unrecorded = UpstreamReply(), True
        if body:
            headers = [pair for pair in headers if pair[0] not in _OF_THE_BYTES]
        if self._url.startswith("http://"):  # llama-server hangs up after a stream, and does not say so
            headers = [*headers, (b"connection", b"close")]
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
        if not response.is_stream_consumed:
            async for chunk in response.aiter_raw():
                self._reply.raw += chunk

    def _entry(self, call: ProxyCall) -> PendingRecord:
        self._unrecorded = False
        return PendingRecord(call, self._reply, self._step, self._dropped)

    def _record(self, cut: str = "") -> None:
        if self._call and self._unrecorded:
            self._reply.cut = cut
            self._recorder.add(self._entry(self._call))

    async def _record_and_wait(self, entry: PendingRecord, wait: str) -> SessionStatus | None:
        """Queue the entry, and wait for it unless the store is already too far behind."""
        seconds = WAIT_SECONDS[wait]
        if self._recorder.lag > seconds:
            self._recorder.add(entry)
            return None
        entry.status = Future()
        entry.status.set_running_or_notify_cancel()  # so that giving up does not cancel it
        self._recorder.add(entry)
        with suppress(TimeoutError):
            return await asyncio.wait_for(asyncio.wrap_future(entry.status), seconds)
        return None

    def _unchecked(self) -> None:
        for name in ("state", "incident"):
            self._sdxs_headers.pop(name, None)
        self._sdxs_headers |= {
            "mode": "observe",
            "note": "not checked in time, so the call was relayed as it is",
        }

    def _report(self, status: SessionStatus) -> None:
        self._sdxs_headers |= {"session": quote(status.session), "state": status.latest.state.value}
        if id := status.latest.incident_id:
            self._sdxs_headers["incident"] = links.incident(id, str(self._request.url))

    async def _start(self, send: Send, reply: UpstreamReply) -> None:
        headers = upstream.inward(reply.status, reply.headers)
        headers += [(f"x-sdxs-{name}".encode(), value.encode()) for name, value in self._sdxs_headers.items()]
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


def _why_no_retries(answer: list[Message]) -> str:
    """Feedback can mend an answer that ran too long. Any other ending is left to the client."""
    if any(message.interrupted not in (None, unfinished("length")) for message in answer):
        return "the reply is unfinished"
    return "the reply calls a tool" if any(message.tool_calls for message in answer) else ""


async def _send(send: Send, piece: bytes | bytearray) -> None:
    if piece:
        await send({"type": "http.response.body", "body": bytes(piece), "more_body": True})
