"""`sdxs user`: who may sign in."""

from enum import StrEnum
from typing import Annotated

import typer

from sdxs.cli.database import run
from sdxs.cli.output import table

app = typer.Typer(help="Manage members and their tokens.", no_args_is_help=True)


class Role(StrEnum):
    VIEWER = "viewer"
    OPERATOR = "operator"
    ADMIN = "admin"
    INGEST = "ingest"


RoleOption = Annotated[Role, typer.Option(help="ingest is for programs, which can only send conversations.")]


def _grant(name: str, role: Role | None) -> None:
    link, token = run("add_member", name=name, role=role)
    print(
        f"{'Base URL' if '/ingest/' in link else 'Sign-in link'} for {name}, shown only now:\n{link}\n{token}"
    )


@app.command()
def add(name: str, role: RoleOption = Role.VIEWER) -> None:
    """Add a member. Prints their sign-in link, and their token alone on the last line."""
    _grant(name, role)


@app.command()
def reset(name: str) -> None:
    """Give a member a new token. The old one stops working."""
    _grant(name, None)


@app.command("role")
def set_role(name: str, role: Role) -> None:
    """Change a member's role."""
    list(run("change_member", name=name, role=role))
    print(f"{name} is now {role}.")


@app.command()
def revoke(name: str) -> None:
    """Revoke a member's token, on open pages too."""
    list(run("change_member", name=name, role=None))
    print(f"Revoked {name}.")


@app.command("list")
def list_() -> None:
    """List the members."""
    table([("name", "role"), *run("list_members")])
