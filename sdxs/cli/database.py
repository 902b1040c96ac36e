"""Commands on the database. Each works whether or not the app is running."""

import shutil
import sys
import time
from collections import Counter
from collections.abc import Iterable
from enum import StrEnum
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated, Any

import typer

from sdxs.checks import catalog
from sdxs.cli.files import Columns, Encoding, tell
from sdxs.cli.output import counted, line, progress, table, warn
from sdxs.errors import InputError, InUse, Unavailable
from sdxs.importers import Options
from sdxs.protocol.messages import Conversation
from sdxs.protocol.profile import Profile

app = typer.Typer()


class Format(StrEnum):
    CSV = "csv"
    INCIDENTS = "incidents"
    JSONL = "jsonl"
    CASES = "cases"


def run(name: str, /, **arguments: object) -> Any:
    from sdxs.server import dispatch  # loads DuckDB, which the other commands do without

    return dispatch.run(name, **arguments)


def _import(path: Path, name: str, encoding: str | None, columns: list[str] | None) -> bool:
    return _report(
        name, run("import_file", path=str(path.absolute()), name=name, encoding=encoding, columns=columns)
    )


def _import_found() -> bool:
    from sdxs.server.history import found

    paths = [str(path.absolute()) for path in found()]
    return _report(counted(len(paths), "log"), run("import_logs", paths=paths))


def _report(name: str, reports: Iterable[Any]) -> bool:
    counts: Counter[str] = Counter()
    skipped = 0
    try:
        with progress(name) as show:
            for report in reports:
                counts, skipped = Counter(report["counts"]), skipped + len(report["problems"])
                show(report["share"])
                for problem in report["problems"]:
                    warn(f"skipped: {problem}")
                for notice in report["notices"]:
                    warn(notice)
        if not counts:
            raise InputError(f"{name}: no conversation could be read")
    except InputError as error:
        warn(f"sdxs: {error}")
        return False
    incidents = counts.pop("incidents", 0)
    parts = [
        f"{counted(counts.total(), 'session')} ({', '.join(f'{n:,} {kind}' for kind, n in counts.items())})"
    ]
    parts += [counted(incidents, "incident")] + [f"{counted(skipped, 'record')} skipped"] * bool(skipped)
    print(f"{line(name)}: {', '.join(parts)}")
    return True


def _watch(folder: Path | None, options: Options) -> None:
    """With no folder, the agents' usual ones."""
    from sdxs.importers.usual import usual_logs
    from sdxs.importers.watch import watch

    print(f"Following {folder or 'the logs of your coding agents'}. Ctrl+C stops.", flush=True)
    for item in watch(folder or usual_logs, options=options, tell=tell):
        if not isinstance(item, Conversation):
            warn(f"skipped: {item}")
        elif (saved := _save(item))["status"] != "unchanged":
            incidents = counted(saved["incidents"], "incident")
            print(f"{line(saved['id'])}: {saved['status']}, {incidents}", flush=True)


def _save(conversation: Conversation) -> Any:
    from sdxs.server import dispatch

    while True:
        try:
            return dispatch.save(conversation)
        except (Unavailable, InUse) as error:  # the app may be starting or stopping
            warn(f"waiting: {error}")
            time.sleep(2)


@app.command("import")
def import_(
    files: Annotated[
        list[Path] | None, typer.Argument(help="Files or folders, or - for standard input.")
    ] = None,
    find: Annotated[
        bool, typer.Option("--find", help="Take your coding agents' logs from their usual folders.")
    ] = False,
    watch: Annotated[bool, typer.Option("--watch", help="Keep following one folder of live logs.")] = False,
    encoding: Encoding = None,
    column: Columns = None,
) -> None:
    """Assess conversations and store them. Doing it twice adds nothing."""
    options = Options.parse(encoding, column)
    if not (files := files or []) and not find:
        raise InputError("name a file or a folder, or give --find")
    if watch:
        if len(files) + find > 1:
            raise InputError("--watch follows one folder")
        return _watch(next(iter(files), None), options)
    imported = [_import_found()] if find else []
    for path in files:
        if str(path) != "-" and (path.is_file() or path.is_dir() or not path.exists()):
            imported.append(_import(path, str(path), encoding, column))
            continue
        with TemporaryDirectory() as folder:  # the app cannot read this process's pipe
            copy = Path(folder, "input")
            with (
                sys.stdin.buffer if str(path) == "-" else path.open("rb") as source,
                copy.open("wb") as target,
            ):
                shutil.copyfileobj(source, target)
            imported.append(_import(copy, "input", encoding, column))  # closed, or Windows would refuse it
    raise typer.Exit(0 if all(imported) else 2)


@app.command()
def export(
    format: Annotated[
        Format,
        typer.Option(
            help="csv: a row a message; incidents: CSV, a row an incident; jsonl: whole sessions;"
            " cases: verdicts as labelled cases for `sdxs eval`."
        ),
    ] = Format.CSV,
    session: Annotated[str | None, typer.Option(help="Only this session.")] = None,
    annotated: Annotated[bool, typer.Option("--annotated", help="Only sessions with an annotation.")] = False,
) -> None:
    """Write sessions, with their assessments and annotations, to standard output."""
    filter = {"session": session, "annotated": annotated or format is Format.CASES or None}
    sys.stdout.writelines(run("export_text", format=format.value, filter=filter))


@app.command()
def backtest(
    profile: Annotated[Path, typer.Argument(help="The profile to try, in JSON.")],
    activate: Annotated[bool, typer.Option("--activate", help="Then make it the active profile.")] = False,
) -> None:
    """Replay the stored sessions under another profile, and compare with the operators' verdicts."""
    from sdxs.server.backtest import BackTest

    [found] = run(
        "back_test", profile=catalog.refuse_typos(Profile.load(profile)).compact(), activate=activate
    )
    result = BackTest(**found)
    rows: list[tuple[object, ...]] = [("", "incidents", "precision", "recall")]
    for name, score in (("now", result.before), (profile.name, result.after)):
        shares = (
            "no verdicts" if share is None else f"{share:.0%}" for share in (score.precision, score.recall)
        )
        rows.append((name, score.incidents, *shares))
    table(rows)
    print(f"{counted(result.sessions, 'session')}; incidents: {result.gained} gained, {result.lost} lost")
    for rule, found in result.plain_rules.items():
        verdicts = f"{found.caught} confirmed, {counted(found.false_alarms, 'false alarm')}"
        print(f"{line(rule)}: broken in {counted(found.incidents, 'answer')} ({verdicts})")
    for problem in result.tier_errors:
        warn(f"a tier could not run: {problem}")


@app.command()
def recheck() -> None:
    """Assess every stored session again under the active profile. Annotations and links stay."""
    [count] = run("recheck")
    print(f"Checked {counted(count, 'session')} again.")


@app.command()
def delete(
    sessions: Annotated[list[str] | None, typer.Argument(help="Ids of sessions.")] = None,
    older_than: Annotated[
        float | None,
        typer.Option(min=0, max=36500, metavar="DAYS", help="All this old, except the annotated."),
    ] = None,
) -> None:
    """Delete sessions."""
    if not sessions and older_than is None:
        raise InputError("name the sessions to delete, or give --older-than DAYS")
    [count] = run("delete", ids=sessions or [], days=older_than)
    print(f"Deleted {counted(count, 'session')}. `sdxs compact` removes their text from the disk.")


@app.command()
def compact() -> None:
    """Write the database anew, so that deleted text is gone for good."""
    list(run("compact"))
    print("Compacted. Backups made earlier still hold what was deleted.")


@app.command()
def backup(
    file: Annotated[Path | None, typer.Argument(help="Default: a dated file in this folder.")] = None,
) -> None:
    """Copy the whole database to a new DuckDB file."""
    file = file or Path(time.strftime("sdxs-%Y%m%d-%H%M%S.duckdb"))
    list(run("backup", path=str(file.absolute())))
    print(f"Backed up to {file}. To restore it, start with SDXS_DB set to a copy of that file.")


@app.command()
def migrate(
    to: Annotated[str, typer.Option(help="An empty database: a postgresql:// URL or a file.")],
) -> None:
    """Copy everything to another database, keeping ids, links, annotations and members."""
    [stats] = run("migrate", to=to if "://" in to else str(Path(to).absolute()))
    print(f"Copied {counted(stats['sessions'], 'session')}. Restart with SDXS_DB set to the new database.")
