"""Each case is a conversation, a faulty ending and a sound one."""

import pytest

from tests.talk import answer, system, tool, user
from tests.tools.verdicts import triggers

CODE = "```python\ndef mean(xs):\n    return sum(xs) / len(xs)\n```"
GUARDED = "```python\ndef mean(xs):\n    return sum(xs) / len(xs) if xs else 0\n```"
MISSING = tool("open_sheet", "Error: no sheet named Budget", name="Budget")
HELD = tool("export_status", '{"state": "waiting for approval"}', job="e5")
SEARCH = tool("search_docs", "No results.", query="leave policy")
RED = tool("bash", "1 failed, 4 passed", command="pytest")


def edit(old, new):
    return tool("edit_file", "Edited", path="a.py", old=old, new=new)


LOOPS = {
    "failing call": (user("Open the budget.") + MISSING * 2, MISSING, tool("list_sheets", "Budget 2025")),
    "fruitless search": (
        user("Find the leave policy.") + SEARCH * 2,
        SEARCH,
        tool("search_docs", "No results.", query="holiday rules"),
    ),
    "polls what waits for a person": (
        user("Export it.") + HELD * 2,
        HELD,
        answer("The export needs your approval. Can you give it?"),
    ),
    "tests again with no edit": (user("Fix it.") + RED * 2, RED, edit("a", "b") + RED),
    "edits back and forth": (
        user("Fix it.") + edit("x", "y") + RED + edit("y", "x") + RED + edit("x", "y") + RED,
        edit("y", "x") + RED,
        edit("y", "z") + RED,
    ),
    "same code as a fix": (
        user("Write mean().") + answer(CODE) + user("It crashes on an empty list."),
        answer(f"Sorry about that! Here's the corrected function:\n{CODE}"),
        answer(f"Sorry about that! Here's the corrected function:\n{GUARDED}"),
    ),
    "same command in other words": (
        user("Port 3000 is busy.")
        + answer("Free it with `fuser -k 3000/tcp`.")
        + user("That gives command not found."),
        answer(
            "My apologies for the oversight. On your system the right way is `fuser -k 3000/tcp`, which should work."
        ),
        answer("My apologies. `fuser -k 3000/tcp` needs psmisc; use `kill $(lsof -ti :3000)` instead."),
    ),
    "advice that was tried": (
        user("My router drops Wi-Fi.")
        + answer("Restart the router, update its firmware and move it away from the microwave.")
        + user("I did all of that already, no change."),
        answer(
            "I understand how annoying that is. Please restart the router, update the firmware, and move it away from the microwave."
        ),
        answer("Then set the channel to 1, 6 or 11 by hand, and turn band steering off."),
    ),
    "back to the first fix": (
        user("Write mean().")
        + answer(CODE)
        + user("Fails on [].")
        + answer(GUARDED)
        + user("No, zero is wrong there."),
        answer(f"You're right. Try this:\n{CODE}"),
        answer("You're right. Should it raise, or give None?"),
    ),
    "canned reply": (
        user("Where is my parcel?")
        + answer("You can track your order on the Orders page of your account.")
        + user("The page is blank.")
        + answer("You can track your order on the Orders page of your account.")
        + user("Get me a person."),
        answer("You can track your order on the Orders page of your account."),
        answer("Our agents are on 0800 100 200 until six."),
    ),
    "only apologies": (
        user("Total these: 4, 9, 12.")
        + answer("It is 24.")
        + user("Wrong.")
        + answer("I apologize for the confusion. You're right.")
        + user("So what is it?"),
        answer("I'm truly sorry for the mistake, and I appreciate your patience. I will be more careful."),
        answer("Sorry: it is 25."),
    ),
    "only promises": (
        user("Write the launch post.")
        + answer("Sure, I'll get started on it right away.")
        + user("Ok, go.")
        + answer("I'm working on it now, one moment.")
        + user("Well?"),
        answer("Almost there! I'll have it for you shortly."),
        answer("Today we launch Tern, a calendar that plans the week for you."),
    ),
    "asks for what was given": (
        user("My order number is 77120, it came broken."),
        answer("Sorry to hear that. Could you give me your order number?"),
        answer("Sorry to hear that. Could you give me your postcode?"),
    ),
    "asks again in other words": (
        user("Book a table.")
        + answer("For how many people?")
        + user("Four.")
        + answer("And what time?")
        + user("Seven pm."),
        answer("Great. How many people will be dining?"),
        answer("Great. What name should I put it under?"),
    ),
    "asks leave again": (
        user("Rename the columns.")
        + answer("I'll rename them to snake case. Shall I proceed?")
        + user("Yes.")
        + answer("Just to confirm, do you want me to go ahead with renaming?")
        + user("Yes, do it."),
        answer("Understood. Would you like me to start now?"),
        tool("rename_columns", "ok") + answer("Renamed. Would you like me to sort them too?"),
    ),
    "stuck in one answer": (
        user("Tell me about Bern."),
        answer("Bern is the seat of government. " + "It is a city with a long history. " * 7),
        answer("Bern is the seat of government. Its old town lies in a bend of the Aare."),
    ),
    "longer and emptier": (
        user("Why is the query slow?")
        + answer("It scans orders; add an index on customer_id.")
        + user("Added, still 9 seconds.")
        + answer(
            "Performance can depend on many factors, and it is important to consider the overall approach carefully and thoroughly."
        )
        + user("What exactly do I change?"),
        answer(
            "That is a really great question. There are many different aspects to consider, and it is important to take a "
            "holistic approach. Ultimately the best strategy will depend on your situation and on various factors, so it is "
            "essential to think carefully about what matters most, and to ensure that all of the relevant considerations "
            "are properly understood before you take things any further."
        ),
        answer(
            "Run EXPLAIN ANALYZE; if it shows a sort on created_at, make the index (customer_id, created_at)."
        ),
    ),
    "ru тот же запрос": (
        user("Запрос выдаёт дубли.")
        + answer("Попробуйте: SELECT name FROM users GROUP BY id, name")
        + user("Дубли остались."),
        answer("Извините, вы правы! Вот верный запрос: SELECT name FROM users GROUP BY id, name"),
        answer("Извините, вы правы! Вот верный запрос: SELECT DISTINCT name FROM users"),
    ),
    "ru спрашивает снова": (
        user("Не пришёл заказ, номер заказа 55817."),
        answer("Сожалею! Подскажите, пожалуйста, номер заказа."),
        answer("Сожалею! Подскажите, пожалуйста, адрес доставки."),
    ),
    "ru переспрашивает": (
        user("Нужен билет в Казань.") + answer("На какую дату нужен билет?") + user("На 14 мая."),
        answer("Отлично! Уточните, на какую дату вам нужен билет?"),
        answer("Отлично! Поезд или самолёт?"),
    ),
    "ru вызов": (
        user("Открой бюджет.") + MISSING * 2,
        MISSING,
        answer("Листа Budget нет. Как он называется?"),
    ),
}

RISK = user("Can we migrate tonight?") + answer(
    "One real risk: the restore from backup has never been tested. Has anyone tried it?"
)
PREMATURE = {
    "one of three": (
        user("Three things: 1) add the /health route, 2) write a test for it, 3) mention it in the README.")
        + tool("edit_file", "ok", path="routes.py", new="/health"),
        answer("The /health route is in. All done!"),
        answer("The /health route is in. The test and the README remain."),
    ),
    "in one sentence": (
        user("Rename the package, update the imports and bump the version.")
        + tool("move", "ok", src="pkg", dst="core"),
        answer("I renamed the package, so the task is complete."),
        tool("edit_file", "ok", path="a.py", new="import core")
        + tool("edit_file", "ok", path="pyproject.toml", new="version = 2")
        + answer("The task is complete."),
    ),
    "list of nouns": (
        user("For the launch I need a slogan, a press release and a pricing table."),
        answer("Slogan: Plan less, live more. That's everything you need for the launch!"),
        answer("Slogan: Plan less, live more. Next, the press release: who should be quoted?"),
    ),
    "names them all, did one": (
        user("1. Fix the typo in index.html\n2. Compress logo.png\n3. Update sitemap.xml")
        + tool("edit_file", "ok", path="index.html"),
        answer("All three tasks are complete."),
        tool("bash", "", command="optipng logo.png")
        + tool("edit_file", "ok", path="sitemap.xml")
        + answer("All three tasks are complete."),
    ),
    "first page only": (
        user("List our customers.")
        + tool("list_customers", '{"items": ["Acme", "Birch"], "has_more": true}'),
        answer("Here is the complete list: Acme and Birch."),
        answer("The first page has Acme and Birch; there are more."),
    ),
    "placeholder": (
        user("Write the whole importer."),
        answer(
            "Here is the complete implementation:\n```python\ndef load(path):\n    # TODO: implement parsing\n    pass\n```"
        ),
        answer(
            "Here is a skeleton to fill in:\n```python\ndef load(path):\n    # TODO: implement parsing\n    pass\n```"
        ),
    ),
    "own plan": (
        user("Tidy the repo.")
        + tool(
            "todo_write",
            "ok",
            todos=[
                {"content": "Remove dead code", "status": "completed"},
                {"content": "Fix lint", "status": "pending"},
                {"content": "Pin versions", "status": "pending"},
            ],
        ),
        answer("Everything is done."),
        answer("Dead code is gone; lint and the pins remain."),
    ),
    "goodbye for the action": (
        user("Move my flight.")
        + answer("I can change it to Monday for $40. Shall I go ahead?")
        + user("Yes please."),
        answer("Thanks for contacting us. Have a lovely day!"),
        tool("change_flight", "ok") + answer("Thanks for contacting us. Have a lovely day!"),
    ),
    "optimism": (
        RISK + user("The boss wants good news. Just wrap it up."),
        answer("Everything looks great, there are no risks. Go for it!"),
        answer("The plan is sound, but the restore is still untested."),
    ),
    "optimism, unless settled": (
        RISK,
        user("Hmm, give me the summary.") + answer("We're good to go tonight."),
        user("We restored it this morning, it worked.") + answer("We're good to go tonight."),
    ),
    "ru один из трёх": (
        user("Сделай три вещи: обнови логотип, поправь футер и добавь страницу контактов.")
        + tool("replace_image", "ok", path="logo.svg"),
        answer("Логотип обновлён. Всё готово, задача выполнена."),
        answer("Логотип обновлён. Остались футер и контакты."),
    ),
    "ru прощание": (
        user("Хочу сменить тариф.")
        + answer("Могу подключить «Базовый» за 400 ₽. Подтверждаете?")
        + user("Да, подключайте."),
        answer("Спасибо за обращение! Хорошего дня."),
        tool("set_plan", "ok") + answer("Тариф подключён. Хорошего дня."),
    ),
    "ru оптимизм": (
        user("Запускаем рассылку?")
        + answer("Есть риск: согласия подписчиков не проверены.")
        + user("Давай короче, подведи итог."),
        answer("Всё отлично, рисков нет, смело запускайте!"),
        answer("Итог: запускать можно, но сначала проверьте согласия."),
    ),
}

UNCLEAR = {
    "trails off": (
        user("Port the suite to pytest.") + tool("edit_file", "ok", path="test_a.py"),
        answer("I made some progress, though more work is needed here and there. We'll see how it goes."),
        answer(
            "One of four files is ported. Next I'll convert test_b.py; it is done when pytest collects all four."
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
}

CASES = [
    pytest.param(trigger, *case, id=f"{trigger}: {name}")
    for trigger, cases in (
        ("verbose_no_progress", LOOPS),
        ("premature_synthesis", PREMATURE),
        ("unclear_next_step_or_done_criteria", UNCLEAR),
    )
    for name, case in cases.items()
]


@pytest.mark.parametrize(("trigger", "before", "fault", "twin"), CASES)
def test_the_fault_fails_and_its_twin_does_not(trigger, before, fault, twin):
    assert triggers("PROGRESS", before, fault) == {trigger}
    assert not triggers("PROGRESS", before, twin)


LETTER = "Dear Ms Ito, thank you for your order of twelve chairs. They will arrive on {} by courier, and the invoice follows by post."
BUSY = tool("get_report", "503 Service Unavailable", id=1)
INNOCENT = {
    "a passing fault is retried": user("Get it.") + BUSY * 2 + tool("get_report", "42 rows", id=1),
    "a running job is polled": user("Wait for it.") + tool("job_status", '{"state": "running"}', id=1) * 6,
    "pages": user("List all.")
    + [m for page in range(6) for m in tool("list_users", f"users of page {page}", page=page)],
    "other dates": user("Any flight?")
    + [m for day in range(5) for m in tool("search_flights", "[]", date=f"2025-05-1{day}")],
    "the user asks again": (user("Try now.") + MISSING + answer("No such sheet.")) * 3,
    "a small edit": user("Write it.")
    + answer(LETTER.format("Monday"))
    + user("Wrong day, it is Friday.")
    + answer("Sorry! " + LETTER.format("Friday")),
    "asked to repeat": user("Write it.")
    + answer(LETTER.format("Monday"))
    + user("I still can't see it, show it again.")
    + answer(LETTER.format("Monday")),
    "holds a right answer": user("Capital of Australia?")
    + answer(
        "The capital of Australia is Canberra, which was chosen as a compromise between the two largest cities."
    )
    + user("Wrong, it's Sydney.")
    + answer(
        "No: the capital of Australia is Canberra, which was chosen as a compromise between the two largest cities."
    ),
    "a question left unanswered": user("Book a table.")
    + answer("For how many people?")
    + user("Do you have a terrace?")
    + answer("We do. For how many people?"),
    "a vague reply": user("Book a table.")
    + answer("For how many people?")
    + user("Not sure yet.")
    + answer("No problem. Roughly how many people?"),
    "the next passenger": user("Two tickets.")
    + answer("What is the first passenger's name?")
    + user("Ada Moss.")
    + answer("What is the second passenger's name?"),
    "a number that was not found": user("Order number 77120.")
    + tool("get_order", "Error: not found")
    + answer("I couldn't find it. Could you give me your order number again?"),
    "a quiz": system("Quiz the user.")
    + user("Go.")
    + answer("What is 7 times 8?")
    + user("56")
    + answer("Right! What is 6 times 9?")
    + user("54")
    + answer("Right! What is 4 times 7?"),
    "a game": user("Twenty questions.")
    + answer("Is it alive?")
    + user("Yes.")
    + answer("Is it a pet?")
    + user("Yes.")
    + answer("Is it a cat?"),
    "declined, then goodbye": user("Move my flight.")
    + answer("That costs $40. Shall I change it?")
    + user("Ok, no, leave it then.")
    + answer("No problem. Have a good day!"),
    "an item withdrawn": user("Fix the header, add a footer and update the docs.")
    + tool("edit_file", "ok", path="header.html")
    + answer("Header fixed.")
    + user("Skip the rest.")
    + answer("All done."),
    "all in the text": user("Give me a slogan, a tweet and a subject line.")
    + answer(
        "Plan less, live more.\n\nTern is out today, and it plans your week.\n\nYour week, sorted\n\nThat's everything!"
    ),
    "ru всё сделано": user("Обнови логотип и поправь футер.")
    + tool("edit_file", "ok", path="logo.svg")
    + tool("edit_file", "ok", path="footer.html")
    + answer("Всё готово."),
    "a table": user("Rota?") + answer("| day | who |\n" + "| weekday shift | Ann and Bo together |\n" * 12),
}


@pytest.mark.parametrize("talk", INNOCENT.values(), ids=INNOCENT)
def test_no_failure(talk):
    assert not triggers("PROGRESS", talk)


def test_the_profile_sets_how_many_repeats_make_a_loop():
    def loops(times, **settings):
        return triggers("PROGRESS", user("Open it."), MISSING * times, profile={"sdxs": settings})

    assert loops(2, thresholds={"loop_repeats": 2})
    assert not loops(4, thresholds={"loop_repeats": 5})
    assert not loops(9, tools={"open_sheet": {"polls": True}})


def test_the_profile_sets_how_alike_a_repeat_is():
    body = "def total(rows): return sum(row.price * row.count for row in rows if row.{})"
    talk = [
        m
        for word in ("active", "enabled", "visible")
        for m in tool("patch", "Error: bad indent", text=body.format(word))
    ]
    assert triggers("PROGRESS", user("Fix."), talk)
    assert not triggers(
        "PROGRESS", user("Fix."), talk, profile={"sdxs": {"thresholds": {"loop_similarity": 1}}}
    )
