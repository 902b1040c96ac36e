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
_FEWEST = 12  # answers, below which zooming shows no more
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
    due: bool  # a fresh start


def timeline(
    answers: Sequence[Assessment],
    messages: Sequence[Message] = (),
    *,
    current: int | None = None,
    noted: Collection[int] = (),
    due: Collection[int] = (),
    stretch: range | None = None,
    zooms: bool = False,
    focus: int | None = None,
) -> Markup:
    """A click picks a message's index. `messages` supply the resets, and `noted` the annotated indexes.

    `due` are the answers after which a fresh start was. With `zooms`, a drag picks a stretch: "12-40".
    The buttons zoom around the answer at `focus`, or else the current one.
    """
    if not answers:
        return render("timeline.timeline", [], [], 1, 1, None)
    shown = max((a.index for a in answers if current is not None and a.index <= current), default=None)
    every, answers = answers, [answer for answer in answers if not stretch or answer.index in stretch]
    resets = [index for index, message in enumerate(messages) if message.step == "reset"]
    size = ceil(len(answers) / COLUMNS)
    columns, before, end = (
        [],
        (stretch.start if stretch else 0) - 1,
        stretch[-1] if stretch else len(messages),
    )
    for start in range(0, len(answers), size):
        group = answers[start : start + size]
        last = group[-1].index if start + size < len(answers) else max(group[-1].index, end)
        covered = range(before + 1, last + 1)
        worst = max(group, key=_gravity)
        columns.append(
            Column(
                answers=group,
                worst=worst,
                finding=max(_standing(worst), key=lambda finding: finding.fails, default=None),
                lights={d: max((a.lights[d] for a in group), key=_LIGHT_RANK.__getitem__) for d in Dimension},
                current=shown in covered,
                reset=any(index in covered for index in resets),
                noted=any(index in covered for index in noted),
                due=any(index in covered for index in due),
            )
        )
        before = last
    middle = shown if focus is None else focus
    ways = _zooms(every, answers, middle) if zooms and (stretch or len(every) > _FEWEST) else None
    return render("timeline.timeline", columns, _steps(answers), len(columns) * size, size, ways)


def _zooms(every: Sequence[Assessment], seen: Sequence[Assessment], current: int | None) -> dict[str, str]:
    """What each button picks: a third of what is seen, around the current answer; three times it; or all."""
    indexes = [answer.index for answer in every]
    inside = any(answer.index == current for answer in seen)
    middle = indexes.index(current if inside and current is not None else seen[len(seen) // 2].index)

    def around(count: int) -> str:
        first = max(0, min(middle - count // 2, len(indexes) - count))
        return f"{indexes[first]}-{indexes[first + count - 1]}" if count < len(indexes) else "all"

    ways = {"Zoom in": around(max(len(seen) // 3, _FEWEST))} if len(seen) > _FEWEST else {}
    return ways | (
        {"Zoom out": around(3 * len(seen)), "Whole session": "all"} if len(seen) < len(every) else {}
    )


def _standing(answer: Assessment) -> list[Finding]:
    return [finding for finding in answer.findings if finding.dismissed_by is None]


def _gravity(answer: Assessment) -> tuple[bool, int, int]:
    light = max(_LIGHT_RANK[light] for light in answer.lights.values())
    return answer.state is State.UNSTABLE, light, _ROW[answer.state]


def _steps(answers: Sequence[Assessment]) -> list[tuple[State, str]]:
    """For each state, an SVG path in units of one answer by one row, with the risers that lead to it."""
    runs: list[tuple[State, float]] = [(answers[0].state, 0)]
    halves = (state for answer in answers for state in (answer.state, answer.afterwards.state))
    for state, group in groupby(halves):  # a release comes in the second half of its answer
        runs.append((state, runs[-1][1] + sum(0.5 for _ in group)))
    paths = dict.fromkeys(State, "")
    for (before, start), (state, end) in pairwise(runs):
        paths[state] += f"M{start:g} {_ROW[before] + 0.5}V{_ROW[state] + 0.5}H{end:g}"
    return [(state, path) for state, path in paths.items() if path]
