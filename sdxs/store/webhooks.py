"""The team's webhooks, how each has fared, and the incidents that they are told of."""

import json
from collections.abc import Iterable
from typing import Literal
from urllib.parse import urlsplit
from uuid import uuid4

from pydantic import ConfigDict, Field, field_validator

from sdxs.errors import NotFound
from sdxs.protocol.record import Record, Text, Time
from sdxs.protocol.terms import Dimension
from sdxs.store.engine import Db, Engine, Row

Event = Literal["incident", "safe_stop"]


class Hook(Record):
    """A filter that is empty lets everything through."""

    model_config = ConfigDict(extra="forbid")

    id: str = Field(default_factory=lambda: uuid4().hex[:12])
    url: Text = Field(repr=False, max_length=2000)  # a credential
    shape: Literal["json", "slack"] = "json"
    events: tuple[Event, ...] = Field(("incident", "safe_stop"), min_length=1)
    causes: tuple[Dimension, ...] = ()
    sources: tuple[Text, ...] = ()
    models: tuple[Text, ...] = ()
    quiet_seconds: int = Field(30, ge=0, le=86_400)  # after a message; what comes meanwhile goes as one

    @field_validator("url")
    @classmethod
    def _address(cls, url: str) -> str:
        try:
            parts = urlsplit(url := url.strip())
            valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            valid = False
        if not valid or not url.isprintable() or " " in url:
            raise ValueError("write it like https://hooks.example.com/path")
        return url

    @property
    def host(self) -> str:
        """All of the address that may be shown. Some services put the secret into a long first label."""
        parts = urlsplit(self.url)
        first, dot, rest = parts.netloc.rpartition("@")[2].partition(".")
        return f"{parts.scheme}://{first[:4] + '…' if dot and len(first) > 12 else first}{dot}{rest}/…"


class Delivery(Record):
    sent_at: Time | None = None
    error: str = ""  # of the latest try, if it failed
    failed_at: Time | None = None
    failures: int = 0  # in a row
    not_before: Time | None = None


def _read(db: Db, key: str) -> str | None:
    return db.value("SELECT body FROM options WHERE key = ?", key)


def _hooks(db: Db) -> list[Hook]:
    return [Hook(**fields) for fields in json.loads(_read(db, "webhooks") or "[]")]


def _write(db: Db, hooks: Iterable[Hook]) -> None:
    body = json.dumps([hook.model_dump(mode="json") for hook in hooks])
    db.replace("options", "key", [{"key": "webhooks", "body": body}])


class Webhooks:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    def all(self) -> list[Hook]:
        with self._engine.read() as db:
            return _hooks(db)

    def get(self, id: str) -> Hook:
        for hook in self.all():
            if hook.id == id:
                return hook
        raise NotFound(f"there is no webhook {id[:100]!r}")

    def save(self, hook: Hook) -> Hook:
        """One with the address and the filters of another is that other, with its new settings."""
        what = {"url", "events", "causes", "sources", "models"}
        with self._engine.write("options") as db:
            hooks = {known.id: known for known in _hooks(db)}
            twins = (
                id
                for id, one in hooks.items()
                if one.model_dump(include=what) == hook.model_dump(include=what)
            )
            hook = hook.model_copy(update={"id": hook.id if hook.id in hooks else next(twins, hook.id)})
            _write(db, (hooks | {hook.id: hook}).values())
        return hook

    def remove(self, id: str) -> None:
        with self._engine.write("options") as db:
            _write(db, [hook for hook in _hooks(db) if hook.id != id])
            db.query("DELETE FROM options WHERE key = ?", f"webhook {id}")

    def delivery(self, id: str) -> Delivery:
        with self._engine.read() as db:
            return Delivery.model_validate_json(_read(db, f"webhook {id}") or "{}")

    def note(self, id: str, delivery: Delivery) -> None:
        with self._engine.write("options") as db:
            db.replace("options", "key", [{"key": f"webhook {id}", "body": delivery.compact()}])

    def incidents(self, ids: Iterable[str]) -> dict[str, Row]:
        """Those that still stand, each with its session's title."""
        sql = """SELECT i.id, session_id, time, cause, rule, rule_title, trigger, tool, i.model, i.source,
                quote, expected, i.outcome, title
            FROM incidents i JOIN sessions s ON s.id = session_id
            WHERE i.outcome NOT IN ('dismissed', 'superseded') AND i.id IN ?"""
        with self._engine.read() as db:
            return {row["id"]: row for row in db.among(sql, set(ids))}
