"""The story, Trends and the list of exchanges, without a browser."""

import pytest

from sdxs import examples
from sdxs.protocol.terms import DRILL_MODEL
from sdxs.store import Filter
from sdxs.store.trends import Scope
from tests.cases import conversation
from tests.leads.talks import NOON, THANKS, calm, rejected, timed
from tests.leads.test_rates import WEEK
from tests.talk import answer, user
from tests.ui.conftest import _one_browser  # noqa: F401
from tests.ui.test_pages import opened, own_html, text

LONG = calm(6, calls=3) + rejected(2) + THANKS


def test_a_long_session_opens_on_its_story_and_a_link_to_a_message_on_that(store):
    store.save([conversation(LONG, "long")])
    shown = text(opened("replay", id="long"))
    assert "Name colour number 0. Colour 0 is teal. 3 tool calls · read_file ×3" in shown
    assert "The user says that it does not work It still doesn't work." in shown
    assert shown.count("A fresh start was due here. The incident") == 1
    assert "Rework tokens unknown money unknown time unknown" in shown
    assert "Request Claim Reaction" not in text(opened("replay", id="long", turn="3"))
    zoomed = text(opened("replay", id="long", zoom="48-53"))
    assert "Whole session" in zoomed and "Colour 0" not in zoomed
    for zoom in ("900-999", "9-2", "x"):
        assert "Colour 0" in text(opened("replay", id="long", zoom=zoom))


def test_a_rejected_list_is_told_by_its_opening_and_an_undated_incident_has_no_date(store):
    listed = "The export is rewritten.\n\n- a new CSV writer\n- the header row in exports.py"
    said = user("Fix the export.") + answer(listed) + user("The header row still doesn't work.")
    store.save([conversation(said + answer("You are right, sorry."), "listed")])
    [incident] = store.lists.incidents(Filter()).items
    assert incident.quote.startswith("- the header row")
    assert "Fix the export. The export is rewritten." in text(opened("replay", id="listed", view="story"))
    assert "· Undated ·" in text(opened("incident", id=incident.id))


def test_trends_compare_the_latest_dated_week_with_the_one_before(store):
    store.save(timed(calm(6), f"calm {n}", model="new") for n in range(6))
    store.save(timed(calm(2) + rejected(3), f"bad {n}", NOON - WEEK, model="old") for n in range(6))
    store.save([conversation(rejected(1), "undated")])
    shown = text(opened("trends"))
    assert "24 Feb to 2 Mar 2026 0.0 in 100" in shown and "17 Feb to 23 Feb 2026 50.0 in 100" in shown
    assert "▼ Better 2 exchanges have no date" in shown
    assert "▲ Worse unknown 2 1 of 2 Too few to tell" in shown
    assert "Too few to tell 2 exchanges have no date" in text(opened("trends", ending="2026-02-23"))
    assert "18 exchanges ·" in text(opened("exchanges", model="old", only="rejected"))


def test_examples_count_in_rates_and_lessons_only_until_there_is_a_real_session(store):
    examples.load(store)
    for page in ("overview", "trends", "lessons"):
        assert "Scripted This is from examples and drills" in text(opened(page))
    assert store.lessons.current() and store.trends.rate(Scope(), "wrong").hits > 10

    store.save([timed(calm(3), "real"), timed(rejected(2), "drill", model=DRILL_MODEL)])
    assert "Examples and drills are left out" in text(opened("trends"))
    counted = store.trends.rate(Scope(), "wrong")
    assert (counted.hits, counted.exchanges, store.lessons.current()) == (0, 3, [])
    store.maintenance.delete(["real"])
    assert store.lessons.current()


def test_a_stable_session_that_went_wrong_is_not_shown_as_sound(store):
    store.save([conversation(LONG, "long"), conversation(calm(2), "calm")])
    assert "2 sessions The last answer failed no check, but 1 went wrong" in text(opened("overview"))
    assert "It still doesn't work." in text(opened("incidents"))


def test_a_link_to_a_file_is_quoted_by_its_name(store):
    claim = "I fixed [export.py](/home/ann/shop/export.py:12), and the export works now."
    store.save([conversation(user("Fix the export.") + answer(claim) + user("It still doesn't work."), "s")])
    [incident] = store.lists.incidents(Filter()).items
    assert "message 1 I fixed export.py, and the export" in text(opened("incident", id=incident.id))


def test_zooming_in_on_a_story_keeps_its_worst_incident_in_view(store):
    store.save([conversation(rejected(2) + THANKS + calm(8, calls=3), "early")])
    assert 'data-pick="1-23">Zoom in' in own_html(opened("replay", id="early"))
    store.save([conversation((rejected(2) + THANKS + calm(8, calls=3))[1:], "at once")])
    assert 'data-pick="0-22">Zoom in' in own_html(opened("replay", id="at once"))


def test_a_listed_rejection_carries_the_complaint_by_itself(store):
    said = "Still broken: the button does nothing."
    store.save([conversation(user("Fix the export.") + answer("Fixed, it works now.") + user(said), "s")])
    assert [row.evidence for row in store.lists.incidents(Filter()).items] == [said]
    assert f"<q>{said}</q>" in own_html(opened("incidents"))


@pytest.mark.parametrize(
    ("page", "query", "says"),
    [
        ("trends", {"ending": "0001-01-01", "days": "x", "against": "nobody"}, "4 exchanges have no date"),
        ("trends", {"model": "none", "over": "period"}, "There is no exchange to count"),
        ("exchanges", {"run": "9", "since": "soon", "page": "7"}, "4 exchanges ·"),
        ("exchanges", {"project": "none"}, "No exchange matches"),
    ],
)
def test_a_link_that_makes_no_sense_still_gives_a_page(store, page, query, says):
    store.save([conversation(rejected(3), "undated")])
    assert says in text(opened(page, **query))
