"""One decision for many incidents, with a line that says what was done and a way to undo it."""

from collections.abc import Sequence

import streamlit as st

from sdxs.errors import SdxsError
from sdxs.server.runtime import store
from sdxs.store.engine import now
from sdxs.ui import parts, request, triage, view, words

_ACTIONS = {
    "Confirm": ({"verdict": "confirmed"}, "Confirmed {}."),
    "False alarm": ({"verdict": "false_alarm"}, "Marked {} as a false alarm."),
    "Acknowledge": ({"status": "acknowledged"}, "Acknowledged {}."),
    "Resolve": ({"status": "resolved"}, "Resolved {}."),
    "Reopen": ({"status": "open"}, "Reopened {}."),
}
_STEP = 50  # incidents in one write, so that other writers get their turn


def round_key(name: str) -> str:
    """It changes with each action, which clears the ticks and leaves a second click nothing to hit."""
    return f"{name}_{st.session_state.get('bulk_round', 0)}"


def bar(ids: Sequence[str]) -> None:
    key = round_key("bulk_assignee")

    def assign() -> None:
        if name := st.session_state[key]:
            _apply(key, ids, {"assignee": name}, "Assigned {}.")

    with st.bottom, st.container(horizontal=True, vertical_alignment="center", border=True):
        st.container().markdown(f"**{words.count(len(ids), 'incident')} selected**")
        for label, (fields, told) in _ACTIONS.items():
            st.button(label, key=round_key(f"bulk_{label}"), on_click=_apply, args=(key, ids, fields, told))
        st.selectbox(
            "Assign to",
            triage.assignees(),
            index=None,
            placeholder="Assign to",
            accept_new_options=True,
            label_visibility="collapsed",
            width=160,
            key=key,
            on_change=assign,
        )


def result() -> None:
    text, sessions, notes = st.session_state.get("bulk_done", ("", (), ()))
    with st.bottom:
        if text:
            with st.container(horizontal=True, vertical_alignment="center"):
                view.show(parts.notice(text, "ok"), key="bulk_result")
                if notes:
                    st.button("Undo", key=round_key("undo"), on_click=_undo, args=(sessions, notes))
                st.button("Close", type="tertiary", on_click=st.session_state.pop, args=("bulk_done", None))


@request.writes
def _apply(key: str, ids: Sequence[str], fields: dict[str, str], told: str) -> None:
    if key != round_key("bulk_assignee"):
        return
    author, began, sessions = request.author(), now(), store().lists.sessions_of(ids)
    notes: list[str] = []
    done, problem = 0, ""
    try:
        for start in range(0, len(ids), _STEP):
            added = store().annotations.add_to_incidents(ids[start : start + _STEP], author=author, **fields)
            notes += [note.id for note in added if note.time and note.time >= began]
            done += len(added)
    except SdxsError as error:
        problem = f" The other {len(ids) - done:,} were not changed: {error}"
    text = told.format(words.count(done, "incident")) + problem
    st.session_state.update(
        bulk_done=(text, sessions, notes), bulk_round=st.session_state.get("bulk_round", 0) + 1
    )


@request.writes
def _undo(sessions: Sequence[str], notes: Sequence[str]) -> None:
    if undone := store().annotations.delete(sessions, notes):
        st.session_state["bulk_done"] = f"Undone for {words.count(len(undone), 'incident')}.", (), ()
