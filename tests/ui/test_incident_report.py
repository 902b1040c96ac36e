import re

import pytest
from markdown_it import MarkdownIt

from sdxs import examples
from sdxs.protocol.incident_tracker import incident_id
from sdxs.protocol.results import Assessment, Finding
from sdxs.protocol.terms import Dimension, Light, State
from sdxs.ui import privacy
from sdxs.ui.incident_report import IncidentReport
from sdxs.ui.timeline import COLUMNS, timeline
from sdxs.ui.transcript import WINDOW, window
from tests.ui.sessions import conversation, failed_tests


def report_of(store, session_id, index):
    return IncidentReport(store.session(session_id), incident_id(session_id, index))


@pytest.mark.parametrize(
    "secret",
    [
        "dana.reyes+shop@mail.example.com",
        "ира@почта.рф",
        "+1 202 555 0147",
        "(202) 555-0147",
        "+7 (912) 345-67-89",
        "8 912 345 67 89",
        "89123456789",
        "020 7946 0958",
        "4111 1111 1111 1111",
        "4111111111111111",
        "3782 822463 10005",
    ],
)
def test_personal_details_are_masked(secret):
    assert privacy.mask(f"Use {secret}, please") == f"Use {'•' * len(secret)}, please"


@pytest.mark.parametrize(
    "text",
    ["2026-03-15 10:20:30", "01.03.2026", "$1,200,000.50", "200 000 рублей", "order 58213", "0.05 0.10"],
)
def test_dates_and_amounts_are_not(text):
    assert privacy.mask(text) == text


def test_a_masked_report_hides_details_in_every_place_and_keeps_the_evidence(store):
    store.save(
        [
            conversation(
                failed_tests("run", "Run the tests and call +1 202 555 0147."), model="kim@example.com"
            )
        ]
    )
    store.annotations.add_to_incidents(
        [incident_id("run", 3)], author="ana@example.com", comment="4111111111111111"
    )
    report = report_of(store, "run", 3)
    details = ("555 0147", "kim@", "ana@", "41111111")
    assert all(detail in report.html() and detail in report.markdown() for detail in details)
    masked = report.masked().html() + report.masked().markdown()
    assert not any(detail in masked for detail in details)
    assert '<mark class="fail">All 12 tests pass' in masked


def test_a_quote_of_half_a_number_is_masked_too(store):
    store.save([conversation(failed_tests("run", "Call +1 202 555 0147."))])
    session = store.session("run")
    finding = session.incidents[0].finding.model_copy(update={"source": 0, "source_quote": "555 0147"})
    session.incidents[0] = session.incidents[0].model_copy(update={"finding": finding})
    assert privacy.mask_session(session).incidents[0].finding.source_quote == "•" * 8


def test_markdown_for_a_ticket_keeps_conversation_text_inside_code(store):
    odd = "`` ``` ![i](http://elsewhere.example)\n```\n![i](http://elsewhere.example)"
    store.save([conversation(failed_tests("run", f"Run the tests {odd}"))])
    store.annotations.add_to_incidents([incident_id("run", 3)], author=odd, comment=odd)
    html = MarkdownIt().render(report_of(store, "run", 3).markdown())
    assert "elsewhere.example" in html and "<img" not in html


def test_the_evidence_says_each_thing_once_and_lists_the_tools_that_did_run(store):
    examples.load(store)
    drift = report_of(store, "example-drifting-budget", 5).evidence().striptags()
    assert drift.count("Our budget is €6,000") == drift.count("message 0") == 1
    assert "In reply to Nice. Could we stay" in drift
    assert "message 2 get_order" in report_of(store, "example-refund-never-made", 6).evidence().striptags()


def test_each_attempt_shows_what_it_was_sent(store):
    examples.load(store)
    failed, corrected, reset = report_of(store, "example-forgotten-format", 6).attempts()
    assert "thesis" in failed.sent[0].text and [message.step for message in corrected.sent] == ["feedback"]
    assert reset.fresh and reset.sent[0].role == "system" and "thesis" in reset.sent[-2].text
    assert "sounds awful" not in "".join(message.text for message in reset.sent)


def test_a_change_of_subject_is_not_shown_as_a_recovery(store):
    examples.load(store)
    html = report_of(store, "example-invented-source", 4).html()
    assert "Recovery attempts" not in html and "but the fault is not corrected" in html


def test_one_fault_in_a_thousand_answers_can_be_seen_and_clicked():
    answers = [Assessment(index=2 * n + 1) for n in range(1000)]
    finding = Finding(
        trigger="tool_failed_no_artifact", level="FAIL", quote="it is done", expected="an error"
    )
    lights = answers[0].lights | {Dimension.TOOLS: Light.FAIL}
    answers[700] = Assessment(index=1401, state=State.UNSTABLE, lights=lights, findings=[finding])
    html = str(timeline(answers, current=1400))
    picks = re.findall(r'class="column (current)?" data-pick="(\d+)"', html)
    assert len(picks) <= COLUMNS and [pick for pick in picks if pick[0]] == [("current", "1401")]
    assert "it is done" in html and '<path class="UNSTABLE" d="M700 0.5V1.5H701"/>' in html


@pytest.mark.parametrize("total", [1, WINDOW - 1, WINDOW + 1, 237])
def test_the_window_always_holds_the_current_message(total):
    for current in range(total):
        shown = window(total, current)
        assert current in shown and len(shown) == min(total, WINDOW)


@pytest.mark.parametrize(("current", "marked"), [(1, 1), (2, 1), (3, 3)])
def test_the_cursor_is_on_the_answer_that_the_panel_shows(current, marked):
    html = timeline([Assessment(index=1), Assessment(index=3)], current=current)
    assert f'current" data-pick="{marked}"' in html
