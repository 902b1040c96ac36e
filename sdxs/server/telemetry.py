"""Prometheus metrics and structured logs. Neither holds conversation text, tokens or keys."""

import json
import logging
import time
from contextlib import suppress
from datetime import UTC, datetime

from prometheus_client import CONTENT_TYPE_LATEST, Gauge, Histogram, generate_latest
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from sdxs import settings
from sdxs.errors import Unavailable
from sdxs.masking import mask
from sdxs.protocol.terms import State
from sdxs.server import runtime
from sdxs.store import Filter

_REQUESTS = Histogram("sdxs_request_seconds", "Time to the end of a response", ["route", "status"])
_STORED = Gauge("sdxs_stored", "What the database holds", ["kind"])
_STATES = Gauge("sdxs_sessions", "Sessions by state", ["state"])
_JOBS = Gauge("sdxs_pending_jobs", "Background work that waits", ["kind"])
_UP = Gauge("sdxs_database_up", "Whether the database answered this scrape")
_ROUTES = (  # a path may hold an id or a token, so only these beginnings are recorded
    *("/api/sessions", "/api/incidents", "/api/export", "/api"),
    *("/v1/traces", "/v1/chat/completions", "/v1/responses", "/v1/messages", "/v1", "/ingest"),
)
_log = logging.getLogger("sdxs.requests")


class RequestMetrics:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        route = next((route for route in _ROUTES if scope.get("path", "").startswith(route)), None)
        if scope["type"] != "http" or route is None:
            return await self._app(scope, receive, send)
        began, status = time.perf_counter(), 500

        async def sending(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            return await self._app(scope, receive, sending)
        finally:
            seconds = time.perf_counter() - began
            _REQUESTS.labels(route, status).observe(seconds)
            fields = {
                "method": scope["method"],
                "route": route,
                "status": status,
                "seconds": round(seconds, 4),
            }
            _log.info("request", extra={"fields": fields})


def metrics(request: Request) -> Response:
    store = runtime.store()
    _UP.set(0)
    with suppress(Unavailable):
        for kind, count in store.overview.stats().items():
            _STORED.labels(kind).set(count)
        states, pending = store.overview.states(Filter()), store.jobs.pending()
        for state in State:
            _STATES.labels(state.value).set(states.get(state, 0))
        for kind in ("review", "judge", "alert"):
            _JOBS.labels(kind).set(pending.get(kind, 0))
        _UP.set(1)
    return Response(generate_latest(), media_type=CONTENT_TYPE_LATEST)


class _Json(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
            **getattr(record, "fields", {}),
        }
        if record.exc_info:
            line["error"] = self.formatException(record.exc_info)
        return mask(json.dumps(line, ensure_ascii=False))


def configure_logs() -> None:
    """One JSON object a line on standard error. `SDXS_LOG=info` adds a line for each request."""
    logging.getLogger("uvicorn.access").disabled = True  # an address may hold a token
    handler = logging.StreamHandler()
    handler.setFormatter(_Json())
    logger = logging.getLogger("sdxs")
    logger.handlers, logger.propagate = [handler], False
    logger.setLevel(logging.getLevelNamesMapping().get(settings.get("LOG").upper(), logging.WARNING))
