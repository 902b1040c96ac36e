"""What the commands say of a reading, and the options that settle it."""

import io
import json
import sys
from pathlib import Path

import duckdb
import pytest

from sdxs.cli import database
from sdxs.errors import InputError, InUse
from sdxs.store import Store
from tests.cli.test_commands import sdxs  # noqa: F401

TABLE = "kto;co;ocena\nuser;Gdzie leży Łódź?;\nassistant;W środku kraju.;5\n".encode("cp1250")
SETTLED = "--encoding cp1250 --column role=kto --column text=co"


@pytest.fixture
def run(request):
    return request.getfixturevalue("sdxs")


@pytest.mark.parametrize(
    ("name", "content", "code"),
    [("talk.pdf", "%PDF", 2), ("notes.txt", "Buy milk", 2), ("q.txt", "User: Hello?", 2), ("a.png", "", 0)],
)
def test_a_folder_passes_the_gate_only_if_all_of_it_was_checked(run, tmp_path, name, content, code):
    (folder := tmp_path / "logs").mkdir()
    (tmp_path / "fine.jsonl").rename(folder / "fine.jsonl")
    (folder / name).write_text(content)
    for command, expected in (("check --fail-on-incident", code), ("check", 0), ("import", 0)):
        ended, _, err = run(f"{command} logs")
        assert (ended, name in err) == (expected, True)


def test_a_file_with_no_answer_fails_the_gate(run, tmp_path):
    (tmp_path / "q.txt").write_text("User: Hello?")
    code, _, err = run("check q.txt --fail-on-incident")
    assert (code, err) == (2, "unchecked: q.txt: it holds no answer, so nothing in it is checked\n")


def test_columns_and_encoding_are_options_of_each_command(run, tmp_path):
    (tmp_path / "t.csv").write_bytes(TABLE)
    code, _, err = run("import t.csv")
    assert code == 2 and "'kto', 'co', 'ocena'" in err and "--column" in err
    assert json.loads(run(f"convert t.csv {SETTLED}")[1])["messages"][0]["content"] == "Gdzie leży Łódź?"
    for command in ("check --fail-on-incident", "import"):
        code, _, err = run(f"{command} t.csv {SETTLED}")
        assert (code, "column left out: 'ocena'" in err) == (0, True)
    assert "W środku kraju." in run("export")[1]
    assert "MEANING=NAME" in run("check t.csv --column colour=co")[2]


def test_standard_input_is_copied_to_a_file_that_is_closed_before_it_is_read(run, monkeypatch):
    if not Path("/proc/self/fd").is_dir():
        pytest.skip("needs Linux, to list the open files")
    real, held = database.run, []

    def spy(name, /, **arguments):
        held.extend(fd for fd in Path("/proc/self/fd").iterdir() if str(fd.resolve()) == arguments["path"])
        return real(name, **arguments)

    monkeypatch.setattr(database, "run", spy)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(TABLE)))
    assert ("1 session" in run(f"import - {SETTLED}")[1], held) == (True, [])


@pytest.mark.parametrize("writable", [True, False])
def test_a_lock_is_recognised_in_any_language_of_windows(tmp_path, monkeypatch, writable):
    def connect(*_, **__):
        raise duckdb.IOException('IO Error: Cannot open file "db": Der Vorgang ist nicht möglich.')

    def refuse(*_):
        raise PermissionError(13, "Permission denied")

    (file := tmp_path / "db").write_bytes(b"held")
    with monkeypatch.context() as patch, pytest.raises(InputError) as raised:
        patch.setattr(duckdb, "connect", connect)
        patch.setattr(Path, "open", refuse)
        patch.setattr("os.access", lambda path, mode: writable or path != file)
        Store(file)
    assert isinstance(raised.value, InUse) == writable
