"""Messages, requests and responses in the vendors' formats, to and from `Message`."""

from collections.abc import Iterable
from typing import Any

from pydantic import BaseModel, ValidationError

from sdxs import limits
from sdxs.errors import InputError, TooLarge, explain
from sdxs.protocol.messages import Document, Message, ToolCall
from sdxs.wire.blocks import FILES, blocks_of, read_call, read_file, read_result, said, text_of
from sdxs.wire.endings import REFUSED, ending_of, unfinished
from sdxs.wire.usage import COUNTS, token_counts
from sdxs.wire.values import (
    Json,
    as_json,
    as_list,
    first,
    kind_of,
    mapping,
    moment,
    objects,
    plain,
    word,
)

ROLES = {
    name: role
    for role, names in {
        "system": "system developer",
        "user": "user human",
        "assistant": "assistant ai gpt chatgpt bot model bard bing",
        "tool": "tool function observation function_response",
        "sdxs": "sdxs",
    }.items()
    for name in names.split()
}
_CALLS = {"tool_use", "server_tool_use", "mcp_tool_use", "server_tool_call", "tool_call", "tool-call"}
_RESULTS = ("tool_result", "tool-result", "tool_call_response")
_THOUGHTS = {"thinking", "redacted_thinking", "reasoning", "reasoning_text"}


def read_message(raw: object) -> list[Message]:
    """An OpenAI message gives exactly one message; an Anthropic one, one more for each tool result."""
    data = plain(raw, "a message")
    try:
        if "role" in data:
            return _message(data)
        if "choices" in data or data.get("object") == "response":
            return read_response(data)
        if kind_of(data) in ROLES:  # LangChain
            return _message({**data, **mapping(data.get("data")), "role": data["type"]})
        if kind_of(data):
            return _item(data)
    except ValidationError as error:
        raise InputError(explain(error)) from None
    except RecursionError:
        raise TooLarge("the message is nested too deeply") from None
    raise InputError("a message must be an object with a role")


def read_messages(raws: Iterable[object]) -> list[Message]:
    """A history. Responses lists each call apart; here it joins the answer that made it."""
    messages: list[Message] = []
    for index, raw in enumerate(raws):
        if index >= limits.SESSION_MESSAGES:
            raise TooLarge(f"a session holds at most {limits.SESSION_MESSAGES:,} messages")
        try:
            data = plain(raw, "a message")
            parts = read_message(data)
        except InputError as error:
            raise type(error)(f"message {index}: {error}") from None
        if parts and "role" not in data and parts[0].tool_calls:
            extend(messages, parts.pop(0))
        messages += parts
    return messages


def read_request(body: object) -> list[Message]:
    """The history in a Chat Completions, Responses or Messages request, system prompt first."""
    data = plain(body, "a request")
    history = data.get("messages", data.get("input", []))
    if isinstance(history, str) and "messages" not in data:
        history = [{"role": "user", "content": history}]
    if not isinstance(history, list):
        raise InputError("the messages must be a list")
    prompt = text_of(data.get("system") or data.get("instructions"))
    return ([Message(role="system", text=prompt)] if prompt else []) + read_messages(history)


def read_response(body: object) -> list[Message]:
    """The answer in a response of any of the three APIs, with its model, time and token counts."""
    data = plain(body, "a response")
    if choices := objects(data.get("choices")):
        messages = read_message({"role": "assistant", **mapping(choices[0].get("message"))})
    elif isinstance(data.get("output"), list):
        messages = read_messages(data["output"])
    elif "role" in data:
        return read_message(data)
    else:
        raise InputError("the response holds no answer")
    return stamp(messages, **details_of(data))


def to_openai(message: Message) -> Json:
    """OpenAI's chat format, plus `is_error`, `injected` and `documents` where there are any."""
    role = "system" if message.role == "sdxs" else message.role
    data: Json = {"role": role, "content": message.text or (None if message.tool_calls else "")}
    if message.name:
        data["name"] = message.name
    if message.tool_calls:
        data["tool_calls"] = [
            {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments}}
            for call in message.tool_calls
        ]
    if role == "tool":
        data["tool_call_id"] = message.tool_call_id or ""
    if message.is_error:
        data["is_error"] = True
    if message.injected:
        data["injected"] = True
    if message.documents:
        data["documents"] = [document.model_dump() for document in message.documents]
    return data


def extend(messages: list[Message], part: Message) -> None:
    """Add a piece of an answer to the answer before it, if that is the last message."""
    if not messages or messages[-1].role != "assistant":
        messages.append(part)
        return
    last = messages[-1]
    contents = (last.written or last.text, part.written or part.text)
    update = {
        "text": "\n\n".join(filter(None, (last.text, part.text))),
        "written": "\n\n".join(filter(None, contents)) if last.written or part.written else None,
        "tool_calls": last.tool_calls + part.tool_calls,
        **{name: getattr(part, name) or getattr(last, name) for name in COUNTS},
        "interrupted": part.interrupted,
    }
    messages[-1] = last.model_copy(update=update)


def stamp(messages: list[Message], **details: Any) -> list[Message]:
    """Give the time to each message, the model to each answer, and any other detail to the last answer."""
    details = {key: value for key, value in details.items() if value is not None}
    last = max((i for i, message in enumerate(messages) if message.role == "assistant"), default=-1)
    stamped = []
    for index, message in enumerate(messages):
        keys = details if index == last else ("time", "model") if message.role == "assistant" else ("time",)
        update = {key: details[key] for key in keys if key in details}
        stamped.append(message.model_copy(update=update) if update else message)
    return stamped


def _item(item: Json) -> list[Message]:
    """A Responses item that has no role. Reasoning and unknown kinds give nothing."""
    kind = kind_of(item)
    if kind.endswith("_output"):
        return [read_result(item)]
    if not kind.endswith("_call"):
        if kind == "message":
            raise InputError("a message must have a role")
        return []
    call = read_call(item)
    messages = [Message(role="assistant", tool_calls=(call,))]
    if is_hosted(item):  # no output item follows
        output = first(item, "error", "output", "outputs", "results") or mapping(item.get("action")).get(
            "sources"
        )
        failed = item.get("status") == "failed" or bool(item.get("error"))
        messages.append(read_result(_hosted_result(call) | {"output": output, "is_error": failed}))
    return messages


def is_hosted(part: Json) -> bool:
    """Whether this item or block calls a tool that the provider runs itself."""
    kind = kind_of(part)
    if kind in _CALLS:
        return kind.startswith(("server_", "mcp_"))
    return kind.endswith("_call") and kind != "function_call" and "call_id" not in part


def _hosted_result(call: ToolCall) -> Json:
    return {"type": "server_tool_result", "name": call.name, "id": call.id}


def details_of(data: Json) -> Json:
    return {
        "time": moment(first(data, "time", "timestamp", "created_at", "created")),
        "model": word(data.get("model")),
        "interrupted": unfinished(ending_of(data)),
        **token_counts(mapping(data.get("usage"))),
    }


def _message(data: Json) -> list[Message]:
    name = data["role"]
    role: Any = ROLES.get(name.strip().lower()) if isinstance(name, str) else None
    if role is None:
        found = repr(name[:40]) if isinstance(name, str) else "not text"
        raise InputError(f"the role is {found}; it must be system, user, assistant or tool")
    content = first(data, "content", "parts", "refusal", "text")
    if len(data) == 2 and isinstance(content, str) and "refusal" not in data:
        return [Message(role=role, text=content)]
    if role == "system" and data.get("injected") is True:
        return [Message(role=role, text=text_of(content), injected=True)]
    blocks = [b for b in objects(content) if kind_of(b).endswith(_RESULTS)] if role == "tool" else []
    if role == "tool" and not blocks:
        failed = True if data.get("status") == "error" else data.get("is_error")
        result = {
            "content": content,
            "name": data.get("name"),
            "id": data.get("tool_call_id"),
            "is_error": failed,
        }
        return stamp([read_result(result)], time=details_of(data)["time"])
    blocks = blocks or blocks_of(content, "a content block")
    calls = data.get("tool_calls") or mapping(data.get("additional_kwargs")).get("tool_calls")
    if calls := calls or data.get("function_call"):
        if not all(isinstance(call, dict | BaseModel) for call in as_list(calls)):
            raise InputError("each tool call must be an object")
        blocks = [block for block in blocks if kind_of(block) not in _CALLS]  # LangChain gives them twice
        blocks += [{**call, "type": "tool_call"} for call in blocks_of(calls, "a tool call")]
    refused = any(holder.get("refusal") for holder in (data, *blocks))
    return stamp(
        _split(role, blocks, data), **details_of(data) | ({"interrupted": REFUSED} if refused else {})
    )


def _split(role: Any, blocks: list[Json], data: Json) -> list[Message]:
    """Results become messages of their own. One inside an answer divides it in two."""
    messages: list[Message] = []
    texts: list[str] = []
    calls: list[ToolCall] = []
    files = [
        Document(name=text_of(d.get("name")), text=text_of(d.get("text")))
        for d in objects(data.get("documents"))
    ]
    glue = "" if any(block.get("citations") for block in blocks) else "\n"  # cited text comes in phrases
    answered = any(kind_of(block) == "server_tool_call_response" for block in blocks)

    def flush() -> None:
        text, name = glue.join(texts), word(data.get("name"))
        messages.append(
            Message(role=role, text=text, name=name, tool_calls=tuple(calls), documents=tuple(files))
        )
        del texts[:], calls[:], files[:]

    for block in blocks:
        kind = kind_of(block)
        if kind.endswith(_RESULTS):
            if calls:
                flush()
            messages.append(read_result(block))
        elif kind in _CALLS:
            calls.append(call := read_call(block))
            if kind == "server_tool_call" and not answered:  # a trace need not tell what it gave
                flush()
                messages.append(read_result(_hosted_result(call)))
        elif kind in FILES:
            files.append(read_file(block))
        elif kind not in _THOUGHTS and (text := said(block)):
            texts.append(text)
        elif not kind and "text" not in block:
            texts.append(as_json(block))
    if texts or calls or files or not messages:
        flush()
    return messages
