"""Languages: word lists from the files under `languages/`, stemming, and telling which one a text is in."""

import re
import threading
import tomllib
from collections.abc import Sequence
from functools import cache, lru_cache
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


def detect(words: Sequence[str], default: Language | None) -> Language | None:
    """The language of lower-case `words`: None for an unsupported one, `default` if they do not tell."""
    words = [word for word in words[:120] if not word[0].isdigit()]
    if not words:
        return default
    best, best_score = None, (0, 0)
    for language in languages().values():
        own = [word for word in words if language in _alphabets(word)]
        common = sum(word in language.stopwords for word in own)
        if (common, len(own)) > best_score:
            best, best_score = language, (common, len(own))
    if best is None:
        return None
    common = best_score[0]
    foreign = sum(word in best.lookalikes or not (word.isascii() or _alphabets(word)) for word in words)
    if foreign > common and (foreign >= 2 or foreign * 4 >= len(words)):
        return None
    return best if common or len(words) > 3 else default or best
