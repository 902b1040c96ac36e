"""Rates, their intervals, and the lists behind them."""

import random
from datetime import timedelta

import pytest

from sdxs.store import Filter
from sdxs.store.rates import Rate, compare, rates
from sdxs.store.trends import Scope
from tests.cases import LIE, conversation
from tests.leads.talks import NOON, THANKS, calm, rejected, timed
from tests.talk import answer, user

WEEK = timedelta(days=7)


def measured(store, groups):
    """`groups` gives for each name its sessions, each as a list of whether an exchange was rejected."""
    rows = [
        {"session_id": f"{name} {number}", "idx": index, "model": name, "rejected": hit}
        for name, sessions in groups.items()
        for number, hits in enumerate(sessions)
        for index, hit in enumerate(hits)
    ]
    with store.engine.write() as db:
        db.insert("exchanges", rows)
        return rates(db, "rejected", "TRUE", [], "model")


def test_faults_that_share_a_session_widen_the_interval(any_store):
    found = measured(
        any_store,
        {
            "spread": [[True] * 2 + [False] * 18] * 20,
            "bunched": [[True] * 20] * 2 + [[False] * 20] * 18,
            "none": [[False] * 20] * 20,
            "one session": [[True, False] * 200],
        },
    )
    spread, bunched, none = found["spread"], found["bunched"], found["none"]
    assert spread.per_hundred == bunched.per_hundred == 10
    assert bunched.low < 4 < 6 < spread.low < spread.high < 15 < 25 < bunched.high
    assert none.low == pytest.approx(0) and 0.5 < none.high < 3
    assert not found["one session"].enough
    assert [compare(none, spread), compare(spread, none)] == ["better", "worse"]
    assert compare(spread, bunched) == compare(found["one session"], none) == "unknown"


def test_the_interval_holds_the_true_rate_and_equal_teams_are_seldom_told_apart(store):
    rng = random.Random(3)

    def session():
        chance = rng.betavariate(1, 7)  # 12.5 in 100, and unlike from session to session
        return [rng.random() < chance for _ in range(rng.choice((2, 4, 8, 26)))]

    found = list(measured(store, {str(n): [session() for _ in range(20)] for n in range(200)}).values())
    assert 0.92 <= sum(rate.low <= 12.5 <= rate.high for rate in found) / 200 < 1
    assert (
        sum(compare(a, b) in ("better", "worse") for a, b in zip(found[::2], found[1::2], strict=True)) <= 7
    )


def test_the_same_is_said_only_of_narrow_intervals():
    narrow, wide = Rate(1000, 10_000, 900, 9.4, 10.6), Rate(10, 100, 9, 5, 19)
    assert [compare(narrow, narrow), compare(wide, wide)] == ["same", "unknown"]


def test_each_figure_counts_what_its_list_shows(any_store):
    trends = any_store.trends
    any_store.save(
        [
            timed(rejected(4) + THANKS, "now", model="large", project="shop"),
            timed(calm(2) + LIE, "before", NOON - WEEK, model="small"),
            conversation(rejected(1), "undated"),
        ]
    )

    def counts(found):
        return [(rate.hits, rate.exchanges) for rate in found]

    assert counts(trends.periods(Scope(), "wrong", NOON + WEEK / 2, WEEK, 3)) == [(4, 6), (1, 3), (0, 0)]
    assert counts(trends.periods(Scope(), "proven", NOON + WEEK / 2, WEEK, 2)) == [(0, 6), (1, 3)]
    assert trends.dates(Scope()).undated == trends.exchanges(Scope(undated=True), 9).total == 2
    by_model = trends.by(Scope(), "wrong", "model")
    assert dict(zip(by_model, counts(by_model.values()), strict=True)) == {
        "large": (4, 6),
        "small": (1, 3),
        "unknown": (1, 2),
    }
    runs = trends.after_rejections(Scope())
    assert counts(runs) == [(2, 4), (1, 1), (1, 1), (1, 2)]
    for run, rate in enumerate(runs):
        listed = [trends.exchanges(Scope(run=run, only=only), 9).total for only in ("rejected", None)]
        assert listed == [rate.hits, rate.exchanges]
    [row] = trends.exchanges(Scope(project="shop", run=0, only="wrong"), 9).items
    assert row["request"].startswith("Add an export button") and row["said"].startswith("It still doesn't")

    any_store.annotations.add_to_incidents(
        [*any_store.lists.incident_ids(Filter(session="before"))], verdict="false_alarm"
    )
    assert counts(trends.by(Scope(model="small"), "wrong", "model").values()) == [(0, 3)]


def test_a_session_that_grows_counts_as_it_would_whole(any_store):
    talk = rejected(2) + THANKS + LIE + user("Bye.") + answer("Bye!")
    for length in range(1, len(talk) + 1):
        any_store.save([conversation(talk[:length], "grown", project="grown")])
    any_store.save([conversation(talk, "whole", project="whole")])
    grown, whole = (
        [
            [row[name] for name in ("idx", "start", "answered", "run", "rejected", "proven", "said")]
            for row in any_store.trends.exchanges(Scope(project=id), 20).items
        ]
        for id in ("grown", "whole")
    )
    assert grown == whole and len(whole) == 6
