"""Running a fault and its innocent twin."""

from tests.talk import answer, watch


def found(dimension, *parts, level="FAIL", profile=None):
    """The findings of one dimension and level, each checked for verbatim evidence."""
    monitor = watch(*parts, profile=profile)
    findings = []
    for assessment in monitor.answers:
        message = monitor.messages[assessment.index]
        for finding in assessment.findings:
            if finding.dimension == dimension and finding.level == level:
                if finding.span:
                    assert message.text[slice(*finding.span)] == finding.quote
                else:
                    assert any(finding.quote in call.name + call.arguments for call in message.tool_calls)
                if finding.source is not None:
                    assert finding.source_quote in monitor.messages[finding.source].text
                findings.append(finding)
    return findings


def triggers(dimension, *parts, **options):
    return {finding.trigger.value for finding in found(dimension, *parts, **options)}


def ending(last):
    return answer(last) if isinstance(last, str) else last
