"""Sends an answer to the tiers that the boundary says are due, and keeps what they may report."""

import logging
import threading
import time
from collections.abc import Iterable, Sequence

from sdxs.checks.analysis.text import clip
from sdxs.checks.tiers.base import Opinion, Progress, Reviewer, unbacked
from sdxs.checks.tiers.dialogue import restates
from sdxs.checks.tiers.entailment import Entailment
from sdxs.checks.tiers.local import LocalTier
from sdxs.errors import InputError, SdxsError
from sdxs.protocol.boundary import MANDATES, Escalation, admit, escalations
from sdxs.protocol.events import Review
from sdxs.protocol.messages import Message
from sdxs.protocol.profile import Profile
from sdxs.protocol.results import Assessment
from sdxs.protocol.terms import Dimension, Tier

_log = logging.getLogger(__name__)


class Cascade:
    """Serves any number of sessions. A model is loaded when it is first due, and then kept.

    The judge reads exchanges and not single answers, so it runs apart, after these.
    """

    def __init__(
        self,
        profile: Profile,
        tiers: Iterable[str],
        *,
        progress: Progress | None = None,
    ) -> None:
        names, known = set(tiers), (Tier.RULES, *MANDATES)
        if unknown := sorted(names - set(known)):
            raise InputError(f"unknown tier {unknown[0]!r}; choose from {', '.join(known)}")
        self.profile = profile
        self.tiers = [tier for tier in MANDATES if tier in names - {Tier.JUDGE} and self._dimensions(tier)]
        self._progress = progress
        self._reviewers: dict[Tier, Reviewer] = {}
        self._unavailable: dict[Tier, tuple[float, str]] = {}
        self._lock = threading.Lock()

    def due(self, messages: Sequence[Message], assessment: Assessment) -> bool:
        """Whether `review` has anything to do. It is cheap, and loads nothing."""
        facts = self._facts(messages, assessment)
        return any(facts.intersection(MANDATES[tier].runs_on) for tier in self.tiers)

    def review(self, messages: Sequence[Message], assessment: Assessment) -> list[Review]:
        """A review from each tier that is due."""
        facts, reviews = self._facts(messages, assessment), []
        for tier in self.tiers:
            if not facts.intersection(MANDATES[tier].runs_on):
                continue
            opinion = self._consult(tier, messages[: assessment.index + 1], assessment)
            review = Review(
                kind="review",
                index=assessment.index,
                tier=tier,
                model=opinion.model,
                dimensions=self._dimensions(tier),
                findings=admit(tier, opinion.model, opinion.findings, messages[assessment.index]),
                error=opinion.error,
            )
            reviews.append(review)
        return reviews

    def _facts(self, messages: Sequence[Message], assessment: Assessment) -> set[Escalation]:
        if not self.tiers or not 0 <= assessment.index < len(messages):
            return set()
        answer = messages[assessment.index]
        if answer.interrupted is not None or not (answer.text.strip() or answer.tool_calls):
            return set()
        facts = escalations(assessment)
        if Tier.SOURCES in self.tiers and unbacked(answer.text, assessment):
            facts.add(Escalation.CITATION)
        if Tier.LOCAL in self.tiers and restates(messages, assessment.index):
            facts.add(Escalation.WORD_MATCH)
        return facts

    def _dimensions(self, tier: Tier) -> tuple[Dimension, ...]:
        return tuple(d for d in MANDATES[tier].dimensions if d in self.profile.dimensions)

    def _consult(self, tier: Tier, messages: Sequence[Message], assessment: Assessment) -> Opinion:
        try:
            return self._reviewer(tier).review(messages, assessment)
        except SdxsError as error:
            return Opinion(error=clip(str(error), 300))
        except Exception as error:  # its text may hold a key or a prompt, so only its kind is kept
            _log.error("the %s tier failed: %s", tier, type(error).__name__)
            return Opinion(error=f"it failed ({type(error).__name__})")

    def _reviewer(self, tier: Tier) -> Reviewer:
        """A model that would not load is not tried again for a minute: each try may wait on the network."""
        with self._lock:
            retry, reason = self._unavailable.get(tier, (0.0, ""))
            if time.monotonic() < retry:
                raise SdxsError(reason)
            if tier not in self._reviewers:
                try:
                    self._reviewers[tier] = self._build(tier)
                except SdxsError as error:
                    self._unavailable[tier] = (time.monotonic() + 60, str(error))
                    raise
            return self._reviewers[tier]

    def _build(self, tier: Tier) -> Reviewer:
        if tier is Tier.SOURCES:
            from sdxs.checks.tiers.sources import SourceCheck

            return SourceCheck(self.profile.sdxs.allow_private_sources)
        return LocalTier(self.profile, Entailment(self.profile.sdxs.local_model, self._progress))
