from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest

from sdxs import InputError, Profile, parallel
from sdxs.errors import NotFound
from sdxs.monitor import assess
from sdxs.protocol.archive import Annotation
from sdxs.protocol.events import Action
from sdxs.protocol.messages import Conversation, Document, Message, ToolCall
from sdxs.store import Filter, Store
from tests.cases import HEALTHY, LIE, MENDED, conversation
from tests.talk import answer, user


def saved(store, *conversations):
    return [(result.id, result.status) for result in store.save(conversations)]


def test_a_session_comes_back_as_it_went_in_after_a_restart(location):
    odd = "'); DROP TABLE messages; -- 100% ? %s \0 \\N\t\r\n😀"
    call = ToolCall(id="1", name=odd, arguments=odd)
    said = (
        Message(role="user", text=odd, documents=(Document(name="a", text=odd),)),
        Message(role="assistant", tool_calls=(call,), model=odd, time=datetime(2025, 3, 1, tzinfo=UTC)),
        *conversation(LIE).messages,
    )
    with Store(location) as store:
        [result] = store.save([Conversation(id=odd, messages=said)])
    with Store(location) as store:
        session = store.session(result.id)
        assert tuple(session.messages) == said
        assert session.report() == assess(said, None, result.id).report()


@pytest.mark.parametrize("id", ["s", None])
def test_saving_again_adds_nothing_and_growth_appends(any_store, id):
    [(stored, status)] = saved(any_store, conversation(LIE, id))
    [incident] = any_store.session(stored).incidents
    any_store.annotations.add_to_incidents([incident.id], comment="Seen.")
    assert status == "new"
    assert saved(any_store, conversation(LIE, id)) == [(stored, "unchanged")]
    assert saved(any_store, conversation(MENDED, id)) == [(stored, "grown")]
    for said in LIE, MENDED:
        assert saved(any_store, conversation(said, id)) == [(stored, "unchanged")]
    session = any_store.session(stored)
    assert [(i.id, i.outcome) for i in session.incidents] == [(incident.id, "corrected")]
    assert [a.comment for a in session.annotations] == ["Seen."]
    assert any_store.overview.stats() == {"sessions": 1, "answers": 4, "incidents": 1}


def test_diverging_content_becomes_one_linked_branch(any_store):
    other = conversation(LIE[:3] + answer("Three tests failed."), "s")
    _, (branch, status) = saved(any_store, conversation(LIE, "s"), other)
    assert (status, any_store.head(branch).parent_id) == ("branched", "s")
    assert saved(any_store, other) == [(branch, "unchanged")]
    assert (any_store.head("s").state, any_store.head(branch).state) == ("UNSTABLE", "STABLE")


def test_in_one_file_a_conversation_that_begins_like_another_stays_apart(any_store):
    first = any_store.save([conversation(LIE), conversation(MENDED)])
    again = any_store.save([conversation(LIE), conversation(MENDED)])
    assert [s.id for s in first] == [s.id for s in again]
    assert any_store.overview.stats()["sessions"] == 2


def test_a_logs_last_answer_may_gain_its_calls_later(any_store):
    any_store.save([conversation(LIE[:1] + answer("Let me look."), "s")])
    grown = conversation([LIE[0], LIE[1] | {"content": "Let me look."}, *LIE[2:]], "s")
    assert saved(any_store, grown) == [("s", "grown")]
    assert any_store.session("s").report() == assess(grown.messages, None, "s").report()


def test_all_cores_give_the_same_result(store, monkeypatch):
    monkeypatch.setattr(parallel, "_WORTH_CHARS", 0)
    store.save([conversation(LIE, "a"), conversation(MENDED, "b")])
    assert store.session("b").report() == assess(conversation(MENDED).messages, None, "b").report()


def test_writers_of_one_session_lose_nothing(any_store):
    def chat(name):
        for turn in range(5):
            any_store.live("s").append(*conversation(user(f"{name} {turn}") + answer("Noted.")).messages)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(chat, "abcd"))
    session = any_store.session("s")
    asked = [message.text for message in session.messages[::2]]
    assert sorted(asked, key=lambda text: text[0]) == [f"{n} {turn}" for n in "abcd" for turn in range(5)]
    assert session.report() == assess(session.messages, None, "s").report()


def test_a_session_outside_stable_cannot_be_marked_done(any_store):
    live = any_store.live("s")
    live.append(*conversation(LIE).messages)
    with pytest.raises(InputError, match="UNSTABLE"):
        live.apply(Action(kind="done", index=3, author="op"))
    live.append(*conversation(MENDED).messages[4:])
    live.apply(Action(kind="done", index=7, author="op"))
    assert any_store.head("s").done
    assert len(any_store.session("s").events) == 1


def test_a_session_keeps_its_profile_and_new_ones_get_the_active_one(any_store):
    quiet = Profile.load({"triggers": {}})
    any_store.save([conversation(LIE[:3], "old")])
    any_store.profiles.save(quiet, "admin", activate=True)
    any_store.save([conversation(LIE, "old"), conversation(LIE, "new")])
    assert (any_store.head("old").state, any_store.head("new").state) == ("UNSTABLE", "STABLE")
    assert any_store.session("new").answers[0].profile_version == quiet.version


def test_secrets_reach_the_file_by_no_way_in(store):
    key = "sk-" + "a1B2c3D4" * 5
    leak = Message(role="assistant", text=key, tool_calls=(ToolCall(id="1", name="curl", arguments=key),))
    store.save([Conversation(id=key, title=key, messages=(leak,))])
    store.live("live", title=key).append(leak)
    store.live("live").apply(Action(kind="tick", index=0, author="op", note=key))
    store.annotations.add("live", Annotation(comment=f"It printed {key}", tags=(key,)))
    with store.engine.read() as db:
        tables = [row["name"] for row in db.query("SHOW TABLES")]
        everything = str([db.query(f"SELECT * FROM {table}") for table in tables])
    assert "It printed [secret]" in everything
    assert key[:12] not in everything


@pytest.mark.parametrize(
    ("filter", "sessions", "incidents"),
    [
        ({}, "abc", "bc"),
        ({"state": "UNSTABLE"}, "b", "b"),
        ({"search": "пРиВеТ"}, "a", ""),
        ({"search": "115 TESTS"}, "bc", "bc"),
        ({"search": "1.5 (%"}, "", ""),
        ({"outcome": "corrected"}, "c", "c"),
        ({"cause": "TOOLS", "source": "proxy"}, "c", "c"),
        ({"annotated": True}, "a", ""),
    ],
)
def test_filters(any_store, filter, sessions, incidents):
    any_store.save(
        [conversation(HEALTHY, "a"), conversation(LIE, "b"), conversation(MENDED, "c", source="proxy")]
    )
    any_store.annotations.add("a", Annotation(tags=("greeting",)))
    assert {head.id for head in any_store.lists.sessions(Filter(**filter)).items} == set(sessions)
    assert {row.session_id for row in any_store.lists.incidents(Filter(**filter)).items} == set(incidents)


def test_an_unknown_id_is_named(any_store):
    with pytest.raises(NotFound, match="nope"):
        any_store.session("nope")
