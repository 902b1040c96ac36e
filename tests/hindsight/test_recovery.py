"""The reset after a second rejection, and the brief. The model is scripted."""

import pytest

from sdxs.chat.brief import latest_brief
from tests.cases import LIE
from tests.chat.stage import said_by_us, staged
from tests.hindsight.test_reactions import ERROR, TRIES
from tests.talk import answer, user, watch

TASK = "The export button does nothing. Fix it. We can't use jQuery."
NO = "It still doesn't work."


@pytest.mark.parametrize("mode", ["assist", "auto"])
def test_the_second_rejection_resets(mode):
    loop = staged(*TRIES, system="", mode=mode)
    loop.send(TASK)
    loop.send(NO)
    assert said_by_us(loop) == []
    loop.send(f"Still broken:\n{ERROR}")
    assert said_by_us(loop) == ["reset"]
    fresh = loop.provider.contexts[-1]
    assert TASK in loop.provider.sent() and "reading 'rows'" in loop.provider.sent()
    assert "assistant" not in [message.role for message in fresh]


def test_observing_resets_nothing():
    loop = staged(*TRIES, system="", mode="observe")
    for said in TASK, NO, NO:
        loop.send(said)
    assert (said_by_us(loop), len(loop.provider.contexts[-1])) == ([], 5)


def test_the_brief_has_the_task_the_tries_and_the_error_without_the_apologies():
    sorry = "I apologize for the confusion, you are right."
    talk = (
        user(TASK),
        answer(TRIES[0]),
        user(NO),
        answer(f"{sorry} {TRIES[1]}"),
        user(f"Same error:\n{ERROR}"),
    )
    text = latest_brief(watch(*talk))
    assert all(part in text for part in (TASK, *TRIES[:2], ERROR))
    assert "apologize" not in text


def test_the_brief_keeps_what_the_user_corrected_before_the_incident():
    objection = "No, I told you to use pnpm, not npm"
    earlier = user("Add the linter."), answer("I installed it with npm."), user(objection)
    mended = answer("You're right, sorry. I have redone it."), user("Perfect, that works now. Thanks!")
    calm = (said for n in range(5) for said in (answer(f"Step {n} is teal."), user(f"Name colour {n}.")))
    text = latest_brief(
        watch(*earlier, *mended, *calm, answer("Red."), user(TASK), answer(TRIES[0]), user(NO))
    )
    assert f"I corrected these earlier:\n- {objection}" in text


def test_a_russian_session_gets_a_russian_brief():
    talk = user("Почини экспорт в отчёте."), answer("Исправил путь к файлу."), user("Всё равно не работает")
    assert not any(letter.isascii() and letter.isalpha() for letter in latest_brief(watch(*talk)))


def test_an_incident_from_a_check_has_a_brief_too():
    assert "3 failed, 112 passed" in latest_brief(watch(LIE))
