"""Holds an answer that was cut short to what no ending could mend."""

import json
import re
from dataclasses import replace

from pydantic_core import from_json

from sdxs.checks.analysis.instructions.formats import plain
from sdxs.checks.analysis.instructions.instruction import Instruction
from sdxs.checks.analysis.instructions.measures import Measures
from sdxs.checks.analysis.instructions.verify import Compliance, verify

_LAST_WORD = re.compile(r"\w{1,60}\Z")
_FENCE = re.compile(r"\A\s*```\w{0,20}\s*")
_OPENERS = {"json": '{["', "xml": "<"}


def verify_cut(rule: Instruction, answer: Measures, tolerance: float = 0.0) -> Compliance | None:
    """The rule's verdict if it is already broken for good, and otherwise None."""
    whole_words = Measures(answer.passage.with_text(_LAST_WORD.sub("", answer.text)))
    if rule.kind == "format":
        verdict = _format(rule, answer.text)
    elif rule.kind == "wrap":
        verdict = None if answer.text.lstrip()[0] in '"“«„' else verify(rule, answer)
    elif rule.kind in ("count", "term", "letter"):
        ceiling = rule.high is not None and rule.subject != "postscripts"
        verdict = verify(replace(rule, low=0), whole_words, tolerance) if ceiling else None
    else:
        verdict = verify(rule, whole_words) if _is_settled(rule, whole_words.text) else None
    return verdict if verdict and verdict.wanted else None


def _is_settled(rule: Instruction, text: str) -> bool:
    """Whether the part that was written is enough to break the rule."""
    longest = max((len(plain(term)) for term in rule.terms), default=0)
    if rule.kind in ("opening", "echo") or (rule.kind == "choice" and rule.strict):
        return len(plain(text)) > longest and not (rule.per or rule.subject)
    return rule.kind in ("case", "only") or (rule.kind == "language" and rule.strict)


def _format(rule: Instruction, text: str) -> Compliance | None:
    """Where nothing but JSON or XML may come, the start must be the start of that."""
    name, body = rule.subject.upper(), _FENCE.sub("", text).strip()
    if not (rule.strict and body):
        return None
    opens = body[0] in _OPENERS.get(rule.subject, body)
    mendable = opens and (rule.subject != "json" or _starts_json(body, has_fields=bool(rule.terms)))
    return None if mendable else Compliance(f"{name} was asked for", f"the answer is not {name}")


def _starts_json(text: str, *, has_fields: bool) -> bool:
    """Whether some ending makes one JSON value of it."""
    try:
        _, end = json.JSONDecoder().raw_decode(text)
    except (ValueError, RecursionError):
        end = len(text)
    try:
        value = from_json(text, allow_partial="trailing-strings")  # it passes over what follows a value
    except ValueError:
        return False
    return not text[end:].strip("`\r\n\t ") and not (has_fields and isinstance(value, str))
