"""An instruction said again as one plain demand, which a model follows more often than a loose wording."""

from sdxs.checks.analysis.instructions.compiler import compile_message
from sdxs.checks.analysis.instructions.instruction import Instruction
from sdxs.checks.analysis.instructions.verify import amount, unit_name


def demand(quote: str) -> str:
    """In English; empty unless the words compile to one rule and no task."""
    compiled = compile_message(quote)
    if len(compiled.rules) != 1 or compiled.has_task:
        return ""
    [rule] = compiled.rules
    plain = rule.sure and not (rule.lifts or rule.per or rule.nth)
    return f"Your {wanted}" if plain and (wanted := _wanted(rule)) else ""


def _wanted(rule: Instruction) -> str:
    term = rule.phrase
    if rule.kind == "count" and not rule.terms:
        if rule.bans:
            return f"response must not contain any {unit_name(rule.subject)}."
        counted = rule.high is not None or rule.low > 1
        return f"response must have {amount(rule, unit_name(rule.subject))}." if counted else ""
    if rule.kind == "term" and not rule.terms and (rule.bans or (rule.low, rule.high) == (1, None)):
        return f'response must {"not " * rule.bans}include the keyword "{rule.subject}".'
    if rule.kind in ("opening", "ending") and term and not rule.bans:
        return f'response must {"start" if rule.kind == "opening" else "end"} with the exact phrase "{term}"'
    if rule.kind == "case":
        letters = "ALL CAPITAL LETTERS" if rule.subject == "upper" else "lowercase letters"
        return f"entire response must be in {letters}."
    if rule.kind == "format" and rule.subject == "json" and rule.terms and rule.strict:
        fields = ", ".join(f'"{name}": ...' for name in rule.terms)
        return f"entire response must be in JSON, like this: {{{fields}}}"
    return ""
