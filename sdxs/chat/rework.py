"""What a session spent on doing things again."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from sdxs.chat.prices import price
from sdxs.protocol.messages import Message
from sdxs.protocol.story import Exchange
from sdxs.protocol.terms import Trigger

PAUSE_MINUTES = 30  # a longer silence is someone being away, and not work


@dataclass(frozen=True)
class Amount:
    """`value` is None where nothing tells it, and a least value unless it is `whole`."""

    value: float | None
    whole: bool


@dataclass(frozen=True)
class Cost:
    stretches: int
    tokens: Amount
    cached: int  # of those tokens
    dollars: Amount
    minutes: Amount


def is_rework(messages: Sequence[Message], exchange: Exchange) -> bool:
    """Whether it answers a rejection, or a recovery step."""
    own = messages[exchange.span.start : exchange.span.reply]
    return exchange.run > 0 or any(message.step in ("feedback", "reset") for message in own)


def rework(messages: Sequence[Message], exchanges: Sequence[Exchange]) -> Cost:
    """Those exchanges whole, and in the others each answer that only went round in a loop."""
    stretches: list[range] = []
    for exchange in exchanges:
        if is_rework(messages, exchange):
            stretches.append(_stretch(exchange))
        else:
            loops = {
                a.index for a, f in exchange.faults if f.trigger is Trigger.NO_PROGRESS and not f.in_hindsight
            }
            stretches += [range(index, index + 1) for index in loops]
    return _cost(messages, stretches)


def all_work(messages: Sequence[Message], exchanges: Sequence[Exchange]) -> Cost:
    return _cost(messages, list(map(_stretch, exchanges)))


def _stretch(exchange: Exchange) -> range:
    return range(exchange.span.start, exchange.span.reply + 1)


def _cost(messages: Sequence[Message], stretches: list[range]) -> Cost:
    tokens: list[float | None] = []
    dollars: list[float | None] = []
    cached = 0
    for stretch in stretches:
        answers = [messages[index] for index in stretch if messages[index].role == "assistant"]
        billed = [answer for answer in answers if answer.input_tokens or answer.output_tokens]
        tokens += [(one.input_tokens or 0) + (one.output_tokens or 0) for one in billed] or [None]
        dollars += list(map(_price, billed)) or [None]
        cached += sum(one.cached_tokens or 0 for one in billed)
    minutes = [_minutes(messages[max(stretch.start - 1, 0) : stretch.stop]) for stretch in stretches]
    return Cost(len(stretches), _total(tokens), cached, _total(dollars), _total(minutes))


def _price(answer: Message) -> float | None:
    counts = (answer.input_tokens, answer.output_tokens, answer.cached_tokens, answer.cache_write_tokens)
    return price(answer.model, *(count or 0 for count in counts))


def _minutes(messages: Sequence[Message]) -> float | None:
    """The time before each answer and each tool's result. A log with one time for a whole turn tells none."""
    timed = [(message.time, message.role) for message in messages if message.time]
    waits = [
        (end - start).total_seconds() / 60
        for (start, _), (end, role) in pairwise(timed)
        if role in ("assistant", "tool")
    ]
    return sum(wait for wait in waits if 0 < wait <= PAUSE_MINUTES) or None


def _total(parts: list[float | None]) -> Amount:
    known = [part for part in parts if part is not None]
    return Amount(sum(known) if known or not parts else None, len(known) == len(parts))
