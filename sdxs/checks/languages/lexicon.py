"""The lists and stemmers with which one message is read.

That is one language for each alphabet: the message's own, and for stray words in another alphabet its usual
language, as for English terms in a Russian sentence. So two languages that share an alphabet never meet.
"""

import re
import threading
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache, lru_cache

import Stemmer

from sdxs.checks.languages.files import ENGLISH, entries, installed, is_regex

_USUAL = (ENGLISH, "ru")
_LONGEST_WORD = 40  # anything longer is an identifier or a hash, and is its own stem
Meaning = tuple[str, str]  # the table and the key under which a phrase is listed


def any_of(words: Iterable[str]) -> str:
    """A pattern for any of `words`, longest first, factored by prefix so that a miss costs one letter."""
    branches: dict[str, list[str]] = {}
    for word in sorted(set(words)):
        branches.setdefault(word[:1], []).append(word[1:])
    optional = branches.pop("", None) is not None
    parts = [re.escape(first) + any_of(rests) for first, rests in branches.items()]
    if not parts:
        return "" if optional else "(?!)"
    return parts[0] if len(parts) == 1 and not optional else f"(?:{'|'.join(parts)}){'?' * optional}"


@cache
def alphabet(code: str) -> re.Pattern[str]:
    """Matches a lower-case word that is all in the language's letters."""
    return re.compile(f"[{installed()[code]['basics.letters']}']+")


class Lexicon:
    """A list is named by its dotted key, such as "tools.passes". All lists match folded text."""

    def __init__(self, codes: tuple[str, ...]) -> None:
        self.codes = codes
        self._values = [installed()[code] for code in codes]
        self._stemmers = [(alphabet(c), Stemmer.Stemmer(installed()[c]["basics.stemmer"], 0)) for c in codes]
        self._lock = threading.Lock()  # a Snowball stemmer keeps its word in the object
        self.stem = lru_cache(maxsize=100_000)(self._stem)
        self.words = cache(lambda name: frozenset(self.entries(name)))
        self.stems = cache(lambda name: frozenset(map(self.stem, self.words(name))))
        self.table, self.pattern, self.index = cache(self._table), cache(self._pattern), cache(self._index)
        self._scanner = cache(lambda name: re.compile(rf"\W{self._alternatives(name, start='(?<=^ )')}"))
        self.stopwords = self.words("basics.stopwords")

    def entries(self, name: str) -> list[str]:
        if name not in installed()[ENGLISH] and not any(name in values for values in self._values):
            raise KeyError(f"no language has the list {name}")
        return [entry for values in self._values for entry in entries(values.get(name, ""))]

    def says(self, name: str, folded: str) -> bool:
        """Whether the text has an entry. A scan skips to a gap, where a look-behind would try each place."""
        return self._scanner(name).search(f" {folded}") is not None

    def _stem(self, word: str) -> str:
        for letters, stemmer in self._stemmers if len(word) <= _LONGEST_WORD else ():
            if letters.fullmatch(word):
                with self._lock:
                    return str(stemmer.stemWord(word))
        return word

    def _keys(self, table: str) -> list[str]:
        names = dict.fromkeys(name for values in self._values for name in values)
        return [name[len(table) + 1 :] for name in names if name.startswith(f"{table}.")]

    def _table(self, table: str) -> dict[str, str]:
        """Each entry of a table with the key that it stands under: "kilo" with "kg"."""
        return {entry: key for key in self._keys(table) for entry in self.entries(f"{table}.{key}")}

    def _pattern(self, name: str) -> re.Pattern[str]:
        """Matches any entry of the list, as whole words."""
        return re.compile(rf"(?<!\w){self._alternatives(name)}")

    def _alternatives(self, name: str, start: str = "^") -> str:
        listed = self.entries(name)
        by_letter: dict[str, list[str]] = {}  # branching on the first letter makes a scan five times as fast
        for regex in filter(is_regex, listed):
            cut = int(regex[0].isalpha() and regex[1:2] not in ("?", "*"))
            by_letter.setdefault(regex[:cut], []).append(re.sub(r"^\^", start, regex[cut:]))
        branches = [f"{letter}(?:{'|'.join(rests)})" for letter, rests in by_letter.items()]
        plain = any_of(entry for entry in listed if not is_regex(entry)).replace(r"\*", r"\w{0,16}")
        return rf"(?:{'|'.join((*branches, plain))})(?!\w)"

    def _index(self, *tables: str) -> "PhraseIndex":
        """All the lists of these tables at once. They may hold no regular expressions."""
        index = PhraseIndex()
        for table in tables:
            for key in self._keys(table):
                for entry in self.entries(f"{table}.{key}"):
                    index.add(entry.split(), (table, key))
        return index


@dataclass(slots=True)
class _Node:
    after: dict[str, "_Node"] = field(default_factory=dict)
    meanings: list[Meaning] = field(default_factory=list)


class PhraseIndex:
    """Finds the listed phrases that begin at a word, in one step however many lists there are."""

    def __init__(self) -> None:
        self._root, self._known = _Node(), set[str]()
        self.spellings = lru_cache(maxsize=50_000)(self._spellings)

    def add(self, words: list[str], meaning: Meaning) -> None:
        node = self._root
        for word in words:
            node = node.after.setdefault(word, _Node())
        node.meanings.append(meaning)
        self._known.update(words)

    def _spellings(self, word: str) -> tuple[str, ...]:
        """The listed spellings that fit a word, the closest first."""
        beginnings = (word[:size] + "*" for size in range(min(len(word), 20), 2, -1))
        return tuple(spelling for spelling in (word, *beginnings) if spelling in self._known)

    def at(self, spellings: Sequence[tuple[str, ...]], start: int) -> list[tuple[int, list[Meaning]]]:
        """Where each phrase that begins at `start` ends, and its meanings; the shortest first."""
        found, nodes = [], [self._root]
        for place in range(start, len(spellings)):
            nodes = [node.after[key] for node in nodes for key in spellings[place] if key in node.after]
            if not nodes:
                break
            found += [(place + 1, node.meanings) for node in nodes if node.meanings]
        return found


_shared = cache(Lexicon)


@cache
def lexicon_for(code: str = ENGLISH) -> Lexicon:
    """The lexicon for a message in this language. One that has no folder is read with the usual ones."""
    if code in _USUAL or code not in installed():
        return _shared(_USUAL)
    others = (usual for usual in _USUAL if not alphabet(code).match(installed()[usual]["basics.letters"]))
    return _shared((code, *others))
