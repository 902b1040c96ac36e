from sdxs.checks.base import Check, Result
from sdxs.checks.text import Turn
from sdxs.protocol.terms import Dimension


class ProgressCheck(Check):
    dimension = Dimension.PROGRESS

    def note(self, turn: Turn) -> None:
        pass

    def check(self, turn: Turn) -> Result:
        return Result()
