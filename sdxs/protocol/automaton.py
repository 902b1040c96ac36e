"""The four-state automaton. Every change of state is a row of `MOVES`."""

from collections.abc import Iterable
from enum import StrEnum

from sdxs.protocol.terms import State, StopCondition


class Signal(StrEnum):
    FAILED = "a check fails"
    CLASSIFIED = "the cause is named"
    RETURNED = "the return criteria are met"
    CYCLE_FAILED = "the cycle fails, and cycles remain"
    CHANGED = "conditions changed"


MOVES: dict[tuple[State, Signal | StopCondition], State] = {
    (State.STABLE, Signal.FAILED): State.UNSTABLE,
    (State.UNSTABLE, Signal.CLASSIFIED): State.RECOVERY,
    (State.RECOVERY, Signal.RETURNED): State.STABLE,
    (State.RECOVERY, Signal.CYCLE_FAILED): State.RECOVERY,
    (State.RECOVERY, StopCondition.CYCLES_EXCEEDED): State.SAFE_STOP,
    (State.RECOVERY, StopCondition.NO_DATA): State.SAFE_STOP,
    (State.RECOVERY, StopCondition.NO_TOOL): State.SAFE_STOP,
    (State.SAFE_STOP, Signal.CHANGED): State.STABLE,
}


class Automaton:
    def __init__(self, path: Iterable[State] = (State.STABLE,)) -> None:
        self.path = list(path)

    @property
    def state(self) -> State:
        return self.path[-1]

    def move(self, signal: Signal | StopCondition) -> None:
        if (self.state, signal) not in MOVES:
            raise ValueError(f"the automaton has no edge from {self.state} on '{signal}'")
        self.path.append(MOVES[self.state, signal])
