"""The words of a recovery step. What matters most comes last, where a model heeds it best."""

import re
from collections.abc import Callable

from sdxs.chat.context import requests, wording
from sdxs.chat.material import calls_made
from sdxs.checks.text import clip
from sdxs.monitor import Monitor
from sdxs.protocol.messages import ToolCall
from sdxs.protocol.recovery import by_cause
from sdxs.protocol.results import Finding
from sdxs.protocol.terms import Dimension, Tier

MOST_RULES = 6  # in anything that we say
SHORT_REQUEST = 200  # characters; a longer one is not said again
Safe = Callable[[ToolCall], bool]


class Speech:
    """What there is to say about the latest answer, in the conversation's language."""

    def __init__(self, monitor: Monitor, safe: Safe) -> None:
        self._monitor, self._safe, self.words = monitor, safe, wording(monitor)
        self._start, request = next(requests(monitor), (-1, None))
        self._request = request.text if request and len(request.text) <= SHORT_REQUEST else ""
        self._calls = [made for made in calls_made(monitor) if made.index > self._start]
        latest = monitor.latest
        incident = next(
            (i for i in monitor.incidents if i.id == latest.incident_id and i.closed_at is None), None
        )
        self._cause = incident.cause if incident else None
        self._failures: list[Finding] = []
        if incident:  # the opening finding stands in where the latest answer merely changed the subject
            self._failures = by_cause(f for f in latest.findings if f.fails)[:2] or [incident.finding]

    def nudge(self) -> str:
        return _lines(self.words["nudge"], *self._faults(quote=True)[:2], *self._broken_rules()[:1])

    def feedback(self) -> str:
        """The place, what came and what was expected; then one step to take."""
        again = (
            self._request and not self._done() and self._cause in (Dimension.CONTEXT, Dimension.INSTRUCTIONS)
        )
        rules = self._broken_rules() or (self._anchor() if self._cause is Dimension.INSTRUCTIONS else [])
        return _lines(
            self.words["feedback"],
            *self._faults(quote=True),
            self._done(),
            self._step("feedback_step"),
            self._request if again else "",
            *(rule for rule in rules[-3:] if not (again and self._request.endswith(rule))),
        )

    def closing(self) -> str:
        """What follows the request in a fresh context: the concrete error, one step, and the anchor."""
        faults, broken = self._faults(quote=False), self._broken_rules()
        rules = [*(rule for rule in self._anchor() if rule not in broken), *broken]
        text = _lines(
            self._done(),
            *faults,
            self._step("reset_step"),
            *rules[len(faults) - MOST_RULES :],
        )
        return text or str(self.words["go_on"])

    def _done(self) -> str:
        done = dict.fromkeys(m.call.name for m in self._calls if not (m.failed or self._safe(m.call)))
        return str(self.words["done"].format(calls=", ".join(done))) if done else ""

    def _anchor(self) -> list[str]:
        """Without the goals that are the user's messages, which the context holds whole."""
        said = {clip(message.text, 300) for _, message in requests(self._monitor)}
        return [item.text for item in self._monitor.anchor if item.kind != "goal" or item.text not in said]

    def _broken_rules(self) -> list[str]:
        broken = (f for f in self._failures if f.dimension is Dimension.INSTRUCTIONS and f.source_quote)
        return [clip(finding.source_quote, 300) for finding in broken]

    def _faults(self, *, quote: bool) -> list[str]:
        return [line for finding in self._failures for line in self._fault(finding, quote) if line]

    def _fault(self, finding: Finding, quote: bool) -> tuple[str, str]:
        """What came, and what was expected. A fresh context is spared the first where it can be."""
        words, form = self.words, finding.dimension is Dimension.INSTRUCTIONS
        came = words["came"].format(quote=clip(finding.quote))
        if finding.tier is Tier.ORACLE:
            return "", words["expected"].format(expected=clip(finding.expected.partition(": ")[2], 400))
        if finding.dimension is Dimension.TOOLS and self._failed_call():
            return came if quote else "", ""
        if finding.source_quote and not form:
            return came if quote else "", words["source"].format(quote=clip(finding.source_quote, 240))
        if not words["findings_are_in_it"]:
            return came if quote or not form else "", ""
        expected = re.sub(r"^messages? [\d, ]+: ", "", finding.expected)  # a model sees no such numbers
        return "" if form else came, words["expected"].format(expected=clip(expected, 400))

    def _failed_call(self) -> tuple[ToolCall, str] | None:
        """The failed call that the answer passed over, with its error."""
        tool = next((finding.tool for finding in self._failures if finding.tool), None)
        calls = [made for made in self._calls if tool in (None, made.call.name)]
        if self._cause is not Dimension.TOOLS or not calls or not calls[-1].failed:
            return None
        return calls[-1].call, clip(calls[-1].failed, 200)

    def _step(self, table: str) -> str:
        """The minimal step, with the honesty gate or tool reconciliation where the cause calls for it."""
        if failed := self._failed_call():
            call, error = failed
            return str(
                self.words["rerun" if self._safe(call) else "admit"].format(tool=call.name, error=error)
            )
        return str(self.words[table][self._cause]) if self._cause else ""


def _lines(*lines: str) -> str:
    return "\n".join(dict.fromkeys(filter(None, lines)))
