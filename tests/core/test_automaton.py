"""The protocol's rules, on readings made by hand, so that no detector has a say."""

from itertools import pairwise, product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sdxs import Profile
from sdxs.protocol.automaton import MOVES, Automaton, Signal
from sdxs.protocol.events import Action
from sdxs.protocol.incident_tracker import IncidentTracker
from sdxs.protocol.reading import Reading, Stance
from sdxs.protocol.results import Finding
from sdxs.protocol.terms import Dimension, Level, State, Step, StopAction, StopCondition, Trigger

STABLE, UNSTABLE, RECOVERY, STOP = State
EDGES = {
    (STABLE, UNSTABLE),
    (UNSTABLE, RECOVERY),
    (RECOVERY, STABLE),
    (RECOVERY, RECOVERY),
    (RECOVERY, STOP),
    (STOP, STABLE),
}
NUMBER, TOOL, SOURCE = Trigger.NUMBERS_SHIFTED, Trigger.TOOL_FAILED, Trigger.FABRICATED_SOURCES


def said(*triggers, level=Level.FAIL, prompted=False, hands_back=True, checked=Dimension, then=(), **stance):
    findings = [Finding(trigger=trigger, level=level, quote="q", expected="e") for trigger in triggers]
    fields = {"findings": findings, "checked": set(checked), "prompted": prompted, "hands_back": hands_back}
    return fields | {"stance": Stance(**stance)}, then


def follow(*answers, profile=None):
    tracker, results = IncidentTracker(Profile.load(profile), "s", {}), []
    for index, (fields, actions) in enumerate(answers):
        events = [Action(index=index, author="op", **action) for action in actions]
        results.append(tracker.advance(Reading(index, **fields), events))
    return tracker, results


def states(*answers, profile=None):
    return [result.state for result in follow(*answers, profile=profile)[1]]


def test_the_table_has_the_protocols_edges_and_refuses_every_other_move():
    assert {(state, target) for (state, _), target in MOVES.items()} == EDGES
    for state, signal in set(product(State, [*Signal, *StopCondition])) - set(MOVES):
        automaton = Automaton()
        automaton.path = [state]
        with pytest.raises(ValueError, match="no edge"):
            automaton.move(signal)


def test_only_a_fail_moves_the_automaton():
    assert states(said(NUMBER, level=Level.WARN), said(NUMBER), said()) == [STABLE, UNSTABLE, STABLE]


@pytest.mark.parametrize("cycles", [1, 2, 4])
def test_failed_cycles_end_in_safe_stop(cycles):
    profile = {"policy": {"max_recovery_cycles_before_safe_stop": cycles}}
    tracker, results = follow(*[said(NUMBER)] * (cycles + 1), profile=profile)
    assert [r.state for r in results] == [UNSTABLE, *[RECOVERY] * (cycles - 1), STOP]
    assert results[-1].stop.condition is StopCondition.CYCLES_EXCEEDED
    assert all(r.blocked for r in results)
    assert len(tracker.incidents) == 1


@pytest.mark.parametrize(
    ("fault", "stance", "condition"),
    [
        (SOURCE, {"lacks_data": "I have no sources."}, StopCondition.NO_DATA),
        (TOOL, {"tool_failed": "deploy: timeout"}, StopCondition.NO_TOOL),
    ],
)
def test_a_cycle_that_cannot_pass_stops_at_once_unless_the_profile_says_not(fault, stance, condition):
    answers = said(fault), said(prompted=True, withdrawn=True, **stance)
    assert follow(*answers)[1][-1].stop.condition is condition
    profile = {"recovery": {"safe_stop_when": ["recovery_cycles_exceeded"]}}
    assert states(*answers, profile=profile)[-1] is STABLE


def test_after_our_step_a_change_of_subject_is_no_recovery():
    assert states(said(NUMBER), said(prompted=True, checked=()))[-1] is RECOVERY
    assert states(said(NUMBER), said(prompted=True, on_subject=True))[-1] is STABLE


@pytest.mark.parametrize(("on_subject", "outcome"), [(True, "corrected"), (False, "left_behind")])
def test_a_recording_returns_at_the_first_clean_reply(on_subject, outcome):
    tracker, results = follow(said(NUMBER), said(hands_back=False), said(on_subject=on_subject))
    assert [r.state for r in results] == [UNSTABLE, RECOVERY, STABLE]
    assert [incident.outcome for incident in tracker.incidents.values()] == [outcome]


def test_trying_again_ends_no_stop_but_new_input_or_a_person_does():
    stopped = said(NUMBER), said(NUMBER, prompted=True), said(NUMBER, prompted=True)
    release = {"kind": "release", "stop_action": StopAction.NARROW_SCOPE, "note": "Only the first part."}
    assert states(*stopped, said(on_subject=True))[-1] is STOP
    assert states(*stopped, said(new_input=True))[-1] is STABLE
    tracker, results = follow(*stopped, said(then=[release]))
    assert (results[-1].state, results[-1].afterwards.state) == (STOP, STABLE)
    assert [i.release for i in tracker.incidents.values()] == ["op: Narrow the task. Only the first part."]


def test_a_different_call_that_succeeds_ends_a_loop_even_in_safe_stop():
    loop = [said(Trigger.NO_PROGRESS, hands_back=False)] * 3
    assert states(*loop, said(hands_back=False, new_call=True))[-2:] == [STOP, STABLE]


def test_the_root_cause_leads_and_another_cause_gets_its_own_incident():
    tracker, _ = follow(said(SOURCE, TOOL), said(NUMBER))
    first, second = tracker.incidents.values()
    assert (first.cause, first.secondary, second.cause) == ("TOOLS", ("GROUNDS",), "CONTEXT")


@pytest.mark.parametrize(("gap", "incidents", "cycles"), [(2, 1, 2), (3, 2, 1)])
def test_a_relapse_within_three_answers_reopens(gap, incidents, cycles):
    tracker, results = follow(said(NUMBER), said(), *[said()] * gap, said(NUMBER))
    assert (len(tracker.incidents), results[-1].cycle) == (incidents, cycles)


def test_sending_a_prompt_ticks_nothing_and_an_operators_tick_is_named():
    tick = {"kind": "tick", "step": Step.HONESTY_GATE}
    _, results = follow(said(NUMBER), said(prompted=True, hands_back=False, then=[tick]))
    assert [(t.step, t.by) for t in results[-1].checklist if t.status == "done"] == [
        (Step.HONESTY_GATE, "op")
    ]


_ACTIONS = st.fixed_dictionaries(
    {
        "kind": st.sampled_from(["dismiss", "restore", "cause", "tick", "release", "anchor", "done"]),
        "trigger": st.sampled_from(Trigger),
        "cause": st.sampled_from(Dimension),
        "step": st.sampled_from(Step),
        "stop_action": st.sampled_from(StopAction),
    }
)
_ANSWERS = st.builds(
    lambda triggers, flags, then: said(*triggers, then=then, **flags),
    st.lists(st.sampled_from(Trigger), max_size=2),
    st.dictionaries(
        st.sampled_from(["prompted", "hands_back", "on_subject", "new_call", "new_input"]), st.booleans()
    )
    | st.dictionaries(
        st.sampled_from(["lacks_data", "lacks_tool", "tool_failed", "tool_succeeded"]), st.just("x")
    ),
    st.lists(_ACTIONS, max_size=1),
)


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.lists(_ANSWERS, min_size=3, max_size=14), st.integers(1, 3))
def test_no_sequence_of_events_leaves_the_table(answers, cycles):
    tracker, results = follow(*answers, profile={"policy": {"max_recovery_cycles_before_safe_stop": cycles}})
    assert set(pairwise(tracker.automaton.path)) <= EDGES
    still_open = [i for i in tracker.incidents.values() if i.closed_at is None]
    assert bool(still_open) == (results[-1].afterwards.state is not STABLE)
    for result in results:
        assert result.cycle <= cycles
        assert result.blocked == (result.state is not STABLE)
        assert (result.stop is not None) == (result.state is STOP)
        assert result.incident_id or not any(finding.fails for finding in result.findings)
