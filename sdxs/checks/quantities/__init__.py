"""Numbers, money, dates and times in text, and whether one follows from others."""

from sdxs.checks.quantities.arithmetic import derivable
from sdxs.checks.quantities.model import Quantity
from sdxs.checks.quantities.parse import quantities

__all__ = ["Quantity", "derivable", "quantities"]
