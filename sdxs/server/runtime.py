"""What the pages, the routes and the background work of one process share."""

import secrets
import threading

from sdxs import settings
from sdxs.protocol.profile import Profile
from sdxs.store import Store

COMMAND_TOKEN = secrets.token_urlsafe(32)  # lets the command line work through this process

address = "http://localhost:8501"  # where this process can be reached from its own machine
exposed = False  # it listens beyond loopback

_lock = threading.Lock()
_store: Store | None = None


def open_store() -> Store:
    """The store of `SDXS_DB`. The file `SDXS_PROFILE` becomes the active profile whenever it has changed."""
    profile = Profile.load(path) if (path := settings.get("PROFILE")) else None
    opened = Store(settings.database())
    if profile and opened.options.get("profile_file") != profile.version:
        opened.profiles.save(profile, "SDXS_PROFILE", activate=True)
        opened.options.set("profile_file", profile.version)
    return opened


def store() -> Store:
    global _store
    with _lock:
        _store = _store or open_store()
        return _store


def close() -> None:
    global _store
    with _lock:
        if _store:
            _store.close()
        _store = None
