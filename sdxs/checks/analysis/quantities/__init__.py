"""Numbers, money, dates and times in text, and whether one follows from others."""

from sdxs.checks.analysis.quantities.arithmetic import derivable
from sdxs.checks.analysis.quantities.model import Quantity
from sdxs.checks.analysis.quantities.parse import quantities, with_weekdays

__all__ = ["Quantity", "derivable", "quantities", "with_weekdays"]
