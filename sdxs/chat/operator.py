"""What an operator does to a live session. Each deed is recorded with their name."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

from sdxs.chat import steps
from sdxs.chat.context import is_command, is_retry, wording
from sdxs.chat.loop import ChatSession
from sdxs.errors import InputError
from sdxs.monitor import Monitor, assess
from sdxs.oracles import Oracle, consult, of_profile
from sdxs.protocol.events import Action
from sdxs.protocol.messages import Message, OracleResult
from sdxs.protocol.recovery import ANCHOR_SIZE
from sdxs.protocol.results import AnchorItem, Assessment
from sdxs.protocol.terms import State, Step, StopAction, Tier


def release(session: ChatSession, action: StopAction, reason: str, author: str) -> None:
    """End a SAFE-STOP by one of the actions that the profile allows."""
    monitor = session.monitor
    if monitor.state is not State.SAFE_STOP:
        raise InputError("the session is not in SAFE-STOP")
    if action not in monitor.profile.recovery.safe_stop_allowed_actions:
        allowed = ", ".join(monitor.profile.recovery.safe_stop_allowed_actions)
        raise InputError(f"action: the profile allows only {allowed}")
    if not reason.strip() or is_retry(Message(role="user", text=reason), shortest=1):
        raise InputError("Say what has changed: trying again changes no condition.")
    _record(session, "release", author, stop_action=action, note=reason.strip())


def set_anchor(session: ChatSession, items: Sequence[AnchorItem], author: str) -> None:
    if not 1 <= len(items) <= ANCHOR_SIZE:
        raise InputError(f"the anchor holds 1 to {ANCHOR_SIZE} items, not {len(items)}")
    _record(session, "anchor", author, anchor=tuple(items))


def tick(session: ChatSession, step: Step, note: str, author: str) -> None:
    _record(session, "tick", author, step=step, note=note)


def choose(session: ChatSession, index: int, author: str) -> None:
    """Go on from one attempt. Its findings stand: choosing it changes the context, not the state."""
    step = steps.going_on_from(session.monitor, index)
    if session.monitor.messages[-1].context != step.context:
        _record(session, "choose", author, index=index)
        session.append(step.model_copy(update={"time": datetime.now(UTC)}))


def start_afresh(session: ChatSession) -> None:
    """Replace the context with one built from the anchor."""
    step = steps.reset(session.monitor)
    if session.monitor.messages[-1].context != step.context:
        session.append(step.model_copy(update={"time": datetime.now(UTC)}))


def drop_oracle(session: ChatSession, left: Sequence[Oracle], author: str) -> None:
    """Of the open incidents, dismiss what only an oracle that is gone had found. `left` are the others."""
    monitor = session.monitor
    unsettled = {index for i in monitor.incidents if i.closed_at is None for index in i.answers}
    by: dict[str, Any] = {"author": author, "time": datetime.now(UTC), "note": "The oracle was removed."}
    actions = [
        Action(kind="dismiss", index=answer.index, finding=finding, **by)
        for answer in monitor.answers
        if answer.index in unsettled
        for finding in answer.findings
        if finding.fails and finding.tier is Tier.ORACLE
        if finding.oracle not in (one.name for one in unmet(monitor, left, answer.index))
    ]
    if actions:
        session.apply(*actions)


def standing_answer(monitor: Monitor) -> Assessment:
    """The one that the work would go on from: the latest, or the attempt that was chosen since."""
    last = next((m for m in reversed(monitor.messages) if m.role == "assistant" or m.context), None)
    chosen = [event.index for event in monitor.events if event.kind == "choose"][-1:]
    picked = chosen if last and last.context and last.context[-1].role == "assistant" else []
    return next((answer for answer in monitor.answers if answer.index in picked), monitor.latest)


def unmet(monitor: Monitor, oracles: Sequence[Oracle], index: int) -> list[OracleResult]:
    """Of these and the profile's, the oracles that an answer fails now, whatever they said when it came."""
    asked = (*of_profile(monitor.profile), *oracles)
    results = consult(asked, monitor.messages[index].text, wording(monitor, "oracle"))
    return [result for result in results if result.failures]


def mark_done(session: ChatSession, author: str, oracles: Sequence[Oracle] = ()) -> None:
    if why := not_done(session.monitor, oracles):
        raise InputError(why)
    _record(session, "done", author)


def not_done(monitor: Monitor, oracles: Sequence[Oracle] = ()) -> str:
    """Why the session cannot be marked done; empty where it can."""
    latest = monitor.latest
    if latest.index < 0:
        return "There is no answer yet."
    if latest.state is not State.STABLE and monitor.profile.policy.block_final_synthesis_in_unstable:
        return f"Final synthesis is blocked while the session is {latest.state}."
    standing = standing_answer(monitor)
    last = monitor.messages[standing.index]
    if last.interrupted or last.tool_calls:
        return "The last answer is incomplete."
    if failing := [each.name for each in unmet(monitor, oracles, standing.index)]:
        return f"An oracle does not pass: {', '.join(failing)}."
    if monitor.profile.policy.block_final_synthesis_in_unstable and any(f.fails for f in standing.findings):
        return f"The answer in message {standing.index} failed a check."
    return ""


def fork(monitor: Monitor, turn: int, *, fresh: bool = False) -> list[Message]:
    """The messages that a new session starts with, to go on from message `turn` of this one.

    With `fresh` they end in a reset, so that the model answers anew from the anchor.
    """
    if not 0 <= turn < len(monitor.messages):
        raise InputError(f"turn: the session has messages 0 to {len(monitor.messages) - 1}, not {turn}")
    messages = monitor.messages[: turn + 1]
    while len(messages) < len(monitor.messages) and monitor.messages[len(messages)].role == "tool":
        messages.append(monitor.messages[len(messages)])  # a call keeps its results
    if not fresh:
        return messages
    events = [event for event in monitor.events if event.index <= turn]
    while len(messages) > 1 and is_command(monitor, messages[-1]):
        messages.pop()
    return [*messages, steps.reset(assess(messages, monitor.profile, events=events, rules=monitor.rules))]


def _record(session: ChatSession, kind: Any, author: str, **fields: Any) -> None:
    if session.monitor.latest.index < 0:
        raise InputError("there is no answer yet")
    fields.setdefault("index", session.monitor.latest.index)
    action = Action(kind=kind, author=author, **fields)
    if action not in [event.model_copy(update={"time": None}) for event in session.monitor.events[-1:]]:
        session.apply(action.model_copy(update={"time": datetime.now(UTC)}))
