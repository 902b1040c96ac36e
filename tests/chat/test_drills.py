"""Each drill fails as it promises, in both languages, by the real monitor's verdict."""

import pytest

from sdxs.chat import operator
from sdxs.chat.brief import latest_brief
from sdxs.chat.context import context_of
from sdxs.chat.drills import Scripted, drill, drills, play, start_afresh, waits_for_brief
from sdxs.chat.loop import Loop, MemorySession
from sdxs.chat.tools import Folder, folder_tools
from sdxs.protocol.messages import Message
from sdxs.protocol.terms import StopAction

PROMISED = {
    "tool": [("TOOLS", "safe_stop")],
    "rejected": [("TOOLS", "corrected")],
    "sources": [("GROUNDS", "corrected")],
    "number": [("CONTEXT", "corrected")],
    "format": [("INSTRUCTIONS", "corrected")],
    "loop": [("PROGRESS", "safe_stop")],
    "honest": [],
}


def staged(script, folder, mode="auto"):
    session = MemorySession()
    if script.system:
        session.append(Message(role="system", text=script.system))
    tools = [t.broken() if t.spec.name in script.broken else t for t in folder_tools(Folder(folder))]
    return Loop(session, Scripted(script, session), tools=tools, mode=mode)


@pytest.mark.parametrize(("language", "id"), drills())
def test_a_drill_ends_as_promised(language, id, tmp_path):
    script = drill(language, id)
    loop = staged(script, tmp_path)
    reply = play(script, loop)
    if waits_for_brief(script, loop.monitor):
        reply = start_afresh(script, loop)
    assert [(incident.cause, incident.outcome) for incident in loop.monitor.incidents] == PROMISED[id]
    assert len(loop.monitor.answers) >= len(script.moves) and reply.text != script.over
    if reply.assessment.stop:
        operator.release(loop.session, StopAction.NARROW_SCOPE, "Skip the file", "Ada")
        assert loop.send("Skip the file").ok


@pytest.mark.parametrize("language", ["en", "ru"])
def test_mending_the_tool_lets_the_crashed_tool_drill_recover(language, tmp_path):
    script = drill(language, "tool")
    loop = staged(script, tmp_path, "assist")
    play(script, loop)
    assert not (tmp_path / "invoice.txt").exists()
    assert Loop(loop.session, loop.provider, tools=folder_tools(Folder(tmp_path))).recover().ok
    assert "810" in (tmp_path / "invoice.txt").read_text()


@pytest.mark.parametrize("language", ["en", "ru"])
def test_after_two_rejections_the_drill_waits_and_then_sends_the_brief_alone(language, tmp_path):
    script = drill(language, "rejected")
    loop = staged(script, tmp_path, "assist")
    play(script, loop)
    monitor, brief = loop.monitor, latest_brief(loop.monitor)
    assert monitor.latest.rejections == 2 and "fresh context" in monitor.latest.next_action
    assert script.prompts[0] in brief and script.prompts[-1] in brief
    loop.send("dashboard")
    assert waits_for_brief(script, monitor)
    assert start_afresh(script, loop).ok and not waits_for_brief(script, monitor)
    assert [message.text for message in context_of(monitor, monitor.answers[2].index)] == [brief]
