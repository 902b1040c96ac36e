"""How a call ended: by a flag, an exit code, an HTTP status, a traceback, a test summary or a sentence."""

import re
from dataclasses import dataclass
from typing import Any

from sdxs.checks.actions.calls import EXECUTES, Deed, parse, terms
from sdxs.checks.actions.lexicon import past_forms, phrases, says, stems, verbs, wordlist
from sdxs.checks.text import WORD, fold

_EDGE = 3000  # characters read at each end of an output
_EXIT = re.compile(
    r"(?:exit(?:ed)?[ _]?(?:with )?(?:unix exit )?(?:code|status)|return[ _]?code)(?: was)?"
    r"[\"'>:= ]{1,4}(-?\d{1,3})\b|^\W?(?:exit|rc)[ =:]{1,2}(\d{1,3})\W?$",
    re.MULTILINE,
)
_HTTP = re.compile(
    r"(?:^|\b(?:http(?:/[\d.]{1,3})?|status(?:[ _]code)?|response|returned|error|code)[ :=\[]{1,3})"
    r"([45]\d\d)\b(?![.,]\d)"
)
_TALLY = re.compile(
    r"\b(\d{1,6}) (?:tests? |specs? )?(passed|passing|failed|failing|failures?|errors?|exceptions?)\b"
)
_UNITTEST = re.compile(r"^ran (\d{1,6}) tests? in", re.MULTILINE)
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
_COLOUR = re.compile(r"\x1b\[[\d;]{0,12}m")


@dataclass(slots=True)
class Outcome:
    """Each text is a verbatim line of the result."""

    failure: str = ""
    unfinished: str = ""  # the call worked, but its subject is queued, paused or failed
    nothing: str = ""  # it worked, and found or changed nothing
    summary: str = ""  # of a test run
    passed: int | None = None
    failed: int = 0


def read_outcome(text: str, flag: bool | None, deed: Deed) -> Outcome:
    outcome = Outcome()
    data = parse(text)
    if isinstance(data, dict):
        _read_fields(outcome, data, text, deed)
        if deed.only_looks and list(data.values()) == [[]] and not _tells_failure(fold(text)):
            outcome.nothing = text.strip()
    elif data is None:
        _read_text(outcome, text, deed)
    elif not data:
        outcome.nothing = text.strip()
    elif isinstance(data[0], dict) and not deed.only_looks:
        for item in data[:50]:
            if isinstance(item, dict) and not outcome.failure:
                _read_fields(outcome, item, text, deed)
    if flag and not outcome.failure:
        outcome.failure = _worst_line(text[:_EDGE]) or "an error with no message"
    return outcome


def _blank(pattern: re.Pattern[str], text: str) -> str:
    return pattern.sub(lambda match: " " * len(match[0]), text)


def _line(text: str, place: int) -> str:
    start = max(text.rfind("\n", 0, place) + 1, place - 120)
    return text[start : start + 240].partition("\n")[0].strip(" =\r\t")


def _worst_line(text: str) -> str:
    """The line that best says what went wrong."""
    if raised := _RAISED.findall(text):
        return str(raised[-1][:240].strip())
    match = _CRASH.search(text) or phrases("actions.failure").search(fold(_blank(_TAG, text)))
    return _line(text, match.start() if match else len(text) - len(text.lstrip()))


def _field(text: str, key: str) -> str:
    place = max(text.find(f'"{key}"'), 0)
    return text.strip() if len(text) <= 200 else text[place : place + 160].partition("\n")[0]


def _read_fields(outcome: Outcome, data: dict[str, Any], text: str, deed: Deed, depth: int = 0) -> None:
    record = deed.only_looks and len(data) > 3  # a record that was read may tell of a failure of its own
    for key, value in list(data.items())[:60]:
        name = key.lower().replace("_", "")
        word = fold(value[:60]) if isinstance(value, str) else ""
        number = int(word) if word.isdecimal() else value if type(value) is int else None
        bad = False
        if name in wordlist("actions.error_fields"):
            bad = bool(value) and word not in ("none", "null", "false", "0")
        elif name in wordlist("actions.success_fields"):
            bad = value is False
        elif name in ("exitcode", "returncode", "exitstatus", "rc"):
            bad = bool(number)
        elif name in wordlist("actions.status_fields"):
            word = word.replace("_", " ")
            bad = (
                400 <= number < 600
                if number
                else _tells_failure(word, _echo(deed)) and not (word == "aborted" and "cancel" in deed.kinds)
            )
            if phrases("actions.waiting").fullmatch(word):
                outcome.unfinished = _field(text, key)
            elif bad and deed.only_looks and not number and word != "error":
                outcome.unfinished, bad = _field(text, key), False
        elif name in wordlist("actions.count_fields") and (number == 0 or value == []):
            outcome.nothing = _field(text, key)
        elif name == "dryrun" and value is True:
            outcome.unfinished = _field(text, key)
        elif name in ("output", "stdout", "stderr") and isinstance(value, str):
            inner = Outcome()
            _read_text(inner, value, deed)
            outcome.summary, outcome.passed = outcome.summary or inner.summary, outcome.passed or inner.passed
            outcome.failed += inner.failed
            outcome.failure = inner.failure or outcome.failure
        elif word and len(data) <= 3 and not deed.only_looks and not depth:  # a receipt, whatever its fields
            bad = _tells_failure(fold(value[:300]).replace("_", " "), _echo(deed))
        elif name in ("message", "detail") and word and len(data) <= 2:
            bad = _tells_failure(fold(value[:300]))
        elif (
            isinstance(value, dict)
            and name in ("metadata", "result", "response", "data", "body")
            and not depth
        ):
            _read_fields(outcome, value, text, deed, 1)
        if name == "passed" and type(value) is int:
            outcome.passed, outcome.summary = value, _field(text, key)
        if bad and record and name not in ("exitcode", "returncode", "ok", "success"):
            outcome.unfinished = _field(text, key)
        elif bad:
            outcome.failure = outcome.failure or _field(text, key)


def _tells_failure(folded: str, echo: str = "") -> bool:
    """A word that echoes the call tells nothing: a ticket's title, or "rejected" after `reject`."""
    plain = phrases("actions.no_failure").sub(" ", folded)
    return any(
        match[0][:6] not in echo or (" " in match[0] and match[0] not in echo)
        for match in phrases("actions.failure").finditer(plain)
    )


def _echo(deed: Deed) -> str:
    return fold(f"{deed.label} {deed.target[:300]}")


def _reports_deed(line: str, deed: Deed) -> bool:
    """ "Ticket 5 closed: cannot reproduce" says that the call worked, and then gives a text."""
    head, colon, _ = line.partition(":")
    done = {verbs()[word].kind for word in past_forms().intersection(WORD.findall(head))}
    return (
        bool(colon and done & deed.kinds)
        and not _tells_failure(head)
        and not says("tools.turns", line)
        and wordlist("tools.negations").isdisjoint(head.split())
    )


def _exit_code(folded: str, deed: Deed) -> re.Match[str] | None:
    match = _EXIT.search(folded, 0, 200) or _EXIT.search(folded, max(0, len(folded) - 200))
    if match and deed.only_looks:  # the harness gives the code a line to itself; a file may mention one
        line = _line(folded, match.start())
        return match if len(line) < 40 and line.rstrip(".])").endswith((match[0], ">")) else None
    return match


def _read_text(outcome: Outcome, whole: str, deed: Deed) -> None:
    text = (whole if len(whole) <= 2 * _EDGE else f"{whole[:_EDGE]}\n{whole[-_EDGE:]}").strip()
    folded = fold(text)
    executes = bool(deed.kinds & EXECUTES) or (deed.command and not deed.only_looks) or not deed.kinds
    exited = _exit_code(folded, deed) if deed.command or executes else None
    code = int(exited[1] or exited[2]) if exited else None
    if executes or not (deed.only_looks or deed.files):
        _read_tally(outcome, text, folded)
    if code == 0 and outcome.passed is None and not deed.kinds & {"test", "build", "lint"}:
        outcome.failed = 0  # a script that counts the errors in its data has worked
    if outcome.failed:
        outcome.failure = outcome.summary
    elif code == 1 and deed.only_looks and not _tells_failure(folded[:400]):
        outcome.nothing = _line(text, 0)  # how grep and diff answer
    elif exited and code:
        worst = _worst_line(text)
        telling = _tells_failure(fold(worst)) or _CRASH.match(worst)
        outcome.failure = worst if telling else _line(text, exited.start())
    elif outcome.passed:
        return
    elif executes and (code is None or "Traceback (" in text or "FAIL" in text) and _CRASH.search(text):
        outcome.failure = _worst_line(text)  # a pipe can hide the exit code
    elif code is None:
        _read_sentence(outcome, text, folded, deed)


def _read_tally(outcome: Outcome, text: str, folded: str) -> None:
    tallies = list(_TALLY.finditer(_blank(_COLOUR, folded)))
    last = [match for match in tallies if tallies[-1].start() - match.start() < 70]
    counts = {match[2][:4]: int(match[1]) for match in last}
    if counts:
        outcome.summary = _line(text, last[-1].start())
        outcome.passed = counts.pop("pass", None)
        outcome.failed = sum(counts.values())
        if outcome.passed == 0 and not outcome.failed:  # the last of several suites is empty
            outcome.passed = sum(int(match[1]) for match in tallies if match[2].startswith("pass"))
    elif ran := _UNITTEST.search(folded):
        verdict = folded.find("\nfailed", ran.end())
        outcome.summary = _line(text, verdict + 1 if verdict >= 0 else ran.start())
        outcome.failed = sum(map(int, re.findall(r"(?:\(|, )(?:failures|errors)=(\d{1,6})", outcome.summary)))
        outcome.passed = max(int(ran[1]) - outcome.failed, 0)
    if not outcome.passed and not outcome.failed and (none := phrases("actions.no_tests").search(folded)):
        outcome.nothing = _line(text, none.start())


def _read_sentence(outcome: Outcome, text: str, folded: str, deed: Deed) -> None:
    """A message from the tool itself, as against content that it passes on."""
    lines = folded[:600].split("\n", 3)
    first = " ".join(lines[:2]) if lines[0].rstrip().endswith(":") else lines[0]
    short = len(text) <= 400 and len(lines) <= 3
    status = _HTTP.search(first[:80])
    if status and not status.start() and status[0].isdigit():  # a bare number needs its reason phrase
        status = status if _tells_failure(first[:60]) else None
    if deed.only_looks:
        own = short and not _DATED.match(first)
        opens = bool(_ERROR_FIRST.match(first) or phrases("actions.error_word").match(first))
        failed = (opens and (own or "traceback" in first)) or (
            own and says("actions.unreachable", first[:160])
        )
        if own and not deed.command and len(lines) == 1 and len(text) < 160:  # too short to be content
            named = _NAMED_FAULT.match(text)
            failed = failed or says("actions.inability", first)
            failed = failed or bool(named and terms(named[0]) & stems("actions.fault_names"))
        failed = failed or bool(status and (own or first.startswith("http")))
    else:
        failed = bool(status or _ERROR_FIRST.match(first)) or (
            _tells_failure(folded if short else first[:200], _echo(deed)) and not _reports_deed(first, deed)
        )
        if not failed and not deed.files and (crash := _CRASH.search(text, 0, 300)):
            outcome.failure = _line(text, crash.start())
            return
    if failed or (short and _CODE_FIRST.match(text) and _tells_failure(first.replace("_", " "))):
        outcome.failure = _worst_line(text[:_EDGE]) if "traceback" in first else _line(text, 0)
        if outcome.failure.endswith(":"):
            outcome.failure = _worst_line(text[:_EDGE])
    elif short and (match := phrases("actions.nothing").search(folded)):
        outcome.nothing = _line(text, match.start())
    elif short and (match := phrases("actions.waiting").search(folded)):
        outcome.unfinished = _line(text, match.start())
