"""A session's tools, files and oracles."""

import json
from functools import partial

import streamlit as st

from sdxs.chat import operator
from sdxs.chat.tools import FILE_BYTES, folder_tools
from sdxs.errors import InputError
from sdxs.limits import MB
from sdxs.masking import mask
from sdxs.monitor import Monitor
from sdxs.oracles import oracle
from sdxs.protocol.profile import OracleSpec
from sdxs.ui import request, view
from sdxs.ui.playground.actions import in_panel
from sdxs.ui.playground.session import PlaygroundSession
from sdxs.ui.render import render

# By kind: its name, the label of its value, and an example.
_KINDS = {
    "text": ("Required text", "The answer must contain", "Total"),
    "pattern": ("Pattern", "The answer must match", r"^\d{4}-\d\d-\d\d$"),
    "number": ("Number", "The answer's last number must be", "42"),
    "json_schema": ("JSON Schema", "The answer must fit", '{"type": "object", "required": ["topic"]}'),
    "file": ("File", "This file must exist in the session's folder", "result.json"),
}


def tools(playground: PlaygroundSession, monitor: Monitor) -> None:
    state, names = st.session_state, [tool.spec.name for tool in folder_tools(playground.folder)]

    def switch() -> None:
        playground.change(
            tools=state["tools_on"], broken=tuple(name for name in names if state[f"break_{name}"])
        )

    def upload() -> None:
        files, state["uploads"] = state[f"upload_{state.get('uploads', 0)}"], state.get("uploads", 0) + 1
        for file in files:
            playground.folder.write(file.name, file.getvalue())

    left, right = st.columns([4, 7], gap="medium")
    with left:
        state["tools_on"] = playground.setup.tools
        st.toggle("The model may use tools", key="tools_on", on_change=in_panel(playground, switch))
        view.show(render("playground.hint", "A broken tool fails on every call."), key="hint")
        for name in names:
            state[f"break_{name}"] = name in playground.setup.broken
            st.toggle(
                f"Break `{name}`",
                key=f"break_{name}",
                on_change=in_panel(playground, switch),
                disabled=not playground.setup.tools,
            )
    with right:
        st.file_uploader(
            "Add files to the session's folder",
            accept_multiple_files=True,
            max_upload_size=FILE_BYTES // MB,
            key=f"upload_{state.get('uploads', 0)}",
            on_change=in_panel(playground, upload),
        )
        for place, (name, size) in enumerate(playground.folder.sizes().items()):
            with st.container(horizontal=True, vertical_alignment="center", wrap=False):
                view.show(render("playground.file", name, size), key=f"file_{place}")
                read = partial(playground.folder.read, name)
                saved = name.rpartition("/")[2]
                st.download_button(
                    "Download", read, saved, "application/octet-stream", f"get_{place}", on_click="ignore"
                )


def oracles(playground: PlaygroundSession, monitor: Monitor) -> None:
    own = playground.setup.oracles
    left, right = st.columns([4, 7], gap="medium")
    with left:
        kind = st.selectbox("Check each answer by", list(_KINDS), format_func=lambda kind: _KINDS[kind][0])
        with st.form("oracle", border=False):
            _, label, example = _KINDS[kind]
            field = st.text_area if kind == "json_schema" else st.text_input
            field(label, key=f"oracle_{kind}", placeholder=example)
            if kind == "number":
                st.number_input("Give or take", min_value=0.0, key="oracle_tolerance")
            if kind == "file":
                st.text_input(
                    "With these JSON fields", key="oracle_fields", placeholder='{"order.total": 810}'
                )
            st.form_submit_button(
                "Add the oracle", on_click=in_panel(playground, partial(_add, playground, kind))
            )
    with right:
        if not (own or monitor.profile.sdxs.oracles):
            hint = "An oracle checks a fact outside the model's account. Failing one opens an incident."
            view.show(render("playground.hint", hint), key="hint")
        for place, spec in enumerate((*own, *monitor.profile.sdxs.oracles)):
            with st.container(horizontal=True, vertical_alignment="center", wrap=False):
                name = spec.name or _KINDS[spec.kind][0]
                view.show(
                    render("playground.oracle", name, spec, place >= len(own)), key=f"oracle_shown_{place}"
                )
                if place < len(own):
                    remove = in_panel(playground, partial(_remove, playground, spec))
                    st.button("Remove", key=f"remove_{place}_{hash(spec.compact())}", on_click=remove)


def _remove(playground: PlaygroundSession, spec: OracleSpec) -> None:
    playground.change(oracles=tuple(one for one in playground.setup.oracles if one != spec))
    operator.drop_oracle(playground.live, playground.oracles(), request.author())


def _add(playground: PlaygroundSession, kind: str) -> None:
    state = st.session_state
    value = mask(state[f"oracle_{kind}"])
    given = {"kind": kind, "value": _object(value, "the schema") if kind == "json_schema" else value}
    if kind == "number":
        given["tolerance"] = state["oracle_tolerance"]
    if kind == "file" and state["oracle_fields"].strip():
        given["fields"] = _object(state["oracle_fields"], "the fields")
    oracle(given, playground.folder)
    if (spec := OracleSpec.model_validate(given)) not in playground.setup.oracles:
        playground.change(oracles=(*playground.setup.oracles, spec))
    state[f"oracle_{kind}"] = ""


def _object(text: str, what: str) -> object:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{what} must be valid JSON: {error}") from None
