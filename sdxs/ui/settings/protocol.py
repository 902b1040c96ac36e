"""How SDX-S works, drawn from the tables that it runs on."""

from dataclasses import dataclass

from markupsafe import Markup

from sdxs.protocol.automaton import MOVES
from sdxs.protocol.boundary import DECISIONS
from sdxs.protocol.profile import Profile
from sdxs.protocol.terms import MEANING, State, StopCondition
from sdxs.ui.render import render

_CENTRES = dict(zip(State, (72, 320, 598, 1028), strict=True))
_ROW, _HALF_WIDTH, _HALF_HEIGHT, _LINE = 112, 70, 24, 18


@dataclass(frozen=True)
class Edge:
    path: str
    x: float
    y: float  # of the first label
    labels: list[str]


def edges(profile: Profile) -> list[Edge]:
    """One for each pair of states, without the stop conditions that the profile leaves out."""
    signals: dict[tuple[State, State], list[str]] = {}
    for (start, signal), end in MOVES.items():
        if not isinstance(signal, StopCondition) or signal in profile.recovery.safe_stop_when:
            words = MEANING.get(signal, signal.value)
            labels = signals.setdefault((start, end), [])
            labels.append(f"{'or ' if labels else ''}{words[0].lower()}{words[1:]}")
    drawn, top, bottom = [], _ROW - _HALF_HEIGHT, _ROW + _HALF_HEIGHT
    for (start, end), labels in signals.items():
        a, b = _CENTRES[start], _CENTRES[end]
        if a == b:
            path, y = f"M{a + 25} {top}v-45h-50v42", top - 54
        elif a < b:
            path, y = f"M{a + _HALF_WIDTH} {_ROW}H{b - _HALF_WIDTH - 3}", _ROW - 9
        else:
            depth = 40 * (list(State).index(start) - list(State).index(end) - 1)
            path, y = f"M{a} {bottom}v{depth}H{b + 60 - depth}V{bottom + 3}", bottom + depth - 8
        drawn.append(Edge(path, (a + b) / 2, y - _LINE * (len(labels) - 1), labels))
    return drawn


def explained(profile: Profile) -> Markup:
    sizes = {"row": _ROW, "width": _HALF_WIDTH, "height": _HALF_HEIGHT, "line": _LINE}
    return render("settings.protocol", profile, _CENTRES, edges(profile), sizes, DECISIONS)
