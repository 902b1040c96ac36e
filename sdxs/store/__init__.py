"""All SQL lives in this package. `Store` is the way in, for DuckDB and PostgreSQL alike."""

from collections.abc import Iterable, Iterator, Mapping
from os import PathLike
from pathlib import Path
from typing import Self

from sdxs import settings
from sdxs.errors import InputError
from sdxs.protocol.messages import Conversation
from sdxs.store import fragments, ingest, sessions
from sdxs.store.annotations import Annotations
from sdxs.store.duck import Duck
from sdxs.store.engine import Engine
from sdxs.store.filter import Filter
from sdxs.store.ingest import Saved
from sdxs.store.jobs import Jobs
from sdxs.store.ledger import StoredLedger
from sdxs.store.lessons import Lessons
from sdxs.store.lists import Lists
from sdxs.store.live import LiveSession
from sdxs.store.maintenance import Maintenance
from sdxs.store.members import Members
from sdxs.store.migrations import migrate
from sdxs.store.options import Options
from sdxs.store.overview import Overview
from sdxs.store.profiles import Profiles
from sdxs.store.sessions import SessionHead, StoredSession
from sdxs.store.trends import Trends
from sdxs.store.webhooks import Webhooks
from sdxs.store.writer import Writer

__all__ = ["Filter", "Saved", "SessionHead", "Store", "StoredSession", "connect"]


def connect(location: str) -> Engine:
    if not settings.is_postgres(location):
        if "://" in location:
            raise InputError(
                f"a database is a file or a postgresql:// URL, not {location.partition(':')[0]}://"
            )
        return Duck(Path(location).expanduser().absolute())
    try:
        from sdxs.store.postgres import Postgres
    except ImportError:
        raise InputError("PostgreSQL needs the `postgres` extra: pip install '.[postgres]'") from None
    return Postgres(location)


class Store:
    """Safe to share between threads. Secrets are masked on every way in."""

    def __init__(self, location: str | PathLike[str]) -> None:
        self.engine = engine = connect(str(location))
        try:
            migrate(engine)
            self.members = Members(engine)
        except BaseException:
            engine.close()
            raise
        self.profiles = Profiles(engine)
        self.writer = Writer(engine, self.profiles)
        self.annotations = Annotations(self.writer)
        self.maintenance = Maintenance(self.writer)
        self.lists = Lists(engine)
        self.overview = Overview(engine)
        self.trends = Trends(engine)
        self.lessons = Lessons(engine)
        self.options = Options(engine)
        self.jobs = Jobs(engine)
        self.ledger = StoredLedger(engine)
        self.webhooks = Webhooks(engine)

    def save(self, conversations: Iterable[Conversation]) -> list[Saved]:
        """Assess and store. Saving the same again adds nothing."""
        return list(self.saving(conversations))

    def saving(self, conversations: Iterable[Conversation], tag: str = "") -> Iterator[Saved]:
        """`save` for a long stream: it reads ahead by one batch, and reports each once it is committed."""
        return ingest.save(self.writer, conversations, tag)

    def live(self, id: str, **details: object) -> LiveSession:
        """`details` describe a new session: `source`, `label`, `title`, `parent_id`."""
        return LiveSession(self.writer, id, details)

    def merge_fragments(
        self,
        arrived: fragments.Arrived,
        named: Mapping[str, str],
        build: fragments.Build,
        later: bool = False,
    ) -> fragments.Refusals:
        return fragments.merge(self.writer, arrived, named, build, later)

    def head(self, id: str) -> SessionHead:
        with self.engine.read() as db:
            return sessions.head(db, id)

    def session(self, id: str) -> StoredSession:
        with self.engine.read() as db:
            return sessions.load(db, [sessions.linked(db, id)])[0]

    def close(self) -> None:
        self.engine.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
