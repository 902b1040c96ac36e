"""A quantity, and how its units convert."""

from dataclasses import dataclass

CURRENCIES = frozenset({"usd", "eur", "gbp", "rub", "jpy", "inr", "cny", "chf", "cad", "aud", "kzt"})
_SIZES: dict[str, dict[str, float]] = {
    "duration": {"ms": 0.001, "second": 1, "minute": 60, "hour": 3600, "day": 86_400, "week": 604_800}
    | {"month": 2_628_000, "year": 31_536_000},
    "mass": {"mcg": 1e-6, "mg": 0.001, "g": 1, "kg": 1000, "tonne": 1e6, "oz": 28.3495, "lb": 453.592},
    "length": {"mm": 0.001, "cm": 0.01, "m": 1, "km": 1000, "inch": 0.0254, "ft": 0.3048, "mile": 1609.344},
    "volume": {"ml": 1, "l": 1000, "gallon": 3785.41, "cup": 240, "tbsp": 15, "tsp": 5},
    "data": {"kb": 1, "mb": 1024, "gb": 1024**2, "tb": 1024**3},
    "speed": {"kmh": 1, "mph": 1.609344},
    "power": {"watt": 1, "kw": 1000},
}
_SIZE = {unit: size for sizes in _SIZES.values() for unit, size in sizes.items()}
_KIND = {unit: kind for kind, sizes in _SIZES.items() for unit in sizes}
_KIND |= dict.fromkeys(CURRENCIES, "money") | dict.fromkeys(("celsius", "fahrenheit", "degree"), "degrees")
_LOOSE = frozenset({"month", "year", "mb", "gb", "tb", "cup"})  # 30 or 31 days, 1000 or 1024 bytes


@dataclass(slots=True)
class Quantity:
    """A date's value is month * 100 + day (day 0: the whole month); a time's, minutes after midnight."""

    value: float
    unit: str  # a key of the languages' unit tables; "date", "time", "calendar_year", "ordinal"; "" for none
    span: tuple[int, int]  # in the message, with the unit
    upper: float | None = None  # the far end of a range
    step: float = 1.0  # what the last digit is worth: 100 for "4.5k"
    year: int | None = None  # of a date
    noun: str = ""  # the stem of the word after it: "guest" in "12 guests"
    about: bool = False  # "roughly 40"
    spelled: bool = False  # in words
    open_clock: bool = False  # a time that may be morning or evening

    @property
    def kind(self) -> str:
        """What it measures: "money", "duration", "mass"… For a unit with no kin, the unit."""
        return _KIND.get(self.unit, self.unit)

    @property
    def values(self) -> tuple[float, ...]:
        return (self.value,) if self.upper is None else (self.value, self.upper)

    def to(self, unit: str) -> float | None:
        """The value in another unit, or None where the two do not convert."""
        if unit == self.unit:
            return self.value
        if unit in _SIZE and _KIND[unit] == self.kind:
            return self.value * _SIZE[self.unit] / _SIZE[unit]
        if (self.unit, unit) == ("celsius", "fahrenheit"):
            return self.value * 1.8 + 32
        if (self.unit, unit) == ("fahrenheit", "celsius"):
            return (self.value - 32) / 1.8
        return None

    def rounds(self, exact: float) -> bool:
        """Whether this is a fair way to write `exact`."""
        gap = abs(self.value - exact)
        if gap <= 1e-9 * abs(exact):
            return True
        if self.about and gap <= 0.06 * abs(exact):
            return True
        return gap <= self.step * 0.501 and gap <= 0.05 * abs(exact)

    def same(self, known: "Quantity") -> bool:
        """Whether this restates `known`: as it is, rounded, converted, or as one end of its range."""
        if self.unit == known.unit == "date":
            if self.year and known.year and self.year != known.year:
                return False
            return any(self.value in (value, value // 100 * 100) for value in known.values)
        if self.unit == known.unit == "time":
            clock = 720 if self.open_clock or known.open_clock else 1440
            return any((self.value - value) % clock == 0 for value in known.values)
        if known.unit == "date":
            return self.value == known.year or (
                self.unit in ("", "ordinal") and self.value == known.value % 100
            )
        if {self.unit, known.unit} & {"date", "time"}:
            return False
        if "calendar_year" in (self.unit, known.unit):
            return self.value in known.values
        if self.unit != known.unit and self.unit and known.unit and "degree" not in (self.unit, known.unit):
            value = known.to(self.unit)
            slack = 0.025 if {self.unit, known.unit} & _LOOSE else 0.015
            return value is not None and (self.rounds(value) or abs(self.value - value) <= slack * abs(value))
        return any(map(self.rounds, known.values))
