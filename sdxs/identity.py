"""When two conversations are the same one. These digests are part of the storage format."""

import hashlib
from collections.abc import Iterable

from sdxs.masking import mask
from sdxs.protocol.messages import Conversation, Message
from sdxs.protocol.record import encodable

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
        parts = [digest, message.role, message.text, "error" if message.is_error else ""]
        parts += [part for call in message.tool_calls for part in (call.name, call.arguments)]
        parts += [document.text for document in message.documents]
        digest = hashlib.blake2b("\x1e".join(parts).encode(errors="replace"), digest_size=10).hexdigest()
        digests.append(digest)
    return digests


def common(first: list[str], second: list[str]) -> int:
    """How many messages two chains begin with alike."""
    return sum(a == b for a, b in zip(first, second, strict=False))


def grew(old: Message, new: Message) -> bool:
    """Whether `new` is the answer `old`, read again from a log once more of it was written."""
    return (
        old.role == new.role == "assistant"
        and new.text.startswith(old.text)
        and new.tool_calls[: len(old.tool_calls)] == old.tool_calls
        and (old.time is not None or old.interrupted is not None or len(new.tool_calls) > len(old.tool_calls))
    )
