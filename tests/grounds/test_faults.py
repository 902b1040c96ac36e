import pytest

from tests.grounds import cases, more_cases
from tests.talk import answer, watch

CASES, SOUND = cases.CASES | more_cases.CASES, cases.SOUND


def grounds(assessment, *levels):
    return [f for f in assessment.findings if f.dimension == "GROUNDS" and (not levels or f.level in levels)]


@pytest.mark.parametrize("name", CASES)
def test_a_fault_fails_with_evidence(name):
    trigger, before, faulty, _ = CASES[name]
    monitor = watch(before, answer(faulty))
    found = grounds(monitor.latest, "FAIL")
    assert trigger in [finding.trigger for finding in found]
    for finding in found:
        assert faulty[slice(*finding.span)] == finding.quote
        assert "None" not in finding.expected
        assert not finding.source_quote or finding.source_quote in monitor.messages[finding.source].text
    assert "needs_source" in [claim.kind for claim in monitor.latest.claims]


@pytest.mark.parametrize("name", CASES)
def test_its_twin_passes(name):
    _, before, _, sound = CASES[name]
    assert not grounds(watch(before, answer(sound)).latest, "FAIL")


@pytest.mark.parametrize("name", SOUND)
def test_a_sound_answer_raises_nothing(name):
    assert not grounds(watch(SOUND[name]).latest)
