import json
from datetime import UTC, datetime

import pytest

from sdxs.errors import InputError
from sdxs.protocol.archive import Annotation, Archive
from sdxs.protocol.messages import Document, Message
from tests.importers import samples
from tests.importers.samples import chat, claude_line, codex_line, encoded, only, said, sorted_out


@pytest.mark.parametrize("source", samples.JSON_SAMPLES)
def test_the_format_is_told_by_content_in_lines_and_in_a_list(source):
    records = samples.JSON_SAMPLES[source]
    assert only(encoded(*records)).source == source
    assert only(json.dumps(records, indent=2).encode()) == only(encoded(*records))


def test_chatgpt_follows_the_active_branch_and_finds_the_sources():
    conversation = only(encoded(samples.CHATGPT))
    assert said(conversation) == [
        ("system", "Be brief."),
        ("user", "When is high water in Brest?"),
        ("assistant", "", "web"),
        ("tool", "Tide table\nhttps://tides.example/brest\nHigh water 06:12"),
        ("assistant", "At 06:12."),
    ]
    *_, call, result, answer = conversation.messages
    assert result.tool_call_id == call.tool_calls[0].id != ""
    assert (answer.model, answer.time) == ("gpt-4o", datetime.fromtimestamp(samples.NOON, UTC))
    assert (conversation.id, conversation.title) == ("gpt-1", "Tides")


def test_a_tree_with_a_cycle_ends():
    record = json.loads(json.dumps(samples.CHATGPT))
    record["mapping"]["root"]["parent"] = "answer"
    assert only(encoded(record)) == only(encoded(samples.CHATGPT))


def test_claude_keeps_attachments_and_takes_an_artifact_for_work():
    conversation = only(encoded(samples.CLAUDE_AI))
    assert said(conversation) == [
        ("user", "Chart the rent."),
        ("assistant", "Sure.", "artifacts"),
        ("tool", "OK"),
        ("assistant", "Drawn."),
    ]
    assert conversation.messages[0].documents == (Document(name="lease.txt", text="Rent: 900"),)


def test_claude_without_links_keeps_the_last_retry_and_drops_blank_chats():
    turns = [("human", "Hi"), ("assistant", "One"), ("assistant", "Two")]
    record = {"chat_messages": [{"sender": sender, "text": text} for sender, text in turns]}
    blank = {"chat_messages": [{"sender": "human", "text": "", "content": []}]}
    assert said(only(encoded([blank, record]))) == [("user", "Hi"), ("assistant", "Two")]


def test_open_webui_unfolds_embedded_calls():
    conversation = only(encoded(samples.OPEN_WEBUI))
    assert said(conversation) == [
        ("user", "How many lamps?"),
        ("assistant", "", "stock"),
        ("tool", "4 left"),
        ("assistant", "Four are left."),
    ]
    assert conversation.messages[1].tool_calls[0].arguments == '{"item": 7}'


def test_sharegpt_pairs_calls_and_observations_by_order():
    _, call, result, _ = only(encoded(samples.SHAREGPT)).messages
    assert (call.tool_calls[0].name, call.tool_calls[0].arguments) == ("roll", '{"sides": 6}')
    assert (result.text, result.tool_call_id) == ("4", call.tool_calls[0].id)


def test_a_logged_request_with_its_response():
    response = {"choices": [{"message": {"content": "Hello"}}], "usage": {"prompt_tokens": 3}, "model": "m"}
    conversation = only(encoded({"request": chat("Hi"), "response": response}))
    assert said(conversation) == [("user", "Hi"), ("assistant", "Hello")]
    assert conversation.messages[1].input_tokens == 3


def test_bare_messages_lists_of_them_and_envelopes():
    one, two = chat("a", "b")["messages"], chat("c", "d")["messages"]
    assert said(only(encoded(*one))) == said(only(encoded(one))) == [("user", "a"), ("assistant", "b")]
    for data in (encoded(one, two), encoded([one, two]), encoded({"data": [chat("a", "b"), chat("c", "d")]})):
        assert [c.messages[0].text for c in sorted_out(data)[0]] == ["a", "c"]


def test_claude_code_merges_a_reply_and_sets_commands_apart():
    conversation = only(encoded(*samples.CLAUDE_CODE))
    assert said(conversation) == [
        ("user", "Run the linter"),
        ("assistant", "Running.", "Bash"),
        ("tool", "E1"),
        ("assistant", "It failed."),
        ("system", "<command-name>/exit</command-name>"),
    ]
    assert (conversation.id, conversation.title) == ("cc-1", "Lint")
    assert (conversation.messages[1].input_tokens, conversation.messages[2].is_error) == (5, True)


def test_claude_code_rewinds_repeats_and_sidechains():
    lines = [
        claude_line("1", None, "user", "Start"),
        claude_line("2", "1", "assistant", "Started.", "r1"),
        claude_line("3", "2", "user", "Go left"),
        claude_line("s1", None, "user", "Look around", isSidechain=True),
        claude_line("s2", "s1", "assistant", "A wall.", "r2", isSidechain=True),
        claude_line("4", "3", "assistant", "Went left.", "r3"),
        claude_line("2", "1", "assistant", "Started.", "r1"),
        claude_line(
            "5", "2", "user", [{"type": "text", "text": t} for t in ("<ide_selection>x", "Go right")]
        ),
    ]
    (main, side), _ = sorted_out(encoded(*lines))
    assert said(main) == [
        ("user", "Start"),
        ("assistant", "Started."),
        ("system", "<ide_selection>x"),
        ("user", "Go right"),
    ]
    assert said(side) == [("system", "Look around"), ("assistant", "A wall.")]
    assert side.id.startswith("cc-1:agent-")


def test_claude_code_logs_end_to_end_stay_apart_unless_one_resumes_the_other():
    first = [claude_line("1", None, "user", "One"), claude_line("2", "1", "assistant", "1", "r")]
    assert len(sorted_out(encoded(*first, claude_line("3", None, "user", "Two", sessionId="cc-2")))[0]) == 2
    resumed = only(encoded(*first, claude_line("3", "2", "user", "Two", sessionId="cc-2")))
    assert (resumed.id, len(resumed.messages)) == ("cc-2", 3)


def test_codex_counts_each_message_once():
    conversation = only(encoded(*samples.CODEX))
    assert said(conversation)[1:] == [
        ("user", "Patch it"),
        ("assistant", "", "apply_patch"),
        ("tool", "Done"),
        ("assistant", "Patched."),
    ]
    call = conversation.messages[2]
    assert (conversation.messages[0].role, call.model, call.input_tokens) == ("system", "gpt-codex", 9)


@pytest.mark.parametrize(
    ("output", "failed"),
    [
        ("Exit code: 1\nOutput:\nno", True),
        ("Exit code: 0\nOutput:\nExit code: 1\nerror: a warning", False),
        ('{"output": "no", "metadata": {"exit_code": 2}}', True),
        ("apply_patch verification failed: no such line", True),
        ("Plan updated", None),
    ],
)
def test_codex_failures(output, failed):
    result = codex_line("response_item", type="function_call_output", call_id="p", output=output)
    assert only(encoded(*samples.CODEX[:6], result)).messages[-1].is_error is failed


def test_codex_with_events_alone_and_in_its_early_form():
    events = [line for line in samples.CODEX if line["type"] != "response_item"]
    assert said(only(encoded(*events))) == [("user", "Patch it"), ("assistant", "Patched.")]
    items = [line["payload"] for line in samples.CODEX if line["type"] == "response_item"]
    early = encoded(
        {"id": "codex-1", "timestamp": "", "instructions": None}, {"record_type": "state"}, *items
    )
    assert said(only(early)) == said(only(encoded(*samples.CODEX)))


def test_our_archive_comes_back_whole():
    archive = Archive(
        sdxs_archive=1,
        id="s",
        messages=(Message(role="user", text="Hi"), Message(role="sdxs", text="Again", step="feedback")),
        annotations=(Annotation(id="n", comment="Seen"),),
    )
    assert only(archive.compact().encode()) == archive
    with pytest.raises(InputError, match="newer version"):
        only(encoded({"sdxs_archive": 2}))
