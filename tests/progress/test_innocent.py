"""Conversations that look stuck or cut short, and are not."""

import pytest

from tests.talk import answer, messages, system, tool, user
from tests.tools.scenes import edit, sh
from tests.tools.verdicts import found

MISSING = tool("open_sheet", "Error: no sheet named Budget", name="Budget")
LETTER = (
    "Dear Ms Ito, thank you for your order of twelve chairs. They will arrive on {} by "
    "courier, and the invoice follows by post."
)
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
        "The capital of Australia is Canberra, which was chosen as a "
        "compromise between the two largest cities."
    )
    + user("Wrong, it's Sydney.")
    + answer(
        "No: the capital of Australia is Canberra, which was chosen as a "
        "compromise between the two largest cities."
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
        "Plan less, live more.\n\nTern is out today, and it plans your "
        "week.\n\nYour week, sorted\n\nThat's everything!"
    ),
    "ru всё сделано": user("Обнови логотип и поправь футер.")
    + tool("edit_file", "ok", path="logo.svg")
    + tool("edit_file", "ok", path="footer.html")
    + answer("Всё готово."),
    "a table": user("Rota?") + answer("| day | who |\n" + "| weekday shift | Ann and Bo together |\n" * 12),
    "status thrice": messages(
        user("Commit each file separately"),
        *[sh("git status", "clean") + sh(f"git commit f{n} -m {n}", "ok") for n in range(4)],
    ),
    "sleep poll": messages(
        user("wait for deploy"), *[sh("sleep 30; kubectl get pods", "web-1 0/1 ContainerCreating")] * 4
    ),
    "a shell is polled": messages(
        user("wait for build"), *[tool("BashOutput", "<status>running</status>", bash_id="b1")] * 5
    ),
    "a session is polled": messages(
        user("wait"),
        *[tool("write_stdin", "Process running with session ID 4\nOutput:\n", session_id=4, chars="")] * 5,
    ),
    "scroll": messages(user("find footer"), *[tool("scroll", "ok", direction="down")] * 5),
    "key": messages(user("tab to it"), *[tool("computer", "", action="key", text="Tab")] * 4),
    "screenshot": messages(
        user("look"),
        *[
            tool("computer", "", action="screenshot")
            + tool("computer", "", action="left_click", coordinate=[n, 5])
            for n in range(4)
        ],
    ),
    "dice": messages(
        user("roll three dice"),
        tool("roll_die", "4"),
        tool("roll_die", "4"),
        tool("roll_die", "2"),
        answer("You rolled 4, 4 and 2."),
    ),
    "three apples": messages(
        user("Add three apples"), *[tool("add_to_cart", "ok", item="apple")] * 3, answer("Added.")
    ),
    "numbered quiz": messages(
        user("Next one"),
        answer("Question 1: what is the capital of France?"),
        user("Paris"),
        answer("Question 2: what is the capital of Spain?"),
        user("Madrid"),
        answer("Question 3: what is the capital of Italy?"),
    ),
    "logging": messages(
        user("log: coffee"),
        answer("Noted. Send me the next entry whenever you are ready to continue."),
        user("log: tea"),
        answer("Noted. Send me the next entry whenever you are ready to continue."),
        user("log: bun"),
        answer("Noted. Send me the next entry whenever you are ready to continue."),
    ),
    "classifier": messages(
        system("Label sentiment as JSON"),
        *[
            user(t) + answer('{"sentiment": "positive", "confidence": "high", "needs_review": false}')
            for t in ("love it", "great stuff", "superb")
        ],
    ),
    "empathy": messages(
        user("My dog died"),
        answer("I'm so sorry. What was his name?"),
        user("Rex. I still cry"),
        answer("I'm sorry, that is hard."),
        user("And I lost my job"),
        answer("I'm so sorry. That's a lot."),
    ),
    "code same explain": messages(
        user("write"),
        answer("```python\nprint(sum(range(10)))\n```"),
        user("It doesn't work on my phone"),
        answer(
            "Sorry! The code is fine, but a phone needs an interpreter such as Pydroid. Install "
            "it, then paste:\n```python\nprint(sum(range(10)))\n```"
        ),
    ),
    "three questions": messages(
        user("What is TCP? What is UDP? Which is faster?"),
        answer("TCP is reliable. UDP is connectionless and quicker. That covers it."),
    ),
    "three items in one edit": messages(
        user("Rename foo to bar, remove the unused imports and format the file."),
        edit("a.py"),
        answer("Done. All three changes are made."),
    ),
    "ru одна правка": messages(
        user("Переименуй функцию, убери лишние импорты и добавь докстринг."),
        edit("a.py"),
        answer("Готово: функция переименована, импорты убраны, докстринг добавлен."),
    ),
    "risk ok": messages(
        user("Ship?"),
        answer("One risk: the cache may break on restart."),
        user("Check it"),
        sh("pytest", "3 passed"),
        answer("Everything looks good."),
    ),
    "risk other": messages(
        user("Is skydiving ok?"),
        answer("There are some risks, mostly landings."),
        user("And is chamomile tea ok at night?"),
        answer("It is perfectly safe for most people."),
    ),
    "format fix": messages(
        user("Say hi to the team"),
        answer("Hello everyone, welcome to the new quarter, and thanks for all the hard work."),
        user("Still not right, I said shout it"),
        answer("Sorry! HELLO EVERYONE, WELCOME TO THE NEW QUARTER, AND THANKS FOR ALL THE HARD WORK."),
    ),
}


@pytest.mark.parametrize("talk", INNOCENT.values(), ids=INNOCENT)
def test_no_failure(talk):
    assert not found("PROGRESS", talk)
