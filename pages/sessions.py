"""What do I read first?"""

from typing import Any

import streamlit as st

from sdxs.protocol.terms import State
from sdxs.server.runtime import store
from sdxs.ui import filters, parts, share, view, welcome
from sdxs.ui.judge import ask, status
from sdxs.ui.render import render

welcome.stop_if_store_empty()
chosen = filters.current()

with st.container(horizontal=True, vertical_alignment="center"):
    st.title("Sessions", anchor=False)
    order: Any = filters.switch("Order", "sort", {"trouble": "Worst first", "time": "Latest first"})
    ask.menu(chosen)
    share.export_menu(chosen)

with st.container(horizontal=True, vertical_alignment="center"):
    filters.switch("State", "state", {"": "All"} | {state.value: state.value for state in State})
    filters.search(chosen, "Search messages, titles and notes")
    filters.more(chosen)
    st.toggle("Annotated", **filters.bound("annotated", bool(chosen.annotated), lambda on: on and "true"))
filters.chips(chosen, "state", "search", *(["annotated"] if chosen.annotated else []))
status.coverage(chosen)

page = store().lists.sessions(chosen, filters.PAGE_SIZE, filters.offset(), order)
if page.items:
    view.show(render("lists.sessions", page.items, page.total, chosen.search), key="sessions")
else:
    view.show(
        parts.empty("No session matches", "Take a filter off, or search for a shorter phrase."), key="none"
    )
filters.pager(page.total)
