"""Where the proxy's sessions stand, under the keys by which a later request finds them."""

from collections.abc import Iterable
from datetime import datetime

from sdxs.protocol.record import Record
from sdxs.store.engine import Db

_ALIKE = 64  # sessions read for one key, newest first


class HistoryMark(Record):
    """The conversation as its client saw it after the latest call. It holds digests, and no text."""

    digest: str = ""  # of all but the system messages
    recent: tuple[str, ...] = ()  # of each of the latest messages
    system: tuple[str, ...] = ()
    asked: str = ""  # the digest before the answer, where the client got no whole answer
    stored: int | None = None  # how many stored messages the proxy has seen; others came another way
    partial: bool = False  # it got a part of one


def kept(db: Db, keys: Iterable[str]) -> dict[str, str]:
    """The latest body kept under each of these keys."""
    rows = db.among("SELECT key, body FROM threads WHERE key IN ? ORDER BY time", set(keys))
    return {row["key"]: row["body"] for row in rows}


class Threads:
    """Within one transaction. A session's keys are replaced by its next call, but for those that it keeps."""

    def __init__(self, db: Db, keys: Iterable[str]) -> None:
        self._db = db
        self._found: dict[str, dict[str, datetime]] = {}  # by key, then by session, oldest first
        self._marks: dict[str, HistoryMark | None] = {}
        self._moved: dict[str, tuple[list[str], datetime]] = {}
        self._kept: list[tuple[str, str, datetime, str | None]] = []
        sql = (
            "SELECT key, session_id, time FROM (SELECT key, session_id, time, row_number()"
            " OVER (PARTITION BY key ORDER BY time DESC) AS n FROM threads WHERE key IN ?) AS alike"
            f" WHERE n <= {_ALIKE} ORDER BY time"
        )
        for row in db.among(sql, set(keys)):
            self._found.setdefault(row["key"], {})[row["session_id"]] = row["time"]

    def find(self, key: str, since: datetime | None = None) -> str | None:
        """The session that got this key last."""
        for id, time in reversed(self._found.get(key, {}).items()):
            moved_on = id in self._moved and key not in self._moved[id][0] and " " not in key
            if not moved_on and (since is None or time >= since):
                return id
        return None

    def mark(self, id: str) -> HistoryMark | None:
        if id not in self._marks:
            body = self._db.value("SELECT body FROM threads WHERE session_id = ? AND key = ''", id)
            self._marks[id] = HistoryMark.model_validate_json(body) if body else None
        return self._marks[id]

    def move(self, id: str, mark: HistoryMark, keys: list[str], time: datetime) -> None:
        self._marks[id], self._moved[id] = mark, (keys, time)
        for key in keys:
            self._found.setdefault(key, {})[id] = time

    def keep(self, id: str, key: str, time: datetime, body: str | None = None) -> None:
        """A key with a space in it stays as long as its session."""
        self._kept.append((id, key, time, body))
        self._found.setdefault(key, {})[id] = time

    def save(self) -> None:
        rows = list(self._kept)
        for id, (keys, time) in self._moved.items():
            rows.append((id, "", time, (self._marks[id] or HistoryMark()).compact()))
            rows += [(id, key, time, None) for key in keys]
        self._db.among("DELETE FROM threads WHERE strpos(key, ' ') = 0 AND session_id IN ?", self._moved)
        columns = ("session_id", "key", "time", "body")
        self._db.insert("threads", [dict(zip(columns, row, strict=True)) for row in rows])
