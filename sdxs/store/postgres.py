"""PostgreSQL: many processes, whose writers of one session take turns."""

import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict
from psycopg.rows import dict_row
from psycopg_pool import ConnectionPool

from sdxs.errors import InputError, Unavailable
from sdxs.store.engine import WAIT_SECONDS, Db, Engine, Row

_CONNECT_SECONDS = 5
_LOCKS = 2048  # keys share this many locks, so that no batch can fill the server's lock table


class _Connection(Db):
    def __init__(self, connection: Any) -> None:
        self._connection = connection

    def lock(self, keys: Iterable[str]) -> None:
        if numbers := sorted({zlib.crc32(key.encode(errors="replace")) % _LOCKS for key in keys}):
            self.query("SELECT pg_advisory_xact_lock(7301, n) FROM unnest(?::int[]) AS n", numbers)

    def scan(self, table: str, size: int) -> Iterator[list[Row]]:
        with self._connection.cursor("scan", row_factory=dict_row) as cursor:
            cursor.execute(f"SELECT * FROM {table}")
            while rows := cursor.fetchmany(size):
                yield rows

    def _execute(self, sql: str, values: list[object]) -> tuple[list[str], list[Any]]:
        sql = sql.replace("%", "%%").replace("?", "%s").replace("regexp_matches(", "regexp_like(")
        cursor = self._connection.execute(sql, values)
        if cursor.description is None:
            return [], []
        return [column.name for column in cursor.description], cursor.fetchall()

    def _append(self, table: str, columns: list[str], rows: list[tuple[object, ...]]) -> None:
        with self._connection.cursor().copy(f"COPY {table} ({', '.join(columns)}) FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)


class Postgres(Engine):
    shared = True

    def __init__(self, url: str) -> None:
        super().__init__()
        try:
            parts = conninfo_to_dict(url)
        except psycopg.Error:  # its message may quote the password
            raise InputError("the PostgreSQL URL is not like postgresql://user:password@host/name") from None
        self.name = f"PostgreSQL database {parts.get('dbname', '')} at {parts.get('host', 'localhost')}"
        options: dict[str, Any] = {
            "connect_timeout": _CONNECT_SECONDS,
            "client_encoding": "utf8",
            "autocommit": True,
            "prepare_threshold": None,
        }
        try:
            psycopg.connect(url, **options).close()
        except psycopg.Error as error:
            raise InputError(self._explain(error)) from None
        self._pool = ConnectionPool(
            url,
            kwargs=options,
            min_size=1,
            max_size=12,
            timeout=_CONNECT_SECONDS,
            reconnect_timeout=_CONNECT_SECONDS,
            check=self._check,
            open=True,
        )

    def _check(self, connection: Any) -> None:
        try:
            ConnectionPool.check_connection(connection)
        except psycopg.Error:
            self._pool.check()  # after a restart all are dead; the pool would back off between each
            raise

    def _explain(self, error: Exception) -> str:
        return f"cannot use the {self.name}: {str(error).splitlines()[0]}"

    @contextmanager
    def _connection(self) -> Iterator[Any]:
        try:
            with self._pool.connection() as connection:
                yield connection
        except (
            psycopg.OperationalError,
            psycopg.errors.InsufficientPrivilege,
            psycopg.errors.ReadOnlySqlTransaction,
        ) as error:
            raise Unavailable(self._explain(error)) from None

    @contextmanager
    def _transaction(self, write: bool) -> Iterator[Db]:
        with self._connection() as connection, connection.transaction():
            connection.execute(
                f"SET LOCAL lock_timeout = '{WAIT_SECONDS}s'"
                if write
                else "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY"
            )
            yield _Connection(connection)

    def compact(self) -> None:
        with self._connection() as connection:
            connection.execute("VACUUM FULL")

    def close(self) -> None:
        self._pool.close()
