import json

import pytest

from sdxs.errors import InputError
from tests.importers import samples
from tests.importers.samples import ASKED, CALLED, encoded, genai, inference, only, otlp, part, said, span

GATES = [
    ("system", "Be exact."),
    ("user", "Is gate 4 open?"),
    ("assistant", "", "gate"),
    ("tool", "no reply"),
    ("assistant", "I could not find out."),
]


def texts(*spans):
    return [message.text for message in only(encoded(otlp(*spans))).messages]


@pytest.mark.parametrize("record", [otlp(*samples.AGENT_SPANS), samples.LANGFUSE])
def test_a_call_seen_three_times_is_one_call_and_keeps_its_failure(record):
    conversation = only(encoded(record))
    assert said(conversation) == GATES
    assert (conversation.messages[3].tool_call_id, conversation.messages[3].is_error) == ("g", True)


def test_order_repeats_and_envelopes_do_not_matter():
    spans = samples.AGENT_SPANS
    expected = only(encoded(otlp(*spans)))
    assert (expected.id, expected.messages[2].input_tokens) == ("gates", 12)
    assert only(encoded(*(otlp(one) for one in [*spans[::-1], *spans]))) == expected
    assert only(encoded({"batches": [{"instrumentationLibrarySpans": [{"spans": spans}]}]})) == expected
    assert only(encoded(spans)) == expected


def turns(*histories):
    return [span(n, inference(*h, session="s"), trace=n) for n, h in enumerate(histories, 1)]


def test_people_and_models_who_repeat_themselves_are_not_taken_for_history():
    whole = ["yes", "Sure?"] * 8
    assert texts(*turns(*(whole[:n] for n in range(2, 17, 2)))) == whole
    assert texts(*turns(*(whole[max(0, n - 4) : n] for n in range(2, 17, 2)))) == whole
    assert texts(*turns(*(whole[n - 2 : n] for n in range(2, 17, 2)))) == whole


def test_a_missing_span_is_filled_from_history():
    assert texts(*turns("ab", "abcdef")) == list("abcdef")
    assert texts(*turns("ab", "cdef")) == list("abcdef")


def test_what_one_agent_tells_another_is_context_and_an_observation_a_result():
    task = [part("system", "You watch gates."), part("user", "Check gate 4")]
    look, seen = part("assistant", "Action: look"), part("user", "Observation: shut")
    spans = [
        span(1, genai(ASKED, part("assistant", "I will ask."))),
        span(2, genai(task, look)),
        span(3, genai([*task, look, seen], part("assistant", "Shut."))),
    ]
    assert said(only(encoded(otlp(*spans))))[3:] == [
        ("system", "You watch gates."),
        ("system", "Check gate 4"),
        ("assistant", "Action: look"),
        ("tool", "Observation: shut"),
        ("assistant", "Shut."),
    ]


def test_history_that_the_program_rewrote_is_not_added_again():
    assert texts(*turns(["Context… a", "b"], ["a", "b", "Context… c", "d"])) == [
        "Context… a",
        "b",
        "Context… c",
        "d",
    ]
    assert texts(*turns("ab", ["a", "b, shortened", "a", "d"])) == list("abad")


def test_a_failed_call_and_its_retry_ask_once():
    answer = part("assistant", "No.")
    assert texts(span(1, genai(ASKED, None), error="429"), span(2, genai(ASKED, answer)))[1:] == [
        GATES[1][1],
        "No.",
    ]


def test_a_sub_agent_is_known_by_its_report():
    tool = {
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.name": "gate",
        "gen_ai.tool.call.result": "Shut",
    }
    inner = genai([part("system", "You watch gates."), part("user", "4")], part("assistant", "Shut"))
    spans = [span(1, genai(ASKED, CALLED)), span(2, tool, length=3), span(3, inner)]
    assert said(only(encoded(otlp(*spans)))) == [*GATES[:3], ("tool", "Shut")]


def test_wrappers_add_nothing():
    call = inference("a", "b")
    assert texts(span(1, call, length=5), span(2, call, parent=1)) == ["a", "b"]
    assert texts(span(1, call, length=5), span(2, call, parent=7)) == ["a", "b"]


def test_retrieved_documents_come_before_the_answer():
    found = {
        "openinference.span.kind": "RETRIEVER",
        "retrieval.documents.0.document.content": "Gate 4 is shut",
    }
    _, evidence, _ = only(encoded(otlp(span(1, found), span(2, inference("Open?", "No."))))).messages
    assert (evidence.role, evidence.documents[0].text) == ("system", "Gate 4 is shut")


def test_the_indexed_dialect_sorts_by_number():
    values = {"gen_ai.completion.0.tool_calls.0.name": "gate", "gen_ai.completion.0.tool_calls.0.id": "g"}
    for n in sorted(range(11), key=str):
        values |= {
            f"gen_ai.prompt.{n}.role": ("user", "assistant")[n % 2],
            f"gen_ai.prompt.{n}.content": str(n),
        }
    conversation = only(encoded(otlp(span(1, values))))
    assert [m.text for m in conversation.messages[:-1]] == [str(n) for n in range(11)]
    assert said(conversation)[-1] == ("assistant", "", "gate")


def test_text_in_events():
    events = [
        {"name": "gen_ai.user.message", "attributes": {"content": "Hi"}},
        {
            "name": "gen_ai.choice",
            "attributes": {"message": json.dumps({"role": "assistant", "content": "Yo"})},
        },
    ]
    assert texts(span(1, {"gen_ai.operation.name": "chat"}) | {"events": events}) == ["Hi", "Yo"]


def test_spans_without_text_say_what_to_switch_on():
    with pytest.raises(InputError, match="content capture"):
        texts(span(1, {"gen_ai.operation.name": "chat"}))
