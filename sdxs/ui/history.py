"""The offer to import this user's own coding sessions. Their folders are not looked at until it is taken."""

import streamlit as st

from sdxs.errors import InputError
from sdxs.importers.usual import NAMES
from sdxs.server import history
from sdxs.server.runtime import process, store
from sdxs.ui import request

ABOUT = f"It reads the logs of {NAMES} from their usual folders, and nothing before you click."


def allowed() -> bool:
    return not process.exposed and request.member().can("admin")


def offer() -> None:
    with st.container(horizontal=True, vertical_alignment="center", width="content"):
        st.button("Import my agents' logs", type="primary", icon=":material/history:", on_click=_start)
        if history.following(store()):
            st.button("Stop following them", on_click=request.writes(lambda: history.follow(store(), None)))
        else:
            st.checkbox("Keep following them", True, key="keep_following")


def _start() -> None:
    try:
        if allowed():
            history.start(store(), request.browser(), st.session_state.get("keep_following", False))
    except InputError as error:
        st.session_state["refusal"] = f"Nothing was imported: {error}."
