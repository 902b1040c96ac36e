"""Is it better this week, or with that model?"""

from contextlib import suppress
from datetime import date
from typing import Any

import streamlit as st

from sdxs.server.runtime import store
from sdxs.store.trends import Scope
from sdxs.ui import filters, recheck, trends, welcome, words

LENGTHS = {"7": "Week", "1": "Day", "30": "30 days", "90": "90 days"}
GROUPS = {"model": "Model", "project": "Project", "source": "Source"}
EARLIEST, LATEST = date(1970, 1, 1), date(2999, 12, 31)

welcome.stop_if_store_empty()
recheck.notice()
scope = Scope(**{name: st.query_params.get(name) or None for name in GROUPS})

with st.container(horizontal=True, vertical_alignment="center"):
    st.title("Trends", anchor=False)
    measure: Any = filters.switch("Count", "count", words.MEASURE)
    with st.popover("Filter", icon=":material/filter_list:"), st.container(width=280):
        choices = store().lists.choices()
        for name in GROUPS:
            filters.select(scope, name, choices[name])
filters.chips(scope)
trends.staged_note()
dates = store().trends.dates(scope)

with st.container(border=True):
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader("Is it getting better?", anchor=False)
        period = trends.Period.latest(dates, int(filters.switch("Period", "days", LENGTHS)))
        with suppress(ValueError):
            last = date.fromisoformat(st.query_params.get("ending", ""))
            period = trends.Period(max(EARLIEST, min(last, LATEST)), period.days)
        st.caption("ending on", width="content")
        st.date_input(
            "Ending on",
            min_value=EARLIEST,
            max_value=LATEST,
            label_visibility="collapsed",
            width=130,
            **filters.bound("ending", period.last),
        )
    trends.progress(scope, measure, dates, period)

with st.container(border=True):
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader("Where is it better?", anchor=False)
        by: Any = filters.switch("By", "by", GROUPS)
        narrow = filters.switch("Over", "over", {"all": "All time", "period": "That period"}) == "period"
    trends.groups(scope, measure, by, period if narrow else None)
    st.caption("Models get different tasks from different people, so a difference does not show its cause.")

with st.container(border=True):
    st.subheader("How often is the next answer rejected?", anchor=False)
    trends.after_rejections(scope)
    st.caption("Over all time. Hard tasks cause some of any rise, but it shows when to start afresh.")
