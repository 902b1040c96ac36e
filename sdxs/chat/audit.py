"""The audit at a task's end: what was asked, what was done, what remains and what is critical."""

from dataclasses import dataclass

from sdxs.chat.context import failed_answers, requests
from sdxs.chat.material import calls_made, same
from sdxs.checks.progress import requested_items
from sdxs.checks.text import Passage, clip
from sdxs.monitor import Monitor
from sdxs.protocol.results import Assessment, Claim
from sdxs.protocol.terms import Dimension, Light


@dataclass(frozen=True)
class Line:
    text: str
    index: int  # the message that shows it


@dataclass(frozen=True)
class Audit:
    asked: tuple[Line, ...]
    done: tuple[Line, ...]  # answered with no check failing, run with a result, or passed by an oracle
    remaining: tuple[Line, ...]
    critical: tuple[Line, ...]


def audit(monitor: Monitor) -> Audit:
    """Drawn from the transcript by code. The model is not asked how it did."""
    asked, done, remaining = _requests(monitor)
    calls = calls_made(monitor)
    for place, made in enumerate(calls):
        if not any(same(made.call, later.call) for later in calls[place + 1 :]):
            (remaining if made.failed else done).append(
                Line(f"{made.call.name}: {clip(made.result.text)}", made.index)
            )
    critical = [
        Line(f"{i.finding.trigger.headline}: {i.finding.expected}", i.opened_at)
        for i in monitor.incidents
        if i.outcome in ("open", "safe_stop", "left_behind")
    ]
    if (latest := monitor.latest).index >= 0:
        last = monitor.messages[latest.index]
        for oracle in last.oracles:
            verdict = "; ".join(oracle.failures) or "passes"
            (critical if oracle.failures else done).append(Line(f"{oracle.name}: {verdict}", latest.index))
        if latest.stop:
            critical.append(Line(f"Missing: {latest.stop.missing}", latest.index))
        if last.interrupted:
            critical.append(Line(last.interrupted, latest.index))
    return Audit(tuple(asked), tuple(done), tuple(remaining), tuple(critical))


def claims(answer: Assessment) -> list[Claim]:
    """The honesty gate's view of an answer. A statement that a check disputes needs a source."""
    disputed = [
        finding.quote
        for finding in answer.findings
        if finding.dimension in (Dimension.CONTEXT, Dimension.GROUNDS, Dimension.TOOLS)
        and not finding.dismissed_by
    ]
    sound = [c for c in answer.claims if not any(c.quote in quote or quote in c.quote for quote in disputed)]
    return [*(Claim(quote=quote, kind="needs_source") for quote in dict.fromkeys(disputed)), *sound]


def _requests(monitor: Monitor) -> tuple[list[Line], list[Line], list[Line]]:
    """An item is answered by a sound reply to its message that speaks of it and admits no failure."""
    asked: list[Line] = []
    done: list[Line] = []
    remaining: list[Line] = []
    failed, calls = failed_answers(monitor), calls_made(monitor)
    turns = sorted(requests(monitor), key=lambda pair: pair[0])
    ends = [*(index for index, _ in turns[1:]), len(monitor.messages)]
    for (start, request), end in zip(turns, ends, strict=False):
        replies = [
            answer
            for answer in monitor.answers
            if start < answer.index < end
            and not (answer.index in failed or answer.blocked or monitor.messages[answer.index].tool_calls)
        ]
        results = [made for made in calls if start < made.index < end]
        sound = replies[-1] if replies and not (results and results[-1].failed) else None
        items = requested_items(request.text) or [request.text]
        said = Passage(monitor.messages[sound.index].text[:20_000]).content if sound else frozenset()
        for item in items:
            asked.append(line := Line(clip(item), start))
            covered = len(items) == 1 or said & Passage(item).content
            if sound and covered and Light.FAIL not in sound.lights.values():
                done.append(Line(f"Answered: {line.text}", sound.index))
            else:
                remaining.append(line)
    return asked, done, remaining
