"""Files in, conversations out. Formats are told by content."""

from collections.abc import Callable, Iterator
from contextlib import closing, nullcontext
from io import BytesIO
from os import PathLike
from pathlib import Path, PurePath
from typing import IO

from sdxs.importers.base import Problem, Unrecognised
from sdxs.importers.options import Notice, Options, Tell
from sdxs.importers.reader import FileReader, Item, has_answer
from sdxs.importers.skipping import UNOPENED, skipped
from sdxs.importers.sources import DATA, Unopened, all_in, parts, wanted
from sdxs.importers.traces.collection import Traces
from sdxs.protocol.messages import Conversation

__all__ = ["Notice", "Options", "Problem", "read"]

Source = str | PathLike[str] | bytes | IO[bytes]
_NO_ANSWER = "it holds no answer, so nothing in it is checked"


def read(
    source: Source,
    name: str = "",
    *,
    progress: Callable[[float], None] | None = None,
    options: Options | None = None,
    tell: Tell | None = None,
) -> Iterator[Conversation | Problem]:
    """The conversations in a file, a folder, bytes or a binary stream, and a problem for each bad record.

    A line of our own export comes as an `Archive`. `progress` is called with the share done, from 0 to 1.
    `tell` hears of skipped files, files with no answer, the use made of columns, and a detected code page.
    Raises InputError, having yielded nothing, if there is no conversation at all.
    """
    if isinstance(source, str | PathLike):
        source = Path(source)
    name = name or (str(source) if isinstance(source, Path) else "input")
    reading = _Reading(options or Options(), tell or (lambda notice: None), _Progress(progress))
    held: list[Problem] = []
    found = False
    for item in reading.items(BytesIO(source) if isinstance(source, bytes) else source, name):
        if isinstance(item, Problem) and not found:
            held.append(item)
            continue
        found = True
        yield from held
        held.clear()
        yield item
    if held:
        for problem in {p.file: p for p in reversed(held) if p.file != held[0].file}.values():
            reading.tell(Notice(problem.file, problem.reason, unchecked=True))
        more = f" (and {len(held) - 1:,} more; nothing could be read)" if len(held) > 1 else ""
        raise held[0].kind(f"{held[0]}{more}")
    if not found:
        raise Unrecognised(f"{name}: it holds no conversation")
    reading.meter.finish()


class _Progress:
    """Turns the share of one file into a share of the whole, which only rises."""

    def __init__(self, report: Callable[[float], None] | None) -> None:
        self.report = report or (lambda share: None)
        self.shown = self.start = 0.0
        self.width = 1.0

    def __call__(self, share: float) -> None:
        if (whole := min(self.start + self.width * share, 0.99)) >= self.shown + 0.002:
            self.shown = whole
            self.report(whole)

    def finish(self) -> None:
        self.report(1.0)


class _Reading:
    def __init__(self, options: Options, tell: Tell, meter: _Progress) -> None:
        self.options = options
        self.tell = tell
        self.meter = meter
        self.traces = Traces()  # one conversation's traces may lie in several files
        self.traced: list[str] = []

    def items(self, source: Path | IO[bytes], name: str) -> Iterator[Item]:
        with closing(self.traces):
            if isinstance(source, Path) and source.is_dir():
                yield from self._folder(source, name)
            else:
                yield from self._file(source, name, asked=True)
            answered = False
            for item in self.traces.conversations():
                answered |= has_answer(item)
                yield item
            for file in () if answered else self.traced:
                self.tell(Notice(file, _NO_ANSWER, unchecked=True))

    def _folder(self, folder: Path, name: str) -> Iterator[Item]:
        paths = all_in(folder)
        for number, path in enumerate(paths):
            self.meter.start, self.meter.width = number / len(paths), 1 / len(paths)
            shown = str(Path(name, path.relative_to(folder)))
            if not path.is_file():
                self.tell(skipped(shown, "it is a link to a folder or to nothing, or it cannot be opened"))
            elif wanted(path.name):
                yield from self._file(path, shown, asked=False)
            else:
                self.tell(skipped(shown, UNOPENED))

    def _file(self, source: Path | IO[bytes], name: str, asked: bool) -> Iterator[Item]:
        try:
            with source.open("rb") if isinstance(source, Path) else nullcontext(source) as stream:
                for part in parts(stream, name):
                    if isinstance(part, Problem):
                        yield part
                    elif isinstance(part, Unopened):
                        self.tell(skipped(part.name, UNOPENED))
                    else:
                        reader = FileReader(part, self.traces, self.meter, self.options, self.tell)
                        yield from self._part(reader, asked and part.name == name)
        except OSError as error:
            yield Problem(name, None, f"it cannot be read: {(error.strerror or str(error)).lower()}")

    def _part(self, reader: FileReader, asked: bool) -> Iterator[Item]:
        name = reader.part.name
        answered = found = failed = False
        for item in reader if asked else self._unless_foreign(reader):
            answered |= has_answer(item)
            found |= isinstance(item, Conversation)
            failed |= isinstance(item, Problem)
            yield item
        if reader.traced and not answered:
            self.traced.append(name)
        elif not answered and (found or (reader.recognised and not failed and not asked)):
            self.tell(Notice(name, _NO_ANSWER, unchecked=True))

    def _unless_foreign(self, reader: FileReader) -> Iterator[Item]:
        """Exports and folders also hold settings, notes and the like. A broken data file is a problem."""
        name = reader.part.name
        held: list[Problem] = []
        for item in reader:
            if isinstance(item, Problem) and not reader.recognised:
                held.append(item)
                continue
            yield from held
            held.clear()
            yield item
        if reader.recognised:
            yield from held
        elif held and held[0].kind is not Unrecognised and PurePath(name).suffix.lower() in DATA:
            yield held[0]
        elif held or reader.part.cells is None:  # a blank sheet is no loss
            self.tell(skipped(name, held[0].reason if held else "it holds no conversation"))
