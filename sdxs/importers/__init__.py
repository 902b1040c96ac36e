"""Files in, conversations out."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from sdxs.errors import InputError
from sdxs.protocol.archive import Archive
from sdxs.protocol.messages import Conversation
from sdxs.wire import read_request
from sdxs.wire.values import word


@dataclass(frozen=True)
class Problem:
    """One record that could not be read."""

    file: str
    line: int | None
    reason: str

    def __str__(self) -> str:
        return f"{self.file}, line {self.line}: {self.reason}" if self.line else f"{self.file}: {self.reason}"


def read(
    source: str | Path | bytes | BinaryIO, name: str = "", *, progress: Callable[[float], None] | None = None
) -> Iterator[Conversation | Problem]:
    """`progress` is called with the share read so far, from 0 to 1."""
    if isinstance(source, str | Path):
        name, source = name or str(source), Path(source).read_bytes()
    data = source if isinstance(source, bytes) else source.read()
    try:
        lines = [json.dumps(json.loads(data)).encode()]
    except ValueError:
        lines = data.splitlines()
    for number, line in enumerate(lines, 1):
        try:
            record = json.loads(line)
            record = {"messages": record} if isinstance(record, list) else record
            if "sdxs_archive" in record:
                yield Archive.model_validate(record)
                continue
            messages = tuple(read_request(record))
            yield Conversation(id=word(record.get("id")), messages=messages, source="openai")
        except (ValueError, InputError) as error:
            yield Problem(name or "input", number, str(error))
    if progress:
        progress(1.0)
