"""Bombs are refused in a process with capped memory and CPU time; what real users bring is not."""

import gzip
import json
import subprocess
import sys
import zipfile

import pytest

from sdxs import limits
from sdxs.errors import TooLarge
from tests.importers.samples import chat, encoded, only, sorted_out
from tests.importers.test_files import zipped

CAPPED = """
import resource, sys
resource.setrlimit(resource.RLIMIT_AS, (2**30, 2**30))
resource.setrlimit(resource.RLIMIT_CPU, (60, 60))  # against a runaway: a busy machine takes up to 10 s
from sdxs.errors import InputError
from sdxs.importers import read
try:
    print(*read(sys.argv[1]))
except InputError as error:
    print(error)
"""
OPENING = b'{"messages": [{"role": "user", "content": '


def packed(opening, filling, megabytes, level=9):
    """Members of a gzip file follow one another, so a bomb takes no time to make."""
    return gzip.compress(opening) + gzip.compress(filling * (limits.MB // len(filling)), level) * megabytes


def zip_of_spaces():
    return zipped({"conversations.json": b" " * 80 * limits.MB})


BOMBS = {
    "gzip of spaces": (lambda: packed(b"[", b" ", 8000), "over 500 times its size"),
    "zip of spaces": (zip_of_spaces, "over 500 times its size"),
    "gzip in gzip": (lambda: gzip.compress(packed(b"[", b" ", 8000)), "over 500 times its size"),
    "zips in zips": (
        lambda: zipped({"a.zip": zipped({"a.zip": zipped({"a.zip": zipped({})})})}),
        "packed more",
    ),
    "bzip2 in a zip": (lambda: zipped({"a.json": "{}"}, zipfile.ZIP_BZIP2), "usual ZIP compression"),
    "endless string": (lambda: packed(OPENING + b'"', b"a", 200, level=1), "over 128 MB"),
    "endless values": (lambda: packed(OPENING + b"[", b"[],", 60), "over 5,000,000 values"),
    "nesting": (lambda: b"[" * 5_000_000, "nested over 200"),
    "empty lists": (lambda: b"[]" * 20_000_000, "no conversation"),
    "bad lines": (lambda: b"{}\n" * 10_000_000, "no known format"),
    "endless line of a table": (lambda: packed(b"role,text\nuser,", b"a", 60), "over 32 MB"),
    "endless rows": (lambda: b"role,text\n" + b"user,a\n" * 5_000_000, "at most 50,000 messages"),
    "endless turns": (lambda: b"User: a\nAssistant: b\n" * 2_000_000, "at most 50,000 messages"),
}


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="the caps are Linux's")
@pytest.mark.parametrize("bomb", BOMBS)
def test_a_bomb_is_refused_within_the_caps(bomb, tmp_path):
    make, reason = BOMBS[bomb]
    (tmp_path / "bomb").write_bytes(make())
    done = subprocess.run([sys.executable, "-c", CAPPED, tmp_path / "bomb"], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert reason in done.stdout


def test_what_real_users_bring_fits():
    assert len(only(encoded(chat(*["step"] * 5000))).messages) == 5000
    assert len(only(encoded(chat("q", "x" * 2 * limits.MB))).messages[1].text) == 2 * limits.MB


def test_a_session_over_a_limit_is_refused_alone():
    long, many = chat("x" * (limits.MESSAGE_CHARS + 1)), chat(*["a"] * (limits.SESSION_MESSAGES + 1))
    conversations, problems = sorted_out(encoded(long, many, chat("Hi")))
    assert len(conversations) == 1
    assert [p.reason for p in problems] == [
        "message 0 is over 8,000,000 characters long",
        "a session holds at most 50,000 messages",
    ]
    with pytest.raises(TooLarge):
        only(encoded(long))


def test_commas_inside_strings_are_no_values():
    text = '1,"2",' * 3_000_000
    record = json.dumps({"messages": [{"role": "user", "content": text[:7_000_000]}] * 3})
    assert len(only(record.encode()).messages) == 3
