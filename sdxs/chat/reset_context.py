"""What a fresh context keeps of a transcript: the user's words and the tools' results, verbatim."""

from collections.abc import Callable
from dataclasses import dataclass

from sdxs.chat.context import is_command, is_retry, row_of_rejections
from sdxs.chat.vendors import arguments_of
from sdxs.monitor import Monitor
from sdxs.protocol.messages import Message, ToolCall

RESULT_CHARS = 120_000  # of tool results in a fresh context, newest first


@dataclass(frozen=True)
class CompletedCall:
    """A call that got a result."""

    index: int  # of the result
    call: ToolCall
    result: Message
    failed: str  # the line of the result that shows it did


def same(one: ToolCall, other: ToolCall) -> bool:
    return _key(one) == _key(other)


def _key(call: ToolCall) -> tuple[str, str]:
    arguments = arguments_of(call)
    return call.name, call.arguments if arguments is None else repr(sorted(arguments.items()))


def calls_made(monitor: Monitor) -> list[CompletedCall]:
    runs = monitor.actions.runs
    return [CompletedCall(r.result.index, r.call, r.result.message, r.failure) for r in runs if r.result]


def kept_messages(monitor: Monitor, safe: Callable[[ToolCall], bool]) -> list[tuple[int, Message]]:
    """System and user messages, and each distinct call with its latest result, in the order they came.

    A side effect that succeeded is always kept, so that the model has no reason to repeat it.
    """
    rejected = row_of_rejections(monitor)  # the step itself passes these on, as the user's view
    kept = [
        (index, message)
        for index, message in enumerate(monitor.messages)
        if message.role == "system"
        or (
            message.role == "user"
            and not (index in rejected or is_command(monitor, message) or is_retry(message))
        )
    ]
    reasoned = {call: m.reasoning.spent() for m in monitor.messages if m.reasoning for call in m.tool_calls}
    seen: set[tuple[str, str]] = set()
    room = RESULT_CHARS
    for made in reversed(calls_made(monitor)):
        effect = not made.failed and not safe(made.call)
        if not effect and (_key(made.call) in seen or (seen and len(made.result.text) > room)):
            continue
        result = made.result
        if seen and len(result.text) > max(room, 300):
            result = result.model_copy(update={"text": result.text[:300] + "…"})
        seen.add(_key(made.call))
        room -= len(result.text)
        call = Message(role="assistant", tool_calls=(made.call,), reasoning=reasoned.get(made.call))
        kept.append((made.index, call))
        kept.append((made.index, result.model_copy(update={"tool_call_id": made.call.id})))
    return sorted(kept, key=lambda pair: pair[0])
