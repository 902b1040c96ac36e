"""The commands that need the database. They run in the app while it holds the file, and otherwise here."""

import json
import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from sdxs import importers, settings
from sdxs.errors import InputError, InUse, SdxsError, Unavailable
from sdxs.protocol.archive import Archive
from sdxs.protocol.messages import Conversation
from sdxs.protocol.profile import Profile
from sdxs.server import backtest, links, runtime
from sdxs.store import Filter, Store, connect
from sdxs.store.export import Format, export
from sdxs.store.members import Role

Command = Callable[..., Iterable[Any]]  # it takes the store and JSON arguments, and gives JSON values
_COMMANDS: dict[str, Command] = {}


def _command(function: Command) -> Command:
    _COMMANDS[function.__name__] = function
    return function


@_command
def import_file(store: Store, path: str, name: str) -> Iterator[dict[str, Any]]:
    """Now and then, and at the end: the share read, the counts so far, and the problems since the last."""
    problems: list[str] = []
    shares, counts = [0.0], Counter[str]()

    def conversations() -> Iterator[Conversation]:
        for item in importers.read(path, name, progress=lambda share: shares.__setitem__(0, share)):
            if isinstance(item, Conversation):
                yield item
            else:
                problems.append(str(item))

    def report() -> dict[str, Any]:
        told, problems[:] = problems[:], []
        return {"share": shares[0], "counts": dict(counts), "problems": told}

    for number, saved in enumerate(store.saving(conversations()), 1):
        counts[saved.status] += 1
        counts["incidents"] += saved.incidents
        if number % 50 == 0:
            yield report()
    yield report()


@_command
def save(store: Store, conversations: list[dict[str, Any]]) -> list[dict[str, Any]]:
    read = ((Archive if "sdxs_archive" in c else Conversation).model_validate(c) for c in conversations)
    return [vars(saved) for saved in store.saving(read)]


@_command
def export_text(store: Store, format: Format, filter: dict[str, Any]) -> Iterator[str]:
    if filter.get("session"):
        store.head(filter["session"])
    return export(store.lists, format, Filter(**filter), links.incident)


@_command
def add_member(store: Store, name: str, role: Role | None) -> list[str]:
    """The member's link and token. With no role, an existing member gets a new token."""
    granted = role or store.members.get(name).role
    token = store.members.add(name, granted, again=role is None)
    return [links.ingest(token) if granted == "ingest" else links.sign_in(token), token]


@_command
def list_members(store: Store) -> list[tuple[str, str]]:
    return [
        (account.name, account.role if account.token_hash else "revoked") for account in store.members.all()
    ]


@_command
def change_member(store: Store, name: str, role: Role | None) -> list[None]:
    """With no role, the member is revoked."""
    if role:
        store.members.set_role(name, role)
    else:
        store.members.revoke(name)
    return []


@_command
def delete(store: Store, ids: list[str], days: float | None) -> list[int]:
    deleted = store.upkeep.delete([store.head(id).id for id in ids])
    return [deleted + (0 if days is None else store.upkeep.delete_older(days))]


@_command
def back_test(store: Store, profile: str, activate: bool) -> list[dict[str, Any]]:
    candidate = Profile.parse(profile)
    result = backtest.compare(store, candidate)
    if activate:
        store.profiles.save(candidate, "command line", activate=True)
    return [result.model_dump(mode="json")]


@_command
def recheck(store: Store) -> list[int]:
    return [backtest.recheck(store)]


@_command
def compact(store: Store) -> list[None]:
    store.upkeep.compact()
    return []


@_command
def backup(store: Store, path: str) -> list[None]:
    store.upkeep.backup(Path(path))
    return []


@_command
def migrate(store: Store, to: str) -> list[dict[str, int]]:
    target = connect(to)
    try:
        store.upkeep.copy_into(target)
    finally:
        target.close()
    return [store.overview.stats()]


def as_lines(store: Store, name: str, arguments: dict[str, Any]) -> Iterator[str]:
    """A command's output as the app sends it. The last line says how it ended."""
    try:
        for item in _COMMANDS[name](store, **arguments):
            yield json.dumps({"item": item}) + "\n"
    except SdxsError as error:
        yield json.dumps({"error": str(error)}) + "\n"
    else:
        yield "{}\n"


def _card() -> Path:
    return Path(settings.database() + ".running").expanduser()


@contextmanager
def offered() -> Iterator[None]:
    """Tell the command line where this app is, in a file that only this account can read."""
    if settings.is_postgres(settings.database()):
        yield
        return
    _card().unlink(missing_ok=True)
    with (
        suppress(OSError),
        open(_card(), "x", opener=lambda path, flags: os.open(path, flags, 0o600)) as file,
    ):
        json.dump({"address": runtime.address, "token": runtime.COMMAND_TOKEN}, file)
    try:
        yield
    finally:
        _card().unlink(missing_ok=True)


def run(name: str, /, **arguments: object) -> Iterator[Any]:
    try:
        store = runtime.open_store()
    except InUse as in_use:
        try:
            card = json.loads(_card().read_bytes())
        except (OSError, ValueError):
            raise in_use from None
        yield from _in_app(card, name, arguments)
    else:
        with store:
            yield from _COMMANDS[name](store, **arguments)


def _in_app(card: dict[str, str], name: str, arguments: dict[str, object]) -> Iterator[Any]:
    import httpx2

    url, headers = f"{card['address']}/api/commands/{name}", {"x-sdxs-token": card["token"]}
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
    raise Unavailable(f"the database is in use, and the app at {card['address']} did not finish the command")
