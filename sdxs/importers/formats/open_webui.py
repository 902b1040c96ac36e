"""Open WebUI's export: a tree of messages, with calls and reasoning embedded in the text."""

import html
import re

from sdxs.importers.base import RecordFormat, branch, is_blank
from sdxs.protocol.messages import Conversation, Document, Message
from sdxs.wire import read_message, read_messages
from sdxs.wire.blocks import text_of
from sdxs.wire.messages import details_of, stamp
from sdxs.wire.values import Json, as_list, decoded, mapping, objects, word

_DETAILS = re.compile(r'<details type="(reasoning|tool_calls)"([^<>]*)>(.*?)(?:</details>|\Z)', re.S)
_ATTRIBUTE = re.compile(r'\b(\w{1,40})="([^"]*)"')


def _chat(record: Json) -> Json:
    return mapping(record.get("chat")) or record


def _matches(record: Json) -> bool:
    chat = _chat(record)
    return "messages" in mapping(chat.get("history")) or (chat is not record and "messages" in chat)


def _read(record: Json) -> Conversation:
    chat = _chat(record)
    history = mapping(chat.get("history"))
    nodes = {key: mapping(node) for key, node in mapping(history.get("messages")).items()}
    turns = branch(nodes, history.get("currentId"), "parentId") or objects(chat.get("messages"))
    prompt = text_of(mapping(chat.get("params")).get("system") or chat.get("system"))
    messages = [Message(role="system", text=prompt)]
    for turn in turns:
        messages += _messages(turn)
    return Conversation(
        id=word(record.get("id")) or word(chat.get("id")),
        messages=tuple(message for message in messages if not is_blank(message)),
        title=text_of(record.get("title") or chat.get("title")),
        source="open_webui",
    )


def _messages(turn: Json) -> list[Message]:
    if str(turn.get("role")).lower() != "assistant":
        return read_message({**turn, "documents": [_file(file) for file in objects(turn.get("files"))]})
    if output := objects(turn.get("output")):
        answer = read_messages(output)
    else:
        answer = read_message({"role": "assistant", "content": _blocks(text_of(turn.get("content")))})
    passages = tuple(
        Document(name=text_of(mapping(source.get("source")).get("name")), text=text_of(passage))
        for source in objects(turn.get("sources"))
        for passage in as_list(source.get("document"))
    )
    return [Message(role="system", documents=passages), *stamp(answer, **details_of(turn))]


def _file(file: Json) -> Json:
    text = mapping(mapping(file.get("file")).get("data")).get("content")
    return {"name": file.get("name") or file.get("type"), "text": text}


def _blocks(text: str) -> list[Json]:
    blocks: list[Json] = []
    at = 0
    for tag in _DETAILS.finditer(text):
        blocks.append({"type": "text", "text": text[at : tag.start()].strip()})
        at = tag.end()
        if tag[1] == "tool_calls":
            fields = {key: html.unescape(value) for key, value in _ATTRIBUTE.findall(tag[2])}
            call = {"id": fields.get("id"), "name": fields.get("name", "tool")}
            blocks.append({**call, "type": "tool_use", "input": fields.get("arguments")})
            if fields.get("done") != "false":
                result = fields.get("result") or html.unescape(tag[3].rpartition("</summary>")[2]).strip()
                blocks.append({**call, "type": "tool_result", "content": decoded(result)})
    return [*blocks, {"type": "text", "text": text[at:].strip()}]


FORMAT = RecordFormat(_matches, _read)
