"""What a person may settle about a reading, and what they are told about it."""

import codecs
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field

from sdxs.errors import InputError
from sdxs.importers.formats.words import folded, names_of

Choices = Mapping[str, str]  # from a meaning to a column's name, or to "" for none
Header = tuple[str, ...]


@dataclass(frozen=True)
class Options:
    encoding: str = ""
    columns: Choices = field(default_factory=dict)
    tables: Mapping[Header, Choices] = field(default_factory=dict)  # for the tables with that header

    @classmethod
    def parse(cls, encoding: str | None = None, columns: Iterable[str] | None = None) -> "Options":
        """Each of `columns` is MEANING=NAME."""
        choices, known = {}, {folded(meaning): meaning for meaning in names_of("columns")}
        for choice in columns or ():
            meaning, equals, name = choice.partition("=")
            if not equals or folded(meaning) not in known:
                raise InputError(
                    f"the column {choice[:80]!r} must be given as MEANING=NAME, where MEANING is one of "
                    + ", ".join(names_of("columns"))
                )
            choices[known[folded(meaning)]] = name.strip()
        return cls(_codec(encoding) if encoding else "", choices)


@dataclass(frozen=True)
class Table:
    """Which column was taken for what."""

    header: Header
    taken: Choices
    rows: list[list[str]]  # the first few


@dataclass(frozen=True)
class Notice:
    """Something about a file that its conversations do not show."""

    file: str
    text: str = ""  # empty where it only shows a table
    unchecked: bool = False  # it may hold answers that nobody has checked, so no gate passes
    table: Table | None = None

    def __str__(self) -> str:
        return f"{self.file}: {self.text}"

    @property
    def line(self) -> str:
        """As a command prints it."""
        return f"{'unchecked' if self.unchecked else 'note'}: {self}"


Tell = Callable[[Notice], None]


def _codec(name: str) -> str:
    try:
        "a".encode(name)
    except (LookupError, ValueError):
        raise InputError(f"there is no encoding {name[:40]!r}; try utf-8, windows-1252 or koi8-r") from None
    return codecs.lookup(name).name
