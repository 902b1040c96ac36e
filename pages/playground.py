"""Does this model hold this task?"""

import streamlit as st

from sdxs.errors import NotFound
from sdxs.ui import parts, request, view, welcome
from sdxs.ui.playground import chat_view, start
from sdxs.ui.playground.session import PlaygroundSession

if not request.can_write():
    text = "A viewer can read every session, but cannot chat. Ask an admin for the operator's role."
    view.show(parts.empty("The playground is for operators", text), key="viewer")
elif "id" in st.query_params:
    try:
        playground = PlaygroundSession(st.query_params["id"])
    except NotFound:
        welcome.not_found("playground session", "sessions")
    chat_view.page(playground)
elif "fork" in st.query_params:
    start.fork_page(st.query_params["fork"])
else:
    start.page()
