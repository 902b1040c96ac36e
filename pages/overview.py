"""Is anything going wrong now?"""

from datetime import UTC, datetime, timedelta

import streamlit as st
from markupsafe import Markup

from sdxs.protocol.terms import State
from sdxs.server.runtime import store
from sdxs.store import Filter
from sdxs.store.trends import Scope
from sdxs.ui import filters, recheck, request, trends, triage, view, welcome
from sdxs.ui.judge import status
from sdxs.ui.render import render

PERIODS = {"all": "All time", "30": "30 days", "7": "7 days", "1": "24 hours"}

request.follow()
welcome.stop_if_store_empty()
recheck.notice()
figures = store().overview

with st.container(horizontal=True, vertical_alignment="center"):
    st.title("Overview", anchor=False)
    days = filters.switch("Period", "days", PERIODS)
now = datetime.now(UTC).replace(second=0, microsecond=0)
period = Filter(since=None if days == "all" else now - timedelta(int(days)))
scope = filters.query(period)

troubled = figures.states(period, troubled=True).get(State.STABLE, 0)
view.show(render("overview.states", figures.states(period), troubled, scope), key="states")
status.coverage(period)

worst = [row for row in store().lists.sessions(period, 3, order="trouble").items if row.trouble > row.handled]
html = render("overview.first", scope) + render("lists.sessions", worst) if worst else Markup()
view.show(html, key="read_first")

counts = figures.incidents(period)
unreviewed = period.model_copy(update={"status": "open"})
waiting = store().lists.faults(unreviewed, 3)
with st.container(horizontal=True, vertical_alignment="center"):
    view.show(render("overview.waiting", counts, scope), key="waiting")
    if waiting.total and st.button("Start reviewing", type="primary", shortcut="N"):
        triage.open_next(period)
if waiting.total:
    view.show(render("lists.incidents", waiting.items, filters.query(unreviewed)), key="queue_head")

left, right = st.columns([2, 1], border=True)
with right:
    view.show(render("overview.recovery", counts, figures.time_to_recover(period), scope), key="recovery")
with left:
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader("Exchanges that went wrong", anchor=False)
        length = 7 if days == "all" else int(days)
        view.show(render("overview.to_trends", length), key="to_trends", fit=True)
    trends.staged_note()
    dates = store().trends.dates(Scope())
    latest = trends.Period.latest(dates, length)
    # Plotly's script would hold this page for a second or more in a browser that has not loaded it yet.
    trends.progress(Scope(), "wrong", dates, latest, chart=False)
    st.markdown("**By model**, " + ("over all time" if days == "all" else latest.name))
    trends.groups(Scope() if days == "all" else latest.of(Scope()), "wrong", "model", None, most=4)

if store().maintenance.examples():
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption("The counts and lists on this page include the example sessions.")
        welcome.examples_button()
