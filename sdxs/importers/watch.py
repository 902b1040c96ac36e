"""Follow a folder of live logs."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from threading import Event
from time import monotonic, time

from sdxs.errors import InputError
from sdxs.importers import Problem, read
from sdxs.importers.base import Unrecognised
from sdxs.importers.sources import files_in
from sdxs.protocol.messages import Conversation

_LIVE = ("claude_code", "codex")


def watch(
    folder: str | PathLike[str], stop: Event | None = None, *, interval: float = 1.0, settle: float = 4.0
) -> Iterator[Conversation | Problem]:
    """Every conversation in the folder, then each again whenever it has changed, until `stop` is set.

    While a file is being written its end is unfinished, so its problems and an agent's last answer
    wait until it has been still for `settle` seconds.
    """
    watcher = Watcher(Path(folder), settle)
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


class Watcher:
    def __init__(self, folder: Path, settle: float) -> None:
        if not folder.is_dir():
            raise InputError(f"{folder}: there is no such folder")
        self.folder = folder
        self.settle = settle
        self.files: dict[Path, _File] = {}

    def poll(self, now: float) -> Iterator[Conversation | Problem]:
        self.files = {path: self.files.get(path) or _File() for path in files_in(self.folder)}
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
        for item in _items(path):
            mark = hash(item)
            if mark not in before and not file.settled:
                if isinstance(item, Problem):
                    continue
                if item.source in _LIVE and item.messages[-1].role == "assistant":
                    item = item.model_copy(update={"messages": item.messages[:-1]})
                    mark = hash(item)
            file.told.add(mark)
            if mark not in before and (isinstance(item, Problem) or item.messages):
                yield item


def _items(path: Path) -> Iterator[Conversation | Problem]:
    try:
        yield from read(path)
    except Unrecognised:
        pass
    except InputError as error:
        yield Problem("", None, str(error))
