"""What lies under the chat: attempts, the anchor, claims, the context's health and the audit."""

from functools import partial
from typing import Any

import streamlit as st

from sdxs.chat import operator
from sdxs.chat.audit import audit, claims
from sdxs.chat.context import context_of
from sdxs.chat.health import HealthPoint, health
from sdxs.chat.prompt_review import review_prompt
from sdxs.monitor import Monitor
from sdxs.protocol.results import AnchorItem
from sdxs.server.runtime import store
from sdxs.ui import parts, request, view
from sdxs.ui.incident_report import IncidentReport
from sdxs.ui.playground import tools_panel
from sdxs.ui.playground.actions import in_panel, refusal
from sdxs.ui.playground.session import PlaygroundSession
from sdxs.ui.render import render


def tabs(playground: PlaygroundSession, busy: bool) -> None:
    """Only the open one is worked out."""
    panels = {
        "Attempts": _attempts,
        "Anchor": _anchor,
        "Claims": _claims,
        "Context": _context,
        "Tools and files": tools_panel.tools,
        "Oracles": tools_panel.oracles,
        "Audit": _audit,
    }
    for tab, panel in zip(
        st.tabs(list(panels), key="panel", on_change="rerun"), panels.values(), strict=True
    ):
        if tab.open:
            with tab:
                refusal("panel")
                if busy:
                    _hint("This is shown again when the model has answered.")
                else:
                    panel(playground, playground.live.monitor)


def _hint(text: str) -> None:
    view.show(render("playground.hint", text), key="hint")


def _attempts(playground: PlaygroundSession, monitor: Monitor) -> None:
    tried = [incident for incident in monitor.incidents if incident.attempts]
    if not tried:
        return _hint("Once a failed answer has been tried again, the attempts stand here side by side.")
    report = IncidentReport(store().session(playground.id), tried[-1].id)
    view.show(render("incident.attempts", report), key="attempts")
    with st.container(horizontal=True):
        for index in (attempt.answer.index for attempt in report.attempts()):
            if not monitor.messages[index].tool_calls:
                choose = in_panel(
                    playground, partial(operator.choose, playground.live, index, request.author())
                )
                st.button(f"Go on from message {index}", key=f"choose_{index}", on_click=choose)
    return None


def _anchor(playground: PlaygroundSession, monitor: Monitor) -> None:
    if not monitor.answers:
        return _hint(
            "The anchor is the task in the user's own words. It can be edited after the first answer."
        )
    items = monitor.anchor
    _hint(
        "The task in the user's own words, as a reset will carry it. Edit a line, or clear it to take it out."
    )
    keys = [f"anchor_{playground.id}_{hash(items)}_{place}" for place in range(len(items) + 1)]
    blank = AnchorItem(kind="constraint", text="")

    def save() -> None:
        texts = (st.session_state[key].strip() for key in keys)
        kept = [
            item if text == item.text else AnchorItem(kind=item.kind, text=text)
            for item, text in zip((*items, blank), texts, strict=True)
            if text
        ]
        operator.set_anchor(playground.live, kept, request.author())

    left, right = st.columns([7, 4], gap="medium")
    with left, view.typed("anchor", playground.id, items), st.form("anchor", border=False):
        for item, key in zip((*items, blank), keys, strict=True):
            origin = "added" if item.source is None else f"message {item.source}"
            st.text_input(
                f"{item.kind.capitalize()}, {origin}" if item.text else "A further constraint",
                item.text,
                key=key,
            )
        st.form_submit_button("Save the anchor", on_click=in_panel(playground, save))
    if pending := [tick.step for tick in monitor.latest.checklist if tick.status == "pending"]:
        with right, st.form("tick", clear_on_submit=True):
            st.selectbox("Tick a recovery step yourself", pending, key="tick_step")
            st.text_input("What shows that it is done", key="tick_note")
            state = st.session_state
            tick = in_panel(
                playground,
                lambda: operator.tick(
                    playground.live, state["tick_step"], state["tick_note"], request.author()
                ),
            )
            st.form_submit_button("Tick it", on_click=tick)
    return None


def _claims(playground: PlaygroundSession, monitor: Monitor) -> None:
    sorted_out = [(answer.index, found) for answer in monitor.answers[-50:] if (found := claims(answer))]
    if sorted_out:
        view.show(render("playground.claims", sorted_out[::-1][:3]), key="claims")
    else:
        _hint("No answer has a key claim yet. Each is sorted into fact, assumption or needing a source.")


def _context(playground: PlaygroundSession, monitor: Monitor) -> None:
    if not monitor.answers:
        return _hint("After the first answer: how polluted the context is, and where the tokens go.")
    report = health(monitor)
    view.show(render("playground.health", report, monitor.profile.sdxs.thresholds.pollution), key="health")
    left, right = st.columns(2, gap="medium")
    with left:
        view.show(render("playground.section", "Length against specificity", ""), key="trend")
        st.plotly_chart(_trend(report.points), config={"displayModeBar": False})
        if report.advice:
            view.show(
                parts.notice(f"{report.advice} A fresh start from the anchor may help.", "warn"), key="advice"
            )
        st.button(
            "Start afresh from the anchor",
            on_click=in_panel(playground, lambda: operator.start_afresh(playground.live)),
        )
        if prompt := "\n".join(message.text for message in monitor.messages[:3] if message.role == "system"):
            view.show(render("playground.review", review_prompt(prompt)), key="review")
    with right:
        indexes = [None, *(answer.index for answer in reversed(monitor.answers))]
        index = st.selectbox(
            "Exactly what the model is sent",
            indexes,
            format_func=lambda index: "For its next answer" if index is None else f"For message {index}",
        )
        view.show(render("playground.sent", context_of(monitor, index)), key="sent")
    return None


def _trend(points: tuple[HealthPoint, ...]) -> Any:
    import plotly.graph_objects as go

    places = [point.index for point in points]
    length = go.Bar(
        name="Words", x=places, y=[point.words for point in points], marker_color="#8a92a6", opacity=0.45
    )
    specific = go.Scatter(
        name="Specificity",
        x=places,
        y=[point.specificity for point in points],
        yaxis="y2",
        line_color="#5470e0",
    )
    layout = {
        "height": 220,
        "margin": {"l": 0, "r": 0, "t": 0, "b": 0},
        "legend": {"orientation": "h", "yanchor": "bottom", "y": 1.03},
        "xaxis": {"title": "Message", "type": "category", "fixedrange": True},
        "yaxis": {"fixedrange": True},
        "yaxis2": {
            "overlaying": "y",
            "side": "right",
            "range": [0, 1.05],
            "tickformat": ".0%",
            "tickmode": "auto",
            "showgrid": False,
            "fixedrange": True,
        },
    }
    return go.Figure([length, specific], layout)


def _audit(playground: PlaygroundSession, monitor: Monitor) -> None:
    if not monitor.answers:
        return _hint("At the task's end: what was asked, what was done, what remains and what is critical.")
    view.show(render("playground.audit", audit(monitor, playground.oracles())), key="audit")
    if store().head(playground.id).done:
        view.show(parts.notice("The session is marked done.", "ok"), key="done")
        return None
    why = operator.not_done(monitor, playground.oracles())
    with st.container(horizontal=True, vertical_alignment="center"):
        done = in_panel(
            playground, lambda: operator.mark_done(playground.live, request.author(), playground.oracles())
        )
        st.button("Mark as done", icon=":material/check:", disabled=bool(why), on_click=done)
        _hint(why)
    return None
