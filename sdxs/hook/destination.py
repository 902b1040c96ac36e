"""Where the hook's sessions go, and the profile that holds there."""

import json
from contextlib import suppress
from pathlib import Path

from sdxs import settings


def team_server() -> str:
    return settings.get("URL").rstrip("/")


def dashboard() -> str:
    """The address at which a link opens."""
    if known := team_server() or settings.get("PUBLIC_URL").rstrip("/"):
        return known
    with suppress(OSError, ValueError, KeyError):
        return str(json.loads(settings.address_file().read_bytes())["address"])
    return settings.USUAL_ADDRESS


def profile_copy() -> Path:
    """The active profile as of the latest delivery, since the hook has no time to open the database."""
    return settings.hook_folder() / "profile.json"


def profile_file() -> str | Path | None:
    return settings.get("PROFILE") or (
        None if team_server() or not profile_copy().exists() else profile_copy()
    )
