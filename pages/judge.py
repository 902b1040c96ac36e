"""Who reads what the rules cannot, how much has it read, and at what cost?"""

import streamlit as st

from sdxs.judge.rules import plain_rules
from sdxs.server.runtime import store
from sdxs.store import Filter
from sdxs.ui import request, view
from sdxs.ui.judge import ask, setup, status
from sdxs.ui.render import render

active = store().profiles.active()

with st.container(horizontal=True, vertical_alignment="center"):
    st.title("Judge", anchor=False)
    if active.has_judge:
        ask.menu(Filter())
st.caption(
    "A model of your choice reads each exchange for the faults that rules cannot see. Code verifies its"
    " quotes. It can add a finding, and never clears one."
)

left, right = st.columns([13, 9], gap="medium")
with left:
    with st.container(border=True):
        if request.member().can("admin"):
            setup.form(active)
        else:
            settings = active.sdxs.judge if active.has_judge else None
            to = status.destination(settings.provider, settings.address) if settings else ""
            view.show(render("judge.for_members", to), key="for_members")
    records = {row["name"]: row for row in store().overview.precision("rule")}
    view.show(render("judge.plain_rules", plain_rules(active), records), key="plain_rules")
with right:
    status.panel()
