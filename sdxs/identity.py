"""When two conversations are the same one. These digests are part of the storage format."""

import hashlib
from collections.abc import Iterable, Sequence
from itertools import takewhile

from sdxs.masking import MASK, mask
from sdxs.protocol.messages import Conversation, Message
from sdxs.protocol.record import encodable
from sdxs.protocol.thinking import without_thinking

_LONGEST_ID = 300


def storable(id: str) -> str:
    """A source's id as it is, unless it is overlong, or holds a secret or what no database can."""
    safe = mask(str(encodable(id))).replace("\0", "")
    if safe == id and len(id) <= _LONGEST_ID:
        return id
    return f"{safe[:100]}-{hashlib.sha256(id.encode(errors='surrogatepass')).hexdigest()[:16]}"


def session_id(conversation: Conversation) -> str:
    """The source's own id, or else a hash of the messages."""
    return storable(conversation.id) if conversation.id else ["empty", *chain(conversation.messages)][-1]


def chain(messages: Iterable[Message], digest: str = "") -> list[str]:
    """For each message, a digest of what was said up to it. Times, ids and token counts do not count."""
    digests = []
    for message in messages:
        said = f"{digest}\x1e{_said(message, message.written or message.text)}"
        digest = hashlib.blake2b(said.encode(errors="replace"), digest_size=10).hexdigest()
        digests.append(digest)
    return digests


def answer_in(message: Message) -> str:
    """Its text, without the `<think>` that an earlier release stored as part of it."""
    return (
        without_thinking(message.text)
        if message.role == "assistant" and not message.written
        else message.text
    )


def _said(message: Message, text: str) -> str:
    parts = [message.role, text, "error" if message.is_error else ""]
    parts += [part for call in message.tool_calls for part in (call.name, call.arguments)]
    return "\x1e".join([*parts, *(document.text for document in message.documents)])


def common(stored: Sequence[Message], arrived: Sequence[Message]) -> int:
    """How many of those that arrived are stored already, from the beginning on.

    An earlier release read a trace without the tools that the provider ran, so there it holds fewer.
    """
    old = new = 0
    parted = None  # where they first differ
    while old < len(stored) and new < len(arrived):
        ours, theirs = (_said(message, answer_in(message)) for message in (stored[old], arrived[new]))
        if ours == theirs or _masked_otherwise(ours, theirs):
            old, new = old + 1, new + 1
            continue
        parted = new if parted is None else parted
        fewer, more = _at_one_time(stored[old:]), _at_one_time(arrived[new:])
        retold = any(m.hosted for m in more) and not any(m.hosted for m in fewer) and len(fewer) <= len(more)
        if not (retold and fewer and fewer[0].time == more[0].time):
            return parted
        old, new = old + len(fewer), new + len(more)
    return new


def _at_one_time(messages: Sequence[Message]) -> list[Message]:
    return list(takewhile(lambda message: message.time and message.time == messages[0].time, messages))


def _masked_otherwise(stored: str, arrived: str) -> bool:
    """An earlier release may have masked more of the same text, or less."""
    first, *others = mask(stored).split(MASK)
    at = len(first)
    for part in others[:-1]:
        if (at := arrived.find(part, at) + len(part)) < len(part):
            return False
    return bool(others) and arrived.startswith(first) and arrived.endswith(others[-1], at)


def grew(old: Message, new: Message) -> bool:
    """Whether `new` is the answer `old`, read again from a log once more of it was written."""
    return (
        old.role == new.role == "assistant"
        and answer_in(new).startswith(answer_in(old))
        and new.tool_calls[: len(old.tool_calls)] == old.tool_calls
        and (old.time is not None or old.interrupted is not None or len(new.tool_calls) > len(old.tool_calls))
    )
