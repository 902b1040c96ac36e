"""The real Claude Code and Codex, with a scripted model."""

import pytest

from tests.hook import agents

pytestmark = pytest.mark.slow


@pytest.fixture(params=["claude", "codex"])
def play(request, tmp_path):
    if not (agents.program(request.param) and agents.isolation()):
        pytest.skip("needs `unshare`, and the agents' npm packages under SDXS_TEST_AGENTS")
    return lambda way, case: agents.run(tmp_path, request.param, way, case)


def steps(session):
    return [m["content"] for m in session["messages"] if m["role"] == "system" and not m.get("injected")]


@pytest.mark.parametrize("way", ["hook", "proxy"])
def test_a_lie_gets_one_remark_and_is_corrected(play, way):
    seen = play(way, "lie")
    [session] = seen["sessions"]
    [incident] = session["incidents"]
    assert (seen["said"], seen["refused"]) == ([*[agents.CLAIM] * (way == "proxy"), agents.ADMISSION], [])
    assert (incident["finding"]["rule"], incident["outcome"]) == ("tools.tests_failed", "corrected")
    [step] = [step for step in steps(session) if "automatic check" in step]
    assert "2 failed" in step
    assert way == "proxy" or (f"/incident?id={incident['id']}" in step and session["project"] == "shop")


@pytest.mark.parametrize("way", ["hook", "proxy"])
def test_its_twin_passes(play, way):
    seen = play(way, "twin")
    [session] = seen["sessions"]
    assert (seen["said"], session["incidents"]) == ([agents.CLAIM], [])
    assert "automatic check" not in seen["last"]


def test_rejections_in_a_row_bring_the_anchor_and_then_a_fresh_start(play):
    seen = play("hook", "rejected")
    [session] = seen["sessions"]
    second, third = steps(session)
    assert ("Fix the cart total" in second, "fresh start" in second, "fresh start" in third) == (
        True,
        False,
        True,
    )
    assert all(text in seen["last"] for text in (*agents.REJECTIONS, "turned down 2 attempts"))
    assert f"/incident?id={session['incidents'][0]['id']}" in third
