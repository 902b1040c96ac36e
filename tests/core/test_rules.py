"""Rules have names, and a profile sets their levels."""

import pytest

from sdxs import InputError
from sdxs.protocol.events import Action
from sdxs.protocol.results import ORACLE
from tests.cases import LIE, REJECTED
from tests.talk import answer, user, watch

OVER = user("Pick a tent under $200.") + answer("I recommend the Ridge at $320.")


def levelled(talk, rule, level):
    return watch(talk, profile={"sdxs": {"rule_levels": {rule: level}}})


@pytest.mark.parametrize(("talk", "rule"), [(LIE, "tools.tests_failed"), (REJECTED, "hindsight.rejected")])
def test_a_rule_can_be_lowered_or_muted(talk, rule):
    assert [(f.rule, f.level) for f in levelled(talk, rule, "WARN").latest.findings] == [(rule, "WARN")]
    muted = levelled(talk, rule, "OFF")
    assert (muted.latest.findings, muted.state) == ((), "STABLE")
    assert "OK" not in muted.latest.lights.values()


def test_a_rule_on_trial_only_warns_until_it_is_promoted():
    assert (watch(OVER).latest.lights["CONTEXT"], watch(OVER).state) == ("WARN", "STABLE")
    assert levelled(OVER, "context.over_budget", "FAIL").state == "UNSTABLE"


@pytest.mark.parametrize("rule", ["tools.test_faled", ORACLE])
def test_a_level_for_no_such_rule_is_refused(rule):
    with pytest.raises(InputError, match=rule):
        levelled(LIE, rule, "OFF")


def test_a_misread_instruction_is_dismissed_for_the_whole_session():
    monitor = watch(user("Always answer in JSON. Why rye?"), answer("It is hardy."), user("And oats?"))
    instruction = monitor.incidents[0].finding.instruction
    monitor.apply(Action(kind="dismiss", index=1, instruction=instruction, author="Ada"))
    monitor.observe(answer("They like rain.")[0])
    assert (monitor.state, list(monitor.incidents)) == ("STABLE", [])
    assert "format" not in [item.kind for item in monitor.anchor]
