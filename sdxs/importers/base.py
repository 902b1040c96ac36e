"""What the formats share."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice
from typing import ClassVar

from pydantic import ValidationError

from sdxs import limits
from sdxs.errors import InputError, TooLarge, explain
from sdxs.protocol.messages import Conversation, Message
from sdxs.protocol.titles import title_of
from sdxs.wire.values import Json, word

BAD_RECORD = (InputError, ValidationError, RecursionError)


class Unrecognised(InputError):
    """Readable, but in no format that holds a conversation."""


@dataclass(frozen=True)
class Problem:
    """One record that could not be read."""

    file: str
    line: int | None
    reason: str
    kind: type[InputError] = field(default=InputError, compare=False, repr=False)

    @classmethod
    def of(cls, file: str, line: int | None, error: Exception) -> "Problem":
        if isinstance(error, RecursionError):
            error = TooLarge(f"the JSON is nested over {limits.NESTING} levels deep")
        reason = explain(error) if isinstance(error, ValidationError) else str(error)
        return cls(file, line, reason, type(error) if isinstance(error, InputError) else InputError)

    def __str__(self) -> str:
        return ": ".join(
            filter(None, (self.file + (f", line {self.line}" if self.line else ""), self.reason))
        )


@dataclass(frozen=True)
class RecordFormat:
    """A format in which one record is one conversation."""

    matches: Callable[[Json], bool]
    read: Callable[[Json], Conversation]


class LogFormat(ABC):
    """A format in which a conversation is spread over records. An instance gathers one conversation."""

    open_ended: ClassVar[bool] = False  # its producer keeps adding types of record, which are passed over

    def __init__(self) -> None:
        self.id: str | None = None
        self.messages: list[Message] = []

    @staticmethod
    @abstractmethod
    def matches(record: Json) -> bool: ...

    @staticmethod
    def continues(record: Json, memory: dict[str, str]) -> bool:
        """Whether a record that tells nothing by itself is this format's, given what the file began with."""
        return False

    @staticmethod
    @abstractmethod
    def session(record: Json, memory: dict[str, str]) -> str:
        """Which of the file's conversations the record is part of. `memory` lasts for the file."""

    @abstractmethod
    def add(self, record: Json) -> None: ...

    @abstractmethod
    def finish(self) -> Conversation: ...


def branch(nodes: Mapping[str, Json], leaf: object, parent: str) -> list[Json]:
    """The path from the root to `leaf`, or to the last node without children if there is no such leaf."""
    key = word(leaf)
    if key not in nodes:
        parents = {word(node.get(parent)) for node in nodes.values()}
        key = next((key for key in reversed(list(nodes)) if key not in parents), None)
    path: dict[str, Json] = {}
    while key is not None and key in nodes and key not in path:
        path[key] = nodes[key]
        key = word(nodes[key].get(parent))
    return list(path.values())[::-1]


def is_blank(message: Message) -> bool:
    held = message.text.strip() or message.written or message.tool_calls or message.documents
    return message.role != "tool" and not held


def sub_agent_title(messages: Iterable[Message], name: str = "Sub-agent") -> str:
    """It has no prompt of a person's to be known by, so it is known by its task."""
    return ": ".join(filter(None, (name, title_of(messages))))


def paired(messages: Iterable[Message]) -> Iterator[Message]:
    """Give an id to each call and result that has none. Results follow calls in order, name by name."""
    waiting: dict[str, str] = {}
    for index, message in enumerate(messages):
        if message.role == "tool":
            call_id = message.tool_call_id
            if not call_id and waiting:
                named = (key for key, name in islice(waiting.items(), 100) if name == message.name)
                call_id = next(named, next(iter(waiting)))
                message = message.model_copy(update={"tool_call_id": call_id})
            waiting.pop(call_id or "", None)
        elif message.role == "assistant":
            if not all(call.id for call in message.tool_calls):
                calls = (
                    call.model_copy(update={"id": call.id or f"call_{index}_{n}"})
                    for n, call in enumerate(message.tool_calls)
                )
                message = message.model_copy(update={"tool_calls": tuple(calls)})
            waiting = {call.id: call.name for call in message.tool_calls}
        yield message


def within_limits(conversation: Conversation) -> Conversation:
    if len(conversation.messages) > limits.SESSION_MESSAGES:
        raise TooLarge(f"a session holds at most {limits.SESSION_MESSAGES:,} messages")
    for index, message in enumerate(conversation.messages):
        if len(message.written or message.text) > limits.MESSAGE_CHARS:
            raise TooLarge(f"message {index} is over {limits.MESSAGE_CHARS:,} characters long")
    return conversation
