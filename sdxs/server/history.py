"""This user's own coding sessions: importing them from the agents' usual folders, and following them."""

import socket
import time
from collections.abc import Iterator
from pathlib import Path

from sdxs import importers
from sdxs.errors import InputError
from sdxs.importers.base import Unrecognised
from sdxs.importers.usual import NAMES, usual_logs
from sdxs.importers.watch import Watcher
from sdxs.protocol.messages import Conversation
from sdxs.server import imports
from sdxs.server.imports import ImportProgress
from sdxs.server.runtime import process
from sdxs.store import Store

_OPTION = "following"
_POLL_SECONDS = 3
_MARK_SECONDS = 600  # how often it notes how far it has come, so that a restart need not read everything


def found() -> list[Path]:
    if not (paths := usual_logs()):
        raise InputError(f"the usual folders of {NAMES} hold no log")
    return paths


def conversations(paths: list[Path], progress: ImportProgress) -> Iterator[Conversation]:
    """Agents leave logs in which nothing was said. Those are named, and are no problem."""
    for number, path in enumerate(paths):
        progress.shares[-1] = number / len(paths)
        try:
            yield from progress.sift(importers.read(path, tell=progress.notes.add))
        except InputError as error:
            (progress.notes if isinstance(error, Unrecognised) else progress.problems).add(error)


def start(store: Store, owner: str, keep_following: bool) -> None:
    began, paths = time.time(), found()
    imports.start(store, owner, lambda progress: conversations(paths, progress))
    if keep_following:
        follow(store, began)


def follow(store: Store, since: float | None) -> None:
    """Follow the logs that change from then on; with None, stop."""
    store.options.set(_OPTION, since and {"place": _place(), "since": since})


def following(store: Store) -> float | None:
    """Since when. Consent was for one account on one machine, and does not travel with the database."""
    chosen = store.options.get(_OPTION)
    return chosen["since"] if chosen and chosen["place"] == _place() and not process.exposed else None


def _place() -> str:
    return f"{socket.gethostname()} {Path.home()}"


class Follower:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._since = self._polled = 0.0
        self._watcher = Watcher(lambda: usual_logs(self._since))

    def step(self) -> bool:
        if (now := time.time()) < self._polled + _POLL_SECONDS:
            return False
        self._polled = now
        if not (since := following(self._store)):
            return False
        self._since = since
        try:
            for item in self._watcher.poll(time.monotonic()):
                if isinstance(item, Conversation):
                    imports.save_followed(self._store, item)
        except BaseException:
            self._watcher.files.clear()  # what it gave was not all stored
            raise
        if now > since + 2 * _MARK_SECONDS and following(self._store):
            follow(self._store, now - _MARK_SECONDS)
        return False
