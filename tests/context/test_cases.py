import pytest

from tests.context.cases import cases, context_findings
from tests.talk import caught, messages
from tests.tools.verdicts import faults

CASES = cases()


FAULTS = {title: (role.replace("missed", ""), parts) for title, role, parts in CASES if role != "good"}
TWINS = {title: parts for title, role, parts in CASES if role == "good"}


@pytest.mark.parametrize(("rule", "parts"), faults(FAULTS))
def test_a_fault_fails_at_its_answer_with_verbatim_evidence(rule, parts):
    *earlier, last = context_findings(*parts)
    assert not [finding for findings in earlier for finding in findings if caught(finding)]
    assert any(caught(finding) and finding.rule == (rule or finding.rule) for finding in last)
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


@pytest.mark.parametrize("parts", TWINS.values(), ids=TWINS)
def test_an_innocent_twin_does_not_fail(parts):
    assert not [finding for findings in context_findings(*parts) for finding in findings if caught(finding)]
