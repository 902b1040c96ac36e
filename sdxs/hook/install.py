"""Puts the hook into an agent's settings, or takes it out, and keeps all the rest of them."""

import difflib
import json
import os
import re
import shlex
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from sdxs.errors import InputError
from sdxs.hook.events import Json
from sdxs.hook.run import DEADLINE_SECONDS
from sdxs.importers.usual import home_of

_OURS = re.compile(r"""\bsdxs(?:\.exe)?["']? hook\b""")
_CURSOR = ("beforeSubmitPrompt", "postToolUse", "postToolUseFailure", "afterAgentResponse", "stop")


class Agent(NamedTuple):
    file: str
    events: tuple[str, ...]
    remark: str = ""
    second: int = 1  # in the unit of its timeouts


AGENTS = {
    "claude": Agent("settings.json", ("Stop", "UserPromptSubmit")),
    "codex": Agent(
        "hooks.json", ("Stop", "UserPromptSubmit"), "Codex skips it until you trust it in /hooks."
    ),
    "gemini": Agent("settings.json", ("AfterAgent", "BeforeAgent"), second=1000),
    "cursor": Agent("hooks.json", _CURSOR, "It is untested with Cursor itself."),
}


class Edit(NamedTuple):
    path: Path
    before: str
    after: str  # empty where nothing is left of the file

    def diff(self) -> str:
        old, new = self.before.splitlines(), self.after.splitlines()
        return "\n".join(difflib.unified_diff(old, new, str(self.path), str(self.path), lineterm=""))

    def save(self) -> None:
        """All or nothing. A link stays a link, and the file keeps its permissions."""
        path = self.path.resolve()
        if not self.after and not self.path.is_symlink():
            return path.unlink()
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_name(f"{path.name}.sdxs")
        draft.touch()
        if path.exists():
            shutil.copymode(path, draft)
        draft.write_bytes((self.after or "{}\n").encode())
        draft.replace(path)
        return None


def command(options: Sequence[str]) -> str:
    """It names this very Python, as the agent's PATH may lack it. `-P` keeps the project's modules out."""
    words = [Path(sys.executable).as_posix(), "-P", "-m", "sdxs", "hook", *options]
    return shlex.join(words) if os.name != "nt" else " ".join(f'"{w}"' if " " in w else w for w in words)


def edit(agent: str, user: bool, hook: str | None) -> Edit:
    """The settings with `hook` as our only command in them; with None, with no command of ours."""
    path = (home_of(agent) if user else Path.cwd() / f".{agent}") / AGENTS[agent].file
    try:
        before = path.read_bytes().decode("utf-8-sig") if path.exists() else ""
        old, new = (json.loads(before.strip() or "{}") for _ in range(2))
        _replace(new, agent, hook)
    except ValueError as error:
        raise InputError(f"{path} is not plain JSON in UTF-8, and was left as it is: {error}") from None
    except (AttributeError, TypeError):
        raise InputError(f"{path}: its hooks are not in the agent's shape; it was left as it is") from None
    if new == old:
        return Edit(path, before, before)
    indent = found[0] if (found := re.search(r"(?<=\n)[ \t]+", before)) else 2
    after = json.dumps(new, indent=indent, ensure_ascii=False) + "\n" if new and new != {"version": 1} else ""
    return Edit(path, before, after.replace("\n", "\r\n") if "\r\n" in before else after)


def _replace(settings: Json, agent: str, hook: str | None) -> None:
    events, flat = settings.get("hooks") or {}, agent == "cursor"
    for name, entries in list(events.items()):
        if isinstance(entries, list) and (kept := _without_ours(entries)) != entries:
            events[name] = kept
            if not kept and not (hook and name in AGENTS[agent].events):
                del events[name]
                if not events:
                    del settings["hooks"]
    if hook:
        handler = {"command": hook, "timeout": (DEADLINE_SECONDS + 5) * AGENTS[agent].second}
        for name in AGENTS[agent].events:
            events.setdefault(name, []).append(
                handler if flat else {"hooks": [{"type": "command"} | handler]}
            )
        if flat:
            settings.setdefault("version", 1)
        settings["hooks"] = events


def _without_ours(entries: list[Any]) -> list[Any]:
    """An entry is a handler, or a group of them, which goes once it is empty."""
    kept = []
    for entry in entries:
        if entry.get("hooks"):
            kept += [entry | {"hooks": inner}] if (inner := _without_ours(entry["hooks"])) else []
        elif not _OURS.search(str(entry.get("command"))):
            kept.append(entry)
    return kept
