"""Claude.ai's data export and single-chat download."""

import re

from sdxs.importers.base import RecordFormat, branch, is_blank
from sdxs.protocol.messages import Conversation, Message
from sdxs.wire import read_message
from sdxs.wire.blocks import text_of
from sdxs.wire.values import Json, first, kind_of, objects, word

_TAG = re.compile(r"<(antThinking|antArtifact)\b([^<>]*)>(.*?)(?:</\1>|\Z)", re.S)
_ATTRIBUTE = re.compile(r'\b(\w{1,40})="([^"]*)"')


def _read(record: Json) -> Conversation:
    turns = objects(record["chat_messages"])
    if turns and all(turn.get("parent_message_uuid") and turn.get("uuid") for turn in turns[1:]):
        nodes = {word(turn.get("uuid")) or "": turn for turn in turns}
        turns = branch(nodes, record.get("current_leaf_message_uuid"), "parent_message_uuid")
    messages: list[Message] = []
    for turn, following in zip(turns, [*turns[1:], {}], strict=False):
        if not turn.get("sender") == following.get("sender") == "assistant":  # or else it was retried
            messages += (m for m in _messages(turn, word(record.get("model"))) if not is_blank(m))
    return Conversation(
        id=word(record.get("uuid")),
        messages=tuple(messages),
        title=text_of(record.get("name")),
        source="claude_ai",
    )


def _messages(turn: Json, model: str | None) -> list[Message]:
    blocks = objects(turn.get("content"))
    if not any(block.get("text") or kind_of(block) == "tool_use" for block in blocks):
        blocks = [{"type": "text", "text": text_of(turn.get("text"))}]
    if turn.get("sender") == "assistant":
        blocks = [part for block in blocks for part in _untagged(block)]
    files = [*objects(turn.get("attachments")), *objects(first(turn, "files", "files_v2"))]
    texts = {
        (word(file.get("file_name")) or "file", text_of(file.get("extracted_content"))): 1 for file in files
    }
    read = {name for name, text in texts if text}
    return read_message(
        {
            "role": turn.get("sender"),
            "content": blocks,
            "documents": [{"name": name, "text": text} for name, text in texts if text or name not in read],
            "time": turn.get("created_at"),
            "model": model,
            "stop_reason": turn.get("stop_reason"),
        }
    )


def _untagged(block: Json) -> list[Json]:
    """Older chats hold thoughts and artifacts as tags in the text. An artifact is a call that succeeded."""
    if kind_of(block) != "text" or not isinstance(text := block.get("text"), str):
        return [block]
    blocks: list[Json] = []
    at = 0
    for tag in _TAG.finditer(text):
        blocks.append({"type": "text", "text": text[at : tag.start()].strip()})
        at = tag.end()
        if tag[1] == "antArtifact":
            artifact = {"command": "create", **dict(_ATTRIBUTE.findall(tag[2])), "content": tag[3].strip()}
            blocks.append({"type": "tool_use", "name": "artifacts", "input": artifact})
            blocks.append({"type": "tool_result", "name": "artifacts", "content": "OK", "is_error": False})
    return [*blocks, {**block, "text": text[at:].strip()}]


FORMAT = RecordFormat(lambda record: isinstance(record.get("chat_messages"), list), _read)
