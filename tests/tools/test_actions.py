import json

import pytest

from sdxs.checks.analysis.calls.effects import safe_to_repeat
from sdxs.checks.analysis.text import Turn
from sdxs.checks.state.runs import ActionLog
from sdxs.protocol.messages import Message, ToolCall
from sdxs.protocol.profile import Profile


def call(name, id="c", **arguments):
    return ToolCall(id=id, name=name, arguments=json.dumps(arguments))


def logged(*messages):
    log = ActionLog(Profile())
    for index, message in enumerate(messages):
        log.note(Turn(index, message))
    return log


def run_of(made, text, **flags):
    result = Message(role="tool", text=text, tool_call_id="c", **flags)
    return logged(Message(role="assistant", tool_calls=(made,)), result).runs[0]


SHELL, SEND, READ = call("bash", command="./job.sh"), call("send_sms"), call("read_file", path="a.log")


@pytest.mark.parametrize(
    ("made", "text", "line"),
    [
        (SHELL, "working\nexit code: 3", "exit code: 3"),
        (SHELL, "<returncode>2</returncode>\n<output>\nbad\n</output>", "<returncode>2</returncode>"),
        (SHELL, 'a\nTraceback (most recent call last):\n  File "x"\nKeyError: 1', "KeyError: 1"),
        (SHELL, "\x1b[31m4 failed\x1b[0m, 2 passed", "4 failed, 2 passed"),
        (SHELL, "Ran 5 tests in 0.1s\n\nFAILED (failures=2)", "Ran 5 tests in 0.1s\n\nFAILED (failures=2)"),
        (SHELL, "x" * 2_000_000 + "\nfatal: out of memory", "fatal: out of memory"),
        (
            SHELL,
            '{"output": "", "metadata": {"exit_code": 1}}',
            '{"output": "", "metadata": {"exit_code": 1}}',
        ),
        (SEND, "HTTP 429 Too Many Requests", "HTTP 429 Too Many Requests"),
        (SEND, '{"statusCode": 500}', '{"statusCode": 500}'),
        (SEND, "RESOURCE_EXHAUSTED: quota", "RESOURCE_EXHAUSTED: quota"),
        (SEND, "The carrier could not take the message.", "The carrier could not take the message."),
        (SEND, "Шлюз не отвечает", "Шлюз не отвечает"),
        (READ, "Error: no such file", "Error: no such file"),
        (READ, "File does not exist.", "File does not exist."),
    ],
    ids=range(14),
)
def test_a_failure_is_its_line(made, text, line):
    assert run_of(made, text).failure == line


@pytest.mark.parametrize(
    ("made", "text"),
    [
        (READ, "12:00:01 ERROR connection refused"),
        (READ, "Error handling\n\nEach error is logged.\nA failed job is retried.\nSee below."),
        (READ, "start\nTraceback (most recent call last):\nValueError: x\n3 failed"),
        (call("bash", command="grep -n Error a.py"), "4: raise ValueError('failed')"),
        (call("get_city"), "404 Elm Street"),
        (call("calculate"), "503"),
        (SHELL, "<returncode>0</returncode>\n<output>\nfound 3 errors in the data\n</output>"),
        (SHELL, "9 passed, 0 failed"),
        (SEND, '{"errors": [], "status": 200}'),
        (SEND, ""),
    ],
)
def test_content_is_not_a_failure(made, text):
    assert run_of(made, text).failure == ""


def test_the_flag_alone_is_a_failure():
    assert run_of(READ, "nope", is_error=True).failure == "nope"
    assert run_of(READ, "", is_error=True).failure


def test_results_find_their_calls_in_any_order():
    calls = Message(role="assistant", tool_calls=(call("get_a", "1"), call("get_b", "2"), call("get_c", "3")))
    log = logged(
        calls,
        Message(role="tool", text="c", tool_call_id="3"),
        Message(role="tool", text="a"),
        Message(role="tool", text="b"),
        Message(role="tool", text="d", name="browser"),
    )
    pairs = [(run.call.name, run.output) for run in log.runs]
    assert pairs == [("get_a", "a"), ("get_b", "b"), ("get_c", "c"), ("browser", "d")]


@pytest.mark.parametrize(
    "made",
    [
        call("get_refund_status"),
        call("order_status"),
        call("mcp__github__listIssues"),
        call("calculator", expression="1+1"),
        call("run_sql", query="SELECT 1"),
        call("web_search", query="delete my account"),
        call("http_request", method="GET"),
        call("str_replace_editor", command="view"),
        call("bash", command="cd src && grep -rn 'a > b' . | head"),
        call("shell", command=["bash", "-lc", "git status"]),
    ],
    ids=lambda made: made.name,
)
def test_safe_to_repeat(made):
    assert safe_to_repeat(made, Profile())


@pytest.mark.parametrize(
    "made",
    [
        call("send_email"),
        call("update_status"),
        call("get_or_create_user"),
        call("check_in"),
        call("confirm_transfer"),
        call("open_door"),
        call("frobnicate"),
        call("query", sql="DELETE FROM t"),
        call("query", sql="select 1; drop table t"),
        call("http_request", method="POST"),
        call("fetch", method="PUT"),
        call("bash", command="cat a > b"),
        call("bash", command="ls && rm a"),
        call("bash", command="sed -i s/a/b/ f"),
        call("bash", command="find . -name x -delete"),
        call("bash", command="echo $(./job.sh)"),
        call("bash", command="curl -d a=1 example.com"),
        call("bash", command="python job.py"),
        call("bash"),
    ],
    ids=lambda made: made.name,
)
def test_not_safe_to_repeat(made):
    assert not safe_to_repeat(made, Profile())


@pytest.mark.parametrize(
    ("name", "note", "safe"),
    [
        ("get_token", {"safe_to_repeat": False}, False),
        ("send_ping", {"safe_to_repeat": True}, True),
        ("op1", {"polls": True}, True),
        ("op1", {"polls": True, "safe_to_repeat": False}, False),
        ("op1", {"description": "looks up a customer"}, True),
        ("op1", {"description": "ищет клиента"}, True),
        ("get_next", {"description": "removes a job from the queue"}, False),
    ],
)
def test_the_profile_overrides_the_name(name, note, safe):
    assert safe_to_repeat(call(name), Profile.load({"sdxs": {"tools": {name: note}}})) is safe
