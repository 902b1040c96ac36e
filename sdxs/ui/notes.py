"""The thread of annotations on an incident, a message or a session, and the form that adds to it."""

from collections.abc import Sequence
from typing import Any, Literal, get_args
from uuid import uuid4

import streamlit as st

from sdxs.protocol.archive import Annotation, Severity
from sdxs.protocol.messages import Message
from sdxs.protocol.terms import Dimension
from sdxs.server.runtime import store
from sdxs.store import StoredSession
from sdxs.ui import player, request, view, words
from sdxs.ui.render import render

Target = Literal["session", "message", "incident"]
_FIELDS = ("comment", "verdict", "cause", "severity", "tags")


def discussion(
    session: StoredSession, target: Target, index: int | None, incident: str | None = None
) -> None:
    """Authors can edit and delete their own notes; every earlier wording stays on view."""
    if incident:
        notes = [note for note in session.annotations if note.incident == incident]
    else:
        notes = [note for note in session.annotations if (note.target, note.index) == (target, index)]
    editable = {note.id: note for note in notes if request.can_write() and note.author == request.author()}
    with st.container():  # it is there when empty too, so that a first note leaves the form its focus
        if notes:
            html = render("incident.thread", notes, session.history, editable)
            view.show(html, key=f"thread_{target}", on_pick=lambda id: st.session_state.update(editing=id))
    if request.can_write():
        edited = editable.get(st.session_state.get("editing", ""))
        id = st.session_state.setdefault("new_note", uuid4().hex[:16])  # saving it twice stores it once
        _form(
            session, edited or Annotation(id=id, target=target, index=index, incident=incident), bool(edited)
        )
    else:
        st.caption("You are a viewer. An admin can make you an operator, who may annotate.")


def _verdicts(session: StoredSession, note: Annotation) -> tuple[str, ...]:
    """Only a finding can be confirmed or called a false alarm."""
    found = any(answer.findings for answer in session.answers if answer.index == note.index)
    judging = ("confirmed", "false_alarm") if found or note.incident else ()
    offered = judging if note.target == "incident" else ("missed", *judging)
    return tuple(dict.fromkeys((*offered, *filter(None, [note.verdict]))))


def menu(session: StoredSession, index: int) -> None:
    """Notes on one message or on the whole session. It is drawn only while open, which keeps a step quick."""
    label = "Annotate" if request.can_write() else "Notes"

    def stay() -> None:  # on this message, while the session plays or grows
        if st.session_state["annotate"]:
            player.jump(index)

    popover = st.popover(label, icon=":material/edit_note:", key="annotate", on_change=stay)
    if popover.open:
        with popover, st.container(width=620):
            about = {"message": "This message", "session": "The whole session"}
            top = st.container(horizontal=True, vertical_alignment="center")
            target: Any = top.segmented_control(
                "About",
                list(about),
                default="message",
                format_func=about.__getitem__,
                required=True,
                label_visibility="collapsed",
            )
            with top:
                name_field()
            discussion(session, target, index if target == "message" else None)


def name_field() -> None:
    """Where nobody signs in, the author is whoever says so."""
    if not request.member().name:
        option = f"author {request.browser()}"
        st.text_input(
            "Your name",
            store().options.get(option, ""),
            placeholder="Your name, for your notes",
            icon=":material/person:",
            max_chars=200,
            label_visibility="collapsed",
            key="author",
            on_change=request.writes(lambda: store().options.set(option, st.session_state["author"].strip())),
        )


def _form(session: StoredSession, note: Annotation, editing: bool) -> None:
    about = f"{session.head.id}/{note.target}/{note.incident or note.index}"
    key = f"{about}/{note.id}/{note.revision}"  # so the form is emptied by a save, and not by a refusal
    said = session.messages[note.index : note.index + 1] if note.index is not None else []
    with view.typed(about, editing and key), st.form(key, border=False):
        st.text_area(
            "Comment",
            note.comment,
            key=f"{key}/comment",
            placeholder="What did you find?",
            height=80,
            label_visibility="collapsed",
        )
        if note.target == "incident":  # its page has buttons for the verdict, and less room
            more = st.expander("Verdict, cause, severity and tags", expanded=editing)
            cells = [*more.columns(2), *more.columns(2)]
        else:
            cells = list(st.columns(4, gap="xsmall"))
        choices = {
            "verdict": _verdicts(session, note),
            "cause": list(Dimension),
            "severity": get_args(Severity),
        }
        for cell, (name, options) in zip(cells, choices.items(), strict=False):
            with cell:
                _choice(key, note, name, options)
        cells[-1].text_input("Tags", ", ".join(note.tags), key=f"{key}/tags", placeholder="billing, retry")
        with st.container(horizontal=True):
            label = "Save edit" if editing else "Save note"
            st.form_submit_button(label, on_click=_save, args=(key, session.head.id, note, editing, said))
            if editing:
                st.form_submit_button(
                    "Cancel", type="tertiary", on_click=st.session_state.pop, args=("editing", "")
                )
                st.form_submit_button(
                    "Delete", type="tertiary", on_click=_delete, args=(session.head.id, note)
                )


def _choice(key: str, note: Annotation, name: str, options: Sequence[str]) -> None:
    value = getattr(note, name)
    st.session_state.setdefault(f"{key}/{name}", value if value in options else None)
    st.selectbox(
        name.capitalize(),
        options,
        index=None,
        key=f"{key}/{name}",
        placeholder="None",
        format_func=lambda option: words.VERDICT.get(option, option),
    )


@request.writes
def _save(key: str, session_id: str, note: Annotation, editing: bool, said: list[Message]) -> None:
    given = {name: st.session_state[f"{key}/{name}"] for name in _FIELDS}
    given["comment"] = given["comment"].strip()
    given["tags"] = [tag.strip() for tag in given["tags"].split(",") if tag.strip()]
    if not editing and not any(given.values()):
        st.toast("Write a comment, or choose a verdict, first.")
        return
    given["author"] = request.author()
    if editing:
        store().annotations.edit(session_id, note.id, **given)
    elif note.incident:
        store().annotations.add_to_incidents([note.incident], id=note.id, **given)
    else:
        index = _place_now(session_id, note.index, said)
        store().annotations.edit(session_id, note.id, target=note.target, index=index, **given)
    st.session_state.update({"editing": ""} if editing else {"new_note": uuid4().hex[:16]})


def _place_now(session_id: str, index: int | None, said: list[Message]) -> int | None:
    """An earlier message may have arrived since the page was drawn."""
    messages = store().live(session_id).monitor.messages if said else []
    told = [(message.role, message.text, message.tool_calls) for message in said]
    found = [n for n, one in enumerate(messages) if (one.role, one.text, one.tool_calls) in told]
    return min(found, key=lambda n: (n < (index or 0), abs(n - (index or 0))), default=index)


@request.writes
def _delete(session_id: str, note: Annotation) -> None:
    store().annotations.delete([session_id], [note.id], request.author())
    st.session_state["editing"] = ""
