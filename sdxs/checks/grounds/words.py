"""The languages' cue phrases and word lists, compiled once."""

from collections.abc import Sequence
from functools import cache, lru_cache

from sdxs.checks.language import languages, stem

Cue = tuple[str, int]  # its kind, and the place of its first word
_Phrase = tuple[str, tuple[str, ...]]  # its kind, and its words after the first


@cache
def listed(name: str) -> frozenset[str]:
    """A word list of all languages together."""
    tables = (language["grounds"] for language in languages().values() if "grounds" in language)
    return frozenset(word for table in tables for word in table["words"].get(name, "").split())


@cache
def filler() -> frozenset[str]:
    return frozenset(map(stem, listed("filler")))


@cache
def _phrases() -> dict[str, list[_Phrase]]:
    by_first: dict[str, list[_Phrase]] = {}
    for language in languages().values():
        for kind, phrases in language["grounds"]["cues"].items() if "grounds" in language else ():
            for first, *rest in map(str.split, phrases.split(",")):
                by_first.setdefault(first, []).append((kind, tuple(rest)))
    return by_first


@lru_cache(maxsize=50_000)
def _opened_by(word: str) -> dict[str, list[_Phrase]]:
    """The phrases that start with `word`, by the first two letters of their second word."""
    keys = [word, *(word[:size] + "*" for size in range(3, min(len(word), 20) + 1))]
    found: dict[str, list[_Phrase]] = {}
    for key in keys:
        for kind, rest in _phrases().get(key, ()):
            found.setdefault(rest[0][:2] if rest else "", []).append((kind, rest))
    return found


def find_cues(words: Sequence[str]) -> list[Cue]:
    found = []
    for at, opened in enumerate(map(_opened_by, words)):
        if not opened:
            continue
        if "" in opened:
            found += [(kind, at) for kind, _ in opened[""]]
        for kind, rest in opened.get(words[at + 1][:2], ()) if at + 1 < len(words) else ():
            following = words[at + 1 : at + 1 + len(rest)]
            if len(following) == len(rest) and all(map(_fits, rest, following)):
                found.append((kind, at))
    return found


def cues(words: Sequence[str]) -> set[str]:
    return {kind for kind, _ in find_cues(words)}


def _fits(pattern: str, word: str) -> bool:
    return word == pattern or (pattern[-1] == "*" and word.startswith(pattern[:-1]))
