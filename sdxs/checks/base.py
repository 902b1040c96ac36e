"""The shape that the five detectors share."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import ClassVar

from sdxs.checks.actions import ActionLog
from sdxs.checks.text import Turn
from sdxs.protocol.profile import Profile
from sdxs.protocol.results import AnchorItem, Claim, Finding, Gap
from sdxs.protocol.terms import Dimension


@dataclass
class Scene:
    """What every detector may look at. It holds the messages before the one being read."""

    profile: Profile
    actions: ActionLog
    turns: list[Turn] = field(default_factory=list)
    request: Turn | None = None  # the user's latest message


@dataclass(slots=True)
class Result:
    checked: bool = False  # something in the answer was compared with something: green is a claim
    findings: list[Finding] = field(default_factory=list)
    gaps: list[Gap] = field(default_factory=list)
    claims: list[Claim] = field(default_factory=list)


class Check(ABC):
    """One dimension's detector for one session. A message costs the same however long the session is."""

    dimension: ClassVar[Dimension]

    def __init__(self, scene: Scene) -> None:
        self.scene = scene

    @abstractmethod
    def note(self, turn: Turn) -> None:
        """Take in a message that is not an answer. One with the role `sdxs` is not the user's word."""

    @abstractmethod
    def check(self, turn: Turn) -> Result:
        """Judge an answer, and remember what later answers are compared with."""

    def anchor(self) -> list[AnchorItem]:
        """What this dimension holds to be in force, in the user's own words."""
        return []
