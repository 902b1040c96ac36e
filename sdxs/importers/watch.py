"""Follow a folder of live logs."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from os import PathLike
from pathlib import Path
from threading import Event
from time import monotonic, time

from sdxs.errors import InputError
from sdxs.importers import Notice, Options, Problem, read
from sdxs.importers.base import Unrecognised
from sdxs.importers.options import Tell
from sdxs.importers.skipping import UNOPENED, skipped
from sdxs.importers.sources import all_in, wanted
from sdxs.protocol.logs import AgentLog
from sdxs.protocol.messages import Conversation

Listing = Callable[[], Iterable[Path]]  # the files to follow now, in place of a folder's
_SETTLE = 4.0


def watch(
    folder: str | PathLike[str] | Listing,
    stop: Event | None = None,
    *,
    interval: float = 1.0,
    settle: float = _SETTLE,
    options: Options | None = None,
    tell: Tell | None = None,
) -> Iterator[Conversation | Problem]:
    """Every conversation in the folder, then each again whenever it has changed, until `stop` is set.

    While a file is being written its end is unfinished, so its problems and an agent's last answer
    wait until it has been still for `settle` seconds. `tell` hears each notice once.
    """
    watcher = Watcher(folder if callable(folder) else Path(folder), settle, options, tell)
    stop = stop or Event()
    while not stop.is_set():
        began = monotonic()
        for item in watcher.poll(began):
            yield item
            if stop.is_set():
                return
        stop.wait(max(interval, min(monotonic() - began, 5 * interval)))


@dataclass
class _File:
    version: tuple[int, int] = (-1, -1)
    changed: float = 0.0
    settled: bool = False
    told: set[int] = field(default_factory=set)  # hashes of what it gave when last read
    noticed: set[str] = field(default_factory=set)


class Watcher:
    def __init__(
        self,
        folder: Path | Listing,
        settle: float = _SETTLE,
        options: Options | None = None,
        tell: Tell | None = None,
    ) -> None:
        if not callable(folder) and not folder.is_dir():
            raise InputError(f"{folder}: there is no such folder")
        self.listing = folder if callable(folder) else partial(all_in, folder)
        self.settle = settle
        self.options = options
        self.tell = tell or (lambda notice: None)
        self.files: dict[Path, _File] = {}

    def poll(self, now: float) -> Iterator[Conversation | Problem]:
        self.files = {path: self.files.get(path) or _File() for path in self.listing()}
        for path, file in self.files.items():
            try:
                stat = path.stat()
            except OSError:  # it has just been removed
                continue
            if (version := (stat.st_size, stat.st_mtime_ns)) != file.version:
                file.version, file.changed = version, now
                file.settled = time() - stat.st_mtime >= self.settle
            elif not file.settled and now - file.changed >= self.settle:
                file.settled = True
            else:
                continue
            yield from self._changes(path, file)

    def _changes(self, path: Path, file: _File) -> Iterator[Conversation | Problem]:
        before, file.told = file.told, set()
        for item in self._items(path, file):
            mark = hash(item)
            if mark not in before and not file.settled:
                if isinstance(item, Problem):
                    continue
                if isinstance(item, AgentLog) and item.messages[-1].role == "assistant":
                    item = item.model_copy(update={"messages": item.messages[:-1]})
                    mark = hash(item)
            file.told.add(mark)
            if mark not in before and (isinstance(item, Problem) or item.messages):
                yield item

    def _items(self, path: Path, file: _File) -> Iterator[Conversation | Problem]:
        def tell(notice: Notice) -> None:
            if file.settled and str(notice) not in file.noticed:
                file.noticed.add(str(notice))
                self.tell(notice)

        try:
            if wanted(path.name) and path.is_file():
                yield from read(path, options=self.options, tell=tell)
            else:
                tell(skipped(str(path), UNOPENED))
        except Unrecognised as error:
            tell(skipped(str(path), str(error).removeprefix(str(path)).lstrip(":, ")))
        except InputError as error:
            yield Problem("", None, str(error))
