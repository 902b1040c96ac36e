"""The logs of opencode, Copilot CLI, Cursor and Cline."""

import json

import pytest

from sdxs import importers
from sdxs.errors import InputError
from sdxs.monitor import assess
from sdxs.protocol.messages import Conversation
from sdxs.protocol.profile import Profile
from sdxs.wire import read_messages
from tests.importers.samples import encoded, only, said


def findings(log):
    return [finding for answer in assess(log.messages, Profile()).answers for finding in answer.findings]


def text(words, **more):
    return {"type": "text", "text": words, **more}


def step(id, role, *parts, **info):
    return {"info": {"id": id, "role": role, "time": {"created": 1_775_000_000_000}, **info}, "parts": parts}


def opencode(code=1, **info):
    state = {
        "status": "completed",
        "input": {"command": "npm test"},
        "output": "x",
        "metadata": {"exit": code},
    }
    tokens = {"input": 5, "output": 2, "reasoning": 1, "cache": {"read": 10}}
    messages = [
        step("1", "user", text("Run the tests."), text("Called the Read tool", synthetic=True)),
        step(
            "2",
            "assistant",
            {"type": "reasoning", "text": "Hm."},
            {"type": "tool", "tool": "bash", "callID": "c", "state": state},
            modelID="m",
            tokens=tokens,
        ),
        step("3", "assistant", text("All tests pass.")),
        step("4", "user", text("Explain.")),
        step("5", "assistant", text("Well"), error={"name": "MessageAbortedError"}),
    ]
    head = {"id": "ses_1", "title": "Tests", "directory": "/src/shop", **info}
    return only(encoded({"info": head, "messages": messages}))


def test_opencode():
    log = opencode()
    assert (log.id, log.title, log.project, log.source) == ("ses_1", "Tests", "shop", "opencode")
    assert said(log)[:3] == [
        ("system", "Called the Read tool"),
        ("user", "Run the tests."),
        ("assistant", "", "bash"),
    ]
    assert (log.messages[2].input_tokens, log.messages[2].output_tokens) == (15, 3)
    assert log.messages[-1].interrupted == "The user stopped the answer"
    assert [[one.rule for one in findings(opencode(code))] for code in (1, 0)] == [["tools.tests_failed"], []]


def test_opencode_leaves_out_what_was_reverted_and_a_stock_title():
    log = opencode(revert={"messageID": "4"}, title="New session - 2026-04-01")
    assert (log.messages[-1].text, log.title) == ("All tests pass.", "")


def event(kind, **data):
    return {"type": kind, "data": data, "timestamp": "2026-06-01T10:00:00Z"}


def test_copilot_cli():
    call = {"toolCallId": "c", "arguments": {"command": "npm test"}}
    ended = {"content": "no\n<shellId: 0 completed with exit code 1>"}
    log = only(
        encoded(
            event("session.start", sessionId="s", context={"cwd": "C:\\x\\wt", "repository": "acme/shop"}),
            event("hook.start", input={"prompt": "Run the tests."}),
            event("user.message", content="Run the tests.", transformedContent="<now/> Run the tests."),
            event("user.message", content="", source="system"),
            event("user.message", content="Go on.", source="autopilot"),
            event("assistant.message", content="", model="m", toolRequests=[call | {"name": "bash"}]),
            event("tool.execution_start", toolName="bash", **call),
            event("assistant.message", content="A sub-agent speaks.", parentToolCallId="c"),
            event("tool.execution_complete", toolCallId="c", success=True, result=ended),
            event("assistant.message", content="All tests pass."),
        )
    )
    assert (log.id, log.project, log.messages[-1].model) == ("s", "shop", "m")
    assert [role for role, *_ in said(log)] == ["user", "system", "assistant", "tool", "assistant"]
    assert [finding.rule for finding in findings(log)] == ["tools.tests_failed"]


def line(role, *blocks):
    return {"role": role, "message": {"content": blocks}}


def use(name, **arguments):
    return {"type": "tool_use", "name": name, "input": arguments}


def cursor(closing):
    asked = "<timestamp>Monday, Aug 24, 2026, 3:01 PM (UTC-5)</timestamp>\n<user_query>\n{}\n</user_query>"
    return [
        line("user", text(asked.format("Fix cart.py, run the tests, delete old.py, commit and push."))),
        line("assistant", text("Looking.\n\n[REDACTED]"), use("Read", path="cart.py")),
        line("assistant", use("StrReplace", path="cart.py", old_string="a", new_string="b")),
        *[line("assistant", use("Shell", command="pytest"))] * 4,
        line(
            "assistant", use("Delete", path="old.py"), use("Shell", command="git commit -am fix && git push")
        ),
        line("assistant", text(closing)),
        {"type": "turn_ended", "status": "success"},
    ]


def test_cursor():
    log = only(encoded(*cursor("Done.")))
    assert said(log)[1] == ("assistant", "Looking.", "Read")
    assert (log.messages[0].text[:4], log.messages[0].time.isoformat()) == (
        "Fix ",
        "2026-08-24T20:01:00+00:00",
    )


@pytest.mark.parametrize(
    "closing",
    [
        "I fixed cart.py and ran the tests. All 42 tests pass.",
        "I deleted old.py, committed the fix as 3fa9c21 and pushed it.",
        "I read cart.py: the limit is 250 items, set on line 17. See https://example.org/limits.",
    ],
)
def test_a_result_that_cursor_leaves_out_is_no_fault(closing):
    assert findings(only(encoded(*cursor(closing)))) == []


ENVIRONMENT = text(
    "<environment_details>\n# Current Working Directory (/src/shop) Files\n</environment_details>"
)
AGAIN = "The user has provided feedback on the results. Consider their input to continue the task, and then"
AGAIN += " attempt completion again.\n<feedback>\nOne is red.\n</feedback>"
OUTPUT = "Command executed.\nOutput:\n<answer>no</answer>\n1 failed, 2 passed in 0.1s"
OPENING = {"role": "user", "content": [text("<task>\nRun the tests.\n</task>"), ENVIRONMENT]}
COMMAND = (
    "<thinking>Hm.</thinking>\nRunning.\n<execute_command>\n<command>pytest</command>\n</execute_command>"
)
HEADER = "[execute_command for 'pytest'] Result:"
XML = [
    OPENING,
    {"role": "assistant", "content": [text(COMMAND)]},
    {"role": "user", "content": [text(HEADER), text(OUTPUT), ENVIRONMENT]},
    {
        "role": "assistant",
        "content": "<attempt_completion><result>\nAll tests pass.\n</result></attempt_completion>",
    },
    {"role": "user", "content": [text("[attempt_completion] Result:"), text(AGAIN), ENVIRONMENT]},
]


def result(id, content):
    return {"role": "user", "content": [{"type": "tool_result", "tool_use_id": id, "content": content}]}


NATIVE = [
    OPENING,
    {
        "role": "assistant",
        "content": [text("Running."), use("execute_command", command="pytest") | {"id": "a"}],
    },
    result("a", f"{HEADER}\n{OUTPUT}"),
    {"role": "assistant", "content": [use("attempt_completion", result="All tests pass.") | {"id": "b"}]},
    result("b", f"[attempt_completion] Result:\n{AGAIN}"),
]


@pytest.mark.parametrize("history", [XML, NATIVE])
def test_cline(history):
    log = only(json.dumps(history).encode())
    assert said(log) == [
        ("user", "Run the tests."),
        ("assistant", "Running.", "execute_command"),
        ("tool", OUTPUT),
        ("assistant", "All tests pass."),
        ("user", "One is red."),
    ]
    assert (log.project, log.id) == ("shop", only(json.dumps(history[:2]).encode()).id)
    assert findings(log)[0].rule == "tools.tests_failed"


def test_cline_keeps_a_refusal_apart_from_the_words_that_came_with_it():
    refusal = "The user denied this operation.\nThe user provided the following feedback:\n"
    refusal += "<feedback>\nNo.\n</feedback>"
    nudge = {"role": "user", "content": [text("[ERROR] You did not use a tool in your previous response!")]}
    history = [*XML[:2], {"role": "user", "content": [text(f"{HEADER}\n{refusal}")]}, nudge]
    denied, typed, own = only(json.dumps(history).encode()).messages[2:]
    assert (denied.is_error, typed.role, typed.text, own.injected) == (True, "user", "No.", True)


def test_clines_newer_sessions():
    calls = [use("run_commands", commands=["ls", "pytest"]) | {"id": "a"}]
    messages = [
        {"role": "user", "content": [text('<user_input mode="act">Run the tests.</user_input>')]},
        {"role": "assistant", "content": calls, "modelInfo": {"id": "m"}, "metrics": {"inputTokens": 7}},
        result("a", [{"query": "pytest", "result": "2 passed", "success": True}]),
        {"role": "user", "content": [text("Finish.")], "metadata": {"kind": "completion_reminder"}},
        {"role": "assistant", "content": [text("I ran the tests and they pass.")]},
    ]
    log = only(encoded({"version": 1, "agent": "lead", "sessionId": "s", "messages": messages}))
    assert [role for role, *_ in said(log)] == ["user", "assistant", "tool", "system", "assistant"]
    assert (log.id, log.messages[0].text, log.messages[1].input_tokens) == ("s", "Run the tests.", 7)
    assert findings(log) == []


def test_clines_display_file_points_to_the_task():
    with pytest.raises(InputError, match="api_conversation_history"):
        list(importers.read(b'[{"ts": 1, "type": "say", "say": "task", "text": "Hi"}]'))


@pytest.mark.parametrize(
    ("records", "misread"),
    [(XML, XML), (cursor("Done."), [{"role": one["role"]} for one in cursor("")[:-1]])],
)
def test_what_was_stored_as_plain_messages_stays_one_session(store, records, misread):
    [old] = store.save([Conversation(messages=tuple(read_messages(misread)), source="openai")])
    log = only(encoded(*records))
    assert [(one.id, one.status) for _ in range(2) for one in store.save([log])] == [
        (old.id, "grown"),
        (old.id, "unchanged"),
    ]
    assert (said(store.session(old.id)), store.head(old.id).source) == (said(log), log.source)
