"""The logs of Claude Code, Codex and Gemini CLI."""

import pytest

from sdxs.importers.formats.projects import project_of
from sdxs.protocol.messages import Message
from sdxs.protocol.titles import title_of
from tests.importers.agent_logs import (
    BASH,
    BUILT,
    GEMINI,
    claude,
    codex,
    exchange,
    gemini,
    meta,
    queue,
    queued,
    undo,
)
from tests.importers.samples import encoded, only, said, sorted_out

DONE = ("assistant", "Built.")
LATE = "use clang"


def read(*records):
    return only(encoded(*records))


def prompts(conversation):
    return [message.text for message in conversation.messages if message.role == "user"]


@pytest.mark.parametrize(
    "between",
    [
        (BUILT, queue("enqueue", LATE), queue("remove"), queued(LATE)),
        (queue("enqueue", LATE), BUILT, queued(LATE), queue("remove", LATE)),
        (BUILT, queued([{"type": "text", "text": LATE}])),
        (queue("enqueue", LATE), queue("remove"), BUILT),
        (queue("enqueue", '{"task_id":"7"}'), queue("enqueue", LATE), *[queue("remove")] * 2, BUILT),
        (queue("enqueue", LATE), BUILT, queue("dequeue"), LATE),
    ],
)
def test_a_prompt_typed_during_a_call_comes_once_and_after_its_result(between):
    log = read(*claude("Build it", BASH, *between, DONE))
    assert said(log)[2:] == [("tool", "built"), ("user", LATE), DONE]


@pytest.mark.parametrize(
    "step",
    [
        [queue("enqueue", LATE), queue("popAll", LATE), queue("remove")],
        [queue("enqueue", LATE)],
        [queued("The job ended", "task-notification")],
        ['<teammate-message teammate_id="qa">Reply in JSON only.</teammate-message>'],
        ['Another Claude session sent a message:\n<agent-message from="a">Hi</agent-message>\nIt is a peer.'],
        [("user", "The limit has reset.", {"origin": {"kind": "auto-continuation"}})],
        [{"type": "attachment", "attachment": {"type": "hook_additional_context", "content": ["Be brief."]}}],
    ],
)
def test_what_no_person_sent_is_no_prompt(step):
    log = read(*claude("Build it", BASH, BUILT, *step, DONE))
    assert prompts(log) == ["Build it"]
    assert all(message.injected for message in log.messages if message.role == "system")


def test_claude_code_has_a_project_and_the_best_title():
    named = [{"type": "ai-title", "aiTitle": "Build"}, {"type": "summary", "summary": "Old"}]
    log = read(*claude("Build it", DONE, *named, cwd="/home/ann/shop/.claude/worktrees/tidy"))
    assert (log.title, log.project) == ("Build", "shop")
    renamed = read(*claude("Build it", {"type": "custom-title", "customTitle": "Mine"}, DONE, *named))
    assert renamed.title == "Mine"
    assert read(*claude("Find the leak", DONE, isSidechain=True)).title == "Sub-agent: Find the leak"


@pytest.mark.parametrize(
    "folder",
    [
        "/home/ann/shop/",
        "C:\\Users\\ann\\shop",
        "/Users/ann/.codex/worktrees/91e1/shop",
        "/Users/ann/.cursor/worktrees/shop/abc",
        "/Users/ann/.claude-worktrees/shop/abc",
        "/Users/ann/worktrees/shop/feat/cart",
        "/Users/ann/conductor/workspaces/shop/oslo",
        "/src/shop/.worktrees/feat/cart",
        "/src/shop.worktrees/cart",
        "/src/shop/worktrees/cart",
    ],
)
def test_a_worktree_is_its_repository(folder):
    assert project_of(folder) == "shop"


def test_a_repository_goes_before_the_folder():
    assert project_of("/tmp/x", "git@example.org:acme/shop.git") == "shop"
    assert [project_of(folder) for folder in (".", "/", None, {})] == [""] * 4


@pytest.mark.parametrize(
    ("prompt", "title"),
    [
        ("Implement the following plan:\n\n# Plan: A faster cart\n\n## Context\nSlow.", "A faster cart"),
        ("# Task\n\nSort the cart.", "Sort the cart."),
        ("Why does\nthis fail?\n# a comment", "Why does this fail? # a comment"),
    ],
)
def test_a_title_skips_a_stock_opening(prompt, title):
    assert title_of([Message(role="user", text=prompt)]) == title


@pytest.mark.parametrize(("turns", "kept"), [(0, "abcd"), (1, "abd"), (2, "ad"), (9, "d")])
def test_undone_turns_are_left_out(turns, kept):
    hook = ("user", '<hook_prompt hook_run_id="1">Test it.</hook_prompt>')
    steps = [*exchange("a"), *exchange("b"), *exchange("c"), hook, undo(turns), *exchange("d")]
    log = read(*codex(meta("s"), *steps))
    assert prompts(log) == [exchange(topic)[0][1] for topic in kept]
    assert sum(message.role == "assistant" for message in log.messages) == len(kept)


def test_a_fork_keeps_its_own_id_and_logs_end_to_end_stay_apart():
    ancestors = meta("b", forked_from_id="a"), meta("a", cwd="/src/old")
    fork = codex(meta("c", forked_from_id="b", cwd="/src/new"), *ancestors, *exchange("x"), meta("b"))
    logs, _ = sorted_out(encoded(*fork, *codex(*exchange("y")), *codex(meta("d"), *exchange("z"))))
    assert [(log.id, log.project, len(log.messages)) for log in logs] == [("c", "new", 4), ("d", "", 2)]


@pytest.mark.parametrize("source", [{"subagent": "review"}, {"subagent": {"other": "guardian"}}])
def test_a_reviewer_is_prompted_by_no_person(source):
    log = read(*codex(meta("r", source=source), ("user", "Judge this push."), ("assistant", "Allowed.")))
    assert (prompts(log), log.title) == ([], "Reviewer: Judge this push.")


def test_a_sub_agent_does_not_repeat_its_parents_work():
    own = meta("c", forked_from_id="p", thread_source="subagent", subagent_history_start_ordinal=4)
    log = read(*codex(own, meta("p"), *exchange("old"), *exchange("new")))
    assert (log.id, said(log)) == ("c", [("system", "Tell me of new."), exchange("new")[1]])


def shell(output, status="success"):
    response = {"functionResponse": {"id": "c", "response": {"output": output}}}
    call = {"id": "c", "name": "run_shell_command", "args": {"command": "pytest"}}
    return call | {"status": status, "result": [response]}


CHAT = [
    gemini(0, "info", "An update is there."),
    gemini(
        1,
        "user",
        [{"text": "Test @a/**"}, {"text": "\n--- Content from referenced files ---"}, {"text": "x = 1"}],
        displayContent=[{"text": "Test @a/"}],
    ),
    gemini(2, "gemini", "", toolCalls=[shell("Output: no\nExit Code: 1")], tokens={"input": 9, "output": 2}),
    gemini(3, "gemini", "It fails."),
]


def test_gemini_reads_alike_as_a_document_and_as_lines():
    document = read(GEMINI | {"messages": CHAT})
    echo = gemini(9, "user", shell("Output: no")["result"])
    lines = [*CHAT[:2], gemini(2, "gemini", ""), {"$set": {"summary": "Tests"}}, CHAT[2], echo, CHAT[3]]
    log = read(GEMINI, *lines)
    assert (log.messages, log.id, log.title) == (document.messages, "g-1", "Tests")
    prompt, call, result, _ = log.messages
    assert (prompt.text, prompt.documents[0].text) == ("Test @a/", "x = 1")
    assert (call.model, call.input_tokens, result.is_error) == ("gemini-x", 9, True)


def test_gemini_rewinds_and_keeps_what_was_compressed():
    context = "<session_context>\n- **Workspace Directories:**\n  - /src/shop\n</session_context>"
    opening = {"$set": {"messages": [gemini(20, "user", [{"text": context}])]}}
    undone = gemini(4, "user", "Drop it."), gemini(5, "gemini", "Dropped."), {"$rewindTo": "m4"}
    summary = gemini(6, "user", [{"text": "<state_snapshot>Tests fail.</state_snapshot>"}])
    copies = gemini(7, "user", CHAT[1]["content"]), gemini(8, "gemini", [{"text": "It fails."}])
    log = read(GEMINI, opening, *CHAT, *undone, *copies, {"$set": {"messages": [summary, *copies]}})
    assert [role for role, *_ in said(log)] == ["system", "user", "assistant", "tool", "assistant", "system"]
    assert log.project == "shop"


@pytest.mark.parametrize(
    "retry",
    [
        [gemini(4, "user", "Run them again.", displayContent="Test @a/")],
        [
            gemini(4, "warning", "Agent execution blocked: Run them again."),
            gemini(5, "user", "Run them again."),
        ],
        [gemini(4, "user", "System: Please continue.")],
    ],
)
def test_a_gemini_hooks_reason_is_no_prompt(retry):
    log = read(GEMINI, *CHAT, *retry)
    assert (prompts(log), log.messages[-1].injected) == (["Test @a/"], True)
