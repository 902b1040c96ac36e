"""What an operator does to a live session. Each deed is recorded with their name."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import Any

from sdxs.chat import steps
from sdxs.chat.context import is_command, is_retry
from sdxs.chat.loop import Session
from sdxs.errors import InputError
from sdxs.monitor import Monitor, assess
from sdxs.protocol.events import Action
from sdxs.protocol.messages import Message
from sdxs.protocol.recovery import ANCHOR_SIZE
from sdxs.protocol.results import AnchorItem
from sdxs.protocol.terms import State, Step, StopAction


def release(session: Session, action: StopAction, reason: str, author: str) -> None:
    """End a SAFE-STOP by one of the actions that the profile allows."""
    monitor = session.monitor
    if monitor.state is not State.SAFE_STOP:
        raise InputError("the session is not in SAFE-STOP")
    if action not in monitor.profile.recovery.safe_stop_allowed_actions:
        allowed = ", ".join(monitor.profile.recovery.safe_stop_allowed_actions)
        raise InputError(f"action: the profile allows only {allowed}")
    if not reason.strip() or is_retry(Message(role="user", text=reason)):
        raise InputError("Say what has changed: trying again changes no condition.")
    _record(session, "release", author, stop_action=action, note=reason.strip())


def set_anchor(session: Session, items: Sequence[AnchorItem], author: str) -> None:
    if not 1 <= len(items) <= ANCHOR_SIZE:
        raise InputError(f"the anchor holds 1 to {ANCHOR_SIZE} items, not {len(items)}")
    _record(session, "anchor", author, anchor=tuple(items))


def tick(session: Session, step: Step, note: str, author: str) -> None:
    _record(session, "tick", author, step=step, note=note)


def choose(session: Session, index: int, author: str) -> None:
    """Go on from one attempt. Its findings stand: choosing it changes the context, not the state."""
    step = steps.going_on_from(session.monitor, index)
    _record(session, "choose", author, index=index)
    session.append(step.model_copy(update={"time": datetime.now(UTC)}))


def start_afresh(session: Session) -> None:
    """Replace the context with one built from the anchor."""
    session.append(steps.reset(session.monitor).model_copy(update={"time": datetime.now(UTC)}))


def mark_done(session: Session, author: str) -> None:
    if why := not_done(session.monitor):
        raise InputError(why)
    _record(session, "done", author)


def not_done(monitor: Monitor) -> str:
    """Why the session cannot be marked done; empty where it can."""
    latest = monitor.latest
    if latest.index < 0:
        return "There is no answer yet."
    if latest.state is not State.STABLE and monitor.profile.policy.block_final_synthesis_in_unstable:
        return f"Final synthesis is blocked while the session is {latest.state}."
    last = monitor.messages[latest.index]
    if last.interrupted or last.tool_calls:
        return "The last answer is incomplete."
    if failing := [each.name for each in last.oracles if each.failures]:
        return f"An oracle does not pass: {', '.join(failing)}."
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
    return [*messages, steps.reset(assess(messages, monitor.profile, events=events))]


def _record(session: Session, kind: Any, author: str, **fields: Any) -> None:
    if session.monitor.latest.index < 0:
        raise InputError("there is no answer yet")
    fields.setdefault("index", session.monitor.latest.index)
    session.apply(Action(kind=kind, author=author, time=datetime.now(UTC), **fields))
