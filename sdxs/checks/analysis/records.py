"""Reads structured material in any layout: JSON, YAML, `key: value` lists, and tables."""

import csv
import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

_READ = 60_000  # characters
_MOST = 60  # records
_LEAD = r"""(?:^|[{\[(,;|\t]| [-–—/•] )[ \t*•-]{0,40}"""  # what may stand before a key
_KEY = re.compile(_LEAD + r"""(["']?([^\W\d][\w -]{0,39}?)["'*]{0,2} ?[:=])(?![/=])""", re.MULTILINE)
_WRAPPING = " \t\r\"'*,;|{}[]"


class Field(NamedTuple):
    key: str
    value: str  # empty where other fields follow under it
    text: str  # verbatim
    opens_line: bool


def read_fields(text: str) -> Iterator[Field]:
    """Each key with its value, which runs to the next key or the end of the line."""
    keys = list(_KEY.finditer(text, 0, _READ))
    for key, end in zip(keys, [*(key.start() for key in keys[1:]), _READ], strict=False):
        value = text[key.end() : end].partition("\n")[0].rstrip(" \t\r,;|{}[]")
        yield Field(
            key[2], value.strip(_WRAPPING), key[1] + value, text[key.start() - 1 : key.start()] in "\n"
        )


def read_records(text: str) -> list[dict[str, str]]:
    """The rows of a table, or the groups of fields that share their keys. Sentences are no values."""
    rows = [*islice(_table_rows(text[:_READ]), _MOST)] or [*islice(_groups(text), _MOST)]
    rows = [
        row for row in rows if 2 * sum(value.endswith((".", "?", "!")) for value in row.values()) < len(row)
    ]
    return [
        row for row in rows if any(other is not row and len(other.keys() & row.keys()) > 1 for other in rows)
    ]


def _groups(text: str) -> Iterator[dict[str, str]]:
    """A record ends where a key comes again, or with a line that holds several fields."""
    row: dict[str, str] = {}
    inline = False
    for field in read_fields(text):
        if field.key in row or (inline and field.opens_line):
            yield row
            row = {}
        inline = not field.opens_line and bool(row)
        row |= {field.key: field.value} if field.value else {}
    yield row


def _table_rows(text: str) -> Iterator[dict[str, str]]:
    """Lines with the same number of cells, under a line of plain names."""
    for mark in "|\t;,":
        header: list[str] = []
        for line in text.split("\n"):
            cells = next(csv.reader([line[:2000].replace("\r", "").strip(" |")], delimiter=mark))
            cells = [cell.strip() for cell in cells]
            if len(cells) != len(header):
                names = len(cells) > 1 and all(
                    re.fullmatch(r"[^\W\d][\w ()/%$-]{0,24}", cell) for cell in cells
                )
                header = cells if names else []
            elif header and cells[0].strip(":-"):
                yield dict(zip(header, cells, strict=True))
