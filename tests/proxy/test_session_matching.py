"""Which session a request belongs to."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sdxs import importers
from sdxs.errors import OutOfMemory
from sdxs.protocol.messages import Conversation, Message
from sdxs.server.proxy.calls import ProxyCall
from sdxs.server.proxy.recorder import Recorder
from sdxs.server.proxy.replies import UpstreamReply
from sdxs.server.proxy.session_matching import PendingRecord
from sdxs.store import Filter, Store, pieces
from sdxs.store.engine import now
from tests.proxy.clients import APIS, Talk
from tests.store.ways import trace, turn
from tests.strategies import any_text
from tests.upstream import Reply

LONG = "an answer that is long enough to be told from any other that a stranger may have been given"


@pytest.mark.parametrize("api", APIS)
def test_users_who_open_alike_stay_apart(relay, upstream, api):
    upstream.script("Hello")
    ann, bob = Talk(relay.url, api), Talk(relay.url, api, stream=True)
    for talk, text in ((ann, "Hi"), (bob, "Hi"), (ann, "Tea?"), (bob, "Rum?"), (bob, "More"), (ann, "More")):
        talk.say(text)
    assert sorted(texts[::2] for texts in relay.texts()) == [["Hi", "Rum?", "More"], ["Hi", "Tea?", "More"]]


def test_system_prompts_tell_users_apart_and_may_change(relay):
    talks = {name: Talk(relay.url, "messages", system=f"For {name}") for name in ("Ann", "Bob")}
    for name, text in (("Ann", "Hi"), ("Bob", "Hi"), ("Ann", "I am Ann")):
        talks[name].say(text)
    talks["Ann"].fields["system"] = "For Ann, at noon"
    talks["Ann"].say("Lunch?")
    assert relay.texts() == [
        ["For Ann", "Hi", "OK", "I am Ann", "OK", "For Ann, at noon", "Lunch?", "OK"],
        ["For Bob", "Hi", "OK"],
    ]


@pytest.mark.parametrize("session", [None, "named"])
def test_a_client_that_drops_old_messages_keeps_its_session(relay, upstream, session):
    upstream.script(*(f"{n}: {LONG}" for n in range(4)))
    talk = Talk(relay.url, session=session)
    for n in range(4):
        talk.history = talk.history[-2:]
        talk.say(f"Question {n}")
    assert relay.texts() == [[text for n in range(4) for text in (f"Question {n}", f"{n}: {LONG}")]]


def test_an_answer_that_comes_back_trimmed_is_the_same_answer(relay, upstream):
    upstream.script("<think>hm</think>\n Hello \n", "Fine")
    talk = Talk(relay.url)
    talk.say("Hi")
    talk.history[1]["content"] = "Hello"
    talk.say("Well?")
    assert [len(texts) for texts in relay.texts()] == [4]


def test_an_edited_message_starts_a_linked_branch(relay):
    talk = Talk(relay.url)
    talk.say("Hi")
    talk.say("Tea?")
    del talk.history[2:]
    talk.say("Coffee?")
    first, branch = relay.sessions()
    assert [message.text for message in branch.messages] == ["Hi", "OK", "Coffee?", "OK"]
    assert (branch.head.parent_id, len(first.messages)) == (first.head.id, 4)


def test_a_named_session_takes_whatever_is_sent_under_its_name(relay, store):
    said = (Message(role="user", text="Imported"), Message(role="assistant", text="Yes"))
    store.save([Conversation(id="ticket/7", messages=said)])
    talk = Talk(relay.url, session="ticket/7")
    talk.history = [{"role": message.role, "content": message.text} for message in said]
    talk.say("Whole history")
    talk.history[-1]["content"] = "Reworded by the client"
    talk.say("Goes on")
    for _ in range(2):
        talk.history = []
        talk.say("Alone")
    [session] = relay.sessions()
    assert session.head.id == "ticket/7"
    assert [m.text for m in session.messages][::2] == [
        "Imported",
        "Whole history",
        "Goes on",
        "Alone",
        "Alone",
    ]
    assert [m.text for m in session.messages][1::2] == ["Yes", "OK", "OK", "OK", "OK"]


@pytest.mark.parametrize("session", [None, "named"])
def test_an_sdks_retries_add_nothing(relay, upstream, session):
    busy = Reply(status=429, headers={"retry-after-ms": "1"})
    upstream.script(busy, busy, "Hello", busy, "Fine")
    talk = Talk(relay.url, session=session, retries=2)
    talk.say("Hi")
    talk.say("Well?")
    assert relay.texts() == [["Hi", "Hello", "Well?", "Fine"]]


def test_a_conversation_goes_on_after_a_cut_answer(relay, upstream):
    upstream.script(Reply("One two three", cut="clean"), "Four")
    talk = Talk(relay.url, stream=True)
    talk.say("Count")
    talk.history[1]["content"] = "One two"
    talk.say("Go on")
    assert relay.texts() == [["Count", "One two three", "Go on", "Four"]]


@pytest.mark.parametrize("stream", [False, True])
def test_history_kept_by_the_provider_joins_by_the_responses_id(relay, upstream, stream):
    upstream.script("OK", Reply(status=500, headers={"retry-after-ms": "1"}), "OK")
    talk = Talk(relay.url, "responses", stream, retries=1, instructions="Be kind")
    for text in ("Hi", "Again", "Again"):
        talk.history = text
        talk.reply = talk.sdk.responses.create(input=text, stream=stream, **talk.fields)
        talk.fields["previous_response_id"] = (list(talk.reply)[-1].response if stream else talk.reply).id
    assert relay.texts() == [["Be kind", "Hi", "OK", "Again", "OK", "Again", "OK"]]


def test_a_prefilled_answer_is_one_answer(relay, upstream):
    upstream.script('"a": 1}')
    talk = Talk(relay.url, "messages", mode="auto")
    talk.history = [{"role": "user", "content": "Answer in JSON."}, {"role": "assistant", "content": "{"}]
    talk.go()
    assert (talk.headers["x-sdxs-state"], talk.headers["x-sdxs-mode"]) == ("STABLE", "assist")
    assert relay.texts() == [["Answer in JSON.", '{"a": 1}']]


def entries(turns, name=""):
    history = []
    for n in range(turns):
        history.append({"role": "user", "content": f"Question {n}"})
        call = ProxyCall("chat/completions", json.dumps({"messages": history}).encode(), "observe", name)
        history.append({"role": "assistant", "content": f"Answer {n}"})
        yield PendingRecord(
            call,
            UpstreamReply(200, raw=bytearray(json.dumps({"choices": [{"message": history[-1]}]}).encode())),
        )


def stored(store):
    heads = store.lists.sessions(Filter(), 100, 0).items
    return [[message.text for message in store.session(head.id).messages] for head in heads]


@pytest.mark.postgres
@pytest.mark.parametrize("name", ["", "named"])
def test_processes_that_share_a_database_keep_one_order(postgres, name, monkeypatch):
    monkeypatch.setattr("sdxs.server.proxy.recorder._PATIENCE_SECONDS", 60)
    location = postgres.database()
    with Store(location) as one, Store(location) as other:
        recorders, calls = [Recorder(one), Recorder(other)], list(entries(8, name))
        for which in (1, 0):  # the process that got the later calls is the quicker
            for entry in calls[which::2]:
                recorders[which].add(entry)
        for recorder in recorders:
            recorder.close()
        assert stored(one) == [[f"{kind} {n}" for n in range(8) for kind in ("Question", "Answer")]]


@pytest.mark.parametrize("name", ["", "named"])
def test_a_call_that_is_stored_after_its_follower_is_stored_once(any_store, name, monkeypatch):
    monkeypatch.setattr("sdxs.server.proxy.recorder._PATIENCE_SECONDS", 0)
    for entry in reversed(list(entries(2, name))):
        recorder = Recorder(any_store)
        recorder.add(entry)
        recorder.close()
    assert stored(any_store) == [["Question 0", "Answer 0", "Question 1", "Answer 1"]]


KINDS = "message_start content_block_start content_block_delta message_delta response.output_item.added error"
KEYS = "choices delta content tool_calls function index message usage response item text content_block output"
values = st.recursive(
    st.none() | st.integers(0, 2) | any_text(max_size=3),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(KEYS.split()), inner, max_size=3)
    ),
    max_leaves=8,
)
events = st.builds(
    lambda kind, fields: {"type": kind} | fields,
    st.sampled_from([*KINDS.split(), "response.output_text.delta", "response.completed", ""]),
    st.dictionaries(st.sampled_from(KEYS.split()), values, max_size=3),
)


@given(st.lists(events, max_size=5))
@settings(derandomize=True, deadline=None, max_examples=150)
def test_any_stream_leaves_a_message(stream):
    raw = "".join(f"data: {json.dumps(event)}\r\n\r\n" for event in stream).encode()
    assert UpstreamReply(200, raw=bytearray(raw)).messages(now(), "m")


@pytest.mark.parametrize("order", ["p0 s0 s1 p1", "s0 s1 p0 p1", "p0 p1 s0 s1", "s1 p0 s0 p1"])
def test_the_proxy_and_traces_on_one_id_store_each_turn_once(relay, upstream, store, order):
    upstream.script(turn(0)[1], turn(1)[1])
    talk, whole = Talk(relay.url, session="s"), [*turn(0), *turn(1)]
    for way, number in ((step[0], int(step[1])) for step in order.split()):
        if way == "p":
            talk.say(turn(number)[0])
        else:
            trace(store, number, *whole[: 2 * number + 2])
    assert relay.texts() == [whole]


def test_a_call_that_the_database_cannot_take_is_set_aside_and_holds_up_no_other(
    relay, tmp_path, monkeypatch
):
    insert = pieces.insert

    def refusing(db, table, rows):
        rows = list(rows)
        if any("Huge" in row["text"] for row in rows):
            raise OutOfMemory("out of memory")
        insert(db, table, rows)

    monkeypatch.setattr(pieces, "insert", refusing)
    for text in "Huge", "Small":
        Talk(relay.url, session=text).say(text)
    assert relay.http.get("/api/health").json() == {"status": "degraded", "set_aside": 1}
    assert relay.texts() == [["Small", "OK"]]
    [kept] = (tmp_path / "set-aside").iterdir()
    assert [message.text for message in next(importers.read(kept)).messages] == ["Huge", "OK"]
