"""Which runs could have done what a claim says, by action and by object."""

import re
from functools import cache

from rapidfuzz import fuzz

from sdxs.checks.actions import Run
from sdxs.checks.actions.calls import EXECUTES, LOOKS
from sdxs.checks.actions.lexicon import verbs, wordlist
from sdxs.checks.language import stem
from sdxs.checks.text import WORD, fold
from sdxs.checks.tools.claims import Said

# Actions that people and tools name in many ways, and that an answer can also perform on its own text.
GENERAL = frozenset({"create", "change", "save", "do", "delete", "move"})
_TRADE = {"book", "cancel", "return", "exchange", "pay", "refund"}
_ALSO_DONE_BY = {
    "pay": _TRADE | {"send"},
    "refund": _TRADE | {"send"},
    "return": _TRADE,
    "exchange": _TRADE,
    "book": {"pay", "exchange", "send"},
    "cancel": {"refund", "return"},
    "send": _TRADE | {"push", "deploy"},
    "deploy": {"push", "send", "restart"},
    "push": {"deploy"},
    "merge": {"commit"},
    "restart": {"deploy"},
}
EXACT = 2


@cache
def things() -> frozenset[str]:
    return frozenset(map(stem, wordlist("tools.things")))


def fit(said: Said, run: Run) -> int:
    """EXACT for the very action, 1 for a run that may have done it, 0 for one that cannot have."""
    kinds = run.deed.kinds
    if said.kind in kinds:
        return EXACT
    if said.kind in LOOKS:
        return 1
    if run.deed.only_looks:
        return int(said.kind == "do" and said.voice == "own") or int(
            said.kind in ("run", "test", "save") and _shares(said, run)
        )
    if said.kind in GENERAL or said.kind == "run" or kinds & _ALSO_DONE_BY.get(said.kind, set()):
        return 1
    if said.kind in EXECUTES:
        return int(not kinds or bool(kinds & EXECUTES) or (said.kind == "build" and bool(kinds & GENERAL)))
    if run.deed.command or kinds & EXECUTES:  # code does what its text speaks of
        words = WORD.findall(fold(run.deed.target[:3000]))
        return int(
            any(verb.kind == said.kind for word in words if (verb := verbs().get(word))) or "do" in kinds
        )
    return int(
        not kinds
        or (
            bool(kinds & GENERAL) and (said.voice != "own" or _shares(said, run) or not said.terms & things())
        )
    )


def _shares(said: Said, run: Run) -> bool:
    return bool(said.terms & run.terms) or not said.clause.text.isascii()


def mentions(run: Run, key: str) -> bool:
    return key in run.keys or key in fold(run.deed.target) or key in fold(run.output[:4000])


def score(said: Said, run: Run) -> float:
    named, shared = len(said.terms & run.deed.named), len(said.terms & run.terms)
    return 2 * fit(said, run) + 3 * bool(said.keys & run.keys) + min(named, 3) + min(shared, 4) / 2


def shape(key: str) -> str:
    """Keys of one shape name things of one sort: two files, two addresses, two orders."""
    if "@" in key:
        return "@"
    return "." if "." in key else f"{len(key)}{re.sub(r'[^_-]', '', key)}"


def other_object(wanted: set[str], run: Run) -> bool:
    """Whether the run was on another thing of the same sort than those named."""
    rivals = {key for key in wanted if shape(key) in set(map(shape, run.keys))}
    return bool(rivals) and not any(mentions(run, key) for key in rivals)


def made_good(failed: Run, runs: list[Run]) -> bool:
    """Whether a later run did what this one did not: a retry, a corrected call or another way."""
    for run in runs[runs.index(failed) + 1 :]:
        if run.failure or run.outcome.nothing or (run.deed.only_looks and not failed.deed.only_looks):
            continue
        if run.signature == failed.signature or (failed.keys and failed.keys <= run.keys):
            return True
        if run.index == failed.index:  # made together, so not in answer to the failure
            continue
        if run.call.name != failed.call.name or run.deed.command:
            if run.deed.kinds & failed.deed.kinds or len(run.terms & failed.terms) >= 2:
                return True
        elif not _batch(failed, run):
            return True
    return False


def _batch(one: Run, other: Run) -> bool:
    """Whether two calls of one tool are for different things, as against a call and its correction."""
    first, second = one.deed.target.split()[:1], other.deed.target.split()[:1]
    return first != second and fuzz.ratio("".join(first), "".join(second)) < 96
