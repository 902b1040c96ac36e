"""The thread of annotations on an incident, a message or a session, and the form that adds to it."""

from collections.abc import Sequence
from typing import Any, Literal, get_args

import streamlit as st
from pydantic import ValidationError

from sdxs.errors import InputError, explain
from sdxs.protocol.archive import Annotation, Severity
from sdxs.protocol.terms import Dimension
from sdxs.server.runtime import store
from sdxs.store import Session
from sdxs.ui import view, visit, words
from sdxs.ui.render import render

Target = Literal["session", "message", "incident"]
_FIELDS = ("comment", "verdict", "cause", "severity", "tags")
_VERDICTS = {
    "incident": ("confirmed", "false_alarm"),
    "message": ("missed", "confirmed", "false_alarm"),
    "session": ("missed", "confirmed", "false_alarm"),
}


def discussion(session: Session, target: Target, index: int | None) -> None:
    """Authors can edit their own notes; every earlier wording stays on view."""
    notes = [note for note in session.annotations if (note.target, note.index) == (target, index)]
    editable = {note.id: note for note in notes if visit.can_write() and note.author == visit.author()}
    if notes:
        html = render("incident.thread", notes, session.history, editable)
        view.show(html, key=f"thread_{target}", on_pick=lambda id: st.session_state.update(editing=id))
    if visit.can_write():
        edited = editable.get(st.session_state.get("editing", ""))
        _form(session, edited or Annotation(id="new", target=target, index=index), bool(edited))
    else:
        st.caption("You are a viewer. An admin can make you an operator, who may annotate.")


def menu(session: Session, index: int) -> None:
    """Notes on one message or on the whole session. It is drawn only while open, which keeps a step quick."""
    label = "Annotate" if visit.can_write() else "Notes"
    popover = st.popover(label, icon=":material/edit_note:", key="annotate", on_change="rerun")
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
    if not visit.member().name:
        st.session_state["author"] = store().options.get("author", "")
        st.text_input(
            "Your name",
            key="author",
            placeholder="Your name, for your notes",
            icon=":material/person:",
            max_chars=200,
            label_visibility="collapsed",
            on_change=visit.writes(lambda: store().options.set("author", st.session_state["author"].strip())),
        )


def _form(session: Session, note: Annotation, editing: bool) -> None:
    # The count of saved notes is in the key, so the form is emptied by a save, and not by a refusal.
    key = f"{session.head.id}/{note.target}/{note.index}/{note.id}/{st.session_state.get('saved_notes', 0)}"
    with st.form(key, border=False):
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
            "verdict": _VERDICTS[note.target],
            "cause": list(Dimension),
            "severity": get_args(Severity),
        }
        for cell, (name, options) in zip(cells, choices.items(), strict=False):
            with cell:
                _choice(key, note, name, options)
        cells[-1].text_input("Tags", ", ".join(note.tags), key=f"{key}/tags", placeholder="billing, retry")
        with st.container(horizontal=True):
            label = "Save edit" if editing else "Save note"
            st.form_submit_button(label, on_click=_save, args=(key, session.head.id, note, editing))
            if editing:
                st.form_submit_button(
                    "Cancel", type="tertiary", on_click=st.session_state.pop, args=("editing", "")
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


@visit.writes
def _save(key: str, session_id: str, note: Annotation, editing: bool) -> None:
    given = {name: st.session_state[f"{key}/{name}"] for name in _FIELDS}
    given["comment"] = given["comment"].strip()
    given["tags"] = [tag.strip() for tag in given["tags"].split(",") if tag.strip()]
    if not editing and not any(given.values()):
        st.toast("Write a comment, or choose a verdict, first.")
        return
    kept = note.model_dump(exclude=None if editing else {"id"})
    try:
        annotation = Annotation.model_validate(kept | given | {"author": visit.author()})
    except ValidationError as error:
        raise InputError(explain(error)) from None
    store().annotations.add(session_id, annotation)
    st.session_state.update(editing="", saved_notes=st.session_state.get("saved_notes", 0) + 1)
