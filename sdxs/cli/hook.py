"""`sdxs hook install` and `uninstall`. The hook itself starts in `sdxs.__main__`."""

from pathlib import Path
from typing import Annotated

import typer

from sdxs import settings
from sdxs.errors import InputError
from sdxs.hook import install as installer
from sdxs.hook.install import AGENTS

app = typer.Typer(
    help="Watch a coding agent from inside. With no command, it answers one event from standard input."
)


def _known(name: str) -> str:
    """`claude-code` and `gemini-cli` will do too."""
    if (short := name.lower().replace("_", "-").removesuffix("-code").removesuffix("-cli")) not in AGENTS:
        raise InputError(f"unknown agent {name[:40]!r}; choose from {', '.join(AGENTS)}")
    return short


Name = Annotated[str, typer.Argument(help="claude, codex, gemini, or cursor (untested).")]
User = Annotated[bool, typer.Option("--user/--project", help="For all your projects, or for this folder's.")]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Only show the change.")]


def _apply(edit: installer.Edit, dry_run: bool, unchanged: str, done: str) -> None:
    if edit.after == edit.before:
        return print(f"{unchanged} {edit.path}.")
    print(edit.diff())
    if not dry_run:
        edit.save()
    return print("Nothing was written." if dry_run else done)


@app.command()
def install(
    agent: Name,
    user: User = False,
    observe: Annotated[bool, typer.Option("--observe", help="Record sessions, and say nothing.")] = False,
    server: Annotated[
        str, typer.Option(help="A team's SDX-S. Its ingest token goes in SDXS_TOKEN.", envvar="SDXS_URL")
    ] = "",
    dry_run: DryRun = False,
) -> None:
    """Add the hook to an agent's settings. It keeps to the SDXS_DB and SDXS_PROFILE that are set now."""
    from sdxs.chat.providers.presets import check_address

    name, options = _known(agent), ["--observe"] * observe
    options += ["--server", check_address(server).rstrip("/")] if server else []
    for option, value in (("--db", settings.get("DB")), ("--profile", settings.get("PROFILE"))):
        if value and not settings.is_postgres(value):  # whose address may hold a password
            options += [option, str(Path(value).expanduser().absolute())]
    undo = f"sdxs hook uninstall {name}{' --user' * user}"
    done = " ".join(filter(None, ("Installed for new sessions.", AGENTS[name].remark, f"To undo it: {undo}")))
    _apply(installer.edit(name, user, installer.command(options)), dry_run, "It is already in", done)


@app.command()
def uninstall(agent: Name, user: User = False, dry_run: DryRun = False) -> None:
    """Take the hook out of an agent's settings, and leave the rest."""
    edit = installer.edit(_known(agent), user, None)
    _apply(edit, dry_run, "There is no hook of SDX-S in", "Removed.")
    if edit.after == edit.before and not user:
        print("If it was installed with --user, add that here too.")
