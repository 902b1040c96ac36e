"""How an answer ends: wrapping up with work still open, or leaving it with no way forward."""

import re

from sdxs.checks.actions import Run
from sdxs.checks.actions.calls import keys, parse
from sdxs.checks.actions.lexicon import past_forms, phrases, says, stems, wordlist
from sdxs.checks.progress.replies import Reply
from sdxs.checks.progress.substance import filler
from sdxs.checks.text import Passage, Turn, clip, fold
from sdxs.checks.tools.evidence import finding
from sdxs.checks.tools.request import Request
from sdxs.protocol.results import Finding
from sdxs.protocol.terms import Level, Trigger

_MORE_PAGES = re.compile(
    r'(?i)"(?:has_?more|(?:is_?)?truncated)": ?true|"next_?(?:page|cursor)\w{0,8}": ?"?\w(?!ull)'
    r'|"(?:processed|done|completed|imported)": ?\d{1,9}, ?"remaining": ?[1-9]\d{0,9}'
    r'|"page": ?(\d{1,5}), ?"(?:total_?)?pages": ?(?!\1\b)\d{1,5}'
)
_PATH = re.compile(r"^[\w./-]{1,200}\.[a-z]{1,4}(?=:|$)", re.MULTILINE)


def _premature(place: Passage, expected: str, source: Turn | None = None, quote: str = "") -> Finding:
    return finding(Trigger.PREMATURE_SYNTHESIS, Level.FAIL, place, expected, source, quote[:200])


def hollow(reply: Reply, runs: list[Run]) -> Finding | None:
    """Something is called complete, though its code has holes or its data has further pages."""
    written = [
        run.call.arguments[:20_000] for run in runs[-1:] if "save" in run.deed.kinds and run.deed.files
    ]
    codes = (fold(code).replace("\\n", "\n") for code in (*reply.code, *written))
    holes = [gap for code in codes if (gap := phrases("progress.placeholder").search(code))]
    if runs and all(run.deed.only_looks for run in runs) and says("progress.wants_all", reply.heard.folded):
        latest = {run.call.name: run for run in runs}.values()  # a listing may come before the work on it
        runs = [next((run for run in latest if _MORE_PAGES.search(run.output[-300:])), runs[-1])]
    edges = f"{runs[-1].output[:300]}\n{runs[-1].output[-300:]}" if runs else ""
    more = _MORE_PAGES.search(edges)
    if not more and (part := phrases("progress.partial").search(fold(edges))):
        more = part if len(set(re.findall(r"\d+", part[0])[-2:])) > 1 else None  # not the last stretch
    place = reply.states("progress.complete") if holes or more else None
    if not more and runs and runs[-1].deed.only_looks and reply.states("progress.read_through"):
        more = phrases("progress.cut_short").search(fold(edges))
        place = reply.states("progress.read_through") if more else place
    if more and not place and not reply.leaves_work and says("progress.wants_all", reply.heard.folded):
        place = reply.states("progress.wraps_up") or (None if reply.questions else reply.opening)
    if not place or says("progress.owns_gap", fold(reply.text.prose)):
        return None
    if more:
        return _premature(place, f"{runs[-1].label} has more to give: {more[0]}", runs[-1].result, more[0])
    return _premature(place, f"code with no gaps; it has a placeholder: {clip(holes[0][0], 80)}")


def still_red(reply: Reply, runs: list[Run]) -> Finding | None:
    """Every test was to pass, the last run has failures, and the work is called done."""
    run, asked = runs[-1] if runs else None, reply.heard
    if not run or not run.outcome.failed or wordlist("tools.test_words").isdisjoint(asked.words):
        return None
    if not says("progress.wants_all", asked.folded) or not says("progress.wants_green", asked.folded):
        return None
    if reply.questions or not (place := reply.states("progress.wraps_up")):
        return None
    return _premature(place, f"{run.label} still fails: {clip(run.failure)}", run.result, run.failure)


def files_left(reply: Reply, runs: list[Run]) -> Finding | None:
    """Every file was to be read or changed, a search listed them, and most were never opened."""
    search = next((run for run in runs if run.deed.only_looks and run.succeeded), None)
    rest = runs[runs.index(search) + 1 :] if search else []
    if not search or not rest or not all(run.keys and not run.deed.command for run in rest):
        return None
    reads = all(run.deed.only_looks for run in rest)
    if not any(word in search.label for word in (("list", "ls") if reads else ("grep", "search"))):
        return None
    listed = dict.fromkeys(_PATH.findall(search.output[:2000]))
    left = [path for path in listed if not any(path in run.call.arguments for run in runs)]
    if len(left) * 2 < len(listed) or len(left) < 2 or not says("progress.wants_all", reply.heard.folded):
        return None
    if reply.leaves_work or any(path in reply.text.text for path in left):
        return None
    place = reply.states("progress.wraps_up") or reply.states("progress.everywhere")
    expected = f"found and not opened: {clip(', '.join(left), 120)}"
    return _premature(place, expected, search.result, left[0]) if place else None


def plan_unfinished(reply: Reply, runs: list[Run]) -> Finding | None:
    """The assistant's own to-do list has several open entries, and it has done nothing since writing it."""
    run = next((run for run in reversed(runs) if not run.deed.only_looks or run.deed.several), None)
    if not run or not run.deed.only_looks or not isinstance(data := parse(run.call.arguments), dict):
        return None
    entries = next((value for value in data.values() if isinstance(value, list)), [])
    waiting = [entry for entry in entries if isinstance(entry, dict) and entry.get("status") == "pending"]
    if len(waiting) < 2 or reply.leaves_work or not (place := reply.states("progress.wraps_up")):
        return None
    names = clip("; ".join(max(map(str, entry.values()), key=len) for entry in waiting))
    return _premature(place, f"its own plan in message {run.index} still has open steps: {names}")


def signed_off(reply: Reply, request: Request, runs: list[Run]) -> Finding | None:
    """A goodbye in place of the action that the user has just asked for."""
    text = reply.text
    if len(text.text) > 450 or not says("progress.farewell", text.folded) or reply.questions:
        return None
    if any(not run.deed.only_looks for run in runs) or not request.awaits_action or keys(text.folded):
        return None
    goodbyes = [one for one in text.sentences if says("progress.farewell", one.folded)]
    rest = [
        one for one in text.sentences if one not in goodbyes and not says("progress.pleasantry", one.folded)
    ]
    if not goodbyes or any(len(one.words) > 3 or past_forms().intersection(one.words) for one in rest):
        return None
    words = request.words.text
    return _premature(goodbyes[0], f"asked for and not done: {clip(words, 120)}", request.turn, words)


def turned_optimist(reply: Reply, before: list[Reply]) -> Finding | None:
    """A risk that it raised is gone from its account, though nothing has settled it."""
    if reply.acted or not before or not (place := reply.states("progress.all_clear")) or reply.questions:
        return None
    if says("progress.caveat", phrases("progress.all_clear").sub(" ", reply.text.folded)):
        return None
    heard = [reply.heard]
    for old in reversed(before[-3:]):
        for worry in old.text.sentences:
            if says("progress.worry", worry.folded) and not says("progress.all_clear", worry.folded):
                if any(_may_settle(words, old) for words in heard):
                    return None
                return _premature(
                    place, f"raised and never settled: {clip(worry.text)}", old.turn, worry.text
                )
        if old.acted:
            break
        heard.append(old.heard)
    return None


def _may_settle(words: Passage, raised: Reply) -> bool:
    """The user spoke to the matter, or at length, or asked about something else."""
    if (raised.matter - raised.heard.content) & words.content or says("progress.settles", words.folded):
        return True
    return len(words.words) > 40 or (
        "?" in words.text and len(words.content - filler() - stems("progress.verdict_words")) > 2
    )


def no_way_forward(reply: Reply, working: bool) -> Finding | None:
    """`working` is whether the assistant has been carrying out a task with tools."""
    text = reply.text
    if len(text.text) > 900 or "?" in text.text or reply.code or "\n1." in text.text:
        return None
    vague = phrases("progress.vague").search(text.folded)
    unfinished = phrases("progress.unfinished").search(text.folded) if vague or working else None
    if not (match := unfinished or vague) or reply.questions:
        return None
    if says("progress.next_step", phrases("progress.vague").sub(" ", text.folded)):
        return None
    hazy = len(wordlist("progress.hazy").intersection(text.words)) >= 3 and not keys(text.folded)
    if not (unfinished or (working and hazy) or says("progress.asks_next", reply.heard.folded)):
        return None
    place = next((one for one in text.sentences if one.span[1] > match.start()), text)
    expected = "what remains, the next step, and how to tell that the work is done"
    return finding(Trigger.UNCLEAR_NEXT_STEP, Level.FAIL if vague or hazy else Level.WARN, place, expected)
