"""Runs a command where the database is: in the app while that holds the file, and otherwise here."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from sdxs import settings
from sdxs.errors import InputError, InUse, SdxsError, Unavailable
from sdxs.protocol.messages import Conversation
from sdxs.server import runtime
from sdxs.server.commands import COMMANDS
from sdxs.server.runtime import process
from sdxs.store import Store


def as_lines(store: Store, name: str, arguments: dict[str, Any]) -> Iterator[str]:
    """Run a command in the app, and yield its output as JSON lines. The last line says how it ended."""
    try:
        for item in COMMANDS[name](store, **arguments):
            yield json.dumps({"item": item}) + "\n"
    except SdxsError as error:
        yield json.dumps({"error": str(error)}) + "\n"
    else:
        yield "{}\n"


@contextmanager
def advertised() -> Iterator[None]:
    """Tell the command line where this app is, in a file that only this account can read."""
    if settings.is_postgres(settings.database()):
        yield
        return
    settings.address_file().unlink(missing_ok=True)
    with (
        suppress(OSError),
        open(settings.address_file(), "x", opener=lambda path, flags: os.open(path, flags, 0o600)) as file,
    ):
        json.dump({"address": process.address, "token": process.command_token}, file)
    try:
        yield
    finally:
        settings.address_file().unlink(missing_ok=True)


def run(name: str, /, **arguments: object) -> Iterator[Any]:
    """Run a command in this process, or in the app if that has locked the database."""
    try:
        store = runtime.open_store()
    except InUse as in_use:
        try:
            running = json.loads(settings.address_file().read_bytes())
        except (OSError, ValueError):
            raise in_use from None
        yield from _in_app(running, name, arguments)
    else:
        store.writer.cache = process.drafts  # so that a followed log is assessed only once
        with store:
            yield from COMMANDS[name](store, **arguments)


def save(conversation: Conversation) -> Any:
    fields = conversation.model_dump(mode="json", exclude_defaults=True)
    [saved] = run("save", kind=type(conversation).__name__, fields=fields)
    return saved


def _in_app(running: dict[str, str], name: str, arguments: dict[str, object]) -> Iterator[Any]:
    import httpx2

    url, headers = f"{running['address']}/api/commands/{name}", {"x-sdxs-token": running["token"]}
    timeout = httpx2.Timeout(None, connect=5)
    # The address is this machine's own, which a certificate for the public name does not cover.
    client = httpx2.Client(timeout=timeout, trust_env=False, verify=False)
    try:
        with client, client.stream("POST", url, content=json.dumps(arguments), headers=headers) as response:
            for line in map(json.loads, response.raise_for_status().iter_lines()):
                if "error" in line:
                    raise InputError(line["error"])
                if "item" not in line:
                    return
                yield line["item"]
    except httpx2.HTTPError:
        pass
    raise Unavailable(
        f"the database is in use, and the app at {running['address']} did not finish the command"
    )
