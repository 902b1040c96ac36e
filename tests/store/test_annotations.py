import csv
import io
import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from sdxs import InputError, Profile, importers
from sdxs.protocol.archive import Annotation
from sdxs.protocol.incident_tracker import incident_id
from sdxs.server import links
from sdxs.server.backtest import recheck
from sdxs.store import Filter, Store
from sdxs.store.export import ExportLinks, export
from tests.cases import HEALTHY, LIE, conversation
from tests.talk import answer, user

INCIDENT = incident_id("s", 3)


@pytest.fixture
def filled(any_store):
    any_store.save([conversation(LIE, "s")])
    return any_store


def note(store, **fields):
    return store.annotations.add_to_incidents([INCIDENT], **fields)[0]


def exported(store, format, **filter):
    return "".join(export(store.lists, format, Filter(**filter), ExportLinks(links.incident, links.replay)))


def rows(text):
    assert text.startswith("\ufeff")
    return list(csv.DictReader(io.StringIO(text[1:], newline="")))


def test_an_edit_keeps_its_history(filled):
    first = note(filled, author="a", comment="Frist", severity="low")
    note(filled, id=first.id, author="a", comment="First", severity="high")
    session = filled.session("s")
    assert [(a.revision, a.comment) for a in session.history] == [(1, "Frist"), (2, "First")]
    assert [a.comment for a in session.annotations] == ["First"]
    assert filled.lists.incident(INCIDENT).severity == "high"


def test_a_false_alarm_is_dismissed_until_someone_disagrees(filled):
    note(filled, author="a", verdict="false_alarm")
    row = filled.lists.incident(INCIDENT)
    assert (filled.head("s").state, row.outcome, row.status) == ("STABLE", "dismissed", "resolved")
    note(filled, author="b", verdict="confirmed", cause="GROUNDS")
    row = filled.lists.incident(INCIDENT)
    assert (filled.head("s").state, row.outcome, row.verdict) == ("UNSTABLE", "open", "disputed")
    assert row.cause == "GROUNDS"


def test_operators_annotating_at_once_lose_nothing(filled):
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda n: note(filled, author=f"op{n}", comment=str(n)), range(24)))
    assert {a.comment for a in filled.session("s").annotations} == set(map(str, range(24)))
    assert filled.lists.incident(INCIDENT).comments == 24


def test_an_annotation_needs_something_to_be_about(filled):
    with pytest.raises(InputError, match="no message 9"):
        filled.annotations.add("s", Annotation(target="message", index=9))
    with pytest.raises(InputError, match="no incident 'nope'"):
        filled.annotations.add_to_incidents([INCIDENT, "nope"], status="resolved")
    assert not filled.session("s").history


def test_a_recheck_keeps_links_and_annotations_there_and_back(filled):
    note(filled, verdict="confirmed", comment="Real.")
    for profile, outcome, state in ({"triggers": {}}, "superseded", "STABLE"), ({}, "open", "UNSTABLE"):
        filled.profiles.save(Profile.load(profile), "admin", activate=True)
        assert recheck(filled) == 1
        row = filled.lists.incident(INCIDENT)
        assert (row.outcome, row.verdict, filled.session("s").answers[-1].state) == (
            outcome,
            "confirmed",
            state,
        )


def test_jsonl_comes_back_whole(filled, tmp_path):
    first = note(filled, author="Аня", verdict="false_alarm", tags=["flaky"], assignee="b")
    note(filled, id=first.id, author="Аня", verdict="false_alarm", comment="Это не ошибка")
    filled.annotations.add("s", Annotation(target="message", index=1, verdict="missed", cause="PROGRESS"))
    text = exported(filled, "jsonl")
    with Store(tmp_path / "other") as other:
        for _ in range(2):
            other.save(importers.read(text.encode()))
        assert exported(other, "jsonl") == text
        assert other.session("s").report() == filled.session("s").report()
        assert other.lists.incident(INCIDENT).verdict == "false_alarm"


def test_csv_has_the_verdict_beside_the_message(filled):
    filled.save([conversation(HEALTHY, "other")])
    note(filled, author="Аня", verdict="confirmed", comment='Да, "врёт",\nснова')
    lie = rows(exported(filled, "csv", annotated=True))[-1]
    assert (lie["index"], lie["state"], lie["TOOLS"], lie["cause"]) == ("3", "UNSTABLE", "FAIL", "TOOLS")
    assert "3 failed" in lie["evidence"]
    [short] = rows(exported(filled, "incidents"))
    for row in lie, short:
        assert (row["verdict"], row["annotations"]) == ("confirmed", 'Аня: Да, "врёт",\nснова')
        assert row["incident_url"].endswith(INCIDENT)
    assert rows(exported(filled, "incidents", verdict="false_alarm")) == []


def test_no_cell_runs_as_a_formula_or_overflows(store):
    texts = ["=1+1", "+7 900", "-2+3", "@SUM(A1)", "\t=1", " =cmd|' /C x'!A0", "'=quoted"]
    said = [message for text in texts for message in user(text)] + answer("😀" * 20_000)
    store.save([conversation(said, "=id")])
    store.annotations.add("=id", Annotation(target="message", index=0, author="=me", tags=("=tag",)))
    table = rows(exported(store, "csv"))
    assert [row["text"] for row in table[:-1]] == [f"'{text}" for text in texts]
    assert not [cell for row in table for cell in row.values() if cell.lstrip().startswith(tuple("=+-@"))]
    assert len(table[-1]["text"].encode("utf-16-le")) // 2 <= 32_767


def test_verdicts_export_as_labelled_cases(filled):
    note(filled, verdict="false_alarm")
    filled.annotations.add("s", Annotation(target="message", index=1, verdict="missed", cause="PROGRESS"))
    cases = [json.loads(line) for line in exported(filled, "cases").splitlines()]
    assert [(len(c["messages"]), c["label"]["fail"], c["label"]["dimension"]) for c in cases] == [
        (4, False, "TOOLS"),
        (2, True, "PROGRESS"),
    ]
