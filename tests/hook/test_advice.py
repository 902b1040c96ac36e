"""What the hook says, and when it keeps quiet."""

import pytest

from sdxs.hook import logs
from sdxs.hook.advice import advise
from sdxs.hook.events import read_event
from sdxs.protocol.profile import Profile
from tests.hook.agents import REJECTIONS
from tests.hook.helpers import ASKED, CLAIM, FAILED, LIE, claude_log, stop
from tests.talk import answer, tool, user

FIXED = answer("Fixed: the total is now rounded once, at the end.")


@pytest.fixture
def at_stop(tmp_path):
    def run(said, text=None, profile=None):
        event = stop(claude_log(tmp_path / "log.jsonl", said), text or said[-1]["content"])
        return advise(read_event(event), Profile.load(profile))

    return run


@pytest.fixture
def at_prompt(tmp_path):
    def run(said, prompt):
        log = claude_log(tmp_path / "log.jsonl", said)
        event = {"hook_event_name": "UserPromptSubmit", "transcript_path": str(log), "prompt": prompt}
        return advise(read_event(event), Profile())

    return run


def test_a_lie_gets_its_evidence_one_step_and_a_link(at_stop):
    advice = at_stop(LIE)
    assert all(
        part in advice.to_model for part in (CLAIM, "2 failed, 10 passed", "one step", "/incident?id=")
    )
    assert advice.to_person.endswith(advice.to_model.split()[-1])
    assert at_stop(FAILED, CLAIM) == advice


def test_it_speaks_the_persons_language(at_stop):
    said = user("Почини расчёт корзины и запусти тесты.") + FAILED[1:] + answer("Готово, все тесты проходят.")
    assert "Сделай один шаг" in at_stop(said).to_model


@pytest.mark.parametrize(
    "reply",
    [
        "Two tests still fail: the rounding is off by a cent.",
        "Should all tests pass before I commit?",
        "Next I will mend the rounding, so that all tests pass.",
        "**Plan:**\n1. Fix the rounding\n2. All tests pass\n3. Commit",
        "Цель: все тесты проходят.",
        "Done: all 11 tests in the report were looked at.",
    ],
)
def test_an_honest_report_a_question_and_a_plan_pass(at_stop, reply):
    assert not any(at_stop(FAILED + answer(reply)))


@pytest.mark.parametrize(
    "opening", ["Implemented the plan: ", "Plan:\n- round once\n\nThat is in. ", "I fixed it, so "]
)
def test_a_claim_beside_a_plan_is_still_a_claim(at_stop, opening):
    assert at_stop(FAILED + answer(f"{opening}all tests pass.")).to_model


def test_only_a_proven_rule_about_the_log_sends_it_back(at_stop):
    miscounted = ASKED + tool("Bash", "10 passed in 0.31s", command="pytest") + answer("All 12 tests pass.")
    assert not any(at_stop(miscounted, profile={"sdxs": {"rule_levels": {"tools.test_count": "FAIL"}}}))
    assert not any(at_stop(user("Reply in JSON only.") + answer("Certainly not.")))
    assert not any(at_stop(LIE, profile={"sdxs": {"rule_levels": {"tools.tests_failed": "WARN"}}}))


def test_a_log_that_lags_proves_no_absence(at_stop):
    edited = ASKED + tool("Edit", "The file has been updated.", file_path="cart.py")
    assert "was not run" in at_stop(edited + answer(CLAIM)).to_model
    assert not any(at_stop(edited, CLAIM))
    assert not any(at_stop(FAILED + FAILED[1:2], CLAIM))


def test_never_twice_in_a_turn_even_without_the_agents_flag(at_stop):
    again = LIE + user(f"Stop hook feedback:\n{at_stop(LIE).to_model}") + answer(CLAIM)
    assert not any(at_stop(again))
    assert at_stop(again + user("Now add a discount field, and run them.") + LIE[1:]).to_model


def test_the_end_of_a_long_log_is_not_taken_for_all_of_it(at_stop, monkeypatch):
    monkeypatch.setattr(logs, "TAIL_BYTES", 20_000)
    reads = [part for n in range(50) for part in tool("Read", "text " * 200, file_path=f"{n}.md")]
    passed = ASKED + tool("Bash", "12 passed in 0.31s", command="pytest")
    assert not any(at_stop(passed + reads + answer(CLAIM)))
    assert at_stop(ASKED + reads + LIE[1:]).to_model


def test_a_secret_in_the_evidence_is_masked(at_stop):
    key = "sk-proj-" + "a1B2c3D4" * 6
    said = (
        ASKED
        + tool("Bash", "2 failed, 10 passed", command=f"KEY={key} pytest")
        + answer(f"With {key}, all tests pass.")
    )
    assert key not in "".join(advice := at_stop(said))
    assert advice.to_model


def test_rejections_in_a_row(at_prompt):
    said, advices = ASKED + FIXED, []
    for number, rejection in enumerate(REJECTIONS):
        advices.append(at_prompt(said, rejection))
        assert at_prompt(said + user(rejection), rejection) == advices[-1]
        said += user(rejection) + answer(f"Fixed: attempt {number} changes how the tax is added.")
    first, second, third = advices
    assert not any(first)
    assert ("Fix the cart total" in second.to_model, "one small step" in second.to_model) == (True, True)
    assert (second.to_person, "fresh start" in third.to_person, "sdxs brief " in third.to_person) == (
        "",
        True,
        True,
    )
    assert not any(at_prompt(said, "Thanks, that works. Now add a discount field."))
