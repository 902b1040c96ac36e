"""What SDX-S says to a model, in a file for each language. English fills in for what another lacks."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Any

_FILES = {path.stem: path for path in Path(__file__).parent.glob("*.toml")}
LANGUAGES = frozenset(_FILES)


@cache
def phrases(language: str, table: str = "") -> dict[str, Any]:
    """The phrases of one table, or all of them."""
    files = (
        tomllib.loads(_FILES[code].read_text("utf-8-sig")) for code in ("en", language) if code in _FILES
    )
    return {key: text for file in files for key, text in (file.get(table, {}) if table else file).items()}
