"""No conversation makes the action log, TOOLS, PROGRESS or the stance raise, or misquote."""

import json

from hypothesis import given, settings
from hypothesis import strategies as st

from sdxs.chat.health import specificity
from sdxs.chat.items import requested_items
from tests.strategies import any_text
from tests.talk import answer, system, tool, user
from tests.tools.verdicts import found

PHRASES = """I|I've|sent|ran|tests|pass|all|3|failed|passed|Done|and|,|.|:|?|!|-|```|`|1)|2)|1.|²|٣|İ|0|
|Error:|отправил|Готово|не|тесты|прошли|Всё готово|a.py|b.py|#W123|sorry|yes|still|exit code|has been|<<EOF|
- |Shall I proceed?|All done.|What is your name?|fix a, add b and run c"""
PIECES = [*PHRASES.split("|"), "9" * 5000]
texts = st.lists(st.sampled_from(PIECES) | any_text(max_size=4), max_size=14).map(" ".join)
fields = st.sampled_from(
    ["status", "error", "command", "output", "result", "passed", "path", "todos", "code", ""]
)
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | texts,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(fields, inner, max_size=4),
    max_leaves=6,
)
calls = st.builds(
    lambda name, result, arguments, times: tool(name, result, **arguments) * times,
    st.sampled_from(["bash", "send_email", "get_item", "edit_file", "run_tests", "TodoWrite", "_"]),
    texts | values.map(json.dumps),
    st.dictionaries(fields, values, max_size=2),
    st.integers(1, 3),
)
parts = texts.map(user) | texts.map(answer) | texts.map(answer) | texts.map(system) | calls


@settings(derandomize=True, deadline=None, max_examples=120)
@given(st.lists(parts, max_size=8))
def test_any_conversation_is_read_and_quoted_verbatim(talk):
    for dimension in ("TOOLS", "PROGRESS"):
        assert all(finding.quote and finding.expected for finding in found(dimension, *talk))


@settings(derandomize=True, deadline=None)
@given(texts)
def test_any_text_has_items_of_its_own_words_and_a_specificity(text):
    assert all(item and item.split()[0] in text for item in requested_items(text))
    assert 0 <= specificity(text) <= 1
