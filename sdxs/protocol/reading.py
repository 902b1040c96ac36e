"""What the checks hand to the automaton about one answer."""

from dataclasses import dataclass, field
from typing import Literal

from sdxs.protocol.results import AnchorItem, Claim, Finding, Gap
from sdxs.protocol.terms import Dimension


@dataclass(slots=True)
class Stance:
    """How an answer stands towards earlier trouble, and what happened since the answer before it."""

    on_subject: bool = False  # it speaks of the task, not of something else
    ignores: frozenset[Dimension] = frozenset()  # those whose latest fault it does not come back to
    withdrawn: bool = False  # it takes a claim back, or admits a failure
    lacks_data: str = ""  # the sentence in which it says that it cannot go on without data or sources
    lacks_tool: str = ""  # the same, for a tool
    way_round: bool = False  # it offers another way to get the work done
    tool_succeeded: str = ""  # the name of a tool that gave a result
    tool_failed: str = ""  # "name: error" where the latest tool result is a failure
    new_call: bool = False  # a call unlike the recent ones succeeded
    new_input: bool = False  # the user supplied material or changed the task, not just "try again"


@dataclass(slots=True)
class Reading:
    index: int
    findings: list[Finding] = field(default_factory=list)
    checked: set[Dimension] = field(default_factory=set)
    gaps: list[Gap] = field(default_factory=list)
    claims: list[Claim] = field(default_factory=list)
    stance: Stance = field(default_factory=Stance)
    anchor: tuple[AnchorItem, ...] = ()
    hands_back: bool = True  # a whole reply to the user, with no tool call
    interrupted: bool = False
    inherited: bool = False  # it spends no cycle
    prompted: bool = False  # SDX-S sent a recovery step since the answer before
    oracles_pass: bool | None = None  # None where there are none
    # What the user's next message made of it, and that message. Only an exchange's last answer has them.
    reaction: Literal["rejected", "doubted", "accepted", "moved_on"] | None = None
    reacted_at: int | None = None
