"""All that a rule's author needs: the `@rule` decorator, the answer, and the session before it."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal, get_args

from sdxs.checks.analysis.text import Passage, Span, Turn, clip, find_words
from sdxs.checks.state import SessionState
from sdxs.checks.state.runs import Run
from sdxs.errors import InputError
from sdxs.protocol.results import Claim, Finding
from sdxs.protocol.terms import Level, Trigger

__all__ = ["Answer", "Fault", "Outcomes", "Rule", "SessionState", "rule"]

Status = Literal["proven", "trial"]
When = Literal["answer", "result", "reaction"]
Quote = str | re.Match[str] | Passage | Run
_LONGEST_QUOTE = 400


@dataclass(frozen=True)
class Fault:
    """What a rule found. The fields are those of `Finding`, which it becomes under the rule's name."""

    level: Level
    quote: str
    span: Span | None
    wanted: str
    came: str = ""
    source: int | None = None
    evidence: str = ""
    source_quote: str | None = None  # None where `evidence` is verbatim
    trigger: Trigger | None = None
    tool: str | None = None
    oracle: str = ""

    def finding(self, trigger: Trigger, **more: object) -> Finding:
        quoted = self.evidence if self.source_quote is None else self.source_quote
        parts = {"evidence": clip(self.evidence), "source_quote": quoted, "trigger": self.trigger or trigger}
        return Finding.model_validate(vars(self) | parts | more)


@dataclass(frozen=True)
class Unchecked:
    reason: str
    quote: str = ""
    source: int | None = None


class Checked:
    """Something in the answer was compared with something."""


Outcomes = Iterable[Fault | Unchecked | Checked | Claim]


class Answer(Turn):
    """The assistant's message: its `text`, `sentences`, `language` and `message.tool_calls`."""

    def fail(self, quote: Quote, wanted: str, **parts: object) -> Fault:
        """Reports a fault at `quote`: words of the answer or of one of its calls, or a match in them.

        `wanted` says in a few words what should have been. `parts` may give what `came` instead, the index
        of the `source` message, and the `evidence` in that message.
        """
        return self.fault(Level.FAIL, quote, wanted, **parts)

    def warn(self, quote: Quote, wanted: str, **parts: object) -> Fault:
        """The same as `fail`, for what is only suspicious."""
        return self.fault(Level.WARN, quote, wanted, **parts)

    def checked(self) -> Checked:
        """Says that the rule had something to compare, so that its light is green unless it found a fault."""
        return Checked()

    def unchecked(self, reason: str, quote: str = "", source: int | None = None) -> Unchecked:
        """Says that the rule applies and could not be checked."""
        return Unchecked(reason, quote, source)

    def fault(self, level: Level, quote: Quote, wanted: str, **parts: object) -> Fault:
        text, start, tool = self._place(quote)
        text = text[:_LONGEST_QUOTE]
        span = None if start is None else (start, start + len(text))
        return Fault(level, text, span, wanted, **{"tool": tool} | parts)  # type: ignore[arg-type]

    def _place(self, quote: Quote) -> tuple[str, int | None, str | None]:
        """The words as they are written, and where they start in the text or else which tool got them."""
        if isinstance(quote, Passage):
            return quote.text, quote.start, None
        if isinstance(quote, Run):
            call = quote.call
            return call.arguments if call.arguments.strip("{} ") else call.name, None, call.name
        if isinstance(quote, re.Match) and quote.string in (self.text, self.folded, self.prose):
            return self.text[slice(*quote.span())], quote.start(), None
        words = quote[0] if isinstance(quote, re.Match) else quote
        if span := find_words(words, self.text):
            return self.text[slice(*span)], span[0], None
        for call in self.message.tool_calls:
            if words and (words in call.arguments or words == call.name):
                return words, None, call.name
        return self.text, 0, None  # a fault of omission is in the whole answer


Check = Callable[[Answer, SessionState], Outcomes | None]


@dataclass(frozen=True)
class Rule:
    """A named check of one answer. `@rule` makes one."""

    id: str
    trigger: Trigger
    title: str
    check: Check
    version: int = 1
    status: Status = "proven"
    when: When = "answer"


def rule(
    id: str, *, trigger: str, title: str, version: int = 1, status: Status = "proven", when: When = "answer"
) -> Callable[[Check], Rule]:
    """Turns a function of `(answer, session)` that yields faults into a rule.

    A rule on `trial` gives only WARN until a profile promotes it. Raise `version` when its verdicts change.
    It runs `when` the answer comes, when the `result` of one of its calls does, or on the user's `reaction`.
    """
    if not isinstance(id, str) or not re.fullmatch(r"[\w.-]{1,80}", id):
        raise InputError(f"a rule's id is letters, digits and dots, such as 'acme.phone', not {id!r}")
    choices = {"trigger": tuple(Trigger), "status": get_args(Status), "when": get_args(When)}
    for (name, allowed), value in zip(choices.items(), (trigger, status, when), strict=True):
        if value not in allowed:
            raise InputError(f"rule {id}: {name}={value!r} is not one of {', '.join(allowed)}")
    return lambda check: Rule(id, Trigger(trigger), title, check, version, status, when)
