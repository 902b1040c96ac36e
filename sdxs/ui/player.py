"""Replay's controls: step, play, jump to the next fault, and delete the session."""

import time

import streamlit as st

from sdxs.server.runtime import store
from sdxs.store import StoredSession
from sdxs.ui import filters, request
from sdxs.ui.transcript import WINDOW

_STEP_SECONDS = 1.2


def jump(index: int | str | None) -> None:
    """None goes to the end, and stays there as the session grows."""
    st.session_state["playing"] = None
    request.go_to_turn(index)


def view_switch(session: StoredSession) -> bool:
    """Whether the story is shown. A long session opens on it, unless the link names a message."""
    views = {"story": "Story", "messages": "Messages"}
    usual = "story" if len(session.messages) > WINDOW and "turn" not in st.query_params else "messages"
    chosen = given if (given := st.query_params.get("view")) in views else usual
    st.segmented_control(
        "View",
        list(views),
        format_func=views.__getitem__,
        required=True,
        label_visibility="collapsed",
        **filters.bound("view", chosen),
    )
    return chosen == "story"


def open_from_story(pick: str) -> None:
    """An index opens that message. After the word "story", it moves the story there."""
    view, _, index = pick.rpartition(" ")
    filters.put("view", view)
    jump(index)


def first_match(session: StoredSession, text: str) -> int | None:
    wanted = text.strip().casefold()
    return next((i for i, m in enumerate(session.messages) if wanted and wanted in m.text.casefold()), None)


def controls(session: StoredSession, turn: int) -> None:
    """For a horizontal container."""
    last = len(session.messages) - 1
    playing = st.session_state.get("playing") == session.head.id and turn < last
    st.session_state["playing"] = session.head.id if playing else None
    faults = [
        answer.revised_at or answer.index if answer.rejection else answer.index
        for answer in session.answers
        if any(finding.fails for finding in answer.findings)
    ]
    fault = next((index for index in (*(i for i in faults if i > turn), *faults) if index != turn), None)

    def step(by: int) -> None:
        jump(max(0, min(request.turn(session, turn) + by, last)))

    def toggle() -> None:
        st.session_state["playing"] = None if playing else session.head.id
        if not playing and turn >= last:
            request.go_to_turn(0)

    st.button("Start", icon=":material/first_page:", disabled=turn <= 0, on_click=jump, args=(0,))
    st.button("Back", shortcut="Left", disabled=turn <= 0, on_click=step, args=(-1,))
    st.button(
        "Pause" if playing else "Play",
        key="play",
        icon=f":material/{'pause' if playing else 'play_arrow'}:",
        shortcut="P",
        type="primary",
        on_click=toggle,
    )
    st.button("Step", shortcut="Right", disabled=turn >= last, on_click=step, args=(1,))
    st.button("End", icon=":material/last_page:", on_click=jump, args=(None,))
    st.button("Next fault", shortcut="N", disabled=fault is None, on_click=jump, args=(fault,))
    following = turn == last and "turn" not in st.query_params
    place = (
        f"At message {turn}; the last is {max(last, 0)}"
        if not following
        else "At the end: new messages appear here"
    )
    with st.container(gap=None):
        st.caption(place)
        if playing:
            _advance(turn, time.monotonic())


@st.fragment(run_every=_STEP_SECONDS)
def _advance(turn: int, shown_at: float) -> None:
    if time.monotonic() - shown_at > _STEP_SECONDS / 2:
        request.go_to_turn(turn + 1)
        st.rerun()


def delete_menu(session_id: str) -> None:
    with st.popover("Delete", icon=":material/delete:"):
        st.write("Delete this session, with its incidents and notes? This cannot be undone.")
        if st.button("Delete for good", type="primary"):
            store().maintenance.delete([session_id])
            st.switch_page("pages/sessions.py")
