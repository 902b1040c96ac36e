"""DuckDB: one process, one writer at a time, a cursor for each reader."""

import os
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

import duckdb

from sdxs import settings
from sdxs.errors import InputError, InUse, OutOfMemory, Unavailable
from sdxs.store.engine import WAIT_SECONDS, Db, Engine, Row

_FAULTS = (
    duckdb.IOException,
    duckdb.FatalException,
    duckdb.InternalException,
    duckdb.OutOfMemoryException,
    duckdb.SerializationException,
    duckdb.TransactionException,
)


def _memory() -> str:
    return settings.get("DB_MEMORY", "800MB")


class _Cursor(Db):
    def __init__(self, cursor: Any) -> None:
        self._cursor = cursor

    def lock(self, keys: Iterable[str]) -> None:
        """The one writer holds every key."""

    def scan(self, table: str, size: int) -> Iterator[list[Row]]:
        names = [column[0] for column in self._cursor.execute(f"SELECT * FROM {table}").description]
        while rows := self._cursor.fetchmany(size):
            yield [dict(zip(names, row, strict=True)) for row in rows]

    def _execute(self, sql: str, values: list[object]) -> tuple[list[str], list[Any]]:
        result = self._cursor.execute(sql, values)
        return [column[0] for column in result.description or ()], result.fetchall()

    def _append(self, table: str, columns: list[str], rows: list[tuple[object, ...]]) -> None:
        with self._cursor.appender(table, columns=columns) as appender:
            appender.append_rows(rows)


class Duck(Engine):
    shared = False

    def __init__(self, path: Path) -> None:
        super().__init__()
        self.path = path
        self.name = str(path)
        self._writer = threading.Lock()
        self._idle = threading.Condition()
        self._cursors = 0
        self._closed = self._broken = False
        self._connection = self._connect()

    def _connect(self) -> Any:
        config: dict[str, Any] = {
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "memory_limit": _memory(),
        }
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            if not os.access(self.path.parent, os.W_OK):
                raise InputError(f"the folder {self.path.parent} is read-only; set SDXS_DB to another place")
            if self.path.is_file() and not self.path.stat().st_size:
                self.path.unlink()
            return duckdb.connect(self.name, config=config)
        except OSError as error:
            raise InputError(
                f"cannot use {self.path}: {error.strerror}; set SDXS_DB to another place"
            ) from None
        except duckdb.Error as error:
            if self._is_locked(error):
                raise InUse(
                    f"{self.path} is in use by another process. Stop that one, or set SDXS_DB to another file"
                ) from None
            raise InputError(self._explain(error)) from None

    def _is_locked(self, error: Exception) -> bool:
        """Windows translates its words for a lock, but will not open the file that it says may be written."""
        if "set lock" in str(error):  # DuckDB's own words, elsewhere
            return True
        if "cannot open file" not in str(error).lower():
            return False
        try:
            self.path.open("r+b").close()
        except OSError as refusal:
            return isinstance(refusal, PermissionError) and os.access(self.path, os.R_OK | os.W_OK)
        return "already open" in str(error)

    def _explain(self, error: Exception) -> str:
        detail = str(error).partition("\n")[0][:300]
        for signs, meaning in {
            ("no space", "file too large", "quota"): "cannot be written: the disk is full. Free some space",
            ("permission denied", "read-only"): "cannot be written: it is read-only",
            ("newer version", "version number"): "was written by a newer version. Upgrade SDX-S to open it",
            ("out of memory",): "needs more memory for this. Raise SDXS_DB_MEMORY",
            ("corrupt", "not a valid", "checksum", "serializ", "could not read"): (
                "is damaged, or is not a database. It was left as it is; restore a backup"
            ),
        }.items():
            if any(sign in detail.lower() for sign in signs):
                return f"{self.path} {meaning} ({detail})"
        return f"cannot use {self.path} ({detail})"

    @contextmanager
    def _cursor(self) -> Iterator[Any]:
        with self._idle:
            if self._closed:
                raise Unavailable("the database is closed")
            if self._broken:
                self._reopen()
            self._cursors += 1
        try:
            with self._connection.cursor() as cursor:
                yield cursor
        except duckdb.Error as error:
            invalidated = isinstance(error, duckdb.FatalException) or "invalidated" in str(error)
            if not (invalidated or isinstance(error, _FAULTS) or "corrupt" in str(error).lower()):
                raise
            self._broken |= invalidated  # after a failed checkpoint DuckDB must be opened again
            kind = OutOfMemory if "out of memory" in str(error).lower() else Unavailable
            raise kind(self._explain(error)) from None
        finally:
            with self._idle:
                self._cursors -= 1
                self._idle.notify_all()

    def _reopen(self, replacement: Path | None = None) -> None:
        if not self._idle.wait_for(lambda: not self._cursors, WAIT_SECONDS):
            raise Unavailable("the database is busy; try again shortly")
        self._broken = True
        with suppress(duckdb.Error):
            self._connection.close()
        if replacement:
            replacement.replace(self.path)
        try:
            self._connection = self._connect()
        except InputError as error:
            raise Unavailable(str(error)) from None
        self._broken = False

    @contextmanager
    def _writing(self) -> Iterator[None]:
        if not self._writer.acquire(timeout=WAIT_SECONDS):
            raise Unavailable("the database is busy; try again shortly")
        try:
            yield
        finally:
            self._writer.release()

    @contextmanager
    def _transaction(self, write: bool) -> Iterator[Db]:
        with self._writing() if write else nullcontext(), self._cursor() as cursor:
            cursor.begin()
            yield _Cursor(cursor)  # closing the cursor rolls back
            cursor.commit()

    @contextmanager
    def unlimited(self) -> Iterator[None]:
        """With the machine's memory, in place of our limit."""
        with self._cursor() as cursor:
            cursor.execute("SET memory_limit = '1TB'").fetchall()
        try:
            yield
        finally:
            with self._cursor() as cursor:
                cursor.execute("CHECKPOINT").fetchall()
                cursor.execute("SET memory_limit = ?", [_memory()]).fetchall()

    def copy_to(self, target: Path) -> None:
        """A consistent copy of the open database, which appears whole or not at all."""
        partial = target.with_name(target.name + ".partial")
        partial.unlink(missing_ok=True)
        try:
            with self._cursor() as cursor:
                source = _Cursor(cursor).value("SELECT current_database()").replace('"', '""')
                alias = f"copy_{threading.get_ident()}"
                cursor.execute(f"""ATTACH '{str(partial).replace("'", "''")}' AS {alias}""").fetchall()
                try:
                    cursor.execute(f'COPY FROM DATABASE "{source}" TO {alias}').fetchall()
                    cursor.execute(f"CHECKPOINT {alias}").fetchall()
                finally:
                    cursor.execute(f"DETACH {alias}").fetchall()
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)
            partial.with_name(partial.name + ".wal").unlink(missing_ok=True)

    def compact(self) -> None:
        fresh = self.path.with_name(self.path.name + ".compact")
        with self._writing():
            self.copy_to(fresh)
            try:
                with self._idle:
                    self._idle.wait_for(lambda: not self._cursors, WAIT_SECONDS)
                    self._connection.execute("CHECKPOINT").fetchall()  # no old log may meet the new file
                    self._reopen(fresh)
            except duckdb.Error as error:
                raise Unavailable(self._explain(error)) from None
            finally:
                fresh.unlink(missing_ok=True)

    def close(self) -> None:
        with self._idle:
            self._closed = True
            self._idle.wait_for(lambda: not self._cursors, WAIT_SECONDS)
            with suppress(duckdb.Error):  # what the last checkpoint misses stays in the log
                self._connection.close()
