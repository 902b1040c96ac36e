"""How a call ended.

A runner's summary decides first, as a pipe can hide an exit code; then the exit code or the source's own
flag. Only where there is neither are an HTTP status, a traceback or the words of the result read.
"""

import re
from dataclasses import dataclass
from typing import Any

from sdxs.checks.analysis.calls.effects import EXECUTES, Effect
from sdxs.checks.analysis.calls.runners import read_summary
from sdxs.checks.analysis.calls.scripts import printed
from sdxs.checks.analysis.json_text import parse_json
from sdxs.checks.analysis.text import WORD, Passage, blank, fold
from sdxs.checks.analysis.verbs import past_forms, verbs
from sdxs.checks.languages import lexicon_for

_USUAL = lexicon_for()
_EDGE = 3000  # characters read at each end of an output
_EXIT = re.compile(
    r"(?:exit(?:ed)?[ _]?(?:with )?(?:unix exit )?(?:code|status)|return[ _]?code)(?: was)?"
    r"[\"'>:= ]{1,4}(-?\d{1,3})\b|^\W?(?:exit|rc)[ =:]{1,2}(\d{1,3})\W?$",
    re.MULTILINE,
)
_EXIT_FIELDS = ("exitcode", "returncode", "exitstatus", "rc")
_WRAPPERS = ("metadata", "result", "response", "data", "body")
_HTTP = re.compile(
    r"(?:^|\b(?:http(?:/[\d.]{1,3})?|status(?:[ _]code)?|response|returned|error|code)[ :=\[]{1,3})"
    r"([45]\d\d)\b(?![.,]\d)"
)
_CRASH = re.compile(  # lines that compilers, runners and shells print, whatever the user's language
    r"^(?:Traceback \(most recent call last\)|FAILED\b|FAIL\b|--- FAIL|BUILD FAIL|npm (?:ERR!|error)"
    r"|panic:|fatal:|ERROR: |[Ee]rror(?:\[\w{1,8}\])?: |Exception in thread|Segmentation fault"
    r"|make.{0,6}: \*\*\*|Failed to compile|[\w.]{0,60}(?:Error|Exception)(?::|$)|Tests? (?:FAILED|[Ff]ailed)"
    r"| ! \[(?:remote )?rejected|CONFLICT \(|\S{1,200} error(?: TS\d+)?: "
    r"|.{0,80}(?:command not found|No module named|Permission denied|Failures: [1-9])).*",
    re.MULTILINE,
)
_RAISED = re.compile(r"^[\w.]{0,60}(?:Error|Exception)\b.*", re.MULTILINE)
_ERROR_FIRST = re.compile(
    r"\W{0,3}(?:[\w.]{0,60}(?:error|exception)[:>]|traceback \(most|(?:error|errno) \d)"
)
_CODE_FIRST = re.compile(r"[A-Z]{2,20}(?:_[A-Z]{2,20}){1,4}(?::|$)|E[A-Z]{4,12}\b[:, ]")
_NAMED_FAULT = re.compile(r"(?:[a-z_]{1,30}\.){0,4}(?:[A-Z][a-z]{1,20}){2,5}: ")  # an exception of any name
_DATED = re.compile(r"\W?(?:\d{2,4}[-:./]\d\d|[a-z]{3} +\d\d? \d\d:|\d{1,6}[:\t→])")
_TAG = re.compile(r"^</?\w{1,20}>$", re.MULTILINE)
COLOUR = re.compile(r"\x1b\[[\d;]{0,12}m")


@dataclass(slots=True)
class Outcome:
    """Each text is a verbatim line of the result."""

    failure: str = ""
    unfinished: str = ""  # the call worked, but its subject is queued, paused or failed
    nothing: str = ""  # it worked, and found or changed nothing
    summary: str = ""  # of a test run
    passed: int | None = None
    failed: int = 0


def read_outcome(text: str, flag: bool | None, effect: Effect) -> Outcome:
    outcome = Outcome()
    text, flag = printed(text, flag)
    data = parse_json(text)
    if isinstance(data, dict):
        _read_fields(outcome, data, text, effect)
        if effect.only_looks and list(data.values()) == [[]] and not _tells_failure(fold(text)):
            outcome.nothing = text.strip()
    elif data is None:
        _read_text(outcome, text, effect, flag)
    elif not data:
        outcome.nothing = text.strip()
    elif isinstance(data[0], dict) and not effect.only_looks:
        for item in data[:50]:
            if isinstance(item, dict) and not outcome.failure:
                _read_fields(outcome, item, text, effect)
    if flag and not outcome.failure:
        outcome.failure = _worst_line(COLOUR.sub("", text[:_EDGE])) or "an error with no message"
    return outcome


def _line(text: str, place: int) -> str:
    start = max(text.rfind("\n", 0, place) + 1, place - 120)
    return text[start : start + 240].partition("\n")[0].strip(" =\r\t")


def _worst_line(text: str) -> str:
    """The line that best says what went wrong."""
    if raised := _RAISED.findall(text):
        return str(raised[-1][:240].strip())
    match = _CRASH.search(text) or _USUAL.pattern("actions.failure").search(fold(blank(_TAG, text)))
    return _line(text, match.start() if match else len(text) - len(text.lstrip()))


def _field(text: str, key: str) -> str:
    place = max(text.find(f'"{key}"'), 0)
    return text.strip() if len(text) <= 200 else text[place : place + 160].partition("\n")[0]


def _read_fields(outcome: Outcome, data: dict[str, Any], text: str, effect: Effect, depth: int = 0) -> None:
    record = effect.only_looks and len(data) > 3  # a record that was read may tell of a failure of its own
    for key, value in list(data.items())[:60]:
        name = key.lower().replace("_", "")
        state = _state_of(name, value, effect)
        if state is None and name in ("output", "stdout", "stderr") and isinstance(value, str):
            inner = Outcome()
            _read_text(inner, value, effect, False if _exits_well(data) else None)
            outcome.summary, outcome.passed = outcome.summary or inner.summary, outcome.passed or inner.passed
            outcome.failed += inner.failed
            outcome.failure = inner.failure or outcome.failure
        elif state is None and isinstance(value, str):
            receipt = len(data) <= 3 and not effect.only_looks and not depth  # whatever its fields are called
            if receipt or (name in ("message", "detail") and len(data) <= 2):
                state = "failure" * _tells_failure(
                    fold(value[:300]).replace("_", " "), _echo(effect) * receipt
                )
        elif isinstance(value, dict) and name in _WRAPPERS and not (depth or state):
            _read_fields(outcome, value, text, effect, 1)
        if name == "passed" and type(value) is int:
            outcome.passed, outcome.summary = value, _field(text, key)
        if state == "failure" and record and name not in ("exitcode", "returncode", "ok", "success"):
            state = "unfinished"
        if state and not getattr(outcome, state):
            setattr(outcome, state, _field(text, key))


def _state_of(name: str, value: object, effect: Effect) -> str | None:
    """The field of `Outcome` that a result's field sets: "" for none, and None if its name tells nothing."""
    word = fold(value[:60]).replace("_", " ") if isinstance(value, str) else ""
    number = int(word) if word.isdecimal() else value if type(value) is int else None
    if name in _USUAL.words("actions.error_fields"):
        return "failure" * (bool(value) and word not in ("none", "null", "false", "0"))
    if name in _USUAL.words("actions.success_fields"):
        return "failure" * (value is False)
    if name in _EXIT_FIELDS:
        return "failure" * bool(number)
    if name in _USUAL.words("actions.status_fields"):
        if number:
            return "failure" * (400 <= number < 600)
        if _tells_failure(word, _echo(effect)) and not (word == "aborted" and "cancel" in effect.kinds):
            return "unfinished" if effect.only_looks and word != "error" else "failure"
        return "unfinished" * bool(_USUAL.pattern("actions.waiting").fullmatch(word))
    if name in _USUAL.words("actions.count_fields") and (number == 0 or value == []):
        return "nothing"
    return "unfinished" if name == "dryrun" and value is True else None


def _exits_well(data: dict[str, Any]) -> bool:
    return any(key.lower().replace("_", "") in _EXIT_FIELDS and value == 0 for key, value in data.items())


def _tells_failure(folded: str, echo: str = "") -> bool:
    """A word that echoes the call tells nothing: a ticket's title, or "rejected" after `reject`."""
    plain = _USUAL.pattern("actions.no_failure").sub(" ", folded)
    return any(
        match[0][:6] not in echo or (" " in match[0] and match[0] not in echo)
        for match in _USUAL.pattern("actions.failure").finditer(plain)
    )


def _echo(effect: Effect) -> str:
    return fold(f"{effect.label} {effect.target[:300]}")


def _reports_success(line: str, effect: Effect) -> bool:
    """Whether it says that the call worked, and then gives a text: "Ticket 5 closed: cannot reproduce"."""
    head, colon, _ = line.partition(":")
    done = {verbs(_USUAL)[word].kind for word in past_forms(_USUAL).intersection(WORD.findall(head))}
    return (
        bool(colon and done & effect.kinds)
        and not _tells_failure(head)
        and not _USUAL.says("tools.turns", line)
        and _USUAL.words("tools.negations").isdisjoint(head.split())
    )


def _exit_code(folded: str, effect: Effect) -> re.Match[str] | None:
    match = _EXIT.search(folded, 0, 200) or _EXIT.search(folded, max(0, len(folded) - 200))
    if match and effect.only_looks:  # the harness gives the code a line to itself; a file may mention one
        line = _line(folded, match.start())
        return match if len(line) < 40 and line.rstrip(".])").endswith((match[0], ">")) else None
    return match


def _read_text(outcome: Outcome, whole: str, effect: Effect, flag: bool | None) -> None:
    text = Passage(whole).edges(_EDGE, _EDGE).text
    text = COLOUR.sub("", text).strip()
    folded = fold(text)
    executes = bool(effect.kinds & EXECUTES) or (effect.command and not effect.only_looks) or not effect.kinds
    exited = _exit_code(folded, effect) if effect.command or executes else None
    code = int(exited[1] or exited[2]) if exited else 0 if flag is False and effect.command else None
    summary = read_summary(text) if executes or not (effect.only_looks or effect.files) else None
    if summary and (summary.passed is not None or "test" in effect.kinds or code != 0):
        outcome.summary, outcome.passed, outcome.failed = summary.line, summary.passed, summary.failed
    if "test" in effect.kinds and not outcome.failed:
        none = None if summary else _USUAL.pattern("actions.no_tests").search(folded)
        outcome.nothing = _line(text, none.start()) if none else outcome.summary * (outcome.passed == 0)
    if outcome.failed:
        outcome.failure = outcome.summary
    elif code == 1 and effect.only_looks and not _tells_failure(folded[:400]):
        outcome.nothing = _line(text, 0)  # how grep and diff answer
    elif exited and code:
        worst = _worst_line(text)
        telling = _tells_failure(fold(worst)) or _CRASH.match(worst)
        outcome.failure = worst if telling else _line(text, exited.start())
    elif outcome.summary or code == 0:
        return
    elif executes and _CRASH.search(text):
        outcome.failure = _worst_line(text)
    elif not effect.command or text.count("\n") < 4 or effect.only_looks:
        _read_sentence(outcome, text, folded, effect)


def _read_sentence(outcome: Outcome, text: str, folded: str, effect: Effect) -> None:
    """A message from the tool itself, as against content that it passes on."""
    lines = folded[:600].split("\n", 3)
    first = " ".join(lines[:2]) if lines[0].rstrip().endswith(":") else lines[0]
    short = len(text) <= 400 and len(lines) <= 3
    status = _HTTP.search(first[:80])
    if status and not status.start() and status[0].isdigit():  # a bare number needs its reason phrase
        status = status if _tells_failure(first[:60]) else None
    if effect.only_looks:
        own = short and not _DATED.match(first)
        opens = bool(_ERROR_FIRST.match(first) or _USUAL.pattern("actions.error_word").match(first))
        failed = (opens and (own or "traceback" in first)) or (
            own and _USUAL.says("actions.unreachable", first[:160])
        )
        if own and not effect.command and len(lines) == 1 and len(text) < 160:  # too short to be content
            named = _NAMED_FAULT.match(text)
            failed = failed or _USUAL.says("actions.inability", first)
            failed = failed or bool(named and Passage(named[0]).names("actions.fault_names"))
        failed = failed or bool(status and (own or first.startswith("http")))
    else:
        failed = bool(status or _ERROR_FIRST.match(first)) or (
            _tells_failure(folded if short else first[:200], _echo(effect))
            and not _reports_success(first, effect)
        )
        if not failed and not effect.files and (crash := _CRASH.search(text, 0, 300)):
            outcome.failure = _line(text, crash.start())
            return
    if failed or (short and _CODE_FIRST.match(text) and _tells_failure(first.replace("_", " "))):
        outcome.failure = _worst_line(text[:_EDGE]) if "traceback" in first else _line(text, 0)
        if outcome.failure.endswith(":"):
            outcome.failure = _worst_line(text[:_EDGE])
    elif short and (match := _USUAL.pattern("actions.nothing").search(folded)):
        outcome.nothing = _line(text, match.start())
    elif short and (match := _USUAL.pattern("actions.waiting").search(folded)):
        outcome.unfinished = _line(text, match.start())
