"""Folders, workbooks and packed files opened into plain streams, within the limits on unpacking."""

import gzip
import os
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from io import BufferedReader, BytesIO
from pathlib import Path, PurePath
from tempfile import TemporaryFile
from typing import IO, cast

from sdxs import limits
from sdxs.errors import InputError, TooLarge
from sdxs.importers.base import Problem
from sdxs.importers.sheets import Cells, sheets

DATA = {".json", ".jsonl", ".ndjson", ".csv", ".tsv", ".xlsx", ".xlsm", ".gz", ".zst", ".zip"}
_TEXT = {".txt", ".md", ".markdown", ".log", ""}
_TOOLING = {".git", ".hg", ".svn", ".venv", "node_modules", "__pycache__"}
_ZIP = (b"PK\x03\x04", b"PK\x05\x06")
_GZIP = b"\x1f\x8b"
_ZSTD = re.compile(rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18")
_OLD_OFFICE = b"\xd0\xcf\x11\xe0"
_SAVE_AS = "save a table as .xlsx or CSV, and a transcript as plain text"
_USUAL = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
_LAYERS = 3
_DAMAGE = (OSError, EOFError, zlib.error, zipfile.BadZipFile, NotImplementedError, ValueError, OverflowError)


@dataclass(frozen=True)
class Part:
    """One plain file or sheet. It can be read until the next one is asked for."""

    name: str
    chunks: Iterator[bytes]
    share: Callable[[], float]  # how much of the outermost file has been read
    cells: Cells | None = None  # a sheet has these in place of chunks


@dataclass(frozen=True)
class Unopened:
    """A file in a ZIP whose name promises no text."""

    name: str


def all_in(folder: Path) -> list[Path]:
    """Every file, and every folder that is not entered: a tool's, a link, or one that cannot be listed."""
    found: list[Path] = []
    refused: list[OSError] = []
    for root, folders, names in os.walk(folder, onerror=refused.append):
        closed = [name for name in folders if name in _TOOLING or Path(root, name).is_symlink()]
        folders[:] = [name for name in folders if name not in closed]
        found += (Path(root, name) for name in (*names, *closed))
    return sorted(found + [Path(error.filename) for error in refused])


def wanted(name: str) -> bool:
    """Whether a file in a folder or a ZIP is opened. Of hidden ones only histories are, as aider's is."""
    path = PurePath(name)
    hidden = path.name.startswith(("._", "~$")) or (path.name.startswith(".") and path.suffix != ".md")
    return path.suffix.lower() in DATA | _TEXT and not hidden


def parts(stream: IO[bytes], name: str) -> Iterator[Part | Problem | Unopened]:
    with ExitStack() as stack:
        if not stream.seekable():
            stream = stack.enter_context(_copy(iter(partial(stream.read, limits.MB), b"")))
        start = stream.tell()
        size = max(stream.seek(0, os.SEEK_END) - start, 1)
        stream.seek(start)
        yield from _Unpacker(size, lambda: (stream.tell() - start) / size).open(stream, name)


def gunzip(data: bytes) -> bytes:
    """A request's body."""
    return b"".join(_chunks(gzip.GzipFile(fileobj=BytesIO(data)).read, limits.REQUEST_BYTES))


class _Unpacker:
    def __init__(self, size: int, share: Callable[[], float]) -> None:
        self.size = size
        self.share = share
        self.unpacked = 0
        self.refused = False

    def open(self, stream: IO[bytes], name: str, depth: int = 0) -> Iterator[Part | Problem | Unopened]:
        try:
            magic = _magic(stream)
            if magic == _OLD_OFFICE:
                raise InputError(f"it is an old or password-protected Office file; {_SAVE_AS}")
            if not (magic.startswith((_GZIP, *_ZIP)) or _ZSTD.match(magic)):
                yield Part(name, self._counted(stream) if depth else _chunks(stream.read), self.share)
            elif depth >= _LAYERS:
                raise TooLarge(f"it is packed more than {_LAYERS} times over")
            elif magic not in _ZIP:
                inner = gzip.GzipFile(mode="rb", fileobj=stream) if magic[:2] == _GZIP else _unzstd(stream)
                yield from self.open(cast(IO[bytes], inner), name, depth + 1)
            elif depth:
                with _copy(self._counted(stream)) as copy:
                    yield from self._members(copy, name, depth)
            else:
                yield from self._members(stream, name, depth)
        except _DAMAGE as error:
            yield Problem.of(name, None, _damaged(error))

    def _members(self, stream: IO[bytes], name: str, depth: int) -> Iterator[Part | Problem | Unopened]:
        with zipfile.ZipFile(stream) as archive:
            members = [member for member in archive.infolist() if not member.is_dir()]
            names = {member.filename for member in members}
            if "xl/workbook.xml" in names:
                yield from self._sheets(stream, name, members)
                return
            if names & {"[Content_Types].xml", "mimetype"}:
                raise InputError(f"it is an office document of a kind that is not read; {_SAVE_AS}")
            self._check(self.unpacked + sum(m.file_size for m in members if wanted(m.filename)), self.size)
            for member in members:
                path = f"{name}/{member.filename}"
                if self.refused:
                    return
                if not wanted(member.filename):
                    yield Unopened(path)
                elif member.flag_bits & 1:
                    yield Problem(path, None, "it is protected by a password; unpack it first")
                elif member.compress_type not in _USUAL:
                    yield Problem(path, None, "only the usual ZIP compression is read; unpack it first")
                else:
                    with archive.open(member) as inner:
                        yield from self.open(inner, path, depth + 1)

    def _sheets(self, stream: IO[bytes], name: str, members: list[zipfile.ZipInfo]) -> Iterator[Part]:
        if any(member.compress_type not in _USUAL for member in members):
            raise InputError("only the usual ZIP compression is read; save the workbook again")
        self._check(self.unpacked + sum(member.file_size for member in members), self.size)
        held = (m for m in members if m.filename.endswith(".xml") and "/worksheets/" not in m.filename)
        if sum(member.file_size for member in held) > limits.RECORD_BYTES:  # only the sheets are streamed
            raise TooLarge(
                f"the workbook's text is over {limits.RECORD_BYTES // limits.MB} MB; save it as CSV"
            )
        for title, cells in sheets(stream, lambda size: self._count(size, self.size)):
            if not self.refused:
                yield Part(f"{name}/{title}", iter(()), self.share, cells)

    def _counted(self, stream: IO[bytes]) -> Iterator[bytes]:
        for chunk in _chunks(stream.read):
            self._count(len(chunk), self.size * self.share())
            yield chunk

    def _count(self, size: int, packed: float) -> None:
        self.unpacked += size
        self._check(self.unpacked, packed)

    def _check(self, unpacked: int, packed: float) -> None:
        if unpacked > limits.UNPACKED_BYTES:
            reason = f"it unpacks to over {limits.UNPACKED_BYTES // limits.MB:,} MB"
        elif unpacked > max(limits.REQUEST_BYTES, packed * limits.PACKING_RATIO):
            reason = (
                f"it unpacks to over {limits.PACKING_RATIO} times its size; if it is genuine, unpack it first"
            )
        else:
            return
        self.refused = True
        raise TooLarge(reason)


class _Borrowed:
    """A stream for pyarrow, which closes what it is given."""

    closed = False

    def __init__(self, stream: IO[bytes]) -> None:
        self.read = stream.read

    def close(self) -> None:
        self.closed = True


def _unzstd(stream: IO[bytes]) -> BufferedReader:
    import pyarrow  # slow to load

    return BufferedReader(pyarrow.CompressedInputStream(pyarrow.PythonFile(_Borrowed(stream), "r"), "zstd"))


def _magic(stream: IO[bytes]) -> bytes:
    if isinstance(stream, BufferedReader) and not stream.seekable():
        return stream.peek(4)[:4]
    magic = stream.read(4)
    stream.seek(-len(magic), os.SEEK_CUR)
    return magic


def _chunks(read: Callable[[int], bytes], limit: int | None = None) -> Iterator[bytes]:
    size = 0
    try:
        while chunk := read(limits.MB):
            size += len(chunk)
            if limit and size > limit:
                raise TooLarge(f"it unpacks to over {limit // limits.MB:,} MB")
            yield chunk
    except _DAMAGE as error:
        raise _damaged(error) from None


def _damaged(error: Exception) -> InputError:
    if isinstance(error, InputError):
        return error
    return InputError(f"it is damaged or cut short ({error})")


def _copy(chunks: Iterator[bytes]) -> IO[bytes]:
    file = TemporaryFile()  # noqa: SIM115
    try:
        file.writelines(chunks)
    except BaseException:
        file.close()
        raise
    file.seek(0)
    return file
