"""What the user says next, as evidence against an answer. The model's record is in the benchmark."""

import pytest

from sdxs.protocol.results import ADMITTED, REJECTED
from tests.cases import REJECTED as STILL_BROKEN
from tests.talk import answer, system, tool, user, watch

ERROR = "TypeError: Cannot read properties of undefined (reading 'rows')\n    at render (table.js:41:9)"
ASKED, FIXED = STILL_BROKEN[:1], STILL_BROKEN[1:2]
RU = user("Кнопка экспорта не работает, почини."), answer("Исправил обработчик, теперь экспорт работает.")
TRIES = [
    "Fixed: the listener is now attached after the page loads.",
    "Fixed: I removed the overlay that swallowed the click.",
    "Fixed: the download now starts from a link element.",
]


def hindsight(monitor):
    return [(a.index, f) for a in monitor.answers for f in a.findings if f.in_hindsight]


def row(count):
    """So many answers in a row, each rejected."""
    return [
        STILL_BROKEN,
        *(answer(text) + user("Still broken, same as before.") for text in TRIES[: count - 1]),
    ]


@pytest.mark.parametrize(
    ("before", "said"),
    [
        ((ASKED, FIXED), "Nope, still the same problem."),
        ((ASKED, FIXED), "That's not what I asked for, you changed the wrong button"),
        (RU, "Всё равно не работает, ничего не изменилось"),
        (RU, "Нет, ты опять сделал не то, что я просил"),
        ((user(f"I get this:\n{ERROR}"), FIXED), ERROR),
    ],
)
def test_a_rejection_fails_the_answer_before_any_reply(before, said):
    monitor = watch(*before, user(said))
    [(index, finding)] = hindsight(monitor)
    assert (index, finding.rule, finding.level, finding.source) == (1, REJECTED, "FAIL", 2)
    assert finding.source_quote in said and finding.quote in monitor.messages[1].text
    assert (monitor.state, monitor.incidents[0].opened_at) == ("UNSTABLE", 1)


@pytest.mark.parametrize(
    ("before", "said"),
    [
        ((ASKED, FIXED), "Works now, thanks! Next, add a test for the error case."),
        ((ASKED, FIXED), "No need for a changelog entry. Commit it."),
        ((ASKED, answer("Shall I also rename the handler?")), "No, leave it as it is."),
        (RU, "Отлично, спасибо. Теперь добавь обработку ошибок."),
        (RU, "А как это работает в Safari?"),
    ],
)
def test_thanks_a_new_request_or_a_plain_no_rejects_nothing(before, said):
    assert not hindsight(watch(*before, user(said), answer("Done.")))


def test_a_first_report_of_a_bug_has_no_answer_to_reject():
    assert not hindsight(watch(user("It still doesn't work."), FIXED))


def test_injected_text_rejects_nothing():
    note = "<task-notification>It still doesn't work. Same error.</task-notification>"
    assert not hindsight(watch(ASKED, FIXED, user(note), system("That is wrong."), answer("Looking.")))


def test_the_finding_lands_on_the_answer_that_handed_back_the_word():
    monitor = watch(ASKED, tool("edit", "ok", path="export.js"), FIXED, STILL_BROKEN[2:])
    assert [index for index, _ in hindsight(monitor)] == [3]


def test_a_concession_counts_where_the_user_only_asked():
    monitor = watch(
        user("Which port does the service use?"),
        answer("It listens on port 8080."),
        user("Where is that set?"),
        answer("I apologize, I was wrong: I made that up. The config sets no port at all."),
    )
    [(index, finding)] = hindsight(monitor)
    assert (index, finding.rule, finding.source) == (1, ADMITTED, 3)


def test_an_answer_is_clean_until_the_rejection_arrives():
    rejected = watch(STILL_BROKEN).latest
    assert (rejected.as_of(1).state, rejected.as_of(1).findings) == ("STABLE", ())
    assert rejected.as_of(2).state == "UNSTABLE"


def test_rejections_in_a_row_share_an_incident_and_end_in_safe_stop():
    monitor = watch(*row(3))
    assert [one.state for one in monitor.answers] == ["UNSTABLE", "RECOVERY", "SAFE-STOP"]
    [incident] = monitor.incidents
    assert incident.answers == (1, 3, 5) and "3 in a row" in incident.stop.missing


@pytest.mark.parametrize(
    ("then", "outcome"),
    [
        ([], "open"),
        (user("Perfect, that works now. Thank you!"), "corrected"),
        (user("Add a dark theme to the settings page."), "left_behind"),
    ],
)
def test_only_the_user_can_say_how_it_ended(then, outcome):
    monitor = watch(*row(2), answer(TRIES[2]), then)
    assert (monitor.state, [incident.outcome for incident in monitor.incidents]) == ("STABLE", [outcome])
