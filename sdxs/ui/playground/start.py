"""Ways to begin: a drill, a chat with a model, or a fork of a stored session."""

import streamlit as st

from sdxs.chat import drills, operator
from sdxs.chat.loop import Loop, awaits_answer
from sdxs.checks.instructions.review import review_prompt
from sdxs.checks.language import languages
from sdxs.errors import NotFound
from sdxs.protocol.messages import Message
from sdxs.server.runtime import store
from sdxs.store import Filter
from sdxs.ui import parts, view, visit, welcome
from sdxs.ui.playground import models, runs
from sdxs.ui.playground.desk import Desk, Setup
from sdxs.ui.render import render
from sdxs.ui.transcript import transcript


def page() -> None:
    view.show(render("playground.welcome"), key="heading")
    left, right = st.columns([6, 5], gap="large")
    ready = bool(models.default().name)
    with left:
        _drills(first_choice=not ready)
    with right:
        view.show(
            render("playground.section", "Chat with a model", "your own, through the same checks"), key="own"
        )
        models.fields(models.default(), "new")
        prompt = st.text_area(
            "System prompt",
            models.setting("SDXS_PLAYGROUND_SYSTEM"),
            key="new_system",
            placeholder="Optional",
        )
        if prompt.strip():
            view.show(render("playground.review", review_prompt(prompt)), key="review")
        st.toggle("Give it a calculator and a folder of files", key="new_tools")
        st.button("Start the chat", type="primary" if ready else "secondary", on_click=_chat)
    if recent := store().lists.sessions(Filter(source="playground"), limit=5).items:
        view.show(render("playground.recent", recent), key="recent")


def _drills(first_choice: bool) -> None:
    codes = list(dict.fromkeys(code for code, _ in drills.drills()))
    with st.container(horizontal=True, vertical_alignment="center"):
        view.show(
            render("playground.section", "Run a drill", "a scripted model; no key needed"), key="drills"
        )
        language = st.segmented_control(
            "Language",
            codes,
            default=codes[0],
            required=True,
            format_func=lambda code: languages()[code].name,
            label_visibility="collapsed",
        )
    for number, script in enumerate(d for d in drills.drills().values() if d.language == language):
        with st.container(horizontal=True, vertical_alignment="center", wrap=False, key=f"drill_{script.id}"):
            view.show(render("playground.drill", script), key=f"about_{script.id}")
            st.button(
                "Run",
                key=f"run_{script.id}",
                icon=":material/play_arrow:",
                type="primary" if first_choice and not number else "secondary",
                on_click=_drill,
                args=(script,),
            )


def fork_page(parent_id: str) -> None:
    try:
        parent = store().session(parent_id)
    except NotFound:
        welcome.not_found("session", "sessions")
    turn = visit.turn(parent, len(parent.messages) - 1)
    view.show(render("playground.forking", parent.head, turn), key="heading")
    left, right = st.columns([6, 5], gap="large")
    with left:
        answers = [answer for answer in parent.answers if answer.index <= turn]
        view.show(transcript(parent.messages[: turn + 1], answers, height="34rem"), key="transcript")
    with right:
        st.radio(
            "Context",
            [False, True],
            format_func=lambda fresh: "Reset from its anchor" if fresh else "As it was",
            captions=[
                "The model gets the conversation up to this message.",
                "It gets the user's words, the material and the anchor, and answers anew.",
            ],
            key="fork_fresh",
        )
        models.fields(models.default(), "new")
        st.toggle("Give it a calculator and a folder of files", key="new_tools")
        if any(message.tool_calls for message in parent.messages[: turn + 1]):
            view.show(
                parts.notice("The recorded tools are not run again; their results stay in the context."),
                key="tools",
            )
        st.button("Start the fork", type="primary", on_click=_fork, args=(parent_id, turn))


@visit.writes
def _drill(script: drills.Drill) -> None:
    setup = Setup(
        drill=(script.language, script.id),
        tools=script.tools,
        broken=script.broken,
        title=script.title,
        label=drills.LABEL,
    )
    desk = _open(setup, script.system)
    runs.start(desk.id, desk.loop(models.connect), lambda loop: drills.play(script, loop))


@visit.writes
def _chat() -> None:
    _open(
        Setup(model=models.chosen("new"), tools=st.session_state["new_tools"]), st.session_state["new_system"]
    )


@visit.writes
def _fork(parent_id: str, turn: int) -> None:
    head, monitor = store().head(parent_id), store().live(parent_id).monitor
    messages = operator.fork(monitor, turn, fresh=st.session_state["fork_fresh"])
    setup = Setup(
        model=models.chosen("new"),
        tools=st.session_state["new_tools"],
        title=f"Fork of {head.title or head.id}"[:200],
        label=f"{head.label}, up to message {turn}" if head.label else "",
        parent_id=parent_id,
    )
    desk = _open(setup, "")
    desk.live.append(*messages)
    if events := [event for event in monitor.events if event.index <= turn and event.kind != "done"]:
        desk.live.apply(*events)
    if awaits_answer(desk.live.monitor):
        runs.start(desk.id, desk.loop(models.connect), Loop.resume)


def _open(setup: Setup, system: str) -> Desk:
    desk = Desk.create(setup)
    if system.strip():
        desk.live.append(Message(role="system", text=system))
    st.query_params.from_dict({"id": desk.id})
    return desk
