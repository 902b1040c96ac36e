"""The one number parser: 1,250.5 and 1 250,5 alike, and numbers in words."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from sdxs.checks.languages import Lexicon

DIGITS = re.compile(
    r"(?P<grouped>[1-9]\d{0,2}(?P<gap>[, \u00a0\u202f])\d{3}(?:(?P=gap)\d{3}){0,4})(?!\d)"
    r"(?:[.,](?P<cents>\d{1,9}))?"
    r"|(?P<whole>\d{1,15})(?:[.,](?P<fraction>\d{1,15}))?"
)
NEXT_WORD = re.compile(r"[ -]([^\W\d_]{1,30})")
_WORD = re.compile(r"([^\W\d_]{1,30})")
_MINUS = re.compile(r"(?<![\w)])[-−]$")


class Number(NamedTuple):
    value: float
    step: float  # what its last digit is worth
    start: int
    end: int


def from_digits(match: re.Match[str]) -> Number:
    """The number in a match of `DIGITS`."""
    text, (start, end) = match.string, match.span()
    whole = match["whole"] or match["grouped"].replace(match["gap"], "")
    fraction = match["fraction"] or match["cents"] or ""
    if not fraction and text[max(0, start - 2) : start].lstrip() == ".":  # ".5"
        whole, fraction, start = "0", whole, start - 1
    return Number(float(f"{whole}.{fraction}0"), 10.0 ** -len(fraction), start, end)


def numbers_in(text: str) -> Iterator[float]:
    """Every number that is written in digits, with its sign."""
    for number in map(from_digits, DIGITS.finditer(text)):
        yield -number.value if _MINUS.search(text, max(number.start - 1, 0), number.start) else number.value


def from_words(folded: str, start: int, lexicon: Lexicon) -> Number | None:
    """The number that is spelled out from `start` on: "two hundred and five"."""
    numbers, scales = lexicon.table("numbers"), lexicon.table("scales")
    total = group = 0.0
    room, end = 1000.0, start  # the next word must be worth less than `room`
    match = _WORD.match(folded, start)
    while match and end - start < 150:
        word = match[1]
        if word in numbers and (value := float(numbers[word])) < room:
            group, end = group + value, match.end()
            room = 100 if value >= 100 else 10 if value >= 20 else 0
        elif word in scales and len(word) > 1:
            group, end = (group or 1) * (scale := float(scales[word])), match.end()
            total, group, room = (total + group, 0, 1000) if scale >= 1000 else (total, group, 100)
        elif not (word in lexicon.words("quantities.number_links") and room >= 100 and end > start):
            break
        match = NEXT_WORD.match(folded, match.end())
    return Number(total + group, 1000 if total and not group else 1, start, end) if end > start else None
