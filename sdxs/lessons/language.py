"""Loads the lists and frames in `words/`, which has a file for each language."""

import re
import tomllib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from sdxs.checks.analysis.verbs import verbs
from sdxs.checks.languages import any_of, lexicon_for

_LIST = re.compile(r"(?<!\?P)<([a-z]+)>")
_CYRILLIC = re.compile("[а-я]{2}", re.IGNORECASE)
ACTS = ("add", "change", "remove", "run", "write")


@dataclass(frozen=True)
class Frame:
    """One way to word a clause of a correction."""

    pattern: re.Pattern[str]
    line: str = ""
    rank: int = 9
    act: str = ""
    blames: bool = False  # it says what the assistant did
    contrasts: bool = False  # it is the "not npm" of "pnpm, not npm"


class Language:
    def __init__(self, code: str) -> None:
        data = tomllib.loads((Path(__file__).with_name("words") / f"{code}.toml").read_text(encoding="utf-8"))
        self.code = code
        self.light: list[str] = data["lists"].pop("light").split()
        self.stock: dict[str, str] = data["stock"]
        self._endings: dict[str, str] = data["endings"]
        actions = self._orders(word for word, verb in verbs(lexicon_for()).items() if verb.form == "base")
        others = self._orders(lexicon_for().words("progress.orders"))
        order = rf"(?:<orders>|<action>|{others})\b(?! <is>\b)"
        self._lists = data["lists"] | {"action": actions, "order": order}
        self.compile = cache(self._compile)
        self.frames = [Frame(**one | {"pattern": self.compile(one["pattern"])}) for one in data["frames"]]

    def _orders(self, words: Iterable[str]) -> str:
        return any_of(w for w in words if language_code(w) == self.code and not w.endswith(("s", "ть")))

    def _compile(self, pattern: str) -> re.Pattern[str]:
        while _LIST.search(pattern):
            pattern = _LIST.sub(lambda name: f"(?:{self._lists[name[1]]})", pattern)
        return re.compile(pattern.replace("\n", ""), re.IGNORECASE)

    def has(self, name: str, text: str) -> bool:
        return self.compile(rf"\b<{name}>\b").search(text) is not None

    def inflected(self, order: str) -> str:
        """The verb of an order, in the form that it takes within a line."""
        for ending, replacement in self._endings.items():
            word, changed = re.subn(ending, replacement, order.lower(), count=1)
            if changed:
                return word
        return order


def language_code(text: str) -> str:
    return "ru" if _CYRILLIC.search(text) else "en"


language = cache(Language)


@cache
def light_stems() -> frozenset[str]:
    """The stems that say nothing of a correction's subject."""
    return frozenset(lexicon_for().stem(word) for code in ("en", "ru") for word in language(code).light)
