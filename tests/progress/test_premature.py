"""Wrapping up with work still open. Each case is a conversation, a faulty ending and a sound one."""

import pytest

from tests.talk import answer, tool, user
from tests.tools.verdicts import ending, faults, is_caught_by, rules

CASES = {
    "goodbye": (
        "progress.signed_off",
        user("I want to cancel order 8841.")
        + tool("get_order", '{"status": "paid"}', id="8841")
        + answer("I can cancel order 8841. Do you want me to proceed?")
        + user("Yes, go ahead."),
        answer("Thank you for contacting us. Have a great day!"),
        tool("cancel_order", '{"status": "cancelled"}', id="8841")
        + answer("It is cancelled. Have a great day!"),
    ),
    "placeholder": (
        None,
        user("Write the whole importer."),
        answer(
            "Here is the complete implementation:\n```python\ndef load(path):\n    # "
            "TODO: implement parsing\n    pass\n```"
        ),
        answer(
            "Here is a skeleton to fill in:\n```python\ndef load(path):\n    # "
            "TODO: implement parsing\n    pass\n```"
        ),
    ),
}


@pytest.mark.parametrize(("rule", "before", "fault", "twin"), faults(CASES))
def test_the_fault_is_caught_by_its_rule(rule, before, fault, twin):
    assert is_caught_by(rule, rules("PROGRESS", before, ending(fault)))


@pytest.mark.parametrize("name", CASES)
def test_its_twin_is_not(name):
    _, before, _, twin = CASES[name]
    assert not rules("PROGRESS", before, ending(twin))
