"""Numbers as answers and results write them."""

import re

NUMBER = re.compile(
    r"(?<![\w.,:/#-])(\d{1,3}(?:[, \u00a0\u202f]\d{3}){1,4}(?!\d)|\d{1,12})"
    r"(?:[.,](\d{1,12}))?(?![\w:/-]|[.,]\d)"
)
ANY_NUMBER = re.compile(r"\d{1,12}(?:\.\d{1,12})?")


def value_of(match: re.Match[str]) -> float:
    return float(f"{''.join(filter(str.isdecimal, match[1]))}.{match[2] or 0}")


def numbers(text: str) -> set[float]:
    return {*map(float, ANY_NUMBER.findall(text)), *map(value_of, NUMBER.finditer(text))}
