"""What the routes share: bounded bodies, bounded queues, and errors as JSON."""

import logging
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import contextmanager
from typing import Any

from pydantic import ValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response

from sdxs.errors import InputError, NotFound, TooLarge, Unavailable, explain

_log = logging.getLogger(__name__)
_STATUSES = ((NotFound, 404), (TooLarge, 413), (InputError, 400), (Unavailable, 503), (ClientDisconnect, 400))


async def chunks(request: Request, limit: int) -> AsyncIterator[bytes]:
    refusal = TooLarge(f"the request's body is over the limit of {limit:,} bytes")
    if int(request.headers.get("content-length", 0)) > limit:
        raise refusal
    size = 0
    async for chunk in request.stream():
        size += len(chunk)
        if size > limit:
            raise refusal
        yield chunk


async def read_body(request: Request, limit: int) -> bytes:
    return b"".join([chunk async for chunk in chunks(request, limit)])


def unpack(body: bytes, coding: str, limit: int) -> bytes:
    """A body in gzip or zstd."""
    import pyarrow  # slow to load, and few clients pack

    try:
        unpacked: bytes = pyarrow.input_stream(pyarrow.py_buffer(body), compression=coding).read(limit + 1)
    except OSError:
        raise InputError(f"the request's body is not valid {coding}, as its Content-Encoding says") from None
    if len(unpacked) > limit:
        raise TooLarge(f"the request's body, unpacked, is over the limit of {limit:,} bytes")
    return unpacked


class ConcurrencyLimit:
    """Lets so many requests in at once, and sends the rest away. For the event loop's thread alone."""

    def __init__(self, count: int, what: str) -> None:
        self._free = count
        self._what = what

    @contextmanager
    def take(self) -> Iterator[None]:
        if not self._free:
            raise HTTPException(429, f"too many {self._what} at once; try again shortly")
        self._free -= 1
        try:
            yield
        finally:
            self._free += 1


async def _failed(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        status, message = error.status_code, error.detail
    elif isinstance(error, ValidationError):
        status, message = 400, explain(error)
    elif status := next((code for kind, code in _STATUSES if isinstance(error, kind)), 0):
        message = str(error)
    else:
        _log.error("%s %s failed", request.method, request.url.path, exc_info=error)
        status, message = 500, "SDX-S failed on this request; its log has the details"
    text = message.encode(errors="replace").decode()
    return JSONResponse(
        {"error": {"message": text}}, status, {"retry-after": "1"} if status in (429, 503) else {}
    )


HANDLERS: dict[Any, Callable[..., Any]] = dict.fromkeys(
    (HTTPException, ValidationError, *(kind for kind, _ in _STATUSES), Exception), _failed
)
