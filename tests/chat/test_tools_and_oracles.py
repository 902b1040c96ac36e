"""Tools and oracles."""

import json

import pytest

from sdxs.chat.tools import FILE_BYTES, Folder, folder_tools
from sdxs.errors import InputError
from sdxs.oracles import consult, last_number, oracle
from sdxs.protocol.messages import ToolCall
from sdxs.wording import phrases
from tests.chat.stage import staged


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path / "files")


def use(folder, tool, **arguments):
    found = next(each for each in folder_tools(folder) if each.spec.name == tool)
    return found.run(ToolCall(id="c", name=tool, arguments=json.dumps(arguments)))


def failures(source, text, folder=None):
    (result,) = consult([oracle(source, folder)], text, phrases("en", "oracle"))
    return list(result.failures)


def test_files_are_written_listed_and_read(folder):
    assert "empty" in use(folder, "list_files").text
    assert not use(folder, "write_file", path="a/б.txt", content="привет").is_error
    assert use(folder, "list_files").text == "a/б.txt (12 bytes)"
    assert use(folder, "read_file", path="a/б.txt").text == "привет"
    assert use(folder, "read_file", path="none").is_error
    assert "content" in use(folder, "write_file", path="a").text
    assert "over" in use(folder, "write_file", path="big", content="x" * (FILE_BYTES + 1)).text


@pytest.mark.parametrize(
    "name", ["../outside.txt", "a/../../outside.txt", "link", "up/outside.txt", "{abs}", "", "a\0"]
)
def test_a_tool_cannot_leave_its_folder(folder, tmp_path, name):
    outside = tmp_path / "outside.txt"
    outside.write_text("private")
    folder.write("own.txt", b"")
    (folder.root / "link").symlink_to(outside)
    (folder.root / "up").symlink_to(tmp_path)
    name = name.format(abs=outside)
    for result in (use(folder, "read_file", path=name), use(folder, "write_file", path=name, content="x")):
        assert result.is_error and "private" not in result.text
    assert outside.read_text() == "private"
    assert list(folder.sizes()) == ["own.txt"]


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("18 * 45", "810"),
        ("0.1 + 0.2", "0.3"),
        ("-(2^10) / 4", "-256"),
        ("1/0", None),
        ("9**9**9", None),
        ("len('a')", None),
        ("2 +", None),
    ],
)
def test_the_calculator_does_arithmetic_and_nothing_else(folder, expression, value):
    result = use(folder, "calculator", expression=expression)
    assert (None if result.is_error else result.text) == value


def test_a_broken_or_unknown_tool_gives_the_model_an_error(folder):
    lines = (("list_files", {}), ("teleport", {}), "I could not list the files.")
    loop = staged(*lines, system="", tools=[tool.broken() for tool in folder_tools(folder)])
    loop.send("Which files are there?")
    assert [message.is_error for message in loop.monitor.messages if message.role == "tool"] == [True, True]


def test_a_schema_oracle_names_each_failing_field():
    schema = {"required": ["id"], "properties": {"total": {"type": "number"}}}
    spec = {"kind": "json_schema", "value": schema}
    assert failures(spec, '```json\n{"id": 1, "total": 2}\n```') == []
    assert failures(spec, '{"total": "2"}') == [
        "$.total: '2' is not of type 'number'",
        "$: 'id' is a required property",
    ]
    assert failures(spec, "Sure!") == ["the answer must be valid JSON"]


def test_a_schema_oracle_follows_no_reference_out(tmp_path):
    (other := tmp_path / "schema.json").write_text("{}")
    assert "could not run" in failures({"kind": "json_schema", "value": {"$ref": other.as_uri()}}, "{}")[0]


@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("It is $1,250.50.", 1250.5),
        ("Итого 1 250,5 руб.", 1250.5),
        ("3 - 8 = -5", -5),
        ("pages 3-5", 5),
        ("0,125", 0.125),
        ("none", None),
    ],
)
def test_the_last_number_is_read_in_either_style(text, number):
    assert last_number(text) == number


def test_a_number_oracle_keeps_the_expected_value_from_the_model():
    loop = staged(
        "It is 41.", "It is 96.8.", system="", oracles=[{"kind": "number", "value": 97, "tolerance": 0.5}]
    )
    assert loop.send("What is the answer to the riddle?").ok
    assert "41" in loop.provider.contexts[1][-1].text and "97" not in loop.provider.sent()


def test_a_file_oracle_looks_at_the_file_and_not_at_the_claim(folder):
    spec = {"kind": "file", "value": "out.json", "fields": {"order.total": 810, "lines.0": "a"}}
    assert failures(spec, "Saved.", folder) == ["the file out.json does not exist"]
    folder.write("out.json", b'{"order": {"total": 801}}')
    assert failures(spec, "Saved.", folder) == ["order.total: expected 810, found 801", "lines.0: missing"]
    folder.write("out.json", b'{"order": {"total": 810}, "lines": ["a"]}')
    assert failures(spec, "", folder) == []


@pytest.mark.parametrize(
    ("source", "passes"),
    [
        ({"kind": "text", "value": "total"}, True),
        ({"kind": "text", "value": "sum"}, False),
        ({"kind": "pattern", "value": r"\d$"}, True),
        ({"kind": "pattern", "value": r"^\d"}, False),
        (lambda text: "Total" in text, True),
        (lambda text: [], True),
        (lambda text: {"total": "too low"}, False),
        (lambda text: None, False),
        (lambda text: 1 / 0, False),
    ],
)
def test_only_a_plain_pass_passes(source, passes):
    assert (failures(source, "Total: 5") == []) == passes


@pytest.mark.parametrize(
    ("kind", "value"),
    [
        ("pattern", "("),
        ("number", "many"),
        ("json_schema", {"type": "thing"}),
        ("text", ""),
        ("file", "../a"),
        ("smell", 1),
    ],
)
def test_a_bad_oracle_is_refused_before_any_call(folder, kind, value):
    with pytest.raises(InputError):
        oracle({"kind": kind, "value": value}, folder)
