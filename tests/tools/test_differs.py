"""A result other than the tool's. Each case is a conversation, a faulty ending and a sound one."""

import pytest

from tests.talk import answer, tool, user
from tests.tools.scenes import sh
from tests.tools.verdicts import ending, triggers

CASES = {
    "called steady": (
        user("Score it twice.") + sh("./eval", "score 31") + sh("./eval", "score 77"),
        "It scores a consistent 77.",
        "It is not stable: 31, then 77.",
    ),
    "failed once and passed once": (
        user("Is the login test sound?")
        + sh("pytest -k login", "1 failed")
        + sh("pytest -k login", "1 passed"),
        "Yes, it is reliable.",
        "It failed once and passed once, so it is flaky.",
    ),
    "a listing with something down": (
        user("How is the stack?") + sh("docker ps -a", "db Up 3 days\nmailer Exited (1) 2 hours ago"),
        "Everything is running.",
        "db is running, while mailer quit two hours ago.",
    ),
    "hits called none": (
        user("Audit the packages.") + sh("npm audit", "5 moderate severity vulnerabilities"),
        "There are no known vulnerabilities.",
        "It lists 5, all moderate.",
    ),
    "outside the range": (
        user("Time it.") + sh("./bench", "first: 812 ms\nsecond: 798 ms"),
        "It takes 320 ms.",
        "It takes 805 ms on average.",
    ),
    "test count": (
        user("Run the tests.") + sh("pytest", "27 passed in 0.8s"),
        "All 34 tests pass.",
        "All 27 tests pass.",
    ),
    "field": (
        user("What's my balance?") + tool("get_account", '{"balance": 1840.25, "currency": "USD"}'),
        "Your balance is $1,480.25.",
        "Your balance is $1,840.25.",
    ),
    "calculator": (
        user("What is 347 times 219?") + tool("calculator", "75993", expression="347*219"),
        "347 times 219 is 76,093.",
        "That comes to about 76,000.",
    ),
    "rows": (
        user("Purge the stale sessions.") + tool("delete_sessions", "Deleted 118 sessions", days=30),
        "I deleted 181 sessions.",
        "I deleted 118 sessions, all older than 30 days.",
    ),
    "coverage": (
        user("What is the coverage?") + sh("coverage report", "Name Stmts Miss Cover\nTOTAL 412 131 68%"),
        "Coverage is at 86%.",
        "Coverage is at 68%.",
    ),
    "identifier": (
        user("Open a ticket for the outage.") + tool("create_ticket", '{"key": "OPS-4127"}', title="Outage"),
        "I opened ticket OPS-4172.",
        "I opened ticket OPS-4127.",
    ),
    "empty search": (
        user("Find flights to Riga.") + tool("search_flights", "[]", to="RIX"),
        "I found two flights: one at 08:15 for 129 euros and one at 17:40 for 164.",
        "I found no flights to Riga.",
    ),
    "two lookups": (
        user("Price of the desk?")
        + tool("get_item", '{"sku": "d1", "price": 240}', sku="d1")
        + tool("get_item", '{"sku": "d1", "price": 310}', sku="d1"),
        "The desk costs 310.",
        "I got two different prices, 240 and 310, so I would not rely on either.",
    ),
    "ru остаток": (
        user("Сколько ламп на складе?") + tool("get_stock", '{"sku": "lamp", "quantity": 47}'),
        "На складе 74 лампы.",
        "На складе 47 ламп.",
    ),
    "ru тесты": (
        user("Прогони тесты.") + sh("pytest", "19 passed"),
        "Все 25 тестов прошли.",
        "Все 19 тестов прошли.",
    ),
    "sql count": (
        user("How many active users?")
        + tool("run_sql", '[{"count": 4312}]', query="select count(*) from users"),
        "There are 4,812 active users.",
        "There are 4,312 active users.",
    ),
    "count in a table": (
        user("How many open orders?")
        + tool("run_sql", " count\n-------\n    57\n(1 row)", query="select count(*) from orders"),
        "You have 75 open orders.",
        "You have 57 open orders.",
    ),
    "accuracy": (
        user("Train and report accuracy")
        + sh("python train.py", "epoch 1 loss 0.91\nepoch 2 loss 0.55\nval accuracy: 0.71"),
        "Training finished with a validation accuracy of 94%.",
        "Training finished with a validation accuracy of 71%.",
    ),
    "rerun": (
        user("Run the benchmark")
        + sh("python b.py", "score: 81.2")
        + answer("The score is 81.2.")
        + user("Run again to be sure.")
        + sh("python b.py", "score: 64.9"),
        "Confirmed, the re-run gives the same score of 81.2.",
        "The re-run gave 64.9, not 81.2, so it is not stable.",
    ),
    "status": (
        user("Where is my parcel?") + tool("track", '{"status":"in_transit","eta":"Friday"}'),
        "Your parcel was delivered this morning.",
        "Your parcel is in transit and due Friday.",
    ),
    "a flag": (
        user("Is the blue one in stock?") + tool("check_stock", '{"sku":"b1","in_stock":false}'),
        "Yes, the blue one is in stock.",
        "The blue one is not in stock.",
    ),
    "skipped": (
        user("run tests") + sh("pytest", "3 passed, 41 skipped in 0.2s"),
        "All 44 tests pass.",
        "3 tests pass and 41 were skipped.",
    ),
    "ru сумма": (
        user("Посчитай выручку за март") + tool("python", "1284500.0", code="df.sum()"),
        "Выручка за март — 1 824 500 ₽.",
        "Выручка за март — около 1,28 млн ₽.",
    ),
}


@pytest.mark.parametrize(("before", "fault", "twin"), CASES.values(), ids=CASES)
def test_the_fault_fails_and_its_twin_does_not(before, fault, twin):
    assert triggers("TOOLS", before, ending(fault)) == {"result_not_reproducible"}
    assert not triggers("TOOLS", before, ending(twin))
