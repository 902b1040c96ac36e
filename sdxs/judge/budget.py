"""What the judge spends, and the most that it may in a day."""

import threading
from dataclasses import dataclass
from datetime import UTC, date, datetime
from typing import Protocol

from sdxs.protocol.profile import JudgeSettings

DEFAULT_DAILY_TOKENS = 2_000_000  # where a profile sets no budget of any kind


@dataclass(frozen=True)
class Spending:
    calls: int = 0
    tokens: int = 0
    dollars: float = 0.0  # of the calls whose model has a known price

    def __add__(self, other: "Spending") -> "Spending":
        return Spending(self.calls + other.calls, self.tokens + other.tokens, self.dollars + other.dollars)

    def __mul__(self, times: float) -> "Spending":
        return Spending(round(self.calls * times), round(self.tokens * times), self.dollars * times)


@dataclass(frozen=True)
class DailyBudget:
    tokens: int | None = None
    dollars: float | None = None

    @classmethod
    def of(cls, settings: JudgeSettings) -> "DailyBudget":
        unset = not (settings.daily_tokens or settings.daily_dollars or settings.token_budget)
        return cls(DEFAULT_DAILY_TOKENS if unset else settings.daily_tokens, settings.daily_dollars)

    def share(self, spent: Spending) -> float:
        """How much of it that is; above 1 where it is too much."""
        pairs = ((spent.tokens, self.tokens), (spent.dollars, self.dollars))
        return max((used / most for used, most in pairs if most), default=0.0)

    def __str__(self) -> str:
        parts = (self.dollars and f"${self.dollars:,.2f}", self.tokens and f"{self.tokens:,} tokens")
        return " and ".join(part for part in parts if part)


class Ledger(Protocol):
    def add(self, day: date, spent: Spending, budget: DailyBudget | None = None) -> bool:
        """Count it, unless the day would then be over `budget`."""


class MemoryLedger:
    """For a command or a `Chat`, which has no database."""

    def __init__(self) -> None:
        self._days: dict[date, Spending] = {}
        self._lock = threading.Lock()

    def add(self, day: date, spent: Spending, budget: DailyBudget | None = None) -> bool:
        with self._lock:
            total = self._days.get(day, Spending()) + spent
            if budget and budget.share(total) > 1:
                return False
            self._days[day] = total
            return True


def today() -> date:
    return datetime.now(UTC).date()
