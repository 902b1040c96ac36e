"""What people call speakers and columns, in each language."""

import re
import tomllib
import unicodedata
from functools import cache, lru_cache
from pathlib import Path


@lru_cache(256)
def folded(name: str) -> str:
    return re.sub(r"[\s_\-.:*\ufeff]", "", unicodedata.normalize("NFKC", name)).casefold()


@cache
def names_of(table: str) -> dict[str, tuple[str, ...]]:
    """Each meaning in a table of `words.toml`, and its folded names."""
    words = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
    return {meaning: tuple(map(folded, names)) for meaning, names in words[table].items()}


@cache
def meanings(table: str) -> dict[str, str]:
    """Each folded name in a table of `words.toml`, and what it stands for."""
    return {name: meaning for meaning, names in names_of(table).items() for name in names}
