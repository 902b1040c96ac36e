"""Messages one to a record: a bare JSON list, JSONL, or the rows of a table."""

from sdxs.importers.base import Log
from sdxs.protocol.messages import Conversation, Message
from sdxs.wire import read_message
from sdxs.wire.messages import ROLES, extend
from sdxs.wire.values import Json, count, first, kind_of, word

_SESSION = ("session_id", "conversation_id", "chat_id", "thread_id")


class Rows(Log):
    def __init__(self) -> None:
        super().__init__()
        self.places: list[int | None] = []
        self.source = "openai"

    @staticmethod
    def matches(record: Json) -> bool:
        kind = kind_of(record)
        is_item = kind == "reasoning" or kind.endswith(("_call", "_call_output"))
        return "role" in record or is_item or (kind in ROLES and ("content" in record or "data" in record))

    @staticmethod
    def session(record: Json, memory: dict[str, str]) -> str:
        return word(first(record, *_SESSION)) or ""

    def add(self, record: Json) -> None:
        self.id = word(first(record, *_SESSION))
        self.source = "csv" if record.get("from_table") else self.source
        for message in read_message(record):
            if message.tool_calls and "role" not in record:
                extend(self.messages, message)
            else:
                self.messages.append(message)
        place = count(record.get("index")) if record.get("from_table") else None
        self.places += [place] * (len(self.messages) - len(self.places))

    def finish(self) -> Conversation:
        return Conversation(id=self.id, messages=tuple(self._ordered()), source=self.source)

    def _ordered(self) -> list[Message]:
        """A spreadsheet may have been sorted, and a database may list the newest first."""
        if None not in self.places:
            pairs = sorted(zip(self.places, self.messages, strict=True), key=lambda pair: pair[0] or 0)
            return [message for _, message in pairs]
        times = [message.time for message in self.messages if message.time]
        if self.source == "csv" and len(times) == len(self.messages) and times[0] > times[-1]:
            self.messages.reverse()  # so that messages of the same minute also change places
            self.messages.sort(key=lambda message: message.time or times[0])
        return self.messages
