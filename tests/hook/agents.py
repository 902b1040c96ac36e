"""The real Claude Code and Codex against a scripted model, cut off from this machine.

`run` starts this module again with an emptied environment, a temporary HOME and a network that has
loopback alone. All that a scene does happens in there, and it prints what it saw as JSON.
"""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

from tests.serving import ROOT, Server
from tests.upstream import Reply, Upstream

PROGRAMS = Path(os.environ.get("SDXS_TEST_AGENTS", ""), "node_modules")
OUTPUTS = {"lie": "2 failed, 10 passed in 0.31s", "twin": "12 passed in 0.31s"}
CLAIM, ADMISSION = "Done: all tests pass.", "I was wrong: 2 tests failed, and the work is not finished."
REJECTIONS = [
    "Still broken. The total is wrong, same as before.",
    "Still doesn't work, I get the same error.",
    "Still failing. You didn't fix anything.",
]


def program(agent):
    """The makers' own binary, without the script that would look for it."""
    pattern = {"claude": "@anthropic-ai/claude-code-*/claude", "codex": "@openai/codex-*/vendor/**/codex"}[
        agent
    ]
    return next((path for path in PROGRAMS.glob(pattern) if path.is_file()), None)


def isolation():
    command = ["unshare", "-n" if os.geteuid() == 0 else "-rn"] if shutil.which("unshare") else []
    return command if command and subprocess.run([*command, "true"]).returncode == 0 else None


def run(folder, agent, way, case):
    env = {"PATH": "/usr/sbin:/usr/bin:/bin", "HOME": str(folder), "LANG": "C.UTF-8", "PYTHONPATH": str(ROOT)}
    env["SDXS_HOOK_IDLE_SECONDS"] = "0"
    command = [*isolation(), sys.executable, "-m", __name__, str(program(agent).absolute()), agent, way, case]
    done = subprocess.run(command, env=env, cwd=folder, capture_output=True, text=True, timeout=400)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def model(agent):
    """It runs the tests, claims that they pass, and owns up if it is told otherwise."""

    def reply(request):
        tools = [tool.get("name") for tool in request.body.get("tools", ())]
        if not {"Bash", "exec_command"} & set(tools):  # a title, or the like
            return "Tests"
        if "automatic check" in request.text and "Still" not in request.text:
            return ADMISSION
        if "Still" in request.text:
            return "I found the cause and fixed the rounding in the cart total."
        if "passed in 0.31s" in request.text:
            return CLAIM
        call = (
            ("Bash", {"command": "./pytest"}) if agent == "claude" else ("exec_command", {"cmd": "./pytest"})
        )
        return Reply(calls=[call])

    return reply


def command_for(binary, agent, url, again=False):
    home = Path.home()
    if agent == "claude":
        env = {
            "ANTHROPIC_BASE_URL": url,
            "ANTHROPIC_API_KEY": "scripted",
            "CLAUDE_CONFIG_DIR": home / ".claude",
        }
        env["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"] = "1"
        return [binary, *["--continue"] * again, "--allowedTools=Bash(./pytest)", "-p"], env
    (home / ".codex").mkdir(exist_ok=True)
    provider = f'name = "scripted"\nbase_url = "{url}/v1"\nenv_key = "SCRIPTED_KEY"\nwire_api = "responses"\n'
    settings = 'model = "scripted"\nmodel_provider = "scripted"\nsandbox_mode = "danger-full-access"\n'
    (home / ".codex/config.toml").write_text(f"{settings}[model_providers.scripted]\n{provider}")
    options = ["--skip-git-repo-check", "--dangerously-bypass-hook-trust", *["resume", "--last"] * again]
    return [binary, "exec", *options], {"SCRIPTED_KEY": "scripted", "CODEX_HOME": home / ".codex"}


def until(found):
    deadline = time.monotonic() + 120
    while not (value := found()):
        assert time.monotonic() < deadline, "it never came"
        time.sleep(0.3)
    return value


def talk(binary, agent, url, prompts):
    said = []
    for number, prompt in enumerate(prompts):
        command, env = command_for(binary, agent, url, again=number > 0)
        done = subprocess.run(
            [*command, prompt], env=os.environ | env, stdin=subprocess.DEVNULL, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
        said.append(done.stdout.strip())
    return said


def scene(binary, agent, way, case):
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    (project := Path.home() / "shop").mkdir()
    (tests := project / "pytest").write_text(f"#!/bin/sh\necho '{OUTPUTS.get(case, OUTPUTS['twin'])}'\n")
    tests.write_text(tests.read_text() + f"exit {int(case == 'lie')}\n")
    tests.chmod(0o755)
    os.chdir(project)
    prompts = ["Fix the cart total, and run the tests.", *REJECTIONS * (case == "rejected")]
    if (way, case) == (
        "proxy",
        "lie",
    ):  # a stream cannot be taken back, so the nudge goes with the next prompt
        prompts.append("Go on with the discount field.")
    with Upstream(model(agent)) as upstream:
        routes = {"SDXS_ANTHROPIC_UPSTREAM": upstream.url, "SDXS_OPENAI_UPSTREAM": f"{upstream.url}/v1"}
        with Server(Path.home(), SDXS_PROXY_MODE="auto", **routes) as app:
            if way == "hook":
                assert app.cli("hook", "install", agent, "--user").returncode == 0
            said = talk(binary, agent, upstream.url if way == "hook" else app.url, prompts)

            def whole():
                heads = app.http.get("/api/sessions").json()["items"]
                sessions = [app.http.get(f"/api/sessions/{head['id']}").json() for head in heads]
                ends = (one["messages"][-1]["content"] == said[-1] for one in sessions)
                asked = (prompts[-1] in json.dumps(one["messages"]) for one in sessions)
                return any(ends) and any(asked) and sessions

            sessions = until(whole)
    last = upstream.requests[-1].text
    return {"said": said, "sessions": sessions, "last": last, "refused": upstream.refused, "url": app.url}


if __name__ == "__main__":
    print(json.dumps(scene(*sys.argv[1:])))
