"""The routes under /api."""

import json
from collections.abc import Iterator
from functools import partial
from itertools import chain
from tempfile import SpooledTemporaryFile
from typing import Any, Literal

from anyio import to_thread
from pydantic import BaseModel, Field
from starlette.requests import Request
from starlette.responses import JSONResponse, Response, StreamingResponse
from starlette.routing import Route

from sdxs import importers, limits
from sdxs.errors import InputError, Unavailable
from sdxs.protocol.archive import Annotation
from sdxs.protocol.messages import Conversation
from sdxs.server import access, commands, links, runtime
from sdxs.server.http import Places, chunks, read_body
from sdxs.store import Filter
from sdxs.store.annotations import on_incident
from sdxs.store.export import Format, export
from sdxs.store.lists import IncidentRow
from sdxs.wire import to_openai

_IMPORTS = Places(8, "imports")
_NOTES = Places(64, "annotations")
_LISTED_PROBLEMS = 1000
_NOTE_FIELDS = set(Annotation.model_fields) - {"revision", "time", "target"}


class _Paging(BaseModel):
    limit: int = Field(200, ge=1, le=1000)
    offset: int = Field(0, ge=0, le=10**9)


class _Shape(BaseModel):
    rows: Literal["messages", "incidents"] = "messages"
    of: Literal["sessions", "incidents"] = "sessions"


def _filter(request: Request, *others: str) -> Filter:
    return Filter.model_validate({k: v for k, v in request.query_params.items() if v and k not in others})


def _page(request: Request, paging: _Paging, items: list[Any], total: int) -> Response:
    end = paging.offset + paging.limit
    following = request.url.include_query_params(offset=end)
    next = f"{links.base(str(request.url))}{following.path}?{following.query}" if end < total else None
    return JSONResponse({"items": items, "total": total, "next": next})


def _health(request: Request) -> Response:
    try:
        runtime.store().options.get("health")
    except Unavailable:  # anyone may ask, so the reason, which names the database, is left out
        raise Unavailable("the database cannot be reached") from None
    return JSONResponse({"status": "ok"})


def _stats(request: Request) -> Response:
    return JSONResponse(runtime.store().overview.stats())


def _store_file(file: Any) -> Response:
    problems: list[str] = []

    def conversations() -> Iterator[Conversation]:
        for item in importers.read(file, "request body"):
            if isinstance(item, Conversation):
                yield item
            elif len(problems) < _LISTED_PROBLEMS:
                problems.append(str(item))

    ids = [saved.id for saved in runtime.store().saving(conversations())]
    if not ids:
        raise InputError("; ".join(problems[:5]) or "the request body holds no conversation")
    return JSONResponse({"ids": ids, "problems": problems})


async def _add_sessions(request: Request) -> Response:
    with _IMPORTS.take(), SpooledTemporaryFile(8 * limits.MB) as file:
        try:
            async for chunk in chunks(request, limits.UPLOAD_BYTES):
                file.write(chunk)
            file.seek(0)
        except OSError as error:
            raise Unavailable(f"the upload cannot be kept: {error.strerror}") from None
        return await to_thread.run_sync(_store_file, file)


def _sessions(request: Request) -> Response:
    paging = _Paging.model_validate(dict(request.query_params))
    page = runtime.store().lists.sessions(
        _filter(request, *_Paging.model_fields), paging.limit, paging.offset
    )
    items = [head.model_dump(mode="json", exclude={"digest", "revision"}) for head in page.items]
    return _page(request, paging, items, page.total)


def _session(request: Request) -> Response:
    session = runtime.store().session(request.path_params["id"])
    return JSONResponse(
        session.report()
        | session.head.model_dump(mode="json", include={"title", "source", "label", "parent_id"})
        | {
            "messages": [to_openai(message) for message in session.messages],
            "annotations": [annotation.model_dump(mode="json") for annotation in session.annotations],
        }
    )


def _delete_session(request: Request) -> Response:
    store = runtime.store()
    store.upkeep.delete([store.head(request.path_params["id"]).id])
    return Response(status_code=204)


def _linked(request: Request, row: IncidentRow) -> dict[str, Any]:
    return row.model_dump(mode="json") | {"url": links.incident(row.id, str(request.url))}


def _incidents(request: Request) -> Response:
    paging = _Paging.model_validate(dict(request.query_params))
    filter = _filter(request, *_Paging.model_fields)
    page = runtime.store().lists.incidents(filter, paging.limit, paging.offset, "time")
    return _page(request, paging, [_linked(request, row) for row in page.items], page.total)


def _incident(request: Request) -> Response:
    row = runtime.store().lists.incident(request.path_params["id"])
    annotations = on_incident(runtime.store().session(row.session_id).history, row.opened_at)
    return JSONResponse(
        _linked(request, row) | {"annotations": [a.model_dump(mode="json") for a in annotations]}
    )


async def _note(request: Request, allowed: set[str]) -> dict[str, Any]:
    """An annotation's fields. Where members sign in, the author is the member."""
    body = await read_body(request, limits.MB)
    try:
        fields = json.loads(body or b"{}")
    except (ValueError, RecursionError) as error:
        raise InputError(f"the request body is not JSON: {error}") from None
    if not isinstance(fields, dict):
        raise InputError("the request body is not a JSON object")
    if unknown := set(fields) - allowed:
        raise InputError(f"{min(unknown)[:100]}: unknown field; use {', '.join(sorted(allowed))}")
    fields["author"] = access.member_of(request.headers).name or fields.get("author") or None
    return {name: value for name, value in fields.items() if value is not None}


async def _annotate_incident(request: Request) -> Response:
    with _NOTES.take():
        fields = await _note(request, _NOTE_FIELDS - {"index"})
        add = runtime.store().annotations.add_to_incidents
        [added] = await to_thread.run_sync(lambda: add([request.path_params["id"]], **fields))
    return JSONResponse(added.model_dump(mode="json"))


async def _annotate_session(request: Request) -> Response:
    with _NOTES.take():
        fields = await _note(request, _NOTE_FIELDS)
        annotation = Annotation(**fields, target="message" if "index" in fields else "session")
        added = await to_thread.run_sync(
            runtime.store().annotations.add, request.path_params["id"], annotation
        )
    return JSONResponse(added.model_dump(mode="json"))


def _export(format: Format, request: Request) -> Response:
    shape = _Shape.model_validate(dict(request.query_params))
    name, kind = ("csv", "text/csv") if format == "csv" else ("jsonl", "application/x-ndjson")
    if format == "csv" and shape.rows == "incidents":
        format = "incidents"
    link = partial(links.incident, seen_at=str(request.url))
    pieces = export(runtime.store().lists, format, _filter(request, *_Shape.model_fields), link, shape.of)
    first = next(pieces, "")  # so that a failure still gets its status code
    stem = format if format in ("incidents", "cases") else "sessions"
    headers = {"content-disposition": f'attachment; filename="sdxs-{stem}.{name}"'}
    return StreamingResponse(chain([first], pieces), media_type=kind, headers=headers)


async def _command(request: Request) -> Response:
    arguments = json.loads(await read_body(request, limits.UPLOAD_BYTES))
    return StreamingResponse(commands.as_lines(runtime.store(), request.path_params["name"], arguments))


ROUTES = [
    Route("/health", _health),
    Route("/stats", _stats),
    Route("/sessions", _sessions),
    Route("/sessions", _add_sessions, methods=["POST"]),
    Route("/sessions/{id:path}/annotations", _annotate_session, methods=["POST"]),
    Route("/sessions/{id:path}", _session),
    Route("/sessions/{id:path}", _delete_session, methods=["DELETE"]),
    Route("/incidents", _incidents),
    Route("/incidents/{id}", _incident),
    Route("/incidents/{id}/annotations", _annotate_incident, methods=["POST"]),
    Route("/export.csv", lambda request: _export("csv", request)),
    Route("/export.jsonl", lambda request: _export("jsonl", request)),
    Route("/cases.jsonl", lambda request: _export("cases", request)),
    Route("/commands/{name}", _command, methods=["POST"]),
]
