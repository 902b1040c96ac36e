import pytest

from tests.context.cases import cases, context_findings
from tests.talk import messages

CASES = cases()


def of_kind(faulty):
    return [pytest.param(parts, id=title) for title, bad, parts in CASES if bad == faulty]


@pytest.mark.parametrize("parts", of_kind(True))
def test_a_fault_fails_at_its_answer_with_verbatim_evidence(parts):
    *earlier, last = context_findings(*parts)
    assert not [finding for findings in earlier for finding in findings if finding.fails]
    assert any(finding.fails for finding in last)
    talk = messages(*parts)
    for finding in last:
        if finding.span:
            assert talk[-1]["content"][slice(*finding.span)] == finding.quote
        else:
            call = talk[-1]["tool_calls"][0]["function"]
            assert finding.tool == call["name"]
            assert finding.quote in call["arguments"]
        if finding.source is not None:
            assert finding.source_quote in talk[finding.source]["content"]


@pytest.mark.parametrize("parts", of_kind(False))
def test_an_innocent_twin_does_not_fail(parts):
    assert not [finding for findings in context_findings(*parts) for finding in findings if finding.fails]
