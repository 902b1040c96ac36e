"""The review of a system prompt: how many rules it sets, and how many of them are prohibitions."""

import re
from functools import cache

from sdxs.checks.language import languages
from sdxs.checks.text import Passage, clip
from sdxs.protocol.record import Record

MOST_RULES = 6


class PromptReview(Record):
    rules: tuple[str, ...] = ()  # each in the prompt's own words
    prohibitions: tuple[str, ...] = ()  # those of `rules` that say what not to do
    checked: tuple[str, ...] = ()  # those of `rules` that code checks on every answer
    advice: tuple[str, ...] = ()

    @property
    def summary(self) -> str:
        return f"Rules: {len(self.rules)}. Prohibitions: {len(self.prohibitions)}."


@cache
def _pattern(name: str) -> re.Pattern[str]:
    return re.compile("|".join(x["review"][name] for x in languages().values() if "review" in x))


def review_prompt(text: str) -> PromptReview:
    """Count a system prompt's rules and prohibitions, and say what would leave the model more room."""
    found = [
        s for s in Passage(text).sentences if _pattern("rule").search(s.folded.lstrip("-*•#0123456789.) "))
    ]
    rules = tuple(clip(s.text, 300) for s in found)
    bans = tuple(clip(s.text, 300) for s in found if _pattern("ban").search(s.folded))
    advice = []
    if len(rules) > MOST_RULES:
        advice.append(f"There are {len(rules)} rules. Keep the {MOST_RULES} that matter most.")
    if len(bans) >= 2 and len(bans) * 2 >= len(rules):
        advice.append(f"{len(bans)} of {len(rules)} rules are prohibitions. Say what to do instead.")
    return PromptReview(rules=rules, prohibitions=bans, advice=tuple(advice))
