"""Who may come in, who is told, and what is kept?"""

import streamlit as st

from sdxs.errors import InputError
from sdxs.ui import filters, request
from sdxs.ui.settings import members, retention, webhooks

SECTIONS = {"members": members.show, "alerts": webhooks.show, "retention": retention.show}

if not request.member().can("admin"):
    raise InputError("it is for admins")
st.title("Team", anchor=False)
SECTIONS[filters.switch("Section", "section", {name: name.title() for name in SECTIONS})]()
