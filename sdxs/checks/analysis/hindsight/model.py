"""Logistic models of the user's reaction. `python -m benchmarks.hindsight` fits their weights."""

import json
from functools import cache
from pathlib import Path
from typing import Any, Literal, NamedTuple

from sdxs.checks.analysis import logistic
from sdxs.checks.analysis.hindsight.exchanges import Exchange
from sdxs.checks.analysis.hindsight.features import Features, of_reaction, of_reply
from sdxs.protocol.terms import Level, Trigger

WEIGHTS = Path(__file__).with_name("weights.json")
KINDS = {
    "still_broken": Trigger.NOT_REPRODUCIBLE,
    "wrong": Trigger.UNSUPPORTED,
    "ignored": Trigger.AMNESIA,
    "incomplete": Trigger.PREMATURE_SYNTHESIS,
    "circles": Trigger.NO_PROGRESS,
}


@cache
def _fitted() -> dict[str, Any]:
    return dict(json.loads(WEIGHTS.read_text(encoding="utf-8")))


def chance(model: str, features: Features) -> float:
    """`model` is "reaction", "replied", "accepted" or one of the kinds."""
    return logistic.chance(features, _fitted()["weights"][model])


def bar(name: str) -> float:
    """The chance from which a rejection fails, by "reaction" or "replied"; or is a near miss, by "warn"."""
    return float(_fitted()["bars"][name])


def trigger(features: Features) -> Trigger:
    return KINDS[max(KINDS, key=lambda kind: chance(kind, features))]


class Weighed(NamedTuple):
    outcome: Literal["rejected", "doubted", "accepted", "moved_on"]
    conceded: bool  # only the assistant's reply shows the fault
    seen: Features

    @property
    def level(self) -> Level | None:
        return {"rejected": Level.FAIL, "doubted": Level.WARN}.get(self.outcome)


def weigh(exchange: Exchange) -> Weighed:
    """What the user's message, and the reply if it has come, make of the exchange's last answer."""
    at_once = exchange.seen = exchange.seen or of_reaction(exchange)
    name = "replied" if exchange.reply else "reaction"
    seen = at_once | of_reply(exchange.reply, at_once) if exchange.reply else at_once
    if (doubt := chance(name, seen)) < min(bar(name), bar("warn")):
        return Weighed("accepted" if chance("accepted", seen) >= 0.5 else "moved_on", False, seen)
    concedes = not seen.keys().isdisjoint(("reply admits", "reply apologises", "reply concedes"))
    concedes = concedes and chance("reaction", at_once) < bar("warn")
    return Weighed("rejected" if doubt >= bar(name) else "doubted", concedes, seen)
