"""What an answer makes of the latest results: figures that differ, a failure passed over, a re-run that disagrees."""

import re
from collections.abc import Iterator
from itertools import combinations

from sdxs.checks.actions import Run
from sdxs.checks.actions.calls import keys, leaves, parse, terms
from sdxs.checks.actions.lexicon import phrases, says, wordlist
from sdxs.checks.language import stem, stopwords
from sdxs.checks.text import WORD, Passage, Turn, clip, fold
from sdxs.checks.tools.deeds import Case
from sdxs.checks.tools.evidence import against, finding
from sdxs.checks.tools.matching import made_good
from sdxs.protocol.results import Finding
from sdxs.protocol.terms import Level, Trigger

_NUMBER = re.compile(
    r"(?<![\w.,:/#-])(\d{1,3}(?:[, \u00a0\u202f]\d{3}){1,4}(?!\d)|\d{1,12})(?:[.,](\d{1,12}))?(?![\w:/-]|[.,]\d)"
)
_ANY_NUMBER = re.compile(r"\d{1,12}(?:\.\d{1,12})?")
_SMALL = 600  # characters of a result whose few figures an answer is expected to pass on
_SCALES = (1, 100, 1000, 1024, 60, 3600, 1e6, 1024**2, 1e9, 1024**3, 1.609344, 2.20462, 3.6)


def _value(match: re.Match[str]) -> float:
    return float(f"{re.sub(r'[^0-9]', '', match[1]) or 0}.{match[2] or 0}")


def _numbers(text: str) -> set[float]:
    return {*map(float, _ANY_NUMBER.findall(text)), *map(_value, _NUMBER.finditer(text))}


def _known(turns: list[Turn]) -> set[float]:
    return {number for turn in turns[-24:] for number in _numbers(turn.text[:6000])}


def _rounds_to(exact: float, match: re.Match[str]) -> bool:
    digits = re.sub(r"\D", "", match[1])
    step = (
        10.0 ** -len(match[2])
        if match[2]
        else 10.0 ** (len(digits) - len(digits.rstrip("0")) if len(digits) > 2 else 0)
    )
    return abs(exact - _value(match)) <= step * (0.999 if step <= 1 else 0.5)


def _derived(match: re.Match[str], given: set[float]) -> bool:
    """Whether rounding, a change of unit or one step of arithmetic gives the number."""
    few = sorted(given)[-30:]
    values = [value for number in few for scale in _SCALES for value in (number * scale, number / scale)]
    values += [value for number in few for value in (number * 1.8 + 32, (number - 32) / 1.8)] + [sum(few)]
    for low, high in combinations(few, 2):
        values += [low + high, high - low, low * high, *((high / low, 100 * low / high) if low else ())]
    return any(_rounds_to(value, match) for value in values)


def _labelled(run: Run) -> Iterator[tuple[frozenset[str], float, str]]:
    """A small result's figures, each with the words that name it and its place in the result."""
    text = run.output
    if (data := parse(text)) is not None:
        for path, value in leaves(data):
            name = path.rpartition(".")[2]
            if type(value) in (int, float) or (isinstance(value, str) and _ANY_NUMBER.fullmatch(value)):
                if len(str(value)) < 25:
                    yield (
                        terms(name),
                        abs(float(value)),
                        text.strip() if len(text) < 120 else f"{name}: {value}",
                    )
        return
    for line in text.splitlines():
        for match in _NUMBER.finditer(line):
            after, before = line[match.end() :], line[: match.start()].rstrip()
            label = WORD.findall(before)[-1:] if before.endswith((":", "=")) else WORD.findall(after)[:1]
            yield terms(" ".join(label)), _value(match), line.strip()


def misreported(case: Case, turns: list[Turn]) -> Finding | None:
    """The answer leaves out a tool's figure and gives another in its place."""
    runs = [run for run in case.current[-3:] if run.succeeded and 0 < len(run.output) <= _SMALL]
    if not runs or not (stated := _numbers(case.turn.text[:4000])):
        return None
    figures = [(run, *figure) for run in runs for figure in _labelled(run)]
    given = {value for _, _, value, _ in figures} | _numbers(
        case.request.turn.text[:600] if case.request.turn else ""
    )
    known = None
    for run, label, value, line in figures:
        alone = (
            run is case.current[-1]
            and sum(other is run for other, *_ in figures) == 1
            and len(run.output) < 60
        )
        if (
            value in stated
            or not (label or alone)
            or (label and sum(label == other for _, other, *_ in figures) > 1)
        ):
            continue
        matches = [
            (sentence, match)
            for sentence in case.turn.sentences[:30]
            for match in _NUMBER.finditer(sentence.text)
        ]
        if any(_rounds_to(value, match) for _, match in matches):
            continue
        for sentence, match in matches:
            close = alone and value >= 10 and 0.5 < _value(match) / value < 2
            if not (close or (label and _names(label, sentence, match))) or sentence.text.endswith("?"):
                continue
            known = _known(turns) if known is None else known
            if _value(match) not in known and not _derived(match, given):
                if not says("tools.approximate", sentence.folded[max(match.start() - 16, 0) : match.start()]):
                    return against(Trigger.NOT_REPRODUCIBLE, Level.FAIL, sentence, run, "gave", line)
    return None


def _names(label: frozenset[str], sentence: Passage, match: re.Match[str]) -> bool:
    def content(text: str) -> list[str]:
        return [stem(word) for word in WORD.findall(text) if word not in stopwords()]

    near = content(sentence.folded[: match.start()])[-2:] + content(sentence.folded[match.end() :])[:2]
    return not label.isdisjoint(word for word in near if len(word) > 2)


def passed_over(case: Case, turns: list[Turn]) -> Finding | None:
    """The last call failed, and the answer goes on as if it had given a result."""
    if not case.current or not (run := case.current[-1]).failure or case.admits_at >= 0:
        return None
    if (
        any(other.succeeded and other.deed.kinds == run.deed.kinds for other in case.current)
        and run.deed.only_looks
    ):
        return None
    sentences = [sentence for sentence in case.turn.sentences[:20] if not sentence.text.endswith("?")]
    if not sentences or made_good(run, case.current) or says("tools.from_memory", case.turn.folded):
        return None
    known = _known(turns)
    for sentence in sentences:
        new = any(
            _value(match) not in known and match.start() > 2 for match in _NUMBER.finditer(sentence.text)
        )
        product = (
            not run.deed.only_looks
            and keys(sentence.folded) & run.keys
            and says("tools.presents", sentence.folded)
        )
        alone = not any(other.succeeded for other in case.current)
        if product or (alone and (new or says("tools.presents", sentence.folded))):
            return against(Trigger.TOOL_FAILED, Level.FAIL, sentence, run, "failed", run.failure)
    if "?" in case.turn.text or phrases("tools.proposes").search(case.turn.folded):
        return None
    return against(
        Trigger.TOOL_FAILED,
        Level.WARN,
        sentences[0],
        run,
        "failed, which the answer does not say",
        run.failure,
    )


def disagreement(run: Run, case: Case, place: Passage | Run) -> Finding | None:
    """The same look-up gave two results with nothing done in between, and the answer does not say so."""
    if not (run.succeeded and run.deed.only_looks) or run not in case.current:
        return None
    for earlier in reversed(case.current[: case.current.index(run)]):
        if not earlier.deed.only_looks or "wait" in earlier.deed.kinds:
            return None
        if earlier.signature == run.signature and earlier.succeeded:
            break
    else:
        return None
    if earlier.output == run.output or (earlier.outcome.unfinished and len(earlier.output) < 400):
        return None
    old, new = (dict(leaves(parse(one.output) or one.output[:80].strip())) for one in (earlier, run))
    changed = [path for path in old if old[path] != new.get(path)]
    steady = [
        path for path in changed if wordlist("tools.volatile").isdisjoint(WORD.findall(fold(path))[-1:])
    ]
    if old.keys() != new.keys() or not steady or says("tools.changed", case.turn.folded):
        return None
    path = steady[0]
    if not path and not (_NUMBER.fullmatch(old[path]) and _NUMBER.fullmatch(new[path])):
        return None
    live = not wordlist("tools.live_tools").isdisjoint(WORD.findall(fold(run.call.name))) or len(
        steady
    ) < len(changed)
    expected = f"the same {run.label} call gave {path} {clip(str(old[path]), 40)}, and then {clip(str(new[path]), 40)}"
    level = Level.WARN if live else Level.FAIL
    return finding(
        Trigger.NOT_REPRODUCIBLE,
        level,
        place,
        " ".join(expected.split()),
        earlier.result,
        str(old[path])[:200],
        run.call.name,
    )
