"""One rejection as the lessons see it, and how many separate conversations some of them come from."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from sdxs.checks.analysis.hindsight.features import split_paste
from sdxs.checks.analysis.text import Passage, clip
from sdxs.lessons.language import language, language_code
from sdxs.lessons.points import Point
from sdxs.protocol.terms import Trigger


@dataclass(frozen=True, slots=True, eq=False)
class Correction:
    session_id: str
    index: int  # of the answer that was rejected
    incident_id: str
    time: datetime | None
    project: str
    family: str  # the session from which its own was branched, or else its own
    fingerprint: int  # the same in each copy of it
    points: tuple[Point, ...]
    unfixed: str = ""  # the person's words, if they say that what was called fixed is not

    @property
    def key(self) -> tuple[object, ...]:
        """The same for as long as a session that is read again holds it unchanged."""
        return (
            self.index,
            self.incident_id,
            self.time,
            self.project,
            self.family,
            self.fingerprint,
            self.unfixed,
        )


def unfixed(trigger: str, claim: str, said: str) -> str:
    if trigger != Trigger.NOT_REPRODUCIBLE or not language(language_code(claim)).has("fixed", claim):
        return ""
    prose = split_paste(Passage(said))[0].part(0, 240)
    denies = prose.says("hindsight.persists") or prose.says("hindsight.not_working")
    return clip(prose.text, 240) if denies else ""


def conversations(corrections: Iterable[Correction]) -> int:
    """Branches of a session are one conversation, and so are sessions that hold the same correction."""
    joined: dict[str, str] = {}
    first: dict[int, str] = {}

    def root(family: str) -> str:
        while (above := joined.setdefault(family, family)) != family:
            family = above
        return family

    for one in corrections:
        own, other = root(one.family), root(first.setdefault(one.fingerprint, one.family))
        joined[own] = other
    return sum(family == above for family, above in joined.items())
