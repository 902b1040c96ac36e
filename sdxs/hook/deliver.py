"""Stores the session on the dashboard, in a process of its own for which the agent does not wait."""

import os
import sys
import time
from pathlib import Path

from sdxs import settings
from sdxs.errors import InputError, InUse, Unavailable
from sdxs.hook import destination, logs
from sdxs.hook.run import note
from sdxs.masking import masked
from sdxs.protocol.archive import Archive
from sdxs.protocol.messages import Conversation

_STILL_SECONDS, _LONGEST_WAIT = 0.7, 5  # for the agent to write what it has just reported
_RETRY_SECONDS = (1, 2, 4, 8, 15)


def _store_here(conversation: Conversation) -> None:
    from sdxs.server import dispatch

    dispatch.save(conversation)
    [profile] = dispatch.run("active_profile")
    copy = destination.profile_copy()
    copy.with_suffix(f".{os.getpid()}").write_text(profile, encoding="utf-8")
    copy.with_suffix(f".{os.getpid()}").replace(copy)


def _send_to_team(conversation: Conversation) -> None:
    import httpx2

    fields = {name: getattr(conversation, name) for name in Conversation.model_fields}
    body = masked(Archive(sdxs_archive=1, **fields)).compact()
    headers = {"x-sdxs-token": token} if (token := settings.get("TOKEN")) else {}
    try:
        reply = httpx2.post(
            f"{destination.team_server()}/api/sessions", content=body, headers=headers, timeout=60
        )
    except httpx2.HTTPError as error:
        raise Unavailable(f"the team's server cannot be reached ({type(error).__name__})") from None
    if not reply.is_success:
        problem = Unavailable if reply.status_code == 429 or reply.is_server_error else InputError
        raise problem(f"the team's server answered {reply.status_code}: {reply.text[:200]}")


def deliver(log: Path) -> None:
    """Each delivery holds the whole session, so the next one makes up for one that was lost."""
    deadline = time.monotonic() + _LONGEST_WAIT
    while time.time() - log.stat().st_mtime < _STILL_SECONDS and time.monotonic() < deadline:
        time.sleep(0.2)
    for pause in (*_RETRY_SECONDS, None):
        try:
            (_send_to_team if destination.team_server() else _store_here)(logs.read(log))
            return
        except (Unavailable, InUse):
            if pause is None:
                raise
            time.sleep(pause)


if __name__ == "__main__":
    try:
        if hasattr(os, "nice"):
            os.nice(10)  # the agent's own work comes first
        deliver(Path(sys.argv[1]))
    except Exception as error:
        note("the session was not stored", error)
