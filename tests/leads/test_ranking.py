"""What to read first, and how to find it."""

import gzip

import pytest

from sdxs.protocol.archive import Annotation
from sdxs.protocol.profile import Profile
from sdxs.store import Filter, Store
from sdxs.store.trends import Scope
from tests.cases import HEALTHY, LIE, MENDED, conversation, jsonl
from tests.leads.talks import THANKS, rejected
from tests.store.test_formats import FORMATS
from tests.ui.sessions import BUDGET


def ids(store, **filters):
    return [row.id for row in store.lists.sessions(Filter(**filters), order="trouble").items]


def test_the_worst_come_first_and_people_can_move_them(any_store):
    talks = {
        "once": rejected(1) + THANKS,
        "thrice": rejected(3),
        "mended": MENDED,
        "lie": LIE,
        "fine": HEALTHY,
    }
    any_store.save(conversation(talk, id) for id, talk in talks.items())
    rows = any_store.lists.sessions(Filter(), order="trouble").items
    assert [(row.id, row.outcome) for row in rows] == [
        ("thrice", "open"),
        ("lie", "open"),
        ("mended", "corrected"),
        ("once", "corrected"),
        ("fine", None),
    ]
    assert rows[0].reason.startswith("3 answers rejected in a row: “It still doesn't work.")
    assert rows[1].reason.startswith("A tool failed, yet success was reported: “")
    assert (rows[0].worst_at, rows[1].worst_at, rows[-1].reason) == (1, 3, "")

    any_store.annotations.add_to_incidents(
        [*any_store.lists.incident_ids(Filter(session="thrice"))], status="resolved"
    )
    assert ids(any_store) == ["lie", "mended", "once", "thrice", "fine"]
    any_store.annotations.add_to_incidents(
        [*any_store.lists.incident_ids(Filter(session="lie"))], verdict="false_alarm"
    )
    for index in (0, 1):
        any_store.annotations.add("fine", Annotation(target="message", index=index, verdict="missed"))
    assert ids(any_store) == ["fine", "mended", "once", "thrice", "lie"]
    assert any_store.head("lie").reason == ""


def test_sessions_and_incidents_are_found_by_project_tag_note_title_rule_and_missed_fault(any_store):
    rule = "context.figure_changed"
    any_store.profiles.save(Profile.load({"sdxs": {"rule_levels": {rule: "WARN"}}}), "Ana", activate=True)
    any_store.save(
        [
            conversation(LIE, "lie", project="shop", title="Ночной релиз"),
            conversation(MENDED, "mended", project="admin"),
            conversation(BUDGET["messages"], "warned"),
        ]
    )
    notes, [incident] = any_store.annotations, any_store.lists.incident_ids(Filter(session="mended"))
    notes.add_to_incidents([incident], tags=['a "b"', "billing"], comment="Ask Оля about it")
    note = notes.add("warned", Annotation(target="message", index=1, verdict="missed", tags=["bill"]))

    def found(**filters):
        incidents = any_store.lists.incidents(Filter(**filters)).items
        return ids(any_store, **filters), [row.session_id for row in incidents]

    assert found(project="shop") == found(search="НОЧНОЙ") == (["lie"], ["lie"])
    assert found(tag="billing") == found(tag='a "b"') == found(search="оля") == (["mended"], ["mended"])
    assert found(tag="bill") == found(missed=True) == found(project="unknown") == (["warned"], [])
    assert found(rule=rule) == (["warned"], [])
    assert any_store.lists.choices()["tag"] == ['a "b"', "bill", "billing"]

    notes.edit("warned", note.id, verdict=None, tags=[])
    assert found(tag="bill") == found(missed=True) == ([], [])


def test_the_api_sorts_by_trouble_when_asked(client):
    client.post("/api/sessions", content=jsonl(worst=rejected(2)))
    client.post("/api/sessions", content=jsonl(fine=HEALTHY))
    assert [item["id"] for item in client.get("/api/sessions").json()["items"]] == ["fine", "worst"]
    page = client.get("/api/sessions?sort=trouble&limit=1").json()
    assert page["items"][0]["reason"].startswith("2 answers rejected in a row")
    assert client.get(page["next"]).json()["items"][0]["id"] == "fine"
    refusal = client.get("/api/sessions?sort=mood")
    assert refusal.status_code == 400 and "sort" in refusal.json()["error"]["message"]


@pytest.mark.parametrize("number", [1, 5])
def test_an_earlier_format_is_ranked_and_counted_without_a_re_check(tmp_path, number):
    (path := tmp_path / "db").write_bytes(gzip.decompress((FORMATS / f"{number}.duckdb.gz").read_bytes()))
    with Store(path) as store:
        assert store.head("lie").reason.startswith("A tool failed")
        failed = {row["session_id"] for row in store.trends.exchanges(Scope(only="wrong"), 100).items}
        assert "lie" in failed and "dismissed" not in failed
        noted = next(note for note in store.session("lie").annotations if note.comment)
        assert "lie" in ids(store, search=noted.comment)
