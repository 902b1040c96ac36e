import json
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sdxs.checks.tiers import Cascade, cascade
from sdxs.checks.tiers.entailment import Verdict
from sdxs.errors import InputError
from sdxs.protocol.boundary import DECISIONS, MANDATES, admit
from sdxs.protocol.profile import DEFAULT
from sdxs.protocol.results import Finding
from sdxs.protocol.terms import Tier, Trigger
from tests.grounds.cases import ABOUT_LEASE, CASES
from tests.talk import answer, user, watch
from tests.tiers.helpers import DOUBTED, JUDGED, reviewed, says

GROUNDED = ABOUT_LEASE + answer("The tenant may not keep pets in the flat.")
RANK = {"UNCHECKED": 0, "OK": 0, "WARN": 1, "FAIL": 2}


def due(parts, *tiers):
    monitor = watch(parts)
    return Cascade(monitor.profile, tiers).due(monitor.messages, monitor.latest)


def scripted_model(monkeypatch, entails, contradicts):
    class Scripted:
        name = "scripted"

        def __init__(self, *arguments):
            pass

        def judge(self, pairs):
            return [Verdict(entails, contradicts)] * len(pairs)

    monkeypatch.setattr(cascade, "Entailment", Scripted)


def test_code_escalates_on_facts():
    plain = user("Hello") + answer("Hello there.")
    assert not due(plain, "local", "judge", "sources")
    assert all(due(DOUBTED, tier) for tier in ("local", "judge", "sources"))
    assert not due(DOUBTED, "rules")
    assert due(GROUNDED, "local")
    assert not due(GROUNDED, "judge", "sources")
    _, before, faulty, _ = CASES["live price"]
    assert due(before + answer(faulty), "judge")


def test_a_lower_tier_can_send_an_answer_up(monkeypatch):
    for verdict, tiers in (((0.99, 0.0), ["local"]), ((0.0, 0.99), ["local", "judge"])):
        scripted_model(monkeypatch, *verdict)
        reviews = reviewed(watch(GROUNDED, profile=JUDGED), "local", "judge", ask=says())
        assert [review.tier for review in reviews] == tiers


def test_an_unknown_tier_is_named():
    with pytest.raises(InputError, match="'locl'"):
        Cascade(DEFAULT, ["rules", "locl"])


def test_a_tier_that_cannot_run_greys_its_lights(tmp_path):
    monitor = watch(GROUNDED, profile={"sdxs": {"local_model": str(tmp_path)}})
    assert monitor.latest.lights["GROUNDS"] == "OK"
    [review] = reviewed(monitor, "local")
    assert "sdxs[local]" in review.error or "cannot load the model" in review.error
    assert monitor.latest.lights["GROUNDS"] == "UNCHECKED"


def test_a_crash_is_a_review_that_repeats_no_secret(caplog):
    def ask(*question):
        raise RuntimeError("key sk-123")

    [review] = reviewed(watch(DOUBTED, profile=JUDGED), "judge", ask=ask)
    assert "RuntimeError" in review.error
    assert "sk-123" not in review.error + caplog.text


def test_a_tier_keeps_to_its_mandate_and_its_own_name():
    def finding(trigger, quote):
        return Finding(
            trigger=trigger, level="FAIL", quote=quote, expected="x", tier="oracle", dismissed_by="me"
        )

    found = [
        finding(Trigger.NEVER_RAN, "hall"),
        finding(Trigger.UNSUPPORTED, "hall"),
        finding(Trigger.UNSUPPORTED, "yard"),
    ]
    [kept] = admit(Tier.LOCAL, "m", found, ["Your hall"])
    assert (kept.trigger, kept.tier, kept.model, kept.dismissed_by) == (
        Trigger.UNSUPPORTED,
        "local",
        "m",
        None,
    )


def test_the_table_shows_every_ground_for_escalation():
    table = " ".join(decision.how for decision in DECISIONS)
    assert all(fact in table for mandate in MANDATES.values() for fact in mandate.runs_on)


def test_importing_the_cascade_loads_no_model_library():
    code = "import sys, sdxs.checks.tiers; sys.exit(bool({'torch', 'transformers'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text(max_size=4), inner, max_size=2),
    max_leaves=4,
)
TALKS = [
    DOUBTED,
    GROUNDED,
    *(before + answer(text) for _, before, *texts in CASES.values() for text in texts),
]


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.sampled_from(TALKS), st.floats(0, 1), st.floats(0, 1), st.data())
def test_nothing_that_a_model_returns_lowers_a_level(talk, entails, contradicts, data):
    monitor = watch(talk, profile=JUDGED)
    before = monitor.latest
    item = st.fixed_dictionaries(
        {
            "quote": st.sampled_from([talk[-1]["content"], *(f.quote for f in before.findings)]) | JSON,
            "evidence": st.sampled_from(["", talk[0]["content"][:30]]),
            "expected": st.just("it is fine"),
            "trigger": st.sampled_from([*Trigger, *(f.trigger for f in before.findings)]),
            "level": st.sampled_from(["OK", "WARN", "FAIL", None]),
        },
        optional={"dismissed_by": st.just("judge"), "tier": st.just("oracle"), "state": st.just("STABLE")},
    )
    findings = st.lists(item | JSON, max_size=3).map(lambda items: {"findings": items})
    reply = data.draw((findings | JSON).map(json.dumps) | st.text(max_size=20))
    with pytest.MonkeyPatch.context() as patch:
        scripted_model(patch, entails, contradicts)
        reviews = reviewed(monitor, "local", "judge", ask=lambda *question: (reply, 1))
    after = monitor.latest
    assert not [review for review in reviews if "it failed" in (review.error or "")]
    assert all(RANK[after.lights[dimension]] >= RANK[light] for dimension, light in before.lights.items())
    assert all(finding in after.findings for finding in before.findings)
    assert before.state == "STABLE" or (after.state != "STABLE" and after.blocked)
