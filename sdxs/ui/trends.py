"""The rate of trouble in one period against the one before, over time, by model, and after rejections."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta

import streamlit as st
from markupsafe import Markup

from sdxs.server.runtime import store
from sdxs.store.rates import Rate, compare
from sdxs.store.trends import LONGEST_RUN, Dates, Group, Measure, Scope
from sdxs.ui import charts, filters, request, view
from sdxs.ui.render import render

_MOST_PERIODS = 52
_DAY = timedelta(days=1)


@dataclass(frozen=True)
class Period:
    """Whole days by the viewer's clock."""

    last: date
    days: int

    @classmethod
    def latest(cls, dates: Dates, days: int) -> "Period":
        """It ends today, unless nothing happened in it: then it ends with the latest exchange."""
        today = cls(local_day(datetime.now(UTC)), days)
        stale = dates.last and dates.last < today.end - days * _DAY
        return cls(local_day(dates.last), days) if dates.last and stale else today

    @property
    def end(self) -> datetime:
        return datetime.combine(self.last + _DAY, time(), UTC) - request.utc_offset()

    @property
    def name(self) -> str:
        first, last = self.last - (self.days - 1) * _DAY, self.last
        return f"{first.day} {first:%b} to " * (self.days > 1) + f"{last.day} {last:%b %Y}"

    def before(self, periods: int = 1) -> "Period":
        return Period(self.last - periods * self.days * _DAY, self.days)

    def of(self, scope: Scope) -> Scope:
        return scope.within(since=self.end - self.days * _DAY, until=self.end)


def local_day(moment: datetime) -> date:
    return (moment + request.utc_offset()).date()


def staged_note() -> None:
    staged = store().trends.staged()
    view.show(render("trends.staged", staged) if staged else Markup(), key="staged")


def progress(scope: Scope, measure: Measure, dates: Dates, period: Period, chart: bool = True) -> None:
    """This period against the one before, above a chart of those that led to it."""
    points, length = [], period.days * _DAY
    if dates.first:
        count = max(2, min(-((dates.first - period.end) // length), _MOST_PERIODS)) if chart else 2
        for ago, rate in enumerate(store().trends.periods(scope, measure, period.end, length, count)):
            one = period.before(ago)
            points.append(
                charts.Point(
                    datetime.combine(one.last, time()), one.name, rate, one.of(scope).within(only=measure)
                )
            )
        change = compare(points[0].rate, points[1].rate)
        pair = [(point.name, point.rate, filters.query(point.scope)) for point in points[:2]]
        view.show(render("trends.periods", pair, change), key="periods")
    if chart and any(point.rate.exchanges for point in points):
        charts.over_time(points, "over_time")
    if dates.undated or not dates.first:
        view.show(render("trends.undated", dates.undated, filters.query(scope)), key="undated")


def groups(scope: Scope, measure: Measure, by: Group, period: Period | None, most: int = 12) -> None:
    """Each against one of them, and in a period against its own rate in the one before."""
    counted = period.of(scope) if period else scope
    found = store().trends.by(counted, measure, by)
    earlier = store().trends.by(period.before().of(scope), measure, by) if period else {}
    usual = next((name for name in found if name != "unknown"), "unknown")
    base = given if (given := st.query_params.get("against", "")) in found else usual
    rows = [
        {
            "name": name,
            "rate": rate,
            "query": filters.query(counted.within(**{by: name})),
            "against": None if name == base else compare(rate, found[base]),
            "before": compare(rate, earlier.get(name, Rate())) if period else None,
        }
        for name, rate in list(found.items())[:most]
    ]
    html = render("trends.groups", rows, measure, base, len(found) - len(rows))
    view.show(html, key="groups", on_pick=lambda name: filters.put("against", name))


def after_rejections(scope: Scope) -> None:
    names = [*map(str, range(LONGEST_RUN)), f"{LONGEST_RUN} or more"]
    rates = store().trends.after_rejections(scope)
    points = [
        charts.Point(name, f"After {name} in a row", rate, scope.within(run=run, only="rejected"))
        for run, (name, rate) in enumerate(zip(names, rates, strict=True))
    ]
    left, right = st.columns([3, 2], gap="large", vertical_alignment="center")
    with left:
        charts.bars(points, "after_rejections", "Rejections in a row before it")
    with right:
        view.show(render("trends.runs", [(p.x, p.rate, filters.query(p.scope)) for p in points]), key="runs")
