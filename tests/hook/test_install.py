"""Installing, under a temporary HOME and an emptied environment."""

import json
import subprocess

import pytest

from tests.hook.helpers import COLD, LIE, ROOT, claude_log, sdxs, stop

THEIRS = {"type": "command", "command": "notify-send «done»"}
FILES = {
    "claude": (".claude/settings.json", "Stop", {"matcher": "", "hooks": [THEIRS]}),
    "codex": (".codex/hooks.json", "Stop", {"hooks": [THEIRS]}),
    "gemini": (".gemini/settings.json", "AfterAgent", {"hooks": [THEIRS]}),
    "cursor": (".cursor/hooks.json", "stop", {"command": "notify-send done"}),
}


@pytest.mark.parametrize("agent", FILES)
def test_it_shows_the_change_keeps_the_rest_and_can_be_undone(tmp_path, agent):
    name, event, entry = FILES[agent]
    (path := tmp_path / name).parent.mkdir()
    before = (
        json.dumps({"version": 1, "theme": "тёмная", "hooks": {event: [entry]}}, indent=4, ensure_ascii=False)
        + "\n"
    )
    path.write_text(before)
    path.chmod(0o600)
    shown = sdxs(tmp_path, "hook", "install", agent, "--user", "--observe", cwd="/").stdout.decode()
    assert any(line.startswith("+") and "sdxs hook --observe" in line for line in shown.splitlines())
    assert ("untested" in shown) == (agent == "cursor")
    sdxs(tmp_path, "hook", "install", agent, "--user", cwd="/")
    theirs, ours = json.loads(path.read_text())["hooks"][event]
    assert (theirs, "--observe" in str(ours), path.stat().st_mode & 0o777) == (entry, False, 0o600)
    assert sdxs(tmp_path, "hook", "uninstall", agent, "--user", cwd="/").returncode == 0
    assert path.read_text() == before


def test_the_installed_command_runs_in_a_project_that_has_modules_of_its_own(tmp_path):
    (project := tmp_path / "my shop").mkdir()
    (project / "json.py").write_text("raise SystemExit(2)")
    assert (
        b"Nothing was written"
        in sdxs(tmp_path, "hook", "install", "claude-code", "--dry-run", cwd=project).stdout
    )
    path = project / ".claude/settings.json"
    assert not path.exists()
    sdxs(tmp_path, "hook", "install", "claude", cwd=project, SDXS_DB=str(project / "a b.duckdb"))
    command = json.loads(path.read_text())["hooks"]["Stop"][0]["hooks"][0]["command"]
    event = json.dumps(stop(claude_log(tmp_path / "log.jsonl", LIE))).encode()
    env = {"HOME": str(tmp_path), "PYTHONPATH": str(ROOT)} | COLD
    assert b'"block"' in subprocess.check_output(command, shell=True, input=event, cwd=project, env=env)
    sdxs(tmp_path, "hook", "uninstall", "claude", cwd=project)
    assert not path.exists()
    assert "--user" in str(sdxs(tmp_path, "hook", "uninstall", "claude", cwd=project).stdout)


@pytest.mark.parametrize("text", ['{"a": 1, // why\n}', "[]", '{"hooks": {"Stop": ["x"]}}', '{"hooks": 3}'])
def test_settings_that_it_cannot_read_are_left_alone(tmp_path, text):
    (path := tmp_path / ".claude/settings.json").parent.mkdir()
    path.write_text(text)
    done = sdxs(tmp_path, "hook", "install", "claude")
    assert (done.returncode, path.read_text()) == (2, text)
    assert b"settings.json" in done.stderr
    assert b"Traceback" not in done.stderr
