"""What the store asks of a database. The SQL is the same for DuckDB and PostgreSQL, with `?` for values."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from datetime import UTC, datetime
from enum import Enum
from threading import BoundedSemaphore
from typing import Any

from sdxs.errors import Unavailable
from sdxs.protocol.record import encodable

Row = dict[str, Any]
WAIT_SECONDS = 30
WAITING_WRITERS = 64
_IN_LIST = 1000


def now() -> datetime:
    return datetime.now(UTC)


def marks(values: Collection[object]) -> str:
    return f"({', '.join('?' * len(values))})"


def plain(value: Any) -> Any:
    """A value as both engines take it: times in UTC with no zone, and no NUL, which PostgreSQL refuses."""
    if isinstance(value, Enum):
        return value.value
    if isinstance(value, str):
        return value.replace("\0", "\ufffd")
    if isinstance(value, datetime) and value.tzinfo:
        return value.astimezone(UTC).replace(tzinfo=None)
    return value


class Db(ABC):
    """One transaction."""

    def query(self, sql: str, *values: object) -> list[Row]:
        names, rows = self._execute(sql, [plain(encodable(value)) for value in values])
        return [
            {
                name: cell.replace(tzinfo=UTC) if isinstance(cell, datetime) else cell
                for name, cell in zip(names, row, strict=True)
            }
            for row in rows
        ]

    def value(self, sql: str, *values: object) -> Any:
        """The first cell of the first row, or None."""
        rows = self.query(sql, *values)
        return next(iter(rows[0].values())) if rows else None

    def among(self, sql: str, keys: Iterable[object], *values: object) -> list[Row]:
        """Run `sql`, whose first `?` follows IN, for any number of keys."""
        keys, rows = list(keys), []
        for start in range(0, len(keys), _IN_LIST):
            part = keys[start : start + _IN_LIST]
            rows += self.query(sql.replace("?", marks(part), 1), *part, *values)
        return rows

    def insert(self, table: str, rows: Sequence[Row]) -> None:
        if rows:
            self._append(table, list(rows[0]), [tuple(map(plain, row.values())) for row in rows])

    def replace(self, table: str, key: str, rows: Sequence[Row]) -> None:
        self.among(f"DELETE FROM {table} WHERE {key} IN ?", [row[key] for row in rows])
        self.insert(table, rows)

    @abstractmethod
    def lock(self, keys: Iterable[str]) -> None:
        """Keep other writers of these keys, usually session ids, waiting until this transaction ends."""

    @abstractmethod
    def scan(self, table: str, size: int) -> Iterator[list[Row]]:
        """A whole table, `size` rows at a time."""

    @abstractmethod
    def _execute(self, sql: str, values: list[object]) -> tuple[list[str], list[Any]]: ...

    @abstractmethod
    def _append(self, table: str, columns: list[str], rows: list[tuple[object, ...]]) -> None: ...


class Engine(ABC):
    name: str  # for messages; it holds no password
    shared: bool  # other processes write to it too

    def __init__(self) -> None:
        self._places = BoundedSemaphore(WAITING_WRITERS)

    def read(self) -> AbstractContextManager[Db]:
        """A snapshot."""
        return self._transaction(write=False)

    @contextmanager
    def write(self, *keys: str) -> Iterator[Db]:
        """All or nothing, and durable once the block ends."""
        if not self._places.acquire(blocking=False):
            raise Unavailable("too many writes are waiting; try again shortly")
        try:
            with self._transaction(write=True) as db:
                db.lock(keys)
                yield db
        finally:
            self._places.release()

    @abstractmethod
    def _transaction(self, write: bool) -> AbstractContextManager[Db]: ...

    @abstractmethod
    def compact(self) -> None:
        """Write the data anew, so that nothing deleted stays on disk."""

    @abstractmethod
    def close(self) -> None: ...
