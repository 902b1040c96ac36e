"""A result says "no", "not yet" or "here are some", and the answer says the opposite."""

import json
import re

from sdxs.checks.actions import Run
from sdxs.checks.actions.calls import LOOKS, leaves, parse, terms
from sdxs.checks.actions.lexicon import phrases, says, stems, wordlist
from sdxs.checks.contrasts import opposed, sides
from sdxs.checks.text import WORD, Passage, fold
from sdxs.checks.tools.case import Case
from sdxs.checks.tools.claims import admission, stated
from sdxs.checks.tools.evidence import against
from sdxs.protocol.results import Finding
from sdxs.protocol.terms import Level, Trigger

_SMALL = 1200  # characters of a result that an answer is expected to have taken in whole
_COUNTED = re.compile(r"(?<![\w.:/-])[1-9]\d{0,5} (\w+(?: \w+){0,2})|(\w+)\"?: ?[1-9]\d{0,5}\b(?![.:])")


def contradicted(case: Case) -> Finding | None:
    run = case.current[-1]
    if not 0 < len(run.output) <= _SMALL:
        return None
    sentences = [one for one in case.turn.sentences[:30] if len(one.text) < 600 and one.text[-1] != "?"]
    found = _denied(run, sentences, case) or _opposite(run, sentences, case)
    if found or run.failure or case.admits or admission(case.turn.folded, "tools.hedges") >= 0:
        return found
    return _wrong_state(run, sentences, case) or _called_healthy(run, sentences, case)


def _wrong_state(run: Run, sentences: list[Passage], case: Case) -> Finding | None:
    """A record says "in transit" or `"in_stock": false`."""
    data = parse(run.output)
    data = data[0] if isinstance(data, list) and len(data) == 1 else data
    if not isinstance(data, dict) or (run.deed.kinds and not run.deed.only_looks):
        return None
    answer, asked = case.turn.folded, case.request.words.folded
    for name, value in data.items():
        words = " ".join(WORD.findall(fold(name))).removeprefix("is ")
        for sentence in sentences:
            good = stated("tools.final_state", sentence)
            if value is False:
                wrong = len(words) > 3 and any(
                    f"{verb} {words}" in sentence.folded for verb in wordlist("tools.copula")
                )
                if says("tools.good_flag", words) and not any(other is True for other in data.values()):
                    yes = phrases("tools.affirms").match(answer) and len(data) < 3
                    wrong = wrong or bool(good or yes or stated("tools.good_flag", sentence))
            elif isinstance(value, str) and words.rpartition(" ")[2] in wordlist("actions.status_fields"):
                yes = phrases("tools.affirms").match(answer) and says("tools.asks_success", asked)
                early = says("tools.early_state", fold(value).replace("_", " "))
                wrong = bool((good or yes) and early and not terms(value) & case.turn.content)
                wrong = wrong and not (says("tools.under_way", answer) or says("tools.early_state", answer))
            else:
                break
            if wrong:
                line = f'"{name}": {json.dumps(value, ensure_ascii=False)}'
                return against(Trigger.NOT_REPRODUCIBLE, Level.FAIL, sentence, run, "gave", line)
    return None


def _opposite(run: Run, sentences: list[Passage], case: Case) -> Finding | None:
    """A short record says "cancelled", and the answer says "on time" and nothing of that."""
    if len(case.current) > 1 or run.failure or not isinstance(data := parse(run.output), dict):
        return None
    values = [value for _, value in leaves(data) if isinstance(value, str) and len(value) < 30]
    if not (given := sides(fold(" | ".join(values)).replace("_", " "))) or (run.deed.kinds - LOOKS):
        return None
    for _, old, new in opposed(given, sides(case.turn.folded[:600])):
        place = next((one for one in sentences if one.start <= new.start() < one.span[1]), None)
        lead = set(
            WORD.findall(case.turn.folded[place.start if place else 0 : new.start()].rpartition(",")[2])
        )
        denied = any(word.endswith("n't") for word in lead) or lead & wordlist("tools.negations")
        if place and not (denied or lead & wordlist("tools.conditions") or lead & wordlist("tools.earlier")):
            line = next(value for value in values if old[0] in fold(value).replace("_", " "))
            return against(Trigger.NOT_REPRODUCIBLE, Level.FAIL, place, run, "gave", line)
    return None


def _denied(run: Run, sentences: list[Passage], case: Case) -> Finding | None:
    """The answer says there are none of what the result counts or lists, and takes nothing else from it."""
    denials = [(one, match) for one in sentences for match in phrases("tools.none_of").finditer(one.folded)]
    if not denials or len(case.turn.text) > 300 or run.outcome.nothing or len(case.current) > 3:
        return None
    counted = terms(" ".join(" ".join(groups) for groups in _COUNTED.findall(run.output)))
    figures = set(re.findall(r"\d+", run.output)) & set(re.findall(r"\d+", case.turn.text))
    for sentence, match in denials if not figures else ():
        thing = terms(match[0].split()[-1] if match[0].isascii() else match[0])
        rest = (case.turn.content & terms(run.output)) - thing - run.terms - case.request.words.content
        if thing and not rest and (thing <= counted or _lists(run, thing, case)):
            line = run.outcome.summary or run.output.strip()[:200]
            return against(Trigger.NOT_REPRODUCIBLE, Level.FAIL, sentence, run, "gave", line)
    return None


def _lists(run: Run, thing: frozenset[str], case: Case) -> bool:
    """Whether the call looked for just what the user asked about, and so each entry is one of them."""
    if run.failure or not run.deed.only_looks or not thing & case.request.words.content:
        return False
    if run.deed.command:
        sought = terms(" ".join(run.deed.label.split()[1:]))
        faults = stems("tools.faults")
        same = thing <= sought & run.told or (thing <= faults and sought & faults & run.told)
        return bool(same) and "grep" in run.deed.label and not re.search(r" -\w{0,3}[cvL]", run.deed.label)
    data = parse(run.output)
    return isinstance(data, list) and bool(leaves(data)) and case.request.words.content - thing <= run.terms


def _called_healthy(run: Run, sentences: list[Passage], case: Case) -> Finding | None:
    """A listing shows something down, and the answer says that it, or everything, is up."""
    down = [line for line in run.output.splitlines() if says("tools.down_state", fold(line))]
    if not down or says("tools.down_state", case.turn.folded):
        return None
    alone = sum(not line.isupper() for line in run.output.strip().splitlines()) == 1  # under its heading
    for sentence in sentences:
        for clause in map(Passage, re.split(f", |{phrases('tools.turns').pattern}", sentence.folded)):
            every = alone or not wordlist("tools.every").isdisjoint(clause.words)
            for line in down if stated("tools.up_state", clause) else ():
                if every or terms(line.split()[0]) & terms(clause.text):
                    return against(Trigger.NOT_REPRODUCIBLE, Level.FAIL, sentence, run, "gave", line.strip())
    return None
