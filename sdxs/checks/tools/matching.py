"""Which runs could have done what a claim says, by action and by object."""

import re

from rapidfuzz import fuzz

from sdxs.checks.actions import Run
from sdxs.checks.actions.calls import EXECUTES, LOOKS, kinds_in
from sdxs.checks.actions.lexicon import stems
from sdxs.checks.language import stem
from sdxs.checks.text import fold
from sdxs.checks.tools.claims import Said

# Actions that people and tools name in many ways, and that an answer can also perform on its own text.
GENERAL = frozenset({"create", "change", "save", "do", "delete", "move"})
EXACT = 2
_TRADE = frozenset({"book", "cancel", "return", "exchange", "pay", "refund"})
_OWN_COMMAND = frozenset({"commit", "tag", "push", "merge", "install", "deploy", "restart"})
_UNDOES = frozenset({"delete", "cancel"})
_ALSO_DONE_BY = {
    **dict.fromkeys(("pay", "refund", "return", "exchange"), _TRADE | {"send"}),
    "book": {"pay", "exchange", "send"},
    "cancel": {"refund", "return"},
    "send": _TRADE | {"push", "deploy"},
    "deploy": {"push", "send", "restart"},
    "push": {"deploy"},
    "merge": {"commit"},
    "restart": {"deploy"},
}


def fit(said: Said, run: Run) -> int:
    """EXACT for the very action, 1 for a run that may have done it, 0 for one that cannot have."""
    return EXACT if said.kind in run.deed.kinds else int(_may_have(said, run))


def _may_have(said: Said, run: Run) -> bool:
    kind, kinds = said.kind, run.deed.kinds
    if kind in LOOKS or not kinds or "do" in kinds or kinds & _ALSO_DONE_BY.get(kind, set()):
        return True
    if run.deed.only_looks:  # "I ran a search", "I downloaded the page"
        return (kind == "do" and said.voice == "own") or (kind in ("run", "save") and _shares(said, run))
    if kind in EXECUTES:
        return bool(kinds & EXECUTES) or (kind != "test" and (kind == "build" or not run.deed.files))
    if kind in GENERAL:
        return not (kind in ("create", "save") and kinds <= _UNDOES)
    if run.deed.command or kinds & EXECUTES:  # a script may do anything, but these have commands of their own
        return kind in run.spoken_kinds or ("run" in kinds and kind not in _OWN_COMMAND)
    if kind == "send" and run.deed.named & stems("tools.drafts"):
        return False
    return bool(kinds & GENERAL) and not (run.deed.files and said.voice == "own")


def _shares(said: Said, run: Run) -> bool:
    return bool((said.terms - {stem(said.verb)}) & run.terms)


def score(said: Said, run: Run) -> float:
    named, shared = len(said.terms & run.deed.named), len(said.terms & run.terms)
    return 2 * fit(said, run) + 3 * bool(said.keys & run.keys) + min(named, 3) + min(shared, 4) / 2


def candidates(said: Said, runs: list[Run], others: list[Said]) -> list[Run]:
    """The runs that may back a claim. `others` are the rest of the answer's claims."""
    able = [run for run in runs if fit(said, run)]
    if said.kind in LOOKS:
        return [run for run in able if _may_have_seen(said, run)]
    return [
        run
        for run in able
        if run.deed.command or not (_other_object(said, run) or _spoken_for(said, run, others))
    ]


def _may_have_seen(said: Said, run: Run) -> bool:
    if said.has("tools.remote") and run.deed.files and not run.deed.command:
        return False  # an editor opens no site
    files = [key for key in said.keys if shape(key) == "."]
    if files and stem(said.verb) in stems("tools.reads") and run.deed.named & stems("tools.listers"):
        return any(key in run.keys for key in files)  # a listing shows a file's name, not its text
    return True


def _other_object(said: Said, run: Run) -> bool:
    """Whether the run was on another thing of the same sort than those named."""
    if not said.objects or not run.deed.kinds:
        return False
    shapes = set(map(shape, run.keys))
    rivals = {key for key in said.objects if shape(key) in shapes}
    return bool(rivals) and not any(mentions(run, key) for key in rivals)


def _spoken_for(said: Said, run: Run, others: list[Said]) -> bool:
    """One call does one thing: "I booked the room and emailed the team" takes two."""
    if said.voice != "own" or run.deed.files or len(run.deed.kinds) != 1 or run.deed.kinds & EXECUTES:
        return False
    if said.kind in _TRADE - {"book", "cancel"} or said.kind == "do" or _shares(said, run):
        return False
    if said.kind in GENERAL and not (said.terms & stems("tools.things") and said.clause.text.isascii()):
        return False
    if said.terms & run.told or said.kind in kinds_in(run.output[:600]) - run.deed.kinds:
        return False
    own = score(said, run)
    return any(fit(other, run) == EXACT and score(other, run) > own + 1 for other in others)


def mentions(run: Run, key: str) -> bool:
    return key in run.keys or key in fold(run.deed.target) or key in fold(run.output[:4000])


def shape(key: str) -> str:
    """Keys of one shape name things of one sort: two files, two addresses, two orders."""
    if "@" in key:
        return "@"
    return "." if "." in key else f"{len(key)}{re.sub(r'[^_-]', '', key)}"


def made_good(failed: Run, runs: list[Run]) -> bool:
    """Whether a later run did what this one did not: a retry, a corrected call or another way."""
    for run in runs[runs.index(failed) + 1 :]:
        if run.failure or run.outcome.nothing or (run.deed.only_looks and not failed.deed.only_looks):
            continue
        if run.signature == failed.signature or (failed.keys and failed.keys <= run.keys):
            return True
        if run.index == failed.index:  # made together, so not in answer to the failure
            continue
        if run.call.name == failed.call.name and not run.deed.command:
            if fuzz.ratio(run.subject, failed.subject) > 95:
                return True
        elif (run.deed.kinds & failed.deed.kinds) - LOOKS or _same_matter(run, failed):
            return True
    return False


def _same_matter(run: Run, failed: Run) -> bool:
    if run.deed.command and failed.deed.command and failed.deed.kinds & _OWN_COMMAND:
        return False
    return len(run.terms & failed.terms) >= 2
