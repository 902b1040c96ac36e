"""The review of a system prompt: how many rules it sets, and how many of them are prohibitions."""

from sdxs.checks.analysis.instructions.compiler import compile_message, read_prompt
from sdxs.checks.analysis.instructions.directives import Sentence, read_sentences
from sdxs.checks.analysis.instructions.instruction import Instruction
from sdxs.checks.analysis.text import clip
from sdxs.protocol.record import Record

MOST_RULES = 6
_PROHIBITS = "(?:^ | [COMMA COLON STOP AND BUT MUST YOU ALWAYS]) NOT | NOT MUST | BANNED"


class PromptReview(Record):
    rules: tuple[str, ...] = ()  # each in the prompt's own words
    prohibitions: tuple[str, ...] = ()  # those of `rules` that say what not to do
    checked: tuple[str, ...] = ()  # those of `rules` that code checks on every answer
    advice: tuple[str, ...] = ()

    @property
    def summary(self) -> str:
        return f"Rules: {len(self.rules)}. Prohibitions: {len(self.prohibitions)}."


def review_prompt(text: str) -> PromptReview:
    """Count a system prompt's rules and prohibitions, and say what would leave the model more room."""
    prompt = read_prompt(text)
    read = compile_message(prompt, typed=False).rules
    compiled = [rule for rule in read if rule.kind != "unchecked" and not rule.lifts]
    orders = list(filter(_is_rule, read_sentences(prompt, typed=False)))
    rules = tuple(clip(sentence.text, 300) for sentence in orders)
    bans = tuple(clip(sentence.text, 300) for sentence in orders if sentence.phrase.find(_PROHIBITS))
    advice = []
    if len(rules) > MOST_RULES:
        advice.append(
            f"There are {len(rules)} rules. Keep the {MOST_RULES} that matter most: the rest dilute them."
        )
    if len(bans) >= 2 and len(bans) * 2 >= len(rules):
        advice.append(
            f"{len(bans)} of {len(rules)} rules are prohibitions. Say what to do instead, "
            "and put hard limits in code that returns an error."
        )
    if repeated := next((rule for at, rule in enumerate(rules) if rule in rules[:at]), None):
        advice.append(f'"{clip(repeated, 80)}" is said more than once.')
    advice += [
        f'"{clip(old.quote, 80)}" and "{clip(new.quote, 80)}" cannot both be kept.'
        for at, new in enumerate(compiled)
        for old in compiled[:at]
        if _contradict(old, new)
    ][:3]
    checked = tuple(dict.fromkeys(clip(rule.quote, 300) for rule in compiled))
    return PromptReview(rules=rules, prohibitions=bans, checked=checked, advice=tuple(advice))


def _is_rule(sentence: Sentence) -> bool:
    """Headings, and "You are a clerk", are not."""
    phrase = sentence.phrase
    if sentence.text.rstrip("*").endswith(":") or phrase.find("^YOU [^MUST NOT ALWAYS VERB ONLY ALLOW]"):
        return False
    return sentence.orders or bool(
        phrase.find("^OTHER [THE EACH ALL]") or phrase.passage.opens_with("instructions.imperative")
    )


def _contradict(one: Instruction, other: Instruction) -> bool:
    if one.kind != other.kind or one.per != other.per:
        return False
    if one.kind in ("language", "case", "format"):
        return one.subject != other.subject
    highs = [rule.high for rule in (one, other) if rule.high is not None]
    return one.subject == other.subject and any(high < max(one.low, other.low) for high in highs)
