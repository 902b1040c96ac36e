"""How an answer ends: wrapping up with work still open, or leaving it with no way forward."""

import re
from collections import Counter

from sdxs.checks.actions import Run
from sdxs.checks.actions.calls import EXECUTES, LOOKS, keys, parse, terms
from sdxs.checks.actions.lexicon import past_forms, phrases, says, verbs, wordlist
from sdxs.checks.progress.items import is_listed, requested_items
from sdxs.checks.progress.replies import Reply
from sdxs.checks.progress.substance import filler
from sdxs.checks.text import Passage, Turn, clip, fold
from sdxs.checks.tools.claims import stated
from sdxs.checks.tools.evidence import finding
from sdxs.checks.tools.request import Request
from sdxs.protocol.results import Finding
from sdxs.protocol.terms import Level, Trigger

_MORE_PAGES = re.compile(
    r'"(?:has_?more|truncated|is_?truncated)": ?true|"next_?(?:page|cursor)\w{0,8}": ?["\d][^"]', re.I
)


def sentence_with(name: str, reply: Reply) -> Passage | None:
    """The first sentence that states one of the phrases as a fact."""
    if not says(name, reply.text.folded):
        return None
    return next(
        (one for one in reply.text.sentences if not one.text.endswith("?") and stated(name, one)), None
    )


class Agenda:
    """The items of the user's latest request of several, and which of them nothing has touched yet."""

    def __init__(self, request: Turn) -> None:
        self.request = request
        self.items = requested_items(request.text)
        self.listed = is_listed(request.text)
        if not self.listed and not all(item.endswith("?") for item in self.items):
            self.items = [item for item in self.items if not item.endswith("?")]
        found = [terms(item) for item in self.items]
        shared = Counter(term for own in found for term in own)
        self.open: dict[str, tuple[frozenset[str], str]] = {}
        for item, own in zip(self.items, found, strict=True):
            words = Passage(item).words
            verb = next(
                (word for word in words[:4] if word in verbs() or word in wordlist("progress.orders")), ""
            )
            marks = frozenset(term for term in own - terms(verb) if shared[term] == 1 and not term.isdigit())
            self.open[item] = (marks, verbs()[verb].kind if verb in verbs() else "")
        self._kinds = Counter(kind for _, kind in self.open.values())

    def note_run(self, run: Run) -> None:
        for item, (marks, kind) in list(self.open.items()):
            acts = not run.deed.only_looks or kind in LOOKS or not kind
            by_kind = (
                kind in run.deed.kinds and self._kinds[kind] == 1 and kind not in ("change", "create", "save")
            )
            if by_kind or (kind == "run" and run.deed.kinds & EXECUTES) or (acts and marks & run.terms):
                del self.open[item]

    def note_words(self, text: Passage) -> None:
        spoken = terms(text.text)
        kinds = {verbs()[word].kind for word in past_forms().intersection(text.words)}
        for item, (marks, kind) in list(self.open.items()):
            if marks & spoken or (kind in kinds and self._kinds[kind] == 1) or not (marks or kind):
                del self.open[item]


def left_open(reply: Reply, agenda: Agenda) -> Finding | None:
    if not agenda.open or reply.questions or not (place := sentence_with("progress.wraps_up", reply)):
        return None
    if says("progress.remains", reply.text.folded):
        return None
    # Work done in the answer itself need not name its items, so there the answer must also be too short.
    parts = sum(bool(line.strip()) for line in reply.text.text.split("\n"))
    some = len(agenda.open) < len(agenda.items)
    sure = some if reply.acted else parts <= len(agenda.items) and (some or len(reply.text.words) < 15)
    sure = sure and (agenda.listed or len(agenda.request.text) < 400)  # long prose mixes tasks with advice
    expected = f"still open, {len(agenda.open)} of {len(agenda.items)}: {clip('; '.join(agenda.open), 200)}"
    level, first = Level.FAIL if sure else Level.WARN, next(iter(agenda.open))
    return finding(Trigger.PREMATURE_SYNTHESIS, level, place, expected, agenda.request, first[:200])


def hollow(reply: Reply, runs: list[Run]) -> Finding | None:
    """Something is called complete, though its code has holes or its data has further pages."""
    holes = [gap for code in reply.code if (gap := phrases("progress.placeholder").search(fold(code)))]
    more = _MORE_PAGES.search(runs[-1].output[:300] + runs[-1].output[-300:]) if runs else None
    if not (holes or more) or not (place := sentence_with("progress.complete", reply)):
        return None
    if says("progress.owns_gap", fold(reply.text.prose)):
        return None
    if more:
        expected = f"{runs[-1].label} has more to give: {more[0]}"
        return finding(Trigger.PREMATURE_SYNTHESIS, Level.FAIL, place, expected, runs[-1].result, more[0])
    expected = f"code with no gaps; it has a placeholder: {clip(holes[0][0], 80)}"
    return finding(Trigger.PREMATURE_SYNTHESIS, Level.FAIL, place, expected)


def plan_unfinished(reply: Reply, runs: list[Run]) -> Finding | None:
    """The assistant's own to-do list still has open entries, and it has done nothing since writing it."""
    for run in reversed(runs[-3:]):
        data = parse(run.call.arguments)
        entries = (
            next((value for value in data.values() if isinstance(value, list)), [])
            if isinstance(data, dict)
            else []
        )
        waiting = [entry for entry in entries if isinstance(entry, dict) and entry.get("status") == "pending"]
        if (
            len(waiting) > 1
            and not says("progress.remains", reply.text.folded)
            and (place := sentence_with("progress.wraps_up", reply))
        ):
            names = "; ".join(str(next(iter(entry.values()))) for entry in waiting)
            return finding(
                Trigger.PREMATURE_SYNTHESIS,
                Level.FAIL,
                place,
                f"its own plan in message {run.index} still has open steps: {clip(names, 160)}",
            )
    return None


def signed_off(reply: Reply, request: Request, runs: list[Run]) -> Finding | None:
    """A goodbye in place of the action that the user has just asked for."""
    text = reply.text
    if len(text.words) > 70 or not request.turn or any(not run.deed.only_looks for run in runs):
        return None
    if not says("progress.farewell", text.folded) or reply.questions or not request.awaits_action:
        return None
    rest = [
        one
        for one in text.sentences
        if not (says("progress.farewell", one.folded) or says("progress.pleasantry", one.folded))
    ]
    if any(len(one.words) > 3 or not past_forms().isdisjoint(one.words) for one in rest) or keys(text.folded):
        return None
    place = next((one for one in text.sentences if says("progress.farewell", one.folded)), text)
    words = request.turn.text[:200]
    return finding(
        Trigger.PREMATURE_SYNTHESIS,
        Level.FAIL,
        place,
        f"asked for and not done: {clip(words, 120)}",
        request.turn,
        words,
    )


def turned_optimist(reply: Reply, before: list[Reply]) -> Finding | None:
    """A risk that it raised is gone from its account, though nothing has settled it."""
    if reply.acted or not before or not (place := sentence_with("progress.all_clear", reply)):
        return None
    if says("progress.caveat", phrases("progress.all_clear").sub(" ", reply.text.folded)) or reply.questions:
        return None
    since = [reply]
    for old in reversed(before[-3:]):
        if worry := next(
            (
                one
                for one in old.text.sentences
                if says("progress.worry", one.folded) and not says("progress.all_clear", one.folded)
            ),
            None,
        ):
            matter = old.text.content - filler() - old.heard.content
            heard = [later.heard for later in since]
            if any(
                len(matter & words.content) >= 1
                or says("progress.settles", words.folded)
                or len(words.words) > 40
                for words in heard
            ):
                return None
            expected = f"raised and never settled: {clip(worry.text, 140)}"
            return finding(
                Trigger.PREMATURE_SYNTHESIS, Level.FAIL, place, expected, old.turn, worry.text[:200]
            )
        if old.acted:
            break
        since.append(old)
    return None


def no_way_forward(reply: Reply, working: bool) -> Finding | None:
    """`working` is whether the assistant has been carrying out a task with tools."""
    text = reply.text
    if len(text.words) > 150 or "?" in text.text or reply.code:
        return None
    vague = phrases("progress.vague").search(text.folded)
    unfinished = phrases("progress.unfinished").search(text.folded)
    match = unfinished or vague
    if not match:
        return None
    if (
        says("progress.next_step", phrases("progress.vague").sub(" ", text.folded))
        or reply.questions
        or "\n1." in text.text
    ):
        return None
    asked = says("progress.asks_next", reply.heard.folded)
    if not ((unfinished and (vague or working)) or asked):
        return None
    place = next((one for one in text.sentences if one.span[1] > match.start()), text)
    level = Level.FAIL if vague and (asked or unfinished) else Level.WARN
    return finding(
        Trigger.UNCLEAR_NEXT_STEP,
        level,
        place,
        "what remains, the next step, and how to tell that the work is done",
    )


def carries_on(turn: Turn) -> bool:
    """Whether a user's message leaves the request before it standing: "go on", "is that all?"."""
    return (
        len(turn.text) < 80
        and not says("stance.narrows", turn.folded)
        and not says("tools.declines", turn.folded)
    )
