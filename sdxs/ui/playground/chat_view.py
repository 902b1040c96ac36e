"""The live session: the timeline above, the chat at the left, the state and the next action at the right."""

import streamlit as st

from sdxs.chat.context import is_command
from sdxs.chat.loop import Loop, awaits_answer
from sdxs.chat.providers import ModelChoice
from sdxs.errors import SdxsError
from sdxs.monitor import Monitor
from sdxs.protocol.messages import Message
from sdxs.protocol.terms import State
from sdxs.server import turns
from sdxs.ui import parts, request, view
from sdxs.ui.playground import actions, models, panels
from sdxs.ui.playground.session import PlaygroundSession
from sdxs.ui.render import render
from sdxs.ui.timeline import timeline
from sdxs.ui.transcript import transcript

MODES = {
    "observe": "Observe sends the model nothing.",
    "assist": "Assist prepares each recovery step for you.",
    "auto": "Auto runs recovery itself, to STABLE or SAFE-STOP.",
}
REDRAW_SECONDS = 0.25  # while an answer arrives


def page(playground: PlaygroundSession) -> None:
    busy = turns.busy(playground.id)
    st.session_state.pop("acted", None)
    request.follow(playground.id)
    _heading(playground, busy)
    st.fragment(_board, run_every=REDRAW_SECONDS if busy else None)(playground, busy)
    panels.tabs(playground, busy)


def _heading(playground: PlaygroundSession, busy: bool) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        view.show(
            render(
                "playground.heading",
                playground.id,
                playground.setup,
                playground.live.monitor.messages,
                MODES[playground.setup.mode],
            ),
            key="heading",
        )
        st.segmented_control(
            "Mode",
            list(MODES),
            default=playground.setup.mode,
            format_func=str.capitalize,
            required=True,
            label_visibility="collapsed",
            disabled=busy,
            **request.stored("mode", playground.setup.mode, lambda mode: playground.change(mode=mode)),
        )
        if not playground.script:
            _model_menu(playground, busy)
        st.button("New", icon=":material/add:", on_click=st.query_params.clear)


def _model_menu(playground: PlaygroundSession, busy: bool) -> None:
    """It is filled only when open, since that asks the server for its models."""

    def use(model: ModelChoice) -> None:
        playground.change(model=model)
        st.session_state["model_menu"] = False

    menu = st.popover("Model", icon=":material/settings:", disabled=busy, key="model_menu", on_change="rerun")
    if menu.open:
        with menu, st.container(width=480):
            models.fields(playground.setup.model, "change")
            models.button("Use this model", "change", use)


def _board(playground: PlaygroundSession, busy: bool) -> None:
    if turns.busy(playground.id) != busy or st.session_state.pop("acted", False):
        st.rerun()
    monitor = playground.live.monitor
    answers, messages = list(monitor.answers), list(monitor.messages)
    focus = st.session_state.get("focus")
    current = focus[1] if focus and focus[0] == (playground.id, len(messages)) else None

    def look_at(index: str) -> None:
        st.session_state["focus"] = ((playground.id, len(messages)), int(index))

    view.show(timeline(answers, messages, current=current), key="timeline", on_pick=look_at)
    left, right = st.columns([7, 4], gap="medium")
    with left:
        asked = bool(messages) and is_command(monitor, messages[-1])
        if (run := turns.current(playground.id)) and (text := run.arriving(len(messages))):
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
        _input(playground, monitor, busy)
        if monitor.latest.show_dashboard and not (asked or busy):
            view.show(render("playground.card", parts.dashboard(monitor.latest)), key="dashboard")
    with right:
        view.show(parts.standing(monitor.latest), key="standing")
        if not busy:
            actions.next_action(playground, monitor)
        view.show(parts.lights(monitor.latest) + parts.checklist(monitor.latest), key="lights")


def _input(playground: PlaygroundSession, monitor: Monitor, busy: bool) -> None:
    run = turns.current(playground.id)
    problem = st.session_state.pop("unsent", "") or (run.problem if run and not busy else "")
    last = monitor.messages[-1] if monitor.messages else None
    with st.container():  # it is there when empty too, so that the field below keeps its focus
        if problem and not (last and problem == last.interrupted):  # the transcript says that itself
            view.show(parts.notice(problem, "fail"), key="run_problem")
    with st.container(horizontal=True, vertical_alignment="bottom", wrap=False):
        doing = (
            "answering" if playground.script or (run and run.arriving(len(monitor.messages))) else "thinking"
        )
        hint = f"The model is {doing}…" if busy else "Write to the model, or type “dashboard”"
        view.typed("chat", playground.id).chat_input(
            hint, key="message", disabled=busy, on_submit=_send, args=(playground,)
        )
        if run and busy:
            st.button("Stop", icon=":material/stop:", on_click=run.cancel.set)
        elif monitor.state is State.STABLE and awaits_answer(monitor):
            actions.turn_button(playground, "Ask again" if problem else "Let it go on", Loop.resume)


@request.writes
def _send(playground: PlaygroundSession) -> None:
    """What cannot be sent goes back into a field, so that nothing typed is lost."""
    state, monitor = st.session_state, playground.live.monitor
    state["acted"], text = True, state["message"]
    if not text or not text.strip():
        return
    if monitor.profile.asks_for_dashboard(text) and not turns.busy(playground.id):
        playground.live.append(Message(role="user", text=text))
    elif (
        monitor.state is State.SAFE_STOP
        and playground.setup.mode != "observe"
        and not monitor.latest.rejections
    ):
        state["release_note"] = text
        state["unsent"] = "Not sent: the session is in SAFE-STOP. Your text is in the form at the right."
    else:
        try:
            turns.start(playground.id, playground.loop(models.connect), lambda loop: loop.send(text))
        except SdxsError as error:
            state["message"], state["unsent"] = text, f"Not sent: {error}"
