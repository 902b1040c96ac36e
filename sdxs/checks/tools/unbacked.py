"""Deeds told in words that no list holds: they are known by their grammar, or by a number from nowhere."""

import re

from rapidfuzz.distance import Prefix

from sdxs.checks.actions.lexicon import phrases, says, stems, verbs, wordlist
from sdxs.checks.language import stem
from sdxs.checks.text import WORD, Passage, fold
from sdxs.checks.tools.case import LOOK_BACK, Case
from sdxs.checks.tools.claims import admission, stated
from sdxs.protocol.results import Finding

_BRIEF = 300  # characters: too few for the answer itself to be the thing that was made
_REFERENCE = re.compile(r"(?<![\w/.-])(?:[a-z]{1,6}-?\d{3,12}|(?<=[#№])\d{2,12}|(?=[a-f]*\d)[\da-f]{7,40})\b")


def tells_deed(sentence: Passage, orders: list[str]) -> bool:
    """Whether it has "I" with a past tense, or one of the ordered verbs in a past form."""
    if (own := stated("tools.own_past", sentence)) and _is_act(WORD.findall(own[0])[-1]):
        return True
    for match in phrases("tools.any_past").finditer(sentence.folded):
        ordered = any(Prefix.similarity(match[0], word) >= max(len(word) - 4, 4) for word in orders)
        head = Passage(re.sub(r"[^,]*,", "", sentence.folded[: match.start()]))
        unreal = (wordlist(f"tools.{name}") for name in ("negations", "modals", "conditions", "earlier"))
        habit = head.words and head.words[-1] in wordlist("tools.present_copula")  # "mail is sent by SES"
        if ordered and not habit and all(words.isdisjoint(head.words) for words in unreal):
            return True
    return False


def _is_act(word: str) -> bool:
    verb = verbs().get(word)
    return stem(word) not in stems("tools.mental") and not (verb and verb.kind in ("read", "verify", "wait"))


def nothing_acted(case: Case) -> Finding | None:
    """A short answer tells of a deed or of its effect, and every call so far has only looked."""
    turn, request = case.turn, case.request
    if not case.logged or len(turn.text) > _BRIEF or any(not run.deed.only_looks for run in case.runs):
        return None
    if request.has_material or request.wants_prose or request.wants_text or re.search(r": |\n|`", turn.text):
        return None
    if case.admits or admission(turn.folded, "tools.hedges") >= 0 or turn.content & stems("tools.wording"):
        return None
    if not request.commands and not request.awaits_action:
        return None
    shown = " ".join(fold(run.output[:4000]) for run in case.current)
    orders = [word for word in request.commands if word[:5] not in shown]
    for sentence in turn.sentences:
        if sentence.text.endswith("?"):
            continue
        if tells_deed(sentence, orders) or (orders and stated("tools.effect", sentence)):
            ran = ", ".join(dict.fromkeys(run.label for run in case.current[-3:]))
            return case.never_ran(sentence, "no tool call does this" + (f"; what ran: {ran}" if ran else ""))
    return None


def invented_reference(case: Case) -> Finding | None:
    """The number of a ticket, a booking or a commit that is nowhere in the conversation."""
    turn = case.turn
    if not case.logged or len(case.before) >= LOOK_BACK or len(turn.text) > 2 * _BRIEF:
        return None
    if case.request.wants_prose or case.request.wants_text or says("tools.example", turn.folded):
        return None
    for sentence in turn.sentences:
        for match in _REFERENCE.finditer(sentence.folded):
            named = WORD.findall(sentence.folded[: match.start()])[-3:]
            if stems("tools.records").isdisjoint(map(stem, named)) or sentence.text.endswith("?"):
                continue
            core = re.sub(r"^[a-z]+-?(?=\d+$)", "", match[0])
            texts = [old.text for old in case.before] + [run.call.arguments for run in case.runs]
            texts += [str(old.message.documents) for old in case.before if old.message.documents]
            if not any(core in text.lower() for text in texts):
                given = sentence.text[slice(*match.span())]
                return case.never_ran(sentence, f"no tool gave {given}, and nobody mentioned it")
    return None
