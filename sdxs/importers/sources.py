"""Folders, ZIP and gzip files opened into plain streams, within the limits on unpacking."""

import gzip
import os
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from io import BytesIO
from pathlib import Path, PurePosixPath
from tempfile import TemporaryFile
from typing import IO, cast

from sdxs import limits
from sdxs.errors import InputError, TooLarge
from sdxs.importers.base import Problem

DATA = {".json", ".jsonl", ".ndjson", ".csv", ".tsv", ".gz", ".zip"}
_TEXT = {".txt", ".md", ".log", ""}
_LAYERS = 3
_DAMAGE = (OSError, EOFError, zlib.error, zipfile.BadZipFile, NotImplementedError, ValueError, OverflowError)


@dataclass(frozen=True)
class Part:
    """One plain file. It can be read until the next one is asked for."""

    name: str
    chunks: Iterator[bytes]
    share: Callable[[], float]  # how much of the outermost file has been read


def files_in(folder: Path) -> list[Path]:
    found = (Path(root, name) for root, _, names in os.walk(folder) for name in names)
    return sorted(path for path in found if _wanted(path.name) and path.is_file())


def parts(stream: IO[bytes], name: str) -> Iterator[Part | Problem]:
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

    def open(self, stream: IO[bytes], name: str, depth: int = 0) -> Iterator[Part | Problem]:
        try:
            magic = stream.read(4)
            stream.seek(-len(magic), os.SEEK_CUR)
            if not magic.startswith((b"\x1f\x8b", b"PK\x03\x04", b"PK\x05\x06")):
                yield Part(name, self._counted(stream) if depth else _chunks(stream.read), self.share)
            elif depth >= _LAYERS:
                raise TooLarge(f"it is packed more than {_LAYERS} times over")
            elif not magic.startswith(b"PK"):
                yield from self.open(
                    cast(IO[bytes], gzip.GzipFile(mode="rb", fileobj=stream)), name, depth + 1
                )
            elif depth:
                with _copy(self._counted(stream)) as copy:
                    yield from self._members(copy, name, depth)
            else:
                yield from self._members(stream, name, depth)
        except _DAMAGE as error:
            yield Problem.of(name, None, _damaged(error))

    def _members(self, stream: IO[bytes], name: str, depth: int) -> Iterator[Part | Problem]:
        with zipfile.ZipFile(stream) as archive:
            members = [m for m in archive.infolist() if not m.filename.endswith("/") and _wanted(m.filename)]
            self._check(self.unpacked + sum(member.file_size for member in members), self.size)
            for member in members:
                path = f"{name}/{member.filename}"
                if self.refused:
                    return
                if member.flag_bits & 1:
                    yield Problem(path, None, "it is protected by a password; unpack it first")
                elif member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                    yield Problem(path, None, "only the usual ZIP compression is read; unpack it first")
                else:
                    with archive.open(member) as inner:
                        yield from self.open(inner, path, depth + 1)

    def _counted(self, stream: IO[bytes]) -> Iterator[bytes]:
        for chunk in _chunks(stream.read):
            self.unpacked += len(chunk)
            self._check(self.unpacked, self.size * self.share())
            yield chunk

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


def _wanted(name: str) -> bool:
    path = PurePosixPath(name)
    return path.suffix.lower() in DATA | _TEXT and not path.name.startswith(".")
