"""How much an answer says for its length."""

import re
from functools import cache

from sdxs.checks.actions.lexicon import wordlist
from sdxs.checks.language import stem, stopwords
from sdxs.checks.text import WORD, fold

_CODE = re.compile(r"\d[\d.,:]*|`[^`\n]{1,80}`|\b\w{1,40}[_/.(]\w{1,40}")
_INNER_WORD = re.compile(r"(?<=[\w,] )[^\W\d_a-z]\w+")


@cache
def filler() -> frozenset[str]:
    """The stems of words that fill an answer without adding to it."""
    return frozenset(map(stem, wordlist("progress.filler")))


def specificity(text: str) -> float:
    """From 0 to 1: the share of the words that carry something, each counted once.

    Numbers, names and identifiers weigh most; function words, courtesies and repeats weigh nothing.
    """
    text = text[:20_000]
    words = WORD.findall(fold(text))
    if not words:
        return 0.0
    content = set(map(stem, set(words) - stopwords())) - filler()
    exact = set(_CODE.findall(text)) | {word for word in _INNER_WORD.findall(text) if word[0].isupper()}
    return round(min(1.0, (0.6 * len(content) + 2 * len(exact)) / len(words)), 3)
