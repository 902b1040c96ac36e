"""The words for numbers, units and months in every language, and the patterns made of them."""

import re
from collections.abc import Iterable
from functools import cache
from typing import Any

from sdxs.checks.language import languages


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


class Lexicon:
    def __init__(self, tables: list[Any]) -> None:
        def listed(key: str) -> frozenset[str]:
            return frozenset(word for table in tables for word in table[key].split())

        def valued(key: str) -> dict[str, float]:
            return {w: float(v) for table in tables for words, v in table[key].items() for w in words.split()}

        self.numbers, self.scales = valued("numbers"), valued("scales")
        self.units = {w: unit for t in tables for unit, words in t["units"].items() for w in words.split()}
        self.months = {w: n for t in tables for n, words in enumerate(t["months"], 1) for w in words.split()}
        self.month_lookalikes, self.vague = listed("month_lookalikes"), listed("vague")
        self.number_links = listed("number_links")
        self.after_noon, self.before_noon = listed("after_noon"), listed("before_noon")
        self.about = listed("about")

        end = r"(?![^\W_])"
        month, ordinal = any_of(self.months), any_of(listed("ordinal_endings"))
        link = rf"(?: ?[-–—] ?| {any_of(listed('range_links'))} )"
        year = r"(?:,? (?P<year>[12]\d{3})(?![\d:]))?"
        noon = any_of(self.after_noon | self.before_noon | listed("hour_marks"))
        words = any_of([*self.numbers, *self.months, *(word for word in self.scales if len(word) > 5)])
        self.start = re.compile(rf"(?:(?<!\w)|(?<=-\d\dt))(?:\d|{words}{end})")
        self.day_first = re.compile(
            rf"(?P<day>\d\d?){ordinal}?(?:{link}(?P<last>\d\d?){ordinal}?)?"
            rf" (?:{any_of(listed('date_links'))} )?(?P<month>{month}){end}{year}"
        )
        self.month_first = re.compile(
            rf"(?P<month>{month})(?:\.? (?P<day>\d\d?){ordinal}?{end}(?![:.,]\d)"
            rf"(?:{link}(?P<last>\d\d?){ordinal}?{end}(?!:\d| {month}{end}| ?{noon}{end}))?)?{year}"
        )
        self.clock = re.compile(
            rf"(?P<hour>\d\d?)(?::(?P<minute>\d\d?)(?::\d\d)?(?!\d)|\.(?P<dotted>\d\d)(?= ?{noon}{end}))?"
            rf"(?: ?(?P<noon>{noon}){end})?"
        )
        self.ordinal = re.compile(ordinal + end)
        self.link = re.compile(link)
        self.scale = re.compile(rf"(\s?)({any_of(self.scales)}){end}")
        self.unit = re.compile(rf"(?:\.?\s|-)?({any_of(self.units)})(?![^\W_]|'\w)")


@cache
def lexicon() -> Lexicon:
    return Lexicon([language["quantities"] for language in languages().values() if "quantities" in language])
