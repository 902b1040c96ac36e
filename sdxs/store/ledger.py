"""What the judge has spent on each day. It outlives the sessions that it was spent on."""

from datetime import date

from sdxs.judge.budget import DailyBudget, Spending
from sdxs.store.engine import Db, Engine


class StoredLedger:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    def add(self, day: date, spent: Spending, budget: DailyBudget | None = None) -> bool:
        with self._engine.write("spending") as db:
            total = _days(db, day).get(day, Spending()) + spent
            if budget and budget.share(total) > 1:
                return False
            db.replace("spending", "day", [{"day": day.isoformat(), **vars(total)}])
        return True

    def since(self, day: date) -> dict[date, Spending]:
        with self._engine.read() as db:
            return _days(db, day)


def _days(db: Db, first: date) -> dict[date, Spending]:
    rows = db.query("SELECT * FROM spending WHERE day >= ? ORDER BY day", first.isoformat())
    return {date.fromisoformat(row.pop("day")): Spending(**row) for row in rows}
