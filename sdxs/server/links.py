"""Absolute addresses to hand to someone else. `seen_at` is any URL by which the dashboard was reached."""

from contextlib import suppress
from ipaddress import ip_address
from urllib.parse import urlencode, urlsplit

from sdxs import settings
from sdxs.server.runtime import process


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ip_address(host).is_loopback
    return host == "localhost"


def base(seen_at: str | None = None) -> str:
    parts = urlsplit(seen_at or process.address)
    return settings.get("PUBLIC_URL").rstrip("/") or f"{parts.scheme}://{parts.netloc}"


def local_only(url: str) -> bool:
    """Whether it would work on this machine alone."""
    return is_loopback(urlsplit(url).hostname or "")


def incident(id: str, seen_at: str | None = None) -> str:
    return f"{base(seen_at)}/incident?{urlencode({'id': id})}"


def replay(id: str, turn: int | None = None, seen_at: str | None = None) -> str:
    return f"{base(seen_at)}/replay?{urlencode({'id': id} | ({} if turn is None else {'turn': turn}))}"


def sign_in(token: str, seen_at: str | None = None) -> str:
    return f"{base(seen_at)}/signin?token={token}"


def ingest(token: str, seen_at: str | None = None) -> str:
    """A base URL that carries an ingest-only token, for a client that cannot set a header."""
    return f"{base(seen_at)}/ingest/{token}"
