"""What each command of the command line does to the database. `dispatch` decides where it runs."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from sdxs import importers
from sdxs.chat.brief import latest_brief
from sdxs.errors import InputError
from sdxs.monitor import assess
from sdxs.protocol.archive import Archive
from sdxs.protocol.logs import AgentLog
from sdxs.protocol.messages import Conversation
from sdxs.protocol.profile import Profile
from sdxs.server import backtest, history, imports, links
from sdxs.store import Filter, Store, connect
from sdxs.store.export import ExportLinks, Format, export
from sdxs.store.members import Role

Command = Callable[..., Iterable[Any]]  # it takes the store and JSON arguments, and gives JSON values
COMMANDS: dict[str, Command] = {}


def _command(function: Command) -> Command:
    COMMANDS[function.__name__] = function
    return function


@_command
def import_file(
    store: Store, path: str, name: str, encoding: str = "", columns: list[str] | None = None
) -> Iterator[dict[str, Any]]:
    """Import a file, reporting at intervals the share read, the counts so far, and what is new to say."""
    problems: list[str] = []
    notices: list[str] = []
    shares, counts = [0.0], Counter[str]()

    def conversations() -> Iterator[Conversation]:
        for item in importers.read(
            path,
            name,
            progress=lambda share: shares.__setitem__(0, share),
            options=importers.Options.parse(encoding, columns),
            tell=lambda notice: notices.extend([notice.line] if notice.text else ()),
        ):
            if isinstance(item, Conversation):
                yield item
            else:
                problems.append(str(item))

    def report() -> dict[str, Any]:
        told = {"problems": problems[:], "notices": notices[:]}
        del problems[:], notices[:]
        return {"share": shares[0], "counts": dict(counts), **told}

    try:
        for number, saved in enumerate(imports.saving(store, conversations()), 1):
            counts[saved.status] += 1
            counts["incidents"] += saved.incidents
            if number % 50 == 0:
                yield report()
    except InputError:
        yield report()
        raise
    yield report()


@_command
def import_logs(store: Store, paths: list[str]) -> Iterator[dict[str, Any]]:
    """`import_file` for the agents' own logs, with what there is to say of them at the end."""
    progress, incidents = imports.ImportProgress(), 0
    for saved in imports.saving(store, history.conversations(list(map(Path, paths)), progress)):
        progress.saved.append(saved)
        incidents += saved.incidents
        if len(progress.saved) % 10 == 0:
            yield {"share": progress.share, "counts": {}, "problems": [], "notices": []}
    counts = {**progress.statuses, "incidents": incidents} if progress.saved else {}
    yield {"share": 1, "counts": counts, "problems": progress.problems.kept, "notices": progress.notes.kept}


@_command
def save(store: Store, kind: str, fields: dict[str, Any]) -> list[dict[str, Any]]:
    """Store a conversation of a followed log."""
    model = next(one for one in (Archive, AgentLog, Conversation) if one.__name__ == kind)
    return [vars(imports.save_followed(store, model.model_validate(fields)))]


@_command
def export_text(store: Store, format: Format, filter: dict[str, Any]) -> Iterator[str]:
    if filter.get("session"):
        store.head(filter["session"])
    return export(store.lists, format, Filter(**filter), ExportLinks(links.incident, links.replay))


@_command
def brief(store: Store, session: str) -> list[str]:
    stored = store.session(session)
    return [
        latest_brief(
            assess(stored.messages, store.profiles.get(stored.head.profile_version), session, stored.events)
        )
    ]


@_command
def active_profile(store: Store) -> list[str]:
    return [store.profiles.active().compact()]


@_command
def add_member(store: Store, name: str, role: Role | None) -> list[str]:
    """Add a member, and return their link and token. With no role, renew an existing member's token."""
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
    """Set a member's role or, with no role, revoke them."""
    if role:
        store.members.set_role(name, role)
    else:
        store.members.revoke(name)
    return []


@_command
def delete(store: Store, ids: list[str], days: float | None) -> list[int]:
    deleted = store.maintenance.delete([store.head(id).id for id in ids])
    return [deleted + (0 if days is None else store.maintenance.delete_older(days))]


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
    store.maintenance.compact()
    return []


@_command
def backup(store: Store, path: str) -> list[None]:
    store.maintenance.backup(Path(path))
    return []


@_command
def migrate(store: Store, to: str) -> list[dict[str, int]]:
    target = connect(to)
    try:
        store.maintenance.copy_into(target)
    finally:
        target.close()
    return [store.overview.stats()]
