"""Keeps Claude's thinking valid where our words stood before it.

A thinking block is signed for all that came before it, and the client's history lacks what we added. So a
nudge is put back in each later request, and a block that followed feedback or a reset is left out of them.
"""

import re
from collections.abc import Mapping

from sdxs.server.proxy.history_digest import digest
from sdxs.wire.values import Json, first, kind_of, mapping, objects, word

# By a block's key: the nudge that stood before it, or "" where the block is to be left out.
Repairs = Mapping[str, str]

BETA = b"thinking-binding-controls-2026-08-01"  # for `dropping`
_REFUSAL = re.compile(rb"messages\.(\d{1,9})\.content.{0,40}Invalid .?signature")


def blocks(message: Json) -> list[Json]:
    return [b for b in objects(message.get("content")) if kind_of(b) in ("thinking", "redacted_thinking")]


def keys(messages: list[Json]) -> list[str]:
    return [_key(block) for message in messages for block in blocks(message)]


def with_user_turn(messages: list[Json], text: str) -> list[Json]:
    """The turn goes before any system messages at the end, as none may come directly before a user's."""
    end = len(messages)
    while end and messages[end - 1].get("role") == "system":
        end -= 1
    return [*messages[:end], {"role": "user", "content": text}, *messages[end:]]


def repaired(body: Json, repairs: Repairs) -> Json:
    """The thinking before a call that is being answered stays in any case, as the API demands it."""
    messages, sent = objects(body.get("messages")), list[Json]()
    last = next((m for m in reversed(messages) if m.get("role") == "assistant"), None)
    for message in messages:
        if nudge := next(filter(None, map(repairs.get, keys([message]))), ""):
            sent = with_user_turn(sent, nudge)
        calls = any(kind_of(block).endswith("tool_use") for block in objects(message.get("content")))
        stale = [block for block in blocks(message) if repairs.get(_key(block)) == ""]
        sent.append(message if calls and message is last else _without(message, stale))
    return body | {"messages": sent}


def refused(body: Json, error: bytes | bytearray) -> list[str]:
    """The keys of the block whose signature a 400 names, and of those after it, which fall with it."""
    found = _REFUSAL.search(error)
    return keys(objects(body.get("messages"))[int(found[1]) :]) if found else []


def dropping(body: Json) -> Json:
    """The request with leave to drop the blocks that fail. With thinking off, there is no such setting."""
    setting = mapping(body.get("thinking")) or {"type": "adaptive"}
    if kind_of(setting) not in ("adaptive", "enabled"):
        return body | {"messages": [_without(m, blocks(m)) for m in objects(body.get("messages"))]}
    return body | {"thinking": setting | {"block_binding": {"prefix_mismatch_behavior": "drop_block"}}}


def _key(block: Json) -> str:
    return f"thought {digest(word(first(block, 'signature', 'data')) or '')}"


def _without(message: Json, stale: list[Json]) -> Json:
    if not stale:
        return message
    content = [block for block in message["content"] if block not in stale]
    return message | {"content": content or "…"}  # a turn may not be empty
