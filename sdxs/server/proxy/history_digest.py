"""A history as its client sees it, in digests that survive being sent back."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Self

from sdxs.chat.vendors import arguments_of
from sdxs.protocol.messages import Message
from sdxs.store.threads import HistoryMark

_RECENT = 40
_DISTINCT_CHARS = 60  # a shorter answer does not tell a trimmed history from a stranger's


def digest(*parts: str, size: int = 12) -> str:
    return hashlib.blake2b("\x1e".join(parts).encode(errors="replace"), digest_size=size).hexdigest()


def fingerprint(message: Message) -> str:
    """Clients trim white space, drop the model's thoughts, and write arguments their own way."""
    text = message.text.rpartition("</think>")[2] if message.role == "assistant" else message.text
    parts = [message.role, "".join(text.split()), *(d.text or d.name for d in message.documents)]
    for call in message.tool_calls:
        arguments = arguments_of(call)
        parts += [call.name, call.arguments if arguments is None else json.dumps(arguments, sort_keys=True)]
    return digest(*parts, size=6)


@dataclass(frozen=True)
class HistoryDigest:
    """System messages are kept apart, as many clients write theirs anew for each request."""

    said: tuple[Message, ...]
    prints: tuple[str, ...]
    digests: tuple[str, ...]  # of the first 0, 1, 2… messages
    system: tuple[str, ...]

    @classmethod
    def of(cls, messages: Iterable[Message], user: str = "") -> Self:
        return cls((), (), (digest(user),), ()).plus(messages)

    def plus(self, messages: Iterable[Message]) -> Self:
        said, prints, digests, system = [*self.said], [*self.prints], [*self.digests], [*self.system]
        for message in messages:
            if message.role == "system":
                system.append(fingerprint(message))
            elif message.role != "sdxs":
                said.append(message)
                prints.append(fingerprint(message))
                digests.append(digest(digests[-1], prints[-1]))
        return type(self)(tuple(said), tuple(prints), tuple(digests), tuple(system))

    @property
    def ends(self) -> list[int]:
        """The lengths at which it ends in an answer."""
        return [n for n, message in enumerate(self.said, 1) if message.role == "assistant"]

    def keys(self, length: int) -> list[str]:
        """For a session that holds its first `length` messages: under this system prompt, and under any."""
        return [digest(self.digests[length], *self.system[:1]), self.digests[length]]

    def tail(self, length: int) -> str:
        """The key of the exchange that ends at `length`, for a client that drops its oldest messages."""
        if length < 2:
            return ""
        answer = self.said[length - 1]
        ids = [call.id for call in answer.tool_calls]
        distinct = ids or len(answer.text) >= _DISTINCT_CHARS
        return digest(self.digests[0], *self.prints[length - 2 : length], *ids) if distinct else ""

    def mark(self, asked: str = "", partial: bool = False) -> HistoryMark:
        recent = self.prints[-_RECENT:]
        return HistoryMark(
            digest=self.digests[-1], recent=recent, system=self.system, asked=asked, partial=partial
        )

    def is_trimmed(self, mark: HistoryMark, length: int) -> bool:
        """Whether its first `length` messages are the marked ones, but for some left out or cleared."""
        pairs = list(zip(self.said, self.prints, strict=True))[:length][-_RECENT // 2 :]
        return all(message.role == "tool" or one in mark.recent for message, one in pairs)

    def known(self, mark: HistoryMark) -> int:
        """How many of its messages a session at `mark` already holds."""
        if mark.digest in self.digests:
            return self.digests.index(mark.digest)
        if mark.asked in self.digests:
            length = self.digests.index(mark.asked)
            return length + (mark.partial and length + 1 in self.ends)
        blocks = SequenceMatcher(None, mark.recent, self.prints, autojunk=False).get_matching_blocks()[:-1]
        if not blocks:
            return 0
        theirs, length = blocks[-1].a + blocks[-1].size, blocks[-1].b + blocks[-1].size
        if theirs == len(mark.recent) - 1 and length + 1 in self.ends:  # the client reworded our answer
            return length + 1
        return min(length, max(self.ends, default=0))  # what follows the last answer is being asked anew
