"""Working through incidents one at a time: verdict and next, status and assignee."""

from typing import get_args

import streamlit as st

from sdxs.chat import operator
from sdxs.protocol.archive import Status
from sdxs.protocol.terms import MEANING, State
from sdxs.server.runtime import store
from sdxs.store import Filter
from sdxs.store.sessions import FORMER
from sdxs.ui import filters, request, view
from sdxs.ui.incident_report import IncidentReport
from sdxs.ui.render import render


def open_next(queue: Filter, after: str = "") -> None:
    """The first open incident of a list, but for those that were passed since its review began."""
    passed = st.session_state.get("passed") if after else None
    seen = {after, *(passed[1] if passed and passed[0] == queue else ())}
    st.session_state["passed"] = queue, seen
    waiting = queue.model_copy(update={"status": queue.status or "open"})
    for row in store().lists.incidents(waiting, len(seen) + 1).items:
        if row.id not in seen:
            st.switch_page("pages/incident.py", query_params={"id": row.id} | filters.query(queue))
    st.session_state["queue_ended"] = True
    st.switch_page("pages/incidents.py", query_params=filters.query(queue))


def verdict_bar(report: IncidentReport) -> None:
    id = report.incident.id
    own = report.verdicts.get(request.author())
    st.session_state["incident_on_view"] = id
    with st.container(horizontal=True, vertical_alignment="center"):
        view.show(render("incident.verdicts", report), key="verdicts")
        with st.container(horizontal=True, width="content"):  # so that the buttons after it keep their place
            _release_form(report)
            _misread_button(report)
        if request.can_write():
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
                    args=(id,),
                    kwargs={"verdict": verdict},
                )
        if st.button(
            "Next",
            key=f"next_{id}",
            shortcut="N",
            type="primary" if own else "secondary",
            help="The next open incident.",
        ):
            open_next(filters.current(), id)


def handling(report: IncidentReport) -> None:
    id, (status, assignee) = (
        report.incident.id,
        (report.triage[name] or "" for name in ("status", "assignee")),
    )
    left, right = st.columns(2)
    left.selectbox(
        "Status",
        get_args(Status),
        get_args(Status).index(status),
        format_func=str.capitalize,
        disabled=not request.can_write(),
        **request.stored(f"status_{id}", status, lambda chosen: _annotate(id, status=chosen)),
    )
    right.selectbox(
        "Assignee",
        (names := ["", *assignees(assignee)]),
        names.index(assignee),
        format_func=lambda name: name or "Nobody",
        accept_new_options=True,
        disabled=not request.can_write(),
        **request.stored(f"assignee_{id}", assignee, lambda chosen: _annotate(id, assignee=chosen or "")),
    )


def _misread_button(report: IncidentReport) -> None:
    instruction = report.incident.finding.instruction
    if instruction and request.can_write() and report.incident.outcome not in FORMER:
        st.button(
            "Misread instruction",
            key=f"misread_{report.incident.id}",
            help="It is no rule for these answers. Dismisses its findings in this session, later ones too.",
            on_click=request.writes(store().annotations.dismiss_instruction),
            args=(report.session.head.id, instruction, request.author()),
        )


def _release_form(report: IncidentReport) -> None:
    """A person ends the SAFE-STOP that the session stands in, whichever way it came in."""
    head = report.session.head
    if report.incident.outcome != "safe_stop" or head.state is not State.SAFE_STOP or not request.can_write():
        return

    @request.writes
    def release() -> None:
        action, reason = st.session_state["stop_action"], st.session_state["stop_reason"]
        if store().head(head.id).state is State.SAFE_STOP:
            operator.release(store().live(head.id), action, reason, request.author())

    with (
        st.popover("End the stop"),
        view.typed("release", report.incident.id),
        st.form("release", border=False),
    ):
        allowed = store().profiles.active().recovery.safe_stop_allowed_actions
        st.radio("What was done?", allowed, format_func=MEANING.__getitem__, key="stop_action")
        st.text_input("What has changed?", key="stop_reason", placeholder="The database is up again")
        st.form_submit_button("Return to STABLE", type="primary", on_click=release)


def assignees(present: str | None = None) -> list[str]:
    accounts = store().members.all()
    names = [
        account.name for account in accounts if account.token_hash and account.role in ("operator", "admin")
    ]
    return list(dict.fromkeys(filter(None, (request.author(), *names, present))))


@request.writes
def _annotate(id: str, **fields: object) -> None:
    """For a moment after the page turns, a browser still works the last incident's buttons and shortcuts."""
    if st.session_state.get("incident_on_view") == id:
        store().annotations.add_to_incidents([id], author=request.author(), **fields)
