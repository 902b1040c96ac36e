"""The pieces of a message's content: text, files, calls and results."""

from typing import Any

from sdxs.protocol.messages import Document, Message, ToolCall
from sdxs.wire.values import Json, as_json, as_list, decoded, first, kind_of, mapping, objects, plain, word

FILES = {
    "document",
    "search_result",
    "file",
    "input_file",
    "image",
    "image_url",
    "input_image",
    "blob",
    "uri",
}


def text_of(content: object) -> str:
    """The text of a string or of content blocks; any other value as JSON."""
    if content is None or isinstance(content, str):
        return content or ""
    blocks: list[Any] = content if isinstance(content, list) else [content]
    if all(
        isinstance(b, dict) and kind_of(b) in ("text", "input_text", "output_text", *FILES) for b in blocks
    ):
        texts = (
            said(block) or (read_file(block).text if kind_of(block) in FILES else "") for block in blocks
        )
        return "\n".join(filter(None, texts))
    return as_json(content)


def blocks_of(value: object, what: str) -> list[Json]:
    return [
        {"text": str(item)} if isinstance(item, str | int | float) else plain(item, what)
        for item in as_list(value)
        if item is not None
    ]


def said(block: Json) -> str:
    text = first(block, "text", "refusal", "content" if kind_of(block) == "text" else "transcript")
    text = text.get("value") if isinstance(text, dict) else text
    return text if isinstance(text, str) else ""


def read_file(block: Json) -> Document:
    """An image or a binary file is kept by name alone."""
    source = mapping(block.get("source"))
    text = source.get("data") if kind_of(source) == "text" else source.get("content")
    text = block.get("content") if kind_of(block) == "search_result" else text
    name = first({**mapping(block.get("file")), **block}, "title", "filename", "source")
    return Document(
        name=word(name) or kind_of(block).removeprefix("input_").removesuffix("_url"), text=text_of(text)
    )


def read_call(call: Json) -> ToolCall:
    inner = {**call, **mapping(first(call, "function", "custom", "server_tool_call"))}
    arguments = first(inner, "arguments", "input", "args", "action", "queries", "code", "server_tool_call")
    if isinstance(arguments, str) and arguments.startswith('"{'):  # encoded twice
        arguments = decoded(arguments, times=1)
    return ToolCall(
        id=word(first(call, "call_id", "id", "toolCallId")) or "",
        name=word(first(inner, "name", "toolName")) or kind_of(call).removesuffix("_call"),
        arguments=arguments
        if isinstance(arguments, str)
        else ""
        if arguments is None
        else as_json(arguments),
    )


def read_result(block: Json) -> Message:
    hosted = kind_of(block).startswith("server_") or kind_of(block).endswith("_tool_result")
    told = mapping(block.get("server_tool_call_response"))  # OpenTelemetry wraps the vendor's own block
    block = block | told
    content = first(block, "content", "output", "outputs", "result", "response", "results", "tools")
    if content is None and told.keys() - {"type"}:
        content = told
    flag = first(block, "is_error", "isError")
    if isinstance(content, dict) and content.keys() == {"type", "value"}:
        flag, content = kind_of(content).startswith("error") or flag, content["value"]
    if isinstance(content, dict) and kind_of(content).endswith("_error"):
        flag = True
    if kind_of(block) == "web_search_tool_result" and isinstance(content, list):
        content = [{"title": hit.get("title"), "url": hit.get("url")} for hit in objects(content)]
    return Message(
        role="tool",
        text=text_of(content),
        name=word(first(block, "name", "toolName")),
        tool_call_id=word(first(block, "tool_use_id", "call_id", "toolCallId", "id")),
        is_error=flag if isinstance(flag, bool) else None,
        hosted=hosted,
    )
