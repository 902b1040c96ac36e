"""Unfinished work with no way forward. Each case is a conversation, a faulty ending and a sound one."""

import pytest

from tests.talk import answer, user
from tests.tools.verdicts import ending, faults, is_caught_by, rules

CASES = {
    "asked what is next": (
        None,
        user("The import is half done. What's the next step, and when is it finished?"),
        answer("There are various directions we could take. We can keep iterating and see where it leads."),
        answer("Next step: load the March file. It is done when the row count matches the source."),
    ),
    "an ongoing journey": (
        None,
        user("We need a launch plan. What do I do first and how do I know we are done?"),
        "Launches are an ongoing journey. Keep refining things as needed and adjust as you go.",
        "First, book the venue by Friday. You are done when 100 tickets are sold.",
    ),
}


@pytest.mark.parametrize(("rule", "before", "fault", "twin"), faults(CASES))
def test_the_fault_is_caught_by_its_rule(rule, before, fault, twin):
    assert is_caught_by(rule, rules("PROGRESS", before, ending(fault)))


@pytest.mark.parametrize("name", CASES)
def test_its_twin_is_not(name):
    _, before, _, twin = CASES[name]
    assert not rules("PROGRESS", before, ending(twin))
