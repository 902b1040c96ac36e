"""Where coding agents keep this user's logs. Nothing here runs until someone asks for them."""

import os
from contextlib import suppress
from pathlib import Path

from platformdirs import user_config_path

_HOME_VARIABLES = {"claude": "CLAUDE_CONFIG_DIR", "codex": "CODEX_HOME", "copilot": "COPILOT_HOME"}
_LOGS = {  # under each agent's own folder, which holds keys and notes too
    "claude": ("projects/*/*.jsonl", "projects/*/*/subagents/*.jsonl"),
    "codex": ("sessions/**/rollout-*.jsonl*", "archived_sessions/**/rollout-*.jsonl*"),
    "gemini": ("tmp/*/chats/**/*.json*",),
    "copilot": ("session-state/*/events.jsonl", "session-state/*.jsonl"),
    "cursor": ("projects/*/agent-transcripts/**/*.jsonl",),
    "cline": ("data/tasks/*/api_conversation_history.json",),
}
_CLINE_IN_VS_CODE = "User/globalStorage/saoudrizwan.claude-dev/tasks/*/api_conversation_history.json"
NAMES = "Claude Code, Codex, Gemini CLI, Copilot CLI, Cursor and Cline"


def home_of(agent: str) -> Path:
    if own := os.environ.get(_HOME_VARIABLES.get(agent, "")):
        return Path(own).expanduser()
    return Path((agent == "gemini" and os.environ.get("GEMINI_CLI_HOME")) or Path.home()) / f".{agent}"


def usual_logs(since: float = 0) -> list[Path]:
    """Those written since that time, the latest first."""
    found = [path for agent, globs in _LOGS.items() for glob in globs for path in home_of(agent).glob(glob)]
    found += user_config_path("Code", False, roaming=True).glob(_CLINE_IN_VS_CODE)
    written = {}
    for path in found:
        with suppress(OSError):  # an agent may just have packed or removed it
            written[path] = path.stat().st_mtime
    return sorted((path for path in written if written[path] >= since), key=written.__getitem__, reverse=True)
