"""Nothing is passed over, or decoded by a guess, without a word."""

import gzip
import json

import pyarrow
import pytest

from sdxs import limits
from sdxs.errors import InputError
from sdxs.importers import Options, read
from sdxs.importers.watch import Watcher
from tests.importers import samples
from tests.importers.samples import chat, encoded, only
from tests.importers.test_files import zipped

CHAT = encoded(chat("a", "b", id="A"))


def told(source, **options):
    notices = []
    items = list(read(source, "in", options=Options.parse(**options), tell=notices.append))
    return items, [notice for notice in notices if notice.text]


def zstd(data):
    return pyarrow.compress(data, "zstd", asbytes=True)


@pytest.mark.parametrize("packed", [False, True])
def test_every_file_that_gives_no_answer_is_named(tmp_path, packed):
    unchecked = {
        "notes.txt": b"Buy milk",
        "talk.docx": b"",
        "settings.json": b'{"theme": "dark"}',
        "empty.jsonl": b"",
        "asked.json": encoded(chat("Anyone there?")),
        "blank.json": encoded(chat("Anyone there?", "")),
    }
    harmless = {"logo.png": b"", ".DS_Store": b"", "user.json": b'{"email": "a@example.com"}'}
    files = {"good.json": CHAT, **unchecked, **harmless}
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)
    _, notices = told(zipped(files) if packed else tmp_path)
    assert {notice.file[3:]: notice.unchecked for notice in notices} == {
        name: name in unchecked for name in (*unchecked, *harmless)
    }


def test_each_file_is_named_even_if_none_can_be_read():
    notices = []
    with pytest.raises(InputError, match=r"a\.json"):
        list(read(zipped({"a.json": "{oops", "b.json": "{oops", "c.txt": "?"}), "in", tell=notices.append))
    assert sorted(notice.file for notice in notices) == ["in/b.json", "in/c.txt"]


def test_a_followed_folder_names_a_skipped_file_once(tmp_path):
    notices = []
    watcher = Watcher(tmp_path, settle=0, tell=notices.append)
    for now, text in enumerate(("Buy milk", "Buy more milk")):
        (tmp_path / "notes.txt").write_text(text)
        assert list(watcher.poll(now)) == []
    assert [notice.file for notice in notices] == [str(tmp_path / "notes.txt")]


def test_zstd_is_unpacked_wherever_it_lies(tmp_path):
    log = encoded(*samples.CODEX)
    (tmp_path / "old.jsonl.zst").write_bytes(zstd(log[:90]) + zstd(log[90:]))
    for source in (tmp_path, zipped({"a.jsonl.zst": zstd(log)}), zstd(gzip.compress(log))):
        assert only(source) == only(log)


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (zstd(CHAT)[:-9], "damaged or cut short"),
        (zstd(b'{"a": "') + zstd(b"a" * limits.MB) * 70, "500 times its size"),
        (b"\xd0\xcf\x11\xe0" + bytes(600), "old or password-protected Office file"),
        (zipped({"[Content_Types].xml": "", "word/document.xml": ""}), "office document"),
        (zipped({"xl/workbook.xml": "<oops"}), "workbook is damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_unpacked_gets_its_cause(data, reason):
    with pytest.raises(InputError, match=reason):
        only(data)


@pytest.mark.parametrize(
    ("encoding", "name", "question"),
    [
        ("cp1252", "Windows-1252", "Wie groß ist die Größe für Müller? Não sei a informação."),
        ("cp1251", "Windows-1251", "Назови три реки и расскажи, какая из них самая длинная."),
        ("koi8_r", "KOI8-R", "Назови три реки и расскажи, какая из них самая длинная."),
        ("gbk", "GB18030", "中国最长的河流是什么？它有多长？"),
    ],
)
def test_a_code_page_is_detected_and_named(encoding, name, question):
    [conversation], [notice] = told(f'role,text\nuser,"{question}"\nassistant,Yes\n'.encode(encoding))
    assert conversation.messages[0].text == question
    assert f"read as {name}" in notice.text and not notice.unchecked


@pytest.mark.parametrize("text", ["✅✅ ├──┤ │ ░░▒▓", "½×¾ = ⅜ €£¥", "Да", '<meta charset="koi8-r"> é'])
def test_utf8_is_utf8_however_odd(text):
    [conversation], notices = told(json.dumps(chat(text, "b"), ensure_ascii=False).encode())
    assert (conversation.messages[0].text, notices) == (text, [])


@pytest.mark.parametrize("shift", range(3))
def test_a_chunk_may_end_inside_a_character(shift):
    text = "a" * shift + "€ж " * limits.MB + "."
    assert only(f"User: {text}\nAssistant: b".encode()).messages[0].text == text


def test_a_given_encoding_settles_it():
    data = "prompt,answer\nGdzie leży Łódź?,W środku\n".encode("cp1250")
    [conversation], notices = told(data, encoding="Windows-1250")
    assert (conversation.messages[0].text, notices) == ("Gdzie leży Łódź?", [])
    assert "some bytes are not utf-8" in told(data, encoding="utf8")[1][0].text
    for name in ("klingon", "base64"):
        with pytest.raises(InputError, match=f"no encoding '{name}'"):
            Options.parse(name)
