"""Who is asking, and what they may do."""

import json
import secrets
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import astuple, dataclass
from ipaddress import ip_address, ip_network
from typing import Literal

from starlette.requests import HTTPConnection

from sdxs import settings
from sdxs.server import internals, runtime
from sdxs.server.links import is_loopback
from sdxs.server.runtime import process
from sdxs.store.members import Role

COOKIE = "sdxs_token"
BROWSER = "sdxs_browser"  # a cookie with a random id, which grants nothing
MEMBER_HEADER = "x-sdxs-member"  # set by the gate, which drops any that a client sent

Need = Role | Literal["command"]
_GRANTS: dict[Need, tuple[Need, ...]] = {
    "ingest": ("ingest",),
    "viewer": ("viewer",),
    "operator": ("ingest", "viewer", "operator"),
    "admin": ("ingest", "viewer", "operator", "admin"),
    "command": ("command",),
}
HEALTH = ("/api/health", "/_stcore/health")


@dataclass(frozen=True)
class Member:
    name: str  # empty where nobody signs in
    role: Need

    def can(self, need: Need) -> bool:
        return need in _GRANTS[self.role]

    def header(self) -> bytes:
        return json.dumps(astuple(self)).encode()


ALONE = Member("", "admin")


def member_of(headers: Mapping[str, str]) -> Member:
    """The member whom the gate let in with these headers."""
    value = headers.get(MEMBER_HEADER)
    return Member(*json.loads(value)) if value else ALONE


def required_role(method: str, path: str) -> Need | None:
    """The least role for a request; None where anyone may make it."""
    if path in (*HEALTH, "/signin", "/signout"):
        return None
    if path.startswith("/api/commands"):
        return "command"
    if path.startswith(("/api/webhooks", "/setup")):
        return "admin"
    if path.startswith("/v1/") or (method, path) == ("POST", "/api/sessions"):
        return "ingest"
    return "viewer" if method in ("GET", "HEAD") else "operator"


def sign_in_required() -> bool:
    """Whether members must sign in. Tokens for programs alone do not close the door."""
    people = any(account.role != "ingest" for account in runtime.store().members.all())
    return people or process.exposed or bool(settings.get("TRUSTED_HEADER"))


def holder(token: str) -> Member | None:
    if secrets.compare_digest(token.encode(errors="replace"), process.command_token.encode()):
        return Member("command line", "command")
    account = runtime.store().members.holder(token)
    return Member(account.name, account.role) if account else None


def identify(connection: HTTPConnection, url_token: str = "") -> Member | None:
    """It does no I/O."""
    headers = connection.headers
    if url_token:  # URLs end up in logs, so one may carry no token that reads
        member = holder(url_token)
        return member if member and member.role == "ingest" else None
    token = headers.get("x-sdxs-token")
    if not token and connection.scope["path"] == "/metrics":
        token = headers.get("authorization", "").removeprefix("Bearer ")
    if token:
        return holder(token.strip())
    if not sign_in_required():
        return ALONE if is_loopback(connection.url.hostname or "") else None
    if (name := headers.get(settings.get("TRUSTED_HEADER"), "").strip()) and _from_proxy(connection):
        return _vouched_for(name.encode("latin-1").decode(errors="replace")[:200])
    if connection.cookies.get(BROWSER) in runtime.store().members.signed_out:
        return None
    return holder(connection.cookies.get(COOKIE, ""))


def _from_proxy(connection: HTTPConnection) -> bool:
    if not (client := connection.client):
        return False
    with suppress(ValueError):
        peer = ip_address(internals.peer_host(client))
        peer = getattr(peer, "ipv4_mapped", None) or peer
        return any(peer in ip_network(net) for net in settings.listed("TRUSTED_PROXIES", "127.0.0.1 ::1"))
    return False


def _vouched_for(name: str) -> Member | None:
    """A name that is no member's may read; a revoked member may not."""
    for account in runtime.store().members.all():
        if account.name.casefold() == name.casefold():
            return Member(account.name, account.role) if account.token_hash else None
    return Member(name, "viewer")
