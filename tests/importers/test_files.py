"""Damage, containers, streaming and watching."""

import gzip
import io
import json
import os
import threading
import zipfile

import pytest

from sdxs import limits
from sdxs.errors import InputError
from sdxs.importers import read
from sdxs.importers.watch import Watcher, watch
from tests.importers import samples
from tests.importers.samples import chat, encoded, only, sorted_out

A, B = json.dumps(chat("a", "b", id="A")), json.dumps(chat("c", "d", id="B"))


def zipped(files, method=zipfile.ZIP_DEFLATED):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


@pytest.mark.parametrize(
    ("bad", "reason"),
    [
        ('{"messages": [{"role": "user", "content": "cut', "cut short"),
        ('{"messages": [', "not valid JSON"),
        ("oops", "not valid JSON"),
        ("[1, 2]", "not a JSON object"),
        ('{"messages": "none"}', "must be a list"),
        ('{"messages": []}', "no messages"),
        ('{"messages": [{"role": 7}]}', "message 0: the role"),
        ('{"n": ' + "9" * 5000 + "}", "thousands of digits"),
        ('{"n": ' + "[" * 300 + "]" * 300 + "}", "nested over 200"),
        ('{"n": ' + "[" * 100_000, "nested over 200"),
        ("[oops", "not valid JSON"),
    ],
    ids=lambda value: value[:20],
)
@pytest.mark.parametrize("place", [0, 1, 2])
def test_a_bad_line_does_not_sink_the_rest(bad, reason, place):
    lines = [A, B]
    lines.insert(place, bad)
    conversations, problems = sorted_out("\n".join(lines).encode(), "log.jsonl")
    assert [c.id for c in conversations] == ["A", "B"]
    assert {(p.file, p.line) for p in problems} == {("log.jsonl", place + 1)}
    assert reason in problems[0].reason or "cut short" in problems[0].reason


@pytest.mark.parametrize("indent", [None, 0, 2])
def test_a_bad_item_of_a_list_does_not_sink_the_rest(indent):
    text = json.dumps([json.loads(A), chat("x ] }", bad=None), json.loads(B)], indent=indent)
    conversations, (problem,) = sorted_out(text.replace("null", "nil").encode())
    assert [c.id for c in conversations] == ["A", "B"]
    assert "not valid JSON" in problem.reason


def test_a_cut_line_among_lists_of_messages():
    line = json.dumps(chat("a", "b")["messages"])
    conversations, (problem,) = sorted_out(f"{line[:-5]}\n{line}\n".encode())
    assert ([len(c.messages) for c in conversations], problem.line) == ([1, 2], 1)


def test_json_pasted_with_its_fence_or_a_comment():
    assert only(f"```json\n{A}\n```".encode()) == only(f"// saved\n{A}".encode()) == only(A.encode())


def test_a_list_cut_short_gives_what_it_holds():
    conversations, (problem,) = sorted_out(f"[{A}, {B[:30]}".encode())
    assert [c.id for c in conversations] == ["A"] and "cut short" in problem.reason


@pytest.mark.parametrize("size", [1, 7, 64])
def test_the_size_of_chunks_changes_nothing(size):
    from sdxs.importers.records import records

    text = f'[\n {A},\n {{"a": nil}},\n {{"b": [true, 1e5, "\\u0416"]}}\n]\nbad\n{B}\n'
    pieces = (text[at : at + size] for at in range(0, len(text), size))
    assert repr(list(records(pieces))) == repr(list(records(iter([text]))))


def test_an_export_s_zip_gives_its_conversations_and_passes_over_the_rest():
    export = {
        "conversations-000.json": encoded([samples.CHATGPT]),
        "more/conversations-001.json.gz": gzip.compress(encoded([samples.CLAUDE_AI])),
        "user.json": '{"email": "a@example.com"}',
        "chat.html": "<html>",
        "README.txt": "Thanks for asking",
        "__MACOSX/._conversations.json": b"\0\5",
        "broken.json": '{"mapping": ',
    }
    conversations, (problem,) = sorted_out(zipped({"inner.zip": zipped(export)}), "export.zip")
    assert [c.id for c in conversations] == ["gpt-1", "claude-1"]
    assert str(problem) == "export.zip/inner.zip/broken.json, line 1: the record is cut short"


def test_damaged_containers_say_so():
    for data in (zipped({"a.json": A})[:-30], gzip.compress(A.encode())[:-12]):
        with pytest.raises(InputError, match="damaged or cut short"):
            only(data)


def test_a_folder_is_read_whole_and_its_traces_are_joined(tmp_path):
    (tmp_path / "deep").mkdir()
    (tmp_path / "deep/rollout.jsonl").write_bytes(encoded(*samples.CODEX))
    for n, texts in enumerate([("a", "b"), ("a", "b", "c", "d")], 1):
        spans = samples.otlp(samples.span(n, samples.inference(*texts, session="s"), trace=n))
        (tmp_path / f"trace{n}.json").write_bytes(encoded(spans))
    assert [(c.id, len(c.messages)) for c in read(tmp_path)] == [("codex-1", 5), ("s", 4)]
    with pytest.raises(InputError, match=r"nothing\.json: it cannot be read: no such file"):
        list(read(tmp_path / "nothing.json"))


def test_a_large_export_is_streamed_with_progress():
    stream, shares = io.BytesIO(encoded([chat("q" * 5000, "a" * 5000)] * 800)), []
    items = read(stream, progress=shares.append)
    next(items)
    assert stream.tell() <= 2 * limits.MB
    assert sum(1 for _ in items) == 799
    assert len(shares) > 5 and shares == sorted(shares) and shares[-1] == 1


def test_a_pipe_is_read():
    reading, writing = os.pipe()
    os.write(writing, gzip.compress(A.encode()))
    os.close(writing)
    with os.fdopen(reading, "rb") as pipe:
        assert only(pipe).id == "A"


def test_watching_yields_what_changed_and_waits_for_what_is_unfinished(tmp_path):
    log, watcher = tmp_path / "live.jsonl", Watcher(tmp_path, settle=60)
    (tmp_path / "notes.txt").write_text("Not a conversation")

    def lengths(now):
        return [len(item.messages) for item in watcher.poll(now)]

    log.write_bytes(encoded(*samples.CLAUDE_CODE[:5]))
    assert lengths(0) == [1]  # the answer's call is still to come
    assert lengths(1) == []
    log.write_bytes(encoded(*samples.CLAUDE_CODE[:8])[:-20])
    assert lengths(2) == [3]
    log.write_bytes(encoded(*samples.CLAUDE_CODE[:8]))
    assert lengths(3) == []
    assert lengths(63) == [4]
    log.write_bytes(encoded(*samples.CLAUDE_CODE[:8], {"type": "progress"}))
    assert lengths(64) == lengths(200) == []
    log.write_bytes(log.read_bytes() + b"\noops\n")
    assert lengths(201) == []
    assert [problem.line for problem in watcher.poll(300)] == [10]


def test_watching_stops_when_asked(tmp_path):
    (tmp_path / "a.json").write_text(A)
    stop = threading.Event()
    items = watch(tmp_path, stop, interval=0.01)
    assert next(items).id == "A"
    (tmp_path / "b.json").write_text(B)
    assert next(items).id == "B"
    stop.set()
    assert list(items) == []
