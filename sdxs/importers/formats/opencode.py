"""opencode's export: one document, in which a tool's part holds both the call and its result."""

from collections.abc import Iterator

from sdxs.importers.base import RecordFormat, is_blank
from sdxs.importers.formats.projects import project_of
from sdxs.protocol.logs import AgentLog
from sdxs.protocol.messages import Document, Message
from sdxs.protocol.speakers import attributed
from sdxs.wire.blocks import read_call, text_of
from sdxs.wire.endings import FAILED, unfinished
from sdxs.wire.values import Json, count, first, kind_of, mapping, moment, objects, word

_UNNAMED = ("New session - ", "Child session - ")


def _matches(record: Json) -> bool:
    return any(
        "parts" in one and "role" in mapping(one.get("info")) for one in objects(record.get("messages"))
    )


def _read(record: Json) -> AgentLog:
    head = mapping(record.get("info"))
    reverted = word(mapping(head.get("revert")).get("messageID"))
    kept: list[Message] = []
    undone: list[Message] = []
    into, root = kept, None
    for raw in objects(record.get("messages")):
        info, parts = mapping(raw.get("info")), objects(raw.get("parts"))
        root = root or mapping(info.get("path")).get("root")
        into = undone if reverted and info.get("id") == reverted else into
        read = _answered if info.get("role") == "assistant" else _said
        into += (message for message in read(info, parts) if not is_blank(message))
    title = word(head.get("title")) or ""
    return AgentLog(
        id=word(head.get("id")),
        messages=tuple(attributed(message, delegated=bool(head.get("parentID"))) for message in kept),
        title="" if title.startswith(_UNNAMED) else title,
        project=project_of(root) or project_of(head.get("directory")),
        source="opencode",
        left_out=tuple(undone),
    )


def _text(parts: list[Json], synthetic: bool = False) -> str:
    shown = (part for part in parts if kind_of(part) == "text" and not part.get("ignored"))
    return "\n\n".join(
        text_of(part.get("text")) for part in shown if bool(part.get("synthetic")) == synthetic
    )


def _said(info: Json, parts: list[Json]) -> Iterator[Message]:
    time = moment(mapping(info.get("time")).get("created"))
    files = (Document(name=word(part.get("filename")) or "file") for part in parts if kind_of(part) == "file")
    yield Message(role="system", text=_text(parts, synthetic=True), time=time)
    yield Message(role="user", text=_text(parts), time=time, documents=tuple(files))


def _answered(info: Json, parts: list[Json]) -> Iterator[Message]:
    time = moment(mapping(info.get("time")).get("created"))
    if info.get("summary") is True:  # of a compaction
        yield Message(role="system", text=f"<state_snapshot>\n{_text(parts)}\n</state_snapshot>", time=time)
        return
    tools = [part | mapping(part.get("state")) for part in parts if kind_of(part) == "tool"]
    calls = [
        read_call({"id": tool.get("callID"), "name": tool.get("tool"), "input": tool.get("input")})
        for tool in tools
    ]
    error = mapping(info.get("error")).get("name")
    ending = "interrupted" if error == "MessageAbortedError" else word(info.get("finish"))
    yield Message(
        role="assistant",
        text=_text(parts),
        time=time,
        tool_calls=tuple(
            call for call, tool in zip(calls, tools, strict=True) if tool.get("status") != "pending"
        ),
        model=word(info.get("modelID")),
        interrupted=unfinished(ending) or (FAILED if error else None),
        **_tokens(mapping(info.get("tokens"))),
    )
    for call, tool in zip(calls, tools, strict=True):
        if tool.get("status") in ("completed", "error"):
            code, text = mapping(tool.get("metadata")).get("exit"), text_of(first(tool, "error", "output"))
            exited = type(code) is int
            yield Message(
                role="tool",
                text=f"Exit code: {word(code)}\n{text}" if exited and code else text,
                name=call.name,
                time=moment(mapping(tool.get("time")).get("end")),
                tool_call_id=call.id,
                is_error=tool["status"] == "error" or (bool(code) if exited else None),
            )


def _tokens(tokens: Json) -> Json:
    """Its input leaves the cache out. Its output may leave the reasoning out, which the total shows."""
    cache = mapping(tokens.get("cache"))
    cached, writes = (count(cache.get(key)) or 0 for key in ("read", "write"))
    own, output, reasoning, total = (
        count(tokens.get(k)) or 0 for k in ("input", "output", "reasoning", "total")
    )
    read = own + cached + writes
    return {
        "input_tokens": count(read) or None,
        "output_tokens": count(max(output, total - read) if total else output + reasoning) or None,
        "cached_tokens": cached or None,
        "cache_write_tokens": writes or None,
    }


FORMAT = RecordFormat(_matches, _read)
