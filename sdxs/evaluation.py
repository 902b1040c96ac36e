"""Scoring the checks on labelled cases."""

import json
import math
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from pydantic import ValidationError, computed_field

from sdxs.errors import InputError, explain
from sdxs.monitor import Monitor
from sdxs.protocol.labels import Label
from sdxs.protocol.messages import Conversation
from sdxs.protocol.record import Record
from sdxs.wire import read_messages

Case = tuple[Conversation, Label]
_Z = 1.96


class Rate(Record):
    hits: int
    cases: int

    @computed_field  # type: ignore[prop-decorator]
    @property
    def value(self) -> float | None:
        return self.hits / self.cases if self.cases else None

    @computed_field  # type: ignore[prop-decorator]
    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's, at 95%."""
        if not self.cases:
            return 0.0, 1.0
        half = _Z * math.sqrt(self.hits * (self.cases - self.hits) / self.cases + _Z**2 / 4)
        middle, whole = self.hits + _Z**2 / 2, self.cases + _Z**2
        return max(0.0, (middle - half) / whole), min(1.0, (middle + half) / whole)

    def __str__(self) -> str:
        low, high = self.interval
        return f"{self.value:.2f} [{low:.2f}, {high:.2f}] of {self.cases}" if self.cases else "no cases"


class Score(Record):
    dimension: str
    recall: Rate
    alarm: Rate
    missed: tuple[str, ...]  # ids of faults that were not caught
    flagged: tuple[str, ...]  # ids of good cases that raised an alarm


def cases(path: Path) -> Iterator[Case]:
    """A score over some of a file would mislead, so one bad line refuses it all."""
    found = False
    with path.open("rb") as file:
        for number, line in enumerate(file, 1):
            if not line.strip():
                continue
            try:
                row = json.loads(line)
                if not (isinstance(row, dict) and isinstance(row.get("messages"), list) and "label" in row):
                    raise InputError('a case is an object with "messages" and "label"')
                id, messages = str(row.get("id") or f"line {number}"), tuple(read_messages(row["messages"]))
                case = Conversation(id=id, messages=messages), Label.model_validate(row["label"])
            except ValidationError as error:
                raise InputError(f"{path}, line {number}: label: {explain(error)}") from None
            except (ValueError, RecursionError) as error:
                raise InputError(f"{path}, line {number}: {error}") from None
            found = True
            yield case
    if not found:
        raise InputError(f"{path}: it holds no case")


def score(labelled: Iterable[Case], assess: Callable[[Conversation], Monitor]) -> list[Score]:
    """One for each dimension that the labels name, and then, if there are several, one for them all."""
    outcomes: dict[str, list[tuple[str, bool, bool]]] = {}
    for conversation, label in labelled:
        flagged = label.flagged(assess(conversation).answers)
        outcomes.setdefault(label.dimension, []).append((conversation.id or "", label.fail, flagged))
    scores, groups = [], sorted(outcomes.items())
    if len(groups) > 1:
        groups.append(("all", [row for _, rows in groups for row in rows]))
    for dimension, rows in groups:
        faults = sum(fail for _, fail, _ in rows)
        missed = tuple(id for id, fail, flagged in rows if fail and not flagged)
        alarms = tuple(id for id, fail, flagged in rows if flagged and not fail)
        recall, alarm = (
            Rate(hits=faults - len(missed), cases=faults),
            Rate(hits=len(alarms), cases=len(rows) - faults),
        )
        scores.append(Score(dimension=dimension, recall=recall, alarm=alarm, missed=missed, flagged=alarms))
    return scores
