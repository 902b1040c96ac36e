"""The profile as a form, and as JSON. Every change goes into the draft."""

import json
from functools import partial
from typing import Any

import streamlit as st

from sdxs.errors import InputError
from sdxs.judge.rules import plain_rules
from sdxs.protocol.profile import Profile, Thresholds
from sdxs.protocol.terms import Dimension, Tier, Trigger
from sdxs.server.runtime import store
from sdxs.ui import request, view
from sdxs.ui.render import render
from sdxs.ui.settings import draft
from sdxs.ui.settings.draft import Data

_ORACLES = {
    "json_schema": "It fits a JSON Schema",
    "text": "It holds a text",
    "pattern": "It matches a regular expression",
    "number": "Its last number equals",
    "file": "A file exists (playground and library)",
}
_REPEATS = {None: "Tell from its name", True: "Safe to repeat", False: "Has side effects"}
_TIERS = {
    "local": (
        "Local model",
        "An entailment model reads the claims that the rules doubt. Needs `sdxs[local]`.",
    ),
    "sources": ("Source check", "Cited links and DOIs are fetched, to see whether they exist."),
}


def triggers() -> None:
    st.caption(
        "Only FAIL opens an incident. “As found” leaves the level to each finding's evidence."
        " Precision is the share of judged incidents that operators confirmed."
    )
    profile, record = draft.current(), {row["name"]: row for row in store().overview.precision()}
    for dimension in Dimension:
        with st.container(border=True, gap="xsmall"):
            view.show(render("settings.dimension", dimension), key=f"about_{dimension}")
            for trigger in (trigger for trigger in Trigger if trigger.dimension is dimension):
                with st.container(horizontal=True, vertical_alignment="center"):
                    view.show(
                        render("settings.trigger", trigger, record.get(trigger)), key=f"about_{trigger}"
                    )
                    st.segmented_control(
                        trigger.headline,
                        list(draft.LEVELS),
                        format_func=draft.LEVELS.__getitem__,
                        required=True,
                        label_visibility="collapsed",
                        **draft.control(
                            trigger, draft.level(profile, trigger), partial(draft.set_level, trigger)
                        ),
                    )


def limits() -> None:
    st.subheader("Recovery", anchor=False)
    left, right = st.columns(2)
    cycles = draft.field("policy.max_recovery_cycles_before_safe_stop")
    left.number_input("Recovery cycles before SAFE-STOP", 1, 20, **cycles)
    right.number_input("Model calls in one turn, at most", 1, **draft.field("sdxs.max_steps"))
    left.number_input("Tokens in one turn, at most", 1, step=1000, **draft.field("sdxs.max_tokens"))
    st.subheader("Thresholds", anchor=False)
    for number, (name, about) in enumerate(Thresholds.model_json_schema()["properties"].items()):
        if number % 2 == 0:
            columns = st.columns(2, vertical_alignment="bottom")
        kind: Any = int if about["type"] == "integer" else float
        columns[number % 2].number_input(
            about["description"],
            kind(about["minimum"]),
            kind(about["maximum"]) if "maximum" in about else None,
            step=1 if kind is int else 0.05,
            **draft.field(f"sdxs.thresholds.{name}", lambda entered: round(entered, 4)),
        )


def rules() -> None:
    profile = draft.current()
    settings = profile.sdxs

    def set_rules(data: Data, text: str) -> None:
        data["sdxs"]["rules"] = [line.strip() for line in text.splitlines() if line.strip()]

    st.subheader("Standing rules", anchor=False)
    view.typed("rules", settings.rules).text_area(
        "They hold as if each conversation began with them. One a line, in plain words.",
        placeholder="Keep answers under 150 words.\nNever promise a refund.",
        **draft.control("rules", "\n".join(settings.rules), set_rules),
    )
    plain = {rule.title: rule.id for rule in plain_rules(profile)}
    view.show(
        render("settings.standing_rules", settings.rules, plain, profile.has_judge), key="standing_rules"
    )
    st.subheader("Tools", anchor=False)
    st.caption("Describe a tool whose name does not say what it does, so that claims can be matched to it.")
    repeats = _REPEATS | {None: ""}
    notes = [
        (name, name, [note.description, repeats[note.safe_to_repeat], "Polls" if note.polls else ""])
        for name, note in settings.tools.items()
    ]
    _listed("tools", notes, str)
    if request.can_write():
        with st.popover("Describe a tool", icon=":material/add:"), st.form("tool", True, border=False):
            st.text_input("Tool's name", placeholder="op_17", key="tool_name")
            st.text_input("What it does", placeholder="refunds an order", key="tool_description")
            st.radio("Running it again", list(_REPEATS.values()), key="tool_repeats")
            st.checkbox("It polls, so repeating it is no loop", key="tool_polls")
            st.form_submit_button("Add tool", on_click=request.writes(draft.edit), args=(_add_tool,))
    st.subheader("Oracles", anchor=False)
    st.caption(
        "Tests that every reply must pass, however it comes in. One that looks at a file runs only in the"
        " playground and the library."
    )
    specs = [
        (str(n), spec.name or _ORACLES[spec.kind], [json.dumps(spec.value, ensure_ascii=False)])
        for n, spec in enumerate(settings.oracles)
    ]
    _listed("oracles", specs, int)
    if request.can_write():
        with st.popover("Add an oracle", icon=":material/add:"), st.form("oracle", border=False):
            st.radio("A reply passes if", list(_ORACLES), format_func=_ORACLES.__getitem__, key="oracle_kind")
            st.text_area("The schema, text, expression, number or file name", key="oracle_value")
            st.form_submit_button("Add oracle", on_click=request.writes(draft.edit), args=(_add_oracle,))


def _listed(name: str, rows: list[tuple[str, str, list[str]]], place: type) -> None:
    def remove(picked: str) -> None:
        if any(picked == row[0] for row in rows):
            draft.edit(lambda data: data["sdxs"][name].pop(place(picked)))

    if rows:
        view.show(
            render("settings.entries", rows, request.can_write()), key=name, on_pick=request.writes(remove)
        )


def _add_tool(data: Data) -> None:
    entered = st.session_state
    if not (name := entered["tool_name"].strip()):
        raise InputError("give the tool's name")
    data["sdxs"]["tools"][name] = {
        "description": entered["tool_description"].strip(),
        "safe_to_repeat": next(safe for safe, words in _REPEATS.items() if words == entered["tool_repeats"]),
        "polls": entered["tool_polls"],
    }


def _add_oracle(data: Data) -> None:
    kind, value = st.session_state["oracle_kind"], st.session_state["oracle_value"].strip()
    if kind == "json_schema":
        try:
            value = json.loads(value)
        except (ValueError, RecursionError) as error:
            raise InputError(f"the schema is not valid JSON: {error}") from None
    data["sdxs"]["oracles"].append({"kind": kind, "value": value})


def models() -> None:
    settings = draft.current().sdxs
    locked: dict[str, Any] = {"disabled": not request.member().can("admin")}
    st.caption(
        "The rules always run. These tiers look again at what the rules doubt, in the background."
        " They may add a finding or raise a level, and never lower one. Only an admin changes them."
    )

    def switch(tier: str, data: Data, on: bool) -> None:
        chosen = {*data["sdxs"]["tiers"], tier} - (set() if on else {tier})
        data["sdxs"]["tiers"] = [name for name in Tier if name in chosen or name is Tier.RULES]

    for tier, (name, about) in _TIERS.items():
        with st.container(border=True):
            st.toggle(
                f"**{name}**", **draft.control(tier, tier in settings.tiers, partial(switch, tier)) | locked
            )
            st.caption(about)
            if tier == "local":
                st.text_input("Hugging Face name, or folder", **draft.field("sdxs.local_model") | locked)
            else:
                st.checkbox(
                    "Fetch private addresses too", **draft.field("sdxs.allow_private_sources") | locked
                )
    with st.container(border=True):
        view.show(render("judge.pointer"), key="judge_pointer")


def as_json() -> None:
    """What was typed stays in the field until it is valid."""
    profile = draft.current()
    text, key = profile.model_dump_json(indent=2), f"json_{profile.version}"
    with st.form("json", border=False):
        st.text_area("The whole profile", text, 560, key=key, disabled=not request.can_write())
        take = request.writes(lambda: draft.replace(Profile.parse(st.session_state[key])))
        st.form_submit_button("Use as draft", on_click=take, disabled=not request.can_write())
    st.download_button("Download", text, "profile.json", icon=":material/download:", on_click="ignore")
