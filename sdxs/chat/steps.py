"""What SDX-S says next, and in which context. Each function is pure in the monitor."""

import re
from collections.abc import Callable, Sequence
from typing import Any

from sdxs.chat.context import attempts_here, context_of, failed_answers, heard, pollution, requests, wording
from sdxs.chat.material import calls_made, material
from sdxs.checks.actions import safe_to_repeat
from sdxs.checks.text import Passage, clip
from sdxs.errors import InputError
from sdxs.monitor import Monitor
from sdxs.protocol.messages import Message, ToolCall
from sdxs.protocol.recovery import by_cause, resets
from sdxs.protocol.results import Finding, Incident
from sdxs.protocol.terms import Dimension, State, Tier

MOST_ATTEMPTS = 3  # in one context
MOST_RULES = 6  # in anything that we say
Safe = Callable[[ToolCall], bool]


def next_step(monitor: Monitor, safe: Safe | None = None) -> Message | None:
    """The recovery step that is due: feedback in place, or a reset that carries its fresh context.

    None when the session is stable or stopped, a cycle is under way, or the user has spoken since.
    """
    latest = monitor.latest
    if latest.state not in (State.UNSTABLE, State.RECOVERY) or latest.index not in failed_answers(monitor):
        return None
    since = context_of(monitor)
    if since[-1].role not in ("assistant", "tool") or any(m.step for m in monitor.messages[latest.index :]):
        return None
    if why_reset(monitor):
        return reset(monitor, safe)
    words = wording(monitor)
    lines = [words["feedback"], *_faults(monitor, words, quote=True), _what_to_do(monitor, words, safe)]
    return Message(role="sdxs", step="feedback", text="\n".join(lines))


def why_reset(monitor: Monitor) -> str:
    """Why the step that is due must start afresh; empty where feedback in place will do."""
    share = pollution(monitor, before=monitor.latest.index)
    if share > monitor.profile.sdxs.thresholds.pollution:
        return f"Failed dialogue already took {share:.0%} of the context."
    if attempts_here(monitor) >= MOST_ATTEMPTS:
        return "This context already holds three failed attempts."
    return "This is the last cycle." if resets(monitor.profile, monitor.latest.cycle) else ""


def nudge(monitor: Monitor) -> Message | None:
    """One soft remark to follow the user's message, where they go on past an open incident."""
    if monitor.state not in (State.UNSTABLE, State.RECOVERY):
        return None
    words = wording(monitor)
    lines = [words["nudge"], *_faults(monitor, words, quote=True)[:2]]
    return Message(role="sdxs", step="nudge", text="\n".join(lines))


def reset(monitor: Monitor, safe: Safe | None = None) -> Message:
    """A fresh context: the user's words and the material, verbatim, then the anchor and the error."""
    words = wording(monitor)
    asked = next(requests(monitor), None)
    if asked is None and not any(message.role in ("system", "user") for message in monitor.messages):
        raise InputError("there is no request to start afresh from")
    start = asked[0] if asked else len(monitor.messages)
    kept = material(monitor, safe or _by_name(monitor))
    opening = next((n for n, (_, message) in enumerate(kept) if message.role != "system"), len(kept))
    context = [message for _, message in kept[:opening]]
    if earlier := [message for index, message in kept[opening:] if index < start]:
        context += [_ours(words["earlier"]), *earlier]
    if asked and (answer := _referred_to(monitor, *asked)):
        context.append(_ours(f"{words['kept']}\n{answer}"))
    if len(context) > opening:
        context.append(_ours(words["request"]))
    context += [message for index, message in kept[opening:] if index >= start]
    text = _closing(monitor, words, start, safe)
    return Message(role="sdxs", step="reset", text=text, context=(*context, _ours(text)))


def edited(step: Message, text: str) -> Message:
    """The step in an operator's words."""
    if not text.strip():
        raise InputError("the step is empty: write what the model should be told")
    context = (*step.context[:-1], _ours(text)) if step.context else ()
    return Message(role="sdxs", step=step.step, text=text, context=context)


def going_on_from(monitor: Monitor, index: int) -> Message:
    """A context in which the attempt at `index` is the answer, and the other attempts never were."""
    incident = next((i for i in monitor.incidents if index in (*i.answers, *i.attempts)), None)
    if incident is None or monitor.messages[index].tool_calls:
        raise InputError(f"message {index} is not a reply in an incident")
    asked = next((place for place, _ in requests(monitor) if place < index), -1)
    kept = material(monitor, _by_name(monitor))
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


def _incident(monitor: Monitor) -> Incident | None:
    return next(
        (i for i in monitor.incidents if i.closed_at is None and i.id == monitor.latest.incident_id), None
    )


def _failures(monitor: Monitor) -> Sequence[Finding]:
    """The latest answer's, or the opening one's where the latest merely changed the subject."""
    incident = _incident(monitor)
    if incident is None:
        return []
    return by_cause(f for f in monitor.latest.findings if f.fails) or [incident.finding]


def _faults(monitor: Monitor, words: dict[str, Any], *, quote: bool) -> list[str]:
    """The place, what was expected and what came, for the first two faults."""
    lines = []
    for finding in _failures(monitor)[:2]:
        if quote and finding.tier is not Tier.ORACLE and finding.dimension is not Dimension.INSTRUCTIONS:
            lines.append(words["came"].format(quote=clip(finding.quote)))
        if finding.source_quote:
            lines.append(words["source"].format(quote=clip(finding.source_quote, 240)))
        else:  # a model cannot see the numbers of messages
            expected = re.sub(r"^messages? [\d, ]+: ", "", finding.expected)
            lines.append(words["expected"].format(expected=clip(expected, 400)))
    return list(dict.fromkeys(lines))


def _what_to_do(monitor: Monitor, words: dict[str, Any], safe: Safe | None) -> str:
    """The minimal step, with the honesty gate and tool reconciliation where the cause calls for them."""
    incident = _incident(monitor)
    if incident is None:
        return ""
    tool = next((finding.tool for finding in _failures(monitor) if finding.tool), None)
    ran = [run for run in calls_made(monitor) if run.call.name == tool and run.failed]
    if incident.cause is Dimension.TOOLS and ran:
        again = (safe or _by_name(monitor))(ran[-1].call)
        return str(words["rerun" if again else "admit"].format(tool=tool))
    return str(words["step"][incident.cause])


def _referred_to(monitor: Monitor, start: int, request: Message) -> str:
    """The last sound answer, where the request builds on it ("now translate it") and so needs it."""
    said = Passage(request.text[:2000])
    if len(said.words) > 3 and heard("refers").isdisjoint(said.words):
        return ""
    failed = failed_answers(monitor)
    sound = (
        monitor.messages[a.index]
        for a in reversed(monitor.answers)
        if a.index < start and a.index not in failed
    )
    return next((answer.text for answer in sound if not answer.tool_calls), "")


def _closing(monitor: Monitor, words: dict[str, Any], start: int, safe: Safe | None) -> str:
    """The anchor, beside the question, where it has most effect; then the error, and the step."""
    said = [message.text for message in monitor.messages if message.role == "user"]
    rules = [
        item.text
        for item in monitor.anchor
        if item.kind != "goal" or not any(clip(text, 300) == item.text for text in said)
    ]
    faults = [line for line in _faults(monitor, words, quote=False) if not any(r in line for r in rules)]
    rules = rules[len(faults) - MOST_RULES :]
    lines = [words["rules"], *(f"- {rule}" for rule in rules)] if rules else []
    harmless = safe or _by_name(monitor)
    done = [
        r.call.name for r in calls_made(monitor) if r.index > start and not (r.failed or harmless(r.call))
    ]
    if done:
        lines.append(words["done"].format(calls=", ".join(dict.fromkeys(done))))
    return "\n".join(filter(None, (*lines, *faults, _what_to_do(monitor, words, safe))))
