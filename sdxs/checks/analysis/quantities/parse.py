"""Reads the quantities out of a passage, in one pass."""

import re

from sdxs.checks.analysis.numbers import DIGITS, NEXT_WORD, from_digits, from_words
from sdxs.checks.analysis.quantities.model import CURRENCIES, Quantity
from sdxs.checks.analysis.quantities.patterns import Patterns, patterns
from sdxs.checks.analysis.text import Passage, once

_MOST = 5000  # from one passage
_ISO = re.compile(r"([12]\d{3})[-/](\d\d)[-/](\d\d)(?!\d)")
_NUMERIC_DATE = re.compile(r"(\d\d?)([./])(\d\d?)\2([12]\d{3})(?!\d)")
_CODE = re.compile(r"\d{1,15}(?:(?:\.\d{1,9}){2,9}|(?:-\d{1,9}){2,9})|\d{16,}")  # versions, addresses, phones
_LIST_MARK = re.compile(r"\d{1,2}[.)][\s*]")
_SUFFIXES = {"m": 1e6, "b": 1e9}  # after a currency sign only
_Found = tuple[Quantity | None, int]  # and where to read on


@once
def with_weekdays(passage: Passage) -> list[Quantity]:
    """The passage's quantities, and its days of the week, from 0 for Monday."""
    days, offset = passage.lexicon.table("weekdays"), passage.start
    found = [
        Quantity(int(days[match[0]]), "weekday", (offset + match.start(), offset + match.end()))
        for match in patterns(passage.lexicon).weekday.finditer(passage.folded, 0, 20_000)
    ]
    return sorted([*quantities(passage), *found], key=lambda q: q.span) if found else quantities(passage)


@once
def quantities(passage: Passage) -> list[Quantity]:
    """The passage's quantities in order, without list numbering, versions and identifiers."""
    lexicon, text, offset = passage.lexicon, passage.folded, passage.start
    words, about = patterns(lexicon), lexicon.words("quantities.about")
    found: list[Quantity] = []
    at = 0
    for _ in range(4 * _MOST):
        if len(found) >= _MOST or not (match := words.start.search(text, at)):
            break
        start, first = match.start(), match[0]
        if first.isdigit():
            item, at = _from_digits(words, passage, start)
        elif first in words.months:
            item, at = _date(words, passage, words.month_first.match(text, start))
        else:
            item, at = _from_words(words, text, start)
        at = max(at, match.end())
        if item is None:
            continue
        start, end = item.span
        before = text[max(0, start - 15) : start]
        item.about = before.endswith(("~", "≈", "≈ ")) or before[:-1].rpartition(" ")[2] in about
        if (after := NEXT_WORD.match(text, end)) and after[1] not in lexicon.stopwords:
            item.noun = lexicon.stem(after[1])
        item.span = (start + offset, end + offset)
        last = found[-1] if found else None
        if not (last and words.link.fullmatch(text, last.span[1] - offset, start) and _join(last, item)):
            found.append(item)
    return found


def _join(low: Quantity, high: Quantity) -> bool:
    """Make `low` the range from it to `high`, if they are one: "3-5 days", but not "from $3 to $5"."""
    tight = high.span[0] - low.span[1] == 1
    if low.upper is not None or high.unit in ("date", "time", "ordinal"):
        return False
    if low.unit and not (tight and high.unit in ("", low.unit)):
        return False
    value, step = low.value, low.step
    if high.step >= 100 and step <= 1 and high.value / 1000 > value:  # "40-50k"
        scale = 1e3 if high.value < 1e6 else 1e6 if high.value < 1e9 else 1e9
        value, step = value * scale, step * scale
    if value >= high.value:
        return False
    low.value, low.step, low.upper = value, step, high.value
    low.unit, low.noun = low.unit or high.unit, high.noun
    low.span = (low.span[0], high.span[1])
    return True


def _from_digits(words: Patterns, passage: Passage, start: int) -> _Found:
    text = passage.folded
    if _LIST_MARK.match(text, start):
        line = text[max(0, start - 12) : start]
        if (start <= 12 or "\n" in line) and not line.rpartition("\n")[2].strip(" \t*#("):
            return None, start + 2
    if match := _ISO.match(text, start):
        item = _day(int(match[2]), int(match[3]), int(match[1]), match.span())
        return item, match.end()
    if text[start - 1 : start] in (".", ":") and text[max(0, start - 2) : start - 1].isdigit():
        return None, start  # the tail of "v1.2" or of a timestamp
    if match := _NUMERIC_DATE.match(text, start):
        day, month = int(match[1]), int(match[3])
        if month > 12 or (match[2] == "/" and day <= 12):
            day, month = month, day
        return _day(month, day, int(match[4]), match.span()), match.end()
    if match := _CODE.match(text, start):
        return None, match.end()
    if (dated := _date(words, passage, words.day_first.match(text, start)))[0]:
        return dated
    if (match := words.clock.match(text, start)) and (time := _time(words, match)):
        return time, match.end()
    return _amount(words, match) if (match := DIGITS.match(text, start)) else (None, start)


def _amount(words: Patterns, match: re.Match[str]) -> _Found:
    text, number = match.string, from_digits(match)
    item, start = Quantity(number.value, "", (number.start, number.end), step=number.step), number.start
    if ending := words.ordinal.match(text, match.end()):
        item.unit, item.span = "ordinal", (start, ending.end())
        return item, ending.end()
    _add_unit(words, text, item)
    end = item.span[1]
    if text[end : end + 1].isalnum() or text[end : end + 1] == "_":
        return None, end
    if match["whole"] and item.step == 1 and 1000 <= item.value <= 2100:
        likely = item.value >= 1900 if not item.unit else item.unit == "year"
        if likely or (item.unit == "g" and item.value >= 1700 and text[end : end + 1] == "."):
            item.unit = "calendar_year"
    if item.kind == "degrees" and text[start - 2 : start] in (" -", " −"):
        item.value, item.span = -item.value, (start - 1, end)
    return item, end


def _add_unit(words: Patterns, text: str, item: Quantity) -> None:
    """Extend `item` over a currency before it, and over a scale and a unit after it."""
    start, end = item.span
    lead = text[max(0, start - 5) : start].removesuffix(" ")
    sign = lead[-1:] if not lead[-1:].isalnum() else lead.rpartition(" ")[2]
    if words.units.get(sign) in CURRENCIES and (sign.isascii() or not sign.isalpha()):
        begins = text.rfind(sign, 0, start)
        if not text[max(0, begins - 2) : begins].strip()[-1:].isdigit() or begins + len(sign) == start:
            item.unit, start = words.units[sign], begins
    scale = 1.0
    if (match := words.scale.match(text, end)) and not (match[1] and len(match[2]) == 1):
        scale, end = float(words.scales[match[2]]), match.end()
    elif item.unit and text[end : end + 1] in _SUFFIXES and not text[end + 1 : end + 2].isalnum():
        scale, end = _SUFFIXES[text[end]], end + 1
    item.value, item.step = round(item.value * scale, 9), item.step * scale
    if (match := words.unit.match(text, end)) and (scale > 1 or match[0][0] != ".") and "\n" not in match[0]:
        unit = words.units[match[1]]
        prefixes_next = not match[1].isalpha() and text[match.end() : match.end() + 1].isdigit()
        decade = match[0] == "s" and item.value >= 1000
        if decade:
            end = match.end()
        elif not prefixes_next and (not item.unit or unit in CURRENCIES):
            item.unit, end = unit, match.end()
    item.span = (start, end)


def _from_words(words: Patterns, text: str, start: int) -> _Found:
    number = from_words(text, start, words.lexicon)
    spelled = text[start : number.end] if number else ""
    if not number or (spelled in words.scales and text[max(0, start - 4) : start].strip()[-1:].isdigit()):
        return None, start
    item = Quantity(number.value, "", (start, number.end), spelled=True, step=number.step)
    _add_unit(words, text, item)
    vague = spelled in words.lexicon.words("quantities.vague") and not item.unit
    return None if vague else item, item.span[1]


def _date(words: Patterns, passage: Passage, match: re.Match[str] | None) -> _Found:
    if not match or not (match["day"] or match["year"]):
        return None, 0
    lookalikes = words.lexicon.words("quantities.month_lookalikes")
    if match["month"] in lookalikes and not passage.text[match.start("month")].isupper():
        ordinal = match["day"] and words.ordinal.match(match.string, match.end("day"))
        if not ordinal:
            return None, 0
    month, year = int(words.months[match["month"]]), int(match["year"]) if match["year"] else None
    item = _day(month, int(match["day"] or 0), year, match.span())
    if item and match["last"] and int(match["day"]) < int(match["last"]) <= 31:
        item.upper = month * 100 + int(match["last"])
    return item, match.end() if item else 0


def _day(month: int, day: int, year: int | None, span: tuple[int, int]) -> Quantity | None:
    return Quantity(month * 100 + day, "date", span, year=year) if 1 <= month <= 12 and day <= 31 else None


def _time(words: Patterns, match: re.Match[str]) -> Quantity | None:
    minutes, noon = match["minute"] or match["dotted"], match["noon"]
    hour, minute = int(match["hour"]), int(minutes or 0)
    if not (noon or len(minutes or "") == 2) or hour > 24 or minute > 59:
        return None
    item = Quantity(hour * 60 + minute, "time", match.span())
    if hour <= 12 and (noon in words.after_noon or noon in words.before_noon):
        item.value = (hour % 12 + 12 * (noon in words.after_noon)) * 60 + minute
    else:
        item.open_clock = 1 <= hour <= 12 and match["hour"][0] != "0"
    return item
