"""What the hook says. It looks at the end of the log, and at all of it only if that is troubled."""

import shlex
from collections.abc import Callable, Sequence
from pathlib import Path

from sdxs.checks import catalog
from sdxs.checks.analysis.text import clip
from sdxs.hook import destination, logs
from sdxs.hook.events import Advice, AgentEvent
from sdxs.identity import session_id
from sdxs.masking import mask
from sdxs.monitor import Monitor, assess
from sdxs.protocol.hook_marks import MARKS, HookStep
from sdxs.protocol.messages import Message
from sdxs.protocol.profile import Profile
from sdxs.protocol.results import Finding, Incident
from sdxs.protocol.speakers import is_typed
from sdxs.protocol.terms import Dimension, Trigger

_GLANCE = 80  # messages
_REMIND_AT, _FRESH_START_AT = 2, 3  # rejections in a row


def advise(event: AgentEvent, profile: Profile | None = None) -> Advice:
    assert event.log
    profile = profile or Profile.load(destination.profile_file())
    seen = logs.read(event.log, tail=True)
    glance = assess(_with_event(_latest(seen.messages), event), profile)
    if not (contradiction(glance) if event.kind == "stop" else _doubts_last_answer(glance)):
        return Advice()
    seen = logs.read(event.log) if logs.is_long(event.log) else seen
    monitor = assess(_with_event(seen.messages, event), profile, session_id(seen))
    if event.kind == "prompt":
        return at_prompt(monitor, event.log)
    return at_stop(monitor, behind=not logs.has_answer(seen.messages, event.text))


def _latest(messages: Sequence[Message]) -> list[Message]:
    """The last steps, after the request that they serve."""
    start = max(len(messages) - _GLANCE, 0)
    return [*[message for message in messages[:start] if is_typed(message)][-1:], *messages[start:]]


def _with_event(messages: Sequence[Message], event: AgentEvent) -> list[Message]:
    holds: Callable[..., bool] = logs.has_answer if event.kind == "stop" else logs.has_prompt
    if holds(messages, event.text) or not event.text.strip():
        return list(messages)
    return [*messages, Message(role="assistant" if event.kind == "stop" else "user", text=event.text)]


def _doubts_last_answer(monitor: Monitor) -> bool:
    return any(finding.in_hindsight for finding in monitor.latest.findings)


def contradiction(monitor: Monitor, behind: bool = False) -> Finding | None:
    """A proven rule's finding that the log speaks against the last reply.

    A log that is `behind` the agent may lack a call or a result, so it proves no absence.
    """
    if not (monitor.exchanges and (span := monitor.exchanges[-1]).reply == monitor.latest.index):
        return None
    turn = (
        message for message in reversed(monitor.messages) if message.step == "feedback" or is_typed(message)
    )
    if span.reaction is not None or next(turn, Message(role="user")).step == "feedback":
        return None
    if behind and any(message.tool_calls for message in monitor.messages[-2:]):
        return None
    proven = {id for id, rule in catalog.all_rules().items() if rule.status == "proven"}
    found = (f for f in monitor.latest.findings if f.fails and f.rule in proven and not f.in_hindsight)
    return next(
        (
            f
            for f in found
            if f.dimension is Dimension.TOOLS and not (behind and f.trigger is Trigger.NEVER_RAN)
        ),
        None,
    )


def at_stop(monitor: Monitor, behind: bool = False) -> Advice:
    from sdxs.chat.context import wording

    if not (finding := contradiction(monitor, behind)):
        return Advice()
    words = wording(monitor, "hook")
    parts = {
        "quote": clip(finding.quote, 300),
        "evidence": clip(": ".join(filter(None, (finding.reason, finding.evidence))), 500),
        "step": words["not_run" if finding.trigger is Trigger.NEVER_RAN else "failed"],
        "link": _link(_incident(monitor, lambda one: finding.trigger in one.triggers)),
    }
    return _masked("feedback", words["stop"].format(**parts), words["sent_back"].format(**parts))


def at_prompt(monitor: Monitor, log: Path) -> Advice:
    from sdxs.chat.context import wording

    latest = monitor.latest
    if not latest.rejection or latest.rejection.source != len(monitor.messages) - 1:
        return Advice()
    if latest.rejections < _REMIND_AT:
        return Advice()
    words, rejected = wording(monitor, "hook"), {one.index for one in monitor.answers if one.rejection}
    incident = _incident(monitor, lambda one: len(rejected.intersection(one.answers)))
    parts = {
        "count": latest.rejections,
        "anchor": "\n".join(f"- {item.text}" for item in incident.anchor or monitor.anchor),
        "link": _link(incident),
        "command": shlex.join(("sdxs", "brief", str(log))),
    }
    if latest.rejections < _FRESH_START_AT:
        return _masked("nudge", words["rejected"].format(**parts))
    due = words["fresh_start"].format(**parts)
    return _masked("nudge", f"{words['rejected'].format(**parts)}\n{words['tell']} {due}", due)


def _incident(monitor: Monitor, fit: Callable[[Incident], int]) -> Incident:
    """The best fit of those in which the last answer failed."""
    return max((one for one in monitor.incidents if monitor.latest.index in one.answers), key=fit)


def _link(incident: Incident) -> str:
    return f"{destination.dashboard()}/incident?id={incident.id}"


def _masked(step: HookStep, to_model: str, to_person: str = "") -> Advice:
    """The mark is how the log's reader knows our words again."""
    return Advice(f"{MARKS[step]} {mask(to_model)}", mask(to_person))
