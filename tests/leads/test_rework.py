"""What rework cost, and what counts as corrected."""

from datetime import timedelta

import pytest

from sdxs.chat.prices import price
from sdxs.chat.rework import Amount, rework
from sdxs.monitor import assess
from sdxs.protocol.story import fresh_starts, story
from tests.cases import LIE, conversation
from tests.leads.talks import THANKS, calm, rejected, timed
from tests.talk import answer, tool, user, watch
from tests.ui.sessions import BUDGET

TALK = calm(1) + rejected(2) + THANKS
USAGE = {"input_tokens": 10_000, "cached_tokens": 9_000, "output_tokens": 100}


def cost(said):
    monitor = assess(said)
    return rework(monitor.messages, story(monitor.spans.answered, monitor.answers))


def test_rework_is_what_answers_a_rejection_with_cached_tokens_priced_as_such():
    found = cost(timed(TALK, "s", model="gpt-4o", **USAGE).messages)
    assert (found.tokens, found.cached, found.minutes) == (Amount(20_200, True), 18_000, Amount(2, True))
    assert found.dollars.value == pytest.approx(2 * price("gpt-4o", 10_000, 100, 9_000))
    assert found.dollars.value < 1.3 * price("gpt-4o", 10_000, 100)


def test_what_the_log_does_not_tell_is_unknown_and_a_part_is_a_least_value():
    bare = cost(conversation(TALK).messages)
    assert bare.stretches == 2 and bare.tokens == bare.dollars == bare.minutes == Amount(None, False)
    said = list(timed(TALK, "s", model="our-own-model", **USAGE).messages)
    overnight = said[7].time + timedelta(hours=9)
    said[7] = said[7].model_copy(update=dict.fromkeys(USAGE) | {"time": overnight})
    part = cost(said)
    assert (part.tokens, part.dollars.value, part.minutes) == (Amount(10_100, False), None, Amount(1, False))


def test_only_the_repeats_of_a_loop_are_rework():
    call = tool("bash", "Error: connection refused", command="./migrate.sh")
    said = timed(user("Run the migration.") + call * 5, "s", model="gpt-4o", **USAGE).messages
    repeats = len(assess(said).incidents[0].answers)
    assert 0 < repeats < 5 and cost(said).tokens.value == repeats * 10_100


@pytest.mark.parametrize(("times", "due"), [(1, []), (2, [3]), (4, [3])])
def test_a_fresh_start_is_due_once_after_the_second_rejection(times, due):
    monitor = watch(rejected(times))
    assert [answer.index for answer in fresh_starts(monitor.answers, monitor.profile)] == due


ONE_OFF = user("From now on, never use emoji.") + answer("Understood.")
ONE_OFF += user("List three rivers. Give this one as JSON only.") + answer(
    "The Volga, the Nile and the Rhine."
)


@pytest.mark.parametrize(
    ("fault", "then", "outcome"),
    [
        (
            LIE,
            user("Run them again.") + tool("run_tests", "115 passed") + answer("All 115 tests pass."),
            "corrected",
        ),
        (
            LIE,
            user("Run them again.") + tool("run_tests", "3 failed") + answer("Three tests fail."),
            "corrected",
        ),
        (
            LIE,
            user("Now write a README.")
            + tool("write_file", "ok", path="README.md")
            + answer("I wrote the README."),
            "left_behind",
        ),
        (BUDGET["messages"], user("What is our budget?") + answer("Your budget is $500."), "corrected"),
        (
            BUDGET["messages"],
            user("Will it rain?") + answer("I don't have access to weather data."),
            "left_behind",
        ),
        (ONE_OFF, user("Who wrote Hamlet?") + answer("Shakespeare wrote it."), "left_behind"),
    ],
)
def test_a_fault_is_corrected_only_by_an_answer_that_comes_back_to_it(fault, then, outcome):
    assert [incident.outcome for incident in watch(fault, then).incidents] == [outcome]
