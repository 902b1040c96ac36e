"""Languages: word lists from the files under `languages/`, stemming, and telling which one a text is in."""

import re
import threading
import tomllib
from collections import Counter
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import chain
from pathlib import Path
from typing import Any

import Stemmer

_LONGEST_WORD = 40  # anything longer is an identifier or a hash, and is its own stem


class Language:
    """`language["tools"]` is the table of that name in the language's files."""

    def __init__(self, code: str, tables: dict[str, Any]) -> None:
        basics = tables["basics"]
        self.code = code
        self.name: str = basics["name"]
        self.letters = re.compile(f"[{basics['letters']}]+")
        self.stopwords = frozenset(basics["stopwords"].split())
        self.abbreviations = frozenset(basics["abbreviations"].split())
        self.endings = frozenset(basics["endings"].split())
        self.lookalikes = frozenset(basics["lookalikes"].split())
        self._tables = tables
        self._stemmer = Stemmer.Stemmer(basics["stemmer"], 0)
        self._lock = threading.Lock()  # a Snowball stemmer keeps its word in the object

    def __getitem__(self, table: str) -> Any:
        return self._tables[table]

    def __contains__(self, table: str) -> bool:
        return table in self._tables

    def stem(self, word: str) -> str:
        with self._lock:
            return str(self._stemmer.stemWord(word))


@cache
def languages() -> dict[str, Language]:
    """Each file names its `language`; a language may be one file, or be split over several."""
    tables: dict[str, dict[str, Any]] = {}
    for path in sorted(Path(__file__).with_name("languages").rglob("*.toml")):
        data = tomllib.loads(path.read_text(encoding="utf-8"))
        tables.setdefault(data.pop("language"), {}).update(data)
    return {code: Language(code, data) for code, data in tables.items()}


@cache
def stopwords() -> frozenset[str]:
    return frozenset().union(*(language.stopwords for language in languages().values()))


@lru_cache(maxsize=100_000)
def _alphabets(word: str) -> tuple[Language, ...]:
    plain = word.replace("'", "")
    return tuple(language for language in languages().values() if language.letters.fullmatch(plain))


@lru_cache(maxsize=100_000)
def stem(word: str) -> str:
    """The stem of a lower-case word, by the first language whose alphabet it is in."""
    fits = _alphabets(word) if len(word) <= _LONGEST_WORD else ()
    return fits[0].stem(word) if fits else word


@lru_cache(maxsize=100_000)
def _signs(word: str) -> tuple[str, ...]:
    """What a word says for and against each language."""
    if word[0].isdigit():
        return ()
    fits, signs = _alphabets(word), ["word"]
    for language in languages().values():
        own, strange = language in fits, word in language.lookalikes or not (word.isascii() or fits)
        found = {"own": own, "common": own and word in language.stopwords, "foreign": strange}
        signs += [f"{language.code} {sign}" for sign, holds in found.items() if holds]
    return tuple(signs)


def detect(words: Sequence[str], default: Language | None) -> Language | None:
    """The language of lower-case `words`: None for an unsupported one, `default` if they do not tell."""
    signs = Counter(chain.from_iterable(map(_signs, words[:120])))
    if not (total := signs["word"]):
        return default
    best = max(languages().values(), key=lambda one: (signs[f"{one.code} common"], signs[f"{one.code} own"]))
    if not signs[f"{best.code} own"]:
        return None
    common, foreign = signs[f"{best.code} common"], signs[f"{best.code} foreign"]
    if foreign > common and (foreign >= 2 or foreign * 4 >= total):
        return None
    return best if common or total > 3 else default or best
