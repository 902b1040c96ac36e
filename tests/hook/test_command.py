"""`sdxs hook` as the agents run it, with written payloads."""

import json
import os
import tempfile
from pathlib import Path

import pytest

from tests.hook.agents import until
from tests.hook.helpers import CLAIM, LIE, claude_log, hook, sdxs, stop
from tests.talk import answer, user

pytestmark = pytest.mark.slow
WHO_ASKS = """
import sys
from sdxs import rule

print(sys.orig_argv[-2], file=open("askers", "a"))
quiet = rule("acme.quiet", trigger="verbose_no_progress", title="Nothing")(lambda answer, session: ())
"""


@pytest.fixture
def log(tmp_path):
    return claude_log(tmp_path / "log.jsonl", LIE)


def stored(home, messages):
    """Once the session has so many messages."""

    def read():
        lines = sdxs(home, "export", "--format", "jsonl").stdout.splitlines()
        return next((one for one in map(json.loads, lines) if len(one["messages"]) == messages), None)

    return until(read)


def test_with_the_app_stopped_it_answers_and_stores_what_it_said(tmp_path, log):
    said = hook(tmp_path, stop(log))
    assert said["decision"] == "block"
    stored(tmp_path, 4)
    mended = "I was wrong: 2 tests failed, and the work is not finished."
    claude_log(log, LIE + user(f"Stop hook feedback:\n{said['reason']}") + answer(mended))
    assert hook(tmp_path, stop(log, CLAIM, stop_hook_active=True)) == {}
    step = stored(tmp_path, 6)["messages"][4]
    assert (step["role"], step["step"], step["text"] in said["reason"]) == ("sdxs", "feedback", True)
    row = sdxs(tmp_path, "export", "--format", "incidents").stdout.decode()
    assert ("corrected" in row, said["reason"].rpartition("=")[2] in row) == (True, True)


def test_it_obeys_the_dashboards_profile(tmp_path, log):
    (tmp_path / "p").write_text(json.dumps({"sdxs": {"rule_levels": {"tools.tests_failed": "OFF"}}}))
    sdxs(tmp_path, "backtest", tmp_path / "p", "--activate")
    assert hook(tmp_path, stop(log), "--observe") == {}
    until((tmp_path / "hook/profile.json").exists)
    assert hook(tmp_path, stop(log)) == {}


def test_a_teams_server_gets_the_session_through_an_ingest_token(tmp_path, serve, log):
    server = serve()
    token, admin = server.member("laptop", "ingest"), {"x-sdxs-token": server.member("ann", "admin")}
    (home := tmp_path / "home").mkdir()
    assert hook(home, stop(log), "--server", server.url, SDXS_HOOK="observe", SDXS_TOKEN="wrong-token") == {}
    notes = home / "hook/hook.log"
    assert "answered 401" in until(lambda: notes.exists() and notes.read_text())
    said = hook(home, stop(log), "--server", server.url, SDXS_TOKEN=token)
    [incident] = until(lambda: server.http.get("/api/incidents", headers=admin).json()["items"])
    assert said["systemMessage"].endswith(incident["url"])
    assert ([path.name for path in home.iterdir()], "wrong-token" in notes.read_text()) == (["hook"], False)


def test_no_fault_of_ours_stops_the_agent(tmp_path, log):
    (tmp_path / "noise").write_bytes(os.urandom(1) + b"\xff\x00{" * 100)
    (tmp_path / "rules.py").write_text("raise SystemExit(2)")
    for payload in (b"", b"[1", b"[]", {"hook_event_name": 5}, stop(tmp_path / "gone"), stop(tmp_path)):
        assert hook(tmp_path, payload, "--unknown") == {}
    assert hook(tmp_path, stop(log) | {"transcript_path": None}) == {}
    assert hook(tmp_path, stop(tmp_path / "noise")) == {}
    assert hook(tmp_path, stop(log), SDXS_RULES=str(tmp_path / "rules.py")) == {}
    assert hook(tmp_path, stop(log), SDXS_PROFILE=str(tmp_path / "noise")) == {}
    assert "transcript is missing" in (tmp_path / "hook/hook.log").read_text()


def test_it_gives_up_on_a_rule_that_hangs(tmp_path, log):
    (tmp_path / "rules.py").write_text(
        "import threading\nthreading.Event().wait(None if 'hook' in __import__('sys').argv else 0)"
    )
    assert hook(tmp_path, stop(log), SDXS_RULES=str(tmp_path / "rules.py")) == {}
    assert "it took over" in (tmp_path / "hook/hook.log").read_text()


def test_a_warm_process_gives_the_same_answers_under_each_callers_settings_and_then_ends(tmp_path, log):
    (tmp_path / "off").write_text(json.dumps({"sdxs": {"rule_levels": {"tools.tests_failed": "OFF"}}}))
    (tmp_path / "rules.py").write_text(WHO_ASKS)
    with tempfile.TemporaryDirectory() as folder:  # a socket's path must be short
        warm = {"TMPDIR": folder, "SDXS_HOOK_IDLE_SECONDS": "10"}
        cold = hook(tmp_path, stop(log), **warm)
        socket = until(lambda: next(filter(Path.is_socket, Path(folder).glob("*/*")), None))
        assert hook(tmp_path, stop(log), SDXS_RULES=str(tmp_path / "rules.py"), **warm) == cold != {}
        assert "sdxs.hook.warm" in (tmp_path / "askers").read_text()
        assert hook(tmp_path, stop(log), "--profile", "off", **warm) == {}
        assert hook(tmp_path, stop(log), **warm) == cold
        assert socket.parent.stat().st_mode & 0o777 == 0o700
        assert until(lambda: not socket.exists())


def test_gemini_cli(tmp_path):
    result = [{"functionResponse": {"id": "c", "response": {"output": "2 failed, 10 passed\nExit Code: 1"}}}]
    call = {"id": "c", "name": "run_shell_command", "args": {"command": "pytest"}, "result": result}
    records = [
        {"sessionId": "g", "projectHash": "p"},
        {"id": "1", "type": "user", "content": [{"text": "Fix the cart, and run the tests."}]},
        {"id": "2", "type": "gemini", "content": "Running them.", "toolCalls": [call]},
        {"id": "3", "type": "gemini", "content": CLAIM},
    ]
    (log := tmp_path / "session.jsonl").write_text("".join(json.dumps(one) + "\n" for one in records))
    event = {"hook_event_name": "AfterAgent", "transcript_path": str(log), "prompt": "Fix the cart."}
    said = hook(tmp_path, event | {"prompt_response": f"Running them.\n{CLAIM}", "stop_hook_active": False})
    assert (said["decision"], "2 failed" in said["reason"]) == ("block", True)


def test_cursor(tmp_path):
    def event(name, **fields):
        about = {"conversation_id": "../c", "workspace_roots": ["/a/shop.worktrees/fix"]}
        return hook(tmp_path, {"hook_event_name": name} | about | fields)

    assert event("beforeSubmitPrompt", prompt="Fix the cart, and run the tests.") == {"continue": True}
    output = json.dumps({"exitCode": 1, "stdout": "2 failed, 10 passed in 0.31s"})
    assert event("postToolUse", tool_name="Shell", tool_input={"command": "pytest"}, tool_output=output) == {}
    assert event("afterAgentResponse", text=CLAIM) == {}
    assert (
        event("stop", status="aborted", loop_count=0) == event("stop", status="completed", loop_count=1) == {}
    )
    assert "2 failed" in event("stop", status="completed", loop_count=0)["followup_message"]
    assert stored(tmp_path, 4)["project"] == "shop"
