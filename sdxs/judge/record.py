"""An exchange and its background as JSON, which no text can break out of, cut to a number of bytes."""

import json
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import Any

from sdxs.checks.analysis.text import Passage, clip
from sdxs.protocol.exchanges import ExchangeSpan
from sdxs.protocol.messages import Message
from sdxs.protocol.speakers import is_injected, is_report, is_typed, own_words

CUT = "[…]"
_FRAME = 50  # bytes of JSON round one message
_LEAST = 300  # bytes that a text or a call of weight 1 keeps
_PIECES = 20  # texts, documents and calls of one message
_NEXT_REPLY = 240  # characters
_LOOK_BACK = 300  # messages before the exchange, besides the session's opening
_SEARCHED = 100_000  # characters of a long text in which sentences are chosen


def size(text: str) -> int:
    return len(text.encode(errors="replace"))


def record(messages: Sequence[Message], span: ExchangeSpan, room: int) -> str:
    """The most telling messages are taken first. They then share the room by their weights."""
    taken: dict[int, tuple[float, list[str]]] = {}
    left = room
    for index, weight in _ranked(messages, span):
        if index not in taken and (pieces := _pieces(messages[index])):
            left -= _FRAME + sum(min(size(piece), int(_LEAST * weight)) for piece in pieces)
            if left < 0 and len(taken) > 2:
                break
            taken[index] = weight, pieces
    room -= _FRAME * len(taken)
    sizes = [(weight, size(piece)) for weight, pieces in taken.values() for piece in pieces]
    share = bisect_right(range(room), room, key=lambda n: sum(min(whole, int(w * n)) for w, whole in sizes))
    topic = Passage(messages[span.reply].text[:8000]).content
    parts: dict[str, Any] = {"earlier": [], "exchange": []}
    before = -1
    for index, (weight, pieces) in sorted(taken.items()):
        text = "\n".join(_shorten(piece, int(weight * share), topic) for piece in pieces)
        if index == span.reaction:
            parts["next_message"] = text
            continue
        listed = parts["earlier" if index < span.start else "exchange"]
        if missing := sum(one.role in ("user", "assistant", "tool") for one in messages[before + 1 : index]):
            listed.append({"left_out": missing})
        listed.append({"role": _role(messages[index]), "text": text})
        before = index
    if "next_message" in parts and (opening := _next_reply(messages[(span.reaction or 0) + 1 :][:8])):
        parts["next_reply"] = opening
    return json.dumps(parts, ensure_ascii=False)


def _next_reply(after: Sequence[Message]) -> str:
    """The assistant's first words after the person's, in which it may concede a fault."""
    until = takewhile(lambda message: not is_typed(message), after)
    return next((clip(m.text, _NEXT_REPLY) for m in until if m.role == "assistant" and m.text.strip()), "")


def _pieces(message: Message) -> list[str]:
    """Our own corrections would tell the judge what to think, and a harness's notes are mere background."""
    if message.role == "sdxs":
        return []
    if is_injected(message):
        return [message.text] if is_report(message) else []
    documents = (f"[attached: {document.name}]\n{document.text}" for document in message.documents)
    calls = (f"[calls {call.name}] {call.arguments}" for call in message.tool_calls)
    pieces = list(filter(None, (*documents, own_words(message).strip(), *calls)))
    if len(pieces) > _PIECES:
        pieces[_PIECES // 2 : -_PIECES // 2] = [CUT]
    return pieces or ["[no output]"] * (message.role == "tool")


def _role(message: Message) -> str:
    if is_injected(message):
        return "harness"
    name = f" {message.name[:40]}" if message.name else ""
    return f"{message.role}{name}{', failed' if message.is_error else ''}"


def _ranked(messages: Sequence[Message], span: ExchangeSpan) -> Iterator[tuple[int, float]]:
    """Each message that may be shown, with its weight. Runs of them are taken from their end."""
    steps = range(span.reply - 1, span.start - 1, -1)
    past = range(span.start - 1, -1, -1)[:_LOOK_BACK]
    typed = [index for index in (*steps, *past) if is_typed(messages[index])]
    opening = range(min(span.reply, 20))
    standing = [i for i in (*opening, *past) if messages[i].role == "system" and not is_injected(messages[i])]
    task = next(([index] for index in opening if is_typed(messages[index])), [])
    replies = [i for i in past if messages[i].role == "assistant" and not messages[i].tool_calls]
    runs: list[tuple[Sequence[int], float]] = [
        ([span.reply], 8),
        (typed[:1], 5),
        ([] if span.reaction is None else [span.reaction], 4),
        (standing[:2], 4),
        (task, 2),
        (steps[:6], 2),
        (typed[:3], 1.5),
        (replies[:1], 2),
        (steps[:30], 0.8),
        (typed, 1),
        (steps, 0.6),
        (past[:40], 0.8),
    ]
    return ((index, weight) for indexes, weight in runs for index in indexes)


def _shorten(text: str, room: int, topic: frozenset[str]) -> str:
    """The text's two ends, and between them the sentences that share most with the reply."""
    if size(text) <= room:
        return text
    room = max(room, 40) * len(text) // size(text)
    end = max(room // 4, min(room // 2, 150), 1)
    kept, left = [], room - 2 * end
    sentences = Passage(text[end:-end][:_SEARCHED]).sentences if left > 20 else []
    for part in sorted(sentences, key=lambda sentence: -len(sentence.content & topic)):
        if len(part.text) + 7 <= left:
            kept.append((part.start + end, part.span[1] + end))
            left -= len(part.text) + 7
    end += max(left, 0) // 2  # what no sentence fitted into
    pieces, at = [text[:end]], end
    for start, stop in (*sorted(kept), (len(text) - end, len(text))):
        pieces += [f" {CUT} " if text[at:start].strip() else text[at:start], text[max(start, at) : stop]]
        at = max(at, stop)
    return "".join(pieces)
