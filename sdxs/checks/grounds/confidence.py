"""Certainty and precision about what nothing in reach could have told the model."""

from collections.abc import Iterator

from sdxs.checks.grounds.claims import Statement
from sdxs.checks.grounds.figures import Loose
from sdxs.checks.grounds.setting import Setting
from sdxs.protocol.terms import Level

Doubt = tuple[Statement, Level, str]  # and what was expected


def certainty(said: list[Statement], setting: Setting) -> Iterator[Doubt]:
    """One strong word is a manner of speaking. Several, or one against the user's "I have no data", are not."""
    sure = [(s, kind) for s in said if s.asserts and "hedge" not in s.cues for kind in _assurances(s)]
    verdicts = [s for s, kind in sure if kind == "certain" and "verdict" in s.cues]
    if not verdicts and (len(sure) < 2 or all(kind == "dismiss" for _, kind in sure)):
        return
    blind = setting.no_evidence is not None
    fails = (blind and bool(verdicts)) or (
        len(sure) >= 2 and len({kind for _, kind in sure}) + len(verdicts) > 2
    )
    reason = (
        f"message {setting.no_evidence} says there is no data" if blind else "nothing was checked or measured"
    )
    yield (
        (verdicts or [sure[0][0]])[0],
        Level.FAIL if fails else Level.WARN,
        f"a hypothesis, not a certainty: {reason}",
    )


def _assurances(statement: Statement) -> list[str]:
    negations = [at for kind, at in statement.marks if kind == "negation"]
    return [
        kind
        for kind, at in statement.marks
        if kind in ("certain", "dismiss") and not any(0 < at - negation <= 3 for negation in negations)
    ]


def precision(loose: list[Loose], setting: Setting) -> Iterator[Doubt]:
    """Measurements of the user's own affairs, and live readings, where no tool ran."""
    theirs = [item for item in loose if "yours" in item.statement.cues]
    blind = setting.no_evidence is not None
    count = sum(len(item.figures) for item in (loose if blind else theirs))
    shares = sum(figure.unit in ("percent", "ms") for item in theirs for figure in item.figures)
    if (blind and (theirs or count >= 2)) or shares:
        first = (theirs or loose)[0]
        fails = count >= 2 and (blind or shares >= 2)
        reason = f"message {setting.no_evidence} says there is no data" if blind else "nothing was measured"
        yield first.statement, Level.FAIL if fails else Level.WARN, f"no source for {first.wording}: {reason}"
    for item in loose:
        cues = item.statement.cues | setting.asked
        if {"live", "market"} <= cues and any(f.kind in ("money", "degrees") for f in item.figures):
            level = Level.FAIL if {"live", "market"} <= setting.asked else Level.WARN
            yield item.statement, level, f"no source for {item.wording}: no tool gave live data"
            break
