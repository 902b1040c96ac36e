"""The routes under /api."""

import json
from collections.abc import Iterator
from functools import partial
from itertools import chain
from tempfile import SpooledTemporaryFile
from typing import Any, Literal
from uuid import uuid4

from anyio import to_thread
from pydantic import BaseModel, Field
from starlette.requests import Request
from starlette.responses import JSONResponse, Response, StreamingResponse
from starlette.routing import Route

from sdxs import importers, limits
from sdxs.errors import InputError, NotFound, Unavailable
from sdxs.protocol.archive import Annotation, Archive
from sdxs.protocol.messages import Conversation
from sdxs.server import access, dispatch, imports, links, runtime, set_aside
from sdxs.server.http import ConcurrencyLimit, chunks, read_body
from sdxs.store import Filter
from sdxs.store.export import ExportLinks, Format, export
from sdxs.store.lists import IncidentRow, SessionOrder
from sdxs.store.sessions import latest
from sdxs.store.triage import on_incident
from sdxs.wire import to_openai

_IMPORTS = ConcurrencyLimit(8, "imports")
_NOTES = ConcurrencyLimit(64, "annotations")
_NOTE_FIELDS = set(Annotation.model_fields) - {"revision", "time", "target", "incident"}


class _Paging(BaseModel):
    limit: int = Field(200, ge=1, le=1000)
    offset: int = Field(0, ge=0, le=10**9)


class _Sorted(_Paging):
    sort: SessionOrder = "time"


class _Shape(BaseModel):
    rows: Literal["messages", "incidents"] = "messages"
    of: Literal["sessions", "incidents"] | None = None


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
    waiting = set_aside.count()
    return JSONResponse({"status": "degraded", "set_aside": waiting} if waiting else {"status": "ok"})


def _stats(request: Request) -> Response:
    return JSONResponse(runtime.store().overview.stats())


def _store_file(file: Any, member: access.Member, options: importers.Options) -> Response:
    account = imports.Account()
    problems, notes = account.problems, account.notes

    def conversations() -> Iterator[Conversation]:
        for item in importers.read(file, "request body", options=options, tell=account.tell):
            if isinstance(item, Archive) and not member.can("operator"):
                if item.annotations or item.events:
                    problems.add(f"session {item.id}: its notes and actions need an operator's token")
                yield Conversation(**{name: getattr(item, name) for name in Conversation.model_fields})
            elif isinstance(item, Conversation):
                yield item
            else:
                problems.add(item)

    try:
        ids = [saved.id for saved in imports.saving(runtime.store(), conversations())]
    except InputError as error:
        raise type(error)("; ".join([str(error), *problems.kept, *notes.kept])) from None
    return JSONResponse(
        {"ids": ids, "problems": problems.kept} | ({"notes": notes.kept} if notes.kept else {})
    )


async def _add_sessions(request: Request) -> Response:
    options = importers.Options.parse(
        request.query_params.get("encoding"), request.query_params.getlist("column")
    )
    with _IMPORTS.take(), SpooledTemporaryFile(8 * limits.MB) as file:
        try:
            async for chunk in chunks(request, limits.UPLOAD_BYTES):
                file.write(chunk)
            file.seek(0)
        except OSError as error:
            raise Unavailable(f"the upload cannot be kept: {error.strerror}") from None
        return await to_thread.run_sync(_store_file, file, access.member_of(request.headers), options)


def _sessions(request: Request) -> Response:
    paging = _Sorted.model_validate(dict(request.query_params))
    filter = _filter(request, *_Sorted.model_fields)
    page = runtime.store().lists.sessions(filter, paging.limit, paging.offset, paging.sort)
    items = [head.model_dump(mode="json", exclude={"digest", "revision", "assembled"}) for head in page.items]
    return _page(request, paging, items, page.total)


def _session(request: Request) -> Response:
    session = runtime.store().session(request.path_params["id"])
    return JSONResponse(
        session.report()
        | session.head.model_dump(mode="json", include={"title", "project", "source", "label", "parent_id"})
        | {
            "messages": [to_openai(message) for message in session.messages],
            "annotations": [annotation.model_dump(mode="json") for annotation in session.annotations],
        }
    )


def _delete_session(request: Request) -> Response:
    store = runtime.store()
    store.maintenance.delete([store.head(request.path_params["id"]).id])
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
    annotations = latest(on_incident(runtime.store().session(row.session_id).history, row.id))
    return JSONResponse(
        _linked(request, row) | {"annotations": [a.model_dump(mode="json") for a in annotations]}
    )


def _lessons(request: Request) -> Response:
    paging, lessons = _Paging.model_validate(dict(request.query_params)), runtime.store().lessons
    hidden = request.query_params.get("hidden") == "true"
    found = [lesson for lesson in lessons.current() if lesson.decision.hidden == hidden]
    items = [lessons.report(lesson) for lesson in found[paging.offset : paging.offset + paging.limit]]
    return _page(request, paging, items, len(found))


async def _note(request: Request, allowed: set[str]) -> dict[str, Any]:
    """An annotation's fields, of which null clears one. Where members sign in, the author is the member."""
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
    cleared = {
        name: Annotation.model_fields[name].default
        for name in fields
        if name not in ("id", "index", "author")
    }
    return cleared | {name: value for name, value in fields.items() if value is not None}


async def _annotate_incident(request: Request) -> Response:
    with _NOTES.take():
        fields = await _note(request, _NOTE_FIELDS - {"index"})
        add = runtime.store().annotations.add_to_incidents
        [added] = await to_thread.run_sync(lambda: add([request.path_params["id"]], **fields))
    return JSONResponse(added.model_dump(mode="json"))


async def _annotate_session(request: Request) -> Response:
    with _NOTES.take():
        fields = await _note(request, _NOTE_FIELDS)
        fields |= {"target": "message"} if "index" in fields else {}
        id, edit = fields.pop("id", uuid4().hex[:16]), runtime.store().annotations.edit
        added = await to_thread.run_sync(lambda: edit(request.path_params["id"], id, **fields))
    return JSONResponse(added.model_dump(mode="json"))


def _delete_note(request: Request) -> Response:
    store, member, given = runtime.store(), access.member_of(request.headers), request.path_params
    session_id = given.get("id") or store.lists.incident(given["incident"]).session_id
    if not store.annotations.delete(
        [session_id], [given["note"]], None if member.can("admin") else member.name
    ):
        raise NotFound(f"there is no annotation {given['note'][:100]!r}")
    return Response(status_code=204)


def _export(format: Format, request: Request) -> Response:
    shape = _Shape.model_validate(dict(request.query_params))
    name, kind = ("csv", "text/csv") if format == "csv" else ("jsonl", "application/x-ndjson")
    if format == "csv" and shape.rows == "incidents":
        format = "incidents"
    link = ExportLinks(*(partial(to, seen_at=str(request.url)) for to in (links.incident, links.replay)))
    pieces = export(runtime.store().lists, format, _filter(request, *_Shape.model_fields), link, shape.of)
    first = next(pieces, "")  # so that a failure still gets its status code
    stem = format if format in ("incidents", "cases") else "sessions"
    headers = {"content-disposition": f'attachment; filename="sdxs-{stem}.{name}"'}
    return StreamingResponse(chain([first], pieces), media_type=kind, headers=headers)


async def _command(request: Request) -> Response:
    arguments = json.loads(await read_body(request, limits.UPLOAD_BYTES))
    return StreamingResponse(dispatch.as_lines(runtime.store(), request.path_params["name"], arguments))


ROUTES = [
    Route("/health", _health),
    Route("/stats", _stats),
    Route("/sessions", _sessions),
    Route("/sessions", _add_sessions, methods=["POST"]),
    Route("/sessions/{id:path}/annotations", _annotate_session, methods=["POST"]),
    Route("/sessions/{id:path}/annotations/{note}", _delete_note, methods=["DELETE"]),
    Route("/sessions/{id:path}", _session),
    Route("/sessions/{id:path}", _delete_session, methods=["DELETE"]),
    Route("/incidents", _incidents),
    Route("/incidents/{id}", _incident),
    Route("/incidents/{id}/annotations", _annotate_incident, methods=["POST"]),
    Route("/incidents/{incident}/annotations/{note}", _delete_note, methods=["DELETE"]),
    Route("/lessons", _lessons),
    Route("/export.csv", lambda request: _export("csv", request)),
    Route("/export.jsonl", lambda request: _export("jsonl", request)),
    Route("/cases.jsonl", lambda request: _export("cases", request)),
    Route("/commands/{name}", _command, methods=["POST"]),
]
