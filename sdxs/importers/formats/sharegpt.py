"""ShareGPT, with the dialect that adds `function_call` and `observation`."""

from sdxs.errors import InputError
from sdxs.importers.base import RecordFormat
from sdxs.protocol.messages import Conversation
from sdxs.wire import read_request
from sdxs.wire.blocks import text_of
from sdxs.wire.values import Json, as_list, decoded, first, objects, word


def _turns(record: Json) -> object:
    return first(record, "conversations", "conversation", "items")


def _matches(record: Json) -> bool:
    return any("from" in turn or "role" in turn for turn in objects(_turns(record)))


def _read(record: Json) -> Conversation:
    history = [_message(turn) for turn in as_list(_turns(record))]
    return Conversation(
        id=word(first(record, "id", "conversation_id")),
        messages=tuple(read_request({"system": record.get("system"), "messages": history})),
        title=text_of(record.get("title")),
        source="sharegpt",
    )


def _message(turn: object) -> Json:
    if not isinstance(turn, dict):
        raise InputError("each turn must be an object")
    if "from" not in turn:
        return turn
    value = first(turn, "value", "text", "content")
    if str(turn["from"]).strip().lower() not in ("function_call", "tool_call"):
        return {"role": turn["from"], "content": value}
    calls = objects(as_list(decoded(value)))
    return {"role": "assistant", "tool_calls": calls or [{"name": "function", "arguments": value}]}


FORMAT = RecordFormat(_matches, _read)
