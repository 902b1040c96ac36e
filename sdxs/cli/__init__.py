"""The `sdxs` command. It exits with 0 on success, 1 for a failed gate and 2 for bad input."""

import io
import os
import sys

import typer

from sdxs import settings
from sdxs.cli import database, files, hook, users
from sdxs.errors import SdxsError

app = typer.Typer(
    help="See a conversation with a language model degrade, recover it, and learn from it.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)


@app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})
def serve(context: typer.Context) -> None:
    """Start the dashboard. Further options go to `streamlit run`, as --server.port 8600 does."""
    from sdxs.server.internals import run_streamlit

    run_streamlit(["run", str(settings.APP_FOLDER / "app.py"), *context.args])


app.add_typer(files.app)
app.add_typer(database.app)
app.add_typer(hook.app, name="hook")
app.add_typer(users.app, name="user")


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace", newline="")
    try:
        app(prog_name="sdxs")
    except SdxsError as error:
        print(f"sdxs: {error}", file=sys.stderr)
        sys.exit(2)
    except OSError as error:
        print(f"sdxs: {error.filename or 'output'}: {error.strerror or error}", file=sys.stderr)
        os._exit(2)  # a full disk would fail again, with a traceback, at the last flush
