"""A short answer, made up to keep some instructions: a model follows an example better than a rule."""

import json
from collections.abc import Iterable, Sequence

from sdxs.checks.analysis.instructions.compiler import compile_message
from sdxs.checks.analysis.instructions.instruction import LISTS, Instruction
from sdxs.checks.analysis.instructions.measures import Measures
from sdxs.checks.analysis.instructions.verify import verify
from sdxs.checks.analysis.text import Passage

_MARKED = {"bold": "**{}**", "highlights": "*{}*", "emoji": "{} 🙂", "hashtags": "#{}"}


def example(instructions: Iterable[str], sentences: Sequence[str], question: str) -> str:
    """`sentences` in the form that the instructions ask for; empty unless it passes the check of each.

    `question` closes it, where one is wanted.
    """
    compiled = (compile_message(quote).rules for quote in instructions)
    rules = [rule for rules in compiled for rule in rules if not rule.lifts and rule.kind != "unchecked"]
    parts = _parts(rules, sentences)
    for rule in rules:
        parts[0] = _worded(rule, parts[0])
    text = _laid_out(rules, parts)
    for rule in sorted(rules, key=lambda rule: rule.kind in ("case", "wrap", "format")):
        text = _finished(rule, text, question)
    verdicts = [verify(rule, Measures(Passage(text))) for rule in rules]
    return text if verdicts and all(verdict and not verdict.wanted for verdict in verdicts) else ""


def _wanted(rule: Instruction, *subjects: str) -> bool:
    return rule.kind == "count" and rule.subject in subjects and rule.low > 0


def _parts(rules: list[Instruction], sentences: Sequence[str]) -> list[str]:
    counts = [rule.low for rule in rules if _wanted(rule, "sentences", "paragraphs", "lines")]
    counts += [max(rule.low, 2) if rule.high is None else rule.low for rule in rules if _wanted(rule, *LISTS)]
    return list(sentences[: max(counts, default=1)])


def _worded(rule: Instruction, sentence: str) -> str:
    body = sentence.removesuffix(".")
    if rule.kind == "term" and rule.low:
        return f"{body}, {rule.subject}."
    if _wanted(rule, *_MARKED):
        head, _, last = body.rpartition(" ")
        return f"{head} {_MARKED[rule.subject].format(last)}."
    return sentence


def _laid_out(rules: list[Instruction], parts: list[str]) -> str:
    if any(_wanted(rule, "numbered") for rule in rules):
        return "\n".join(f"{number}. {part}" for number, part in enumerate(parts, 1))
    if any(_wanted(rule, *LISTS) for rule in rules):
        return "\n".join(f"- {part}" for part in parts)
    return ("\n\n" if any(_wanted(rule, "paragraphs", "lines") for rule in rules) else " ").join(parts)


def _finished(rule: Instruction, text: str, question: str) -> str:
    edge = "" if rule.bans else rule.phrase or question * (rule.subject == "questions")
    if rule.kind == "opening" and edge:
        return f"{edge} {text}"
    if rule.kind == "ending" and edge:
        return f"{text} {edge}"
    if _wanted(rule, "headings"):
        return f"# {text.split()[0]}\n{text}"
    if rule.kind == "case":
        return text.upper() if rule.subject == "upper" else text.lower()
    if rule.kind == "wrap":
        return f'"{text}"'
    if rule.kind == "format" and rule.subject == "json" and len(rule.terms) < 2:
        return json.dumps(dict.fromkeys(rule.terms or ["answer"], text), ensure_ascii=False)
    return text
