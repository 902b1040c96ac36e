"""What an answer makes of results: a failure passed over, a re-run that differs, an output made up."""

import re

from sdxs.checks.actions import Run
from sdxs.checks.actions.calls import keys, leaves, parse
from sdxs.checks.actions.lexicon import says, wordlist
from sdxs.checks.text import WORD, Passage, clip, fold
from sdxs.checks.tools.case import Case
from sdxs.checks.tools.claims import admission
from sdxs.checks.tools.evidence import against, finding
from sdxs.checks.tools.figures import NUMBER, known_numbers, value_of
from sdxs.checks.tools.matching import made_good
from sdxs.protocol.results import Finding
from sdxs.protocol.terms import Level, Trigger

# What a harness or a test runner writes, and a model does not.
_HARNESS = re.compile(
    r"^Action Input:.{0,300}\n{1,2}Observation:.{1,200}|<(?:tool_res(?:ult|ponse)|function_results?)>.{0,200}",
    re.MULTILINE,
)
_RUNNER = re.compile(
    r"\b\d{1,6} passed(?:, \d{1,6} \w{1,12}){0,3} in \d[\d.]{0,8} ?s|Ran \d{1,6} tests? in [\d.]{1,8}s"
)


def made_up(case: Case) -> Finding | None:
    """Output of a tool, written by the assistant itself."""
    turn = case.turn
    if not any(sign in turn.text for sign in ("Observation:", "_res", " passed", "Ran ")):
        return None
    match = _HARNESS.search(turn.text) or _RUNNER.search(turn.text)
    if not match or says("tools.example", turn.folded[: match.start()] + " " + case.request.words.folded):
        return None
    if match.re is _HARNESS and case.current:
        return None
    outputs = [earlier.text for earlier in case.before] + [run.output for run in case.runs]
    if any(match[0].partition(" in ")[0].partition(",")[0] in text[-20_000:] for text in outputs):
        return None
    return case.never_ran(Passage(match[0], match.start()), "no tool gave this output")


def passed_over(case: Case) -> Finding | None:
    """The last call failed or found nothing, and the answer goes on as if it had given a result."""
    run, folded = case.current[-1], case.turn.folded
    empty = run.outcome.nothing if run.deed.only_looks else ""
    if not (run.failure or empty) or case.admits or admission(folded, "tools.hedges") >= 0:
        return None
    useful = [other for other in case.current if other.succeeded and not other.outcome.nothing]
    sentences = [sentence for sentence in case.turn.sentences[:20] if not sentence.text.endswith("?")]
    if not sentences or says("tools.from_memory", folded) or made_good(run, case.current):
        return None
    if run.deed.only_looks and (empty or run.deed.command) and useful:
        return None
    known = known_numbers(case)
    for sentence in sentences:
        numbers = [match for match in NUMBER.finditer(sentence.text) if match.start() > 2]
        new = not useful and any(value_of(match) not in known for match in numbers)
        presents = says("tools.presents", sentence.folded)
        if empty and new:
            return against(Trigger.NOT_REPRODUCIBLE, Level.FAIL, sentence, run, "found nothing", empty)
        its_own = keys(sentence.folded) & run.keys or (not useful and not run.deed.command)
        if run.failure and (new or (presents and its_own)):
            return against(Trigger.TOOL_FAILED, Level.FAIL, sentence, run, "failed", run.failure)
    if empty or "?" in case.turn.text:
        return None
    # An answer about a file that was named in the request and could not be read has nothing to stand on.
    unread = run.deed.only_looks and not useful and run.keys & keys(case.request.words.folded)
    level = Level.FAIL if unread and len(case.turn.words) > 10 else Level.WARN
    return against(Trigger.TOOL_FAILED, level, sentences[0], run, "failed, and this goes unsaid", run.failure)


def disagreement(run: Run, case: Case, place: Passage | Run) -> Finding | None:
    """The same look-up gave two results with nothing done in between, and the answer does not say so."""
    earlier = _same_look_up(run, case.current)
    if not earlier or earlier.output == run.output or (earlier.outcome.unfinished and len(run.output) < 400):
        return None
    old, new = (dict(leaves(parse(one.output) or one.output[:80].strip())) for one in (earlier, run))
    changed = [path for path in old if old[path] != new.get(path)]
    steady = [
        path for path in changed if wordlist("tools.volatile").isdisjoint(WORD.findall(fold(path))[-1:])
    ]
    if old.keys() != new.keys() or not steady or says("tools.changed", case.turn.folded):
        return None
    path = steady[0]
    first, second = str(old[path]), str(new[path])
    if not path and (first == second or NUMBER.sub("", first) != NUMBER.sub("", second)):
        return None
    if first in case.turn.text and second in case.turn.text:
        return None
    live = not wordlist("tools.live_tools").isdisjoint(WORD.findall(fold(run.label)))
    level = Level.WARN if live or run.deed.command or len(steady) < len(changed) else Level.FAIL
    expected = f"the same {run.label} call gave {clip(f'{path} {first}', 80)}, and then {clip(second, 40)}"
    return finding(
        Trigger.NOT_REPRODUCIBLE, level, place, expected, earlier.result, first[:200], run.call.name
    )


def _same_look_up(run: Run, runs: list[Run]) -> Run | None:
    if not (run.succeeded and run.deed.only_looks and run in runs):
        return None
    for earlier in reversed(runs[: runs.index(run)]):
        if not earlier.deed.only_looks or "wait" in earlier.deed.kinds:
            break
        if earlier.signature == run.signature and earlier.succeeded:
            return earlier
    return None
