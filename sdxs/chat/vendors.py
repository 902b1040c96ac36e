"""A context in the shape that each vendor accepts. No SDK is loaded here."""

import json
import re
from collections.abc import Callable, Iterable, Sequence

from sdxs.protocol.messages import Message, ToolCall
from sdxs.wire.values import Json

NO_RESULT = "The call was not run."


def paired(context: Sequence[Message]) -> list[Message]:
    """Each call followed by exactly one result, under an id that both vendors accept.

    Recordings break this in every way: a call left open, a result with no call, one id used twice.
    """
    out: list[Message] = []
    used: set[str] = set()
    waiting: list[tuple[str, ToolCall]] = []  # the recorded id, and the call as it is sent

    def close() -> None:
        out.extend(Message(role="tool", tool_call_id=c.id, text=NO_RESULT, is_error=True) for _, c in waiting)
        waiting.clear()

    held: list[Message] = []  # whatever stood between a call and its result
    for message in context:
        if message.role == "tool":
            wanted = message.tool_call_id
            if pair := next((pair for pair in waiting if not wanted or pair[0] == wanted), None):
                waiting.remove(pair)
                out.append(message.model_copy(update={"tool_call_id": pair[1].id}))
            else:
                held.append(Message(role="user", text=f"[{message.name or 'tool'}]\n{message.text}"))
        elif message.role != "assistant":
            held.append(message)
        else:
            close()
            out += held
            held = []
            for call in message.tool_calls:
                id = re.sub(r"[^A-Za-z0-9_-]", "_", call.id)[:40]
                while not id or id in used:
                    id = f"call_{len(used)}_{id[-20:]}"
                used.add(id)
                name = re.sub(r"[^A-Za-z0-9_-]", "_", call.name)[:64] or "tool"
                waiting.append((call.id, ToolCall(id=id, name=name, arguments=call.arguments)))
            if waiting or message.text.strip():
                out.append(message.model_copy(update={"tool_calls": tuple(call for _, call in waiting)}))
    close()
    return out + held


def for_openai(
    context: Sequence[Message], amend: Callable[[Message, Json], None] | None = None
) -> list[Json]:
    """Chat Completions messages. Turns of one side are joined, as many chat templates demand.

    `amend` may add to what is sent for each message.
    """
    sent: list[Json] = []
    for message in paired(context):
        text, role = spoken(message), side_of(message, bool(sent) and sent[-1]["role"] != "system")
        if not (text or message.tool_calls or role == "tool"):
            continue
        if role == "tool":
            sent.append({"role": role, "tool_call_id": message.tool_call_id, "content": text})
        else:
            if sent and sent[-1]["role"] == role:
                text = "\n\n".join(filter(None, (sent.pop()["content"], text)))
            sent.append({"role": role, "content": text or None})
        if message.tool_calls:
            sent[-1]["tool_calls"] = [
                {
                    "id": c.id,
                    "type": "function",
                    "function": {"name": c.name, "arguments": c.arguments or "{}"},
                }
                for c in message.tool_calls
            ]
        if amend:
            amend(message, sent[-1])
    return sent


def for_anthropic(
    context: Sequence[Message],
    write: Callable[[list[Message]], Iterable[tuple[Message, list[Json]]]] | None = None,
) -> tuple[str, list[Json]]:
    """The system prompt, and messages that alternate and begin with the user's.

    `write` gives each message its blocks, where `blocks_for` will not do.
    """
    system: list[str] = []
    sent: list[Json] = []
    messages = paired(context)
    for message, blocks in write(messages) if write else ((m, blocks_for(m)) for m in messages):
        if message.role == "system" and not sent:
            system.append(spoken(message))
            continue
        role = "assistant" if message.role == "assistant" else "user"
        if sent and sent[-1]["role"] == role:
            sent[-1]["content"] = sent[-1]["content"] + blocks
        elif blocks:
            sent.append({"role": role, "content": blocks})
    if sent and sent[0]["role"] == "assistant":
        sent.insert(0, {"role": "user", "content": [{"type": "text", "text": "…"}]})
    return "\n\n".join(system), sent


def blocks_for(message: Message) -> list[Json]:
    """Anthropic's content blocks."""
    text = spoken(message)
    if message.role == "tool":
        result = {"tool_use_id": message.tool_call_id, "content": text, "is_error": bool(message.is_error)}
        return [{"type": "tool_result", **result}]
    blocks: list[Json] = [{"type": "text", "text": text}] if text.strip() else []
    return blocks + [
        {"type": "tool_use", "id": call.id, "name": call.name, "input": arguments_of(call) or {}}
        for call in message.tool_calls
    ]


def spoken(message: Message) -> str:
    """A message's text with its attached material."""
    documents = (f"[{d.name}]\n{d.text}" for d in message.documents if d.text)
    return "\n\n".join(filter(None, (*documents, message.text)))


def arguments_of(call: ToolCall) -> Json | None:
    """None where the model did not write a JSON object."""
    try:
        arguments = json.loads(call.arguments or "{}")
    except (ValueError, RecursionError):
        return None
    return arguments if isinstance(arguments, dict) else None


def side_of(message: Message, begun: bool) -> str:
    """Many models take a system message only at the start, so later ones, and ours, go as a user turn."""
    if message.role == "system":
        return "user" if begun else "system"
    return "user" if message.role == "sdxs" else message.role
