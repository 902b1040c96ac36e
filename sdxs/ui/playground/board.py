"""The live session: the timeline above, the chat at the left, the state and the next action at the right."""

import streamlit as st

from sdxs.chat.context import is_command
from sdxs.chat.loop import Loop, awaits_answer
from sdxs.errors import SdxsError
from sdxs.monitor import Monitor
from sdxs.protocol.messages import Message
from sdxs.protocol.terms import State
from sdxs.ui import parts, view, visit
from sdxs.ui.playground import actions, models, panels, runs
from sdxs.ui.playground.desk import Desk
from sdxs.ui.render import render
from sdxs.ui.timeline import timeline
from sdxs.ui.transcript import transcript

MODES = {
    "observe": "Observe sends the model nothing.",
    "assist": "Assist prepares each recovery step for you.",
    "auto": "Auto runs recovery itself, to STABLE or SAFE-STOP.",
}
REDRAW_SECONDS = 0.25  # while an answer arrives


def page(desk: Desk) -> None:
    busy = runs.busy(desk.id)
    st.session_state.pop("acted", None)
    visit.follow(desk.id)
    _heading(desk, busy)
    st.fragment(_board, run_every=REDRAW_SECONDS if busy else None)(desk, busy)
    panels.tabs(desk, busy)


def _heading(desk: Desk, busy: bool) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        view.show(
            render(
                "playground.heading", desk.id, desk.setup, desk.live.monitor.messages, MODES[desk.setup.mode]
            ),
            key="heading",
        )
        st.session_state["mode"] = desk.setup.mode
        st.segmented_control(
            "Mode",
            list(MODES),
            key="mode",
            format_func=str.capitalize,
            required=True,
            label_visibility="collapsed",
            disabled=busy,
            on_change=visit.writes(lambda: desk.change(mode=st.session_state["mode"])),
        )
        if not desk.script:
            with st.popover("Model", icon=":material/settings:", disabled=busy), st.container(width=420):
                models.fields(desk.setup.model, "change")
                use = visit.writes(lambda: desk.change(model=models.chosen("change")))
                st.button("Use this model", type="primary", on_click=use)
        st.button("New", icon=":material/add:", on_click=st.query_params.clear)


def _board(desk: Desk, busy: bool) -> None:
    if runs.busy(desk.id) != busy or st.session_state.pop("acted", False):
        st.rerun()
    monitor = desk.live.monitor
    answers, messages = list(monitor.answers), list(monitor.messages)
    focus = st.session_state.get("focus")
    current = focus[1] if focus and focus[0] == (desk.id, len(messages)) else None

    def look_at(index: str) -> None:
        st.session_state["focus"] = ((desk.id, len(messages)), int(index))

    view.show(timeline(answers, messages, current=current), key="timeline", on_pick=look_at)
    left, right = st.columns([7, 4], gap="medium")
    with left:
        asked = bool(messages) and is_command(monitor, messages[-1])
        if (run := runs.current(desk.id)) and (text := run.arriving(len(messages))):
            chat = [*messages, Message(role="assistant", text=text)]
        else:
            chat = messages
        height = "11rem" if asked else "clamp(16rem, 100vh - 31rem, 40rem)"
        html = (
            transcript(chat, answers, current=current, height=height) if chat else render("playground.blank")
        )
        if asked:
            html += render("playground.card", parts.dashboard(monitor.latest))
        view.show(html, key="transcript", on_pick=look_at)
        _input(desk, monitor, busy)
        if monitor.latest.show_dashboard and not (asked or busy):
            view.show(render("playground.card", parts.dashboard(monitor.latest)), key="dashboard")
    with right:
        view.show(parts.standing(monitor.latest), key="standing")
        if not busy:
            actions.next_action(desk, monitor)
        view.show(parts.lights(monitor.latest) + parts.checklist(monitor.latest), key="lights")


def _input(desk: Desk, monitor: Monitor, busy: bool) -> None:
    run = runs.current(desk.id)
    problem = st.session_state.pop("unsent", "") or (run.problem if run and not busy else "")
    last = monitor.messages[-1] if monitor.messages else None
    if problem and not (last and problem == last.interrupted):  # the transcript says that itself
        view.show(parts.notice(problem, "fail"), key="run_problem")
    with st.container(horizontal=True, vertical_alignment="bottom", wrap=False):
        hint = "The model is answering…" if busy else "Write to the model, or type “dashboard”"
        st.chat_input(hint, key="message", disabled=busy, on_submit=_send, args=(desk,))
        if run and busy:
            st.button("Stop", icon=":material/stop:", on_click=run.cancel.set)
        elif monitor.state is State.STABLE and awaits_answer(monitor):
            actions.turn_button(desk, "Ask again" if problem else "Let it go on", Loop.resume)


@visit.writes
def _send(desk: Desk) -> None:
    """What cannot be sent goes back into a field, so that nothing typed is lost."""
    state, monitor = st.session_state, desk.live.monitor
    state["acted"], text = True, state["message"]
    if not text or not text.strip():
        return
    if monitor.profile.asks_for_dashboard(text) and not runs.busy(desk.id):
        desk.live.append(Message(role="user", text=text))
    elif monitor.state is State.SAFE_STOP and desk.setup.mode != "observe":
        state["release_note"] = text
        state["unsent"] = "Not sent: the session is in SAFE-STOP. Your text is in the form at the right."
    else:
        try:
            runs.start(desk.id, desk.loop(models.connect), lambda loop: loop.send(text))
        except SdxsError as error:
            state["message"], state["unsent"] = text, f"Not sent: {error}"
