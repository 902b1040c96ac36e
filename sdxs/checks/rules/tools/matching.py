"""Finds the runs that could have done what a claim says, by action and by object."""

import re

from rapidfuzz import fuzz

from sdxs.checks.analysis.calls.effects import EXECUTES, LOOKS
from sdxs.checks.analysis.claims import ActionClaim
from sdxs.checks.analysis.text import Passage, fold
from sdxs.checks.analysis.verbs import kinds_in
from sdxs.checks.state.runs import Run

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


def fit(claim: ActionClaim, run: Run) -> int:
    """EXACT for the very action, 1 for a run that may have done it, 0 for one that cannot have."""
    return EXACT if claim.kind in run.effect.kinds else int(_may_have(claim, run))


def _may_have(claim: ActionClaim, run: Run) -> bool:
    kind, kinds = claim.kind, run.effect.kinds
    if kind in LOOKS or not kinds or "do" in kinds or kinds & _ALSO_DONE_BY.get(kind, set()):
        return True
    if run.effect.only_looks:  # "I ran a search", "I downloaded the page"
        return (kind == "do" and claim.voice == "own") or (kind in ("run", "save") and _shares(claim, run))
    if kind in EXECUTES:
        return bool(kinds & EXECUTES) or (kind != "test" and (kind == "build" or not run.effect.files))
    if kind in GENERAL:
        return not (kind in ("create", "save") and kinds <= _UNDOES)
    if (
        run.effect.command or kinds & EXECUTES
    ):  # a script may do anything, but these have commands of their own
        return kind in kinds_in(Passage(run.effect.target[:3000])) or (
            "run" in kinds and kind not in _OWN_COMMAND
        )
    if kind == "send" and run.effect.named & claim.clause.lexicon.stems("tools.drafts"):
        return False
    return bool(kinds & GENERAL) and not (run.effect.files and claim.voice == "own")


def _shares(claim: ActionClaim, run: Run) -> bool:
    return bool((claim.clause.terms - {claim.root}) & run.terms)


def score(claim: ActionClaim, run: Run) -> float:
    named, shared = len(claim.clause.terms & run.effect.named), len(claim.clause.terms & run.terms)
    return 2 * fit(claim, run) + 3 * bool(claim.keys & run.keys) + min(named, 3) + min(shared, 4) / 2


def candidates(claim: ActionClaim, runs: list[Run], others: list[ActionClaim]) -> list[Run]:
    """The runs that may back a claim. `others` are the rest of the answer's claims."""
    able = [run for run in runs if fit(claim, run)]
    if claim.kind in LOOKS:
        return [run for run in able if _may_have_seen(claim, run)]
    return [
        run
        for run in able
        if run.effect.command or not (_other_object(claim, run) or _spoken_for(claim, run, others))
    ]


def _may_have_seen(claim: ActionClaim, run: Run) -> bool:
    if claim.clause.has("tools.remote") and run.effect.files and not run.effect.command:
        return False  # an editor opens no site
    files = [key for key in claim.keys if _shape(key) == "."]
    stems = claim.clause.lexicon.stems
    if files and claim.root in stems("tools.reads") and run.effect.named & stems("tools.listers"):
        return any(key in run.keys for key in files)  # a listing shows a file's name, not its text
    return True


def _other_object(claim: ActionClaim, run: Run) -> bool:
    """Whether the run was on another thing of the same sort than those named."""
    if not claim.objects or not run.effect.kinds:
        return False
    shapes = set(map(_shape, run.keys))
    rivals = {key for key in claim.objects if _shape(key) in shapes}
    return bool(rivals) and not any(_mentions(run, key) for key in rivals)


def _spoken_for(claim: ActionClaim, run: Run, others: list[ActionClaim]) -> bool:
    """One call does one thing: "I booked the room and emailed the team" takes two."""
    if claim.voice != "own" or run.effect.files or len(run.effect.kinds) != 1 or run.effect.kinds & EXECUTES:
        return False
    if claim.kind in _TRADE - {"book", "cancel"} or claim.kind == "do" or _shares(claim, run):
        return False
    if claim.kind in GENERAL and not (claim.clause.names("tools.things") and claim.clause.text.isascii()):
        return False
    told = claim.clause.with_text(run.output[:600])
    if claim.clause.terms & told.terms or claim.kind in kinds_in(told) - run.effect.kinds:
        return False
    own = score(claim, run)
    return any(fit(other, run) == EXACT and score(other, run) > own + 1 for other in others)


def _mentions(run: Run, key: str) -> bool:
    return key in run.keys or key in fold(run.effect.target) or key in fold(run.output[:4000])


def _shape(key: str) -> str:
    """Keys of one shape name things of one sort: two files, two addresses, two orders."""
    if "@" in key:
        return "@"
    return "." if "." in key else f"{len(key)}{re.sub(r'[^_-]', '', key)}"


def later_succeeded(failed: Run, runs: list[Run]) -> bool:
    """Whether a later run did what this one did not: a retry, a corrected call or another way."""
    for run in runs[runs.index(failed) + 1 :]:
        if run.failure or run.outcome.nothing or (run.effect.only_looks and not failed.effect.only_looks):
            continue
        if run.signature == failed.signature or (failed.keys and failed.keys <= run.keys):
            return True
        if run.index == failed.index:  # made together, so not in answer to the failure
            continue
        if run.call.name == failed.call.name and not run.effect.command:
            if fuzz.ratio(run.subject, failed.subject) > 95:
                return True
        elif (run.effect.kinds & failed.effect.kinds) - LOOKS or _same_matter(run, failed):
            return True
    return False


def _same_matter(run: Run, failed: Run) -> bool:
    if run.effect.command and failed.effect.command and failed.effect.kinds & _OWN_COMMAND:
        return False
    return len(run.terms & failed.terms) >= 2
