"""Lessons over stored sessions."""

import json
from datetime import UTC, datetime

import pytest

from sdxs.chat.lesson_wording import worded_by
from sdxs.errors import InputError
from sdxs.judge.budget import today
from sdxs.server.judge_queue import judge_for
from sdxs.store import lessons as stored
from sdxs.store.lessons import Lessons
from tests.judge.helpers import profile
from tests.lessons.helpers import PNPM, repeated, session
from tests.talk import answer, messages, user
from tests.upstream import Reply, Upstream


def rows(store):
    with store.engine.read() as db:
        return db.query("SELECT * FROM lessons")


def test_the_api_is_right_as_soon_as_a_session_is_posted(client):
    found = []
    for name, said in zip("ab", PNPM, strict=True):
        talk = messages(user(f"Set up {name}."), answer("I installed it with npm."), user(said))
        assert client.post("/api/sessions", json={"id": name, "messages": talk}).status_code == 200
        found.append(client.get("/api/lessons").json()["items"])
    incidents = {item["id"] for item in client.get("/api/incidents").json()["items"]}
    assert found[0] == []
    assert [(item["text"], set(item["incidents"])) for item in found[1]] == [("Use pnpm.", incidents)]


def test_branches_and_copies_are_not_repeats(store):
    for name, day in (("a", 1), ("undated", None)):
        first, branch = session(name, PNPM[0], day), session(name, PNPM[1], day)
        fork = session(name, "No, I said pnpm, not npm!", day).model_copy(update={"id": f"fork of {name}"})
        for one in (first, branch, first.model_copy(update={"id": f"copy of {name}"}), *[fork] * bool(day)):
            store.save([one])
        assert [one.conversations for one in store.lessons.current()] == ([] if day else [2])
    assert len(store.lessons.current()[0].originals) == 5


def test_a_false_alarm_drops_out(store):
    lesson = repeated(store)
    store.annotations.add_to_incidents(lesson.incidents[:1], author="ann", verdict="false_alarm")
    assert store.lessons.current() == []


def test_an_adopted_lesson_keeps_its_identity_and_shows_its_effect(any_store):
    lesson, lessons = repeated(any_store), any_store.lessons
    lessons.adopt(lesson, datetime(2026, 3, 10, tzinfo=UTC))
    any_store.save(
        [session("c", "No! I told you: always use pnpm for installs, not npm", 11), session("d", day=12)]
    )
    any_store.save([session("undated", PNPM[0])])
    [later] = Lessons(any_store.engine).current()
    assert (later.id, later.wording.text, len(later.incidents)) == (lesson.id, "Use pnpm.", 4)
    before, after, change = lessons.effect(later)
    assert (before.hits, before.exchanges, after.hits, after.exchanges, change) == (2, 4, 1, 3, "unknown")


def test_a_repeated_write_changes_nothing_and_each_can_be_undone(store):
    lesson, lessons, seen = repeated(store), store.lessons, []
    for _ in range(2):
        lessons.adopt(lesson)
        lessons.hide(lesson)
        lessons.edit(lesson, "Install with pnpm.", "ann")
        seen.append(rows(store))
    assert seen[0] == seen[1] != []
    lessons.unadopt(lesson)
    lessons.hide(lesson, False)
    lessons.edit(lesson, " ", "ann")
    assert rows(store) == []


def test_deleted_sessions_leave_no_words(store):
    lesson = repeated(store)
    store.lessons.adopt(lesson)
    store.lessons.edit(lesson, "Use pnpm everywhere.", "ann")
    store.maintenance.delete(["a"])
    assert [list(one.quotes.values()) for one in store.lessons.current()] == [[PNPM[1]]]
    store.maintenance.delete(["b"])
    store.lessons.step()
    assert store.lessons.current() == []
    assert "pnpm" not in rows(store)[0]["body"]


def test_a_large_store_is_grouped_in_the_background_but_a_deletion_shows_at_once(store, monkeypatch):
    monkeypatch.setattr(stored, "_GROUPED_AT_ONCE", 0)
    store.save([session("a", PNPM[0]), session("b", PNPM[1])])
    assert store.lessons.at_hand() == ([], True)
    store.lessons.step()
    assert store.lessons.at_hand() == (store.lessons.current(), False) != ([], False)
    store.maintenance.delete(["a"])
    assert store.lessons.at_hand() == ([], True)


def test_after_a_start_the_latest_sessions_give_lessons_before_the_rest_are_read(store, monkeypatch):
    store.save([session("old", PNPM[0])])
    store.lessons.adopt(repeated(store))
    monkeypatch.setattr(stored, "_BATCH", 1)
    started = stored.Lessons(store.engine)
    [lesson], behind = started.at_hand()
    assert behind and len(lesson.quotes) == 1 and started.effect(lesson, exact=False) is None
    assert started.step() and "old" in {one.session_id for one in started.current()[0].quotes}


def test_until_someone_asks_the_background_reads_only_the_latest_sessions(store, monkeypatch):
    store.save([session(f"old{n}", PNPM[0]) for n in range(3)])
    store.lessons.adopt(repeated(store))
    monkeypatch.setattr(stored, "_BATCH", 1)
    monkeypatch.setattr(stored, "_LEAST_REST", 0)
    started = stored.Lessons(store.engine)
    assert not any(started.step() for _ in range(5))
    monkeypatch.setattr(started, "_read_some", lambda: pytest.fail("the page had to read"))
    [lesson], behind = started.at_hand()
    assert behind and len(lesson.quotes) == 1


def test_work_called_fixed_is_a_lesson_only_where_it_is_common(store):
    broken = [session(f"s{n}", "It still doesn't work", claim="I fixed the bug.") for n in range(5)]
    store.save(broken[:4])
    assert store.lessons.current() == []
    store.save(broken[4:])
    assert [(one.id, one.wording.by) for one in store.lessons.current()] == [("unverified", "stock")]


def test_the_judge_words_a_lesson_within_its_budget(store):
    lesson = repeated(store)
    with Upstream() as upstream:
        replies = json.dumps({"line": "Install packages with pnpm."}), json.dumps({"line": "Never use npm."})
        upstream.script(*map(Reply, replies))
        judge = judge_for(store, profile(upstream))
        store.lessons.word(lesson, worded_by(judge, lesson))
        with pytest.raises(InputError, match="says what to do"):
            worded_by(judge, lesson)
        with pytest.raises(InputError, match="budget"):
            worded_by(judge_for(store, profile(upstream, daily_tokens=100)), lesson)
        assert len(upstream.requests) == store.ledger.since(today())[today()].calls == 2
    [worded] = store.lessons.current()
    assert (worded.wording.text, worded.wording.by) == ("Install packages with pnpm.", "judge")
    store.save([session("c", PNPM[0], 3)])
    store.maintenance.delete(["a"])
    assert [one.wording.text for one in store.lessons.current()] == ["Use pnpm."]
