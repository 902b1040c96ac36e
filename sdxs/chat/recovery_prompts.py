"""The words of a recovery step. What matters most comes last, where a model heeds it best."""

from collections.abc import Callable
from itertools import islice

from sdxs.chat.context import is_retry, requests, row_of_rejections, wording
from sdxs.chat.demands import demand
from sdxs.chat.example_answer import example
from sdxs.chat.reset_context import CompletedCall, calls_made
from sdxs.checks.analysis.text import clip
from sdxs.monitor import Monitor
from sdxs.protocol.messages import Message, ToolCall
from sdxs.protocol.recovery import by_cause
from sdxs.protocol.results import Finding
from sdxs.protocol.speakers import own_words
from sdxs.protocol.terms import Dimension, Tier

MOST_RULES = 6  # in anything that we say
SHORT = 200  # characters: a message that may be said again whole, or an answer that one sentence can replace
EXAMPLE = "an example by SDX-S"  # in place of a model's name
Safe = Callable[[ToolCall], bool]


class RecoveryPrompts:
    """What there is to say about the latest answer, in the conversation's language."""

    def __init__(self, monitor: Monitor, safe: Safe) -> None:
        self._monitor, self._safe, self._words = monitor, safe, wording(monitor)
        self._start, request = next(requests(monitor), (-1, None))
        self._request = request.text if request and len(request.text) <= SHORT else ""
        self._calls = [made for made in calls_made(monitor) if made.index > self._start]
        latest = monitor.latest
        still_open = (i for i in monitor.incidents if i.id == latest.incident_id and i.closed_at is None)
        self._incident = incident = next(still_open, None)
        self.cause = incident.cause if incident else None
        self._failures: list[Finding] = []
        if incident:  # the opening finding stands in where the latest answer merely changed the subject
            failures = by_cause(f for f in latest.findings if f.fails)[:3] or [incident.finding]
            self._failures = [finding for finding in failures if not finding.in_hindsight]
            if incident.finding.in_hindsight:  # its kind is a guess, and picks no step
                self.cause = self._failures[0].dimension if self._failures else None
        self.complaints = [monitor.messages[index] for index in row_of_rejections(monitor)]

    def nudge(self) -> str:
        return _lines(
            self._words["nudge"], *self._faults(quote=True)[:2], self._must(self._broken_rules()[:1])
        )

    def feedback(self) -> str:
        """The place, what came and what was expected; then one step to take."""
        form = self.cause is Dimension.INSTRUCTIONS
        located = any(finding.source_quote for finding in self._failures)
        return _lines(
            self._words["feedback"],
            *self._faults(quote=True),
            self._done(),
            self._reminder() if self.cause is Dimension.CONTEXT and not located else "",
            self._step("feedback_step"),
            self._request if form and not self._done() else "",
            self._must(self._broken_rules() or (self._anchor(rules=True) if form else [])),
        )

    def closing(self) -> str:
        """What stands beside the request in a fresh context: the concrete error, the anchor and one step."""
        rules = self._rules()
        faults = " ".join(self._faults(quote=False))
        inputs = [text for text in self._anchor(rules=False) if text not in faults and text != self._request]
        step = self._step("reset_step")
        if self.cause is Dimension.CONTEXT and not rules and self._was_short():
            step = self._words["one_sentence"]
        error = faults and self._words["before"].format(faults=faults)
        text = _lines(self._done(), error, self._reported(), *inputs, step, self._must(rules))
        return text or str(self._words["go_on"])

    def _reported(self) -> str:
        """The user's rejections, verbatim and as their view. One that only says "wrong" is not repeated."""
        said = dict.fromkeys(
            own_words(message).strip() for message in self.complaints if not is_retry(message)
        )
        if not said:
            return str(self._words["turned_down"]) if self._monitor.latest.rejections else ""
        return str(self._words["reported"].format(reports="\n".join(f'"{text}"' for text in said)))

    def example(self) -> tuple[Message, ...]:
        """An exchange of our own making that keeps the instructions, where one of them was broken."""
        if self.cause is not Dimension.INSTRUCTIONS:
            return ()
        words, rules = wording(self._monitor, "example"), self._rules()
        answer = example(rules, words["sentences"], words["question"])
        asked = Message(role="sdxs", text=f"{words['request']} {self._must(rules)}")
        return (asked, Message(role="assistant", text=answer, model=EXAMPLE)) if answer else ()

    def _rules(self) -> list[str]:
        broken = self._broken_rules()
        return [*(rule for rule in self._anchor(rules=True) if rule not in broken), *broken][1 - MOST_RULES :]

    def _was_short(self) -> bool:
        return (
            self._incident is not None and len(self._monitor.messages[self._incident.opened_at].text) <= SHORT
        )

    def _must(self, rules: list[str]) -> str:
        plain = {
            rule: demand(rule) if self._words["findings_are_in_it"] else ""
            for rule in rules[1 - MOST_RULES :]
        }
        rest = " ".join(rule for rule, said in plain.items() if not said)
        return _lines(rest and self._words["must"].format(rules=rest), *plain.values())

    def _done(self) -> str:
        done = dict.fromkeys(
            made.call.name for made in self._calls if not (made.failed or self._safe(made.call))
        )
        return str(self._words["done"].format(calls=", ".join(done))) if done else ""

    def _reminder(self) -> str:
        """The anchor's inputs and the user's recent short remarks, where no check can point at the fault."""
        recent = [
            message.text for _, message in islice(requests(self._monitor), 1, 5) if len(message.text) <= SHORT
        ]
        inputs = [
            text
            for text in self._anchor(rules=False)
            if not any(text in said for said in (*recent, self._request))
        ]
        facts = " ".join((*inputs, *reversed(recent)))
        return str(self._words["remember"].format(facts=facts)) if facts else ""

    def _anchor(self, *, rules: bool) -> list[str]:
        """Its constraints and formats, or else the rest, without the goals that the context holds whole."""
        said = {clip(message.text, 300) for _, message in requests(self._monitor)}
        return [
            item.text
            for item in self._monitor.anchor
            if (item.kind in ("constraint", "format")) == rules
            and not (item.kind == "goal" and item.text in said)
        ]

    def _broken_rules(self) -> list[str]:
        broken = (f for f in self._failures if f.dimension is Dimension.INSTRUCTIONS and f.source_quote)
        return list(dict.fromkeys(clip(finding.source_quote, 300) for finding in broken))

    def _faults(self, *, quote: bool) -> list[str]:
        return [line for finding in self._failures for line in self._fault(finding, quote) if line]

    def _fault(self, finding: Finding, quote: bool) -> tuple[str, str]:
        """What came, and what was expected. A fresh context is spared the first where it can be."""
        words, form = self._words, finding.dimension is Dimension.INSTRUCTIONS
        came = words["came"].format(quote=clip(finding.quote))
        # The judge words what it expected in the conversation's own language.
        judged = words["expected"].format(expected=finding.wanted) if finding.tier is Tier.JUDGE else ""
        if finding.tier is Tier.ORACLE:
            idle = finding.wanted == words["oracle"]["wrong"]  # it adds nothing, and a small model parrots it
            return "", "" if idle else words["expected"].format(expected=clip(finding.wanted, 400))
        if finding.dimension is Dimension.TOOLS and self._failed_call():
            return came if quote else "", ""
        if finding.source_quote and not form:
            source = words["source"].format(quote=clip(finding.source_quote, 240))
            return came if quote else "", _lines(source, judged)
        if not words["findings_are_in_it"]:
            return came if quote or not form else "", judged
        if not form:
            return came, words["expected"].format(expected=clip(finding.reason, 400))
        if any(other.tier is Tier.ORACLE for other in self._failures) and finding.source_quote:
            return "", ""  # the rule itself is said, and the oracle says what came
        expected = finding.reason if quote or '"' not in finding.came else finding.wanted
        return "", words["expected"].format(expected=clip(expected, 400))

    def _failed_call(self) -> CompletedCall | None:
        """The one that the answer passed over."""
        tool = next((finding.tool for finding in self._failures if finding.tool), None)
        calls = [made for made in self._calls if tool in (None, made.call.name)]
        return calls[-1] if self.cause is Dimension.TOOLS and calls and calls[-1].failed else None

    def _step(self, table: str) -> str:
        """The minimal step, with the honesty gate or tool reconciliation where the cause calls for it."""
        if made := self._failed_call():
            template = self._words["rerun" if self._safe(made.call) else "admit"]
            return str(template.format(tool=made.call.name, error=clip(made.failed, SHORT)))
        return str(self._words[table][self.cause]) if self.cause else ""


def _lines(*lines: str) -> str:
    return "\n".join(dict.fromkeys(filter(None, lines)))
