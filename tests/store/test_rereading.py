"""A log that an earlier release stored stays one session, now that it is read better."""

from sdxs import importers
from sdxs.protocol.archive import Annotation
from sdxs.protocol.messages import Conversation
from sdxs.store import Filter
from sdxs.wire import read_messages
from tests.importers.agent_logs import (
    BASH,
    BUILT,
    GEMINI,
    claude,
    codex,
    exchange,
    gemini,
    meta,
    queued,
    undo,
)
from tests.importers.samples import encoded, only

PLAN = "Implement the following plan:\n\n# A faster cart\n\nCache it."


def bring(store, records):
    [saved] = store.save(importers.read(encoded(*records)))
    return saved.id, saved.status


def earlier(store, records, **changed):
    """Store the log as a plain conversation, with no project."""
    log = only(encoded(*records))
    fields = {"id": log.id, "messages": log.messages, "source": log.source} | changed
    [saved] = store.save([Conversation(**fields)])
    return saved.id


def texts(store, id):
    return [message.text for message in store.session(id).messages]


def ids(store):
    return sorted(head.id for head in store.lists.sessions(Filter()).items)


def test_it_gets_its_project_and_title(any_store):
    log = claude(PLAN, ("assistant", "Cached."), cwd="/src/shop")
    earlier(any_store, log, title="Implement the following plan: # A faster cart")
    assert bring(any_store, log) == ("cc-1", "unchanged")
    head = any_store.session("cc-1").head
    assert (head.project, head.title, head.messages) == ("shop", "A faster cart", 2)


def test_a_missed_prompt_is_put_in_and_notes_follow(any_store):
    log = claude("Build it", BASH, BUILT, queued("use clang"), ("assistant", "Built."), "Thanks")
    earlier(any_store, [*log[:3], log[4]])
    any_store.annotations.add("cc-1", Annotation(target="message", index=3, comment="Good."))
    assert [bring(any_store, part)[1] for part in (log, log, log[:4])] == ["grown", "unchanged", "unchanged"]
    assert texts(any_store, "cc-1") == ["Build it", "", "built", "use clang", "Built.", "Thanks"]
    assert ([note.index for note in any_store.session("cc-1").annotations], ids(any_store)) == ([4], ["cc-1"])


def test_a_branch_is_found_again(store):
    log = claude(
        "Build it", BASH, BUILT, queued("use clang"), ("assistant", "Built."), "A", ("assistant", "a")
    )
    rewound = log + claude(*[{}] * 7, ("user", "B", {"parentUuid": "u4"}), ("assistant", "b"))[7:]
    earlier(store, [*log[:3], *log[4:]])
    branch = earlier(store, [*rewound[:3], *rewound[4:]])
    assert bring(store, rewound) == (branch, "grown")
    assert ids(store) == ["cc-1", branch]


def test_an_undone_turn_goes_with_its_incident_unless_it_has_a_note(any_store):
    turns = [("user", "From now on reply in JSON only."), ("assistant", "{}"), undo(1), *exchange("b")]
    for id in ("plain", "noted"):
        log = codex(meta(id), *exchange("a"), *turns)
        earlier(any_store, [*log[:5], *log[6:]])
        assert any_store.session(id).head.incidents == 1
        if id == "noted":
            any_store.annotations.add(id, Annotation(target="message", index=3, comment="Odd."))
        assert [bring(any_store, log) for _ in range(2)] == [(id, "grown"), (id, "unchanged")]
        assert any_store.session(id).head.incidents == 0
    assert [len(texts(any_store, id)) for id in ("plain", "noted")] == [4, 5]


def test_other_words_under_the_same_id_still_branch(store):
    bring(store, codex(meta("s"), *exchange("a"), *exchange("b")))
    assert bring(store, codex(meta("s"), *exchange("a"), *exchange("c")))[1] == "branched"


def test_a_fork_stays_where_it_was_put(any_store):
    parent = codex(meta("p"), *exchange("a"), *exchange("b"))
    child = codex(meta("c", forked_from_id="p"), meta("p"), *exchange("a"), *exchange("c"), start=60)
    bring(any_store, parent)
    branch = earlier(any_store, child, id="p")
    assert bring(any_store, child) == (branch, "unchanged")
    other = codex(meta("d", forked_from_id="p"), meta("p"), *exchange("a"), *exchange("b"), start=90)
    assert bring(any_store, other) == ("d", "new")


def test_a_gemini_chat_that_had_only_its_prompts_gets_its_answers(any_store):
    chat = [gemini(1, "user", "Hello"), gemini(2, "gemini", "Hi."), gemini(3, "user", "Bye")]
    [saved] = any_store.save([Conversation(messages=tuple(read_messages(chat[:2])), source="openai")])
    log = [GEMINI | {"messages": chat}]
    assert [bring(any_store, log) for _ in range(2)] == [(saved.id, "grown"), (saved.id, "unchanged")]
    assert (texts(any_store, saved.id), ids(any_store)) == (["Hello", "Hi.", "Bye"], [saved.id])
