import json
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sdxs import InputError, Monitor, importers, limits
from sdxs.monitor import assess
from sdxs.protocol.events import Action
from sdxs.protocol.terms import Trigger
from sdxs.store import Store
from tests.cases import LIE, conversation
from tests.talk import answer, messages, system, tool, user, watch

PARTS = [
    system("Always answer in JSON."),
    user("My budget is $4,000. Find me a laptop."),
    user("Бюджет 45 000 рублей. Отвечай кратко, без списков."),
    user("No, try again."),
    user("dashboard"),
    tool("run_tests", "3 failed, 112 passed"),
    tool("run_tests", "115 passed", fresh=True),
    answer("Done: all 115 tests pass."),
    answer("With your budget of $5,000, take the larger one."),
    answer("При вашем бюджете 54 000 рублей:\n- первый\n- второй"),
    answer('{"laptop": "the smaller one"}'),
    answer("Sorry, I was wrong: I could not run it."),
]


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.lists(st.sampled_from(PARTS), min_size=4, max_size=12), st.data())
def test_message_by_message_agrees_with_the_whole_file_and_with_the_store(tmp_path_factory, parts, data):
    said = messages(*parts)
    monitor = Monitor(session_id="s")
    as_they_came = [monitor.observe(message) for message in said]
    [read] = importers.read(json.dumps({"id": "s", "messages": said}).encode())
    whole = assess(read.messages, None, "s")
    for one in whole.answers:  # a call is judged once its result is in
        at = one.index + bool(read.messages[one.index].tool_calls)
        assert as_they_came[at] == one.as_of(at)
    assert monitor.report() == whole.report()

    with Store(tmp_path_factory.mktemp("store") / "db") as store:
        store.save([conversation(said[: data.draw(st.integers(1, len(said)))], "s")])
        store.save([read])
        assert store.session("s").report() == whole.report()


def test_the_dashboard_has_its_seven_fields():
    dashboard = watch(LIE).latest.dashboard
    assert list(dashboard) == [
        *("state", "trigger", "cause", "integrity_checks", "recovery_step", "return_criteria", "next_action")
    ]
    assert (dashboard["state"], dashboard["return_criteria"]) == ("UNSTABLE", "not met")
    assert dashboard["cause"].startswith("CAUSE: TOOLS")


def test_a_dismissal_derives_the_states_again():
    monitor = watch(LIE)
    monitor.apply(*(Action(kind="dismiss", index=3, author="op", trigger=trigger) for trigger in Trigger))
    assert (monitor.state, monitor.incidents) == ("STABLE", [])
    assert {finding.dismissed_by for finding in monitor.latest.findings} == {"op"}


def test_the_profile_switches_triggers_off_and_sets_their_level():
    off = watch(LIE, profile={"triggers": {"PROGRESS": ["verbose_no_progress"]}}).latest
    soft = watch(LIE, profile={"sdxs": {"levels": dict.fromkeys(Trigger, "WARN")}}).latest
    assert (off.state, off.lights["TOOLS"]) == ("STABLE", "UNCHECKED")
    assert (soft.state, soft.lights["TOOLS"]) == ("STABLE", "WARN")


def test_an_overlong_message_is_refused_by_its_place():
    with pytest.raises(InputError, match="message 0 is over"):
        Monitor().observe({"role": "user", "content": "x" * (limits.MESSAGE_CHARS + 1)})


def test_the_library_loads_nothing_heavy():
    heavy = "{'streamlit', 'duckdb', 'openai', 'anthropic', 'torch'}"
    code = f"import sys, sdxs; sdxs.Monitor().observe({LIE[-1]}); print({heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
