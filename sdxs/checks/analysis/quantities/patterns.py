"""The patterns for dates, times and units, made of a lexicon's words."""

import re
from functools import cache

from sdxs.checks.languages import Lexicon, any_of


class Patterns:
    def __init__(self, lexicon: Lexicon) -> None:
        self.lexicon, listed = lexicon, lexicon.words
        self.scales, self.units, self.months = map(lexicon.table, ("scales", "units", "months"))
        self.after_noon, self.before_noon = listed("quantities.after_noon"), listed("quantities.before_noon")

        end = r"(?![^\W_])"
        month, ordinal = any_of(self.months), any_of(listed("quantities.ordinal_endings"))
        link = rf"(?: ?[-–—] ?| {any_of(listed('quantities.range_links'))} )"
        year = r"(?:,? (?P<year>[12]\d{3})(?![\d:]))?"
        noon = any_of(self.after_noon | self.before_noon | listed("quantities.hour_marks"))
        words = any_of([*lexicon.table("numbers"), *self.months, *(w for w in self.scales if len(w) > 5)])
        self.start = re.compile(rf"(?:(?<!\w)|(?<=-\d\dt))(?:\d|{words}{end})")
        self.day_first = re.compile(
            rf"(?P<day>\d\d?){ordinal}?(?:{link}(?P<last>\d\d?){ordinal}?)?"
            rf" (?:{any_of(listed('quantities.date_links'))} )?(?P<month>{month}){end}{year}"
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
        self.weekday = re.compile(rf"(?<!\w){any_of(lexicon.table('weekdays'))}{end}")


patterns = cache(Patterns)
