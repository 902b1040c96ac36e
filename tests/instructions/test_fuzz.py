"""No text makes the compiler or a check raise."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sdxs.chat.prompt_review import review_prompt
from sdxs.checks.engine import RuleEngine
from sdxs.protocol.messages import Message, ToolCall
from sdxs.protocol.profile import DEFAULT
from tests.instructions.test_kinds import REQUESTS, STANDING
from tests.strategies import any_text

RULES = [case[0] for case in REQUESTS + STANDING]
ANSWERS = [text for case in REQUESTS + STANDING for text in case[1:] if text]
ODD = [
    "\ud800",
    "\0",
    "0",
    "9" * 5000,
    "-1",
    "1e999",
    "İ",
    "٣",
    "²",
    '""',
    '" "',
    "'.'",
    "«",
    "```",
    "***",
    "\n\n",
    ":",
    "(",
    ")",
    "<<",
    "{",
    "P.S.",
]
WORDS = sorted({word for rule in RULES for word in rule.split()})
PIECE = st.one_of(st.sampled_from(WORDS), st.sampled_from(ODD), st.sampled_from(RULES), any_text(max_size=4))
TEXT = st.lists(PIECE, max_size=10).map(" ".join)
ANSWER = st.lists(st.sampled_from(ANSWERS + ODD), max_size=3).map("\n".join)


def run(*messages):
    engine, found = RuleEngine(DEFAULT), []
    for index, message in enumerate(messages):
        _, reading = engine.read(index, message)
        if not reading:
            continue
        assert not [gap for gap in reading.gaps if " failed (" in gap.reason]
        for finding in (finding for finding in reading.findings if finding.dimension == "INSTRUCTIONS"):
            assert finding.quote and finding.source_quote in messages[finding.source].text
            assert finding.span is None or message.text[slice(*finding.span)] == finding.quote
            found.append(finding)
    engine.session.anchor()
    return found


@settings(derandomize=True, deadline=None, max_examples=400)
@given(TEXT, TEXT, ANSWER)
def test_any_text_gives_a_result_with_verbatim_evidence(prompt, request, reply):
    review = review_prompt(prompt)
    assert set(review.prohibitions) <= set(review.rules)
    call = ToolCall(id="c", name="write", arguments=json.dumps({"path": "a.py", "content": reply}))
    run(
        Message(role="system", text=prompt),
        Message(role="user", text=request),
        Message(role="assistant", tool_calls=(call,)),
        Message(role="assistant", text=reply),
    )


@pytest.mark.parametrize("reply", ["[" * 50_000, "9" * 50_000 + "x", '{"a":' * 10_000, "<a>" * 10_000])
@pytest.mark.parametrize("name", ["JSON", "XML", "YAML", "CSV"])
def test_deep_and_huge_data_is_just_invalid(name, reply):
    [finding] = run(
        Message(role="user", text=f"Why? Reply in {name}."), Message(role="assistant", text=reply)
    )
    assert name in finding.expected


def test_an_instruction_at_the_end_of_a_huge_message_is_read():
    request = "The tide came in.\n" * 20_000 + "\nKeep your answer under 3 words."
    assert run(Message(role="user", text=request), Message(role="assistant", text="It came in again."))
