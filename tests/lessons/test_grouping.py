"""Which corrections make a lesson, and its line."""

from pathlib import Path

import pytest

from tests.lessons.helpers import taught

_TEXT = Path(__file__).with_name("repeats.txt").read_text(encoding="utf-8").partition("\n")[2]
REPEATS = {lines[0][2:]: lines[1:] for lines in map(str.splitlines, _TEXT.split("\n\n"))}
TRACEBACK = 'Traceback (most recent call last):\n  File "app.py", line 3, in <module>\nKeyError: "user"'


@pytest.mark.parametrize("line", REPEATS)
def test_a_repeat_in_other_words_is_one_lesson(line):
    said = REPEATS[line]
    assert [(one.wording.text, len(one.incidents)) for one in taught(*said)] == [(line, len(said))]


def test_repeats_stay_apart_among_each_other_in_any_order():
    said = [text for texts in REPEATS.values() for text in texts]
    found = {one.wording.text: (one.id, len(one.incidents)) for one in taught(*said)}
    assert {line: count for line, (_, count) in found.items()} == {k: len(v) for k, v in REPEATS.items()}
    assert {one.wording.text: (one.id, len(one.incidents)) for one in taught(*reversed(said))} == found


@pytest.mark.parametrize(
    "said",
    [
        ("Still doesn't work", "it still doesn't work!", "Всё ещё не работает", "опять не работает"),
        ("Same error again. Please fix it.", "Same error again, fix it", "Wrong. Try again."),
        ("The login button still doesn't work", "The login button is broken again"),
        (TRACEBACK, f"Now I get this:\n{TRACEBACK}"),
        ("The export crashes. Give the full listing.", "The menu fails to open. Give the full listing."),
        ("Use pnpm, not npm", "Use npm, not pnpm"),
        ("Use pnpm, not npm", "Use yarn, not npm"),
        ("Use pnpm, not npm", "pnpm install fails on my machine"),
        ("Indent with 2 spaces", "Indent with 4 spaces"),
        ("Don't add comments", "You forgot to add comments"),
        ("Don't delete the tests", "Don't run the tests"),
        ("You broke the build", "You broke the build again"),
        ("No, that's not what I asked for", "That is not what I asked for!"),
        ("Use pnpm, not npm",),
        ("", "?!", "```"),
    ],
)
def test_these_teach_nothing(said):
    assert taught(*said) == []


@pytest.mark.parametrize(
    ("said", "line"),
    [
        ("USE THE FUCKING STAGING DATABASE, YOU IDIOT", "Use the staging database."),
        ("Блять, используй уже poetry, дебил", "Используй уже poetry."),
        ("Don't hardcode secrets", "Work without hardcoding secrets."),
        ("Never deploy until the review is approved", "Deploy only when the review is approved."),
        ("Don't delete my TODO notes", "Keep my TODO notes."),
        ("Не используй lodash", "Обходись без lodash."),
        ("Не коммить в main", "Спрашивай, прежде чем коммитить в main."),
    ],
)
def test_a_line_says_what_to_do_without_abuse(said, line):
    assert [one.wording.text for one in taught(said, said)] == [line]
