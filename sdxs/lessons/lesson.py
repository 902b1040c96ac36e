"""A lesson: the corrections of one group, the line that it offers, and what people have decided about it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from hashlib import blake2b
from typing import Literal

from pydantic import BaseModel

from sdxs.lessons.corrections import Correction, conversations
from sdxs.lessons.grouping import Citation, Group, is_repeated
from sdxs.lessons.language import language, language_code
from sdxs.lessons.points import Subject

UNVERIFIED = "unverified"  # the id of the one lesson that is about a kind of fault, and has no subject
_UNVERIFIED_CONVERSATIONS = 5  # any two may hold such a report by chance


class Wording(BaseModel):
    text: str
    by: Literal["people", "stock", "judge", "edited"]
    author: str = ""  # the member or the model
    sessions: list[str] = []  # those that it draws on


class Decision(BaseModel):
    """What is stored of a lesson. Only its `wording` holds words."""

    subject: Subject | None = None
    line: str = ""  # the digest of the line that it had, which it keeps while a correction offers that
    wording: Wording | None = None
    adopted: datetime | None = None
    hidden: bool = False


@dataclass(frozen=True)
class Lesson:
    id: str
    wording: Wording
    quotes: Mapping[Correction, str]  # the person's words in each correction
    conversations: int
    decision: Decision

    @property
    def incidents(self) -> list[str]:
        return list(dict.fromkeys(one.incident_id for one in self.quotes if one.incident_id))

    @property
    def projects(self) -> list[str]:
        return sorted({one.project for one in self.quotes} - {""})

    @cached_property
    def originals(self) -> list[Correction]:
        """Without the copies that branches and repeated imports hold."""
        first: dict[int, Correction] = {}
        return [one for one in self.quotes if first.setdefault(one.fingerprint, one) is one]

    def examples(self, most: int) -> list[Correction]:
        """One from each conversation comes before a second from any."""
        first: dict[str, Correction] = {}
        return sorted(self.originals, key=lambda one: first.setdefault(one.family, one) is not one)[:most]


def lessons(
    groups: Sequence[Group], unfixed: Iterable[Correction], decisions: Mapping[str, Decision]
) -> list[Lesson]:
    """The most widespread first."""
    ids = {decision.subject: id for id, decision in decisions.items()}
    found = [_unverified(list(unfixed), decisions.get(UNVERIFIED))]
    for subject, citations in groups:
        id = ids.get(subject) or _digest(subject.key)
        found.append(_topical(id, citations, decisions.get(id) or Decision(subject=subject)))
    return sorted(filter(None, found), key=lambda one: (-one.conversations, -len(one.quotes), one.id))


def _topical(id: str, citations: Sequence[Citation], decision: Decision) -> Lesson | None:
    """An adopted lesson stands on its last correction; any other needs a repeat."""
    if not (citations if decision.adopted else is_repeated(citations)):
        return None
    ranked = sorted(citations, key=lambda one: (one.point.rank, len(one.point.line), one.point.line))
    offered = list(dict.fromkeys(point.line for _, point in ranked if point.line))
    line = next((one for one in offered if decision.line and _digest(one) == decision.line), None)
    line = line or next(iter(offered), "")
    quotes: dict[Correction, str] = {}
    for correction, point in ranked:
        quotes.setdefault(correction, point.words)
    return _lesson(id, Wording(text=line, by="people"), quotes, decision)


def _unverified(unfixed: list[Correction], decision: Decision | None) -> Lesson | None:
    decision = decision or Decision()
    if conversations(unfixed) < (1 if decision.adopted else _UNVERIFIED_CONVERSATIONS):
        return None
    unfixed.sort(
        key=lambda one: (abs(len(one.unfixed) - 60), one.session_id, one.index)
    )  # short, yet telling
    russian = sum(language_code(one.unfixed) == "ru" for one in unfixed) * 2 > len(unfixed)
    speech = language("ru" if russian else "en")
    asked = {point.line for one in unfixed for point in one.points if speech.has("verifies", point.line)}
    stock = Wording(text=speech.stock[UNVERIFIED], by="stock")
    wording = Wording(text=min(asked), by="people") if asked else stock
    return _lesson(UNVERIFIED, wording, {one: one.unfixed for one in unfixed}, decision)


def _lesson(id: str, own: Wording, quotes: dict[Correction, str], decision: Decision) -> Lesson | None:
    wording = decision.wording or own
    if wording.by == "judge" and not {one.session_id for one in quotes}.issuperset(wording.sessions):
        wording = own  # it may repeat the words of a correction that is gone
    decision = decision.model_copy(update={"line": _digest(own.text)})
    return Lesson(id, wording, quotes, conversations(quotes), decision) if wording.text else None


def _digest(value: object) -> str:
    return blake2b(repr(value).encode(), digest_size=6).hexdigest()
