"""Findings, worded for an operator."""

from sdxs.checks.actions import Run
from sdxs.checks.text import Passage, Turn, clip
from sdxs.protocol.results import Finding
from sdxs.protocol.terms import Level, Trigger

_LONGEST_QUOTE = 300


def finding(
    trigger: Trigger,
    level: Level,
    place: Passage | Run,
    expected: str,
    source: Turn | None = None,
    source_quote: str = "",
    tool: str | None = None,
) -> Finding:
    """One that stands at a passage of the answer, or at one of its calls."""
    if isinstance(place, Run):
        quote, span = place.call.arguments[:_LONGEST_QUOTE], None
        quote, tool = (quote if quote.strip("{} ") else place.call.name), tool or place.call.name
    else:
        quote = place.text[:_LONGEST_QUOTE]
        span = (place.start, place.start + len(quote))
    return Finding(
        trigger=trigger,
        level=level,
        quote=quote,
        span=span,
        expected=f"message {source.index}: {expected}" if source else expected,
        source=source.index if source else None,
        source_quote=source_quote if source and source_quote in source.text else "",
        tool=tool,
    )


def against(
    trigger: Trigger, level: Level, place: Passage | Run, run: Run, verdict: str, line: str
) -> Finding:
    """One whose evidence is a line of a tool's result."""
    return finding(
        trigger, level, place, f"{run.label} {verdict}: {clip(line)}", run.result, line, run.call.name
    )
