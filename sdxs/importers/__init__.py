"""Files in, conversations out. Formats are told by content."""

from collections.abc import Callable, Iterator
from contextlib import closing, nullcontext
from io import BytesIO
from os import PathLike
from pathlib import Path, PurePath
from typing import IO

from sdxs.importers.base import Problem, Unrecognised
from sdxs.importers.reader import FileReader, Item
from sdxs.importers.sources import DATA, files_in, parts
from sdxs.importers.traces.collection import Traces
from sdxs.protocol.messages import Conversation

__all__ = ["Problem", "read"]

Source = str | PathLike[str] | bytes | IO[bytes]


def read(
    source: Source, name: str = "", *, progress: Callable[[float], None] | None = None
) -> Iterator[Conversation | Problem]:
    """The conversations in a file, a folder, bytes or a binary stream, and a problem for each bad record.

    A line of our own export comes as an `Archive`. `progress` is called with the share done, from 0 to 1.
    Raises InputError, having yielded nothing, if there is no conversation at all.
    """
    if isinstance(source, str | PathLike):
        source = Path(source)
    name = name or (str(source) if isinstance(source, Path) else "input")
    meter = _Meter(progress)
    held: list[Problem] = []
    found = False
    for item in _items(BytesIO(source) if isinstance(source, bytes) else source, name, meter):
        if isinstance(item, Problem) and not found:
            held.append(item)
            continue
        found = True
        yield from held
        held.clear()
        yield item
    if held:
        more = f" (and {len(held) - 1:,} more; nothing could be read)" if len(held) > 1 else ""
        raise held[0].kind(f"{held[0]}{more}")
    if not found:
        raise Unrecognised(f"{name}: it holds no conversation")
    meter.finish()


class _Meter:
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


def _items(source: Path | IO[bytes], name: str, meter: _Meter) -> Iterator[Item]:
    with closing(Traces()) as traces:  # one conversation's traces may lie in several files
        if isinstance(source, Path) and source.is_dir():
            files = files_in(source)
            for number, path in enumerate(files):
                meter.start, meter.width = number / len(files), 1 / len(files)
                yield from _file(path, str(Path(name, path.relative_to(source))), traces, meter, asked=False)
        else:
            yield from _file(source, name, traces, meter, asked=True)
        yield from traces.conversations()


def _file(source: Path | IO[bytes], name: str, traces: Traces, meter: _Meter, asked: bool) -> Iterator[Item]:
    try:
        with source.open("rb") if isinstance(source, Path) else nullcontext(source) as stream:
            for part in parts(stream, name):
                if isinstance(part, Problem):
                    yield part
                    continue
                reader = FileReader(part, traces, meter)
                yield from reader if asked and part.name == name else _unless_foreign(reader)
    except OSError as error:
        yield Problem(name, None, f"it cannot be read: {(error.strerror or str(error)).lower()}")


def _unless_foreign(reader: FileReader) -> Iterator[Item]:
    """Exports and folders also hold settings, notes and the like. A data file that is broken is reported."""
    is_data = PurePath(reader.part.name).suffix.lower() in DATA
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
    elif is_data and held and (held[0].kind is not Unrecognised or held[0].line is None):
        yield held[0]
