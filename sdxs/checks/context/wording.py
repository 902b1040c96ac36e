"""The phrases that the context checks listen for, from every language's files."""

import re
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import Any

from sdxs.checks.language import languages, stem, stopwords
from sdxs.checks.quantities.lexicon import any_of
from sdxs.checks.text import WORD

_WORD_START = r"(?<![^\W_])"
_TABLES = ("context", "context_rules", "context_people")


@cache
def sections(key: str) -> list[Any]:
    """The entry of that name from each of the languages' context tables that has one."""
    tables = [language[name] for language in languages().values() for name in _TABLES if name in language]
    return [table[key] for table in tables if key in table]


def phrases(listing: str) -> list[str]:
    return [" ".join(phrase.split()) for phrase in listing.split(",") if phrase.strip()]


def pattern(items: Iterable[str]) -> re.Pattern[str]:
    """Any of the phrases as whole words, in folded text. A star stands for any ending."""
    return re.compile(_WORD_START + any_of(items).replace(r"\*", r"[^\W_]{0,12}") + r"(?![^\W_]|'[^\Ws])")


@cache
def cue(name: str) -> re.Pattern[str]:
    return pattern(phrase for cues in sections("cues") for phrase in phrases(cues.get(name, "")))


@cache
def any_cue(*names: str) -> re.Pattern[str]:
    """Several cues in one pass, to spare a sentence that has none of them a pass for each."""
    listings = (cues.get(name, "") for cues in sections("cues") for name in names)
    return pattern(phrases(",".join(listings)))


def says(name: str, folded: str) -> bool:
    return _after_a_gap(name).search(f" {folded}") is not None


@cache
def _after_a_gap(name: str) -> re.Pattern[str]:
    """A scan skips ahead to a class of characters, where it would try a look-behind at each one."""
    return re.compile(r"[\W_]" + cue(name).pattern.removeprefix(_WORD_START))


def wants_retelling(folded: str) -> bool:
    """Whether a request is for what was given to be passed on, as against being advised on or changed."""
    return says("retell", folded) and not says("ask_change", folded) and not says("compare", folded)


def ends_with(name: str, folded: str, stop: int | None = None, gap: int = 0) -> bool:
    """Whether the cue stands before `stop` (or the end), in its clause and at most `gap` words away."""
    stop = len(folded) if stop is None else stop
    for match in cue(name).finditer(folded, max(0, stop - 30 - 15 * gap), stop):
        between = folded[match.end() : stop]
        if len(WORD.findall(between)) <= gap and not any(mark in between for mark in ",.;\n"):
            return True
    return False


@cache
def _synonyms() -> dict[str, str]:
    groups = [group.split() for listed in sections("synonyms") for group in listed]
    return {stem(word): stem(group[0]) for group in groups for word in group}


@lru_cache(maxsize=50_000)
def term(word: str) -> str:
    """The stem of a word that can name a subject; empty for any other."""
    word = word.removesuffix("'s")
    if word in stopwords() or word[0].isdigit() or cue("filler").fullmatch(word):
        return ""
    return _synonyms().get(stem(word), stem(word))


def terms(folded: str) -> list[str]:
    return list(filter(None, map(term, WORD.findall(folded))))


def topic(root: str) -> str:
    """A stem cut short, so that "weigh" meets "weight". Inflected languages vary sooner."""
    return root[: 5 if root.isascii() else 4]


def topics(folded: str) -> list[str]:

    return [topic(found) for found in terms(folded)]


@cache
def counted(key: str) -> tuple[re.Pattern[str], dict[str, int]]:
    """The phrases of a list such as the weekdays, and the place of each in it."""
    days = {name: n for week in sections(key) for n, names in enumerate(week) for name in phrases(names)}
    return pattern(days), days
