"""Every rule with its status and its record here, and a switch to mute or promote it."""

import streamlit as st

from sdxs.judge.rules import listed_rules
from sdxs.protocol.results import ORACLE
from sdxs.server.runtime import store
from sdxs.ui import request, view
from sdxs.ui.render import render
from sdxs.ui.settings import draft

_CHOICES = {"OFF": "Off", "WARN": "WARN", "": "As earned", "FAIL": "FAIL"}


def switches() -> None:
    st.caption(
        "A proven rule may give FAIL, which opens an incident. One on trial gives only WARN, until you"
        " promote it. Fired counts the stored answers with such a finding."
        " Precision is the share of its judged incidents that operators confirmed."
    )
    records = {row["name"]: row for row in store().overview.precision("rule")}
    profile = draft.current()
    rules = [rule for rule in listed_rules(profile) if rule.id != ORACLE]
    levels, fired = profile.sdxs.rule_levels, store().overview.fired()
    html = render(
        "settings.rules",
        rules,
        fired,
        records,
        levels,
        _CHOICES,
        request.can_write(),
    )
    view.show(html, key="rules", on_pick=_set)


@request.writes
def _set(picked: str) -> None:
    id, _, level = picked.partition(" ")

    def change(data: draft.Data) -> None:
        levels = data["sdxs"]["rule_levels"] | {id: level}
        data["sdxs"]["rule_levels"] = {rule: chosen for rule, chosen in levels.items() if chosen}

    draft.edit(change)
