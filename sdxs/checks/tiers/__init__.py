"""The tiers between the rules and the judge: a source check and a local entailment model."""

from sdxs.checks.tiers.base import Progress
from sdxs.checks.tiers.cascade import Cascade

__all__ = ["Cascade", "Progress"]
