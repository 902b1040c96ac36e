"""Signing in with a token, and coming back to the link that was opened."""

from html import escape
from urllib.parse import parse_qs, quote, unquote

from anyio import to_thread
from starlette.requests import HTTPConnection, Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.routing import Route

from sdxs.errors import InputError, SdxsError, TooLarge
from sdxs.server import access, links, runtime
from sdxs.server.http import read_body

_NEXT = "sdxs_next"
_PAGE = """<!doctype html><html lang="en"><meta charset="utf-8"><title>Sign in · SDX-S</title>
<meta name="viewport" content="width=device-width, initial-scale=1"><link rel="icon" href="data:,">
<style>
:root {{ color-scheme: light dark; font: 15px/1.5 system-ui, sans-serif }}
main {{ max-width: 24rem; margin: 18vh auto; padding: 0 1rem }}
input, button {{ box-sizing: border-box; width: 100%; margin: .3rem 0; padding: .6rem; font: inherit;
  border: 1px solid #8888; border-radius: 8px }}
button {{ background: #3451c6; color: #fff; border: 0; cursor: pointer }}
small {{ opacity: .7 }} [role=alert] {{ color: light-dark(#b3261e, #ff8a80) }}
</style>"""
_FORM = """<main><h1>Sign in to SDX-S</h1><p role="alert">{problem}</p>
<form method="post" action="/signin"><input type="hidden" name="next" value="{next}">
<label>Your token or sign-in link<input type="password" name="token" required autofocus></label>
<button>Sign in</button></form>
<small>An admin makes one on the Team page, or with <code>sdxs user add NAME</code>.</small></main>"""
_WELCOME = """<main><h1>You are the admin</h1>
<p>This browser is signed in. Keep your link for signing in again: it is shown only now.</p>
<label>Your sign-in link<input readonly value="{link}"></label>
<form action="/team"><button>Continue</button></form>
<small>If you lose it, <code>sdxs user reset NAME</code> makes a new one.</small></main>"""


def _here(path: str) -> str:
    """Only a place on this site."""
    safe = path.startswith("/") and not path.startswith(("//", "/signin", "/signout"))
    return path if safe and "\\" not in path and path.isprintable() else "/"


def _form(next: str, problem: str = "") -> Response:
    page = (_PAGE + _FORM).format(next=escape(_here(next)), problem=problem)
    return HTMLResponse(page, 401, {"cache-control": "no-store"})


def ask(connection: HTTPConnection) -> Response:
    """The form, in place of what was asked for. A sign-in link opened afterwards leads back here too."""
    query = connection.scope["query_string"].decode("latin-1")
    next = quote(connection.scope["path"]) + (f"?{query}" if query else "")
    response = _form(next)
    response.set_cookie(_NEXT, quote(next, safe=""), max_age=3600, httponly=True)
    return response


async def _sign_in(request: Request) -> Response:
    fields = dict(request.query_params)
    if request.method == "POST":
        try:
            body = (await read_body(request, 16_384)).decode(errors="replace")
        except TooLarge:
            return _form("/", "That is too long for a token.")
        fields = {name: values[0] for name, values in parse_qs(body).items()}
    next = fields.get("next") or unquote(request.cookies.get(_NEXT, "/"))
    token = fields.get("token", "").strip().rpartition("token=")[2]
    await to_thread.run_sync(runtime.store().members.refresh)
    member = access.holder(token)
    if not member or not member.can("viewer"):
        return _form(next, "That token is unknown, revoked, or only for programs." if token else "")
    response = RedirectResponse(_here(next), 303, {"cache-control": "no-store"})
    return _with_cookie(response, request, token)


def _with_cookie(response: Response, request: Request, token: str) -> Response:
    secure = request.url.scheme == "https" or links.base().startswith(f"https://{request.url.netloc}")
    response.set_cookie(access.COOKIE, token, max_age=30 * 86400, httponly=True, secure=secure)
    response.delete_cookie(_NEXT)
    return response


async def _set_up(request: Request) -> Response:
    """The first member closes the door, so the browser that adds them is signed in at once."""
    try:
        name = parse_qs((await read_body(request, 16_384)).decode(errors="replace")).get("name", [""])[0]
        if access.sign_in_required():
            raise InputError("the team has its first member already")
        token = await to_thread.run_sync(runtime.store().members.add, name, "admin")
    except SdxsError as error:
        refusal = '<main><p role="alert">Nobody was added: {}.</p><a href="/team">Back</a></main>'
        return HTMLResponse((_PAGE + refusal).format(escape(str(error))), 400)
    page = (_PAGE + _WELCOME).format(link=escape(links.sign_in(token, str(request.url))))
    return _with_cookie(HTMLResponse(page, headers={"cache-control": "no-store"}), request, token)


async def _sign_out(request: Request) -> Response:
    response = RedirectResponse("/", 303)
    response.delete_cookie(access.COOKIE)
    if access.holder(request.cookies.get(access.COOKIE, "")) and (
        browser := request.cookies.get(access.BROWSER)
    ):
        await to_thread.run_sync(runtime.store().members.sign_out, browser[:100])
        response.delete_cookie(access.BROWSER)
    return response


ROUTES = [
    Route("/signin", _sign_in, methods=["GET", "POST"]),
    Route("/signout", _sign_out),
    Route("/setup", _set_up, methods=["POST"]),
]
