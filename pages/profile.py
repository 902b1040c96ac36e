"""What are the rules, and what if I change them?"""

import streamlit as st

from sdxs.server.runtime import store
from sdxs.ui import filters, view
from sdxs.ui.settings import backtest, editor, protocol, rules

SECTIONS = {
    "triggers": ("Triggers", editor.triggers),
    "checks": ("Checks", rules.switches),
    "limits": ("Limits", editor.limits),
    "rules": ("Rules and tools", editor.rules),
    "models": ("Models", editor.models),
    "json": ("JSON", editor.as_json),
    "versions": ("Versions", backtest.versions),
}

st.title("Profile", anchor=False)
st.caption("The rules that every answer is checked by. Change them, back-test the change, then activate it.")
names = {name: title for name, (title, _) in SECTIONS.items()}
section = filters.switch("Section", "section", names | {"protocol": "How it works"})

if section == "protocol":
    view.show(protocol.explained(store().profiles.active()), key="protocol")
else:
    left, right = st.columns([13, 7], gap="medium")
    with left:
        SECTIONS[section][1]()
    with right:
        backtest.panel()
