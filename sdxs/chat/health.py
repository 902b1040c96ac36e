"""The health of a context: pollution, length against specificity, and where the tokens went."""

import re
from dataclasses import dataclass
from statistics import fmean

from sdxs.chat.context import placed, pollution, tokens_in
from sdxs.chat.prices import price
from sdxs.checks.analysis.text import Passage
from sdxs.checks.state.replies import matter
from sdxs.monitor import Monitor
from sdxs.protocol.events import Review
from sdxs.protocol.messages import Message

_CODE = re.compile(r"\d[\d.,:]*|`[^`\n]{1,80}`|\b\w{1,40}[_/.(]\w{1,40}")
_INNER_WORD = re.compile(r"(?<=[\w,] )[^\W\d_a-z]\w+")

TREND_ANSWERS = 3  # the latest so many are compared with the first so many


@dataclass(frozen=True)
class HealthPoint:
    index: int
    words: int
    specificity: float


@dataclass
class Spend:
    tokens: int = 0
    cached: int = 0  # of those
    dollars: float | None = 0.0  # None where a model's price is unknown
    estimated: bool = False  # the provider did not count some of the tokens

    def add(self, model: str | None, read: int, written: int, cached: int = 0, cache_writes: int = 0) -> None:
        self.cached += cached
        self.count(read + written, price(model, read, written, cached, cache_writes))

    def count(self, tokens: int, cost: float | None) -> None:
        self.tokens += tokens
        self.dollars = None if cost is None or self.dollars is None else self.dollars + cost


@dataclass(frozen=True)
class Health:
    pollution: float
    points: tuple[HealthPoint, ...]
    work: Spend
    recovery: Spend  # answers that a step of ours asked for
    checking: Spend  # the model tiers
    advice: str  # why to start afresh from the anchor; empty where there is no need


def health(monitor: Monitor) -> Health:
    points = tuple(
        HealthPoint(index, len(message.text.split()), specificity(message.text))
        for index, message in enumerate(monitor.messages)
        if message.role == "assistant" and message.text and not message.tool_calls
    )
    work, recovery = spent(monitor.messages)
    checking = Spend()
    for event in monitor.events:
        if isinstance(event, Review) and event.tokens:
            checking.count(event.tokens, event.dollars)
    share = pollution(monitor)
    return Health(share, points, work, recovery, checking, _advice(monitor, share, points))


def spent(messages: list[Message]) -> tuple[Spend, Spend]:
    """On the work, and on recovery."""
    work, recovery = Spend(), Spend()
    purse, context = work, 0
    for message in messages:
        if message.role == "user":
            purse = work
        elif message.step in ("feedback", "reset"):
            purse = recovery
        elif message.role == "assistant":
            purse.estimated |= message.output_tokens is None
            read, written = message.input_tokens or context, message.output_tokens or tokens_in(message)
            purse.add(
                message.model, read, written, message.cached_tokens or 0, message.cache_write_tokens or 0
            )
        context = sum(map(tokens_in, message.context)) if message.context else context + tokens_in(message)
    return work, recovery


def _advice(monitor: Monitor, share: float, points: tuple[HealthPoint, ...]) -> str:
    limits = monitor.profile.sdxs.thresholds
    here = {index for index, _ in placed(monitor) if index is not None}
    if share > limits.pollution:
        return f"Failed answers and their corrections take {share:.0%} of the context."
    points = tuple(point for point in points if point.index in here)
    if len(points) >= 2 * TREND_ANSWERS:
        first, last = points[:TREND_ANSWERS], points[-TREND_ANSWERS:]
        longer = fmean(p.words for p in last) > 1.5 * fmean(p.words for p in first)
        if longer and fmean(p.specificity for p in last) < 0.6 * fmean(p.specificity for p in first):
            return "The answers grow longer while saying less."
    return f"The context holds {len(here)} messages." if len(here) >= limits.fresh_start_messages else ""


def specificity(text: str) -> float:
    """From 0 to 1: the share of the words that carry something, each counted once.

    Numbers, names and identifiers weigh most; function words, courtesies and repeats weigh nothing.
    """
    passage = Passage(text[:20_000])
    names = {word for word in _INNER_WORD.findall(passage.text) if word[0].isupper()}
    weight = 0.6 * len(matter(passage)) + 2 * len(names.union(_CODE.findall(passage.text)))
    return round(min(1.0, weight / len(passage.words)), 3) if passage.words else 0.0
