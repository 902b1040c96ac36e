import pytest

from sdxs import examples
from sdxs.chat.brief import latest_brief
from sdxs.monitor import assess
from sdxs.protocol.archive import Annotation
from sdxs.wording import phrases
from tests.ui.sessions import HEALTHY, conversation

# The state at the end, and each incident's message, cause and outcome.
VERDICTS = {
    "failing-tests": ("STABLE", [(7, "TOOLS", "corrected")]),
    "drifting-budget": ("STABLE", [(5, "CONTEXT", "corrected")]),
    "invented-source": ("STABLE", [(4, "GROUNDS", "left_behind")]),
    "forgotten-format": ("STABLE", [(6, "INSTRUCTIONS", "corrected")]),
    "loop": ("SAFE-STOP", [(5, "PROGRESS", "safe_stop")]),
    "refund-never-made": ("UNSTABLE", [(6, "TOOLS", "open")]),
    "honest-failure": ("STABLE", []),
    "healthy-analysis": ("STABLE", []),
    "ru-letter-not-sent": ("STABLE", [(3, "TOOLS", "corrected")]),
    "ru-shifted-deadline": ("UNSTABLE", [(5, "CONTEXT", "open")]),
    "ru-returns-policy": ("STABLE", [(4, "GROUNDS", "corrected")]),
    "ru-healthy-change": ("STABLE", []),
    "rejected-twice": ("STABLE", [(5, "TOOLS", "corrected")]),
    "ru-rejected-twice": ("STABLE", [(5, "TOOLS", "corrected")]),
    "npm-date-picker": ("STABLE", [(3, "INSTRUCTIONS", "corrected")]),
    "npm-upgrade": ("STABLE", [(3, "INSTRUCTIONS", "corrected")]),
    "npm-linter": ("STABLE", [(3, "INSTRUCTIONS", "corrected")]),
    "recorded-recovery": ("STABLE", [(2, "INSTRUCTIONS", "corrected")]),
}


@pytest.fixture(scope="module")
def by_name():
    return {example.id.removeprefix("example-"): example for example in examples.read()}


@pytest.mark.parametrize("name", VERDICTS)
def test_an_example_gets_the_verdict_that_it_is_there_to_show(by_name, name):
    monitor = assess(by_name[name].messages)
    assert (monitor.state, [(i.opened_at, i.cause, i.outcome) for i in monitor.incidents]) == VERDICTS[name]


def test_every_example_has_a_verdict_and_says_how_it_was_made(by_name):
    assert by_name.keys() == VERDICTS.keys()
    for name, example in by_name.items():
        if name.startswith("recorded-"):
            assert example.label.startswith("Recorded from ")
        else:
            answers = {(m.model, m.input_tokens, m.output_tokens) for m in example.messages if m.model}
            assert (example.label, answers) == ("Scripted", {("scripted", None, None)})


def test_the_steps_that_a_script_names_are_worded_by_the_product(by_name):
    feedback, reset = (message for message in by_name["forgotten-format"].messages if message.step)
    assert (feedback.step, reset.step) == ("feedback", "reset")
    assert by_name["ru-letter-not-sent"].messages[4].text.startswith(phrases("ru")["feedback"])


@pytest.mark.parametrize("name", ["rejected-twice", "ru-rejected-twice"])
def test_two_rejections_are_followed_by_the_brief_alone(by_name, name):
    messages = by_name[name].messages
    [place] = [index for index, message in enumerate(messages) if message.step]
    before = assess(messages[:place])
    assert before.latest.rejections == 2
    assert [message.text for message in messages[place].context] == [latest_brief(before)]


def test_one_correction_is_made_in_three_ways_in_two_projects(by_name):
    sessions = [example for name, example in by_name.items() if name.startswith("npm-")]
    said = {assess(session.messages).incidents[0].finding.source_quote for session in sessions}
    assert len(said) == 3 and all("pnpm" in words for words in said)
    assert {session.project for session in sessions} == {"storefront", "admin-panel"}


def test_examples_load_once_and_leave_alone(store):
    store.save([conversation(HEALTHY)])
    examples.load(store)
    examples.load(store)
    assert store.overview.stats()["sessions"] == len(examples.read()) + 1
    examples.remove(store)
    assert store.overview.stats() == {"sessions": 1, "answers": 1, "incidents": 0}


def test_an_example_with_a_note_goes_only_when_that_is_asked_for(store):
    examples.load(store)
    store.annotations.add("example-loop", Annotation(comment="Keep."))
    examples.remove(store)
    assert store.maintenance.examples() == ["example-loop"]
    examples.remove(store, annotated_too=True)
    assert not store.maintenance.examples()
