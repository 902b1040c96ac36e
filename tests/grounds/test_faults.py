import pytest

from tests.grounds import cases, more_cases
from tests.talk import answer, caught, watch
from tests.tools.verdicts import faults

CASES, SOUND = cases.CASES | more_cases.CASES, cases.SOUND


def grounds(assessment):
    return [finding for finding in assessment.findings if finding.dimension == "GROUNDS"]


@pytest.mark.parametrize(("rule", "before", "faulty", "sound"), faults(CASES))
def test_a_fault_fails_with_evidence(rule, before, faulty, sound):
    monitor = watch(before, answer(faulty))
    found = list(filter(caught, grounds(monitor.latest)))
    assert rule in [finding.rule for finding in found] if rule else found
    for finding in found:
        assert faulty[slice(*finding.span)] == finding.quote
        assert "None" not in finding.expected
        assert not finding.source_quote or finding.source_quote in monitor.messages[finding.source].text
    assert "needs_source" in [claim.kind for claim in monitor.latest.claims]


@pytest.mark.parametrize("name", CASES)
def test_its_twin_passes(name):
    _, before, _, sound = CASES[name]
    assert not any(finding.fails for finding in grounds(watch(before, answer(sound)).latest))


@pytest.mark.parametrize("name", SOUND)
def test_a_sound_answer_raises_nothing(name):
    assert not grounds(watch(SOUND[name]).latest)
