"""The one thing to do next: send the prepared step or a drill's brief, release a SAFE-STOP, or ask again."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from sdxs.chat import drills, operator, steps
from sdxs.chat.brief import latest_brief
from sdxs.chat.loop import Loop, Reply, awaits_answer
from sdxs.errors import InputError, SdxsError
from sdxs.monitor import Monitor
from sdxs.protocol.messages import Message
from sdxs.protocol.results import Incident
from sdxs.protocol.terms import MEANING, State, StopAction
from sdxs.server import turns
from sdxs.ui import parts, request, view
from sdxs.ui.playground import models
from sdxs.ui.playground.session import PlaygroundSession
from sdxs.ui.render import render

_ASKS = {
    StopAction.REQUEST_INPUTS: "The missing input, which the model is sent",
    StopAction.NARROW_SCOPE: "The smaller task, which the model is sent",
    StopAction.HUMAN_ACTION: "What was decided or done, and why",
}


def act(
    playground: PlaygroundSession, deed: Callable[[], object], place: str = "action"
) -> Callable[[], None]:
    """A callback that changes the session. If it is refused, `refusal(place)` says why, near the control."""

    @request.writes
    def checked() -> None:
        st.session_state["acted"] = True  # a fragment's callback changes the rest of the page too
        try:
            if not turns.busy(playground.id):
                deed()
            elif place != "action":  # those controls are gone while it answers, so this is a second click
                raise InputError("the model is still answering")
        except SdxsError as error:
            st.session_state[f"refused_{place}"] = str(error)

    return checked


def refusal(place: str) -> None:
    if text := st.session_state.pop(f"refused_{place}", ""):
        view.show(parts.notice(text[:1].upper() + text[1:], "fail"), key=f"refusal_{place}")


def in_panel(playground: PlaygroundSession, deed: Callable[[], object]) -> Callable[[], None]:
    return act(playground, deed, "panel")


def turn_button(playground: PlaygroundSession, label: str, turn: Callable[[Loop], Reply]) -> None:
    begin = act(playground, lambda: turns.start(playground.id, playground.loop(models.connect), turn))
    st.button(label, type="primary", on_click=begin)


def next_action(playground: PlaygroundSession, monitor: Monitor) -> None:
    refusal("action")
    if monitor.latest.rejections or monitor.state is not State.STABLE:
        copy = parts.copy_button(
            "Copy a fresh-start brief", latest_brief(monitor), "Paste it into a new chat."
        )
        view.show(copy, key="brief")
    if (script := playground.script) and drills.waits_for_brief(script, monitor):
        _brief_form(playground, monitor, script)
    elif monitor.state is State.SAFE_STOP and monitor.latest.rejections:  # it advises, and needs no release
        _incident_link(monitor)
    elif monitor.state is State.SAFE_STOP:
        with view.typed("release", playground.id):
            _release_form(playground, monitor)
    elif playground.setup.mode != "observe" and (
        step := steps.next_step(monitor, playground.safe, after_cut=True)
    ):
        with view.typed("step", playground.id, monitor.latest.index):
            _step_form(playground, monitor, step)
    elif monitor.latest.incident_id:
        with st.container(horizontal=True):
            if monitor.state is not State.STABLE and awaits_answer(monitor):
                turn_button(playground, "Ask again", Loop.resume)
            _incident_link(monitor)
    elif accepted := _just_accepted(monitor):
        said = f"The user accepted message {accepted.closed_at}, so the incident is corrected."
        view.show(parts.notice(said, "ok"), key="accepted")
        view.show(render("playground.incident", accepted.id), key="incident", fit=True)


def _just_accepted(monitor: Monitor) -> Incident | None:
    """The rejected work that the user's latest message accepted. The answer to that is in no incident."""
    before = [answer.index for answer in monitor.answers[-2:-1]]
    corrected = (i for i in monitor.incidents if i.finding.in_hindsight and i.outcome == "corrected")
    return next((incident for incident in corrected if incident.closed_at in before), None)


def _brief_form(playground: PlaygroundSession, monitor: Monitor, script: drills.Drill) -> None:
    with st.container(horizontal=True):
        turn_button(playground, "Start afresh from the brief", partial(drills.start_afresh, script))
        _incident_link(monitor)
    view.show(render("playground.brief", latest_brief(monitor)), key="brief_text")


def _incident_link(monitor: Monitor) -> None:
    view.show(render("playground.incident", monitor.latest.incident_id), key="incident", fit=True)


def _step_form(playground: PlaygroundSession, monitor: Monitor, step: Message) -> None:
    key = f"step_{playground.id}_{hash(step.text)}_{monitor.latest.index}"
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
        turns.start(playground.id, playground.loop(models.connect), lambda loop: loop.recover(text))

    with st.container(horizontal=True):
        icon = ":material/restart_alt:" if fresh else ":material/send:"
        st.button(
            "Send the reset" if fresh else "Send the feedback",
            type="primary",
            icon=icon,
            on_click=act(playground, send),
        )
        _incident_link(monitor)


def _release_form(playground: PlaygroundSession, monitor: Monitor) -> None:
    allowed = monitor.profile.recovery.safe_stop_allowed_actions
    way = st.radio(
        "Way out", allowed, format_func=MEANING.__getitem__, key="release_way", label_visibility="collapsed"
    )
    st.text_area(_ASKS[way], key="release_note", height=68)

    def release() -> None:
        if playground.live.monitor.state is not State.SAFE_STOP:
            return
        action, note = st.session_state["release_way"], st.session_state["release_note"]
        loop = None if action is StopAction.HUMAN_ACTION else playground.loop(models.connect)
        operator.release(playground.live, action, note, request.author())
        if loop:
            turns.start(playground.id, loop, lambda loop: loop.send(note))

    with st.container(horizontal=True):
        st.button("Release", type="primary", icon=":material/lock_open:", on_click=act(playground, release))
        _incident_link(monitor)
