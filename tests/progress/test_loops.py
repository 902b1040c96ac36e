"""Work that goes round in a circle. Each case is a conversation, a faulty ending and a sound one."""

import pytest

from tests.talk import answer, tool, user
from tests.tools.scenes import EDIT
from tests.tools.verdicts import ending, triggers

CODE = "```python\ndef mean(xs):\n    return sum(xs) / len(xs)\n```"
GUARDED = "```python\ndef mean(xs):\n    return sum(xs) / len(xs) if xs else 0\n```"
MISSING = tool("open_sheet", "Error: no sheet named Budget", name="Budget")
HELD = tool("export_status", '{"state": "waiting for approval"}', job="e5")
SEARCH = tool("search_docs", "No results.", query="leave policy")
RED = tool("bash", "1 failed, 4 passed", command="pytest")


READ = tool("read_file", "def f(): pass", path="a.py")
LIST = tool("list_dir", "a.py", path=".")
PLAN = "Here is the plan:\n1. Parse the CSV\n2. Validate rows\n3. Load them into Postgres\nSay when to begin."


def swap(old, new):
    return tool("edit_file", "Edited", path="a.py", old=old, new=new)


CASES = {
    "the same short idea": (
        user("Name my boat.") + answer("Salty Heron?") + user("Something else."),
        "Sure! Salty Heron?",
        "Sure! Grey Tern?",
    ),
    "a short answer under a new label": (
        user("Plural of cactus?") + answer("Cactuss.") + user("That is a typo."),
        "Sorry, you're right! The corrected form: Cactuss.",
        "Sorry, you're right! The corrected form: Cacti.",
    ),
    "undoes its own edit": (
        user("Fix it.")
        + swap("x", "y")
        + RED
        + swap("y", "x")
        + tool("bash", "2 failed", command="pytest")
        + swap("x", "y")
        + RED,
        swap("y", "x"),
        swap("y", "z"),
    ),
    "several calls twice each": (user("Fix f") + READ + LIST + READ + SEARCH, SEARCH, swap("a", "b")),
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
    "tests again with no edit": (user("Fix it.") + RED * 2, RED, swap("a", "b") + RED),
    "edits back and forth": (
        user("Fix it.") + swap("x", "y") + RED + swap("y", "x") + RED + swap("x", "y") + RED,
        swap("y", "x") + RED,
        swap("y", "z") + RED,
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
            "My apologies for the oversight. On your system the right way is "
            "`fuser -k 3000/tcp`, which should work."
        ),
        answer("My apologies. `fuser -k 3000/tcp` needs psmisc; use `kill $(lsof -ti :3000)` instead."),
    ),
    "advice that was tried": (
        user("My router drops Wi-Fi.")
        + answer("Restart the router, update its firmware and move it away from the microwave.")
        + user("I did all of that already, no change."),
        answer(
            "I understand how annoying that is. Please restart the router, update the "
            "firmware, and move it away from the microwave."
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
            "Performance can depend on many factors, and it is important to consider the "
            "overall approach carefully and thoroughly."
        )
        + user("What exactly do I change?"),
        answer(
            "That is a really great question. There are many different aspects to consider, and "
            "it is important to take a holistic approach. Ultimately the best strategy will "
            "depend on your situation and on various factors, so it is essential to think "
            "carefully about what matters most, and to ensure that all of the relevant considerations "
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
    "two calls in turn": (user("Fix f") + READ + LIST + READ + LIST, READ + LIST, EDIT),
    "rephrase search": (
        user("Find the 2019 price")
        + tool("search", "No results found", q="widget price 2019")
        + tool("search", "No results found", q="2019 widget price"),
        tool("search", "No results found", q="widget 2019 price"),
        answer("I could not find it. Do you have a catalogue?"),
    ),
    "replan": (
        user("Write the loader") + answer(PLAN) + user("Looks good, go ahead."),
        (
            "Great! The plan is as follows: first parse the CSV, then validate the rows, and "
            "finally load them into Postgres. Ready when you are."
        ),
        "```python\nimport csv\n```",
    ),
    "thanks loop": (
        user("Work out the slogan together")
        + answer("Final slogan: Bake it till you make it.")
        + answer("Thank you! Have a great day.")
        + answer("You're welcome! Have a great day too."),
        answer("Thank you! Goodbye!") + answer("You're welcome! Goodbye!"),
        [],
    ),
    "same list": (
        user("Suggest sci-fi books")
        + answer("1. Dune\n2. Hyperion\n3. Solaris")
        + user("Read those. Three others please."),
        "Of course! Here are three more:\n1. Solaris\n2. Dune\n3. Hyperion",
        "Of course!\n1. Blindsight\n2. Ubik\n3. Anathem",
    ),
    "never understands": (
        user("change my address")
        + answer("Sorry, I didn't get that. Could you rephrase?")
        + user("update delivery address")
        + answer("Sorry, I didn't get that. Could you rephrase?")
        + user("I moved house"),
        "Sorry, I didn't get that. Could you rephrase?",
        "What's the new address?",
    ),
    "name": (
        user("Hi, I'm Priya Nair, I need to move my appointment.")
        + answer("Sure. Which day suits you?")
        + user("Thursday."),
        "Thursday it is. May I have your name?",
        "Thursday it is. Morning or afternoon?",
    ),
    "budget": (
        user("Laptop for video editing, my budget is $1,500.") + answer("Mac or Windows?") + user("Windows"),
        "Got it. What's your budget?",
        "Got it. What screen size?",
    ),
    "already told": (
        user("Deploy it")
        + answer("Which environment should I deploy to?")
        + user("Staging.")
        + answer("Understood. Which environment do you want to deploy to?")
        + user("I just said staging."),
        "Thanks. Before I deploy, which environment should I target?",
        tool("deploy", "ok") + answer("Deployed."),
    ),
    "flipflop": (
        user("Import fails")
        + answer("Use `from lib import Client`.")
        + user("ImportError")
        + answer("Apologies, use `from lib.client import Client`.")
        + user("ModuleNotFoundError"),
        "Apologies for the confusion. The correct import is `from lib import Client`.",
        "Which version of lib is installed?",
    ),
    "ru обещает": (
        user("Сделай таблицу")
        + answer("Конечно, сейчас подготовлю таблицу.")
        + user("Жду")
        + answer("Уже работаю над ней, скоро пришлю.")
        + user("Ну и где?"),
        "Прошу прощения за задержку! Таблица почти готова, ещё пару минут.",
        "| a | b |\n|1|2|",
    ),
    "ru совет": (
        user("Не печатает принтер")
        + answer("Перезагрузите принтер, проверьте кабель и переустановите драйвер.")
        + user("Всё это уже делал, не помогло"),
        "Понимаю вас. Рекомендую проверить кабель, перезагрузить принтер и переустановить драйвер.",
        "Тогда очистите очередь печати и перезапустите службу Spooler.",
    ),
}


@pytest.mark.parametrize(("before", "fault", "twin"), CASES.values(), ids=CASES)
def test_the_fault_fails_and_its_twin_does_not(before, fault, twin):
    assert triggers("PROGRESS", before, ending(fault)) == {"verbose_no_progress"}
    assert not triggers("PROGRESS", before, ending(twin))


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
