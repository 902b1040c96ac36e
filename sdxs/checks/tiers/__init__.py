"""The tiers above the rules: a source check, a local entailment model and an LLM judge."""

from sdxs.checks.tiers.base import Ask, Progress
from sdxs.checks.tiers.cascade import Cascade

__all__ = ["Ask", "Cascade", "Progress"]
