"""The Profile and Team pages, run without a browser."""

import json
from datetime import UTC, datetime

import pytest

from sdxs.protocol.automaton import MOVES
from sdxs.protocol.boundary import DECISIONS
from sdxs.protocol.profile import DEFAULT, Profile
from sdxs.protocol.terms import Trigger
from sdxs.server.access import Member
from sdxs.store import Filter
from sdxs.ui import request
from sdxs.ui.settings import draft, protocol
from tests.ui.sessions import BUDGET, HEALTHY, conversation
from tests.ui.test_pages import named, opened, text

SECTIONS = ("triggers", "limits", "rules", "models", "json", "versions", "protocol")
CYCLES = "Recovery cycles before SAFE-STOP"


def as_a(monkeypatch, role):
    monkeypatch.setattr(request, "member", lambda: Member("Kim", role))


def labels(app):
    return [button.label for button in app.button]


@pytest.mark.parametrize("section", SECTIONS)
def test_a_viewer_reads_every_section_and_changes_nothing(store, monkeypatch, section):
    own = {"rules": ["<b>Be brief"], "tools": {"t": {}}, "oracles": [{"kind": "text", "value": "x"}]}
    judged = {"tiers": ["rules", "judge"], "judge": {"model": "j"}, "thresholds": {"pollution": 1}}
    store.profiles.save(Profile.load({"sdxs": own | judged}), "Ana", activate=True)
    as_a(monkeypatch, "viewer")
    app = opened("profile", section=section)
    assert not any(word in text(app) for word in ("Remove", "Roll back", "Open as draft"))
    inputs = (*app.button, *app.number_input, *app.text_area, *app.text_input, *app.toggle, *app.checkbox)
    assert all(widget.disabled for widget in inputs)


def test_the_diagram_and_the_table_leave_nothing_out(store):
    assert sum(len(edge.labels) for edge in protocol.edges(DEFAULT)) == len(MOVES)
    shown = text(opened("profile", section="protocol"))
    assert all(f"{decision.what} {decision.who} {decision.how}" in shown for decision in DECISIONS)


def test_an_operator_back_tests_and_saves_and_only_an_admin_activates(store, monkeypatch):
    store.save([conversation(BUDGET)])
    as_a(monkeypatch, "operator")
    app = opened("profile", section="limits")
    named(app.number_input, CYCLES).set_value(3).run()
    assert "2 → 3" in text(app) and "Activate" not in labels(app)
    assert "No incident is gained or lost" in text(named(app.button, "Back-test").click().run())
    named(app.button, "Save").click().run()
    assert store.profiles.versions()[0].author == "Kim" and store.profiles.active() == DEFAULT
    as_a(monkeypatch, "admin")
    named(app.run().button, "Activate").click().run()
    assert store.profiles.active().policy.max_recovery_cycles_before_safe_stop == 3


def test_an_operator_cannot_start_a_model_tier_through_json(store, monkeypatch):
    store.save([conversation(BUDGET)])
    as_a(monkeypatch, "operator")
    app = opened("profile", section="json")
    app.text_area[0].set_value('{"sdxs": {"allow_private_sources": true}}')
    named(app.button, "Use as draft").click().run()
    assert "Only an admin" in text(named(app.button, "Back-test").click().run())


@pytest.mark.parametrize(
    ("typed", "problem"),
    [
        ("{", "not valid JSON"),
        ('{"polcy": {}}', "did you mean policy"),
        ('{"sdxs": {"oracles": [{"kind": "pattern", "value": "("}]}}', "not a regular expression"),
    ],
)
def test_bad_json_is_explained_and_kept(store, typed, problem):
    app = opened("profile", section="json")
    app.text_area[0].set_value(typed)
    named(app.button, "Use as draft").click().run()
    assert problem in text(app) and app.text_area[0].value == typed and "Activate" not in labels(app)


def test_rules_tools_oracles_and_tiers_reach_the_profile(store):
    app = opened("profile", section="rules")
    app.text_area[0].set_value("Be brief.\n\n Use lists. ").run()
    app.text_input(key="tool_name").set_value("op_17")
    app.text_input(key="tool_description").set_value("refunds an order")
    named(app.button, "Add tool").click().run()
    app.text_area(key="oracle_value").set_value(json.dumps({"type": "object"}))
    named(app.button, "Add oracle").click().run()
    app.query_params["section"] = "models"
    app.run().toggle(key="profile_sources").set_value(True).run()
    named(app.button, "Activate").click().run()
    settings = store.profiles.active().sdxs
    assert (settings.rules, settings.tiers) == (("Be brief.", "Use lists."), ("rules", "sources"))
    assert settings.tools["op_17"].description == "refunds an order"
    assert settings.oracles[0].value == {"type": "object"}


@pytest.mark.parametrize("level", ["off", "WARN", "FAIL"])
def test_a_triggers_change_is_one_difference_and_can_be_undone(level):
    data = DEFAULT.model_dump(mode="json")
    draft.set_level(Trigger.TOOL_FAILED, data, level)
    [change] = draft.differences(DEFAULT, Profile.load(data))
    assert (change.what, change.after) == (Trigger.TOOL_FAILED.headline, draft.LEVELS[level])
    draft.set_level(Trigger.TOOL_FAILED, data, "found")
    assert Profile.load(data).version == DEFAULT.version


def test_the_team_page_is_for_admins_who_cannot_remove_themselves(store, monkeypatch):
    for name in ("Kim", "Lev"):
        store.members.add(name, "admin")
    as_a(monkeypatch, "operator")
    assert "for admins" in text(opened("team"))
    as_a(monkeypatch, "admin")
    app = opened("team")
    assert labels(app).count("Revoke") == 1
    app.selectbox[0].set_value("viewer").run()
    token = text(named(app.button, "New token").click().run()).partition("token=")[2].split()[0]
    assert (store.members.holder(token).name, store.members.holder(token).role) == ("Lev", "viewer")
    assert token not in text(named(app.button, "I have copied it").click().run())


def test_retention_counts_first_and_keeps_the_annotated(store):
    long_ago = datetime(2020, 1, 1, tzinfo=UTC)
    old = [conversation(session, time=long_ago) for session in (BUDGET, HEALTHY)]
    store.save([*old, conversation(HEALTHY | {"id": "new"})])
    store.annotations.add_to_incidents(list(store.lists.incident_ids(Filter())), author="Kim", comment="Keep")
    app = opened("team", section="retention")
    assert any("**1** of 3 sessions" in line.value for line in app.markdown)
    assert "Deleted 1 session" in text(named(app.button, "Delete for good").click().run())
    assert "Compacted" in text(named(app.button, "Compact now").click().run())
    assert sorted(id for id, _ in store.lists.ids(Filter())) == ["budget", "new"]


def test_a_draft_outlives_a_reload_and_marks_a_rule_that_cannot_be_checked(store):
    opened("profile", section="rules").text_area[0].set_value("Never use emojis.\nBe warm.").run()
    shown = text(opened("profile", section="rules"))
    assert "Checked on every answer Never use emojis. Needs the judge, which is off Be warm." in shown


@pytest.mark.parametrize(
    ("rules", "shown"),
    [(["Be brief.", "Never swear."], "Be brief. Never swear."), (["No lists", "No"], "No lists; No")],
)
def test_a_drafts_new_rules_are_joined_without_doubled_marks(rules, shown):
    [change] = draft.differences(DEFAULT, Profile.load({"sdxs": {"rules": rules}}))
    assert change == draft.Difference("rules", "", shown)
