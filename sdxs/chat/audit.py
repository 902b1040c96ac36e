"""The audit at a task's end: what was asked, what was done, what remains and what is critical."""

from collections.abc import Sequence
from dataclasses import dataclass

from sdxs.chat.context import failed_answers, requests
from sdxs.chat.items import requested_items
from sdxs.chat.operator import standing_answer, unmet
from sdxs.chat.reset_context import calls_made, same
from sdxs.checks.analysis.text import Passage, clip
from sdxs.monitor import Monitor
from sdxs.oracles import Oracle, of_profile
from sdxs.protocol.results import Assessment, Claim
from sdxs.protocol.terms import Dimension, Light


@dataclass(frozen=True)
class AuditLine:
    text: str
    index: int  # the message that shows it


@dataclass(frozen=True)
class Audit:
    asked: tuple[AuditLine, ...]
    done: tuple[AuditLine, ...]  # run with a result, or passed by an oracle
    answered: tuple[AuditLine, ...]  # with no check failing, which does not show that the answer is right
    remaining: tuple[AuditLine, ...]
    critical: tuple[AuditLine, ...]


def audit(monitor: Monitor, oracles: Sequence[Oracle] = ()) -> Audit:
    """Drawn from the transcript by code. The model is not asked how it did."""
    standing = standing_answer(monitor)
    failing = unmet(monitor, oracles, standing.index) if monitor.answers else []
    asked, answered, remaining = _requests(monitor, standing.index if failing else None)
    done: list[AuditLine] = []
    calls = calls_made(monitor)
    for place, made in enumerate(calls):
        if not any(same(made.call, later.call) for later in calls[place + 1 :]):
            (remaining if made.failed else done).append(
                AuditLine(f"{made.call.name}: {clip(made.result.text)}", made.index)
            )
    critical = [
        AuditLine(f"{i.finding.headline}: {i.finding.expected}", i.opened_at)
        for i in monitor.incidents
        if i.outcome in ("open", "safe_stop", "left_behind")
    ]
    if (latest := monitor.latest).index >= 0:
        last = monitor.messages[latest.index]
        critical += [AuditLine(f"{one.name}: {'; '.join(one.failures)}", standing.index) for one in failing]
        if not failing:
            done += [
                AuditLine(f"{one.name}: passes", standing.index)
                for one in (*of_profile(monitor.profile), *oracles)
            ]
        if latest.stop:
            critical.append(AuditLine(f"Missing: {latest.stop.missing}", latest.index))
        if last.interrupted:
            critical.append(AuditLine(last.interrupted, latest.index))
    return Audit(tuple(asked), tuple(done), tuple(answered), tuple(remaining), tuple(critical))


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


def _requests(
    monitor: Monitor, wrong: int | None
) -> tuple[list[AuditLine], list[AuditLine], list[AuditLine]]:
    """An item is answered by a sound reply to its message that speaks of it and admits no failure."""
    asked: list[AuditLine] = []
    answered: list[AuditLine] = []
    remaining: list[AuditLine] = []
    failed, calls, standing = {*failed_answers(monitor), wrong}, calls_made(monitor), standing_answer(monitor)
    turns = sorted(requests(monitor), key=lambda pair: pair[0])
    ends = [*(index for index, _ in turns[1:]), len(monitor.messages)]
    for (start, request), end in zip(turns, ends, strict=False):
        replies = [
            answer
            for answer in monitor.answers
            if start < answer.index < min(end, standing.index + 1)
            and not monitor.messages[answer.index].tool_calls
        ]
        results = [made for made in calls if start < made.index < end]
        sound = replies[-1] if replies and not (results and results[-1].failed) else None
        sound = None if sound and (sound.index in failed or sound.blocked) else sound
        items = requested_items(request.text) or [request.text]
        said = Passage(monitor.messages[sound.index].text[:20_000]).content if sound else frozenset()
        for item in items:
            asked.append(line := AuditLine(clip(item), start))
            covered = len(items) == 1 or said & Passage(item).content
            if sound and covered and Light.FAIL not in sound.lights.values():
                answered.append(AuditLine(line.text, sound.index))
            else:
                remaining.append(line)
    return asked, answered, remaining
