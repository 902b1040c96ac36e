"""An instruction, compiled."""

import re
from dataclasses import dataclass
from typing import Literal

from sdxs.checks.analysis.instructions.tokens import QUOTED

Kind = Literal[
    "count",  # of the unit or feature in `subject`; a ban is a count of none
    "term",  # uses of the word or phrase in `subject`
    "letter",
    "language",
    "case",
    "format",  # JSON, XML, YAML or CSV, with the fields in `terms`
    "only",  # nothing but code, or a number
    "choice",  # one of `terms`
    "opening",
    "ending",
    "wrap",
    "echo",  # the request, repeated first
    "unchecked",
    "all",  # only to lift: every instruction that the user gave
]
LENGTHS = frozenset({"words", "sentences", "paragraphs", "lines", "characters"})
PARTS = frozenset({"sentences", "paragraphs", "lines", "bullets", "points"})  # code can find each of these
LAYOUTS = frozenset({"bullets", "points", "numbered", "lists", "tables"})
LISTS = LAYOUTS - {"tables"}
_MARKUP = LAYOUTS | {"bold", "highlights", "asterisks", "headings"}


@dataclass(frozen=True, slots=True)
class Instruction:
    kind: Kind
    subject: str = ""
    terms: tuple[str, ...] = ()
    low: int = 0
    high: int | None = None
    rough: bool = False  # "about 100 words"
    strict: bool = False  # a term in any form; a count exactly; a format, language or choice alone
    per: str = ""  # the unit, each of which it holds for
    nth: int = 0  # the paragraph that it holds for
    lifts: bool = False  # it withdraws the instructions that it clashes with, and asks for nothing
    standing: bool = False  # from now on, as against for this answer
    addressed: bool = False  # it names the answer, so it is not about a file that a tool wrote
    sure: bool = True  # False where it may be about something else: it is left unchecked
    quote: str = ""
    source: int | None = None  # None for a team rule
    from_user: bool = False

    @property
    def bans(self) -> bool:
        return self.high == 0

    @property
    def phrase(self) -> str:
        """Its one term as the user wrote it, with the punctuation that a check lets pass."""
        quoted = (found[1:-1] for found in re.findall(QUOTED, self.quote))
        term = self.terms[0] if len(self.terms) == 1 else ""
        return next((found for found in quoted if term and found.strip(" ,.:") == term), term)

    @property
    def shapes(self) -> bool:
        """Whether it sets the form of the whole answer."""
        if self.kind == "count":
            return self.subject in LAYOUTS and self.low > 0
        return self.kind in ("format", "only", "choice")

    def replaces(self, old: "Instruction") -> bool:
        """Whether this later instruction takes the place of an earlier one."""
        if self.kind == "all":
            return old.from_user
        if "unchecked" in (self.kind, old.kind):
            return self.kind == old.kind and self.quote == old.quote
        if self.lifts and self.low:  # a thing is asked for in passing: only a ban on it gives way
            return old.bans and old.subject in (self.subject, "markdown" * (self.subject == "tables"))
        if self.kind == old.kind == "count":
            return self._recounts(old)
        if {self.kind, old.kind} <= {"term", "letter"}:
            return self.subject.casefold() == old.subject.casefold()
        if self.kind == old.kind:
            same = (self.subject, self.terms) == (old.subject, old.terms)
            return self.lifts or same or not (self.bans or old.bans)
        if self.bans or self.lifts:
            return False
        if self.kind in ("format", "only", "choice"):  # these leave no room for a greeting or a list
            return old.shapes or old.kind in ("opening", "ending") or old.low > 0 or old.subject == "markdown"
        wordy = self.subject in LENGTHS and self.low > 1
        return (self.shapes and old.shapes) or (wordy and old.kind == "choice")

    def _recounts(self, old: "Instruction") -> bool:
        if self.per != old.per:
            return False
        if self.subject == old.subject:
            return True
        if self.subject in LENGTHS and old.subject in LENGTHS:
            return self.lifts or self.low > 0 or old.low > 0 or not self.standing
        if self.subject in LENGTHS:
            return old.shapes and self.low > 0 and self.subject in ("sentences", "paragraphs")
        if "markdown" in (self.subject, old.subject):
            return bool(_MARKUP & {self.subject, old.subject}) and self.bans != old.bans
        if {self.subject, old.subject} <= LISTS:
            return not (self.bans and old.bans) and self.subject not in ("lists", "points")
        return self.shapes and (old.shapes or (old.subject in LENGTHS - {"words", "characters"}))
