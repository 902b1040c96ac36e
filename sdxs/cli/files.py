"""Commands that read files and touch no database."""

import json
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Annotated

import typer

from sdxs import evaluation, importers, settings
from sdxs.chat.review import cascade, reviews
from sdxs.checks.text import clip
from sdxs.cli.output import counted, line, table, warn
from sdxs.errors import InputError
from sdxs.identity import session_id
from sdxs.masking import masked
from sdxs.monitor import Monitor, assess
from sdxs.protocol.archive import Archive
from sdxs.protocol.messages import Conversation
from sdxs.protocol.profile import Profile
from sdxs.wire import to_openai

app = typer.Typer()

Files = Annotated[
    list[Path], typer.Argument(help="Files or folders of any known format; - is standard input.")
]
ProfileFile = Annotated[
    Path | None, typer.Option("--profile", help="A profile in JSON. Default: SDXS_PROFILE.")
]
Tiers = Annotated[str | None, typer.Option(help="Of rules,local,judge,sources. Default: the profile's.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object a line.")]


class _Reading:
    """The conversations of several files. One bad file or record does not stop the rest."""

    def __init__(self, paths: list[Path]) -> None:
        self._paths = paths
        self.skipped = 0  # records
        self.failed = False  # a whole file

    def __iter__(self) -> Iterator[Conversation]:
        for path in self._paths:
            items = importers.read(sys.stdin.buffer, "input") if str(path) == "-" else importers.read(path)
            found = False
            try:
                for item in items:
                    if isinstance(item, Conversation):
                        found = True
                        yield item
                    else:
                        self.skipped += 1
                        warn(f"skipped: {item}")
                if not found:
                    raise InputError(f"{path}: no conversation could be read")
            except InputError as error:
                self.failed = True
                warn(f"sdxs: {error}")


def _assessor(path: Path | None, tiers: str | None) -> Callable[[Conversation], Monitor]:
    profile = Profile.load(path or settings.get("PROFILE") or None)
    slower = cascade(profile, tiers.replace(",", " ").split() if tiers else None, warn)
    told: set[str] = set()

    def run(conversation: Conversation) -> Monitor:
        conversation = masked(conversation)
        monitor = assess(conversation.messages, profile, session_id(conversation))
        answers = {answer.index for answer in monitor.answers}
        if isinstance(conversation, Archive):
            monitor.apply(*(event for event in conversation.events if event.index in answers))
        if found := [review for some in reviews(monitor, slower) for review in some]:
            monitor.apply(*found)
        for problem in {f"the {r.tier} tier could not run: {r.error}" for r in found if r.error} - told:
            told.add(problem)
            warn(problem)
        return monitor

    return run


def _describe(monitor: Monitor) -> None:
    print(f"{monitor.state:<9}  {line(monitor.session_id)}  ({counted(len(monitor.answers), 'answer')})")
    for incident in monitor.incidents:
        finding, outcome = incident.finding, incident.outcome.replace("_", " ")
        print(f"  message {incident.opened_at}, {incident.cause}: {finding.trigger.headline} ({outcome})")
        print(f"    said:     {line(clip(finding.quote))}\n    expected: {line(finding.expected)}")


@app.command()
def check(
    files: Files,
    as_json: AsJson = False,
    profile: ProfileFile = None,
    tiers: Tiers = None,
    fail_on_incident: Annotated[
        bool, typer.Option("--fail-on-incident", help="Exit with 1 if there is an incident.")
    ] = False,
) -> None:
    """Assess conversations, without storing them."""
    run, reading, sessions, incidents = _assessor(profile, tiers), _Reading(files), 0, 0
    for monitor in map(run, reading):
        sessions, incidents = sessions + 1, incidents + len(monitor.incidents)
        if as_json:
            print(json.dumps(monitor.report()))
        else:
            _describe(monitor)
    if sessions and not as_json:
        print(f"{counted(sessions, 'session')}, {counted(incidents, 'incident')}")
    if reading.failed or (fail_on_incident and reading.skipped and not incidents):
        raise typer.Exit(2)  # a gate does not pass what it could not read
    raise typer.Exit(int(fail_on_incident and incidents > 0))


@app.command()
def convert(files: Files) -> None:
    """Print each conversation as a line of JSON in OpenAI's chat format."""
    reading = _Reading(files)
    for conversation in reading:
        messages = [to_openai(message) for message in conversation.messages]
        text = json.dumps({"id": session_id(masked(conversation)), "messages": messages}, ensure_ascii=False)
        for separator in "\x85\u2028\u2029":  # some readers end a line at these
            text = text.replace(separator, f"\\u{ord(separator):04x}")
        print(text)
    raise typer.Exit(2 if reading.failed else 0)


@app.command("eval")
def evaluate(
    files: Annotated[list[Path], typer.Argument(help="JSONL files of labelled cases.")],
    as_json: AsJson = False,
    profile: ProfileFile = None,
    tiers: Tiers = None,
    min_recall: Annotated[float, typer.Option(min=0, max=1, help="Exit with 1 below this recall.")] = 0,
    max_alarm: Annotated[
        float, typer.Option(min=0, max=1, help="Exit with 1 above this false-alarm rate.")
    ] = 1,
    misses: Annotated[
        bool, typer.Option("--misses", help="List the cases that were judged wrongly.")
    ] = False,
) -> None:
    """Score the checks on labelled cases: recall and false alarms, with 95% intervals."""
    run, passed = _assessor(profile, tiers), True
    rows: list[tuple[object, ...]] = [("file", "dimension", "recall", "false alarms")]
    for path in files:
        for score in evaluation.score(evaluation.cases(path), run):
            passed &= (score.recall.value is None or score.recall.value >= min_recall) and (
                score.alarm.value is None or score.alarm.value <= max_alarm
            )
            if as_json:
                print(json.dumps({"file": str(path)} | score.model_dump(mode="json")))
            rows.append((path.name, score.dimension, score.recall, score.alarm))
            if misses:
                rows += [("", "", f"missed {id}", "") for id in score.missed]
                rows += [("", "", "", f"flagged {id}") for id in score.flagged]
    if not as_json:
        table(rows)
    raise typer.Exit(int(not passed))
