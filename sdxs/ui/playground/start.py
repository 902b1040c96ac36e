"""Ways to begin: a drill, a chat with a model, or a fork of a stored session."""

from collections.abc import Callable

import streamlit as st

from sdxs.chat import drills, operator
from sdxs.chat.loop import Loop, awaits_answer
from sdxs.chat.prompt_review import review_prompt
from sdxs.chat.providers import ModelChoice
from sdxs.checks.languages import language_name
from sdxs.errors import NotFound
from sdxs.protocol.messages import Message
from sdxs.server import turns
from sdxs.server.runtime import store
from sdxs.store import Filter
from sdxs.ui import parts, request, view, welcome
from sdxs.ui.playground import models
from sdxs.ui.playground.session import PlaygroundSession, Setup
from sdxs.ui.render import render
from sdxs.ui.transcript import transcript


def page() -> None:
    view.show(render("playground.welcome"), key="heading")
    left, right = st.columns([6, 5], gap="large")
    with left:
        _drills(first_choice=not models.default().name)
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
        models.button("Start the chat", "new", _chat)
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
            format_func=language_name,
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
    turn = request.turn(parent, len(parent.messages) - 1)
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
        models.button("Start the fork", "new", lambda model: _fork(parent_id, turn, model))


def _once(begin: Callable[..., object]) -> Callable[..., None]:
    """A second click finds the session open already."""
    return request.writes(lambda *arguments: "id" in st.query_params or begin(*arguments))


@_once
def _drill(script: drills.Drill) -> None:
    setup = Setup(
        drill=(script.language, script.id),
        tools=script.tools,
        broken=script.broken,
        title=script.title,
        label=drills.LABEL,
    )
    playground = _open(setup, script.system)
    turns.start(playground.id, playground.loop(models.connect), lambda loop: drills.play(script, loop))


@_once
def _chat(model: ModelChoice) -> None:
    _open(Setup(model=model, tools=st.session_state["new_tools"]), st.session_state["new_system"])


@_once
def _fork(parent_id: str, turn: int, model: ModelChoice) -> None:
    head, monitor = store().head(parent_id), store().live(parent_id).monitor
    messages = operator.fork(monitor, turn, fresh=st.session_state["fork_fresh"])
    setup = Setup(
        model=model,
        tools=st.session_state["new_tools"],
        title=f"Fork of {head.title or head.id}"[:200],
        label=f"{head.label}, up to message {turn}" if head.label else "",
        parent_id=parent_id,
    )
    playground = _open(setup, "")
    playground.inherit(parent_id)
    playground.live.append(*messages)
    if events := [event for event in monitor.events if event.index <= turn and event.kind != "done"]:
        playground.live.apply(*events)
    if awaits_answer(playground.live.monitor):
        turns.start(playground.id, playground.loop(models.connect), Loop.resume)


def _open(setup: Setup, system: str) -> PlaygroundSession:
    playground = PlaygroundSession.create(setup)
    if system.strip():
        playground.live.append(Message(role="system", text=system))
    st.query_params.from_dict({"id": playground.id})
    return playground
