"""What do I look at next?"""

import streamlit as st

from sdxs.server.runtime import store
from sdxs.ui import bulk, filters, parts, recheck, request, share, triage, view, welcome
from sdxs.ui.judge import ask
from sdxs.ui.render import render

STATUSES = {"": "All", "open": "Open", "acknowledged": "Acknowledged", "resolved": "Resolved"}

welcome.stop_if_store_empty()
recheck.notice()
lists, chosen = store().lists, filters.current()
if st.session_state.pop("queue_ended", False):
    st.toast("Nothing is left to review in this list.", icon=":material/done_all:")

with st.container(horizontal=True, vertical_alignment="center"):
    st.title("Incidents", anchor=False)
    ask.menu(chosen, "incidents")
    share.export_menu(chosen, "incidents")
    if st.button(
        "Start reviewing", type="primary", shortcut="N", help="Opens the first open incident of this list."
    ):
        triage.open_next(chosen)

with st.container(horizontal=True, vertical_alignment="center"):
    filters.switch("Status", "status", STATUSES)
    filters.search(chosen, "Search quotes, titles and notes")
    filters.more(chosen)
    grouped = not chosen.like and st.toggle(
        "Group alike",
        help="Incidents with the same trigger, tool and model share one line.",
        **filters.bound("each", "each" not in st.query_params, lambda on: not on and 1),
    )
filters.chips(chosen, "status", "search")

page = (lists.faults if grouped else lists.incidents)(chosen, filters.PAGE_SIZE, filters.offset())
total = lists.incidents(chosen, 0).total if grouped else page.total
if page.items:
    html = render(
        "lists.incidents", page.items, filters.query(chosen), total, page.total, request.can_write()
    )
    ticked = view.show(html, key=bulk.round_key("incidents"))
    if rows := [row for row in page.items if row.id in ticked]:
        faults = [chosen.model_copy(update={"like": row.id}) for row in rows if row.alike > 1]
        ids = {row.id for row in rows}.union(*map(lists.incident_ids, faults))
        bulk.bar(sorted(ids))
elif filters.query(chosen):
    view.show(
        parts.empty("No incident matches", "Take a filter off, or search for a shorter phrase."), key="none"
    )
else:
    text = "An incident opens when an answer fails a check. So far, none has."
    view.show(parts.empty("No incidents", text), key="none")
bulk.result()
filters.pager(page.total if page.items else 0)
