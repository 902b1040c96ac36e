"""GROUNDS: support for each claim, figure, quotation and citation in the supplied material."""

from sdxs.checks.grounds.check import GroundsCheck

__all__ = ["GroundsCheck"]
