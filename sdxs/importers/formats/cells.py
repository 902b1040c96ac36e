"""CSV or TSV text to rows of cells."""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress
from io import StringIO
from itertools import islice

from sdxs import limits
from sdxs.errors import InputError, TooLarge
from sdxs.importers.records import FileRecord

DELIMITERS = ",;\t|"


def opening(head: str, delimiter: str, count: int) -> list[list[str]]:
    """Each of the first lines as a row by itself, since a title above the header may hold a lone quote."""
    rows: list[list[str]] = []
    for line in islice(StringIO(head, newline=""), count):
        rows.append([])
        with suppress(csv.Error):
            rows[-1] = next(csv.reader([line[:20_000]], delimiter=delimiter, skipinitialspace=True))
    return rows


def rows(chunks: Iterator[str], delimiter: str, skip: int, exact: bool) -> Iterator[FileRecord]:
    """A list of cells, or an InputError, for each row after the first `skip` lines."""
    csv.field_size_limit(max(csv.field_size_limit(), limits.RECORD_BYTES // 4))
    lines = _Lines(chunks, skip)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=not exact)
    cell = rf' *+"(?:[^"]++|"")*+" *+|(?! *")[^{re.escape(delimiter)}\r\n]*+'
    well_quoted = re.compile(rf"(?:(?:{cell}){re.escape(delimiter)})*+(?:{cell})\s*+")
    while True:
        line = skip + reader.line_num + 1
        lines.row.clear()
        try:
            value: list[str] | InputError = next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            value = InputError(f"the row cannot be read: {error}")
        end = skip + reader.line_num
        lost = f", so lines {line} to {end} are left out" if end > line else ""
        if lines.ended:  # only an open quote makes the reader look past the last line
            value = InputError(f"the row is cut short: a quote is never closed{lost}")
        elif lost and not well_quoted.fullmatch("".join(lines.row)):
            value = InputError(
                f'a quote is not closed where its cell ends{lost}; inside a cell, write it as ""'
            )
        yield FileRecord(line, value)


class _Lines:
    def __init__(self, chunks: Iterator[str], skip: int) -> None:
        self.chunks = chunks
        self.skip = skip
        self.ended = False
        self.row: list[str] = []  # the lines given since it was cleared

    def __iter__(self) -> Iterator[str]:
        for line in islice(self._all(), self.skip, None):
            self.row.append(line)
            yield line
        self.ended = True

    def _all(self) -> Iterator[str]:
        rest = ""
        for chunk in self.chunks:
            *whole, rest = StringIO(rest + chunk, newline="").readlines() or [""]
            yield from whole
            if len(rest) > limits.RECORD_BYTES // 4:
                raise TooLarge(f"a line of the table is over {limits.RECORD_BYTES // 4 // limits.MB} MB")
        yield rest
