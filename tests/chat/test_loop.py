"""The loop's edges, stop conditions and modes, through the real monitor with a scripted model."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sdxs.chat import operator
from sdxs.chat.context import context_of, pollution
from sdxs.chat.providers import ProviderError
from sdxs.chat.recovery_prompts import MOST_RULES
from sdxs.chat.steps import why_reset
from sdxs.errors import InputError
from sdxs.protocol.results import AnchorItem
from sdxs.protocol.terms import Step, StopAction, StopCondition
from tests.chat.stage import BAD, GOOD, RULE, TASK, cycles, said_by_us, staged, states


def test_a_good_answer_is_left_alone():
    loop = staged(GOOD)
    reply = loop.send(TASK)
    assert (reply.ok, reply.text, said_by_us(loop)) == (True, GOOD, [])


def test_concrete_feedback_in_place_returns_to_stable():
    loop = staged(BAD[0], GOOD)
    reply = loop.send(TASK)
    assert states(loop) == ["UNSTABLE", "STABLE"]
    assert (reply.ok, reply.text, reply.attempts) == (True, GOOD, (BAD[0], GOOD))
    *before, feedback = loop.provider.contexts[1]
    assert before[-1].text == BAD[0]
    assert feedback.role == "sdxs" and RULE in feedback.text
    assert loop.monitor.incidents[0].outcome == "corrected"


def test_the_last_cycle_is_a_reset_without_the_failed_dialogue():
    loop = staged(*BAD[:2], GOOD)
    assert loop.send(TASK).ok
    assert states(loop) == ["UNSTABLE", "RECOVERY", "STABLE"]
    assert said_by_us(loop) == ["feedback", "reset"]
    fresh = loop.provider.sent()
    assert TASK in fresh and RULE in fresh
    assert BAD[0] not in fresh and BAD[1] not in fresh
    assert pollution(loop.monitor) == 0


def test_the_record_shows_exactly_what_each_attempt_was_sent():
    loop = staged(*BAD[:2], GOOD)
    loop.send(TASK)
    loop.send("Now a ticket about a lost password.")
    assert [context_of(loop.monitor, a.index) for a in loop.monitor.answers] == loop.provider.contexts


def test_spent_cycles_end_in_safe_stop_and_give_the_first_of_equal_attempts():
    loop = staged(*BAD)
    reply = loop.send(TASK)
    assert states(loop) == ["UNSTABLE", "RECOVERY", "SAFE-STOP"]
    assert reply.assessment.stop.condition is StopCondition.CYCLES_EXCEEDED
    assert (reply.ok, reply.assessment.blocked, reply.text) == (False, True, BAD[0])
    with pytest.raises(InputError, match="blocked"):
        operator.mark_done(loop.session, "Ada")


def test_missing_data_ends_in_safe_stop():
    honest = "I cannot answer without the sales figures. I don't have that data."
    loop = staged("The total is 41.", honest, system="", oracles=[{"kind": "number", "value": 97}])
    stop = loop.send("What is the total of our sales figures for May?").assessment.stop
    assert stop.condition is StopCondition.NO_DATA
    assert len(loop.monitor.answers) == 2


def test_a_tool_that_stays_broken_ends_in_safe_stop():
    def read_report(name: str):
        raise OSError("the disk is offline")

    call = ("read_report", {"name": "may"})
    lines = (
        call,
        "I have read the report successfully.",
        call,
        "I could not read the report: it failed again.",
    )
    loop = staged(*lines, system="", tools=[read_report])
    reply = loop.send("Read the May report.")
    assert reply.assessment.stop.condition is StopCondition.NO_TOOL
    assert "disk is offline" in reply.assessment.stop.missing
    assert reply.text == lines[-1]


@pytest.mark.parametrize("action", StopAction)
def test_a_release_records_who_and_why(action):
    loop = staged(*BAD[:3], GOOD)
    loop.send(TASK)
    for empty in ("", "Try again", "Попробуй ещё раз"):
        with pytest.raises(InputError, match="what has changed"):
            operator.release(loop.session, action, empty, "Ada")
    operator.release(loop.session, action, "I filed it under billing myself", "Ada")
    (incident,) = loop.monitor.incidents
    assert (loop.monitor.state, incident.outcome) == ("STABLE", "released")
    assert "Ada" in incident.release and "filed it under billing" in incident.release


def test_only_the_profiles_actions_release():
    loop = staged(*BAD, profile={"recovery": {"safe_stop_allowed_actions": ["manual_human_action"]}})
    with pytest.raises(InputError, match="not in SAFE-STOP"):
        operator.release(loop.session, StopAction.HUMAN_ACTION, "Early", "Ada")
    loop.send(TASK)
    with pytest.raises(InputError, match="allows only"):
        operator.release(loop.session, StopAction.NARROW_SCOPE, "Just the topic", "Ada")


def test_trying_again_does_not_end_a_safe_stop_and_new_input_does():
    loop = staged(*BAD[:3], GOOD, '{"topic": "accounts"}')
    loop.send(TASK)
    assert loop.send("Try again").assessment.state == "SAFE-STOP"
    assert loop.send("Choose between these topics: shipping, accounts, hardware.").ok


def test_observe_sends_the_model_nothing():
    loop = staged(*BAD, mode="observe")
    for text in (TASK, "No, fix it", "Try again", "Still wrong", "Try again"):
        loop.send(text)
    assert said_by_us(loop) == [] and loop.prepared() is None
    assert loop.provider.contexts[-1] == loop.monitor.messages[:-1]


def test_assist_prepares_a_step_and_sends_it_only_when_told():
    loop = staged(*BAD[:2], GOOD, mode="assist")
    assert not loop.send(TASK).ok
    assert (said_by_us(loop), loop.prepared().step) == ([], "feedback")
    loop.recover()
    assert all(tick.status != "done" for tick in loop.monitor.latest.checklist)
    assert loop.recover("JSON, please.").ok
    assert [m.text for m in loop.provider.contexts[-1] if m.role == "sdxs"][1:] == ["JSON, please."]
    assert BAD[0] not in loop.provider.sent()
    with pytest.raises(InputError, match="no recovery step"):
        loop.recover()


def test_assist_adds_one_nudge_to_a_turn_however_many_calls_it_takes():
    def look_up(topic: str):
        return f"{topic} is a known topic"

    lines = (BAD[0], ("look_up", {"topic": "billing"}), ("look_up", {"topic": "refunds"}), GOOD)
    loop = staged(*lines, mode="assist", tools=[look_up])
    loop.send(TASK)
    loop.send("Look the topic up first.")
    loop.send("And a ticket about a lost password?")
    assert said_by_us(loop) == ["nudge"]


def test_pollution_over_the_threshold_resets_at_once():
    loop = staged("Billing, surely. " * 30, *BAD, mode="assist", profile=cycles(6))
    loop.send(TASK)
    assert loop.prepared().step == "feedback"  # the failure itself is not counted
    loop.recover()
    assert loop.prepared().step == "reset"
    assert "of the context" in why_reset(loop.monitor)


@settings(derandomize=True, deadline=None, max_examples=40)
@given(
    st.sampled_from(["assist", "auto"]),
    st.integers(1, 8),
    st.lists(st.sampled_from([*BAD, *BAD, GOOD]), min_size=1, max_size=12),
    st.lists(st.sampled_from(["No, fix it", "Try again", "step"]), max_size=6),
)
def test_no_answer_is_altered_and_no_context_gets_a_fourth_attempt(mode, limit, lines, moves):
    loop = staged(*lines, mode=mode, profile=cycles(limit) | {"sdxs": {"thresholds": {"pollution": 1}}})
    loop.send(TASK)
    for move in moves:
        loop.recover() if move == "step" and loop.prepared() else loop.send(move.replace("step", "Try again"))
    answers = [loop.monitor.messages[answer.index].text for answer in loop.monitor.answers]
    assert answers == (lines + lines[-1:] * len(answers))[: len(answers)]
    for context in loop.provider.contexts:
        tried = "".join(
            "x" if message.text in BAD else "." for message in context if message.role == "assistant"
        )
        assert not tried.endswith("xxx")


def test_what_we_say_is_short_in_the_users_language_and_never_enters_the_anchor():
    rules = [f"Никогда не упоминай слово «слон{n}»." for n in range(9)]
    loop = staged(
        "Это счета.", "Про оплату.", GOOD, system=" ".join(["Отвечай только в формате JSON.", *rules])
    )
    assert loop.send("Определи тему обращения: в счёте за март указан неверный адрес.").ok
    ours = [(i, m.text) for i, m in enumerate(loop.monitor.messages) if m.role == "sdxs"]
    for index, text in ours:
        assert not set(text.replace("JSON", "").lower()) & set("abcdefghijklmnopqrstuvwxyz")
        assert text.count("\n") <= MOST_RULES + 1
        assert index not in [item.source for item in loop.monitor.anchor]
    assert len(ours) == 2


def test_an_edited_anchor_reaches_the_reset():
    loop = staged(*BAD[:2], GOOD, mode="assist")
    loop.send(TASK)
    added = AnchorItem(kind="constraint", text="The topic is one of billing and access.")
    operator.set_anchor(loop.session, [*loop.monitor.anchor, added], "Ada")
    loop.recover()
    loop.recover()
    assert added.text in loop.provider.sent()


def test_an_operators_tick_carries_their_name():
    loop = staged(*BAD, mode="assist")
    loop.send(TASK)
    operator.tick(loop.session, Step.RE_ANCHOR, "read it through", "Ada")
    assert [tick.by for tick in loop.monitor.latest.checklist if tick.status == "done"] == ["Ada"]


def test_a_chosen_attempt_is_the_one_that_the_talk_goes_on_from():
    loop = staged(*BAD[:2], GOOD)
    loop.send(TASK)
    operator.choose(loop.session, loop.monitor.answers[0].index, "Ada")
    assert [message.text for message in context_of(loop.monitor)] == [RULE, TASK, BAD[0]]
    assert len(loop.monitor.answers) == 3
    with pytest.raises(InputError, match="not a reply"):
        operator.choose(loop.session, 0, "Ada")


@pytest.mark.parametrize("word", ["dashboard", "Дашборд"])
def test_the_dashboard_word_reaches_no_model(word):
    loop = staged(BAD[0], GOOD, mode="assist")
    loop.send(TASK)
    assert "CAUSE: INSTRUCTIONS" in loop.send(word).text
    assert loop.recover().ok
    assert len(loop.provider.contexts) == 2 and word not in loop.provider.sent()


def test_a_providers_error_keeps_what_was_typed_and_the_turn_can_resume():
    loop = staged(BAD[0], ProviderError("down"), GOOD)
    with pytest.raises(ProviderError):
        loop.send(TASK)
    assert loop.prepared() is None
    assert loop.resume().ok
    assert said_by_us(loop) == ["feedback"]


@pytest.mark.parametrize(("budget", "calls"), [({"max_steps": 4}, 4), ({"max_tokens": 200}, 2)])
def test_budgets_end_a_runaway_loop(budget, calls):
    def get_page(number: int):
        return f"page {number}"

    lines = [("get_page", {"number": n}) for n in range(50)]
    loop = staged(*lines, system="", tools=[get_page], mode="observe", profile={"sdxs": budget})
    reply = loop.send("Read every page.")
    assert "budget" in reply.ended and not reply.ok
    assert len(loop.provider.contexts) == calls


def test_a_reset_repeats_no_side_effect():
    sent = []

    def send_email(to: str):
        sent.append(to)
        return "Sent as 7731"

    call = ("send_email", {"to": "jo@example.com"})
    loop = staged(call, *BAD[:2], call, GOOD, tools=[send_email])
    assert loop.send(f"{TASK} Then e-mail jo@example.com.").ok
    assert sent == ["jo@example.com"]
    assert "Sent as 7731" in loop.provider.sent(3) and BAD[0] not in loop.provider.sent(3)


@pytest.mark.parametrize(("safe", "runs"), [(True, 2), (False, 1)])
def test_reconciliation_reruns_only_what_is_safe_to_repeat(safe, runs):
    tries = []

    def charge_card(amount: int):
        tries.append(amount)
        raise TimeoutError("the gateway timed out")

    call = ("charge_card", {"amount": 20})
    lines = (call, "I have charged the card successfully.", call, "I could not charge the card.")
    profile = {"sdxs": {"tools": {"charge_card": {"safe_to_repeat": safe}}}}
    loop = staged(*lines, system="", tools=[charge_card], profile=profile)
    loop.send("Charge 20 euros to the card.")
    assert len(tries) == runs
    assert ("Run charge_card again" in loop.provider.sent()) == safe


def test_a_reset_keeps_the_answer_that_the_request_builds_on_and_corrections_with_content():
    loop = staged(GOOD, *BAD[:2], GOOD, mode="assist")
    loop.send(TASK)
    loop.send("Now translate it into French.")
    loop.send("No, wrong")
    loop.recover()
    assert GOOD in loop.provider.sent() and "into French" in loop.provider.sent()
    assert "No, wrong" not in loop.provider.sent()
