"""A CSV or TSV of messages, our own export included. Its rows become records for `Rows`."""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from io import StringIO
from itertools import islice

from sdxs import limits
from sdxs.errors import InputError, TooLarge
from sdxs.importers.formats.words import folded, meanings
from sdxs.importers.records import Entry
from sdxs.wire.values import Json, decoded, moment

_OURS = {"session_id", "index", "role", "content", "tool_calls", "tool_call_id", "is_error"}
_GUARD = re.compile(r"''*+(?:[\t\r]|\s*+[=+\-@＝＋－＠])")
_DATE = re.compile(r"(\d\d?)([./-])(\d\d?)\2(\d{4}),?(?:[ T](.+))?")
_CLOCKS = ("%H:%M:%S", "%H:%M", "%I:%M:%S %p", "%I:%M %p")
_NAMED_MONTHS = [f"{day} %Y {clock}".strip() for day in ("%d %b", "%b %d") for clock in (*_CLOCKS, "")]


@dataclass(frozen=True)
class Layout:
    delimiter: str
    line: int  # the header's
    width: int
    columns: dict[str, int]


def layout(head: str) -> Layout | None:
    """Find the header, which may stand below a title."""
    names = meanings("columns")
    for number, line in enumerate(islice(StringIO(head, newline=""), 30), 1):
        for delimiter in ",;\t|":
            with suppress(csv.Error):
                cells = [
                    folded(c)
                    for c in next(csv.reader([line[:5000]], delimiter=delimiter, skipinitialspace=True))
                ]
                columns = {names[name]: cells.index(name) for name in reversed(names) if name in cells}
                if {"role", "content"} <= columns.keys() or {"prompt", "answer"} <= columns.keys():
                    return Layout(delimiter, number, len(cells), columns)
    return None


def rows(chunks: Iterator[str], layout: Layout) -> Iterator[Entry]:
    csv.field_size_limit(max(csv.field_size_limit(), limits.RECORD_BYTES // 4))
    lines = _Lines(chunks, layout.line)
    reader = csv.reader(
        lines, delimiter=layout.delimiter, skipinitialspace=not layout.columns.keys() >= _OURS
    )
    ours = layout.columns.keys() >= _OURS
    session, warned = "", False
    while True:
        line = layout.line + reader.line_num + 1
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            yield Entry(line, InputError(f"the row cannot be read: {error}"))
            continue
        if not any(cell.strip() for cell in cells):
            continue
        row = {key: cells[at] if at < len(cells) else "" for key, at in layout.columns.items()}
        row = {key: _unguarded(cell) if ours else _unix(cell).strip() for key, cell in row.items()}
        if meanings("columns").get(folded(row.get("role", ""))) == "role":  # the header again
            continue
        if fault := _fault(cells, layout, lines.ended):
            yield Entry(line, InputError(fault))
            continue
        session = row["session_id"] = row.get("session_id", "").strip() or session  # merged cells
        try:
            row["time"] = _time(row.get("time", "").strip())
        except InputError as error:
            row["time"] = ""
            if not warned:
                warned = True
                yield Entry(line, error)
        for record in _records(row):
            yield Entry(line, record)


class _Lines:
    def __init__(self, chunks: Iterator[str], skip: int) -> None:
        self.chunks = chunks
        self.skip = skip
        self.ended = False

    def __iter__(self) -> Iterator[str]:
        yield from islice(self._all(), self.skip, None)
        self.ended = True

    def _all(self) -> Iterator[str]:
        rest = ""
        for chunk in self.chunks:
            *whole, rest = StringIO(rest + chunk, newline="").readlines() or [""]
            yield from whole
            if len(rest) > limits.RECORD_BYTES // 4:
                raise TooLarge(f"a line of the table is over {limits.RECORD_BYTES // 4 // limits.MB} MB")
        yield rest


def _fault(cells: list[str], layout: Layout, ended: bool) -> str | None:
    if ended:  # only an open quote makes the reader look past the last line
        return "the row is cut short: a quote is never closed"
    if any(cell.strip() for cell in cells[layout.width :]):
        return f"the row has {len(cells)} cells, not {layout.width}; quote text that holds the separator"
    if len(cells) <= layout.columns.get("content", layout.columns.get("answer", 0)):
        return f"the row is cut short: it has {len(cells)} of {layout.width} cells"
    return None


def _records(row: dict[str, str]) -> list[Json]:
    record: Json = {key: cell for key, cell in row.items() if cell}
    record |= {
        "from_table": True,
        "index": row.get("index", "").strip().removesuffix(".0"),
        "usage": {key: row.get(key, "").strip() for key in ("input_tokens", "output_tokens")},
        "tool_calls": decoded(row.get("tool_calls") or None),
        "is_error": {"true": True, "false": False}.get(
            meanings("values").get(folded(row.get("is_error", "")), "")
        ),
    }
    if "role" in row and "content" in row:
        role = folded(row["role"])
        role = meanings("speakers").get(role) or meanings("other_speakers").get(role) or row["role"]
        return [{**record, "role": role}]
    sides = (("user", row["prompt"]), ("assistant", row["answer"]))
    return [{**record, "role": role, "content": text} for role, text in sides if text]


def _unix(cell: str) -> str:
    return cell.replace("\r\n", "\n")


def _unguarded(cell: str) -> str:
    """Our export puts an apostrophe before what a spreadsheet would run as a formula."""
    return cell[1:] if _GUARD.match(cell) else cell


def _time(cell: str) -> str:
    with suppress(ValueError, OverflowError):
        if re.fullmatch(r"\d{5}([.,]\d+)?", cell):  # a spreadsheet's count of days
            days = float(cell.replace(",", "."))
            return (datetime(1899, 12, 30) + timedelta(seconds=round(days * 86400))).isoformat()
        if not cell or moment(cell := cell.removesuffix(" UTC").replace("/", "-", 2 * cell[:4].isdigit())):
            return cell
        for form in () if _DATE.match(cell) else _NAMED_MONTHS:
            with suppress(ValueError):
                return datetime.strptime(cell.replace(",", ""), form).isoformat()
        if (date := _DATE.fullmatch(cell)) and (order := _day_and_month(int(date[1]), int(date[3]), date[2])):
            for clock in _CLOCKS:
                with suppress(ValueError):
                    time = datetime.strptime(date[5] or "0:00", clock)
                    return time.replace(int(date[4]), order[1], order[0]).isoformat()
    raise InputError(
        f"the time {cell[:40]!r} is unclear, so such times are left out and their messages kept; "
        "write times as 2025-01-31 14:05"
    )


def _day_and_month(one: int, two: int, separator: str) -> tuple[int, int] | None:
    if separator == "." or one > 12 or one == two:
        return one, two
    return (two, one) if two > 12 else None
