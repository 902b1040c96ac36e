"""Loads the language folders. English defines the keys: any other key is an error."""

import difflib
import re
import tomllib
from collections.abc import Iterator
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any

from sdxs.errors import InputError

ENGLISH = "en"
FOLDER = Path(__file__).parent
_OPEN_TABLES = ("numbers.", "scales.", "synonyms.")  # their keys are values, which a language may add to
_REGEX_SIGN = re.compile(r"[\\(\[?]")


@cache
def installed() -> dict[str, dict[str, Any]]:
    """Each language's values by dotted key, English first. A folder's name is its ISO 639-1 code."""
    found: dict[str, dict[str, Any]] = {}
    for path in sorted(FOLDER.glob("*/*.toml"), key=lambda path: (path.parent.name != ENGLISH, path)):
        try:
            values = dict(_flatten(tomllib.loads(path.read_text(encoding="utf-8-sig"))))
        except ValueError as error:
            raise InputError(f"{path}: {error}") from None
        found.setdefault(path.parent.name, {}).update(values)
        for key in values:
            if key not in found[ENGLISH] and not key.startswith(_OPEN_TABLES):
                close = difflib.get_close_matches(key, found[ENGLISH], 1)
                raise InputError(f"{path}: unknown key {key}" + "".join(f"; is it {c}?" for c in close))
    for code, values in found.items():
        if missing := [key for key in ("basics.stemmer", "basics.letters") if key not in values]:
            raise InputError(f"{FOLDER / code}: {missing[0]} is missing")
    return found


def _flatten(table: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def is_regex(entry: str) -> bool:
    return _REGEX_SIGN.search(entry) is not None


def entries(listing: str) -> Iterator[str]:
    """Splits a list at semicolons and line breaks. In an entry of several words, `a/b` is either word."""
    for entry in filter(None, map(str.strip, re.split(r"[;\n]", listing))):
        if " " in entry and not is_regex(entry):
            yield from map(" ".join, product(*(word.split("/") for word in entry.split())))
        else:
            yield entry


def texts(code: str, table: str) -> dict[str, Any]:
    """A language's values under a table, by the rest of their keys."""
    values = installed()[code]
    return {key[len(table) + 1 :]: value for key, value in values.items() if key.startswith(f"{table}.")}
