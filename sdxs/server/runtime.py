"""All the state that the pages, the routes and the background work of one process share."""

from __future__ import annotations

import secrets
import threading
import time
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from sdxs import settings
from sdxs.checks import catalog
from sdxs.errors import InUse
from sdxs.protocol.profile import Profile
from sdxs.store import Store
from sdxs.store.draft_cache import DraftCache

if TYPE_CHECKING:
    import asyncio

    import httpx2

    from sdxs.chat.judging import Judge
    from sdxs.server.imports import ImportProgress
    from sdxs.server.proxy.recorder import Recorder
    from sdxs.server.turns import RunningTurn

_LOCK_SECONDS = 8


@dataclass(repr=False)  # it holds keys
class Process:
    address: str = settings.USUAL_ADDRESS  # where it can be reached from its own machine
    exposed: bool = False  # it listens beyond loopback
    command_token: str = field(default_factory=secrets.token_urlsafe)  # lets the command line work through it
    page_asked: float = 0  # when a page last began to run, by the monotonic clock
    store: Store | None = None
    opening: threading.Lock = field(default_factory=threading.Lock)  # held while `store` is set or closed
    proxy: tuple[httpx2.AsyncClient, Recorder] | None = None
    requests: set[asyncio.Timeout] = field(default_factory=set)  # the open ones, which a shutdown may cut
    imports: dict[str, ImportProgress] = field(default_factory=dict)  # by browser, until it closes the result
    turns: dict[str, RunningTurn] = field(default_factory=dict)  # by session, while under way or unread
    starting: threading.Lock = field(default_factory=threading.Lock)  # held while either of those two changes
    keys: dict[tuple[str, str, str], str] = field(default_factory=dict)  # by member, provider and address
    judge_keys: dict[tuple[str, str], str] = field(default_factory=dict)  # by provider and address
    judge: Judge | None = None  # of the active profile
    drafts: DraftCache = field(default_factory=DraftCache)  # for commands, which open the store each time


process = Process()


def _unlocked(location: str) -> Store:
    """A command or a hook holds the file for a moment. The app holds it for good, and says so in a file."""
    deadline = time.monotonic() + _LOCK_SECONDS
    while True:
        try:
            return Store(location)
        except InUse:
            if settings.address_file().exists() or time.monotonic() > deadline:
                raise
            time.sleep(0.2)


def open_store() -> Store:
    """The store of `SDXS_DB`. The file `SDXS_PROFILE` becomes the active profile whenever it has changed."""
    catalog.all_rules()  # a team's rules that cannot be loaded stop the start, and not each later write
    profile = catalog.refuse_typos(Profile.load(path)) if (path := settings.get("PROFILE")) else None
    opened = _unlocked(settings.database())
    if profile and opened.options.get("profile_file") != profile.version:
        opened.profiles.save(profile, "SDXS_PROFILE", activate=True)
        opened.options.set("profile_file", profile.version)
    return opened


def store() -> Store:
    with process.opening:
        process.store = process.store or open_store()
        return process.store


def close() -> None:
    with process.opening:
        if process.store:
            process.store.close()
        process.store = process.judge = None
