"""One plain file to conversations: text, records, a format for each, and a problem for each failure."""

import re
from collections.abc import Callable, Iterator
from contextlib import closing
from itertools import chain

from sdxs import limits
from sdxs.errors import InputError, TooLarge
from sdxs.importers.base import (
    BAD_RECORD,
    LogFormat,
    Problem,
    RecordFormat,
    Unrecognised,
    is_blank,
    paired,
    within_limits,
)
from sdxs.importers.decoding import decode
from sdxs.importers.formats import api, flat, table, transcript
from sdxs.importers.formats.rows import Rows, is_mapped
from sdxs.importers.options import Notice, Options, Tell
from sdxs.importers.records import FileRecord, records
from sdxs.importers.registry import detect
from sdxs.importers.sources import Part
from sdxs.importers.spool import Spool
from sdxs.importers.traces.collection import Traces
from sdxs.importers.traces.spans import Spans
from sdxs.protocol.archive import Archive
from sdxs.protocol.messages import Conversation, Message
from sdxs.wire.values import Json, objects

_JSON = re.compile(r'\s*+(?:(?:```|//|#).*+\s*+)?(?:\{|\[\s*+(?:[\[\]{"]|\Z))')
_JSON_LINE = re.compile(r'^\{"', re.M)
_BINARY = re.compile(r"[\0-\x06]|\A%PDF")
_ENVELOPES = ("data", "conversations", "chats", "sessions", "items", "traces", "spans", "observations")
_PLAIN = ("csv", "openai", "anthropic", "sharegpt")  # sources that do not tell of agents

Item = Conversation | Problem


class FileReader:
    def __init__(
        self, part: Part, traces: Traces, progress: Callable[[float], None], options: Options, tell: Tell
    ) -> None:
        self.part = part
        self.traces = traces
        self.progress = progress
        self.options = options
        self.tell = tell
        self.recognised = False
        self.traced = False  # it holds spans, whose conversations come once all files are read
        self.logs: Spool[tuple[type[LogFormat], str, int]] = Spool()
        self.memory: dict[str, str] = {}
        self.open_ended = False
        self.endless = False  # one session has so many records that reading on is pointless
        self.strays: list[Problem] = []  # typed records that are a problem unless this is an agent's log

    def __iter__(self) -> Iterator[Item]:
        with closing(self.logs):
            try:
                yield from self._records()
            except BAD_RECORD as error:
                yield self._problem(None, error)
            if not self.open_ended:
                yield from self.strays
            yield from self._gathered()

    def _records(self) -> Iterator[Item]:
        name, options, tell = self.part.name, self.options, self.tell
        if self.part.cells is not None:
            yield from self._entries(table.of_sheet(self.part.cells, name, options, tell))
            return
        chunks = decode(self.part.chunks, options.encoding, lambda text: tell(Notice(name, text)))
        head = next((chunk for chunk in chunks), "").lstrip("\ufeff")
        text = chain([head], chunks)
        if _JSON.match(head):
            entries = self._mapped(records(text))
        elif (layout := table.layout(head, options)) and not _is_transcript(head, layout):
            entries = table.of_text(text, layout, name, options, tell)
        elif transcript.matches(head):
            self.recognised = True
            yield from map(_finished, transcript.read(text))
            return
        elif _JSON_LINE.search(head):
            entries = self._mapped(records(text))
        elif not _is_binary(head) and (layout := table.unnamed_layout(head)):
            entries = table.of_text(text, layout, name, options, tell)
        else:
            raise Unrecognised(_why_not(head))
        yield from self._entries(entries)

    def _mapped(self, entries: Iterator[FileRecord]) -> Iterator[FileRecord]:
        return flat.mapped(entries, self._is_flat, self.part.name, self.options, self.tell)

    def _is_flat(self, record: Json) -> bool:
        format = detect(record, dict(self.memory))
        if format is api.FORMAT:  # a row with an input and a model looks like a request
            return not any(isinstance(value, dict | list) for value in record.values())
        return format is Rows or (format is None and not _enveloped(record))

    def _entries(self, entries: Iterator[FileRecord]) -> Iterator[Item]:
        good = 0
        for number, entry in enumerate(entries):
            for item in self._entry(entry):
                if item is None or isinstance(item, Conversation):
                    good = number + 1
                if item is not None:
                    yield item
            if number - good >= limits.BAD_RECORDS:
                kind = InputError if self.recognised else Unrecognised
                raise kind(f"left at line {entry.line}, after {limits.BAD_RECORDS:,} bad records in a row")
            if self.endless:
                raise TooLarge(
                    f"left at line {entry.line}: a session holds at most {limits.SESSION_MESSAGES:,} messages"
                )
            self.progress(self.part.share() / (2 if self.logs.groups else 1))

    def _entry(self, entry: FileRecord) -> Iterator[Item | None]:
        """None stands for a record that was read but completes no conversation."""
        line, value, array = entry
        if isinstance(value, InputError):
            yield self._problem(line, value)
            return
        record = {"messages": value} if isinstance(value, list) and objects(value) else value
        if record == []:
            yield self._problem(line, Unrecognised("the list holds no conversation"))
        elif not isinstance(record, dict):
            yield self._problem(line, Unrecognised("the record is not a JSON object"))
        elif format := Rows if is_mapped(record) else detect(record, self.memory):
            self.recognised = True
            if format is api.FORMAT and isinstance(record.get("messages"), list):
                record = record | {"messages": list(map(flat.spelled, record["messages"]))}
            try:
                if isinstance(format, RecordFormat):
                    conversation = _finished(format.read(record))
                    yield conversation if conversation.messages or isinstance(conversation, Archive) else None
                elif isinstance(format, Spans):
                    self.traced = True
                    yield None
                    for error in self.traces.add(format.read(record), self.part.name):
                        yield self._problem(line, error)
                else:
                    self.open_ended |= format.open_ended
                    size = self.logs.add((format, format.session(record, self.memory), array), (line, record))
                    self.endless |= size > limits.SESSION_MESSAGES * (20 if format.open_ended else 1.5)
                    yield None
            except BAD_RECORD as error:
                yield self._problem(line, error)
        elif inner := _enveloped(record):
            for item in self._mapped(FileRecord(line, one, line) for one in inner):
                yield from self._entry(item)
        elif "type" in record and self.open_ended:
            yield None
        elif "type" in record and len(self.strays) < limits.BAD_RECORDS:
            self.strays.append(self._problem(line, _unknown(record)))
        else:
            yield self._problem(line, _unknown(record))

    def _gathered(self) -> Iterator[Item]:
        for number, key in enumerate(self.logs.groups, 1):
            log, start = key[0](), None
            for line, record in self.logs.values(key):
                start = start or line
                try:
                    log.add(record)
                except BAD_RECORD as error:
                    yield self._problem(line, error)
                if len(log.messages) > limits.SESSION_MESSAGES:
                    break
            try:
                if (conversation := _finished(log.finish())).messages:
                    yield conversation
            except BAD_RECORD as error:
                yield self._problem(start, error)
            self.progress(0.5 + number / len(self.logs.groups) / 2)

    def _problem(self, line: int | None, error: Exception) -> Problem:
        return Problem.of(self.part.name, line, error)


def has_answer(item: Item) -> bool:
    messages = item.messages if isinstance(item, Conversation) else ()
    return any(message.role == "assistant" and not is_blank(message) for message in messages)


def _enveloped(record: Json) -> list[Json]:
    return next(filter(None, (objects(record.get(key)) for key in _ENVELOPES)), [])


def _finished(conversation: Conversation) -> Conversation:
    within_limits(conversation)
    if isinstance(conversation, Archive):
        return conversation
    messages = _one_voice(conversation.messages) if conversation.source in _PLAIN else conversation.messages
    return conversation.model_copy(update={"messages": tuple(paired(messages))})


def _one_voice(messages: tuple[Message, ...]) -> tuple[Message, ...]:
    """To the checks, a name marks one agent of several. A sole assistant's name is no such thing."""
    if len({message.name for message in messages if message.role == "assistant"} - {None}) != 1:
        return messages
    return tuple(m.model_copy(update={"name": None}) if m.role == "assistant" else m for m in messages)


def _unknown(record: Json) -> Unrecognised:
    keys = ", ".join(repr(key[:30]) for key in list(record)[:6]) or "none"
    return Unrecognised(f"the record is in no known format: it has no messages (its keys: {keys})")


def _is_transcript(head: str, layout: table.Layout) -> bool:
    """A table inside a conversation does not make the file a table, nor do labels inside a table's cells."""
    above = "".join(head.splitlines(keepends=True)[: layout.line - 1])
    inside = layout.line > 1 and (layout.delimiter == "|" or transcript.matches(above))
    return transcript.opens(head) or (inside and transcript.matches(head))


def _is_binary(head: str) -> bool:
    return bool(_BINARY.search(head, 0, 4096))


def _why_not(head: str) -> str:
    if not head.strip():
        return "it is empty"
    if _is_binary(head):
        return "it is not a text file"
    return (
        "it is in no known format: not JSON, not a table whose header names a role and a text column, "
        'and not a transcript whose lines begin with "User:" and "Assistant:"'
    )
