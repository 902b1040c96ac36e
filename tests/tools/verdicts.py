"""Running a fault and its innocent twin."""

import pytest

from tests.talk import answer, caught, watch


def found(dimension, *parts, profile=None):
    """The findings that are caught in one dimension, each checked for verbatim evidence."""
    monitor = watch(*parts, profile=profile)
    findings = []
    for assessment in monitor.answers:
        message = monitor.messages[assessment.index]
        for finding in assessment.findings:
            if finding.dimension == dimension and caught(finding):
                if finding.span:
                    assert message.text[slice(*finding.span)] == finding.quote
                else:
                    assert any(finding.quote in call.name + call.arguments for call in message.tool_calls)
                if finding.source is not None:
                    assert finding.source_quote in monitor.messages[finding.source].text
                findings.append(finding)
    return findings


def rules(dimension, *parts, **options):
    return {finding.rule for finding in found(dimension, *parts, **options)}


def faults(cases):
    """A parameter for each case. One that names no rule is a known miss, and is expected to fail."""
    missed = pytest.mark.xfail(reason="a known miss")
    return [pytest.param(*case, id=name, marks=() if case[0] else missed) for name, case in cases.items()]


def is_caught_by(rule, found_by):
    return found_by == {rule} if rule else bool(found_by)


def ending(last):
    return answer(last) if isinstance(last, str) else last
