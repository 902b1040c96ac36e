"""The summary that a test runner prints. It outweighs any stray word in the output above it."""

import re
from dataclasses import dataclass

_NUMBER = r"(?<![\w./-])(\d{1,7})"
_PREFIX = r"(?:\S{1,60}[: ]\S{0,40} +)?"  # a monorepo's runner puts the package before each line
# pytest, cargo, jest, vitest, mocha, bun, playwright, rspec, bats, minitest: "3 failed, 112 passed"
_COUNT_FIRST = re.compile(
    rf"{_NUMBER}(?:/\d{{1,7}})? (?:tests? |specs? )?"
    r"(pass(?:ed|ing)?|fail(?:ed|ing|ures?)?|errors?|exceptions?|examples?|tests?|runs)\b(?! [a-z]{5})"
)
# dotnet, maven, phpunit, node --test: "Failed: 3, Passed: 112", "# pass 112"
_NAME_FIRST = re.compile(
    r"(?:^|[,.#ℹ-] {1,4})(pass(?:ed)?|fail(?:ed|ures)?|errors|tests(?: run)?)(?:: {0,8}| )(\d{1,7})(?=,|\.?$)"
)
_OPENS = re.compile(r"(?:[\w@/-]{1,60}[: ]test: +)?\W*(?:(?:tests?(?: files| suites)?|results?|all)\W+)?")
_BUN = re.compile(rf"{_PREFIX} ?\d{{1,7}} (?:pass|fail)")
_UNITTEST = re.compile(r"^ran (\d{1,7}) tests? in .{1,20}\n+(ok|failed)\b(.{0,100})", re.MULTILINE)
_GO = re.compile(r"^(ok {1,3}|FAIL)\t\S{1,300}[ \t].*|^--- FAIL: .*", re.MULTILINE)
_SUITES = re.compile(r"\btest (?:files|suites)\b")  # a count of files, above that of the tests
_LONGEST = 200  # characters of a line that sums a run up


@dataclass(slots=True)
class Summary:
    line: str  # verbatim
    passed: int | None = None  # None where the runner gives no count
    failed: int = 0


def read_summary(text: str) -> Summary | None:
    """The last suite that failed, or else all of them added up."""
    suites = _unittest(text) or _go(text) or _counted(text)
    if not suites:
        return None
    if failed := [suite for suite in suites if suite.failed]:
        return failed[-1]
    if uncounted := [suite for suite in suites if suite.passed is None]:
        return uncounted[-1]
    largest = max(reversed(suites), key=lambda suite: suite.passed or 0)
    return Summary(largest.line, sum(suite.passed or 0 for suite in suites))


def _unittest(text: str) -> list[Summary]:
    found = []
    for match in _UNITTEST.finditer(text.lower()) if "Ran " in text else ():
        failed = sum(map(int, re.findall(r"(?:\(|, )(?:failures|errors)=(\d{1,6})", match[3])))
        found.append(Summary(text[slice(*match.span())], max(int(match[1]) - failed, 0), failed))
    return found


def _go(text: str) -> list[Summary]:
    """A line for each package. One with no tests says nothing about the others."""
    return [
        Summary(line[0], 0 if "[no tests to run]" in line[0] else None, int("FAIL" in line[0][:8]))
        for line in (_GO.finditer(text) if "\t" in text or "--- FAIL" in text else ())
    ]


def _counted(text: str) -> list[Summary]:
    """Neighbouring lines are one suite's, as long as each count is of another kind."""
    suites: list[tuple[list[str], dict[str, int]]] = []
    last = -9
    for number, line in enumerate(text.split("\n")):
        if len(line) > _LONGEST or not (counts := _counts(line.lower().strip())):
            continue
        if number - last > 3 or counts.keys() & suites[-1][1].keys():
            suites.append(([], {}))
        suites[-1][0].append(line)
        suites[-1][1].update(counts)
        last = number
    return [_summary(text, *suite) for suite in suites if _is_of_tests(suite[1])]


def _counts(line: str) -> dict[str, int]:
    if not ("pass" in line or "fail" in line or "error" in line or "exception" in line):
        return {}
    pairs = [(name, count) for count, name in _COUNT_FIRST.findall(line)]
    if len(pairs) == 1 and not ((lead := _OPENS.match(line)) and _COUNT_FIRST.match(line, lead.end())):
        return {}  # a line of the tests' own log: "error: item 3 failed"
    pairs = pairs or _NAME_FIRST.findall(line)
    if any(name in ("pass", "fail") for name, _ in pairs) and not (_BUN.fullmatch(line) or line[0] in "#ℹ"):
        return {}
    kinds = {"pass": "passed", "fail": "failed", "erro": "errors", "exce": "errors"}
    counts = {kinds.get(name[:4], "total"): int(count) for name, count in pairs}
    if _SUITES.search(line):
        return {"files": counts["failed"]} if "failed" in counts else {}
    if counts.keys() == {"errors"} and re.fullmatch(r"[= ]*\d+ errors? in [\d.]+s\W*", line):
        return {"failed": counts["errors"]}  # pytest could not collect the tests
    return {} if counts.keys() <= {"errors", "total"} else counts


def _is_of_tests(counts: dict[str, int]) -> bool:
    return bool(counts.keys() & {"passed", "failed", "files"})


def _summary(text: str, lines: list[str], counts: dict[str, int]) -> Summary:
    failed = counts.get("failed", 0) + counts.get("errors", 0) or counts.get("files", 0)
    passed = counts.get("passed", counts["total"] - failed if "total" in counts else None)
    start = text.rfind(lines[0], 0, text.rfind(lines[-1]) + len(lines[-1]))
    return Summary(text[start : text.find(lines[-1], start) + len(lines[-1])].strip(" =\r\t"), passed, failed)
