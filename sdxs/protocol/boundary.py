"""Who decides what. The cascade obeys these tables, and the Profile page draws them."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum
from typing import Literal

from sdxs.protocol.messages import Message
from sdxs.protocol.results import Assessment, Finding
from sdxs.protocol.terms import Dimension, Level, State, Tier


class Escalation(StrEnum):
    """The facts on which code sends an answer up the cascade."""

    WARNING = "a WARN"
    UNCHECKED = "an unchecked claim or instruction"
    WORD_MATCH = "a claim that was matched by its words alone"
    INCIDENT = "an open incident"
    CITATION = "a link or DOI that nothing in the conversation backs"


@dataclass(frozen=True)
class Mandate:
    """When a tier above the rules runs, and what it may report."""

    who: str
    runs_on: tuple[Escalation, ...]
    dimensions: tuple[Dimension, ...]
    opening: str = "On"  # of the sentence that lists `runs_on`


@dataclass(frozen=True)
class Decision:
    what: str
    who: Literal["Code", "Model", "Operator"]
    how: str


_DOUBTS = (Escalation.WARNING, Escalation.UNCHECKED, Escalation.INCIDENT)

MANDATES: dict[Tier, Mandate] = {  # in the order in which they run
    Tier.SOURCES: Mandate("The source check", (Escalation.CITATION,), (Dimension.GROUNDS,)),
    Tier.LOCAL: Mandate(
        "The local model", (*_DOUBTS, Escalation.WORD_MATCH), (Dimension.CONTEXT, Dimension.GROUNDS)
    ),
    Tier.JUDGE: Mandate(
        "The judge",
        _DOUBTS,
        tuple(Dimension),
        "On each exchange that ends in a reply; or, if so set, only on",
    ),
}

DECISIONS: tuple[Decision, ...] = (
    Decision("State and transitions", "Code", "The automaton's table; only a FAIL moves it"),
    Decision("Cause of an incident", "Code", "Picked from the findings; an operator may correct it"),
    Decision("Findings of the rules", "Code", "Deterministic, on every answer"),
    *(
        Decision(
            f"Whether {mandate.who.lower()} runs", "Code", f"{mandate.opening} {'; '.join(mandate.runs_on)}"
        )
        for mandate in MANDATES.values()
    ),
    *(
        Decision(
            f"Findings of {mandate.who.lower()}",
            "Code" if tier is Tier.SOURCES else "Model",
            f"May add a finding or raise a level, in {', '.join(mandate.dimensions)}",
        )
        for tier, mandate in MANDATES.items()
    ),
    Decision("Whether a model's finding counts", "Code", "Only with a quote that is in the answer"),
    Decision("A tier that could not run", "Code", "Its lights turn grey, never green"),
    Decision("Lowering a level", "Operator", "By dismissing the finding, under their name; no model can"),
)


def escalations(assessment: Assessment) -> set[Escalation]:
    """Why an answer deserves a closer look."""
    standing = [finding for finding in assessment.findings if finding.dismissed_by is None]
    kinds = {claim.kind for claim in assessment.claims}
    facts = {
        Escalation.WARNING: any(finding.level is Level.WARN for finding in standing),
        Escalation.UNCHECKED: "needs_source" in kinds or bool(assessment.gaps),
        Escalation.WORD_MATCH: "fact" in kinds,
        Escalation.INCIDENT: assessment.state is not State.STABLE,
    }
    return {fact for fact, holds in facts.items() if holds}


def admit(tier: Tier, model: str, findings: Iterable[Finding], answer: Message) -> tuple[Finding, ...]:
    """Those of a tier's findings that are within its mandate and quote the answer, under its name."""
    texts = (answer.text, *(call.arguments for call in answer.tool_calls))
    return tuple(
        finding.model_copy(
            update={
                "rule": finding.rule or tier.value,
                "tier": tier,
                "model": model or None,
                "dismissed_by": None,
            }
        )
        for finding in findings
        if finding.dimension in MANDATES[tier].dimensions
        and finding.quote.strip()
        and any(finding.quote in text for text in texts)
    )
