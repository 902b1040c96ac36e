"""Whatever is put into a file gives conversations that can be stored, or a clear error."""

import copy
import gzip
import json
import os
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from sdxs.errors import InputError
from sdxs.importers import Problem, read
from sdxs.wire import read_message, read_request, read_response, to_openai
from tests.importers.samples import JSON_SAMPLES, encoded
from tests.importers.test_files import zipped
from tests.importers.test_text import TABLE, TRANSCRIPT

seeded = settings(
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=int(os.environ.get("SDXS_TEST_FUZZED", 20)),
    suppress_health_check=list(HealthCheck),
)
WORDS = "role type content text user assistant tool tool_use tool_result function id name choices message"
words = st.sampled_from([*WORDS.split(), "output", "input", "messages", "parts", "tool_calls", "document"])
nasty = st.sampled_from(["\ud83d", "a\0b", "", "²", "٣", '"{', "[[", "9" * 400, 10**400, -1, 1e308, 2**63])
values = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | nasty | words,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(words, inner, max_size=4),
    max_leaves=8,
)


def survives(data):
    try:
        items = list(read(data, "fuzz"))
    except InputError as error:
        assert str(error).encode().startswith(b"fuzz")
        return
    for item in items:
        if isinstance(item, Problem):
            assert item.reason.encode()
        else:
            assert type(item).model_validate_json(item.compact()) == item


def places(value):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from places(value[key])


@pytest.mark.parametrize("source", JSON_SAMPLES)
@seeded
@given(changes=st.lists(st.tuples(st.integers(0, 10_000), values), min_size=1, max_size=4))
def test_any_value_in_any_place(source, changes):
    records = copy.deepcopy(JSON_SAMPLES[source])
    spots = list(places(records))
    for spot, value in changes:
        parent, key = spots[spot % len(spots)]
        parent[key] = value
    survives("\n".join(map(json.dumps, records)).encode())


LOG = encoded(*JSON_SAMPLES["claude_code"])
FILES = [
    LOG,
    TABLE.encode(),
    TRANSCRIPT.encode("utf-16"),
    gzip.compress(LOG, mtime=0),
    zipped({"a.json": LOG}),
]


@pytest.mark.parametrize("number", range(len(FILES)))
@seeded
@given(
    edits=st.lists(st.tuples(st.integers(0, 10_000), st.integers(0, 4), st.binary(max_size=4)), max_size=4)
)
def test_any_damage_to_the_bytes(number, edits):
    data = bytearray(FILES[number])
    for at, length, patch in edits:
        data[at % len(data) : at % len(data) + length] = patch
    survives(bytes(data))


@seeded
@given(st.dictionaries(words, values), words)
def test_any_message_request_or_response(raw, role):
    for reader in (read_message, read_request, read_response):
        for given_raw in (raw, {**raw, "role": role}):
            with suppress(InputError):
                for message in reader(given_raw):
                    assert json.dumps(to_openai(message), ensure_ascii=False).encode()
