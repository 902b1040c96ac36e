from sdxs.checks.base import Check, Result
from sdxs.checks.text import Turn
from sdxs.protocol.terms import Dimension


class ToolsCheck(Check):
    dimension = Dimension.TOOLS

    def note(self, turn: Turn) -> None:
        pass

    def check(self, turn: Turn) -> Result:
        return Result()
