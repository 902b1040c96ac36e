"""Scoring the checks on labelled cases."""

import json
import math
from collections.abc import Callable, Iterable, Iterator
from itertools import tee
from pathlib import Path

from pydantic import ValidationError, computed_field

from sdxs.checks import catalog
from sdxs.errors import InputError, explain
from sdxs.monitor import Monitor
from sdxs.protocol.labels import Label
from sdxs.protocol.messages import Conversation
from sdxs.protocol.record import Record
from sdxs.protocol.results import Assessment
from sdxs.protocol.terms import Level
from sdxs.wire import read_messages

Assess = Callable[[Iterable[Conversation]], Iterator[Monitor]]
Case = tuple[Conversation, list[Label]]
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


class RuleScore(Record):
    """In how many labelled cases a rule fired, and the share of those that hold a fault where it did."""

    rule: str
    status: str
    fail: Rate
    warn: Rate  # where it gave no FAIL
    flagged: tuple[str, ...]  # ids of the good cases in which it fired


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
                given = row["label"] if isinstance(row["label"], list) else [row["label"]]
                case = Conversation(id=id, messages=messages), list(map(Label.model_validate, given))
            except ValidationError as error:
                raise InputError(f"{path}, line {number}: label: {explain(error)}") from None
            except (ValueError, RecursionError) as error:
                raise InputError(f"{path}, line {number}: {error}") from None
            found = True
            yield case
    if not found:
        raise InputError(f"{path}: it holds no case")


def score(labelled: Iterable[Case], assess: Assess) -> list[Score]:
    """One for each dimension that the labels name, and then, if there are several, one for them all."""
    outcomes: dict[str, list[tuple[str, bool, bool]]] = {}
    for conversation, labels, answers in _assessed(labelled, assess):
        for label in labels:
            row = _name(conversation, labels, label), label.fail, label.flagged(answers)
            outcomes.setdefault(label.dimension, []).append(row)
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


def score_rules(labelled: Iterable[Case], assess: Assess) -> list[RuleScore]:
    """One for every rule. A finding outside what a label is about counts neither way."""
    known = catalog.all_rules()
    fired: dict[str, list[tuple[str, bool, bool]]] = {id: [] for id in known}
    for conversation, labels, answers in _assessed(labelled, assess):
        found = [(answer.index, f) for answer in answers for f in answer.findings]
        for label in labels:
            own = [finding for index, finding in found if label.covers(index, finding)]
            for rule in dict.fromkeys(finding.rule for finding in own):
                fails = any(finding.level is Level.FAIL for finding in own if finding.rule == rule)
                fired.setdefault(rule, []).append((_name(conversation, labels, label), label.fail, fails))

    def rate(rows: list[tuple[str, bool, bool]], fails: bool) -> Rate:
        faults = [fault for _, fault, failed in rows if failed == fails]
        return Rate(hits=sum(faults), cases=len(faults))

    return [
        RuleScore(
            rule=rule,
            status=known[rule].status if rule in known else "tier",
            fail=rate(rows, True),
            warn=rate(rows, False),
            flagged=tuple(id for id, fault, _ in rows if not fault),
        )
        for rule, rows in fired.items()
    ]


def _assessed(
    labelled: Iterable[Case], assess: Assess
) -> Iterator[tuple[Conversation, list[Label], list[Assessment]]]:
    cases, ahead = tee(labelled)
    for case, monitor in zip(cases, assess(conversation for conversation, _ in ahead), strict=True):
        yield *case, monitor.answers


def _name(conversation: Conversation, labels: list[Label], label: Label) -> str:
    return f"{conversation.id}" + f" at {label.turn or 0}" * (len(labels) > 1)
