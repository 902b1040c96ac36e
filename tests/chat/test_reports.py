"""The audit, and the health of the context."""

import pytest

from sdxs import Profile
from sdxs.chat import operator
from sdxs.chat.audit import audit
from sdxs.chat.health import health
from sdxs.chat.tools import Folder, folder_tools
from sdxs.errors import InputError
from sdxs.monitor import assess
from sdxs.protocol.messages import Message
from tests.chat.stage import BAD, GOOD, TASK, staged


def texts(lines):
    return " | ".join(line.text for line in lines)


def test_the_audit_tells_done_from_remaining_and_critical(tmp_path):
    lines = (
        ("calculator", {"expression": "18 * 45"}),
        "They cost 810 euros.",
        ("read_file", {"path": "rates.csv"}),
        "I have read rates.csv successfully.",
    )
    loop = staged(*lines, system="", mode="observe", tools=folder_tools(Folder(tmp_path)))
    loop.send("What do 18 licences at 45 euros cost?")
    loop.send("Read rates.csv.")
    report = audit(loop.monitor)
    assert len(report.asked) == 2
    assert "18 licences" in texts(report.answered) and "calculator: 810" in texts(report.done)
    assert "Read rates.csv" in texts(report.remaining) and "rates.csv" not in texts(report.done)
    assert "tool failed" in texts(report.critical)


def test_a_task_with_an_oracle_is_done_only_when_it_passes():
    profile = {"policy": {"block_final_synthesis_in_unstable": False}}
    oracles = [{"kind": "text", "value": "Oslo"}]
    loop = staged("Bergen.", "It is Oslo.", system="", mode="assist", oracles=oracles, profile=profile)
    loop.send("Name the capital of Norway.")
    with pytest.raises(InputError, match="oracle"):
        operator.mark_done(loop.session, "Ada", loop.oracles)
    loop.recover()
    operator.mark_done(loop.session, "Ada", loop.oracles)
    assert not audit(loop.monitor).critical and not audit(loop.monitor).remaining


def test_tokens_of_recovery_stand_apart_from_those_of_the_work():
    loop = staged(*BAD[:2], GOOD)
    loop.provider.model = "gpt-4o-mini"
    loop.send(TASK)
    loop.send("Now a ticket about a lost password.")
    loop.send("And one about a late parcel.")
    report = health(assess(loop.monitor.messages[:9]))
    assert (report.work.tokens, report.recovery.tokens, report.checking.tokens) == (220, 220, 0)
    assert report.recovery.dollars == pytest.approx(2 * (100 * 0.15 + 10 * 0.6) / 1e6)


def test_a_price_that_is_not_known_is_not_shown_as_zero():
    loop = staged(GOOD)
    loop.send(TASK)
    assert health(loop.monitor).work.dollars is None


def chat(answers):
    turns = ((f"Tell me about step {n}.", text) for n, text in enumerate(answers))
    return assess(
        Message(role=role, text=text)
        for pair in turns
        for role, text in zip(("user", "assistant"), pair, strict=True)
    )


def test_a_fresh_start_is_suggested_when_answers_swell_or_the_talk_is_long():
    sharp = [
        "Set PORT to 8080.",
        "Run make 3 times.",
        "Copy app.conf to /etc.",
        "Wait 30 s.",
        "Open Grafana.",
        "Tag v2.",
    ]
    vague = [
        "It is of course the case that this is so. " * 4,
        "You may well do that if you will. " * 5,
        "There are some who would. " * 7,
    ]
    quiet = {"triggers": {}}
    assert health(chat(sharp)).advice == ""
    assert "saying less" in health(assess(chat(sharp[:3] + vague).messages, Profile.load(quiet))).advice
    long = staged(GOOD, mode="observe", profile=quiet)
    for number in range(13):
        long.send(f"Ticket {number} is about an invoice.")
    assert "27 messages" in health(long.monitor).advice
    operator.start_afresh(long.session)
    assert health(long.monitor).advice == ""


def test_a_relapse_does_not_undo_the_answer_that_recovered():
    loop = staged(BAD[0], GOOD, BAD[1], mode="assist")
    loop.send(TASK)
    loop.recover()
    loop.send("Which topic fits a lost password?")
    assert len(loop.monitor.incidents) == 1
    assert texts(audit(loop.monitor).remaining) == "Which topic fits a lost password?"
