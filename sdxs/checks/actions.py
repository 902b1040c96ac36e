"""The action log: which tool ran, on what, and how it ended."""

from dataclasses import dataclass

from sdxs.checks.text import Turn
from sdxs.protocol.messages import ToolCall
from sdxs.protocol.profile import Profile


@dataclass
class Run:
    call: ToolCall
    index: int  # of the answer that made the call
    result: Turn | None = None
    failure: str = ""  # the line of the result that shows it failed


class ActionLog:
    def __init__(self, profile: Profile) -> None:
        self.runs: list[Run] = []

    def note(self, turn: Turn) -> None:
        self.runs += [Run(call, turn.index) for call in turn.message.tool_calls]
        if turn.role == "tool":
            for run in reversed(self.runs[-50:]):
                if run.result is None and turn.message.tool_call_id in (None, run.call.id):
                    run.result = turn
                    run.failure = turn.text[:200] if turn.message.is_error else ""
                    break
