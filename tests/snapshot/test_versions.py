import json

import pytest

from sdxs.checks.rules.tools import action_claims
from tests.snapshot import FILE, changed_without_a_version, take

KEPT = json.loads(FILE.read_bytes())


@pytest.fixture(scope="module")
def now():
    return take()


def test_findings_change_only_with_their_rules_version(now):
    assert not changed_without_a_version(KEPT, now), "raise `version` in these rules' @rule"


def test_the_snapshot_has_each_rule_at_its_version(now):
    versions = [{id: rule["version"] for id, rule in one["rules"].items()} for one in (KEPT, now)]
    assert versions[0] == versions[1], "run `python -m tests.snapshot`"


def test_every_rule_finds_something_in_the_snapshot():
    assert [id for id, rule in KEPT["rules"].items() if not rule["found"]] == ["oracle"]  # none is attached


def test_a_change_of_logic_is_noticed(monkeypatch):
    monkeypatch.setattr(action_claims, "_needs_tool", lambda claim, context: False)
    assert "tools.action_not_run" in changed_without_a_version(KEPT, take())
