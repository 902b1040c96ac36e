"""The sheets of an Excel workbook, as rows of text."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from datetime import date, time
from typing import IO, Any

from sdxs.errors import InputError

Cells = Iterator[list[str]]


def sheets(stream: IO[bytes], count: Callable[[int], None]) -> Iterator[tuple[str, Cells]]:
    """`count` is given the length of each row, since any number of cells can share one stored string."""
    from openpyxl import load_workbook  # slow to load

    warnings.filterwarnings("ignore", module="openpyxl")  # of styles and extensions, which are not read
    with _reading():
        book = load_workbook(stream, read_only=True, data_only=True, keep_links=False)
    with closing(book):
        for sheet in book.worksheets:
            sheet.reset_dimensions()  # some programs state them wrongly
            yield sheet.title, _rows(sheet.iter_rows(values_only=True), count)


def _rows(rows: Iterator[tuple[Any, ...]], count: Callable[[int], None]) -> Cells:
    while True:
        with _reading():
            row = next(rows, None)
        if row is None:
            return
        cells = [_text(value) for value in row]
        count(sum(map(len, cells)) + 16 * (len(cells) + 1))
        yield cells


def _text(value: object) -> str:
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else str(value).replace("_x000D_", "\r")


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except Exception as error:  # the library lets out whatever its parsers raise
        raise InputError(f"the workbook is damaged ({str(error)[:200]})") from None
