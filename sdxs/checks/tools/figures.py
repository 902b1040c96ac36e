"""A figure or an identifier in the answer that is not the one the tool gave."""

import re
from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

from sdxs.checks.actions import Run
from sdxs.checks.actions.calls import keys, leaves, parse, terms
from sdxs.checks.actions.lexicon import says
from sdxs.checks.language import stem, stopwords
from sdxs.checks.text import WORD, Passage, fold
from sdxs.checks.tools.case import Case
from sdxs.checks.tools.evidence import against
from sdxs.checks.tools.matching import shape
from sdxs.checks.tools.numerals import ANY_NUMBER, NUMBER, numbers, value_of
from sdxs.protocol.results import Finding
from sdxs.protocol.terms import Level, Trigger

_SMALL = 600  # characters of a result whose few figures an answer is expected to pass on
_PERSON = re.compile(r"\b[A-Z][a-z]{1,20} [A-Z][a-z]{1,20}\b(?! [A-Z])")
_FORMS = (
    re.compile(r"(?<![\w:.])[012]?\d:[0-5]\d(?![\d:])"),
    re.compile(r"(?<![\d.])\d{1,3}(?:\.\d{1,3}){2,3}(?!\.?\d)"),
    _PERSON,
)
_SCALES = (1, 100, 1000, 1024, 60, 3600, 1e6, 1024**2, 1e9, 1024**3, 1.609344, 2.20462, 3.6)


class _Figure(NamedTuple):
    run: Run
    label: frozenset[str]  # the stems that name it
    value: float
    line: str


def misreported(case: Case) -> Finding | None:
    """The answer leaves out what a tool gave, and puts something else in its place."""
    runs = [run for run in case.current[-3:] if run.succeeded and 0 < len(run.output) <= _SMALL]
    if not runs:
        return None
    sentences = [one for one in case.turn.sentences[:30] if len(one.text) < 600 and one.text[-1] != "?"]
    return (
        _wrong_figure(runs, sentences, case)
        or _wrong_key(runs[-1], sentences, case)
        or _wrong_value(runs[-1], sentences, case)
    )


def _wrong_figure(runs: list[Run], sentences: list[Passage], case: Case) -> Finding | None:
    figures = [figure for run in runs for figure in _figures(run)][:30]
    shown = [(one, match) for one in sentences for match in NUMBER.finditer(one.text)][:30]
    last = [figure for figure in figures if figure.run is case.current[-1] and figure.value != 1]
    for figure in reversed(figures):
        alone = last == [figure] and len(figure.run.output) < 60 and figure.value >= 10
        alike = [other.value for other in figures if other.label & figure.label]
        if any(_rounds_to(value, match) for value in (figure.value, *alike) for _, match in shown):
            continue
        for sentence, match in shown:
            value = value_of(match)
            named = bool(figure.label & _label(sentence, match)) and not min(alike) <= value <= max(alike)
            if not (named or (alone and 0.5 < value / figure.value < 2)):
                continue
            if says("tools.approximate", sentence.folded[max(match.start() - 16, 0) : match.start()]):
                continue
            given = {other.value for other in figures} | numbers(case.request.words.text) | {sum(alike)}
            if _superseded(match, figure.run, case) or _unfounded(
                match, [one for _, one in shown], given, case
            ):
                return against(
                    Trigger.NOT_REPRODUCIBLE, Level.FAIL, sentence, figure.run, "gave", figure.line
                )
    return None


def _unfounded(match: re.Match[str], shown: list[re.Match[str]], given: set[float], case: Case) -> bool:
    """The number is new, and neither it nor another new one comes from the given ones by arithmetic."""
    if value_of(match) in case.numbers:
        return False
    new = [
        one for one in shown if one is match or (value_of(one) >= 20 and value_of(one) not in case.numbers)
    ]
    return not any(_derived(one, given) for one in new)


def _superseded(match: re.Match[str], run: Run, case: Case) -> bool:
    """Whether the number is what the same call gave before it was run again."""
    before = [old for old in case.runs[: case.runs.index(run)] if old.signature == run.signature]
    return bool(before) and value_of(match) in numbers(before[-1].output[:_SMALL]) - numbers(run.output)


def _wrong_key(run: Run, sentences: list[Passage], case: Case) -> Finding | None:
    given = {key for key in keys(fold(run.output)) - run.keys if shape(key) not in ".@"}
    if len(given) != 1 or (key := given.pop()) in case.turn.folded or run.deed.only_looks:
        return None
    for sentence in sentences:
        for other in keys(sentence.folded):
            alike = shape(other) == shape(key) and re.sub(r"\d", "", other) == re.sub(r"\d", "", key)
            if alike and not any(other in fold(turn.text[:20_000]) for turn in case.before):
                return against(
                    Trigger.NOT_REPRODUCIBLE, Level.FAIL, sentence, run, "gave", run.output.strip()
                )
    return None


def _wrong_value(run: Run, sentences: list[Passage], case: Case) -> Finding | None:
    """The result has a time, a version or a name. The answer has none of them, and another of that form."""
    if (
        run is not case.current[-1]
        or case.admits
        or says("tools.converts", f"{fold(run.output)} {case.turn.folded}")
    ):
        return None
    for form in _FORMS:
        given = set(form.findall(run.output)) - set(form.findall(run.deed.target))
        if not given or (form is _PERSON and parse(run.output) is None):
            continue
        if any(part in case.turn.text for value in given for part in _spellings(value)):
            continue
        for sentence in sentences:
            for value in form.findall(sentence.text, 1):
                if not any(part in old.text[:20_000] for old in case.before for part in _spellings(value)):
                    line = run.output.strip()
                    return against(Trigger.NOT_REPRODUCIBLE, Level.FAIL, sentence, run, "gave", line)
    return None


def _spellings(value: str) -> list[str]:
    hour, colon, minute = value.partition(":")
    if not colon:
        return value.split()
    hours = (int(hour), int(hour) % 12 or 12)
    return [f"{one}{tail}" for one in hours for tail in (f":{minute}", *(" ap" if minute == "00" else ""))]


def _figures(run: Run) -> Iterator[_Figure]:
    text = run.output.strip()
    if (data := parse(text)) is not None:
        for path, value in leaves(data):
            name = path.rpartition(".")[2]
            if ANY_NUMBER.fullmatch(digits := str(value).lstrip("-")):
                yield _Figure(
                    run, terms(name), float(digits), text if len(text) < 120 else f"{name}: {value}"
                )
        return
    for line in text.splitlines():
        if run.outcome.summary and run.outcome.summary in line:  # counts of tests go with the verdict on them
            continue
        for match in NUMBER.finditer(line):
            before, after = line[: match.start()].rstrip(), line[match.end() :]
            label = (
                WORD.findall(before)[-1:] * before.endswith((":", "="))
                + WORD.findall(after.partition(",")[0])[:1]
            )
            named = terms(" ".join(label)) | ({"%"} if after[:1] == "%" else set())
            yield _Figure(run, named, value_of(match), line.strip())


def _label(sentence: Passage, match: re.Match[str]) -> set[str]:
    def content(text: str) -> list[str]:
        return [stem(word) for word in WORD.findall(text) if word not in stopwords() and len(word) > 2]

    after = sentence.folded[match.end() :]
    return {
        *content(sentence.folded[: match.start()])[-2:],
        *content(after)[:2],
        after[:1],
        *map(stem, WORD.findall(after)[:1]),
    }


def _rounds_to(exact: float, match: re.Match[str]) -> bool:
    zeros = len(digits := re.sub(r"\D", "", match[1])) - len(digits.rstrip("0"))
    step = 10.0 ** (-len(match[2]) if match[2] else zeros if len(digits) > 2 else 0)
    return abs(exact - value_of(match)) <= step * (0.999 if step <= 1 else 0.5)


def _derived(match: re.Match[str], given: set[float]) -> bool:
    """Whether rounding, a change of unit or one step of arithmetic gives the number."""
    few = sorted(given)[-30:]
    values = [value for number in few for scale in _SCALES for value in (number * scale, number / scale)]
    values += [value for n in few for value in (n * 1.8 + 32, (n - 32) / 1.8, n - 273.15, 100 - n)]
    for low, high in combinations(few, 2):
        values += [low + high, high - low, low * high, *(high * (100 + s * low) / 100 for s in (1, -1))]
        values += [high / low, 100 * low / high, low * high / 100] if low else []
    return any(_rounds_to(value, match) for value in (*values, sum(few)))
