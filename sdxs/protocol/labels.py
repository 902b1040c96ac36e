"""What a person says of a conversation, and whether the checks agree."""

from collections.abc import Iterable
from typing import Literal

from sdxs.protocol.record import Record, Text
from sdxs.protocol.results import Assessment, Finding
from sdxs.protocol.terms import Dimension, Level


class Label(Record):
    fail: bool
    dimension: Dimension | Literal["ANY"] = "ANY"
    turn: int | None = None  # the index of the message that it is about
    until: int | None = None  # or the answers from `turn` up to this message
    note: Text | None = ""

    def covers(self, index: int, finding: Finding) -> bool:
        within = (self.turn or 0) <= index and (self.until is None or index < self.until)
        return within and self.dimension in ("ANY", finding.dimension)

    def flagged(self, answers: Iterable[Assessment]) -> bool:
        """Whether a FAIL of its dimension stands at or after its message."""
        return any(
            finding.level is Level.FAIL and self.covers(answer.index, finding)
            for answer in answers
            for finding in answer.findings
        )
