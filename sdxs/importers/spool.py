"""Records sorted into groups on disk, so that a file of interleaved sessions need not fit in memory."""

import marshal
from array import array
from collections.abc import Hashable, Iterator
from tempfile import SpooledTemporaryFile
from typing import Any, Generic, TypeVar

from sdxs import limits

Key = TypeVar("Key", bound=Hashable)


class Spool(Generic[Key]):
    def __init__(self) -> None:
        self.groups: dict[Key, array[int]] = {}
        self._file = SpooledTemporaryFile(32 * limits.MB)  # noqa: SIM115
        self._size = 0

    def add(self, key: Key, value: Any) -> int:
        """Returns how many values the group now has."""
        data = marshal.dumps(value)
        self.groups.setdefault(key, array("q")).extend((self._size, len(data)))
        self._size += self._file.write(data)
        return len(self.groups[key]) // 2

    def values(self, key: Key) -> Iterator[Any]:
        """To be called once everything has been added."""
        places = self.groups[key]
        for start, size in zip(places[::2], places[1::2], strict=True):
            self._file.seek(start)
            yield marshal.loads(self._file.read(size))

    def close(self) -> None:
        self._file.close()
