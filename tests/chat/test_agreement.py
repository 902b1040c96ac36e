"""Oracles, the anchor and the audit say the same wherever they are read. The model is scripted."""

import threading

import pytest

from sdxs import InputError
from sdxs.chat import operator
from sdxs.chat.audit import audit
from sdxs.chat.providers import ProviderError
from sdxs.oracles import oracle
from sdxs.protocol.results import AnchorItem
from sdxs.ui.playground.session import PlaygroundSession, Setup
from tests.chat.stage import BAD, GOOD, TASK, Script, staged
from tests.talk import answer, user, watch

OSLO = {"kind": "text", "value": "Oslo"}
ASKED = "Name the capital of Norway."


def test_a_monitor_asks_the_profiles_oracles_and_a_loop_asks_them_once():
    profile = {"sdxs": {"oracles": [OSLO]}}
    loop = staged("Bergen.", system="", mode="observe", profile=profile)
    loop.send(ASKED)
    for monitor in loop.monitor, watch(user(ASKED), answer("Bergen."), profile=profile):
        assert [finding.rule for finding in monitor.latest.findings] == ["oracle"]


def test_an_oracle_that_came_after_the_answer_is_asked_before_done():
    loop = staged("Bergen.", system="")
    loop.send(ASKED)
    with pytest.raises(InputError, match="oracle"):
        operator.mark_done(loop.session, "Ann", [oracle(OSLO)])
    assert not audit(loop.monitor).done
    assert [line.text for line in audit(loop.monitor, [oracle(OSLO)]).remaining] == [ASKED[:-1]]


def test_a_task_is_not_done_from_a_failed_attempt():
    loop = staged(BAD[0], GOOD)
    loop.send(TASK)
    for _ in range(2):
        operator.choose(loop.session, 2, "Ann")
    assert len(loop.monitor.events) == 1
    with pytest.raises(InputError, match="message 2 failed"):
        operator.mark_done(loop.session, "Ann")


def test_a_removed_oracle_drives_no_recovery():
    loop = staged("Bergen.", system="", mode="assist", oracles=[OSLO])
    loop.send(ASKED)
    operator.drop_oracle(loop.session, loop.oracles, "Ann")
    assert loop.prepared()
    operator.drop_oracle(loop.session, [], "Ann")
    assert (loop.prepared(), loop.monitor.state) == (None, "STABLE")


def test_a_fork_has_its_parents_oracles(store):
    parent, fork = PlaygroundSession.create(Setup(oracles=[OSLO])), PlaygroundSession.create(Setup())
    fork.inherit(parent.id)
    assert PlaygroundSession(fork.id).setup.oracles == parent.setup.oracles


def test_an_edit_of_the_anchor_outlives_the_next_message():
    loop = staged("Noted.", system="", mode="observe")
    loop.send("Plan a picnic. My budget is $300. We are 9 people.")
    kept = [item for item in loop.monitor.anchor if "9 people" not in item.text]
    operator.set_anchor(loop.session, [*kept, AnchorItem(kind="input", text="We are twelve.")], "Ann")
    loop.send("Thanks. The picnic is on 4 May.")
    held = " ".join(item.text for item in loop.monitor.anchor)
    assert "9 people" not in held and all(part in held for part in ("$300", "twelve", "4 May"))


def test_stop_ends_a_turn_while_the_provider_is_silent():
    speak = threading.Event()

    class Silent(Script):
        def _stream(self, *arguments):
            loop.cancel.set()
            speak.wait(30)
            yield "Too late."

    loop = staged()
    loop.provider = Silent()
    with pytest.raises(ProviderError, match="nothing arrived"):
        loop.send(TASK)
    speak.set()
