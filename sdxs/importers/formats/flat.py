"""The rows of a table, and JSON records that are as flat, turned into the messages that `Rows` gathers."""

from collections.abc import Callable, Iterator
from itertools import chain, islice

from sdxs.importers.base import Unrecognised
from sdxs.importers.formats import columns
from sdxs.importers.formats.rows import ROW, Row, Rows
from sdxs.importers.options import Choices, Header, Options, Tell
from sdxs.importers.records import FileRecord
from sdxs.wire.blocks import text_of
from sdxs.wire.usage import COUNTS
from sdxs.wire.values import Json, as_json, as_list, count, first, word

_WIRE = {  # what the vendors' messages have, and is read under these names
    *("type", "content", "parts", "refusal", "usage", "status", "documents", "injected", "function_call"),
    *("additional_kwargs", "created", "finish_reason", "stop_reason"),
}


class Mapper:
    """Reads one table's rows, in order."""

    def __init__(self, file: str, header: Header, sample: list[Json], options: Options, tell: Tell) -> None:
        chosen = options.tables.get(header, options.columns)
        self.taken: Choices = columns.choose(header, chosen, sample)
        tell(columns.notice(file, header, self.taken, sample))
        if fault := columns.fault(header, chosen, self.taken):
            raise Unrecognised(fault)
        self._alone = "prompt" in self.taken and not columns.counts_turns(self.taken)
        self._chat = 0  # of those that no column names
        self._places: set[tuple[int, str]] = set()
        self._lowest = 0

    def meant(self, row: Json) -> Json:
        return {meaning: row[name] for meaning, name in self.taken.items() if row.get(name) is not None}

    def messages(self, row: Json) -> list[Json]:
        """`row` is by meaning; what else it has goes with its messages."""
        role = (columns.role_of(row["role"]) or row["role"]) if "role" in row else None
        id, place = word(row.pop("session", None)), count(row.pop("order", None))
        if not id and (self._alone or self._begins_again(place, str(role or "user"))):
            self._chat += 1
        contexts = filter(None, map(_text, as_list(row.pop("context", None))))
        system = _text(row.pop("system", None))
        row[ROW] = tuple(Row(id, self._chat, place, system, tuple(contexts), "prompt" in self.taken))
        row.setdefault("usage", {key: row.get(key) for key in COUNTS})
        if "role" in self.taken:
            return [row | {"role": role, "content": first(row, "content", "text")}]
        prompt = "\n\n".join(filter(None, (_text(row.get("prompt")), _text(row.get("input")))))
        sides = (("user", prompt), ("assistant", _text(row.get("answer"))))
        return [row | {"role": side, "content": text} for side, text in sides if text]

    def _begins_again(self, place: int | None, role: str) -> bool:
        """Where no column names the chat, another begins when the count of turns starts afresh."""
        if place is None or role not in ("system", "user"):
            return False
        if again := place <= self._lowest and (place, role) in self._places:
            self._places.clear()
        self._lowest = min(place, self._lowest) if self._places else place
        self._places.add((place, role))
        return again


def mapped(
    entries: Iterator[FileRecord], is_flat: Callable[[Json], bool], file: str, options: Options, tell: Tell
) -> Iterator[FileRecord]:
    """JSON records, as they are unless the first is a row. `is_flat` says that no other format claims one."""

    def is_row(entry: FileRecord) -> bool:
        return isinstance(entry.value, dict) and is_flat(entry.value)

    opening: list[FileRecord] = []
    for entry in islice(entries, columns.SAMPLE_ROWS):
        opening.append(entry)
        if isinstance(entry.value, dict | list) and not is_row(entry) and not any(map(is_row, opening)):
            break
    sample = [entry.value for entry in opening if is_row(entry)]
    header = tuple(dict.fromkeys(key for row in sample for key in row))
    chosen = options.tables.get(header, options.columns)
    if not sample or not (any(chosen.values()) or columns.is_enough(columns.choose(header, chosen))):
        if len(sample) > 1 and all(tuple(row) == header and not Rows.matches(row) for row in sample):
            tell(columns.notice(file, header, {}, sample))  # so that its columns can be chosen
        yield from chain(opening, entries)
        return
    mapper = Mapper(file, header, sample, options, tell)
    needed = {mapper.taken.get(meaning) for meaning in ("role", "prompt", "answer")}
    wire = _WIRE - {"content" if "text" in chosen else ""} if "role" in mapper.taken else {"usage"}
    used, left = set(mapper.taken.values()), dict[str, None]()
    for entry in chain(opening, entries):
        if not is_row(entry) or needed.isdisjoint(entry.value):
            yield entry
            continue
        rest = {key: value for key, value in entry.value.items() if key not in used}
        row = mapper.meant(entry.value)
        if "role" in row and "text" not in row:  # records need not agree on the key
            row["text"] = rest.pop(columns.choose(tuple(entry.value), {}).get("text", ""), None)
        kept = {key: rest.pop(key) for key in wire & rest.keys()}
        left |= dict.fromkeys(rest if len(left) < columns.SAMPLE_ROWS else ())
        for message in mapper.messages(kept | row):
            yield entry._replace(value=message)
    if left:
        tell(columns.dropped(file, list(left), mapper.taken))


def spelled(message: object) -> object:
    """A message in a list of them, with its role and text under the usual keys."""
    if not isinstance(message, dict) or ("role" in message and "content" in message):
        return message
    taken = columns.choose(tuple(message), {})
    if "role" not in taken or not isinstance(text := message.get(taken.get("text")), str):
        return message
    return message | {"role": columns.role_of(role := message[taken["role"]]) or role, "content": text}


def _text(value: object) -> str:
    if isinstance(value, dict):
        return text_of(first(value, "content", "text", "page_content")) or as_json(value)
    return text_of(value) if isinstance(value, str | list) else "" if value is None else as_json(value)
