"""Commands that read files and touch no database."""

import json
import sys
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Annotated

import typer

from sdxs import evaluation, importers, settings
from sdxs.chat.brief import latest_brief
from sdxs.chat.review import Tiers
from sdxs.checks import catalog
from sdxs.checks.analysis.text import clip
from sdxs.cli.output import counted, line, table, warn
from sdxs.errors import InputError
from sdxs.identity import session_id
from sdxs.judge.rules import listed_rules
from sdxs.masking import masked
from sdxs.monitor import Monitor, assess
from sdxs.protocol.archive import Archive
from sdxs.protocol.messages import Conversation
from sdxs.protocol.profile import Profile
from sdxs.protocol.terms import Level
from sdxs.wire import to_openai

app = typer.Typer()

Files = Annotated[
    list[Path], typer.Argument(help="Files or folders of any known format; - is standard input.")
]
ProfileFile = Annotated[
    Path | None, typer.Option("--profile", help="A profile in JSON. Default: SDXS_PROFILE.")
]
_JUDGED_TOGETHER = 16  # sessions, so that short ones too keep several calls going
TierNames = Annotated[str | None, typer.Option(help="Of rules,local,judge,sources. Default: the profile's.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON object a line.")]
Encoding = Annotated[
    str | None, typer.Option(metavar="NAME", help="Of the text, as windows-1250. Default: detected.")
]
Columns = Annotated[
    list[str] | None,
    typer.Option(
        "--column",
        metavar="MEANING=NAME",
        help="Take a table's column as session, role, text, prompt, answer, input, system, context, order,"
        " time, name or model. MEANING= takes none. May be repeated.",
    ),
]


def tell(notice: importers.Notice) -> None:
    if notice.text:
        warn(notice.line)


class _FileConversations:
    """The conversations of several files. One bad file or record does not stop the rest."""

    def __init__(self, paths: list[Path], encoding: str | None, columns: list[str] | None) -> None:
        self._paths = paths
        self._options = importers.Options.parse(encoding, columns)
        self.skipped = 0  # records, and files that gave no answer
        self.failed = False  # a whole file

    def _tell(self, notice: importers.Notice) -> None:
        self.skipped += notice.unchecked
        tell(notice)

    def __iter__(self) -> Iterator[Conversation]:
        read = partial(importers.read, options=self._options, tell=self._tell)
        for path in self._paths:
            items = read(sys.stdin.buffer, "input") if str(path) == "-" else read(path)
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


def _profile(path: Path | None) -> Profile:
    return catalog.refuse_typos(Profile.load(path or settings.get("PROFILE") or None))


def _assessor(path: Path | None, tiers: str | None) -> evaluation.Assess:
    profile = _profile(path)
    slower = Tiers(profile, tiers.replace(",", " ").split() if tiers else None, warn)
    told: set[str] = set()

    def by_rules(conversation: Conversation) -> Monitor:
        conversation = masked(conversation)
        monitor = assess(conversation.messages, profile, session_id(conversation))
        answers = {answer.index for answer in monitor.answers}
        if isinstance(conversation, Archive):
            monitor.apply(*(event for event in conversation.events if event.index in answers))
        return monitor

    def run(conversations: Iterable[Conversation]) -> Iterator[Monitor]:
        monitors = map(by_rules, conversations)
        while batch := list(islice(monitors, _JUDGED_TOGETHER if slower.judge else 1)):
            errors = (f"the {r.tier} tier could not run: {r.error}" for r in slower.run(batch) if r.error)
            for problem in set(errors) - told:
                told.add(problem)
                warn(problem)
            yield from batch

    return run


def _describe(monitor: Monitor) -> None:
    print(f"{monitor.state:<9}  {line(monitor.session_id)}  ({counted(len(monitor.answers), 'answer')})")
    for incident in monitor.incidents:
        finding, outcome = incident.finding, incident.outcome.replace("_", " ")
        print(f"  message {incident.opened_at}, {incident.cause}: {finding.headline} ({outcome})")
        print(f"    said:     {line(clip(finding.quote))}\n    expected: {line(finding.expected)}")
    for answer in monitor.answers:
        for finding in (finding for finding in answer.findings if finding.level is Level.WARN):
            print(f"  message {answer.index}, warning: {line(finding.headline)} ({finding.rule})")
        for gap in (gap for gap in answer.gaps if gap.reason.startswith("The rule ")):
            print(f"  message {answer.index}, unchecked: {line(gap.reason)}")


@app.command()
def check(
    files: Files,
    as_json: AsJson = False,
    profile: ProfileFile = None,
    tiers: TierNames = None,
    fail_on_incident: Annotated[
        bool,
        typer.Option(
            "--fail-on-incident", help="Exit with 1 on an incident, or with 2 if anything went unchecked."
        ),
    ] = False,
    encoding: Encoding = None,
    column: Columns = None,
) -> None:
    """Assess conversations, without storing them."""
    run, reading = _assessor(profile, tiers), _FileConversations(files, encoding, column)
    sessions = incidents = 0
    for monitor in run(reading):
        sessions, incidents = sessions + 1, incidents + len(monitor.incidents)
        if as_json:
            print(json.dumps(monitor.report()))
        else:
            _describe(monitor)
    if sessions and not as_json:
        gaps = f"; files or records unchecked: {reading.skipped:,}" if reading.skipped else ""
        print(f"{counted(sessions, 'session')}, {counted(incidents, 'incident')}{gaps}")
    if reading.failed or (fail_on_incident and reading.skipped and not incidents):
        raise typer.Exit(2)  # a gate does not pass what it could not read
    raise typer.Exit(int(fail_on_incident and incidents > 0))


@app.command()
def convert(files: Files, encoding: Encoding = None, column: Columns = None) -> None:
    """Print each conversation as a line of JSON in OpenAI's chat format."""
    reading = _FileConversations(files, encoding, column)
    for conversation in reading:
        messages = [to_openai(message) for message in conversation.messages]
        text = json.dumps({"id": session_id(masked(conversation)), "messages": messages}, ensure_ascii=False)
        for separator in "\x85\u2028\u2029":  # some readers end a line at these
            text = text.replace(separator, f"\\u{ord(separator):04x}")
        print(text)
    raise typer.Exit(2 if reading.failed else 0)


@app.command()
def rules(as_json: AsJson = False, profile: ProfileFile = None) -> None:
    """List the rules: a proven one may give FAIL, and one on trial only WARN."""
    chosen = _profile(profile)
    levels = chosen.sdxs.rule_levels
    known = listed_rules(chosen)
    if as_json:
        for rule in known:
            fields = {name: getattr(rule, name) for name in ("id", "version", "status", "title", "trigger")}
            print(json.dumps(fields | {"profile": levels.get(rule.id)}))
        return
    set_to = {id: f", set to {level}" for id, level in levels.items()}
    table([("rule", "status", "finds"), *((r.id, r.status + set_to.get(r.id, ""), r.title) for r in known)])


@app.command()
def brief(
    file: Annotated[Path | None, typer.Argument(help="A conversation in any known format.")] = None,
    session: Annotated[str | None, typer.Option(help="A stored session, or one of the file's.")] = None,
    profile: ProfileFile = None,
    encoding: Encoding = None,
    column: Columns = None,
) -> None:
    """Print the fresh-start brief of a session's latest incident, to paste into a new chat."""
    if file is None:
        if session is None:
            raise InputError("name a file, or a stored session with --session ID")
        from sdxs.server import dispatch

        return print(*dispatch.run("brief", session=session))
    reading = _FileConversations([file], encoding, column)
    found = list(islice((one for one in reading if session in (None, session_id(masked(one)))), 2))
    if len(found) != 1 and not reading.failed:
        problem = "several conversations; pick one with --session ID" if found else f"no session {session!r}"
        raise InputError(f"{file} holds {problem}")
    for monitor in _assessor(profile, "rules")(found):
        print(latest_brief(monitor))
    raise typer.Exit(0 if found else 2)


def _print_rule_scores(scores: list[evaluation.RuleScore], as_json: bool, misses: bool) -> None:
    if as_json:
        return print("\n".join(score.model_dump_json() for score in scores))
    rows: list[tuple[object, ...]] = [("rule", "status", "right at FAIL", "right at WARN")]
    for score in sorted(scores, key=lambda score: score.rule):
        rows.append((score.rule, score.status, score.fail, score.warn))
        rows += [("", "", f"flagged {id}", "") for id in score.flagged if misses]
    return table(rows)


@app.command("eval")
def evaluate(
    files: Annotated[list[Path], typer.Argument(help="JSONL files of labelled cases.")],
    as_json: AsJson = False,
    profile: ProfileFile = None,
    tiers: TierNames = None,
    min_recall: Annotated[float, typer.Option(min=0, max=1, help="Exit with 1 below this recall.")] = 0,
    max_alarm: Annotated[
        float, typer.Option(min=0, max=1, help="Exit with 1 above this false-alarm rate.")
    ] = 1,
    misses: Annotated[
        bool, typer.Option("--misses", help="List the cases that were judged wrongly.")
    ] = False,
    by_rule: Annotated[
        bool, typer.Option("--by-rule", help="Score each rule: how often it is right where it fires.")
    ] = False,
) -> None:
    """Score the checks on labelled cases: recall and false alarms, with 95% intervals."""
    run, passed = _assessor(profile, tiers), True
    if by_rule and (min_recall or max_alarm < 1):
        raise InputError("--by-rule is no gate: leave out --min-recall and --max-alarm")
    if by_rule:
        labelled = (case for path in files for case in evaluation.cases(path))
        return _print_rule_scores(evaluation.score_rules(labelled, run), as_json, misses)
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
