"""Where a request goes, and which headers cross."""

import re
from http.cookiejar import CookieJar, DefaultCookiePolicy
from urllib.parse import quote

import httpx2
from starlette.exceptions import HTTPException
from starlette.requests import Request

from sdxs import settings

Headers = list[tuple[bytes, bytes]]

_HOMES = {"OPENAI": "https://api.openai.com/v1", "ANTHROPIC": "https://api.anthropic.com"}
_ONE_HOP = {
    *(b"connection", b"keep-alive", b"proxy-authenticate", b"proxy-authorization", b"proxy-connection"),
    *(b"te", b"trailer", b"transfer-encoding", b"upgrade"),
}
_OURS = {
    *(b"host", b"content-length", b"accept-encoding", b"expect"),
    *(b"cookie", b"origin", b"referer", b"forwarded", b"x-real-ip"),
}
_THEIRS = {b"date", b"server", b"set-cookie", b"alt-svc", b"strict-transport-security"}
_BETA = b"anthropic-beta"
_TOKEN = re.compile(rb"sdxs_[\w-]{40,}")


def client() -> httpx2.AsyncClient:
    """It follows no redirect, and keeps no cookie of one caller for the next."""
    return httpx2.AsyncClient(
        limits=httpx2.Limits(max_connections=None, max_keepalive_connections=16, keepalive_expiry=4),
        timeout=httpx2.Timeout(3600, connect=10),  # the caller's own timeout is the one that counts
        cookies=CookieJar(DefaultCookiePolicy(allowed_domains=[])),
    )


def setting(request: Request, path: str) -> str:
    anthropic = path.partition("/")[0] == "messages" or (
        "anthropic-version" in request.headers and not path.startswith(("chat/", "responses"))
    )
    return "ANTHROPIC" if anthropic else "OPENAI"


def address(request: Request, path: str) -> str:
    if {".", ".."} & set(path.split("/")):
        raise HTTPException(404, "Not Found")
    vendor = setting(request, path)
    base = settings.get(f"{vendor}_UPSTREAM", _HOMES[vendor]).rstrip("/")
    if vendor == "ANTHROPIC":
        base = base.removesuffix("/v1") + "/v1"
    query = request.scope["query_string"].decode("latin-1")
    return f"{base}/{quote(path, safe='/:@')}" + (f"?{query}" if query else "")


def _crossing(headers: Headers, dropped: set[bytes]) -> Headers:
    lowered = [(name.lower(), value) for name, value in headers]
    named = {w.strip() for name, value in lowered if name == b"connection" for w in value.lower().split(b",")}
    dropped = dropped | _ONE_HOP | named
    return [(n, v) for n, v in lowered if n not in dropped and not n.startswith(b"x-sdxs-")]


def outward(request: Request, beta: bytes = b"") -> Headers:
    """`beta` is a feature of Anthropic's to ask for, beside the caller's own."""
    headers = _crossing(request.headers.raw, _OURS | {settings.get("TRUSTED_HEADER").lower().encode()})
    kept = [(n, v) for n, v in headers if not n.startswith(b"x-forwarded-") and not _TOKEN.search(v)]
    if beta:
        betas = [*(v for n, v in kept if n == _BETA and v != beta), beta]
        kept = [*(pair for pair in kept if pair[0] != _BETA), (_BETA, b",".join(betas))]
    return [*kept, (b"accept-encoding", b"identity")]


def inward(status: int, headers: httpx2.Headers) -> Headers:
    """A redirect loses its address, as the SDKs would follow it with the key."""
    redirect = 300 <= status < 400 and "location" in headers
    kept = _crossing(headers.raw, _THEIRS | ({b"location"} if redirect else set()))
    if redirect:
        kept.append((b"x-sdxs-note", b"the upstream redirects elsewhere; set its final address in SDX-S"))
    if not headers.get("content-type", "").startswith(("application/json", "text/event-stream")):
        kept.append((b"content-security-policy", b"sandbox"))  # it is served from the dashboard's origin
    return kept
