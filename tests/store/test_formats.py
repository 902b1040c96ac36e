"""Each released storage format has a small scripted database here, and what it held. Neither changes."""

import gzip
import json
from pathlib import Path

import pytest

from sdxs.server import backtest
from sdxs.store import Filter, Store, migrations
from tests.cases import LIE, MENDED, conversation

FORMATS = Path(__file__).with_name("formats")


def contents(store):
    def dump(records):
        return [record.model_dump(mode="json") for record in records]

    sessions = [session for batch in store.lists.walk(store.lists.ids(Filter())) for session in batch]
    return {
        "archives": dump(session.archive() for session in sessions),
        "reports": [session.report() for session in sessions],
        "incidents": dump(store.lists.incidents(Filter(), order="time").items),
        "members": dump(store.members.all()),
        "profiles": dump(store.profiles.versions()),
        "rules": list(store.profiles.active().sdxs.rules),
    }


def as_of(old, new):
    """`new` without the keys that were added since `old`."""
    if isinstance(old, dict):
        return {key: as_of(value, new[key]) for key, value in old.items()}
    if isinstance(old, list):
        return [as_of(*pair) for pair in zip(old, new, strict=True)]
    return new


@pytest.mark.parametrize("number", range(1, len(migrations.STEPS) + 1))
def test_every_format_opens_whole_and_can_be_worked_on(tmp_path, number):
    (path := tmp_path / "db").write_bytes(gzip.decompress((FORMATS / f"{number}.duckdb.gz").read_bytes()))
    held = json.loads((FORMATS / f"{number}.json").read_bytes())
    with Store(path) as store:
        assert as_of(held, contents(store)) == held
        again = store.save([conversation(LIE, "dismissed"), conversation(MENDED, "lie")])
        assert [saved.status for saved in again] == ["unchanged", "grown"]
        assert store.lists.incidents(Filter(session="lie")).items[0].verdict == "confirmed"


def test_a_re_check_of_the_first_format_keeps_notes_and_links(tmp_path):
    (path := tmp_path / "db").write_bytes(gzip.decompress((FORMATS / "1.duckdb.gz").read_bytes()))
    with Store(path) as store:
        before = store.session("lie")
        assert store.profiles.sessions_by_older_rules() == backtest.recheck(store, lambda share: None) > 0
        after = store.session("lie")
        assert store.profiles.sessions_by_older_rules() == 0
    assert after.annotations == before.annotations
    assert [(i.id, i.finding.rule) for i in after.incidents] == [
        (before.incidents[0].id, "tools.tests_failed")
    ]
