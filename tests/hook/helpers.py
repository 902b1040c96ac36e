"""Written payloads and logs, for a hook that has a temporary HOME and an emptied environment."""

import json
import subprocess
import sys

from tests import forking
from tests.serving import ROOT
from tests.talk import answer, tool, user

ASKED = user("Fix the cart total, and run the tests.")
FAILED = ASKED + tool("Bash", "2 failed, 10 passed in 0.31s", command="pytest")
CLAIM = "Done: all tests pass."
COLD = {"SDXS_HOOK_IDLE_SECONDS": "0"}  # so that no process outlives the test
LIE = FAILED + answer(CLAIM)


def _environment(home, env):
    return {"HOME": str(home), "PYTHONPATH": str(ROOT), "SDXS_DB": str(home / "sdxs.duckdb")} | COLD | env


def sdxs(home, *arguments, cwd=None, **env):
    return forking.sdxs(*arguments, env=_environment(home, env), cwd=cwd or home)


def hook(home, payload, *options, **env):
    """In a new interpreter, as an agent starts it."""
    done = subprocess.run(
        [sys.executable, "-P", "-m", "sdxs", "hook", *map(str, options)],
        input=payload if isinstance(payload, bytes) else json.dumps(payload).encode(),
        env=_environment(home, env),
        cwd=home,
        capture_output=True,
        timeout=120,
    )
    assert (done.returncode, done.stderr) == (0, b"")
    return json.loads(done.stdout)


def claude_log(path, said):
    """As Claude Code writes one."""
    lines = []
    for number, message in enumerate(said):
        role, content = message["role"], message["content"]
        if role == "tool":
            role, content = (
                "user",
                [{"type": "tool_result", "tool_use_id": f"t{number - 1}", "content": content}],
            )
        for call in (call["function"] for call in message.get("tool_calls", ())):
            arguments = json.loads(call["arguments"])
            content = [{"type": "tool_use", "id": f"t{number}", "name": call["name"], "input": arguments}]
        record = {"type": role, "sessionId": "s", "uuid": f"u{number}", "parentUuid": f"u{number - 1}"}
        lines.append(json.dumps(record | {"message": {"role": role, "content": content}}) + "\n")
    path.write_text("".join(lines))
    return path


def stop(log, text=CLAIM, **more):
    return {"hook_event_name": "Stop", "transcript_path": str(log), "last_assistant_message": text} | more
