"""Words that exclude each other, such as "before" and "after", in any of the languages."""

import re
from functools import cache

from sdxs.checks.language import languages
from sdxs.checks.quantities.lexicon import any_of

Sides = dict[str, dict[int, re.Match[str]]]  # by group, then by side: where it first stands


@cache
def _table() -> tuple[re.Pattern[str], dict[str, list[tuple[str, int]]]]:
    table: dict[str, list[tuple[str, int]]] = {}
    for language in languages().values():
        for group, listings in language["contrasts"].items() if "contrasts" in language else ():
            for side, listing in enumerate(listings):
                for phrase in filter(None, map(str.strip, listing.split(","))):
                    table.setdefault(phrase, []).append((group, side))
    body = any_of(table).replace(r"\*", r"[^\W_]{0,4}")
    return re.compile(rf"(?<![^\W_]){body}(?![^\W_])"), table


def sides(folded: str) -> Sides:
    pattern, table = _table()
    found: Sides = {}
    for match in pattern.finditer(folded):
        word = match[0]
        spellings = (word, *(word[: len(word) - cut] + "*" for cut in range(5)))
        for group, side in next((table[key] for key in spellings if key in table), ()):
            found.setdefault(group, {}).setdefault(side, match)
    return found


def opposed(given: Sides, said: Sides) -> list[tuple[str, re.Match[str], re.Match[str]]]:
    """Each group of which the texts take one side each, and not the same one, with their two words."""
    return [
        (group, next(iter(given[group].values())), next(iter(taken.values())))
        for group, taken in said.items()
        if len(taken) == len(given.get(group, ())) == 1 and taken.keys() != given[group].keys()
    ]
