"""Joins the instructions that are spread over several sentences."""

import re
from dataclasses import replace

from sdxs.checks.analysis.instructions import forms
from sdxs.checks.analysis.instructions.directives import Sentence
from sdxs.checks.analysis.instructions.instruction import LENGTHS, Instruction

_OWN_TASK = "^[MUST NTH]* (?:[TELL GIVE TRANSLATE FEATURE] | WRITE [^IT OURS IN BOUND TO])"
_DIVIDED = ("paragraphs", "sections", "versions", "items")


def with_fields(rules: list[Instruction], sentences: list[Sentence]) -> list[Instruction]:
    """A format or a table, with the fields named in its sentence or in the next that names any."""

    def fields(rule: Instruction, reach: int) -> tuple[str, ...]:
        own = next(at for at, sentence in enumerate(sentences) if sentence.text == rule.quote)
        later = [s for s in sentences[own + 1 : own + 1 + reach] if s.phrase.find("[KEYS SAMPLE]")]
        return next(filter(None, (forms.read_fields(s.phrase) for s in [sentences[own], *later[:1]])), ())

    return [
        replace(rule, terms=fields(rule, 3 if rule.kind == "format" else 0))
        if not rule.lifts and (rule.kind == "format" or (rule.subject == "tables" and rule.low))
        else rule
        for rule in rules
    ]


def join_request(rules: list[Instruction], sentences: list[Sentence], text: str) -> list[Instruction]:
    """What only the whole of a user's request shows."""
    orders = [sentence for sentence in sentences if sentence.orders]
    rules = _divided(_doubt_lengths(rules, orders), sentences, text)
    if echo := next((s for s in orders if s.phrase.find("(?<!NOT) REPEAT .{0,5} REQUEST")), None):
        cut = next(s.start for s in sentences if s.phrase.find("REPEAT"))
        rest = text[echo.start :]
        request = (
            text[:cut].strip() or re.split(r"\n\s*\n" if "\n\n" in rest else r"\n", rest, maxsplit=1)[-1]
        )
        if echo.text not in request:
            rules = [rule for rule in rules if rule.kind != "unchecked"]
            rules.append(Instruction("echo", terms=(request.strip(),), quote=echo.text))
    return rules


def _doubt_lengths(rules: list[Instruction], orders: list[Sentence]) -> list[Instruction]:
    """Among several things asked for, "in one sentence" limits only its own."""
    limits = [rule for rule in rules if rule.subject in LENGTHS and rule.high and not rule.addressed]
    tasks = [s.text for s in orders if limits for clause in s.clauses() if clause.find(_OWN_TASK)]
    return [replace(r, sure=False) if tasks[1:] and r in limits and r.quote in tasks else r for r in rules]


def _divided(rules: list[Instruction], sentences: list[Sentence], text: str) -> list[Instruction]:
    """A number of parts, and the divider between them."""
    dividers = [value for sentence in sentences for value in sentence.phrase.values("DIVIDER")]
    cue = "SEPARATE"
    if dividers and dividers[0].startswith("*"):  # dashes often just fence a pasted text
        cue += "| [IN OTHER UNIT] OPEN? DIVIDER | FORM .{0,3} COLON $"
    asks = next((s for s in sentences if s.orders and s.phrase.find(cue)), None)
    if not (asks and dividers):
        return rules
    dividers = asks.phrase.values("DIVIDER") + dividers
    parts = [rule for rule in rules if rule.kind == "count" and not rule.per and rule.subject in _DIVIDED]
    shown = text.split("\n").count(dividers[0])
    base = parts[0] if parts else Instruction("count", low=max(shown, 1) + 1, quote=asks.text)
    others = [
        rule for rule in rules if rule not in parts and (rule.kind, rule.quote) != ("unchecked", asks.text)
    ]
    return [*others, replace(base, subject="parts", terms=(dividers[0],), sure=asks.sure)]
