"""Each page, run without a browser."""

import json
import re
import threading
from html import unescape

import pytest
from streamlit.testing.v1 import AppTest

from sdxs import examples
from sdxs.protocol.incident_tracker import incident_id
from sdxs.server.access import Member
from sdxs.settings import APP_FOLDER
from sdxs.store import Filter
from sdxs.ui import request
from tests.ui.sessions import BUDGET, HEALTHY, conversation, failed_tests

DRIFT = incident_id("budget", 3)


def _script(path):
    import runpy

    from sdxs.ui import request

    with request.showing_errors():
        runpy.run_path(path)


def opened(page, /, **query):
    app = AppTest.from_function(
        _script, args=(str(APP_FOLDER / "pages" / f"{page}.py"),), default_timeout=120
    )
    app.query_params.update(query)
    return app.run()


def own_html(app):
    assert not app.exception
    return " ".join(json.loads(element.proto.json)["html"] for element in app.get("bidi_component"))


def text(app):
    """What our own HTML on the page says."""
    return " ".join(unescape(re.sub("<[^>]*>", " ", own_html(app))).split())


def named(widgets, label):
    return next(widget for widget in widgets if widget.label == label)


@pytest.fixture
def filled(store):
    store.save(map(conversation, (BUDGET, HEALTHY, failed_tests("a"), failed_tests("b"))))
    return store


@pytest.mark.parametrize("page", ["overview", "incidents", "sessions"])
def test_an_empty_page_offers_the_examples(store, page):
    app = opened(page)
    assert "See where a conversation goes wrong" in text(app)
    assert "Scripted" in text(named(app.button, "Load the examples").click().run())


@pytest.mark.parametrize(("page", "says"), [("incident", "no such incident"), ("replay", "no such session")])
@pytest.mark.parametrize("query", [{}, {"id": "gone"}])
def test_an_unknown_id_gets_a_way_on(store, page, says, query):
    app = opened(page, **query)
    assert says in text(app)
    assert app.button[0].label.startswith("See all")


def test_the_overview_counts_what_is_stored(filled):
    shown = text(opened("overview"))
    assert "STABLE 1 session" in shown and "UNSTABLE 3 sessions" in shown
    assert "3 incidents to review" in shown and "0% of 3 faults corrected" in shown


@pytest.mark.parametrize(
    ("query", "says"),
    [
        ({}, "3 incidents in 2 groups"),
        ({"each": "1"}, "3 incidents ·"),
        ({"cause": "CONTEXT"}, "1 incident ·"),
        ({"like": incident_id("a", 3)}, "2 incidents ·"),
        ({"search": "nowhere"}, "No incident matches"),
        ({"cause": "MOOD", "since": "soon", "page": "99"}, "3 incidents in 2 groups"),
    ],
)
def test_the_url_filters_the_queue(filled, query, says):
    assert says in text(opened("incidents", **query))


def test_a_filter_goes_into_the_url(filled):
    app = named(opened("sessions").text_input, "Search").input("BAND").run()
    assert "1 session ·" in text(app)
    assert "BAND" in app.query_params["search"]


@pytest.mark.parametrize(
    ("query", "state"),
    [
        ({"turn": "0"}, "No answer yet"),
        ({"turn": "2"}, "● STABLE No check failed"),
        ({"find": "hire a band"}, "● STABLE No check failed"),
        ({"turn": "999"}, "▲ UNSTABLE A check has just failed"),
        ({"turn": "x"}, "▲ UNSTABLE A check has just failed"),
    ],
)
def test_replay_shows_the_state_as_it_was_then(filled, query, state):
    panel = text(opened("replay", id="budget", **query)).partition("so a band fits")[2]
    assert state in panel


def test_a_session_without_messages_can_be_replayed(store):
    store.save([conversation({"id": "blank", "messages": []})])
    assert "No answer yet" in text(opened("replay", id="blank"))


def test_a_missed_fault_is_marked_on_its_message_under_the_typed_name(filled):
    app = opened("replay", id="healthy", turn="1")
    app.session_state["annotate"] = True
    named(app.run().text_input, "Your name").input("Ира")
    app.session_state["annotate"] = True
    app.run()
    named(app.selectbox, "Verdict").select("missed")
    named(app.text_input, "Tags").input("tone, ,rude")
    assert "Ира Missed fault tone rude" in text(named(app.button, "Save note").click().run())
    [note] = filled.session("healthy").annotations
    assert (note.target, note.index, note.author, note.verdict) == ("message", 1, "Ира", "missed")


def test_a_refused_note_says_why_and_keeps_what_was_typed(filled):
    app = opened("incident", id=DRIFT)
    app.text_area[0].input("A long thought")
    named(app.text_input, "Tags").input(",".join(map(str, range(60))))
    assert "This was not saved: tags" in text(named(app.button, "Save note").click().run())
    assert app.text_area[0].value == "A long thought"


def test_a_false_alarm_dismisses_the_incident_and_its_page_stays(filled):
    app = named(opened("incident", id=DRIFT).button, "False alarm").click().run()
    assert "Dismissed" in text(app) and "$900" in text(app)
    assert filled.head("budget").state == "STABLE"
    named(app.selectbox, "Status").select("acknowledged").run()
    assert filled.lists.incident(DRIFT).status == "acknowledged"


def test_a_person_ends_a_safe_stop_by_saying_what_changed(store):
    examples.load(store)
    [stopped] = store.lists.incidents(Filter(session="example-loop")).items
    app = named(opened("incident", id=stopped.id).button, "Return to STABLE").click().run()
    assert "Say what has changed" in text(app)
    named(app.text_input, "What has changed?").input("The database is up again")
    assert "Released" in text(named(app.button, "Return to STABLE").click().run())
    assert store.head("example-loop").state == "STABLE"


def test_a_viewer_is_offered_no_change_and_can_make_none(filled, monkeypatch):
    stale = opened("incident", id=DRIFT)
    monkeypatch.setattr(request, "member", lambda: Member("Vic", "viewer"))
    assert "a viewer can only read" in text(named(stale.button, "Confirm").click().run())
    assert not filled.session("budget").annotations
    assert [button.label for button in stale.button] == ["Next"]
    assert "Delete for good" not in [button.label for button in opened("replay", id="budget").button]
    assert not opened("data", way="files").get("file_uploader")


def test_a_pasted_transcript_is_previewed_and_then_imported(store):
    app = opened("data", way="paste")
    app.text_area[0].input("User: Our budget is $500.\nAssistant: Your budget is $900.")
    assert "2 messages, 1 answer" in text(named(app.button, "Preview").click().run())
    assert store.overview.stats()["sessions"] == 0
    named(app.button, "Import").click().run()
    for thread in threading.enumerate():
        if thread.name == "import":
            thread.join()
    assert store.overview.stats() == {"sessions": 1, "answers": 1, "incidents": 1}

    app.text_area[0].input("no speakers here")
    assert "Nothing could be imported. 1 problem pasted text" in text(
        named(app.button, "Preview").click().run()
    )


def test_the_ways_in_carry_this_servers_address_and_a_place_for_a_token(filled, monkeypatch):
    monkeypatch.setenv("SDXS_PUBLIC_URL", "https://sdxs.example")
    assert 'base_url="https://sdxs.example/v1"' in opened("data", way="connect").code[0].value
    filled.members.add("Ana", "admin")
    assert "https://sdxs.example/ingest/YOUR_INGEST_TOKEN/v1" in opened("data", way="connect").code[0].value
