"""The one thing to do next: send the prepared step, release a SAFE-STOP, or ask again."""

from collections.abc import Callable

import streamlit as st

from sdxs.chat import operator, steps
from sdxs.chat.loop import Loop, Reply, awaits_answer
from sdxs.errors import InputError, SdxsError
from sdxs.monitor import Monitor
from sdxs.protocol.messages import Message
from sdxs.protocol.terms import MEANING, State, StopAction
from sdxs.ui import parts, view, visit
from sdxs.ui.playground import models, runs
from sdxs.ui.playground.desk import Desk
from sdxs.ui.render import render

_ASKS = {
    StopAction.REQUEST_INPUTS: "The missing input, which the model is sent",
    StopAction.NARROW_SCOPE: "The smaller task, which the model is sent",
    StopAction.HUMAN_ACTION: "What was decided or done, and why",
}


def act(desk: Desk, deed: Callable[[], object], place: str = "action") -> Callable[[], None]:
    """A callback that changes the session. If it is refused, `refusal(place)` says why, near the control."""

    @visit.writes
    def checked() -> None:
        st.session_state["acted"] = True  # a fragment's callback changes the rest of the page too
        try:
            if runs.busy(desk.id):
                raise InputError("the model is still answering")
            deed()
        except SdxsError as error:
            st.session_state[f"refused_{place}"] = str(error)

    return checked


def refusal(place: str) -> None:
    if text := st.session_state.pop(f"refused_{place}", ""):
        view.show(parts.notice(text[:1].upper() + text[1:], "fail"), key=f"refusal_{place}")


def in_panel(desk: Desk, deed: Callable[[], object]) -> Callable[[], None]:
    return act(desk, deed, "panel")


def turn_button(desk: Desk, label: str, turn: Callable[[Loop], Reply]) -> None:
    begin = act(desk, lambda: runs.start(desk.id, desk.loop(models.connect), turn))
    st.button(label, type="primary", on_click=begin)


def next_action(desk: Desk, monitor: Monitor) -> None:
    refusal("action")
    if monitor.state is State.SAFE_STOP:
        _release_form(desk, monitor)
    elif desk.setup.mode != "observe" and (step := steps.next_step(monitor, desk.safe, after_cut=True)):
        _step_form(desk, monitor, step)
    elif monitor.latest.incident_id:
        with st.container(horizontal=True):
            if monitor.state is not State.STABLE and awaits_answer(monitor):
                turn_button(desk, "Ask again", Loop.resume)
            _incident_link(monitor)


def _incident_link(monitor: Monitor) -> None:
    view.show(render("playground.incident", monitor.latest.incident_id), key="incident", fit=True)


def _step_form(desk: Desk, monitor: Monitor, step: Message) -> None:
    key = f"step_{desk.id}_{hash(step.text)}_{len(monitor.messages)}"
    fresh = step.step == "reset"
    label = "Prepared reset" if fresh else "Prepared feedback"
    why = (
        f"{steps.why_reset(monitor)} The model gets a fresh context, with this beside the request."
        if fresh
        else None
    )
    st.text_area(f"{label} (you can edit it)", step.text, key=key, height="content", help=why)

    def send() -> None:
        text = st.session_state[key]
        steps.edited(step, text)  # an empty step is refused here, where the page can say so
        runs.start(desk.id, desk.loop(models.connect), lambda loop: loop.recover(text))

    with st.container(horizontal=True):
        icon = ":material/restart_alt:" if fresh else ":material/send:"
        st.button(
            "Send the reset" if fresh else "Send the feedback",
            type="primary",
            icon=icon,
            on_click=act(desk, send),
        )
        _incident_link(monitor)


def _release_form(desk: Desk, monitor: Monitor) -> None:
    allowed = monitor.profile.recovery.safe_stop_allowed_actions
    way = st.radio(
        "Way out", allowed, format_func=MEANING.__getitem__, key="release_way", label_visibility="collapsed"
    )
    st.text_area(_ASKS[way], key="release_note", height=68)

    def release() -> None:
        action, note = st.session_state["release_way"], st.session_state["release_note"]
        loop = None if action is StopAction.HUMAN_ACTION else desk.loop(models.connect)
        operator.release(desk.live, action, note, visit.author())
        if loop:
            runs.start(desk.id, loop, lambda loop: loop.send(note))

    with st.container(horizontal=True):
        st.button("Release", type="primary", icon=":material/lock_open:", on_click=act(desk, release))
        _incident_link(monitor)
