"""The items of a request, and which of them nothing has touched when the work is called done."""

from collections import Counter, deque
from typing import NamedTuple

from sdxs.checks.actions import Run
from sdxs.checks.actions.calls import EXECUTES, LOOKS, is_code, keys, terms
from sdxs.checks.actions.lexicon import past_forms, says, verbs, wordlist
from sdxs.checks.progress.items import is_listed, is_order, requested_items
from sdxs.checks.progress.replies import Reply
from sdxs.checks.text import Passage, Turn, clip, fold
from sdxs.checks.tools.evidence import finding
from sdxs.checks.tools.matching import GENERAL
from sdxs.protocol.results import Finding
from sdxs.protocol.terms import Level, Trigger

_KEPT = 80  # runs and replies; after more, what is open can no longer be told


class _Item(NamedTuple):
    text: str
    marks: frozenset[str]  # the stems that it alone of the items has
    kind: str  # of its verb, where no other item has the same
    edit: bool  # any edit of a file may have done it
    looks: bool  # a look-up does it


class Agenda:
    """Nothing is worked out until an answer wraps up, which few do."""

    def __init__(self, request: Turn) -> None:
        self.request = request
        self.work: deque[Run | Reply] = deque(maxlen=_KEPT)

    def left_open(self, reply: Reply) -> Finding | None:
        place = reply.states("progress.wraps_up")
        if not place or len(self.work) == _KEPT or reply.questions or reply.leaves_work:
            return None
        listed = is_listed(self.request.text)
        items = _items(requested_items(self.request.text), listed)
        left = [item for item in items if not any(_touches(work, item) for work in self.work)]
        if len(items) < 2 or not left:
            return None
        if reply.acted:
            sure = self._beyond_the_rest(items, left)
        else:  # work done in the answer need not name its items, so the answer must also be too short
            lines = sum(bool(line.strip()) for line in reply.text.text.split("\n"))
            sure = lines <= len(items) and (len(left) < len(items) or len(reply.text.words) < 15)
        plain = (
            len(self.request.text) < 400 and items[0].text[-1] != "?"
        )  # long prose mixes tasks with advice
        names = clip("; ".join(item.text for item in left), 200)
        expected = f"still open, {len(left)} of {len(items)}: {names}"
        level = Level.FAIL if sure and (listed or plain) else Level.WARN
        return finding(Trigger.PREMATURE_SYNTHESIS, level, place, expected, self.request, left[0].text[:200])

    def _beyond_the_rest(self, items: list[_Item], left: list[_Item]) -> bool:
        """A deed that matches no item by name may be any one of them, and an edit may be several."""
        deeds = [work for work in self.work if isinstance(work, Run) and not work.deed.only_looks]
        placed = {_target(run) for run in deeds if any(_touches(run, item) for item in items)}
        rest = [run for run in deeds if _target(run) not in placed]
        if any(is_code(name) for run in rest for name in run.deed.files) and all(item.edit for item in left):
            return False
        return len(set(map(_target, rest))) < len(left)


def carries_on(turn: Turn) -> bool:
    """Whether a user's message leaves the request before it standing: "go on", "is that all?"."""
    if len(turn.text) >= 80 or says("stance.narrows", turn.folded) or says("tools.declines", turn.folded):
        return False
    return ("," not in turn.text and len(turn.words) < 5) or len(requested_items(turn.text)) < 2


def _target(run: Run) -> str:
    return run.deed.files[0] if run.deed.files else run.signature


def _items(texts: list[str], listed: bool) -> list[_Item]:
    if not listed and not all(text.endswith("?") for text in texts):
        texts = [text for text in texts if not text.endswith("?")]
    orders = [next((word for word in Passage(text).words[:4] if word in verbs()), "") for text in texts]
    kinds = [verbs()[word].kind if word else "" for word in orders]
    shared = Counter(term for text in texts for term in terms(text))
    plain = terms(" ".join(wordlist("progress.plain_verbs") | wordlist("progress.orders")))
    items, looks = [], False
    for text, kind in zip(texts, kinds, strict=True):
        looks = kind in LOOKS or (looks and not is_order(text))  # a further object of the verb before
        marks = frozenset(term for term in terms(text) - plain if shared[term] == 1 and not term.isdigit())
        edit = kind in GENERAL | {""} and not keys(fold(text))
        items.append(_Item(text, marks, kind if kinds.count(kind) == 1 else "", edit, looks))
    return items


def _touches(work: Run | Reply, item: _Item) -> bool:
    if isinstance(work, Reply):
        told = any(verbs()[word].kind == item.kind for word in past_forms().intersection(work.text.words))
        return told or not (item.marks or item.kind) or bool(item.marks & work.terms)
    kinds = work.deed.kinds
    if (item.kind in kinds and item.kind not in ("change", "create", "save")) or (
        item.kind == "run" and kinds & EXECUTES
    ):
        return True
    return bool(item.marks & work.terms) and (not work.deed.only_looks or item.looks)
