"""One playground session: its settings and files on disk, its transcript in the store. It holds no key."""

import re
import secrets
import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from sdxs import settings
from sdxs.chat import drills
from sdxs.chat.loop import Loop, Mode, own_oracles
from sdxs.chat.providers import ModelChoice, Provider
from sdxs.chat.tools import Folder, folder_tools, is_safe
from sdxs.errors import NotFound, Unavailable
from sdxs.masking import masked
from sdxs.oracles import Oracle
from sdxs.protocol.messages import ToolCall
from sdxs.protocol.profile import OracleSpec
from sdxs.protocol.record import Record, Text
from sdxs.server.runtime import store
from sdxs.store.live import LiveSession


class Setup(Record):
    model: ModelChoice = ModelChoice()
    drill: tuple[str, str] | None = None  # its language and id
    mode: Mode = "assist"
    tools: bool = False
    broken: tuple[str, ...] = ()
    oracles: tuple[OracleSpec, ...] = ()
    title: Text = ""
    label: Text = ""
    parent_id: Text | None = None


class PlaygroundSession:
    def __init__(self, id: str) -> None:
        self.id = id
        try:
            if not re.fullmatch(r"play-[0-9a-f]{16}", id):
                raise FileNotFoundError(id)
            self.setup = Setup.model_validate_json((_home(id) / "setup.json").read_bytes())
        except (OSError, ValidationError):
            raise NotFound(f"there is no playground session {id[:100]!r}") from None
        self.folder = Folder(_home(id) / "files")

    @classmethod
    def create(cls, setup: Setup) -> "PlaygroundSession":
        _save(id := f"play-{secrets.token_hex(8)}", setup)
        return cls(id)

    def change(self, **fields: Any) -> None:
        _save(self.id, PlaygroundSession(self.id).setup.model_copy(update=fields))
        self.setup = PlaygroundSession(self.id).setup

    @property
    def live(self) -> LiveSession:
        details = self.setup.model_dump(include={"title", "label", "parent_id"})
        return store().live(self.id, source="playground", **details)

    @property
    def script(self) -> drills.Drill | None:
        return drills.drill(*self.setup.drill) if self.setup.drill else None

    def safe(self, call: ToolCall) -> bool:
        return is_safe(call, folder_tools(self.folder) if self.setup.tools else (), self.live.monitor.profile)

    def oracles(self) -> list[Oracle]:
        return own_oracles(self.live.monitor, self.setup.oracles, self.folder)

    def inherit(self, parent_id: str) -> None:
        """Take the oracles of a playground session, and the files that they may look at."""
        with suppress(NotFound):
            self.change(oracles=PlaygroundSession(parent_id).setup.oracles)
            if (files := _home(parent_id) / "files").is_dir():
                shutil.copytree(files, _home(self.id) / "files", dirs_exist_ok=True)

    def loop(self, connect: Callable[[ModelChoice], Provider]) -> Loop:
        setup, live = self.setup, self.live
        provider = drills.Scripted(self.script, live, pause=0.025) if self.script else connect(setup.model)
        tools = [t.broken() if t.spec.name in setup.broken else t for t in folder_tools(self.folder)]
        return Loop(
            live,
            provider,
            mode=setup.mode,
            tools=tools if setup.tools else (),
            oracles=setup.oracles,
            folder=self.folder,
        )


def _home(id: str) -> Path:
    return settings.playground_folder() / id


def _save(id: str, setup: Setup) -> None:
    draft = _home(id) / f"{secrets.token_hex(4)}.tmp"
    try:
        draft.parent.mkdir(parents=True, exist_ok=True)
        draft.write_text(masked(setup).compact(), encoding="utf-8")
        draft.replace(draft.with_name("setup.json"))
    except OSError as error:
        raise Unavailable(f"{draft.parent} cannot be written: {error.strerror}") from None
