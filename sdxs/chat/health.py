"""The health of a context: pollution, length against specificity, and where the tokens went."""

from dataclasses import dataclass
from statistics import fmean

from sdxs.chat.context import placed, pollution, tokens_in
from sdxs.checks.progress import specificity
from sdxs.monitor import Monitor
from sdxs.protocol.events import Review
from sdxs.protocol.messages import Message

TREND_ANSWERS = 3  # the latest so many are compared with the first so many


@dataclass(frozen=True)
class Point:
    index: int
    words: int
    specificity: float


@dataclass
class Spend:
    tokens: int = 0
    dollars: float | None = 0.0  # None where a model's price is unknown
    estimated: bool = False  # the provider did not count some of the tokens

    def add(self, model: str | None, read: int, written: int) -> None:
        self.tokens += read + written
        price = _price(model, read, written)
        self.dollars = None if price is None or self.dollars is None else self.dollars + price


@dataclass(frozen=True)
class Health:
    pollution: float
    points: tuple[Point, ...]
    work: Spend
    recovery: Spend  # answers that a step of ours asked for
    checking: Spend  # the model tiers
    advice: str  # why to start afresh from the anchor; empty where there is no need


def health(monitor: Monitor) -> Health:
    points = tuple(
        Point(index, len(message.text.split()), specificity(message.text))
        for index, message in enumerate(monitor.messages)
        if message.role == "assistant" and message.text and not message.tool_calls
    )
    work, recovery = spent(monitor.messages)
    checking = Spend()
    for event in monitor.events:
        if isinstance(event, Review) and event.tokens:
            checking.add(event.model, event.tokens, 0)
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
            purse.add(
                message.model, message.input_tokens or context, message.output_tokens or tokens_in(message)
            )
        context = sum(map(tokens_in, message.context)) if message.context else context + tokens_in(message)
    return work, recovery


def _advice(monitor: Monitor, share: float, points: tuple[Point, ...]) -> str:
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


def _price(model: str | None, read: int, written: int) -> float | None:
    """From the price list that genai-prices ships; nothing is fetched."""
    from genai_prices import Usage, calc_price

    try:
        return float(calc_price(Usage(input_tokens=read, output_tokens=written), model or "?").total_price)
    except LookupError:
        return None
