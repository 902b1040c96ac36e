"""Phrases and verbs from the language files, compiled on first use. All of them match folded text."""

import re
from functools import cache
from typing import Literal, NamedTuple

from sdxs.checks.language import languages, stem

Form = Literal["base", "noun", "active", "passive", "past"]  # `past` is a form that serves both voices


class Verb(NamedTuple):
    kind: str
    form: Form


def _entries(name: str) -> list[str]:
    table, key = name.split(".")
    return [language[table].get(key, "") for language in languages().values() if table in language]


@cache
def wordlist(name: str) -> frozenset[str]:
    """Every language's words under `name`, which is "table.key"."""
    return frozenset(word for entry in _entries(name) for word in entry.split())


@cache
def stems(name: str) -> frozenset[str]:
    return frozenset(map(stem, wordlist(name)))


@cache
def phrases(name: str, start: str = r"(?<!\w)") -> re.Pattern[str]:
    """Every language's patterns under `name`, as whole words. A semicolon or a line break parts them."""
    by_letter: dict[str, list[str]] = {}  # branching on the first letter makes a scan five times as fast
    for entry in _entries(name):
        for pattern in filter(None, map(str.strip, re.split(r"[;\n]", entry))):
            cut = int(pattern[0].isalpha() and pattern[1:2] not in ("?", "*"))
            by_letter.setdefault(pattern[:cut], []).append(pattern[cut:])
    branches = "|".join(f"{letter}(?:{'|'.join(rests)})" for letter, rests in by_letter.items())
    return re.compile(rf"{start}(?:{branches or '(?!)'})(?!\w)")


def says(name: str, folded: str) -> bool:
    """A scan skips ahead to a class of characters, where it would try a look-behind at each one."""
    return phrases(name, r"\W").search(f" {folded}") is not None


@cache
def verbs() -> dict[str, Verb]:
    """Each form of each verb of action: a root with one of its language's endings, or an irregular form."""
    found: dict[str, Verb] = {}
    for language in languages().values():
        if "verbs" not in language:
            continue
        for kind, roots in language["verbs"].items():
            for form, endings in language["endings"].items():
                verb, tails = Verb(kind, form), endings.replace("-", "").split(" ")
                for root in roots.split():
                    if ":" not in root:
                        found |= {root + tail: verb for tail in tails}
        for kind, roots in language["verbs"].items():
            for word, _, form in (root.partition(":") for root in roots.split() if ":" in root):
                found[word] = Verb(kind, form)
    return found


@cache
def past_forms() -> frozenset[str]:
    return frozenset(word for word, verb in verbs().items() if verb.form not in ("base", "noun"))
