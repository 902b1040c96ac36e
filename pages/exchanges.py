"""Which exchanges make up that figure?"""

import streamlit as st

from sdxs.server.runtime import store
from sdxs.store.trends import Scope
from sdxs.ui import filters, parts, view, welcome, words
from sdxs.ui.render import render

welcome.stop_if_store_empty()
scope = filters.from_url(Scope)

with st.container(horizontal=True, vertical_alignment="center"):
    st.title("Exchanges", anchor=False)
    filters.switch("Only", "only", {"": "All"} | words.MEASURE)
filters.chips(scope, "only")

page = store().trends.exchanges(scope, filters.PAGE_SIZE, filters.offset())
if page.items:
    view.show(render("trends.exchanges", page.items, page.total), key="exchanges")
else:
    view.show(parts.empty("No exchange matches", "Take a filter off, or choose All."), key="none")
filters.pager(page.total if page.items else 0)
