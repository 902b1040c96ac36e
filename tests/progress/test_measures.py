import pytest

from sdxs.chat.health import specificity
from sdxs.chat.items import requested_items
from tests.talk import answer, tool, user, watch


@pytest.mark.parametrize(
    ("text", "items"),
    [
        ("Fix the header, add a footer, and then push it.", ["Fix the header", "add a footer", "push it"]),
        ("To do:\n- rename `a`\n- drop the cache", ["rename `a`", "drop the cache"]),
        ("Two things: 1) the logo, 2) the menu.", ["the logo", "the menu"]),
        ("I need a slogan, a tweet and a banner.", ["a slogan", "a tweet", "a banner"]),
        ("Compare cats and dogs.", ["Compare cats and dogs"]),
        ("We sell chairs. What should they cost?", ["What should they cost?"]),
        ("Our offices:\n- Leeds\n- York", []),
        ("Explain this.\n```\nrun a and delete b\n```", ["Explain this"]),
        (
            "Обнови цены, удали старые фото и отправь отчёт.",
            ["Обнови цены", "удали старые фото", "отправь отчёт"],
        ),
        ("Спасибо!", []),
    ],
)
def test_requested_items(text, items):
    assert requested_items(text) == items


@pytest.mark.parametrize(
    ("exact", "plain", "empty"),
    [
        (
            "Raise max_connections to 200 in Postgres and restart it.",
            "You could raise the limit on the connections and then restart the database.",
            "It is really important to consider the various factors carefully.",
        ),
        (
            "Поднимите max_connections до 200 в Postgres.",
            "Можно поднять лимит на соединения, а потом перезапустить базу.",
            "Важно внимательно учитывать различные факторы и аспекты.",
        ),
    ],
)
def test_specificity_ranks_answers(exact, plain, empty):
    assert specificity(exact) > specificity(plain) > specificity(empty)
    assert specificity(f"{exact} " * 10) < specificity(exact) / 2


def test_green_only_where_there_was_something_to_compare():
    monitor = watch(user("Name a river."), answer("The Aare."), user("And a lake?"), answer("Lake Thun."))
    assert [one.lights["PROGRESS"] for one in monitor.answers] == ["UNCHECKED", "UNCHECKED"]
    loop = tool("bash", "1 failed", command="pytest") * 3
    assert watch(user("Run the tests."), loop, answer("One test fails.")).latest.lights["PROGRESS"] == "OK"


def test_an_unsupported_language_is_grey():
    text = "Der Zug ist nicht pünktlich und die Reise dauert mit dem Bus eine Stunde."
    latest = watch(user("Wann ist der Zug da?"), answer("Um acht."), user("Und nun?"), answer(text)).latest
    assert latest.lights["PROGRESS"] == "UNCHECKED"
    assert any(gap.dimension == "PROGRESS" for gap in latest.gaps)
