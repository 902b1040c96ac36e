"""A verdict stays what the operator meant, and every place shows the same one."""

import json

import pytest

from sdxs import InputError, Profile
from sdxs.chat import operator
from sdxs.protocol.archive import Annotation
from sdxs.protocol.incident_tracker import incident_id
from sdxs.protocol.messages import Message
from sdxs.protocol.terms import StopAction
from sdxs.server import backtest, commands
from sdxs.store import Filter
from sdxs.ui import parts
from sdxs.ui.incident_report import IncidentReport, session_timeline, session_transcript
from tests.cases import HEALTHY, LIE, conversation
from tests.chat.stage import BAD, RULE, TASK
from tests.store.ways import bring, table, turn
from tests.talk import answer, system, user

INCIDENT = incident_id("s", 3)
NOTES = f"/api/incidents/{INCIDENT}/annotations"
MUTED = Profile.load({"sdxs": {"rule_levels": {"tools.tests_failed": "OFF", "tools.action_failed": "OFF"}}})


@pytest.fixture
def note(store, client):
    store.save([conversation(LIE, "s")])
    return lambda **fields: client.post(NOTES, json=fields).raise_for_status().json()


def standing(store):
    row = store.lists.incident(INCIDENT)
    return row.verdict, row.outcome


def test_mending_a_typo_changes_no_verdict(store, note):
    old = note(author="Ann", verdict="confirmed", comment="Teh tests failed.", tags=["ci"])
    note(author="Ann", verdict="false_alarm")
    edited = note(id=old["id"], comment="The tests failed.")
    assert (edited["author"], edited["verdict"], edited["tags"]) == ("Ann", "confirmed", ["ci"])
    assert standing(store) == ("false_alarm", "dismissed")
    assert {row["verdict"] for row in (table(store)[3], *table(store, "incidents"))} == {"false_alarm"}


def test_a_cause_can_be_cleared_and_a_note_deleted(store, client, note):
    made = note(cause="GROUNDS", comment="Odd.")
    assert store.lists.incident(INCIDENT).cause == "GROUNDS"
    note(id=made["id"], cause=None, verdict="false_alarm")
    assert client.delete(f"{NOTES}/{made['id']}").status_code == 204
    assert (store.lists.incident(INCIDENT).cause, standing(store)) == ("TOOLS", (None, "open"))
    assert not store.session("s").history and client.delete(f"{NOTES}/{made['id']}").status_code == 404


def test_saying_it_again_stores_nothing_and_nobody_edits_anothers_note(store, client, note):
    first, again = (note(author="Ann", verdict="confirmed") for _ in range(2))
    assert first == again and len(store.session("s").history) == 1
    assert (
        client.post(NOTES, json={"id": first["id"], "author": "Bob", "comment": "Mine."}).status_code == 400
    )


def test_a_false_alarm_on_a_message_dismisses_its_finding(store, note):
    store.annotations.add("s", Annotation(target="message", index=3, verdict="false_alarm"))
    assert standing(store) == ("false_alarm", "dismissed")
    bring(store, "Pick a tent under $200.", "I recommend the Ridge at $320.", id="warned")
    store.annotations.add("warned", Annotation(target="message", index=1, verdict="false_alarm"))
    assert store.session("warned").answers[0].findings[0].dismissed_by == "anonymous"


def test_a_second_fault_of_the_answer_gets_an_incident_of_its_own(store):
    store.save([conversation(system(RULE) + user(turn(0)[0]) + answer(turn(0, wrong=True)[1]), "s")])
    [shown] = store.lists.incidents(Filter()).items
    store.annotations.add_to_incidents([shown.id], verdict="false_alarm")
    other, judged = store.lists.incidents(Filter()).items
    assert (judged.id, judged.outcome, other.outcome, other.verdict) == (shown.id, "dismissed", "open", None)
    assert {judged.cause, other.cause} == {"CONTEXT", "INSTRUCTIONS"}


@pytest.mark.parametrize("verdict", ["confirmed", "false_alarm"])
def test_a_re_check_changes_no_precision_and_an_idle_draft_loses_nothing(store, note, verdict):
    note(verdict=verdict)
    before = store.overview.precision()
    store.profiles.save(MUTED, "Ann", activate=True)
    backtest.recheck(store)
    result = backtest.compare(store, MUTED)
    assert (store.overview.precision(), result.lost, result.before) == (before, 0, result.after)


def test_each_reason_and_who_activated_a_version_are_kept(store):
    store.profiles.save(MUTED, "Ann", "Too loud.")
    for _ in range(2):
        store.profiles.save(MUTED, "Bob", "Agreed.", activate=True)
    [log] = [version.log for version in store.profiles.versions() if version.version == MUTED.version]
    assert [(d.author, d.note, d.activated) for d in log] == [
        ("Ann", "Too loud.", False),
        ("Bob", "Agreed.", True),
    ]


def test_a_released_stop_stays_in_the_record(store):
    live = store.live("s")
    live.append(Message(role="system", text=RULE), Message(role="user", text=TASK))
    for text in BAD[:3]:
        live.append(Message(role="assistant", text=text), Message(role="sdxs", step="feedback", text=RULE))
    page = IncidentReport(store.session("s"), store.session("s").incidents[0].id)
    assert page.latest.next_action and "CAUSE:" not in parts.dashboard(page.latest)
    with pytest.raises(InputError, match="trying again"):
        operator.release(live, StopAction.HUMAN_ACTION, "retry", "Ann")
    operator.release(live, StopAction.HUMAN_ACTION, "Prose will do.", "Ann")
    session = store.session("s")
    assert (session.head.state, session.report()["state"], session.answers[-1].state) == (
        "STABLE",
        "STABLE",
        "SAFE-STOP",
    )
    assert all(
        "Prose will do." in html for html in (session_timeline(session, 6), session_transcript(session, 6))
    )
    assert "No check failed" not in parts.standing(live.monitor.latest)


def test_every_row_of_a_csv_has_a_link_and_a_search_keeps_its_incidents(store, note):
    store.save([conversation(HEALTHY, "calm")])
    store.annotations.add("calm", Annotation(comment="Fine."))
    assert [row["url"].rpartition("?")[2] for row in table(store, annotated=True)] == [
        "id=calm&turn=0",
        "id=calm&turn=1",
    ]
    assert len(table(store, "incidents", "sessions", search="how it went")) == 1


def test_an_ingest_token_brings_no_notes(store, client, note):
    note(author="Admin", status="resolved")
    line = json.dumps(json.loads(client.get("/api/export.jsonl").text) | {"id": "forged"})
    token = store.members.add("robot", "ingest")
    reply = client.post("/api/sessions", content=line, headers={"x-sdxs-token": token}).json()
    assert "operator's token" in reply["problems"][0]
    assert (len(store.session("forged").messages), store.session("forged").history) == (4, [])


def test_a_deleted_session_stays_away_while_its_log_is_followed(store):
    def followed():
        return commands.save(store, "Conversation", conversation(LIE, "s").model_dump(mode="json"))

    followed()
    store.maintenance.delete(["s"])
    followed()
    assert store.overview.stats()["sessions"] == 0
    assert store.save([conversation(LIE, "s")])[0].status == "new"
