"""The traces of one import, joined into sessions once every file has been read."""

from collections.abc import Iterable, Iterator

from sdxs.importers.base import BAD_RECORD, Problem
from sdxs.importers.spool import Spool
from sdxs.importers.traces.assembly import assemble
from sdxs.importers.traces.fragments import Batch
from sdxs.importers.traces.spans import Span
from sdxs.protocol.messages import Conversation

NO_TEXT = "the spans of model calls hold no messages; switch on content capture in the instrumentation"


class Traces:
    def __init__(self) -> None:
        self._spool: Spool[tuple[str, str]] = Spool()
        self._sessions: dict[str, str] = {}
        self._files: dict[str, str] = {}
        self._silent: str | None = None  # a file whose spans have no text

    def add(self, spans: Iterable[Span], file: str) -> list[Exception]:
        """Returns an error for each span that could not be read."""
        batch = Batch.of(spans)
        for key, fragments in batch.fragments.items():
            self._spool.add(key, fragments)
            self._files.setdefault(key[0], file)
        for trace, session in batch.sessions.items():
            self._sessions[trace] = min(session, self._sessions.get(trace, session))
        self._silent = self._silent or (file if batch.silent else None)
        return batch.errors

    def conversations(self) -> Iterator[Conversation | Problem]:
        sessions: dict[str, list[tuple[str, str]]] = {}
        for trace, session in self._spool.groups:
            sessions.setdefault(session or self._sessions.get(trace, trace), []).append((trace, session))
        found = False
        for session, keys in sessions.items():
            fragments = {
                k: text for key in keys for part in self._spool.values(key) for k, text in part.items()
            }
            try:
                if (conversation := assemble(session, fragments)).messages:
                    found = True
                    yield conversation
            except BAD_RECORD as error:
                yield Problem.of(self._files[keys[0][0]], None, error)
        if self._silent and not found:
            yield Problem(self._silent, None, NO_TEXT)

    def close(self) -> None:
        self._spool.close()
