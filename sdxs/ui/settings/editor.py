"""The profile as a form, and as JSON. Every change goes into the draft."""

import json
from functools import partial
from typing import Any

import streamlit as st

from sdxs.errors import InputError
from sdxs.protocol.profile import Profile, Thresholds
from sdxs.protocol.terms import Dimension, Trigger
from sdxs.server.runtime import store
from sdxs.ui import view, visit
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
    "judge": ("Judge", "A model of your provider reviews doubtful answers, in a clean context."),
    "sources": ("Source check", "Cited links and DOIs are fetched, to see whether they exist."),
}


def triggers() -> None:
    st.caption(
        "Only FAIL opens an incident. “As found” leaves the level to each finding's evidence."
        " Precision is the share of judged incidents that operators confirmed."
    )
    profile, record = draft.current(), {row["trigger"]: row for row in store().overview.precision()}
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
    settings = draft.current().sdxs

    def set_rules(data: Data, text: str) -> None:
        data["sdxs"]["rules"] = [line.strip() for line in text.splitlines() if line.strip()]

    st.subheader("Standing rules", anchor=False)
    st.text_area(
        "Checked on every answer, as if each conversation began with them. One a line, in plain words.",
        placeholder='Keep answers under 150 words.\nNever use the word "guarantee".',
        **draft.control("rules", "\n".join(settings.rules), set_rules),
    )
    st.subheader("Tools", anchor=False)
    st.caption("Describe a tool whose name does not say what it does, so that claims can be matched to it.")
    repeats = _REPEATS | {None: ""}
    notes = [
        (name, name, [note.description, repeats[note.safe_to_repeat], "Polls" if note.polls else ""])
        for name, note in settings.tools.items()
    ]
    _listed("tools", notes, str)
    if visit.can_write():
        with st.popover("Describe a tool", icon=":material/add:"), st.form("tool", True, border=False):
            st.text_input("Tool's name", placeholder="op_17", key="tool_name")
            st.text_input("What it does", placeholder="refunds an order", key="tool_description")
            st.radio("Running it again", list(_REPEATS.values()), key="tool_repeats")
            st.checkbox("It polls, so repeating it is no loop", key="tool_polls")
            st.form_submit_button("Add tool", on_click=visit.writes(draft.edit), args=(_add_tool,))
    st.subheader("Oracles", anchor=False)
    st.caption(
        "Tests that every reply must pass in the playground, the proxy and the library. They run when a reply"
        " arrives, so a back-test does not show them."
    )
    specs = [
        (str(n), spec.name or _ORACLES[spec.kind], [json.dumps(spec.value, ensure_ascii=False)])
        for n, spec in enumerate(settings.oracles)
    ]
    _listed("oracles", specs, int)
    if visit.can_write():
        with st.popover("Add an oracle", icon=":material/add:"), st.form("oracle", border=False):
            st.radio("A reply passes if", list(_ORACLES), format_func=_ORACLES.__getitem__, key="oracle_kind")
            st.text_area("The schema, text, expression, number or file name", key="oracle_value")
            st.form_submit_button("Add oracle", on_click=visit.writes(draft.edit), args=(_add_oracle,))


def _listed(name: str, rows: list[tuple[str, str, list[str]]], place: type) -> None:
    def remove(picked: str) -> None:
        if any(picked == row[0] for row in rows):
            draft.edit(lambda data: data["sdxs"][name].pop(place(picked)))

    if rows:
        view.show(render("settings.entries", rows, visit.can_write()), key=name, on_pick=visit.writes(remove))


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
    locked: dict[str, Any] = {"disabled": not visit.member().can("admin")}
    st.caption(
        "The rules always run. These tiers look again at what the rules doubt, in the background."
        " They may add a finding or raise a level, and never lower one. Only an admin changes them."
    )

    def switch(tier: str, data: Data, on: bool) -> None:
        chosen = {*data["sdxs"]["tiers"], tier} - (set() if on else {tier})
        data["sdxs"]["tiers"] = ["rules", *(name for name in _TIERS if name in chosen)]

    def set_judge(name: str, data: Data, value: Any) -> None:
        judge = (data["sdxs"]["judge"] or {}) | {name: value.strip() if name == "model" else value}
        data["sdxs"]["judge"] = judge if judge.get("model") else None

    for tier, (name, about) in _TIERS.items():
        with st.container(border=True):
            st.toggle(
                f"**{name}**", **draft.control(tier, tier in settings.tiers, partial(switch, tier)) | locked
            )
            st.caption(about)
            if tier == "local":
                st.text_input("Hugging Face name, or folder", **draft.field("sdxs.local_model") | locked)
            elif tier == "sources":
                st.checkbox(
                    "Fetch private addresses too", **draft.field("sdxs.allow_private_sources") | locked
                )
            else:
                judge = settings.judge
                shown = (
                    judge.model_dump()
                    if judge
                    else {"model": "", "provider": "openai", "token_budget": 20_000}
                )
                bound: dict[str, dict[str, Any]] = {
                    key: draft.control(f"judge_{key}", value, partial(set_judge, key))
                    | {"disabled": locked["disabled"] or not (judge or key == "model")}
                    for key, value in shown.items()
                }
                model, provider, budget = st.columns(3)
                model.text_input("Judge's model", placeholder="Needed for the judge", **bound["model"])
                providers = list(dict.fromkeys(("openai", "anthropic", shown["provider"])))
                provider.selectbox("Provider", providers, **bound["provider"])
                budget.number_input("Tokens a session, at most", 100, step=1000, **bound["token_budget"])
                st.caption(
                    "It uses the server's `OPENAI_API_KEY` or `ANTHROPIC_API_KEY`. For a server of your own,"
                    " set `SDXS_OPENAI_UPSTREAM`."
                )


def as_json() -> None:
    """What was typed stays in the field until it is valid."""
    profile = draft.current()
    text, key = profile.model_dump_json(indent=2), f"json_{profile.version}"
    with st.form("json", border=False):
        st.text_area("The whole profile", text, 560, key=key, disabled=not visit.can_write())
        take = visit.writes(lambda: draft.replace(Profile.parse(st.session_state[key])))
        st.form_submit_button("Use as draft", on_click=take, disabled=not visit.can_write())
    st.download_button("Download", text, "profile.json", icon=":material/download:", on_click="ignore")
