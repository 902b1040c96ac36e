"""Messages one to a record: a bare JSON list, JSONL, or the rows of a table."""

from typing import NamedTuple

from sdxs.importers.base import LogFormat
from sdxs.protocol.messages import Conversation, Document, Message
from sdxs.wire import read_message
from sdxs.wire.messages import ROLES, extend
from sdxs.wire.values import Json, first, kind_of, word

ROW = "sdxs:row"  # holds a `Row` as a plain tuple, which can be spooled and which no JSON file can hold
_SESSION = ("session_id", "conversation_id", "chat_id", "thread_id")


class Row(NamedTuple):
    """What a row says besides its message."""

    id: str | None = None
    chat: int = 0  # among those that have no id
    place: int | None = None
    system: str = ""
    context: tuple[str, ...] = ()
    exchange: bool = False  # it holds both a prompt and its answer


def is_mapped(record: Json) -> bool:
    return isinstance(record.get(ROW), tuple)


def _row(record: Json) -> Row:
    return Row(*record[ROW]) if is_mapped(record) else Row(word(first(record, *_SESSION)))


class Rows(LogFormat):
    def __init__(self) -> None:
        super().__init__()
        self.rows: list[Row] = []  # one for each message
        self.source = "openai"

    @staticmethod
    def matches(record: Json) -> bool:
        kind = kind_of(record)
        is_item = kind == "reasoning" or kind.endswith(("_call", "_call_output"))
        return "role" in record or is_item or (kind in ROLES and ("content" in record or "data" in record))

    @staticmethod
    def session(record: Json, memory: dict[str, str]) -> str:
        row = _row(record)
        return f"={row.id}" if row.id else str(row.chat)

    def add(self, record: Json) -> None:
        row = _row(record)
        self.id = row.id
        self.source = "csv" if record.get("from_table") else self.source
        for message in read_message(record):
            if message.tool_calls and "role" not in record:
                extend(self.messages, message)
            else:
                self.messages.append(message)
        self.rows += [row] * (len(self.messages) - len(self.rows))

    def finish(self) -> Conversation:
        """A row's system prompt goes before the prompt of its exchange, and its material into that."""
        messages: list[Message] = []
        system, asked = "", 0
        for message, row in self._ordered():
            asked = len(messages) if message.role == "user" else asked
            messages.append(message)
            if row.system and row.system != system:
                system = row.system
                messages.insert(asked, Message(role="system", text=system, time=message.time))
                asked += 1
            had = messages[asked].documents
            if new := [Document(text=text) for text in row.context if all(d.text != text for d in had)]:
                messages[asked] = messages[asked].model_copy(update={"documents": (*had, *new)})
        return Conversation(id=self.id, messages=tuple(messages), source=self.source)

    def _ordered(self) -> list[tuple[Message, Row]]:
        """A spreadsheet may have been sorted, and a database may list the newest first."""
        pairs = list(zip(self.messages, self.rows, strict=True))
        if all(row.place is not None for row in self.rows):
            return sorted(pairs, key=lambda pair: pair[1].place or 0)
        times = [message.time for message in self.messages if message.time]
        if self.source == "csv" and len(times) == len(pairs) and times[0] > times[-1]:
            if not self.rows[0].exchange:
                pairs.reverse()  # so that messages of the same minute also change places
            pairs.sort(key=lambda pair: pair[0].time or times[0])
        return pairs
