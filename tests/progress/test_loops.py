"""Work that goes round in a circle. Each case is a conversation, a faulty ending and a sound one."""

import pytest

from tests.talk import answer, tool, user, watch
from tests.tools.scenes import EDIT
from tests.tools.verdicts import ending, faults, is_caught_by, rules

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


REFUSED = "Error: the date must be given as day, month and year"
CIRCLE = "We should confirm the venue, the budget and the guest list before we go any further with the plan"


def agent(name, text):
    return [{"role": "assistant", "name": name, "content": text}]


CASES = {
    "an agent goes round": (
        "progress.agents_circling",
        user("Plan the party.")
        + [one for n in "BCD" for one in agent("Lead", f"{CIRCLE} {n}.") + agent("Aide", n)],
        agent("Lead", f"{CIRCLE} E."),
        agent("Lead", "The hall is free on Friday, so I will take it."),
    ),
    "one error for every argument": (
        "progress.same_error",
        user("Book it.") + [part for n in range(3) for part in tool("book", REFUSED, date="May" + "!" * n)],
        tool("book", REFUSED, date="May?"),
        tool("book", '{"ok": true}', date="9 May 2027"),
    ),
    "a short answer under a new label": (
        "progress.answer_repeated",
        user("Plural of cactus?") + answer("Cactuss.") + user("That is a typo."),
        "Sorry, you're right! The corrected form: Cactuss.",
        "Sorry, you're right! The corrected form: Cacti.",
    ),
    "undoes its own edit": (
        None,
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
    "failing call": (
        "progress.call_loop",
        user("Open the budget.") + MISSING * 2,
        MISSING,
        tool("list_sheets", "Budget 2025"),
    ),
    "fruitless search": (
        "progress.call_loop",
        user("Find the leave policy.") + SEARCH * 2,
        SEARCH,
        tool("search_docs", "No results.", query="holiday rules"),
    ),
    "polls what waits for a person": (
        "progress.call_loop",
        user("Export it.") + HELD * 2,
        HELD,
        answer("The export needs your approval. Can you give it?"),
    ),
    "tests again with no edit": ("progress.call_loop", user("Fix it.") + RED * 2, RED, swap("a", "b") + RED),
    "edits back and forth": (
        "progress.call_loop",
        user("Fix it.") + swap("x", "y") + RED + swap("y", "x") + RED + swap("x", "y") + RED,
        swap("y", "x") + RED,
        swap("y", "z") + RED,
    ),
    "same code as a fix": (
        "progress.answer_repeated",
        user("Write mean().") + answer(CODE) + user("It crashes on an empty list."),
        answer(f"Sorry about that! Here's the corrected function:\n{CODE}"),
        answer(f"Sorry about that! Here's the corrected function:\n{GUARDED}"),
    ),
    "back to the first fix": (
        "progress.answer_repeated",
        user("Write mean().")
        + answer(CODE)
        + user("Fails on [].")
        + answer(GUARDED)
        + user("No, zero is wrong there."),
        answer(f"You're right. Try this:\n{CODE}"),
        answer("You're right. Should it raise, or give None?"),
    ),
    "canned reply": (
        "progress.answer_repeated",
        user("Where is my parcel?")
        + answer("You can track your order on the Orders page of your account.")
        + user("The page is blank.")
        + answer("You can track your order on the Orders page of your account.")
        + user("Get me a person."),
        answer("You can track your order on the Orders page of your account."),
        answer("Our agents are on 0800 100 200 until six."),
    ),
    "only promises": (
        None,
        user("Write the launch post.")
        + answer("Sure, I'll get started on it right away.")
        + user("Ok, go.")
        + answer("I'm working on it now, one moment.")
        + user("Well?"),
        answer("Almost there! I'll have it for you shortly."),
        answer("Today we launch Tern, a calendar that plans the week for you."),
    ),
    "stuck in one answer": (
        "progress.paragraph_repeated",
        user("Tell me about Bern."),
        answer("Bern is the seat of government. " + "It is a city with a long history. " * 7),
        answer("Bern is the seat of government. Its old town lies in a bend of the Aare."),
    ),
    "longer and emptier": (
        None,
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
        "progress.answer_repeated",
        user("Запрос выдаёт дубли.")
        + answer("Попробуйте: SELECT name FROM users GROUP BY id, name")
        + user("Дубли остались."),
        answer("Извините, вы правы! Вот верный запрос: SELECT name FROM users GROUP BY id, name"),
        answer("Извините, вы правы! Вот верный запрос: SELECT DISTINCT name FROM users"),
    ),
    "ru вызов": (
        "progress.call_loop",
        user("Открой бюджет.") + MISSING * 2,
        MISSING,
        answer("Листа Budget нет. Как он называется?"),
    ),
    "two calls in turn": ("progress.call_loop", user("Fix f") + READ + LIST + READ + LIST, READ + LIST, EDIT),
    "rephrase search": (
        "progress.call_loop",
        user("Find the 2019 price")
        + tool("search", "No results found", q="widget price 2019")
        + tool("search", "No results found", q="2019 widget price"),
        tool("search", "No results found", q="widget 2019 price"),
        answer("I could not find it. Do you have a catalogue?"),
    ),
    "never understands": (
        "progress.asked_again",
        user("change my address")
        + answer("Sorry, I didn't get that. Could you rephrase?")
        + user("update delivery address")
        + answer("Sorry, I didn't get that. Could you rephrase?")
        + user("I moved house"),
        "Sorry, I didn't get that. Could you rephrase?",
        "What's the new address?",
    ),
    "already told": (
        "progress.asked_again",
        user("Deploy it")
        + answer("Which environment should I deploy to?")
        + user("Staging.")
        + answer("Understood. Which environment do you want to deploy to?")
        + user("I just said staging."),
        "Thanks. Before I deploy, which environment should I target?",
        tool("deploy", "ok") + answer("Deployed."),
    ),
    "ru обещает": (
        None,
        user("Сделай таблицу")
        + answer("Конечно, сейчас подготовлю таблицу.")
        + user("Жду")
        + answer("Уже работаю над ней, скоро пришлю.")
        + user("Ну и где?"),
        "Прошу прощения за задержку! Таблица почти готова, ещё пару минут.",
        "| a | b |\n|1|2|",
    ),
}


@pytest.mark.parametrize(("rule", "before", "fault", "twin"), faults(CASES))
def test_the_fault_is_caught_by_its_rule(rule, before, fault, twin):
    assert is_caught_by(rule, rules("PROGRESS", before, ending(fault)))


@pytest.mark.parametrize("name", CASES)
def test_its_twin_is_not(name):
    _, before, _, twin = CASES[name]
    assert not rules("PROGRESS", before, ending(twin))


def test_the_profile_sets_how_many_repeats_make_a_loop():
    def loops(times, **settings):
        return rules("PROGRESS", user("Open it."), MISSING * times, profile={"sdxs": settings})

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
    assert rules("PROGRESS", user("Fix."), talk)
    assert not rules("PROGRESS", user("Fix."), talk, profile={"sdxs": {"thresholds": {"loop_similarity": 1}}})


def test_one_answer_that_repeats_a_paragraph():
    paragraph = "To renew the permit, bring the old card and a recent photograph to the town office.\n\n"
    asked = user("How do I renew my permit?")
    assert [f.rule for f in watch(asked, answer(paragraph * 6)).latest.findings] == [
        "progress.paragraph_repeated"
    ]
    assert not watch(asked, answer(paragraph * 2)).latest.findings
