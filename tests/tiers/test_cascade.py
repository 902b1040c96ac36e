import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sdxs.checks.tiers import Cascade, cascade
from sdxs.checks.tiers.entailment import Inference
from sdxs.errors import InputError
from sdxs.protocol.boundary import DECISIONS, MANDATES, admit
from sdxs.protocol.messages import Message
from sdxs.protocol.profile import DEFAULT
from sdxs.protocol.results import Finding
from sdxs.protocol.terms import Tier, Trigger
from tests.grounds.cases import ABOUT_LEASE, CASES
from tests.talk import answer, user, watch
from tests.tiers.helpers import DOUBTED, reviewed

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
            return [Inference(entails, contradicts)] * len(pairs)

    monkeypatch.setattr(cascade, "Entailment", Scripted)


def test_code_escalates_on_facts():
    plain = user("Hello") + answer("Hello there.")
    assert not due(plain, "local", "sources")
    assert all(due(DOUBTED, tier) for tier in ("local", "sources"))
    assert not due(DOUBTED, "rules")
    assert due(GROUNDED, "local")
    assert not due(GROUNDED, "sources")


def test_an_unknown_tier_is_named():
    with pytest.raises(InputError, match="'locl'"):
        Cascade(DEFAULT, ["rules", "locl"])


def test_a_tier_that_cannot_run_greys_its_lights(tmp_path):
    monitor = watch(GROUNDED, profile={"sdxs": {"local_model": str(tmp_path)}})
    assert monitor.latest.lights["GROUNDS"] == "OK"
    [review] = reviewed(monitor, "local")
    assert "sdxs[local]" in review.error or "cannot load the model" in review.error
    assert monitor.latest.lights["GROUNDS"] == "UNCHECKED"


def test_a_crash_is_a_review_that_repeats_no_secret(caplog, monkeypatch):
    def crash(*arguments):
        raise RuntimeError("key sk-123")

    monkeypatch.setattr(cascade, "Entailment", crash)
    [review] = reviewed(watch(DOUBTED), "local")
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
    [kept] = admit(Tier.LOCAL, "m", found, Message(role="assistant", text="Your hall"))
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


TALKS = [
    DOUBTED,
    GROUNDED,
    *(before + answer(text) for _, before, *texts in CASES.values() for text in texts),
]


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.sampled_from(TALKS), st.floats(0, 1), st.floats(0, 1))
def test_nothing_that_a_model_returns_lowers_a_level(talk, entails, contradicts):
    monitor = watch(talk)
    before = monitor.latest
    with pytest.MonkeyPatch.context() as patch:
        scripted_model(patch, entails, contradicts)
        reviews = reviewed(monitor, "local")
    after = monitor.latest
    assert not [review for review in reviews if "it failed" in (review.error or "")]
    assert all(RANK[after.lights[dimension]] >= RANK[light] for dimension, light in before.lights.items())
    assert all(finding in after.findings for finding in before.findings)
    assert before.state == "STABLE" or (after.state != "STABLE" and after.blocked)
