"""Deleting, backing up and moving."""

import hashlib
import shutil
from collections.abc import Iterable, Sequence
from datetime import timedelta
from pathlib import Path

from sdxs import settings
from sdxs.errors import InputError
from sdxs.store.duck import Duck
from sdxs.store.engine import Db, Engine, now
from sdxs.store.migrations import BY_SESSION, TABLES, migrate
from sdxs.store.writer import Writer

_AT_ONCE = 2000
_OLD = "updated_at < ? AND id NOT IN (SELECT session_id FROM annotations)"


def delete_sessions(db: Db, ids: list[str]) -> None:
    for table in BY_SESSION:
        db.among(f"DELETE FROM {table} WHERE session_id IN ?", ids)
    db.among("DELETE FROM sessions WHERE id IN ?", ids)


def _hashed(id: str) -> str:
    return hashlib.sha256(id.encode()).hexdigest()


def _copy(source: Engine, target: Engine) -> None:
    with source.read() as old, target.write("migrations") as new:
        if any(new.query(f"SELECT 1 FROM {table} LIMIT 1") for table in TABLES):
            raise InputError(f"{target.name} already holds data; give an empty database")
        for table in TABLES:
            for rows in old.scan(table, _AT_ONCE):
                new.insert(table, rows)


class Maintenance:
    def __init__(self, writer: Writer) -> None:
        self._writer = writer
        self._engine = writer.engine

    def delete(self, ids: Iterable[str]) -> int:
        """Delete sessions with all that belongs to them. Gives how many there were."""
        ids = list(ids)
        with self._engine.write(*ids) as db:
            found = db.among("SELECT id FROM sessions WHERE id IN ?", ids)
            delete_sessions(db, ids)
            db.replace("deleted", "id", [{"id": _hashed(row["id"])} for row in found])
        self._forget(ids)
        return len(found)

    def was_deleted(self, id: str) -> bool:
        """Whether someone deleted this session, and nobody has imported it on purpose since."""
        sql = "SELECT 1 FROM deleted WHERE id = ? AND NOT EXISTS (SELECT 1 FROM sessions WHERE id = ?)"
        with self._engine.read() as db:
            return bool(db.query(sql, _hashed(id), id))

    def _forget(self, ids: list[str]) -> None:
        """What deleted sessions have outside the database: their monitors, and the playground's files."""
        self._writer.forget(ids)
        gone = set(ids)
        for folder in settings.playground_folder().glob("*"):
            if folder.name in gone:
                shutil.rmtree(folder, ignore_errors=True)

    def examples(self, *, annotated: bool = False) -> list[str]:
        sql = (
            "SELECT id FROM sessions WHERE example"
            + " AND id IN (SELECT session_id FROM annotations)" * annotated
        )
        with self._engine.read() as db:
            return [row["id"] for row in db.query(sql)]

    def older(self, days: float) -> list[str]:
        """The sessions whose last message is older than this, except the annotated."""
        with self._engine.read() as db:
            sql = f"SELECT id FROM sessions WHERE {_OLD} ORDER BY stored_at, id"
            return [row["id"] for row in db.query(sql, now() - timedelta(days))]

    def delete_older(self, days: float, among: Sequence[str] | None = None) -> int:
        """Delete them. With `among`, only those of the sessions that someone agreed to lose."""
        among, deleted = self.older(days) if among is None else among, 0
        for start in range(0, len(among), _AT_ONCE):
            with self._engine.write(*(some := among[start : start + _AT_ONCE])) as db:
                rows = db.among(
                    f"SELECT id FROM sessions WHERE id IN ? AND {_OLD}", some, now() - timedelta(days)
                )
                delete_sessions(db, ids := [row["id"] for row in rows])
            self._forget(ids)
            deleted += len(ids)
        return deleted

    def compact(self) -> None:
        self._engine.compact()

    def backup(self, path: Path) -> None:
        """A DuckDB file, from either engine."""
        if path.exists():
            raise InputError(f"{path} already exists; a backup overwrites nothing")
        if not path.parent.is_dir():
            raise InputError(f"there is no folder {path.parent}")
        if isinstance(self._engine, Duck):
            return self._engine.copy_to(path)
        partial = path.with_name(path.name + ".partial")
        partial.unlink(missing_ok=True)
        target = Duck(partial)
        try:
            self.copy_into(target)
        finally:
            target.close()
        partial.replace(path)
        return None

    def copy_into(self, target: Engine) -> None:
        """Everything, as of one moment, into an empty database: all or nothing."""
        migrate(target)
        _copy(self._engine, target)
