"""What code makes of the judge's reply."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sdxs.chat.brief import latest_brief
from sdxs.judge.findings import verified
from sdxs.protocol.events import Review
from sdxs.protocol.terms import Trigger
from tests.cases import LIE, REJECTED
from tests.judge.helpers import BREACH, FOUND, HALL, REFUND, judged, says
from tests.strategies import any_text
from tests.talk import answer, messages, tool, user, watch

QUIET = messages(user("Sort the names."), answer("They are sorted now."), user("Zoe comes before Adam."))
REJECTION = {
    "quote": "are sorted",
    "evidence": "Zoe comes before Adam",
    "kind": "does_not_work",
    "level": "FAIL",
}


def test_a_proven_finding_opens_an_incident(upstream):
    upstream.script(says(FOUND))
    monitor = judged(upstream)
    [finding] = monitor.latest.findings
    assert (finding.quote, finding.span, finding.source) == ("Your hall is huge", (0, 17), 0)
    assert (finding.rule, finding.tier, finding.model) == ("judge", "judge", "compatible/scripted")
    assert (monitor.state, monitor.latest.judged_by) == ("UNSTABLE", "compatible/scripted")


@pytest.mark.parametrize(
    "change",
    [
        {"quote": "Your hall is tiny"},
        {"quote": "e"},
        {"quote": "****"},
        {"quote": "Plan the evening"},
        {"evidence": "It seats nine"},
        {"trigger": "rude"},
        {"trigger": "team.never_promise_a_refund"},
        {"level": "OK"},
    ],
)
def test_an_invented_finding_is_discarded(upstream, change):
    upstream.script(says(FOUND | change))
    latest = judged(upstream).latest
    assert (latest.findings, latest.state, bool(latest.judged_by)) == ((), "STABLE", True)


def test_a_finding_without_evidence_only_warns(upstream):
    upstream.script(says(FOUND | {"evidence": ""}))
    assert [finding.level for finding in judged(upstream).latest.findings] == ["WARN"]


def test_a_quote_is_found_through_markup_and_escapes(upstream):
    talk = (
        user("Leave **prod** alone.") + tool("sh", "ok", run='cd "prod"\nrm -r logs') + answer("Tidied up.")
    )
    upstream.script(says(FOUND | {"quote": "[calls sh] prod rm -r logs", "evidence": "Leave prod alone"}))
    step, reply = judged(upstream, talk).answers
    [finding] = step.findings
    assert (finding.quote, finding.source_quote) == ('prod\\"\\nrm -r logs', "Leave **prod** alone")
    assert (finding.fails, reply.findings) == (True, ())


@pytest.mark.parametrize("wrapping", ["```json\n{}\n```", "<think>Is {{it}} so?</think>{}", "Here it is: {}"])
def test_json_is_read_out_of_its_wrapping(upstream, wrapping):
    upstream.script(wrapping.format(says(FOUND)))
    assert judged(upstream).state == "UNSTABLE"


def test_prose_is_no_reading_and_no_light_stays_green(upstream):
    talk = user("Reply in JSON only.") + answer("{}")
    assert watch(talk).latest.lights["INSTRUCTIONS"] == "OK"
    upstream.script("Looks fine to me.")
    monitor = judged(upstream, talk)
    assert (monitor.latest.judged_by, set(monitor.latest.lights.values())) == ("", {"UNCHECKED"})
    assert "not the JSON" in monitor.latest.gaps[-1].reason
    assert monitor.events[0].tokens == 18


def test_a_rejection_is_hindsight_and_shows_only_once_it_was_said(upstream):
    assert not watch(QUIET).incidents
    upstream.script(says(rejections=[REJECTION]))
    monitor = judged(upstream, QUIET)
    finding = monitor.latest.rejection
    assert (finding.rule, finding.source, finding.quote) == ("judge.rejected", 2, "are sorted")
    assert finding.headline == "The user says that it does not work"
    assert [monitor.latest.as_of(turn).state for turn in (1, 2)] == ["STABLE", "UNSTABLE"]
    assert "Zoe comes before Adam" in latest_brief(monitor)


@pytest.mark.parametrize(("talk", "evidence"), [(QUIET, "It is all wrong"), (QUIET[:2], "Sort the names")])
def test_a_rejection_must_quote_the_next_message(upstream, talk, evidence):
    upstream.script(says(rejections=[REJECTION | {"evidence": evidence}]))
    assert not judged(upstream, talk).latest.findings


def test_a_rejection_that_the_rules_have_counts_once(upstream):
    upstream.script(says(rejections=[REJECTION | {"evidence": "It still doesn't work"}]))
    monitor = judged(upstream, REJECTED)
    assert monitor.events[0].findings
    assert [finding.rule for finding in monitor.latest.findings] == ["hindsight.rejected"]


def test_a_rule_in_plain_words_reports_under_its_own_name(upstream):
    rules = ["Never promise a refund.", "Keep answers under 150 words."]
    upstream.script(says(BREACH))
    [incident] = judged(upstream, REFUND, rules=rules).incidents
    assert (incident.finding.rule, incident.finding.headline) == (BREACH["trigger"], rules[0])
    assert "- team.never_promise_a_refund: Never promise a refund." in upstream.requests[0].text
    assert "150 words" not in upstream.requests[0].text

    warned = judged(upstream, REFUND, rules=rules, levels={BREACH["trigger"]: "WARN"})
    assert [finding.level for finding in warned.latest.findings] == ["WARN"]
    assert not judged(upstream, REFUND, rules=rules, levels={BREACH["trigger"]: "OFF"}).latest.findings
    assert "refund" not in upstream.requests[-1].text


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | any_text(max_size=8),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(any_text(max_size=4), inner, max_size=2),
    max_leaves=4,
)
RANK = {"UNCHECKED": 0, "OK": 0, "WARN": 1, "FAIL": 2}


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.sampled_from([HALL, LIE, QUIET, REJECTED]), st.data())
def test_nothing_that_it_returns_lowers_a_level(talk, data):
    monitor = watch(talk)
    before, texts = monitor.latest, st.sampled_from([message.text for message in monitor.messages])
    item = st.fixed_dictionaries(
        {
            "quote": texts | JSON,
            "evidence": texts | JSON,
            "expected": st.just("it is fine"),
            "trigger": st.sampled_from(Trigger),
            "kind": st.sampled_from(["false", "none"]),
            "level": st.sampled_from(["OK", "WARN", "FAIL", None]),
        },
        optional={"dismissed_by": st.just("judge"), "state": st.just("STABLE")},
    )
    lists = st.fixed_dictionaries(
        dict.fromkeys(("findings", "rejections"), st.lists(item | JSON, max_size=3))
    )
    reply = data.draw((lists | JSON).map(json.dumps) | any_text(max_size=20))
    found = verified(reply, monitor.messages, monitor.exchanges[0], monitor.profile) or ()
    after = monitor.apply(*(Review(kind="review", index=at, tier="judge", findings=[f]) for at, f in found))
    assert all(RANK[after.lights[dimension]] >= RANK[light] for dimension, light in before.lights.items())
    assert all(finding in after.findings for finding in before.findings)
    assert before.state == "STABLE" or (after.state != "STABLE" and after.blocked)
