"""Imports of files. An upload's runs in a thread, so that leaving the page does not stop it."""

import logging
import threading
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from io import BytesIO
from itertools import islice
from uuid import uuid4

from sdxs import importers, limits
from sdxs.errors import InputError, SdxsError
from sdxs.identity import storable
from sdxs.importers.options import Header, Notice, Options, Table
from sdxs.protocol.messages import Conversation
from sdxs.server.runtime import process
from sdxs.store import Saved, Store, namesakes

Upload = tuple[str, bytes]  # a name and the content
_log = logging.getLogger(__name__)


@dataclass
class Remarks:
    """Every remark is counted, and the first thousand are kept."""

    kept: list[str] = field(default_factory=list)
    count: int = 0

    def add(self, remark: object) -> None:
        self.count += 1
        if self.count <= 1000:
            self.kept.append(str(remark))


@dataclass
class Account:
    """What a reading has to say besides its conversations."""

    problems: Remarks = field(default_factory=Remarks)  # what may hold answers that are not checked
    notes: Remarks = field(default_factory=Remarks)
    tables: dict[Header, tuple[str, Table]] = field(default_factory=dict)  # with the first file of each

    def tell(self, notice: Notice) -> None:
        if notice.table:
            self.tables.setdefault(notice.table.header, (notice.file, notice.table))
        else:
            (self.problems if notice.unchecked else self.notes).add(notice)


@dataclass
class ImportProgress(Account):
    """What reading, or importing, has come to."""

    tag: str = field(default_factory=lambda: uuid4().hex[:12])
    conversations: list[Conversation] = field(default_factory=list)  # for a preview
    saved: list[Saved] = field(default_factory=list)
    shares: list[float] = field(default_factory=lambda: [0.0])  # of the input, read with each conversation
    running: bool = False

    @property
    def statuses(self) -> Counter[str]:
        return Counter(saved.status for saved in self.saved)

    @property
    def share(self) -> float:
        """How much of the input is stored."""
        return min(self.shares[len(self.saved) - 1], 1.0) if self.saved else 0.0

    def sift(self, items: Iterable[object]) -> Iterator[Conversation]:
        """Passes on the conversations, each with the share read so far, and keeps the rest as problems."""
        for item in items:
            if isinstance(item, Conversation):
                self.shares.append(self.shares[-1])
                yield item
            else:
                self.problems.add(item)


def saving(store: Store, conversations: Iterable[Conversation], tag: str = "") -> Iterator[Saved]:
    """Store what files gave. Unlike a program's ids, a file's numbering means nothing outside it."""
    return store.saving(namesakes.apart(store.engine, conversations), tag)


def save_followed(store: Store, conversation: Conversation) -> Saved:
    """A session that someone deleted does not come back with its log's next line."""
    [conversation] = namesakes.apart(store.engine, [conversation])
    id = storable(conversation.id or "")
    return Saved(id, "unchanged") if store.maintenance.was_deleted(id) else store.save([conversation])[0]


def conversations(
    uploads: Sequence[Upload], options: Options, progress: ImportProgress
) -> Iterator[Conversation]:
    """A file or record that cannot be read goes on the account, and the rest go on."""
    total, done = sum(len(content) for _, content in uploads) or 1, 0
    for name, content in uploads:

        def report(share: float, before: int = done, size: int = len(content)) -> None:
            progress.shares[-1] = (before + share * size) / total

        try:
            yield from progress.sift(
                importers.read(BytesIO(content), name, progress=report, options=options, tell=progress.tell)
            )
        except InputError as error:
            progress.problems.add(error)
        done += len(content)


def preview(uploads: Sequence[Upload], options: Options, most: int) -> ImportProgress:
    """The first conversations, and what there is to say of each upload: of a large one, of its beginning."""
    progress, budget = ImportProgress(), 8 * limits.MB
    for upload in uploads:
        found = conversations([upload], options, progress)
        progress.conversations += islice(found, most)
        del progress.conversations[most:]
        if (budget := budget - len(upload[1])) >= 0:
            deque(islice(found, 1000), maxlen=0)
        elif len(progress.conversations) == most:
            break
    return progress


def start(store: Store, owner: str, read: Callable[[ImportProgress], Iterable[Conversation]]) -> None:
    with process.starting:
        if owner in process.imports and process.imports[owner].running:
            raise InputError("an import of yours is still running")
        progress = process.imports[owner] = ImportProgress(running=True)

    def work() -> None:
        try:
            for saved in saving(store, read(progress), progress.tag):
                progress.saved.append(saved)
        except Exception as error:
            if not isinstance(error, SdxsError):
                _log.exception("an import failed")
            cause = error if isinstance(error, SdxsError) else "the server's log has the details"
            progress.problems.kept.insert(
                0, f"The import stopped: {cause}. Importing again adds only what is missing."
            )
            progress.problems.count += 1
        finally:
            progress.running = False

    threading.Thread(target=work, name="import", daemon=True).start()
