"""The queries behind the lists and the overview, on each engine."""

from datetime import UTC, datetime, timedelta

import pytest

from sdxs.protocol.incident_tracker import incident_id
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


def test_the_choices_of_a_filter_are_what_is_stored(filled):
    assert filled.lists.incidents(Filter(model="unknown")).total == 1
    assert filled.lists.choices() == {
        "model": ["small", "large", "unknown"],
        "source": ["proxy", "file"],
        "project": ["unknown"],
        "assignee": ["Ana"],
        "tag": [],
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
