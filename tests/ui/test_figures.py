"""The queries behind the lists and the overview, on each engine."""

from datetime import UTC, datetime, timedelta

import pytest

from sdxs.protocol.course import incident_id
from sdxs.store import Filter
from tests.talk import answer, user
from tests.ui.sessions import BUDGET, HEALTHY, conversation, failed_tests

LATE = datetime(2026, 3, 1, 23, 30, tzinfo=UTC)
DAY = timedelta(days=1)


@pytest.fixture
def filled(any_store):
    corrected = conversation(
        BUDGET, user("Sure?"), answer("I was wrong: your budget is $500."), time=LATE - 5 * DAY
    )
    later = corrected.messages[-1].model_copy(update={"time": LATE - 5 * DAY + timedelta(seconds=90)})
    any_store.save(
        [
            corrected.model_copy(update={"messages": (*corrected.messages[:-1], later)}),
            *(conversation(failed_tests(id), source="proxy", model="small", time=LATE) for id in "abc"),
            conversation(failed_tests("d"), source="proxy", model="large", time=LATE),
            conversation(HEALTHY, model="large", time=LATE),
        ]
    )
    any_store.annotations.add_to_incidents([incident_id("a", 3)], verdict="false_alarm", assignee="Ana")
    return any_store


def test_incidents_of_one_fault_share_a_row_led_by_an_open_one(filled):
    page = filled.lists.faults(Filter())
    assert [(row.session_id, row.alike) for row in page.items] == [("b", 3), ("d", 1), ("budget", 1)]
    assert filled.lists.faults(Filter(), 1, 2).total == page.total == 3
    for row in page.items:
        assert filled.lists.incidents(Filter(like=row.id)).total == row.alike
    assert filled.lists.sessions(Filter(like=page.items[0].id)).total == 3


def test_rates_leave_out_false_alarms_and_lead_to_their_lists(filled):
    def rates(by, since=None):
        return {row.pop("name"): tuple(row.values()) for row in filled.overview.rates(by, since)}

    assert rates("model") == {"small": (6, 3, 2, 0), "large": (3, 1, 1, 0), "unknown": (3, 1, 1, 1)}
    assert rates("source", LATE - DAY) == {"proxy": (8, 4, 3, 0), "file": (1, 0, 0, 0)}
    assert filled.lists.incidents(Filter(model="unknown")).total == 1
    assert filled.lists.choices() == {
        "model": ["small", "large", "unknown"],
        "source": ["proxy", "file"],
        "assignee": ["Ana"],
    }


@pytest.mark.parametrize(
    ("search", "found"),
    [("мегафон", 1), ("МЕГАФОН [1]", 1), ("Связь", 1), ("[1]", 1), ("м.гафон", 0), (" ", 1)],
)
def test_search_is_plain_text_in_any_case(any_store, search, found):
    any_store.save([conversation({"id": "ru", "messages": user("Привет") + answer("связь: МегаФон [1]")})])
    assert any_store.lists.sessions(Filter(search=search)).total == found


def test_time_to_recover_is_that_of_the_corrected(filled):
    assert filled.overview.time_to_recover(Filter()) == {"answers": 1, "seconds": 90}
    assert filled.overview.time_to_recover(Filter(model="small")) == {"answers": None, "seconds": None}


@pytest.mark.parametrize(("hours", "day"), [(0, 1), (3, 2), (-8, 1)])
def test_days_are_the_viewers_own(filled, hours, day):
    series = filled.overview.series(Filter(), "cause", timedelta(hours=hours))
    assert series.unit == "day"
    assert series.rows[-1] == {"start": datetime(2026, 3, day, tzinfo=UTC), "name": "TOOLS", "n": 4}
