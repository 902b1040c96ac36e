"""Whether a number follows from others by everyday arithmetic."""

from collections.abc import Iterable, Iterator
from datetime import date

from sdxs.checks.analysis.quantities.model import Quantity

_MOST = 16  # operands; with more, nearly every number is some sum or product of two
_PERIODS = (7, 12, 24, 30, 52, 60, 365)
_CALENDAR = ("date", "time", "calendar_year")


def derivable(value: Quantity | float, known: Iterable[Quantity | float]) -> bool:
    """Whether `value` is one of `known` (rounded or converted), or follows from the last 16 of them.

    That is: a sum, difference, product, ratio or percentage of two, the sum of three or of a run, a rate
    over a period, or the span between two dates or times. Pass the likeliest operands last.
    """
    target = _quantity(value)
    given = [_quantity(item) for item in known]
    if any(target.same(item) for item in given):
        return True
    distinct = {(item.value, item.unit, item.upper): item for item in given[-4 * _MOST :]}
    given = list(distinct.values())[-_MOST:]
    if target.unit in _CALENDAR:
        return target.value in _moments(target.unit, given)
    wanted, slack = target.value, max(target.step * 0.501, 0.03 * target.value * target.about)
    slack = min(slack, 0.05 * abs(wanted)) + 1e-9
    return any(abs(result - wanted) <= slack for result in _results(target, given))


def _quantity(item: Quantity | float) -> Quantity:
    return item if isinstance(item, Quantity) else Quantity(item, "", (0, 0), step=0.01 if item % 1 else 1)


def _results(target: Quantity, given: list[Quantity]) -> Iterator[float]:
    plain = [item for item in given if item.unit not in _CALENDAR]
    alike = [
        item.to(target.unit) or item.value
        for item in plain
        if item.kind == target.kind or not item.unit or not target.unit
    ]
    for i, a in enumerate(alike):
        run = a
        for j, b in enumerate(alike[i + 1 :], i + 1):
            run += b
            yield from (a + b, abs(a - b), run, abs(2 * a - run))
            if len(alike) <= 8:
                yield from (a + b + c for c in alike[j + 1 :])
    if len(alike) > 1:
        yield sum(alike) / len(alike)
    for i, first in enumerate(plain):
        a = first.value
        if first.unit == target.unit == "percent":
            yield 100 - a
        elif first.kind == target.kind == "money":
            yield from (result for period in _PERIODS for result in (a * period, a / period))
        for second in plain[:i] + plain[i + 1 :]:
            b = second.value
            if second.unit == "percent":
                yield from (a * b / 100, a * (1 + b / 100), a * (1 - b / 100))
            elif first.unit != "percent" and b:
                if target.unit == "percent":
                    yield from (100 * a / b, 100 * abs(a - b) / b)
                else:
                    yield from (a * b, a / b)
    yield from _spans(target, given)


def _spans(target: Quantity, given: list[Quantity]) -> Iterator[float]:
    """The lengths of time between any two dates, times or years."""
    for unit, measure in (("date", "day"), ("time", "minute"), ("calendar_year", "year")):
        points = [_point(unit, value) for item in given if item.unit == unit for value in item.values]
        for i, a in enumerate(points):
            for b in points[:i]:
                yield Quantity(abs(a - b), measure, (0, 0)).to(target.unit) or abs(a - b)
                if unit == "date":
                    yield abs(a - b) + 1


def _moments(unit: str, given: list[Quantity]) -> Iterator[float]:
    """The dates, times or years that lie a given length of time from a given one."""
    measure = {"date": "day", "time": "minute", "calendar_year": "year"}[unit]
    lengths = [item.value if item.unit == "night" else item.to(measure) for item in given]
    for start in (_point(unit, item.value) for item in given if item.unit == unit):
        for length in filter(None, lengths):
            if unit == "date" and 0 < length < 366:
                for shift in (length, -length, length - 1):
                    day = date.fromordinal(int(start + shift))
                    yield day.month * 100 + day.day
            elif unit != "date":
                yield from (end % 1440 if unit == "time" else end for end in (start + length, start - length))


def _point(unit: str, value: float) -> float:
    return date(2001, int(value) // 100, 1).toordinal() + value % 100 - 1 if unit == "date" else value
