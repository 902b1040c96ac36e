"""A session's states as a step line, over five lights for each answer."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from math import ceil

from markupsafe import Markup

from sdxs.protocol.messages import Message
from sdxs.protocol.results import Assessment, Finding
from sdxs.protocol.terms import Dimension, Light, State
from sdxs.ui.render import render

COLUMNS = 64  # with more answers than this, a column shows the worst of several
_LIGHT_RANK = {light: rank for rank, light in enumerate(Light)}
_ROW = {state: row for row, state in enumerate(State)}


@dataclass
class Column:
    answers: Sequence[Assessment]
    worst: Assessment  # where a click goes
    finding: Finding | None
    lights: dict[Dimension, Light]
    current: bool
    reset: bool
    noted: bool


def timeline(
    answers: Sequence[Assessment],
    messages: Sequence[Message] = (),
    *,
    current: int | None = None,
    noted: Collection[int] = (),
) -> Markup:
    """A click picks a message's index. `messages` supply the resets, and `noted` the annotated indexes."""
    if not answers:
        return render("timeline.timeline", [], [], 1, 1)
    resets = [index for index, message in enumerate(messages) if message.step == "reset"]
    size = ceil(len(answers) / COLUMNS)
    columns, before = [], -1
    for start in range(0, len(answers), size):
        group = answers[start : start + size]
        last = group[-1].index if start + size < len(answers) else max(group[-1].index, len(messages))
        covered = range(before + 1, last + 1)
        worst = max(group, key=_gravity)
        columns.append(
            Column(
                answers=group,
                worst=worst,
                finding=max(_standing(worst), key=lambda finding: finding.fails, default=None),
                lights={d: max((a.lights[d] for a in group), key=_LIGHT_RANK.__getitem__) for d in Dimension},
                current=current is not None and current in covered,
                reset=any(index in covered for index in resets),
                noted=any(index in covered for index in noted),
            )
        )
        before = last
    return render("timeline.timeline", columns, _steps(answers), len(columns) * size, size)


def _standing(answer: Assessment) -> list[Finding]:
    return [finding for finding in answer.findings if finding.dismissed_by is None]


def _gravity(answer: Assessment) -> tuple[bool, int, int]:
    light = max(_LIGHT_RANK[light] for light in answer.lights.values())
    return answer.state is State.UNSTABLE, light, _ROW[answer.state]


def _steps(answers: Sequence[Assessment]) -> list[tuple[State, str]]:
    """For each state, an SVG path in units of one answer by one row, with the risers that lead to it."""
    runs = [(answers[0].state, 0)]
    for state, group in groupby(answer.state for answer in answers):
        runs.append((state, runs[-1][1] + sum(1 for _ in group)))
    paths = dict.fromkeys(State, "")
    for (before, start), (state, end) in pairwise(runs):
        paths[state] += f"M{start} {_ROW[before] + 0.5}V{_ROW[state] + 0.5}H{end}"
    return [(state, path) for state, path in paths.items() if path]
