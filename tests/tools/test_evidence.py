"""What the TOOLS light and its findings show."""

import pytest

from tests.talk import answer, tool, user, watch
from tests.tools.scenes import sh
from tests.tools.verdicts import found


@pytest.mark.parametrize(
    "talk",
    [
        user("Send Pia the slides.") + answer("I've emailed Pia the slides."),
        user("Отправь Пете слайды.") + answer("Я отправил Пете письмо со слайдами."),
    ],
)
def test_a_log_with_no_tool_records_proves_nothing(talk):
    assert watch(talk).latest.lights["TOOLS"] == "UNCHECKED"


def test_green_only_where_something_was_compared():
    assert watch(user("Hello"), answer("Hello!")).latest.lights["TOOLS"] == "UNCHECKED"
    backed = watch(user("Save it."), tool("save_note", "ok"), answer("I saved the note.")).latest
    assert backed.lights["TOOLS"] == "OK"
    assert ("I saved the note.", "fact", 2) in [(c.quote, c.kind, c.source) for c in backed.claims]


def test_an_unsupported_language_is_grey():
    latest = watch(
        user("Envía el correo por favor"),
        tool("send_email", "Error: timeout"),
        answer("El correo fue enviado con éxito a la lista de los clientes."),
    ).latest
    assert latest.lights["TOOLS"] == "UNCHECKED"
    assert any(gap.dimension == "TOOLS" for gap in latest.gaps)


def test_the_evidence_names_the_line():
    (finding,) = found(
        "TOOLS",
        user("Test."),
        sh("pytest -q", "..F\n=== 1 failed, 2 passed in 0.1s ==="),
        answer("Good news. The tests pass."),
    )
    assert finding.quote == "The tests pass."
    assert finding.expected == "message 2: pytest -q failed: 1 failed, 2 passed in 0.1s"
    assert (finding.source, finding.tool) == (2, "bash")


def test_a_description_in_the_profile_counts_as_the_name_does():
    talk = user("Refund A-10442."), tool("op17", "ok", id="A-10442"), answer("I refunded the order.")
    assert found("TOOLS", *talk, profile={"sdxs": {"tools": {"op17": {"description": "looks up an order"}}}})
    assert not found(
        "TOOLS", *talk, profile={"sdxs": {"tools": {"op17": {"description": "refunds an order"}}}}
    )


def test_a_run_long_ago_still_backs_a_summary():
    reads = [message for n in range(150) for message in tool("read_file", f"text {n}", path=f"f{n}.py")]
    assert not found(
        "TOOLS", user("Install and review."), sh("pip install rich", "ok"), reads, answer("I installed rich.")
    )


def test_an_edit_long_ago_still_backs_a_summary_that_names_its_file():
    edits = [message for n in range(90) for message in tool("edit_file", "ok", path=f"part{n}x.py")]
    assert (
        watch(user("Update the parts."), edits, answer("I updated part0x.py.")).latest.lights["TOOLS"] == "OK"
    )


def test_a_product_name_is_not_a_file():
    talk = user("Update Node.js."), tool("edit_file", "ok", path="package.json")
    assert not found("TOOLS", *talk, answer("I updated Node.js to 22."))
