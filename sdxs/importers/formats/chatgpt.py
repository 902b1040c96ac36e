"""ChatGPT's data export: a tree of nodes, of which the active branch is the conversation."""

import re

from sdxs.importers.base import RecordFormat, branch, is_blank
from sdxs.protocol.messages import Conversation, Document, Message, ToolCall
from sdxs.wire.blocks import text_of
from sdxs.wire.endings import unfinished
from sdxs.wire.values import Json, as_list, decoded, first, mapping, moment, objects, word

_JOINED = 200_000  # characters up to which the results of one call are one message
_THOUGHTS = ("thoughts", "reasoning_recap")
_FAILURES = ("system_error", "failed", "failed_with_in_kernel_exception")
_MARKER = re.compile(r" ?【[^【】†]{1,40}†[^【】]{0,200}】| ?\ue200([^\ue200\ue201]*)\ue201|[\ue200-\ue206]")


def _read(record: Json) -> Conversation:
    nodes = {key: mapping(node) for key, node in record["mapping"].items()}
    messages: list[Message] = []
    call: ToolCall | None = None
    for node in branch(nodes, record.get("current_node"), "parent"):
        raw = mapping(node.get("message"))
        meta = mapping(raw.get("metadata"))
        message = _message(raw, meta, word(record.get("default_model_slug")), call)
        last = messages[-1] if messages else None
        if message is None or is_blank(message):
            continue
        if (
            last
            and last.role == message.role == "tool"
            and last.name == message.name
            and len(last.text) < _JOINED
        ):
            messages[-1] = _joined(last, message.text, message.is_error)
            continue
        if message.role == "assistant" and (sources := _sources(meta)):
            if last and last.role == "tool":
                messages[-1] = last if last.text.strip() else _joined(last, sources, None)
            else:
                messages.append(Message(role="system", documents=(Document(name="search", text=sources),)))
        if message.role != "tool":
            call = message.tool_calls[0] if message.tool_calls else None
        messages.append(message)
    return Conversation(
        id=word(first(record, "conversation_id", "id")),
        messages=tuple(messages),
        title=text_of(record.get("title")),
        source="chatgpt",
    )


def _message(raw: Json, meta: Json, model: str | None, call: ToolCall | None) -> Message | None:
    author, content = mapping(raw.get("author")), mapping(raw.get("content"))
    role, kind = str(author.get("role")).lower(), content.get("content_type")
    text, time = _text(content), moment(raw.get("create_time"))
    if kind in _THOUGHTS or not raw:
        return None
    if role == "tool":
        name = word(author.get("name"))
        if call is None and "finished_text" in meta:  # reasoning
            return None
        failed = kind in _FAILURES or mapping(meta.get("aggregate_result")).get("status") in _FAILURES
        text = "\n".join(filter(None, (text, _sources(meta), *("[image]" for _ in _images(content)))))
        call_id = call.id if call else None
        return Message(
            role="tool", text=text, name=name, time=time, tool_call_id=call_id, is_error=failed or None
        )
    hidden = meta.get("is_visually_hidden_from_conversation") or str(kind).endswith("editable_context")
    if role == "assistant" and (recipient := word(raw.get("recipient")) or "all") != "all":
        calls = (ToolCall(id=word(raw.get("id")) or "", name=recipient, arguments=text),)
        return Message(
            role="assistant", tool_calls=calls, time=time, model=word(meta.get("model_slug")) or model
        )
    if role == "assistant" and not hidden:
        return Message(
            role="assistant",
            text=_MARKER.sub(_shown, text),
            time=time,
            model=word(meta.get("model_slug")) or model,
            interrupted=unfinished(word(mapping(meta.get("finish_details")).get("type"))),
        )
    names = [text_of(file.get("name")) for file in objects(meta.get("attachments"))]
    documents = tuple(Document(name=name) for name in names or ["image" for _ in _images(content)])
    return Message(
        role="user" if role == "user" and not hidden else "system", text=text, time=time, documents=documents
    )


def _text(content: Json) -> str:
    parts = [part.get("text") if isinstance(part, dict) else part for part in as_list(content.get("parts"))]
    keys = ("title", "url", "text", "result", "user_profile", "user_instructions", "model_set_context")
    texts = (*parts, *(content.get(key) for key in keys))
    text = "\n".join(text for text in texts if isinstance(text, str) and text)
    # Custom instructions come fenced, which would make the user's words read as code.
    return text.replace("```", "") if content.get("content_type") == "user_editable_context" else text


def _images(content: Json) -> list[Json]:
    return [
        part for part in objects(content.get("parts")) if part.get("content_type") == "image_asset_pointer"
    ]


def _sources(meta: Json) -> str:
    """What a search found is kept beside the text."""
    hits = [
        hit for group in objects(meta.get("search_result_groups")) for hit in objects(group.get("entries"))
    ]
    for reference in objects(meta.get("content_references")):
        hits += [reference, *objects(reference.get("items"))]
    entries = (
        "\n".join(filter(None, (word(hit.get(key)) for key in ("title", "url", "snippet"))))
        for hit in hits
        if hit.get("url")
    )
    return "\n\n".join(dict.fromkeys(entries))


def _shown(marker: re.Match[str]) -> str:
    """A citation shows as a badge and is dropped; an entity shows as its name."""
    kind, _, data = (marker[1] or "").partition("\ue202")
    fields = as_list(decoded(data)) if kind == "entity" else []
    return " " * marker[0].startswith(" ") + text_of(fields[1]) if len(fields) > 1 else ""


def _joined(result: Message, text: str, failed: bool | None) -> Message:
    text = "\n\n".join(filter(None, (result.text, text)))
    return result.model_copy(update={"text": text, "is_error": failed or result.is_error})


FORMAT = RecordFormat(lambda record: isinstance(record.get("mapping"), dict), _read)
