"""OTLP over HTTP: spans in protobuf or JSON, acknowledged once they are committed.

A small batch is assessed in the same transaction. A large one is queued there, for `backlog`.
"""

import asyncio
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from sdxs import limits
from sdxs.errors import InputError, TooLarge, Unavailable
from sdxs.importers.base import Problem
from sdxs.importers.records import loads
from sdxs.importers.sources import gunzip
from sdxs.importers.traces import otel
from sdxs.importers.traces.assembly import assemble
from sdxs.importers.traces.collection import NO_TEXT
from sdxs.importers.traces.fragments import Batch, is_step
from sdxs.importers.traces.spans import Span
from sdxs.server.http import ConcurrencyLimit, read_body
from sdxs.store import Store

PROTOBUF = "application/x-protobuf"
JSON = "application/json"

_AT_ONCE = 50  # calls of a model
_RPC_CODES = {400: 3, 413: 8, 415: 12, 429: 8, 503: 14}
_places = ConcurrencyLimit(32, "batches of spans")
_workers = ThreadPoolExecutor(2, "sdxs-otlp")  # apart from the pool that pages and other routes share


async def traces(request: Request) -> Response:
    media = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    packing = request.headers.get("content-encoding", "identity").strip().lower()
    if media not in (PROTOBUF, JSON):
        return _failure(415, f"the Content-Type must be {PROTOBUF} or {JSON}", JSON)
    if packing not in ("gzip", "identity", ""):
        return _failure(415, "the Content-Encoding must be gzip or none", media)
    try:
        with _places.take():
            body = await read_body(request, limits.REQUEST_BYTES)
            work = _workers.submit(_ingest, request.app.state.store, body, media, packing == "gzip")
            return await asyncio.wrap_future(work)
    except HTTPException as error:
        return _failure(error.status_code, error.detail, media)
    except TooLarge as error:
        return _failure(413, str(error), media)
    except InputError as error:
        return _failure(400, str(error), media)
    except Unavailable as error:
        return _failure(503, str(error), media)


def _ingest(store: Store, body: bytes, media: str, packed: bool) -> Response:
    try:
        batch = Batch.of(_spans(gunzip(body) if packed else body, media))
    except InputError as error:
        raise type(error)(f"the request's body: {error}") from None
    errors = batch.errors
    if batch.fragments or batch.sessions:
        refusals = store.merge_fragments(
            batch.fragments, batch.sessions, assemble, batch.exchanges > _AT_ONCE
        )
        errors += (error for key, error in refusals.items() if is_step(key))
    warning = NO_TEXT if batch.silent and not batch.exchanges else ""
    return _success(len(errors), Problem.of("", None, errors[0]).reason if errors else warning, media)


def _spans(body: bytes, media: str) -> Iterator[Span]:
    if media == JSON:
        record = loads(body)
        if not isinstance(record, dict) or (record and not isinstance(otel.blocks(record), list)):
            raise InputError("it must be a JSON object with a list of resourceSpans")
        return otel.from_json(record)
    # A tiny value takes up far more memory than wire, and its length is a byte that text seldom holds.
    if len(body) - len(body.translate(None, bytes(range(32)))) > limits.RECORD_VALUES:
        raise TooLarge(f"it holds over {limits.RECORD_VALUES:,} values; send smaller batches")
    from google.protobuf.message import DecodeError

    try:
        return otel.from_protobuf(_service().ExportTraceServiceRequest.FromString(body))
    except DecodeError:
        raise InputError("it is not an ExportTraceServiceRequest in protobuf") from None


def _service() -> Any:
    from opentelemetry.proto.collector.trace.v1 import trace_service_pb2

    return trace_service_pb2


def _success(rejected: int, message: str, media: str) -> Response:
    if media == JSON:
        partial = {"partialSuccess": {"rejectedSpans": str(rejected), "errorMessage": message}}
        return JSONResponse(partial if message else {})
    reply = _service().ExportTraceServiceResponse(
        partial_success={"rejected_spans": rejected, "error_message": message} if message else None
    )
    return Response(reply.SerializeToString(), media_type=PROTOBUF)


def _failure(status: int, message: str, media: str) -> Response:
    headers = {"Retry-After": "1"} if status in (429, 503) else {}
    if media == JSON:
        return JSONResponse({"code": _RPC_CODES[status], "message": message}, status, headers)
    from google.rpc.status_pb2 import Status

    body = Status(code=_RPC_CODES[status], message=message).SerializeToString()
    return Response(body, status, headers, PROTOBUF)
