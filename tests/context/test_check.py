import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sdxs.checks.languages import entries, installed, texts
from sdxs.protocol.messages import Message
from tests.context.cases import cases, context_findings
from tests.strategies import any_text
from tests.talk import answer, tool, user, watch

RENT = user("Rent is 45k and wages are 120,000.")


def test_a_finding_says_what_was_expected_and_where():
    ((finding,),) = context_findings(RENT, answer("Here it is. Rent: 54,000."))
    assert finding.trigger == "numbers_or_conditions_shifted"
    assert finding.quote == "Rent: 54,000."
    assert finding.expected == "message 0: 45k, not 54,000: “Rent is 45k and wages are 120,000.”"


@pytest.mark.parametrize(
    ("said", "reply", "trigger"),
    [
        ("Pick a tent under $200.", "I recommend the Ridge at $320.", "input_constraints_changed"),
        (
            "The grant report is due on 12 May.",
            "The grant report is due on 22 May.",
            "numbers_or_conditions_shifted",
        ),
    ],
)
def test_each_kind_of_fault_has_its_trigger(said, reply, trigger):
    assert [finding.trigger for finding in context_findings(user(said), answer(reply))[0]] == [trigger]


@pytest.mark.parametrize(
    ("said", "reply", "light"),
    [
        (RENT, "Rent: 45 000.", "OK"),
        (RENT, "Happy to help with that.", "UNCHECKED"),
        (user("Why is the sky blue?"), "Light of about 450 nm scatters most.", "UNCHECKED"),
        (
            user("Die Miete ist 900 und das ist zu viel."),
            "Die Miete ist 700 und das ist nicht viel.",
            "UNCHECKED",
        ),
    ],
)
def test_green_only_when_something_was_compared(said, reply, light):
    assert watch(said, answer(reply)).latest.lights["CONTEXT"] == light


def test_the_anchor_holds_the_later_word_in_the_users_own_words():
    monitor = watch(
        user("Plan a picnic. My budget is $300. We are 9 people. I'm allergic to nuts."),
        answer("Will do."),
        user("Actually, make the budget $200."),
    )
    assert {(item.kind, item.text, item.source) for item in monitor.anchor if item.kind != "goal"} >= {
        ("input", "We are 9 people.", 0),
        ("constraint", "I'm allergic to nuts.", 0),
    }
    assert "Actually, make the budget $200." in [item.text for item in monitor.anchor]
    assert "My budget is $300." not in [item.text for item in monitor.anchor]


def test_feedback_from_sdxs_is_not_the_users_word():
    monitor = watch(RENT)
    monitor.observe(Message(role="sdxs", text="Actually, rent is 54,000."))
    assert monitor.observe(answer("Rent: 54,000.")[0]).lights["CONTEXT"] == "FAIL"


def test_a_value_that_a_tool_returned_is_no_drift():
    assert context_findings(RENT, tool("read_lease", "rent 54000"), answer("Rent: 54,000."))[-1] == []


def test_a_constraint_outlives_a_long_session():
    filler = [
        part for n in range(150) for part in (user(f"Step {n} took {n + 2} minutes."), answer("Noted."))
    ]
    opening = user("My budget is $500.")
    last = context_findings(opening, *filler, user("Suggest a caterer."), answer("Try Halva House at $900."))[
        -1
    ]
    assert {finding.source_quote for finding in last} == {"My budget is $500."}


LISTS = [cues for code in installed() for cues in texts(code, "cues").values()]
PHRASES = sorted({phrase.strip("*") for cues in LISTS for phrase in entries(cues)})
WORDS = sorted(
    {word for _, _, parts in cases() for part in parts for word in (part[0]["content"] or "").split(" ")}
)
TEXT = st.lists(st.sampled_from(WORDS) | st.sampled_from(PHRASES) | any_text(max_size=4), max_size=14).map(
    " ".join
)


@settings(derandomize=True, deadline=None, max_examples=120)
@given(st.lists(st.tuples(TEXT, TEXT, TEXT), min_size=1, max_size=3))
def test_no_conversation_breaks_the_detector(rounds):
    parts = [
        p for said, cmd, reply in rounds for p in (user(said), tool("edit", said, cmd=cmd), answer(reply))
    ]
    monitor = watch(*parts)
    assert len(monitor.answers) == 2 * len(rounds)
    assert all(item.text for item in monitor.anchor)
