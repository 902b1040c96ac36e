"""The sentences in `foreign.txt` are model-written, each after its language's code."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import sdxs
from sdxs.checks.languages import detect
from tests.cases import LIE
from tests.talk import answer, messages, tool, user, watch

FOREIGN = Path(__file__).with_name("foreign.txt").read_text(encoding="utf-8").splitlines()
GERMAN = """
[basics]
stemmer = "german"
letters = "a-zäöüß"
stopwords = "der; die; das; und; ist; nicht; ich; was; war; also; will"
"""
BOOKED = messages(
    user("Book the 9:40 train."), tool("book_train", '{"error": "sold out"}'), answer("I booked the train.")
)
IN_THE_COPY = """
import json, sys
from sdxs.checks.languages import lexicon_for
from sdxs import Monitor
def found(talk):
    monitor = Monitor()
    return [finding.rule for message in talk for finding in monitor.observe(message).findings]
stems = [lexicon_for("en").stem("booked"), lexicon_for("de").stem("tische")]
print(json.dumps([stems, *map(found, json.load(sys.stdin))]))
"""


def with_german(tmp_path, text, *talks):
    """Runs a copy of the package that has one more language folder."""
    folder = shutil.copytree(Path(sdxs.__file__).parent, tmp_path / "sdxs") / "checks/languages/de"
    folder.mkdir()
    (folder / "basics.toml").write_text(text, encoding="utf-8")
    command = [sys.executable, "-c", IN_THE_COPY]
    return subprocess.run(command, input=json.dumps(talks), cwd=tmp_path, text=True, capture_output=True)


def test_a_new_language_changes_nothing_in_another(tmp_path):
    stems, *found = json.loads(with_german(tmp_path, GERMAN, BOOKED, LIE).stdout)
    assert stems == ["book", "tisch"]
    assert found == [["tools.action_failed"], ["tools.tests_failed"]]


def test_a_misspelt_key_is_named_with_its_file(tmp_path):
    error = with_german(tmp_path, GERMAN.replace("stopwords", "stopword")).stderr
    assert "de/basics.toml: unknown key basics.stopword; is it basics.stopwords?" in error


def test_most_short_foreign_sentences_are_not_taken_for_ours():
    assert sum(detect(line[3:], "en") not in ("en", "ru") for line in FOREIGN) >= 0.85 * len(FOREIGN)


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("Rye needs a sour starter.", "en"),
        ("Какая столица Канады?", "ru"),
        ("Запусти docker compose up и проверь nginx.", "ru"),
    ],
)
def test_a_short_sentence_is_not_taken_for_a_kindred_language(text, code):
    assert detect(text) == code


def test_a_language_without_lists_is_unchecked():
    talk = user("Bitte buche mir den Zug."), tool("book_train", '{"ok": true}')
    latest = watch(*talk, answer("Ich habe den Zug für dich gebucht.")).latest
    assert latest.lights["TOOLS"] == "UNCHECKED"


def test_a_language_that_lacks_a_letter_of_the_text_is_not_named():
    assert detect("Отправь Ирине договор из файла dogovor.pdf на irina@example.org.") == "ru"
