"""Is anything going wrong now?"""

from datetime import UTC, datetime, timedelta
from typing import Any

import streamlit as st

from sdxs.server.runtime import store
from sdxs.store import Filter
from sdxs.ui import charts, filters, triage, view, visit, welcome
from sdxs.ui.render import render

PERIODS = {"all": "All time", "30": "30 days", "7": "7 days", "1": "24 hours"}

visit.follow()
welcome.unless_filled()
figures = store().overview

with st.container(horizontal=True, vertical_alignment="center"):
    st.title("Overview", anchor=False)
    days = filters.switch("Period", "days", PERIODS)
now = datetime.now(UTC).replace(second=0, microsecond=0)
period = Filter(since=None if days == "all" else now - timedelta(int(days)))
scope = filters.query(period)
counts = figures.incidents(period)
unreviewed = period.model_copy(update={"status": "open"})
waiting = store().lists.faults(unreviewed, 5)

view.show(render("overview.states", figures.states(period), scope), key="states")

with st.container(horizontal=True, vertical_alignment="center"):
    view.show(render("overview.waiting", counts, scope), key="waiting")
    if waiting.total and st.button("Start reviewing", type="primary", shortcut="N"):
        triage.set_queue(period)
        triage.open_next()
if waiting.total:
    view.show(render("lists.incidents", waiting.items, filters.query(unreviewed)), key="queue_head")

left, right = st.columns([2, 1])
with right:
    view.show(render("overview.recovery", counts, figures.time_to_recover(period), scope), key="recovery")
rates = {"model": figures.rates("model", period.since), "source": figures.rates("source", period.since)}
view.show(render("overview.rates", rates, scope), key="rates")

with left, st.container(border=True):
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader("Incidents over time", anchor=False)
        by: Any = filters.switch("Split", "by", {"cause": "By cause", "model": "By model"})
    series = figures.series(period, by, visit.utc_offset())
    if series.rows:
        charts.incidents_over_time(series, by, visit.utc_offset())
    else:
        st.caption("No incident in this period.")

if store().upkeep.examples():
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption("These figures include the example sessions.")
        welcome.examples_button()
