"""A reset's fresh context as the items of a request, with what only the client's own items hold."""

from collections.abc import Sequence

from sdxs.chat.vendors import for_anthropic, for_openai, paired
from sdxs.protocol.messages import Message
from sdxs.server.proxy import thinking
from sdxs.wire.blocks import FILES, read_file
from sdxs.wire.values import Json, kind_of, objects, word

_REASONING = ("reasoning_content", "reasoning_details", "extra_content")  # DeepSeek, OpenRouter, Gemini


def reasoning_of(part: Json) -> Json:
    """The state that must go back with a Chat Completions message, or with one of its calls."""
    return {key: part[key] for key in _REASONING if part.get(key) is not None}


def reset_items(api: str, items: list[Json], context: Sequence[Message]) -> list[Json]:
    context = [message for message in context if message.role != "system"]
    sent, own = (
        [call.id for m in messages for call in m.tool_calls] for messages in (paired(context), context)
    )
    ids = dict(zip(sent, own, strict=True))
    shape = {"messages": _for_messages, "responses": _for_responses}.get(api, _for_chat)
    fresh = shape(context, items, ids)
    pictures = [
        block
        for item in items
        if item.get("role") == "user"
        for block in objects(item.get("content"))
        if kind_of(block) in FILES and not read_file(block).text
    ]
    if pictures:
        said, kind = fresh[-1]["content"], "input_text" if api == "responses" else "text"
        fresh[-1]["content"] = [*(objects(said) or [{"type": kind, "text": said}]), *pictures]
    system = [(i, item) for i, item in enumerate(items) if item.get("role") in ("system", "developer")]
    if api != "messages":
        return [*(item for _, item in system), *fresh]
    # Claude takes these only after a user's turn, and no longer shows those that a later turn has cleared.
    asked = max((i for i, item in enumerate(items) if item.get("role") == "user"), default=0)
    return [*fresh, *(item for i, item in system if i > asked or item.get("clear_at") != "next_user_message")]


# Each gives a kept tool call the reasoning that came with it. `ids` leads from a call's id to the client's.


def _for_messages(context: list[Message], items: list[Json], ids: dict[str, str]) -> list[Json]:
    makers = {word(block.get("id")): item for item in items for block in objects(item.get("content"))}
    fresh = for_anthropic(context)[1]
    for message in fresh:
        if calls := [block for block in message["content"] if kind_of(block) == "tool_use"]:
            message["content"][:0] = thinking.blocks(makers.get(ids[calls[0]["id"]], {}))
    return fresh


def _for_chat(context: list[Message], items: list[Json], ids: dict[str, str]) -> list[Json]:
    made = {word(call.get("id")): (item, call) for item in items for call in objects(item.get("tool_calls"))}
    fresh = for_openai(context)
    for message in fresh:
        for call in message.get("tool_calls", ()):
            item, own = made.get(ids[call["id"]], ({}, {}))
            message |= reasoning_of(item)
            call |= reasoning_of(own)
    return fresh


def _for_responses(context: list[Message], items: list[Json], ids: dict[str, str]) -> list[Json]:
    """A reasoning item is accepted only with the item that followed it, so the two go as they came."""
    made: dict[str | None, list[Json]] = {}
    lead: list[Json] = []
    for item in items:
        if kind_of(item) == "function_call" and lead:
            made[word(item.get("call_id"))] = [*lead, item]
        leads = kind_of(item) == "reasoning" or (lead and item.get("role") == "assistant")
        lead = [*lead, item] if leads else []
    fresh: list[Json] = []
    for message in for_openai(context):
        if message["role"] == "tool":
            output = {"call_id": message["tool_call_id"], "output": message["content"]}
            fresh.append({"type": "function_call_output", **output})
            continue
        said = [{"role": message["role"], "content": message["content"]}] if message["content"] else []
        calls: list[Json] = []
        for call in message.get("tool_calls", ()):
            *lead, own = made.get(ids[call["id"]], [{"type": "function_call", **call["function"]}])
            calls += [*lead, own | {"call_id": call["id"]}]
        fresh += calls if any("role" in item for item in calls) else said + calls
    return fresh
