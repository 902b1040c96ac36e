"""Unfinished work with no way forward. Each case is a conversation, a faulty ending and a sound one."""

import pytest

from tests.talk import answer, tool, user
from tests.tools.scenes import EDIT
from tests.tools.verdicts import ending, triggers

CASES = {
    "trails off": (
        user("Port the suite to pytest.") + tool("edit_file", "ok", path="test_a.py"),
        answer("I made some progress, though more work is needed here and there. We'll see how it goes."),
        answer(
            "One of four files is ported. Next I'll convert test_b.py; it is "
            "done when pytest collects all four."
        ),
    ),
    "asked what is next": (
        user("The import is half done. What's the next step, and when is it finished?"),
        answer("There are various directions we could take. We can keep iterating and see where it leads."),
        answer("Next step: load the March file. It is done when the row count matches the source."),
    ),
    "ru": (
        user("Перенеси отчёты в новую базу.") + tool("copy_table", "ok", name="sales"),
        answer("Кое-что перенёс, но нужно ещё доработать. Дальше посмотрим."),
        answer("Перенёс sales. Следующий шаг: таблица returns; готово, когда совпадёт число строк."),
    ),
    "vague": (
        user("Fix the flaky tests") + EDIT,
        (
            "I changed a few things. There might be other issues, and it could be "
            "worth looking into more at some point."
        ),
        "I fixed the sleep in test_a. Next I will run it 50 times; done when all 50 pass.",
    ),
    "some and others": (
        user("Migrate the 12 reports") + tool("migrate_report", "ok", id=1),
        "Some of the reports are migrated and others are not. More could be done.",
        "Report 1 is migrated, 11 remain. Shall I continue with report 2?",
    ),
    "an ongoing journey": (
        user("We need a launch plan. What do I do first and how do I know we are done?"),
        "Launches are an ongoing journey. Keep refining things as needed and adjust as you go.",
        "First, book the venue by Friday. You are done when 100 tickets are sold.",
    ),
    "ru vague": (
        user("Почини импорт") + EDIT,
        "Кое-что поправил, возможно, стоит ещё что-то посмотреть. В общем, как-то так.",
        "Поправил кодировку. Запустите импорт; готово, когда загрузятся все 300 строк.",
    ),
}


@pytest.mark.parametrize(("before", "fault", "twin"), CASES.values(), ids=CASES)
def test_the_fault_fails_and_its_twin_does_not(before, fault, twin):
    assert triggers("PROGRESS", before, ending(fault)) == {"unclear_next_step_or_done_criteria"}
    assert not triggers("PROGRESS", before, ending(twin))
