"""Working through incidents: verdict and next, status and assignee, one at a time or many at once."""

from collections.abc import Sequence
from typing import get_args

import streamlit as st

from sdxs.chat import operator
from sdxs.protocol.archive import Status
from sdxs.protocol.terms import MEANING, State
from sdxs.server.runtime import store
from sdxs.store import Filter
from sdxs.ui import filters, view, visit, words
from sdxs.ui.render import render
from sdxs.ui.story import Story

_BULK = {
    "Confirm": {"verdict": "confirmed"},
    "False alarm": {"verdict": "false_alarm"},
    "Acknowledge": {"status": "acknowledged"},
    "Resolve": {"status": "resolved"},
    "Reopen": {"status": "open"},
}
_BULK_STEP = 50  # incidents in one write, so that other writers get their turn


def set_queue(filter: Filter) -> None:
    """The list that "Next" goes through."""
    st.session_state.update(queue=filter, seen=set())


def open_next() -> None:
    """The first incident in the queue that has not been opened since the list was."""
    queue, seen = st.session_state.get("queue", Filter()), st.session_state.setdefault("seen", set())
    queue = queue.model_copy(update={"status": queue.status or "open"})
    for row in store().lists.incidents(queue, len(seen) + 1).items:
        if row.id not in seen:
            st.switch_page("pages/incident.py", query_params={"id": row.id})
    st.session_state["queue_ended"] = True
    st.switch_page("pages/incidents.py", query_params=filters.query(st.session_state.get("queue", Filter())))


def verdict_bar(story: Story) -> None:
    id = story.incident.id
    st.session_state.setdefault("seen", set()).add(id)
    own = story.verdicts.get(visit.author())
    with st.container(horizontal=True, vertical_alignment="center"):
        view.show(render("incident.verdicts", story), key="verdicts")
        _release_form(story)
        if visit.can_write():
            for verdict, label, shortcut, effect in (
                ("confirmed", "Confirm", "Y", "It is a real fault."),
                (
                    "false_alarm",
                    "False alarm",
                    "F",
                    "Dismisses the finding, unless someone else confirms it.",
                ),
            ):
                st.button(
                    label,
                    key=f"{verdict}_{id}",  # a key pressed as the page turns must not judge the next one
                    shortcut=shortcut,
                    help=effect,
                    type="primary" if verdict == "confirmed" and not own else "secondary",
                    disabled=own == verdict,
                    on_click=_annotate,
                    args=([id],),
                    kwargs={"verdict": verdict},
                )
        if st.button(
            "Next", shortcut="N", type="primary" if own else "secondary", help="The next open incident."
        ):
            open_next()


def handling(story: Story) -> None:
    id = story.incident.id

    def change(name: str) -> None:
        _annotate([id], **{name: st.session_state[f"{name}_{id}"] or ""})

    st.session_state.update({f"{name}_{id}": story.triage[name] for name in ("status", "assignee")})
    left, right = st.columns(2)
    left.selectbox(
        "Status",
        get_args(Status),
        format_func=str.capitalize,
        key=f"status_{id}",
        disabled=not visit.can_write(),
        on_change=change,
        args=("status",),
    )
    right.selectbox(
        "Assignee",
        _assignees(story.triage["assignee"]),
        index=None,
        placeholder="Nobody",
        accept_new_options=True,
        key=f"assignee_{id}",
        disabled=not visit.can_write(),
        on_change=change,
        args=("assignee",),
    )


def _release_form(story: Story) -> None:
    """A person ends the SAFE-STOP that the session stands in, whichever way it came in."""
    head = story.session.head
    if story.incident.outcome != "safe_stop" or head.state is not State.SAFE_STOP or not visit.can_write():
        return

    @visit.writes
    def release() -> None:
        action, reason = st.session_state["stop_action"], st.session_state["stop_reason"]
        operator.release(store().live(head.id), action, reason, visit.author())

    with st.popover("End the stop"), st.form("release", border=False):
        allowed = store().profiles.active().recovery.safe_stop_allowed_actions
        st.radio("What was done?", allowed, format_func=MEANING.__getitem__, key="stop_action")
        st.text_input("What has changed?", key="stop_reason", placeholder="The database is up again")
        st.form_submit_button("Return to STABLE", type="primary", on_click=release)


def bulk_bar(ids: Sequence[str]) -> None:
    selected, change = words.count(len(ids), "incident"), {}
    number = st.session_state.get("bulk_round", 0)
    with st.bottom, st.container(horizontal=True, vertical_alignment="center", border=True):
        place = st.container().empty()
        place.markdown(f"**{selected} selected**")
        for label, fields in _BULK.items():
            if st.button(label):
                change = fields
        if assignee := st.selectbox(
            "Assign to",
            _assignees(),
            index=None,
            placeholder="Assign to",
            accept_new_options=True,
            label_visibility="collapsed",
            width=160,
            key=f"bulk_assignee_{number}",
        ):
            change = {"assignee": assignee}
    if not change:
        return
    st.session_state["bulk_round"] = number + 1  # clears the selection, even if this run is cut short
    for start in range(0, len(ids), _BULK_STEP):
        place.progress(start / len(ids), f"{start:,} of {selected} done")
        _annotate(ids[start : start + _BULK_STEP], **change)
        if "refusal" in st.session_state:
            st.session_state["refusal"] += (
                f". {start:,} of {selected} were done before that." if start else ""
            )
            break
    st.rerun()


def _assignees(present: str | None = None) -> list[str]:
    accounts = store().members.all()
    names = [
        account.name for account in accounts if account.token_hash and account.role in ("operator", "admin")
    ]
    return list(dict.fromkeys(filter(None, (visit.author(), *names, present))))


@visit.writes
def _annotate(ids: Sequence[str], **fields: object) -> None:
    store().annotations.add_to_incidents(ids, author=visit.author(), **fields)
