"""What SDX-S says next, and in which context. Each function is pure in the monitor."""

from sdxs.chat.brief import latest_brief
from sdxs.chat.context import (
    attempts_here,
    context_of,
    failed_answers,
    pollution,
    requests,
    wording,
)
from sdxs.chat.recovery_prompts import SHORT, RecoveryPrompts, Safe
from sdxs.chat.reset_context import kept_messages
from sdxs.checks.analysis.calls.effects import safe_to_repeat
from sdxs.checks.analysis.text import Passage
from sdxs.errors import InputError
from sdxs.monitor import Monitor
from sdxs.protocol.messages import Message
from sdxs.protocol.recovery import resets
from sdxs.protocol.terms import Dimension, State

MOST_ATTEMPTS = 3  # in one context


def next_step(monitor: Monitor, safe: Safe | None = None, *, after_cut: bool = False) -> Message | None:
    """The recovery step that is due: feedback in place, or a reset that carries its fresh context.

    None when the session is stable or stopped, a cycle is under way, or the user has spoken since.
    An answer that was cut short ends no cycle; with `after_cut` the cycle's step is offered again.
    """
    latest = monitor.latest
    if latest.state not in (State.UNSTABLE, State.RECOVERY):
        return None
    if latest.index not in failed_answers(monitor) and not (
        after_cut and monitor.messages[latest.index].interrupted
    ):
        return None
    since = context_of(monitor)
    if since[-1].role not in ("assistant", "tool") or any(m.step for m in monitor.messages[latest.index :]):
        return None
    if why_reset(monitor):
        return reset(monitor, safe)
    return Message(
        role="sdxs", step="feedback", text=RecoveryPrompts(monitor, safe or _by_name(monitor)).feedback()
    )


def why_reset(monitor: Monitor) -> str:
    """Why the step that is due must start afresh; empty where feedback in place will do."""
    share = pollution(monitor, before=monitor.latest.index)
    if share > monitor.profile.sdxs.thresholds.pollution:
        return f"Failed dialogue already took {share:.0%} of the context."
    if attempts_here(monitor) >= MOST_ATTEMPTS:
        return "This context already holds three failed attempts."
    return "This is the last cycle." if resets(monitor.profile, monitor.latest.cycle) else ""


def after_user(monitor: Monitor, safe: Safe | None = None, *, resent: bool = False) -> Message | None:
    """What follows the user's message. Their first rejection is itself the first cycle, and needs nothing.

    `resent` says that the caller sends the whole history again, whatever was reset before.
    """
    latest = monitor.latest
    crowded = attempts_here(monitor) >= MOST_ATTEMPTS
    if not latest.rejection:
        return reset(monitor, safe) if crowded and not resent else nudge(monitor)
    due = resets(monitor.profile, max(latest.rejections, latest.cycle))
    if (
        due
        and (latest.state is not State.SAFE_STOP or crowded or resent)
        and kept_messages(monitor, _by_name(monitor))
    ):
        return reset(monitor, safe)
    return None


def nudge(monitor: Monitor) -> Message | None:
    """One soft remark to follow the user's message, where they go on past an open incident."""
    if monitor.state not in (State.UNSTABLE, State.RECOVERY) or monitor.latest.rejections:
        return None
    return Message(role="sdxs", step="nudge", text=RecoveryPrompts(monitor, _by_name(monitor)).nudge())


def reset(monitor: Monitor, safe: Safe | None = None) -> Message:
    """A fresh context: the user's words and the material, verbatim, with the anchor and the error."""
    start, request = next(requests(monitor), (len(monitor.messages), None))
    prompts, kept = (
        RecoveryPrompts(monitor, safe or _by_name(monitor)),
        kept_messages(monitor, safe or _by_name(monitor)),
    )
    if not kept:
        raise InputError("there is no request to start afresh from")
    if request and (prompts.cause is Dimension.INSTRUCTIONS or _refers_back(request)):
        kept += _last_sound_answer(monitor, start)  # as the material, or as an example of the format
    earlier = [message for index, message in sorted(kept, key=lambda pair: pair[0]) if index < start]
    now, text = [message for index, message in kept if index >= start], prompts.closing()
    if prompts.cause is Dimension.CONTEXT and len(now) == 1 and len(now[0].text) <= SHORT:
        context = (*earlier, _ours(text), *now)  # a fact that comes last is parroted, not used
    else:
        earlier += prompts.example() if now else ()
        runs_on = now and earlier and earlier[-1].role == "user"
        context = (*earlier, *([_ours(wording(monitor)["request"])] if runs_on else []), *now, _ours(text))
    if attached := tuple(document for message in prompts.complaints for document in message.documents):
        context = (*context[:-1], Message(role="sdxs", documents=attached), context[-1])
    return Message(role="sdxs", step="reset", text=text, context=context)


def from_brief(monitor: Monitor) -> Message:
    """A fresh context of the system prompt and the brief alone, as if that were pasted into a new chat."""
    text = latest_brief(monitor)
    system = (message for message in monitor.messages if message.role == "system")
    return Message(role="sdxs", step="reset", text=text, context=(*system, _ours(text)))


def edited(step: Message, text: str) -> Message:
    """The step in an operator's words."""
    if not text.strip():
        raise InputError("the step is empty: write what the model should be told")
    context = tuple(_ours(text) if part == _ours(step.text) else part for part in step.context)
    return Message(role="sdxs", step=step.step, text=text, context=context)


def going_on_from(monitor: Monitor, index: int) -> Message:
    """A context in which the attempt at `index` is the answer, and the other attempts never were."""
    incident = next((i for i in monitor.incidents if index in (*i.answers, *i.attempts)), None)
    if incident is None or monitor.messages[index].tool_calls:
        raise InputError(f"message {index} is not a reply in an incident")
    asked = next((place for place, _ in requests(monitor) if place < index), -1)
    kept = kept_messages(monitor, _by_name(monitor))
    context = (
        *context_of(monitor, asked + 1),
        *(message for place, message in kept if place > asked and message.role in ("assistant", "tool")),
        monitor.messages[index],
    )
    return Message(
        role="sdxs", step="reset", text=wording(monitor)["chosen"].format(index=index), context=context
    )


def _ours(text: str) -> Message:
    return Message(role="sdxs", text=text)


def _by_name(monitor: Monitor) -> Safe:
    return lambda call: safe_to_repeat(call, monitor.profile)


def _refers_back(request: Message) -> bool:
    """Whether it builds on the answer before it, as "now translate it" does."""
    said = Passage(request.text[:2000])
    return len(said.words) <= 3 or said.has("stance.refers")


def _last_sound_answer(monitor: Monitor, before: int) -> list[tuple[int, Message]]:
    failed = failed_answers(monitor)
    sound = [
        (a.index, monitor.messages[a.index])
        for a in monitor.answers
        if a.index < before and a.index not in failed
    ]
    return [(index, answer) for index, answer in sound if not (answer.tool_calls or answer.interrupted)][-1:]
