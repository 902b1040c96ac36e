"""The lines of a pasted text that look as if they named a speaker."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from sdxs import limits
from sdxs.errors import TooLarge
from sdxs.importers.formats.transcript.markup import outside_code
from sdxs.importers.formats.transcript.vocabulary import Rank, listed, speaker

_CLOCK = r"\d\d?:\d\d(?::\d\d(?:[.,]\d{1,9})?)?(?:\ ?(?:[AaPp][Mm]|UTC)\b|Z|\ ?[+-]\d\d:?\d\d)?"
_MONTH = r"[^\W\d_]{3,9}\.?"
_DIGITS = r"\d{1,4}[-./]\d\d?[-./]\d{2,4}"
_DATE = rf"{_DIGITS}|\d\d?\ {_MONTH}(?:\ \d{{4}}(?:\ г\.)?)?|[A-Z][a-z]{{2,8}}\ \ ?\d\d?(?:,\ \d{{4}})?"
_TIME = rf"(?:(?:(?:{_DATE})(?:,?\ |T))?{_CLOCK}|{_DIGITS})"
_ICON = r"(?:[\u2190-\u2bff\u200d\ufe0f\U0001f000-\U0001faff]{1,8}+|:[a-z_]{3,30}:)\ ?"
_LEVEL = r"(?:INFO|DEBUG|TRACE)"
_MODULE = r"(?:root|__main__|[a-z_]{1,30}+(?:\.\w{1,30}+){1,6}+)"
_LABEL = re.compile(
    rf"""^(?P<indent>[^\S\n]{{0,8}}+)
    (?P<lead>\#{{1,6}}\ (?:\d{{1,4}}[.)]\ )?|[-*•]\ |>{{1,3}}\ ?|\d{{1,4}}[.)]\ |[=-]{{2,20}}\ ?
       |\[?{_LEVEL}(?::[\w.]{{1,60}}:|\]?\ {{1,4}}))?
    (?:(?P<time>[\[(](?:{_MONTH}\ )?\d[^\])\n]{{3,40}}[\])]|{_TIME})[\ \t|–—-]{{0,4}}+
       (?:(?:[\w.]{{1,60}}+\ [-|]\ )?\[?{_LEVEL}\]?[\ \t|:-]{{1,6}}+(?:{_MODULE}[:\ |-]{{1,3}})?)?)?
    (?P<icon>{_ICON})?(?P<open>\*\*|__|[*_\[<])?(?P<inner>{_ICON})?
    (?P<name>[^\W\d_](?:[\w./\#№-]{{0,40}}[^\W_])?
       (?:\ [\w\#№](?:[\w./-]{{0,20}}[^\W_])?(?!:\d)){{0,3}}
       |[👤🧑🤖])(?:\ {_ICON})?
    (?P<early>\ ?[:：])?(?(open)(?P<close>\*\*|__|[*_\]>])?)
    (?(early)|(?P<aside>,?\ ?[(\[][^)\]\n]{{1,60}}[)\]]|(?:\ [–—·|-]|,)?\ {_TIME}(?=:?\ *$|:\ ))?)
    (?(open)(?(close)|(?P<late>:)?(?:\*\*|__|[*_\]>])))
    (?:(?P<colon>(?(early)(?!)|(?:[^\S\n]?[:：]|>(?=\ )|(?(time)(?:\ \||\t)|(?!)))))
       |(?P<alone>(?:\ ?[=-]{{2,20}})?[^\S\n]{{0,20}}$))?""",
    re.M | re.X,
)


class Style(NamedTuple):
    """How a label is set, which is the same for all the turns of a transcript."""

    lead: str  # the mark of a heading, a list or a quote
    opening: str  # of emphasis, or a bracket
    icon: bool
    timed: bool
    bare: bool  # a name alone on its line


Voice = tuple[str, Style]


@dataclass(frozen=True, slots=True, eq=False)
class Label:
    start: int
    end: int
    name: str  # as it is written
    key: str
    role: str  # empty for a name that is not known
    rank: Rank
    style: Style
    indented: bool
    stamp: str

    @property
    def voice(self) -> Voice:
        return self.key, self.style

    @property
    def may_be_name(self) -> bool:
        field = self.key in listed("fields") or self.key in listed("metadata")
        return not (self.role or field) and len(self.name.split()) < 3


def labels(text: str) -> list[Label]:
    found, known = list[Label](), 0
    every = filter(None, map(_label, _LABEL.finditer(text)))
    for label in outside_code(text, every, lambda label: label.start):
        known += bool(label.role)
        if label.role or len(found) < 2 * limits.SESSION_MESSAGES:
            found.append(label)
        if known > 1.5 * limits.SESSION_MESSAGES:
            raise TooLarge(f"a session holds at most {limits.SESSION_MESSAGES:,} messages")
    options = set(_options(found))
    return [label for label in found if label not in options and (label.role or len(label.key) > 1)]


def _label(match: re.Match[str]) -> Label | None:
    opening = match["open"] or ""
    colon = bool(match["early"] or match["late"] or match["colon"]) or opening in ("[", "<")
    if not (colon or match["alone"] is not None):
        return None
    key, role, rank = speaker(match["name"])
    lead = re.sub(r"\d+|(?<=[=-])[=-]+|[A-Z]{4}.*", "", match["lead"]).strip() if match["lead"] else ""
    marked = bool(opening or lead.startswith(("#", "=")) or match["icon"] or match["aside"] or match["time"])
    if not (colon or marked or (rank >= Rank.COMMON and not lead and match["name"][0].isupper())):
        return None
    icon = bool(match["icon"] or match["inner"])
    style = Style(lead, opening, icon, bool(match["time"]), not (colon or marked))
    stamp = match["time"] or match["aside"] or ""
    return Label(
        match.start(), match.end(), match["name"], key, role, rank, style, bool(match["indent"]), stamp
    )


def _options(found: list[Label]) -> Iterator[Label]:
    """The choices of a quiz: "A:" before "B:"."""
    for one, other in pairwise(found):
        if len(one.name) == len(other.name) == 1 and ord(other.name) - ord(one.name) == 1:
            yield from (one, other)
