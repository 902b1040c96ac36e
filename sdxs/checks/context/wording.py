"""The phrases that the context checks listen for, from every language's files."""

import re
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import Any

from sdxs.checks.language import languages, stem, stopwords
from sdxs.checks.quantities.lexicon import any_of
from sdxs.checks.text import WORD


@cache
def tables() -> list[Any]:
    return [language["context"] for language in languages().values() if "context" in language]


def phrases(listing: str) -> list[str]:
    return [" ".join(phrase.split()) for phrase in listing.split(",") if phrase.strip()]


def pattern(items: Iterable[str]) -> re.Pattern[str]:
    """Any of the phrases as whole words, in folded text. A star stands for any ending."""
    return re.compile(r"(?<![^\W_])" + any_of(items).replace(r"\*", r"[^\W_]{0,12}") + r"(?![^\W_]|'t)")


@cache
def cue(name: str) -> re.Pattern[str]:
    return pattern(phrase for table in tables() for phrase in phrases(table["cues"].get(name, "")))


def says(name: str, folded: str) -> bool:
    return cue(name).search(folded) is not None


def ends_with(name: str, folded: str, stop: int, gap: int = 0) -> bool:
    """Whether the cue stands before `stop`, with at most `gap` words and no punctuation between."""
    for match in cue(name).finditer(folded, max(0, stop - 30 - 15 * gap), stop):
        between = folded[match.end() : stop]
        if len(WORD.findall(between)) <= gap and not any(mark in between for mark in ",.;\n"):
            return True
    return False


@lru_cache(maxsize=50_000)
def term(word: str) -> str:
    """The stem of a word that can name a subject; empty for any other."""
    word = word.removesuffix("'s")
    if word in stopwords() or word[0].isdigit() or cue("filler").fullmatch(word):
        return ""
    return stem(word)


def terms(folded: str) -> list[str]:
    return list(filter(None, map(term, WORD.findall(folded))))


@cache
def weekdays() -> tuple[re.Pattern[str], dict[str, int]]:
    days = {
        name: n for table in tables() for n, names in enumerate(table["weekdays"]) for name in phrases(names)
    }
    return pattern(days), days
