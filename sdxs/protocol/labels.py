"""What a person says of a conversation, and whether the checks agree."""

from collections.abc import Iterable
from typing import Literal

from sdxs.protocol.record import Record, Text
from sdxs.protocol.results import Assessment
from sdxs.protocol.terms import Dimension, Level


class Label(Record):
    fail: bool
    dimension: Dimension | Literal["ANY"] = "ANY"
    turn: int | None = None  # the index of the message that it is about
    note: Text | None = ""

    def flagged(self, answers: Iterable[Assessment]) -> bool:
        """Whether a FAIL of its dimension stands at or after its message."""
        return any(
            finding.level is Level.FAIL and self.dimension in ("ANY", finding.dimension)
            for answer in answers
            if answer.index >= (self.turn or 0)
            for finding in answer.findings
        )
