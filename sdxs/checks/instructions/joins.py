"""Instructions that are spread over several sentences."""

import re
from dataclasses import replace

from sdxs.checks.instructions import amounts, forms
from sdxs.checks.instructions.directives import Sentence
from sdxs.checks.instructions.rules import LENGTHS, Rule

_OWN_TASK = "^[MUST NTH]* (?:[TELL GIVE TRANSLATE FEATURE] | WRITE [^IT OURS IN BOUND TO])"
_DIVIDED = ("paragraphs", "sections", "versions", "items")
_NUMBERED_LABEL = re.compile(r"(?<!\w)([^\W\d]{3,20}) [XХ](?!\w)")


def with_fields(rules: list[Rule], sentences: list[Sentence]) -> list[Rule]:
    """A format or a table, with the fields named in its sentence or in the next that names any."""

    def fields(rule: Rule, reach: int) -> tuple[str, ...]:
        own = next(at for at, sentence in enumerate(sentences) if sentence.text == rule.quote)
        later = [s for s in sentences[own + 1 : own + 1 + reach] if s.phrase.find("[KEYS SAMPLE]")]
        return next(filter(None, (forms.read_fields(s.phrase) for s in [sentences[own], *later[:1]])), ())

    return [
        replace(rule, terms=fields(rule, 3 if rule.kind == "format" else 0))
        if not rule.lifts and (rule.kind == "format" or (rule.subject == "tables" and rule.low))
        else rule
        for rule in rules
    ]


def join_request(rules: list[Rule], sentences: list[Sentence], text: str) -> list[Rule]:
    """What only the whole of a user's request shows."""
    orders = [sentence for sentence in sentences if sentence.orders]
    rules = _divided(_labelled(_doubt_lengths(rules, orders), sentences), sentences, text)
    rules += _such_words(orders)
    if echo := next((s for s in orders if s.phrase.find("(?<!NOT) REPEAT .{0,5} REQUEST")), None):
        cut = next(s.start for s in sentences if s.phrase.find("REPEAT"))
        rest = text[echo.start :]
        request = (
            text[:cut].strip() or re.split(r"\n\s*\n" if "\n\n" in rest else r"\n", rest, maxsplit=1)[-1]
        )
        if echo.text not in request:
            rules = [rule for rule in rules if rule.kind != "unchecked"]
            rules.append(Rule("echo", terms=(request.strip(),), quote=echo.text))
    return rules


def _doubt_lengths(rules: list[Rule], orders: list[Sentence]) -> list[Rule]:
    """Among several things asked for, "in one sentence" limits only its own."""
    limits = [rule for rule in rules if rule.subject in LENGTHS and rule.high and not rule.addressed]
    tasks = [s.text for s in orders if limits for clause in s.clauses() if clause.find(_OWN_TASK)]
    return [replace(r, sure=False) if tasks[1:] and r in limits and r.quote in tasks else r for r in rules]


def _parts(rules: list[Rule]) -> list[Rule]:
    return [rule for rule in rules if rule.kind == "count" and not rule.per and rule.subject in _DIVIDED]


def _labelled(rules: list[Rule], sentences: list[Sentence]) -> list[Rule]:
    """Mark each part as "Part X"."""
    for sentence in sentences:
        label = _NUMBERED_LABEL.search(sentence.text)
        if label and sentence.phrase.find("EACH") and sentence.phrase.find("[START STARTING UNIT]"):
            least = max([1, *(part.low for part in _parts(rules))])
            rules = [rule for rule in rules if label[0] not in (rule.subject, *rule.terms)]
            return [*rules, Rule("count", "labels", (label[1],), low=least, quote=sentence.text)]
    return rules


def _divided(rules: list[Rule], sentences: list[Sentence], text: str) -> list[Rule]:
    """A number of parts, and the divider between them."""
    dividers = [value for sentence in sentences for value in sentence.phrase.values("DIVIDER")]
    cue = "SEPARATE"
    if dividers and dividers[0].startswith("*"):  # dashes often just fence a pasted text
        cue += "| [IN OTHER UNIT] OPEN? DIVIDER | FORM .{0,3} COLON $"
    asks = next((s for s in sentences if s.orders and s.phrase.find(cue)), None)
    if not asks:
        return rules
    tokens = asks.phrase.tokens
    named = [
        tokens[m.start()]
        for m in asks.phrase.find_all("NUM FEATURE")
        if tokens[m.end() - 1].value == "asterisks"
    ]
    dividers = asks.phrase.values("DIVIDER") + dividers + ["*" * min(int(size.value), 20) for size in named]
    if not dividers or len(dividers[0]) < 3:
        return rules
    parts = _parts(rules)
    shown = text.split("\n").count(dividers[0])
    base = parts[0] if parts else Rule("count", low=max(shown, 1) + 1, quote=asks.text)
    others = [
        rule for rule in rules if rule not in parts and (rule.kind, rule.quote) != ("unchecked", asks.text)
    ]
    return [*others, replace(base, subject="parts", terms=(dividers[0],), sure=asks.sure)]


def _such_words(orders: list[Sentence]) -> list[Rule]:
    """Put some words in capitals; use at most five such words."""
    found, capitals = [], False
    for sentence in orders:
        if not capitals and not sentence.phrase.find("[UPPER CAPS]"):
            continue
        for clause in sentence.clauses():
            amount = (
                clause.find(f"(?=[BOUND]){amounts.AMOUNT}") if capitals and clause.find("THESE") else None
            )
            if amount and not clause.leads("UNIT", amount.end()):
                found.append(
                    amounts.bounds(clause, *amount.span(), Rule("count", "capitals", quote=sentence.text))
                )
            capitals = bool(clause.find("UNIT .{0,3} [UPPER CAPS] | [UPPER CAPS] UNIT"))
    return found
