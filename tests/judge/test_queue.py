"""The judge over stored sessions, in both databases."""

import json
import re
from datetime import timedelta

import pytest

from sdxs.judge.budget import today
from sdxs.protocol.archive import Annotation
from sdxs.protocol.messages import Message
from sdxs.protocol.profile import DEFAULT
from sdxs.server import backtest, judge_queue
from sdxs.server.runtime import process
from sdxs.store import Filter, Store, migrations
from sdxs.store.overview import Coverage
from tests.cases import LIE, conversation
from tests.judge.helpers import BREACH, FOUND, HALL, REFUND, chat, profile, says, shown
from tests.upstream import Reply


@pytest.fixture
def store(any_store):
    yield any_store
    process.judge_keys.clear()


def turn_on(store, upstream, **settings):
    store.profiles.save(profile(upstream, **settings), "ann", activate=True)


def drain(store):
    while judge_queue.step(store):
        pass


def later(store):
    """Whatever waits is due."""
    process.judge.resumes = 0
    with store.engine.write() as db:
        db.query("UPDATE jobs SET due_at = due_at - INTERVAL '1 day'")


def coverage(store, **filter):
    return store.overview.coverage(Filter(**filter))


def test_new_exchanges_are_read_once_and_stored_ones_when_asked(store, upstream):
    store.save([conversation(chat(3), "old"), conversation(LIE, "lie")])
    turn_on(store, upstream)
    backtest.recheck(store)
    upstream.script(lambda request: says(FOUND) if "ninety" in request.text else says())
    store.save([conversation(HALL, "hall"), conversation(chat(12), "long")])
    drain(store)
    assert (coverage(store), len(upstream.requests)) == (Coverage(13, 17), 13)
    assert store.lists.incidents(Filter(rule="judge")).items[0].session_id == "hall"

    store.live("hall").append(Message(role="user", text="And food?"), Message(role="assistant", text="Soup."))
    for _ in range(2):
        judge_queue.ask(store, Filter(session="old"))
    drain(store)
    assert (coverage(store), len(upstream.requests)) == (Coverage(17, 18), 17)
    assert coverage(store, session="lie") == Coverage(0, 1)
    assert store.ledger.since(today())[today()].tokens == 17 * 18
    assert not store.jobs.pending()


def test_the_estimate_is_near_what_is_then_spent(store, upstream):
    store.save([conversation(chat(n), f"s{n}") for n in range(1, 15)])
    turn_on(store, upstream, model="gpt-4o")
    ids = store.lists.ids(Filter(), unread=True)
    cost = judge_queue.estimate(store, judge_queue.active(store), ids, coverage(store).exchanges)
    upstream.script(lambda request: Reply(says(), tokens=(len(str(request.body["messages"])) // 4, 400)))
    judge_queue.ask(store, Filter())
    drain(store)
    spent = store.ledger.since(today())[today()]
    assert cost.calls == spent.calls == 105
    assert (cost.tokens, cost.dollars) == pytest.approx((spent.tokens, spent.dollars), rel=0.3)


def test_reading_again_adds_no_twin_and_a_failed_try_undoes_nothing(store, upstream):
    turn_on(store, upstream)
    upstream.script(says(FOUND), says(FOUND | {"expected": "ninety seats"}), "prose")
    store.save([conversation(HALL, "hall")])
    for _ in range(3):
        drain(store)
        judge_queue.ask(store, Filter(), again=True)
    [answer] = store.session("hall").answers
    assert (len(upstream.requests), len(answer.findings), coverage(store).judged) == (3, 1, 1)
    assert not any("could not run" in gap.reason for gap in answer.gaps)


@pytest.mark.parametrize(
    "trouble", [Reply(status=429), Reply(status=529), Reply(status=401), Reply("{", cut="broken")]
)
def test_trouble_at_the_provider_loses_nothing(store, upstream, trouble):
    turn_on(store, upstream)
    upstream.script(trouble)
    store.save([conversation(HALL, "hall")])
    for _ in range(3):
        judge_queue.step(store)
        process.judge.resumes += 600
        assert not judge_queue.step(store)
        later(store)
    [answer] = store.session("hall").answers
    assert (coverage(store), answer.judged_by, len(upstream.requests)) == (Coverage(0, 1), "", 3)
    assert "could not run" in answer.gaps[-1].reason

    upstream.script(says(FOUND))
    drain(store)
    assert (store.head("hall").state, store.jobs.pending(), process.judge.waits_for) == ("UNSTABLE", {}, "")


def test_what_the_day_has_no_budget_for_is_read_the_next_day(store, upstream, monkeypatch):
    turn_on(store, upstream, daily_tokens=6000)
    upstream.script(Reply(says(), tokens=(1500, 200)))
    store.save([conversation(chat(5), "s")])
    drain(store)
    assert coverage(store) == Coverage(3, 5)
    assert "daily budget" in process.judge.waits_for
    store.maintenance.delete(["s"])
    assert store.ledger.since(today())[today()].tokens == 5100

    store.save([conversation(chat(2), "t")])
    later(store)
    drain(store)
    assert coverage(store) == Coverage(0, 2)
    monkeypatch.setattr("sdxs.chat.judging.today", lambda: today() + timedelta(days=1))
    later(store)
    drain(store)
    assert coverage(store) == Coverage(2, 2)


def test_it_waits_for_a_key_which_goes_to_its_own_address_alone(store, upstream):
    turn_on(store, upstream, provider="azure")
    store.save([conversation(HALL, "hall")])
    judge_queue.remember_key("azure", "http://127.0.0.1:1", "another-key")
    drain(store)
    assert ("needs one" in process.judge.waits_for, upstream.requests) == (True, [])
    later(store)
    judge_queue.remember_key("azure", f"{upstream.url}/v1", "typed-key")
    drain(store)
    assert upstream.requests[0].headers["authorization"] == "Bearer typed-key"
    with store.engine.read() as db:
        assert "typed-key" not in str([db.query(f"SELECT * FROM {table}") for table in migrations.TABLES])


def test_once_it_is_off_nothing_more_is_sent(store, upstream):
    turn_on(store, upstream)
    store.save([conversation(HALL, "hall")])
    store.profiles.save(DEFAULT, "ann", activate=True)
    store.live("hall").append(Message(role="user", text="And food?"), Message(role="assistant", text="Soup."))
    drain(store)
    assert (upstream.requests, store.jobs.pending()) == ([], {})


def test_a_queue_that_is_cleared_in_mid_read_stays_clear(store, upstream):
    turn_on(store, upstream)
    store.save([conversation(chat(30), "long")])
    upstream.script(lambda request: store.jobs.cancel("judge") or says())
    drain(store)
    assert 0 < coverage(store).judged < 30


def test_secrets_are_masked_before_it_sees_them(store, upstream):
    turn_on(store, upstream)
    key = "sk-proj-" + "a1B2c3D4" * 6
    store.save([conversation([{"role": "user", "content": f"My key is {key}"}, HALL[1]], "s")])
    drain(store)
    assert key not in json.dumps(shown(upstream.requests[0]))


def test_a_plain_rule_has_its_own_back_test_and_precision(store, upstream):
    turn_on(store, upstream)
    upstream.script(lambda request: says(BREACH, FOUND))
    store.save([conversation(REFUND, "refund"), conversation(HALL, "hall")])
    drain(store)
    sent, active = len(upstream.requests), store.profiles.active()
    same = backtest.compare(store, profile(upstream, daily_tokens=50_000))
    assert (same.gained, same.lost, same.after.incidents, len(upstream.requests)) == (0, 0, 1, sent)

    draft = profile(upstream, rules=["Never promise a refund."])
    store.annotations.add("refund", Annotation(target="message", index=1, verdict="missed", author="ann"))
    result = backtest.compare(store, draft)
    found = result.plain_rules["Never promise a refund."]
    assert (result.gained, found.incidents, found.precision) == (1, 1, 1.0)
    assert (store.head("refund").incidents, store.profiles.active()) == (0, active)

    store.profiles.save(draft, "ann", activate=True)
    judge_queue.ask(store, Filter(), again=True)
    drain(store)
    [incident] = store.lists.incidents(Filter(rule=BREACH["trigger"])).items
    store.annotations.add_to_incidents([incident.id], author="ann", verdict="confirmed")
    record = next(row for row in store.overview.precision("rule") if row["name"] == BREACH["trigger"])
    assert (incident.headline, record["confirmed"]) == ("Never promise a refund.", 1)


def test_an_upgrade_counts_exchanges_and_keeps_the_budget_that_went_without_saying(location, upstream):
    with Store(location) as old:
        turn_on(old, upstream)
        old.save([conversation(chat(2) + LIE, "s"), conversation(LIE[:3], "unfinished")])
        with old.engine.write() as db:
            later = ";".join(common for common, *_ in migrations.STEPS[4:])
            for table, column in re.findall(r"ALTER TABLE (\w+) ADD COLUMN (\w+)", later):
                db.query(f"ALTER TABLE {table} DROP COLUMN {column}")
            for table in re.findall(r"CREATE TABLE (\w+)", later):
                db.query(f"DROP TABLE {table}")
            db.query("DELETE FROM migrations WHERE number >= 5")
    with Store(location) as new:
        assert coverage(new) == Coverage(0, 3)
        assert new.profiles.active().sdxs.judge.token_budget == 20_000
