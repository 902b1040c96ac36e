"""A CSV, a TSV or a sheet of messages, our own export included. Its rows become records for `Rows`."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import chain, islice

from sdxs.errors import InputError
from sdxs.importers.base import Unrecognised
from sdxs.importers.formats import cells, columns
from sdxs.importers.formats.flat import Mapper
from sdxs.importers.formats.words import folded, meanings
from sdxs.importers.options import Header, Options, Tell
from sdxs.importers.records import FileRecord
from sdxs.wire.values import Json, decoded, moment

_OURS = {"session_id", "index", "role", "text", "tool_calls", "tool_call_id", "is_error"}
_TITLE_LINES = 30  # that may stand above the header
_BLANK = re.compile(r"\s*+(?::?-{3,}+:?\s*+)?")
_GUARD = re.compile(r"''*+(?:[\t\r]|\s*+[=+\-@＝＋－＠])")
_DATE = re.compile(r"(\d\d?)([./-])(\d\d?)\2(\d{4}),?(?:[ T](.+))?")
_CLOCKS = ("%H:%M:%S", "%H:%M", "%I:%M:%S %p", "%I:%M %p")
_NAMED_MONTHS = [f"{day} %Y {clock}".strip() for day in ("%d %b", "%b %d") for clock in (*_CLOCKS, "")]


@dataclass(frozen=True)
class Layout:
    header: Header
    line: int  # the header's
    delimiter: str = ""

    @property
    def ours(self) -> bool:
        return set(self.header) >= _OURS


def layout(head: str, options: Options) -> Layout | None:
    """The first line that names the columns needed."""
    found = filter(None, (_named(rows, options, delimiter) for delimiter, rows in _openings(head)))
    return min(found, key=lambda layout: layout.line, default=None)


def unnamed_layout(head: str) -> Layout | None:
    """What looks like a table's header, though its columns mean nothing to us."""
    found = filter(None, (_shaped(rows, delimiter) for delimiter, rows in _openings(head)))
    return max(found, key=lambda layout: len(layout.header), default=None)


def of_text(
    chunks: Iterator[str], layout: Layout, file: str, options: Options, tell: Tell
) -> Iterator[FileRecord]:
    return _records(
        cells.rows(chunks, layout.delimiter, layout.line, layout.ours), layout, file, options, tell
    )


def of_sheet(rows: Iterator[list[str]], file: str, options: Options, tell: Tell) -> Iterator[FileRecord]:
    opening = list(islice(rows, _TITLE_LINES))
    if found := _named(opening, options) or _shaped(opening):
        header = _header([*found.header, *[""] * (max(map(len, opening)) - len(found.header))])
        body = enumerate(chain(opening[found.line :], rows), found.line + 1)
        full = (FileRecord(number, row + [""] * (len(header) - len(row))) for number, row in body)
        yield from _records(full, Layout(header, found.line), file, options, tell)
    elif any(any(row) for row in chain(opening, rows)):
        raise Unrecognised(f"it is not a table with a header in its first {_TITLE_LINES} rows")


def _openings(head: str) -> Iterator[tuple[str, list[list[str]]]]:
    return ((delimiter, cells.opening(head, delimiter, _TITLE_LINES)) for delimiter in cells.DELIMITERS)


def _named(rows: list[list[str]], options: Options, delimiter: str = "") -> Layout | None:
    for number, row in enumerate(rows, 1):
        if len(row) > 1:
            header = _header(row)
            if header in options.tables or columns.is_enough(columns.choose(header, options.columns)):
                return Layout(header, number, delimiter)
    return None


def _shaped(rows: list[list[str]], delimiter: str = "") -> Layout | None:
    """The first row of short names that is as wide as the next."""
    widths = [sum(bool(cell.strip()) for cell in row) for row in rows]
    for number, row in enumerate(rows[:-1], 1):
        if 1 < widths[number - 1] >= widths[number] and any(widths[number:]):
            below = next(one for one in rows[number:] if any(one))
            is_short = all(len(cell.split()) <= 5 and not cell.endswith((".", "!")) for cell in row)
            if is_short and (len(below) == len(row) or "\n" in "".join(below) or not delimiter):
                return Layout(_header(row), number, delimiter)
    return None


def _header(row: list[str]) -> Header:
    """A name for each column, and no name twice."""
    names: dict[str, None] = {}
    for number, cell in enumerate(row, 1):
        name = cell.strip() or f"column {number}"
        while name in names:
            name = f"{name} ({number})"
        names[name] = None
    return tuple(names)


def _records(
    entries: Iterator[FileRecord], layout: Layout, file: str, options: Options, tell: Tell
) -> Iterator[FileRecord]:
    header, ours = layout.header, layout.ours
    entries = (e for e in entries if isinstance(e.value, InputError) or not _is_blank(e.value))
    opening = list(islice(entries, columns.SAMPLE_ROWS))
    sample = [dict(zip(header, e.value, strict=False)) for e in opening if isinstance(e.value, list)]
    mapper = Mapper(file, header, sample, options, tell)
    taken = mapper.taken
    last = max(header.index(taken[meaning]) for meaning in ("text", "answer") if meaning in taken)
    unused = {name for name in header if name not in taken.values()}
    left: set[str] = set()
    session, warned = "", False
    for line, value, _ in chain(opening, entries):
        if fault := value if isinstance(value, InputError) else _fault(value, layout, last, mapper):
            yield FileRecord(line, fault)
            continue
        named = {k: _unguarded(v) if ours else _unix(v).strip() for k, v in zip(header, value, strict=False)}
        if all(
            folded(named.get(name, "")[:99]) == folded(name) for name in taken.values()
        ):  # the header again
            continue
        left.update(name for name in unused if named.get(name))
        row = mapper.meant(named)
        session = row["session"] = row.get("session", "").strip() or session  # merged cells
        try:
            row["time"] = _time(row.get("time", "").strip())
        except InputError as error:
            row["time"] = ""
            if not warned:
                warned = True
                yield FileRecord(line, error)
        for record in mapper.messages(_typed(row)):
            yield FileRecord(line, record)
    if left:
        tell(columns.dropped(file, [name for name in header if name in left], taken))


def _is_blank(row: list[str]) -> bool:
    """Or a Markdown table's rule."""
    return all(_BLANK.fullmatch(cell) for cell in row)


def _fault(row: list[str], layout: Layout, last: int, mapper: Mapper) -> InputError | None:
    width = len(layout.header)
    if any(cell.strip() for cell in row[width:]):
        advice = "quote text that holds the separator" if layout.delimiter else "give each column a name"
        return InputError(f"the row has {len(row)} cells, not {width}; {advice}")
    if len(row) <= last:
        return InputError(f"the row is cut short: it has {len(row)} of {width} cells")
    if layout.delimiter and "role" in mapper.taken and not layout.ours and "\n" in row[last]:
        at = layout.header.index(mapper.taken["role"])
        inner = [line.split(layout.delimiter) for line in row[last].splitlines()[1:]]
        if inner and all(len(one) > max(at, last) and columns.role_of(one[at]) for one in inner):
            return InputError(f"a quote is not closed, so the row and the {len(inner)} after it are left out")
    return None


def _typed(row: dict[str, str]) -> Json:
    record: Json = {key: cell for key, cell in row.items() if cell or key == "role"}
    context = decoded(record.get("context")) if row.get("context", "").startswith('["') else None
    return record | {
        "from_table": True,
        "order": row.get("order", "").strip().removesuffix(".0"),
        "context": context or record.get("context"),
        "tool_calls": decoded(row.get("tool_calls") or None),
        "is_error": {"true": True, "false": False}.get(
            meanings("values").get(folded(row.get("is_error", "")), "")
        ),
    }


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
