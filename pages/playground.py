"""Does this model hold this task?"""

import streamlit as st

from sdxs.errors import NotFound
from sdxs.ui import parts, view, visit, welcome
from sdxs.ui.playground import board, start
from sdxs.ui.playground.desk import Desk

if not visit.can_write():
    text = "A viewer can read every session, but cannot chat. Ask an admin for the operator's role."
    view.show(parts.empty("The playground is for operators", text), key="viewer")
elif "id" in st.query_params:
    try:
        desk = Desk(st.query_params["id"])
    except NotFound:
        welcome.not_found("playground session", "sessions")
    board.page(desk)
elif "fork" in st.query_params:
    start.fork_page(st.query_params["fork"])
else:
    start.page()
