"""No way in takes out a message, and what people did follows a message that moves."""

import gzip
from datetime import UTC, datetime

import pytest

from sdxs import importers
from sdxs.protocol.archive import Annotation
from sdxs.protocol.messages import Conversation, Message
from sdxs.server.alerts import hook_of
from sdxs.store import Filter, Store
from sdxs.store.export import export
from tests.importers.samples import NOON, genai, inference, part, span
from tests.store.test_formats import FORMATS
from tests.store.ways import bring, send, texts_of, trace, turn


def only_incident(store, **filter):
    [row] = store.lists.incidents(Filter(**filter)).items
    return row


def test_a_later_span_leaves_what_an_import_added(any_store):
    trace(any_store, 0, *turn(0))
    bring(any_store, *turn(0), *turn(1), *turn(2))
    trace(any_store, 1, *turn(0), *turn(1))
    trace(any_store, 3, *turn(3))
    assert texts_of(any_store) == [*turn(0), *turn(1), *turn(2), *turn(3)]


def test_an_import_fills_the_gaps_of_a_traced_session(any_store):
    trace(any_store, 1, *turn(1))
    whole = [*turn(0), *turn(1)]
    assert [bring(any_store, *whole).status for _ in range(2)] == ["grown", "unchanged"]
    assert texts_of(any_store) == whole


def test_a_verdict_and_a_link_follow_their_answer(any_store, tmp_path):
    trace(any_store, 1, *turn(1, wrong=True))
    judged = only_incident(any_store)
    any_store.annotations.add_to_incidents([judged.id], verdict="false_alarm")
    any_store.annotations.add("s", Annotation(target="message", index=0, comment="Asked well."))
    trace(any_store, 0, *turn(0, wrong=True))
    with Store(tmp_path / "copy") as copy:
        copy.save(importers.read("".join(export(any_store.lists, "jsonl", Filter(), None)).encode()))
        for store in any_store, copy:
            rows = store.lists.incidents(Filter(), order="time").items
            assert [(row.opened_at, row.id == judged.id, row.verdict, row.outcome) for row in rows] == [
                (3, True, "false_alarm", "dismissed"),
                (1, False, None, "left_behind"),
            ]
            assert [note.index for note in store.session("s").annotations] == [3, 2]


def test_a_verdict_that_the_first_release_stored_follows_too(tmp_path):
    """That release wrote the file: `trace(store, 1, *turn(1, wrong=True))`, and a false alarm on it."""
    (path := tmp_path / "db").write_bytes(gzip.decompress((FORMATS / "1-traced.duckdb.gz").read_bytes()))
    with Store(path) as store:
        judged = only_incident(store, session="s")
        trace(store, 0, *turn(0, wrong=True))
        moved = store.lists.incident(judged.id)
        assert (moved.opened_at, moved.verdict, moved.outcome) == (3, "false_alarm", "dismissed")
        assert store.session("s").answers[0].state == "UNSTABLE"
        assert texts_of(store, "long") == ["Read it.", "A long line. " * 5000 + "The end."]
        assert [head.id for head in store.lists.sessions(Filter(search="the end")).items] == ["long"]


def test_the_same_words_twice_are_told_apart_by_their_times(store):
    trace(store, 5, "Go on.", "Done.")
    store.annotations.add("s", Annotation(target="message", index=1, comment="The later one."))
    trace(store, 1, "Go on.", "Done.")
    assert [note.index for note in store.session("s").annotations] == [3]


def test_a_session_that_is_named_last_alerts_once_with_a_link_that_lasts(any_store):
    any_store.webhooks.save(hook_of({"url": "http://127.0.0.1:1/unused"}))
    just_now = datetime.now(UTC).timestamp() - NOON
    send(any_store, span(2, inference(*turn(0, wrong=True)), parent=1, start=just_now))
    first = only_incident(any_store)
    any_store.annotations.add_to_incidents([first.id], verdict="confirmed")
    send(any_store, span(1, {"session.id": "s"}, start=just_now))
    now = only_incident(any_store)
    assert (now.id, now.session_id, now.verdict) == (first.id, "s", "confirmed")
    assert [job.body["incident_id"] for job in any_store.jobs.claim("alert", 9, 9)] == [first.id]


@pytest.mark.parametrize("noted", [False, True])
def test_a_sub_agents_step_is_withdrawn_unless_it_has_a_note(store, noted):
    named = {"gen_ai.conversation.id": "s"}
    send(store, span(1, genai([part("user", "Plan it.")], part("assistant", "Planning."), **named)))
    send(store, span(3, genai([part("user", "Inner task.")], part("assistant", "Inner answer."), **named)))
    if noted:
        store.annotations.add("s", Annotation(target="message", index=3, comment="Seen."))
    tool = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "helper"}
    send(store, span(2, tool | named, length=5))
    session = store.session("s")
    assert ("Inner answer." in texts_of(store)) == noted
    assert [session.messages[note.index].text for note in session.annotations] == ["Inner answer."] * noted


def test_a_log_that_an_earlier_release_masked_otherwise_still_grows(store):
    key = "q7Zk2Lm9Xw4Rt8Bn5Vc1Hj6Gd3Fs0Pa"
    bring(store, "Use the branch [secret], please.", "Yes.")
    assert (
        bring(store, "Use the branch sk-1234-fix-login-redirect-v2b, please.", "Yes.", key, "No.").status
        == "grown"
    )
    assert bring(store, "Use another branch.", "Yes.").status == "branched"


def test_a_long_message_is_stored_in_pieces_and_found_across_their_edge(any_store):
    text = "я" * 15_995 + "needle in it" + "\U0001f600" * 40_000
    said = (Message(role="user", text=text), Message(role="tool", text="\0" + text))
    any_store.save([Conversation(id="s", messages=said)])
    trace(any_store, 0, text, "Read.", session="t")
    trace(any_store, 1, *turn(1), session="t")
    assert (tuple(any_store.session("s").messages), texts_of(any_store, "t")[0]) == (said, text)
    assert any_store.lists.sessions(Filter(search="needle in it")).total == 2
    with any_store.engine.read() as db:
        for table in ("messages", "fragments", "pieces"):
            assert db.value(f"SELECT max(length(body)) FROM {table}") < 17_000
