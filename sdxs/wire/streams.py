"""Assembles the events of a streamed response into the body that it would have had without streaming.

The SDKs' accumulators raise on the cut and off-specification streams that a proxy must still record.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from sdxs.wire.blocks import said
from sdxs.wire.values import Json, as_json, as_list, decoded, first, kind_of, mapping, objects, word

DONE: Json = {"type": "done"}  # stands for the line `data: [DONE]`


class StreamAssembler(ABC):
    finished = False  # the stream said that the answer was over

    @abstractmethod
    def add(self, event: Json) -> str:
        """Take the next event, and return the text that it adds to the answer."""

    @property
    @abstractmethod
    def body(self) -> Json:
        """The response so far, in the shape that `read_response` takes."""


class ChatAssembler(StreamAssembler):
    """OpenAI's Chat Completions, and its imitations. Only the first choice is kept."""

    def __init__(self) -> None:
        self._stop: str | None = None
        self._head: Json = {}
        self._message: Json = {}
        self._calls: list[Json] = []
        self._numbered: dict[str, Json] = {}  # the latest call under each index and each id

    def add(self, event: Json) -> str:
        self._head |= {key: event[key] for key in ("id", "model", "usage") if event.get(key)}
        text = ""
        for choice in objects(event.get("choices")):
            if choice.get("index"):
                continue
            self._stop, delta = word(choice.get("finish_reason")) or self._stop, mapping(choice.get("delta"))
            content = delta.get("content")
            if isinstance(content, list):  # Mistral's, with its thinking among the chunks
                content = "".join(said(chunk) for chunk in objects(content) if kind_of(chunk) == "text")
            text += _append(self._message, "content", content or None)
            text += _append(self._message, "refusal", delta.get("refusal") or None)
            _append(self._message, "reasoning_content", delta.get("reasoning_content"))
            for detail in objects(delta.get("reasoning_details")):
                self._add_detail(detail)
            for part in objects(delta.get("tool_calls") or as_list(delta.get("function_call"))):
                self._add_call(part)
        self.finished |= bool(self._stop) or kind_of(event) == DONE["type"]
        return text

    def _add_call(self, part: Json) -> None:
        """Gemini and Mistral give parallel calls no index, or all the same one."""
        inner = mapping(part.get("function") or part.get("custom")) or part
        id, name, index = word(part.get("id")), inner.get("name"), part.get("index")
        place = f"id {id}" if index is None and f"id {id}" in self._numbered else f"index {index}"
        call = self._numbered.get(place)
        if call and name and call["name"]:
            another = id != call["id"] if id else isinstance(decoded(call.get("arguments"), times=1), dict)
            call = None if another else call
        if call is None:
            self._calls.append(call := {"id": None, "name": None})
        call["id"], call["name"] = call["id"] or id, name or call["name"]
        self._numbered |= {place: call} | ({f"id {id}": call} if id else {})
        arguments = first(inner, "arguments", "input")
        _append(call, "arguments", as_json(arguments) if isinstance(arguments, dict) else arguments)
        if extra := part.get("extra_content"):  # Gemini's thought signature
            call["extra_content"] = extra

    def _add_detail(self, detail: Json) -> None:
        """OpenRouter's reasoning, whose text comes in pieces and is signed as a whole."""
        details = self._message.setdefault("reasoning_details", [])
        key = {"reasoning.text": "text", "reasoning.summary": "summary"}.get(kind_of(detail))
        last = details[-1] if details else {}
        if key and not last.get("signature") and all(last.get(k) == detail.get(k) for k in ("type", "index")):
            _append(last, key, detail.get(key))
            last |= {name: value for name, value in detail.items() if value and name != key}
        else:
            details.append(dict(detail))

    @property
    def body(self) -> Json:
        message = self._message | {"tool_calls": self._calls}
        return self._head | {"choices": [{"message": message, "finish_reason": self._stop}]}


class MessagesAssembler(StreamAssembler):
    """Anthropic's Messages."""

    def __init__(self) -> None:
        self._head: Json = {"role": "assistant"}
        self._blocks: dict[str, Json] = {}

    def add(self, event: Json) -> str:
        kind, delta, index = kind_of(event), mapping(event.get("delta")), str(event.get("index"))
        text = ""
        if kind == "message_start":
            self._head |= mapping(event.get("message"))
        elif kind == "message_delta":
            counts = {key: count for key, count in mapping(event.get("usage")).items() if count is not None}
            self._head |= delta | {"usage": mapping(self._head.get("usage")) | counts}
        elif kind == "content_block_start":
            self._blocks[index] = mapping(event.get("content_block"))
        elif kind == "content_block_delta":
            block = self._blocks.setdefault(index, {"type": "text"})
            text = _append(block, "text", delta.get("text"))
            for key in ("thinking", "signature"):
                _append(block, key, delta.get(key))
            _append(block, "input", delta.get("partial_json") or None)
            if citation := delta.get("citation"):
                block["citations"] = [citation]
        self.finished = bool(word(self._head.get("stop_reason")))
        return text

    @property
    def body(self) -> Json:
        """The count of the output's tokens is a placeholder until the answer is over."""
        usage = mapping(self._head.get("usage")) | ({} if self.finished else {"output_tokens": None})
        return self._head | {"content": list(self._blocks.values()), "usage": usage}


class ResponsesAssembler(StreamAssembler):
    """OpenAI's Responses."""

    def __init__(self) -> None:
        self._head: Json = {}
        self._items: dict[str, Json] = {}

    def add(self, event: Json) -> str:
        kind, index = kind_of(event).removeprefix("response."), str(event.get("output_index"))
        self._head = mapping(event.get("response")) or self._head
        self.finished |= kind_of(event) in ("response.completed", "response.incomplete")
        if kind in ("output_text.delta", "refusal.delta"):
            item = self._items.setdefault(index, {"role": "assistant"})
            return _append(item, "content", event.get("delta"))
        if kind in ("output_item.added", "output_item.done"):
            self._items[index] = mapping(event.get("item"))
        elif kind == "function_call_arguments.delta" and index in self._items:
            _append(self._items[index], "arguments", event.get("delta"))
        return ""

    @property
    def body(self) -> Json:
        return self._head | {"output": self._head.get("output") or list(self._items.values())}


def assemble(events: Sequence[Json]) -> StreamAssembler:
    """Assemble a recorded stream of any of the three APIs, which is told by the events' types."""
    named = {kind_of(event).partition(".")[0] for event in events}
    stream: StreamAssembler
    if "response" in named:
        stream = ResponsesAssembler()
    else:
        stream = MessagesAssembler() if "message_start" in named else ChatAssembler()
    for event in events:
        stream.add(event)
    return stream


def _append(target: Json, key: str, piece: object) -> str:
    if not isinstance(piece, str):
        return ""
    before = target.pop(key, None)
    target[key] = before + piece if isinstance(before, str) else piece
    return piece
