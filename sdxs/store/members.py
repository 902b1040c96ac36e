"""Members and their tokens, of which only a hash is kept."""

import hashlib
import json
import secrets
import time
from contextlib import suppress
from typing import Literal, get_args

from sdxs.errors import InputError, NotFound, Unavailable
from sdxs.protocol.record import Record, Time
from sdxs.store.engine import Db, Engine, now

Role = Literal["ingest", "viewer", "operator", "admin"]
ROLES: tuple[Role, ...] = get_args(Role)
_FRESH_SECONDS = 1.0  # how long another process's revocation may go unseen


class Account(Record):
    name: str
    role: Role
    token_hash: str | None  # None once revoked
    added_at: Time


def _hash(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def _signed_out(db: Db) -> list[str]:
    return list(json.loads(db.value("SELECT body FROM options WHERE key = 'signed_out'") or "[]"))


class Members:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._load()

    def _load(self) -> None:
        with self._engine.read() as db:
            self._accounts = [Account(**row) for row in db.query("SELECT * FROM members ORDER BY name")]
            self.signed_out = set(_signed_out(db))  # browsers
        self._loaded = time.monotonic()

    def sign_out(self, browser: str) -> None:
        """Its tabs that are still open are cut off too."""
        with self._engine.write("options") as db:
            body = json.dumps([*_signed_out(db), browser][-1000:])
            db.replace("options", "key", [{"key": "signed_out", "body": body}])
        self._load()

    @property
    def stale(self) -> bool:
        return self._engine.shared and time.monotonic() - self._loaded > _FRESH_SECONDS

    def refresh(self) -> None:
        """Read what other processes changed. While the database is away, the last known members stand."""
        if self.stale:
            self._loaded = time.monotonic()
            with suppress(Unavailable):
                self._load()

    def all(self) -> list[Account]:
        """As of the latest `refresh`; like `holder`, it does no I/O."""
        return self._accounts

    def holder(self, token: str) -> Account | None:
        digest = _hash(token)
        return next((a for a in self._accounts if secrets.compare_digest(a.token_hash or "", digest)), None)

    def add(self, name: str, role: Role, *, again: bool = False) -> str:
        """The new token. With `again`, an existing member gets one, and their old one stops working."""
        name = name.strip()
        if not (0 < len(name) <= 200 and name.isprintable()):
            raise InputError("a member's name is one line of 1 to 200 characters")
        token = f"sdxs_{secrets.token_urlsafe(32)}"
        account = Account(name=name, role=role, token_hash=_hash(token), added_at=now())
        with self._engine.write("members") as db:
            if not again and db.value("SELECT token_hash FROM members WHERE name = ?", name):
                raise InputError(f"{name} is already a member; `sdxs user reset` gives them a new token")
            db.replace("members", "name", [dict(account)])
        self._load()
        return token

    def get(self, name: str) -> Account:
        self._load()
        for account in self._accounts:
            if account.name == name:
                return account
        raise NotFound(f"there is no member {name[:200]!r}")

    def set_role(self, name: str, role: Role) -> None:
        self._set(name, "role", role)

    def revoke(self, name: str) -> None:
        """The member stays listed, so that revoking the last one does not open the door to all."""
        self._set(name, "token_hash", None)

    def _set(self, name: str, column: str, value: str | None) -> None:
        self.get(name)
        with self._engine.write("members") as db:
            db.query(f"UPDATE members SET {column} = ? WHERE name = ?", value, name)
        self._load()
