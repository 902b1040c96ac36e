"""Rates with their intervals, as Plotly charts in which each point leads to its list."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import streamlit as st

from sdxs.store.rates import Rate
from sdxs.store.trends import Scope
from sdxs.ui import filters, words

_BLUE, _GREY = "#5470e0", "#8a92a6"


@dataclass(frozen=True)
class Point:
    x: datetime | str
    name: str
    rate: Rate
    scope: Scope  # of its list

    @property
    def tip(self) -> str:
        rate = self.rate
        figure = f"<b>{rate.per_hundred:.1f} in 100</b> ({rate.low:.1f} to {rate.high:.1f})"
        counts = f"{rate.hits:,} of {words.count(rate.exchanges, 'exchange')}"
        figure = figure if rate.enough else "Too few to tell"
        return f"{self.name}<br>{figure}<br>{counts}, in {words.count(rate.sessions, 'session')}"


def over_time(points: Sequence[Point], key: str) -> None:
    """A period with too few exchanges is a hollow point, which sets no scale."""
    told = [point for point in points if point.rate.enough]
    top = 1.08 * max([point.rate.high for point in told] or [max(p.rate.per_hundred for p in points), 10])
    few = [point for point in points if point.rate.exchanges and not point.rate.enough]
    drawn = {"type": "scatter", "mode": "markers", "cliponaxis": False}
    traces = [
        _trace(told, "Rate, with its 95% interval") | drawn | {"marker": {"color": _BLUE, "size": 9}},
        _trace(few, "Too few to tell")
        | drawn
        | {"y": [min(point.rate.per_hundred, top) for point in few], "error_y": None}
        | {"marker": {"color": _GREY, "size": 8, "symbol": "circle-open"}},
    ]
    legend = {
        "orientation": "h",
        "yanchor": "bottom",
        "y": 1.04,
        "itemclick": False,
        "itemdoubleclick": False,
    }
    layout = {"showlegend": True, "legend": legend, "xaxis": {"type": "date", "tickformat": "%e %b<br>%Y"}}
    _show(key, traces, [told, few], layout, top)


def bars(points: Sequence[Point], key: str, title: str) -> None:
    told = [point for point in points if point.rate.enough]
    few = [point for point in points if not point.rate.enough]
    bar = {"type": "bar", "marker": {"color": _BLUE, "opacity": 0.75}, "width": 0.6}
    words_alone = {"type": "scatter", "mode": "markers+text", "textposition": "top center", "error_y": None}
    traces = [
        _trace(told, "") | bar,
        _trace(few, "")
        | words_alone
        | {"y": [4] * len(few), "marker": {"color": _GREY, "size": 8, "symbol": "circle-open"}}
        | {"text": [f"Too few<br>to tell<br>{p.rate.hits} of {p.rate.exchanges}" for p in few]},
    ]
    order = {"type": "category", "categoryorder": "array", "categoryarray": [point.x for point in points]}
    axis = order | {"title": {"text": title}, "range": [-0.5, len(points) - 0.5]}
    _show(key, traces, [told, few], {"showlegend": False, "xaxis": axis}, 100)


def _trace(points: Sequence[Point], name: str) -> dict[str, Any]:
    rates = [point.rate for point in points]
    return {
        "name": name,
        "x": [point.x for point in points],
        "y": [rate.per_hundred for rate in rates],
        "error_y": {
            "array": [rate.high - rate.per_hundred for rate in rates],
            "arrayminus": [rate.per_hundred - rate.low for rate in rates],
            "color": _GREY,
            "thickness": 1.5,
            "width": 4,
        },
        "hovertext": [point.tip for point in points],
        "hoverinfo": "text",
    }


def _show(
    key: str, traces: list[dict[str, Any]], points: list[list[Point]], layout: dict[str, Any], top: float
) -> None:
    layout |= {"height": 260, "margin": {"l": 0, "r": 8, "t": 8, "b": 0}, "hovermode": "closest"}
    layout["xaxis"]["fixedrange"] = True
    layout["yaxis"] = {"fixedrange": True, "range": [0, top], "title": {"text": "in 100 exchanges"}}
    event = st.plotly_chart(
        {"data": traces, "layout": layout},
        key=key,
        on_select="rerun",
        selection_mode="points",
        config={"displayModeBar": False},
    )
    for picked in event.selection.points:
        for point in points[picked["curve_number"]][picked["point_index"] :][:1]:
            query = {name: str(value) for name, value in filters.query(point.scope).items()}
            st.switch_page("pages/exchanges.py", query_params=query)
