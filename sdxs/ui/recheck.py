"""Says that stored sessions were checked by older rules, and offers to check them again."""

import streamlit as st

from sdxs.checks import catalog
from sdxs.server import backtest
from sdxs.server.runtime import store
from sdxs.store import SessionHead
from sdxs.ui import parts, request, view, words


def notice(head: SessionHead | None = None) -> None:
    """About one session, or else about all of them."""
    with st.container():  # it is there when empty too, so that nothing below it is drawn anew
        _notice(head)


def _notice(head: SessionHead | None) -> None:
    result()
    if head:
        which = "This session was" if head.detector_version != catalog.version() else ""
    elif older := store().profiles.sessions_by_older_rules():
        which = f"{words.count(older, 'session')} {'was' if older == 1 else 'were'}"
    else:
        which = ""
    if not which:
        return
    text = f"{which} checked by older rules. A re-check keeps every note and link."
    with st.container(horizontal=True, vertical_alignment="center"):
        ask = "" if request.member().can("admin") else " An admin can start one."
        view.show(parts.notice(text + ask, "warn"), key="older_rules")
        button()


def button() -> None:
    if request.member().can("admin") and st.button("Re-check history", icon=":material/refresh:"):
        bar = st.progress(0.0, "Checking…")
        count = backtest.recheck(store(), lambda share: bar.progress(share, "Checking…"))
        st.session_state["rechecked"] = f"Checked {words.count(count, 'session')} again."
        st.rerun()


def result() -> None:
    if done := st.session_state.pop("rechecked", ""):
        view.show(parts.notice(done, "ok"), key="rechecked_notice")
