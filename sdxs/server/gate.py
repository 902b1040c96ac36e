"""The middleware in front of every page, websocket, download and route."""

import asyncio
import re
import secrets
import socket
from contextlib import suppress
from ipaddress import ip_address
from urllib.parse import urlsplit

from anyio import to_thread
from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from sdxs import settings
from sdxs.server import access, runtime, signin
from sdxs.server.links import is_loopback
from sdxs.server.runtime import process

_URL_TOKEN = re.compile(r"/ingest/([^/]+)(/v1/.*)")
_RECHECK_SECONDS = 0.5
_HEADERS = {
    "content-security-policy": (
        "img-src 'self' data: blob:; media-src 'self' blob:; font-src 'self' data:;"
        " connect-src 'self' data: blob:; object-src 'none'; form-action 'self'; frame-ancestors 'self'"
    ),
    "referrer-policy": "same-origin",
    "x-content-type-options": "nosniff",
}


def _known_host(host: str) -> bool:
    """A name that we do not know may be another site's, pointed at this machine."""
    names = [urlsplit(settings.get("PUBLIC_URL")).hostname, *settings.listed("ALLOWED_HOSTS")]
    if process.exposed:
        names += [socket.gethostname(), urlsplit(process.address).hostname]
        with suppress(ValueError):
            return bool(ip_address(host))
    return is_loopback(host) or host in (name.lower() for name in names if name)


def _foreign(connection: HTTPConnection) -> str:
    """Why the request seems to come from another website, if it does."""
    headers = connection.headers
    host = headers.get("host", "").lower()
    try:
        name = urlsplit(f"//{host}").hostname or ""
        origin = urlsplit(headers.get("origin", "").lower()).netloc
    except ValueError:
        return "the Host or Origin header cannot be read"
    if "@" in host or "/" in host or not _known_host(name):
        return f"unknown host {host[:100]!r}: put it in SDXS_PUBLIC_URL or SDXS_ALLOWED_HOSTS"
    if "origin" in headers:
        allowed = bool(origin) and origin in (host, urlsplit(settings.get("PUBLIC_URL").lower()).netloc)
    else:  # another site may link to a page, and no more
        elsewhere = headers.get("sec-fetch-site") in ("cross-site", "same-site")
        allowed = not elsewhere or headers.get("sec-fetch-dest") == "document"
    return "" if allowed else "requests from another website are refused"


async def _identify(connection: HTTPConnection, url_token: str = "") -> access.Member | None:
    members = runtime.store().members
    if members.stale:
        await to_thread.run_sync(members.refresh)
    return access.identify(connection, url_token)


class Gate:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        scope, url_token = dict(scope), ""
        if match := _URL_TOKEN.fullmatch(scope["path"]):
            url_token, scope["path"], scope["raw_path"] = match[1], match[2], match[2].encode()
        scope["headers"] = [pair for pair in scope["headers"] if pair[0] != access.MEMBER_HEADER.encode()]
        connection, path = HTTPConnection(scope), scope["path"]
        if scope["type"] == "http" and not path.startswith("/v1/"):
            send = _with_headers(send, connection)

        need = access.required_role(scope.get("method", "GET"), path)
        if path not in access.HEALTH and (reason := _foreign(connection)):
            return await _refuse(connection, 403, reason, receive, send)
        if need is None:
            return await self._app(scope, receive, send)
        member = await _identify(connection, url_token)
        if member is None:
            return await _refuse(connection, 401, "sign in, or send a token as X-SDXS-Token", receive, send)
        if not member.can(need):
            return await _refuse(connection, 403, f"the role {member.role} may not do this", receive, send)
        if scope["type"] == "websocket" and path.startswith("/v1/"):  # on 426, clients turn to HTTP
            refusal = {"error": {"message": "SDX-S relays no WebSocket: send the request over HTTP"}}
            return await JSONResponse(refusal, 426)(scope, receive, send)
        scope["headers"].append((access.MEMBER_HEADER.encode(), member.header()))
        if scope["type"] == "websocket":
            # Origin is checked above. Streamlit would check it again by asking an outside service for our IP.
            scope["headers"] = [pair for pair in scope["headers"] if pair[0] != b"origin"]
            receive = _while_member(connection, member, receive, send)
        return await self._app(scope, receive, send)


def _with_headers(send: Send, connection: HTTPConnection) -> Send:
    new_browser = access.BROWSER not in connection.cookies and "text/html" in connection.headers.get(
        "accept", ""
    )

    async def sending(message: Message) -> None:
        if message["type"] == "http.response.start":
            (headers := MutableHeaders(scope=message)).update(_HEADERS)
            if new_browser:
                cookie = f"{access.BROWSER}={secrets.token_hex(16)}; Max-Age={400 * 86400}"
                headers.append("set-cookie", f"{cookie}; Path=/; HttpOnly; SameSite=Lax")
        await send(message)

    return sending


def _while_member(connection: HTTPConnection, member: access.Member, receive: Receive, send: Send) -> Receive:
    """An open page is cut off once its member signs out, is revoked or has another role."""

    async def receiving() -> Message:
        arrival = asyncio.ensure_future(receive())
        try:
            while True:
                await asyncio.wait([arrival], timeout=_RECHECK_SECONDS)
                if await _identify(connection) != member:
                    with suppress(RuntimeError, OSError):  # the browser may have closed it first
                        await send({"type": "websocket.close", "code": 1008})
                    return {"type": "websocket.disconnect", "code": 1008}
                if arrival.done():
                    return arrival.result()
        finally:
            arrival.cancel()

    return receiving


async def _refuse(connection: HTTPConnection, status: int, reason: str, receive: Receive, send: Send) -> None:
    scope = connection.scope
    if scope["type"] == "websocket":
        await send({"type": "websocket.close", "code": 1008})
    elif status == 401 and "text/html" in connection.headers.get("accept", ""):
        await signin.ask(connection)(scope, receive, send)
    else:
        await JSONResponse({"error": {"message": reason}}, status)(scope, receive, send)
