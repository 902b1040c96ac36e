"""What keeps going wrong, and did saying so help?"""

import streamlit as st

from sdxs.server.runtime import store
from sdxs.ui import lessons, trends, welcome

welcome.stop_if_store_empty()
found, behind = store().lessons.at_hand()

with st.container(horizontal=True, vertical_alignment="center"):
    st.title("Lessons", anchor=False)
    lessons.copy_adopted(found)
st.caption(
    "Corrections that people had to repeat in separate sessions. Copy a line into your system prompt or"
    " AGENTS.md, and mark it adopted to see whether it helps. Nothing is written to your files."
)
trends.staged_note()
lessons.listing(found, behind)
