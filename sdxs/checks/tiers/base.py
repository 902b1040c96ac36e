"""What the cascade asks of a tier."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from sdxs.checks.analysis.citations import Citation, addresses
from sdxs.checks.analysis.text import Passage
from sdxs.protocol.messages import Message
from sdxs.protocol.results import Assessment, Finding

Progress = Callable[[str], None]
"""Takes one line for the user, such as how far a download has come."""


@dataclass
class Opinion:
    model: str = ""
    findings: list[Finding] = field(default_factory=list)
    error: str | None = None


class Reviewer(Protocol):
    def review(self, messages: Sequence[Message], assessment: Assessment) -> Opinion: ...


def unbacked(answer: str, assessment: Assessment) -> list[Citation]:
    """The links and DOIs that an answer stands by, and that the rules did not find in the conversation."""
    doubted = {claim.quote for claim in assessment.claims if claim.kind != "fact"}
    doubted |= {finding.quote for finding in assessment.findings}
    return list({c.text: c for c in addresses(Passage(answer).prose) if c.text in doubted}.values())
