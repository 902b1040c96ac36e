"""Incidents over time, as stacked bars that lead to their lists."""

from collections import Counter
from datetime import datetime, timedelta
from html import escape
from typing import Any, Literal

import streamlit as st

from sdxs.protocol.terms import Dimension
from sdxs.store.overview import Series, Unit
from sdxs.ui.markup import shorten

_COLOURS = ("#5470e0", "#27a3a0", "#d9a023", "#d9587e", "#9069d6", "#8a92a6")
_PATTERNS = ("", "/", ".", "", "\\", "x")
_FORMATS = {"hour": "%e %b, %H:%M", "day": "%e %b", "month": "%b %Y"}
_LEAST_BARS = 12


def incidents_over_time(series: Series, by: Literal["cause", "model"], utc_offset: timedelta) -> None:
    totals: Counter[str] = Counter()
    for row in series.rows:
        totals[row["name"]] += row["n"]
    names = list(Dimension) if by == "cause" else [name for name, _ in totals.most_common(len(_COLOURS) - 1)]
    bars: dict[str | None, Counter[datetime]] = {name: Counter() for name in (*names, None)}
    for row in series.rows:
        bars[row["name"] if row["name"] in names else None][row["start"]] += row["n"]
    drawn = [(place, name, counts) for place, (name, counts) in enumerate(bars.items()) if counts]

    figure = _figure(series, drawn)
    event = st.plotly_chart(
        figure,
        key=f"chart_{by}",
        on_select="rerun",
        selection_mode="points",
        config={"displayModeBar": False},
    )
    for point in event.selection.points:
        _, name, counts = drawn[point["curve_number"]]
        start = list(counts)[point["point_index"]]
        since, until = (moment - utc_offset for moment in (start, _after(start, series.unit)))
        query = {"since": since.isoformat(), "until": until.isoformat()} | ({by: str(name)} if name else {})
        st.switch_page("pages/incidents.py", query_params=query)


def _figure(series: Series, drawn: list[tuple[int, str | None, Counter[datetime]]]) -> Any:
    import plotly.graph_objects as go

    end = _after(series.rows[-1]["start"], series.unit)
    step = end - series.rows[-1]["start"]
    begin = min(series.rows[0]["start"], end - _LEAST_BARS * step)
    traces = [
        go.Bar(
            name=escape(shorten(name or "Others", 28)),
            x=[start.replace(tzinfo=None) for start in counts],
            y=list(counts.values()),
            width=step.total_seconds() * 800,  # four fifths of a step, in milliseconds
            marker={
                "color": _COLOURS[place],
                "pattern": {
                    "shape": _PATTERNS[place],
                    "fillmode": "overlay",
                    "fgcolor": "#fff",
                    "solidity": 0.15,
                },
            },
            hovertemplate=f"%{{x|{_FORMATS[series.unit]}}}: %{{y}}",
        )
        for place, name, counts in drawn
    ]
    tallest = max(sum((counts for *_, counts in drawn), Counter[datetime]()).values())
    layout = {
        "barmode": "stack",
        "height": 250,
        "margin": {"l": 0, "r": 0, "t": 0, "b": 0},
        "showlegend": True,
        "legend": {"orientation": "h", "traceorder": "normal", "yanchor": "bottom", "y": 1.03},
        "xaxis": {
            "fixedrange": True,
            "range": [(edge - step / 2).replace(tzinfo=None) for edge in (begin, end)],
        },
        "yaxis": {"fixedrange": True, "dtick": 1 if tallest < 6 else None},
    }
    return go.Figure(traces, layout)


def _after(start: datetime, unit: Unit) -> datetime:
    if unit == "month":
        return (start + timedelta(days=32)).replace(day=1)
    return start + (timedelta(hours=1) if unit == "hour" else timedelta(days=1))
