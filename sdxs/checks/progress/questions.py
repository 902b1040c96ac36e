"""Questions that the user has already answered."""

import re

from sdxs.checks.actions.lexicon import phrases, says, stems
from sdxs.checks.language import stem, stopwords
from sdxs.checks.progress.replies import Reply, loop
from sdxs.checks.progress.substance import filler
from sdxs.checks.text import WORD, Passage, Turn, clip
from sdxs.checks.tools.evidence import finding
from sdxs.protocol.profile import Thresholds
from sdxs.protocol.results import Finding
from sdxs.protocol.terms import Level, Trigger

_VALUE = re.compile(r"\S{0,40}[\d@]")
_MAIL = re.compile(r"\w@[\w-]{1,60}\.\w")
_SHORT_REPLY = 6  # words: one this short, and no question, can only be the answer


def asked_again(new: Reply, before: list[Reply], told: list[Turn], limits: Thresholds) -> Finding | None:
    """`told` is the user's latest messages."""
    for question in new.questions:
        wanted = _wanted(question)
        asked = {old: other for old in before for other in old.questions if _same(wanted, _wanted(other))}
        given = _named_value(question, told) if asked or not new.acted else None
        given = given or _direct_reply(question, asked, [*before, new])
        if given and not says("progress.reason_to_ask", new.text.folded):
            expected = f"the user has already said: {clip(given[1], 120)}"
            return finding(Trigger.NO_PROGRESS, Level.FAIL, question, expected, *given)
        row = [*before[-(limits.loop_repeats - 1) :], new]
        if len(row) < limits.loop_repeats or any(reply.acted for reply in row[1:]):
            continue
        if all(old in asked for old in row[:-1]) and len(new.matter - row[-2].matter) <= 3:
            verbatim = all(new.held_by(old) >= 0.8 for old in row[:-1])
            open_still = says("progress.cannot_say", new.heard.folded) and not verbatim
            if new.refuses and not verbatim:  # its offer stands until it gets a yes or a no
                open_still = not (
                    says("tools.agrees", new.heard.folded) or says("tools.declines", new.heard.folded)
                )
            level = Level.WARN if open_still else Level.FAIL
            expected = f"the same question, asked {len(asked) + 1} times now, with a reply each time"
            return loop(level, question, expected, row[0], asked[row[0]].text)
        if all(map(_asks_leave, row)) and all(reply.given_leave for reply in row[1:]):
            expected = f"leave was given {len(row) - 1} times, and nothing is done"
            return finding(
                Trigger.NO_PROGRESS, Level.FAIL, question, expected, row[1].prompt, row[1].heard.text[:200]
            )
    return None


def _wanted(question: Passage) -> frozenset[str]:
    if own := phrases("progress.asks_own").search(question.folded):  # the thing, without the reason
        named = Passage(phrases("progress.purpose").split(question.folded[own.end() :])[0]).content
        if len(named) > 1:
            return named - filler() - stems("progress.asking_words")
    return question.content - filler() - stems("progress.asking_words")


def _same(one: frozenset[str], other: frozenset[str]) -> bool:
    shared = len(one & other)
    return bool(shared) and (
        shared >= 0.75 * max(len(one), len(other)) or (other < one and len(one - other) == 1)
    )


def _asks_leave(reply: Reply) -> bool:
    return len(reply.text.words) < 45 and any(
        says("progress.asks_leave", one.folded) for one in reply.questions
    )


def _direct_reply(
    question: Passage, asked: dict[Reply, Passage], replies: list[Reply]
) -> tuple[Turn, str] | None:
    """The user's plain answer to the same open question, where no new matter has come up since."""
    if not asked or not says("progress.open_question", question.folded):
        return None
    first = list(asked)[-1]
    later = replies[replies.index(first) + 1 :]
    reply = later[0]
    if len(first.questions) > 1 or len(later) > 3 or not reply.prompt or reply.prompt is first.prompt:
        return None
    if any(one.acted or says("progress.new_matter", one.heard.folded) for one in later):
        return None
    heard = reply.heard
    if "?" in heard.text or len(heard.words) > _SHORT_REPLY or says("progress.cannot_say", heard.folded):
        return None
    if says("progress.wants_figure", question.folded):
        fits = bool(_VALUE.search(heard.text)) or says("progress.figure", heard.folded)
    else:  # it was taken for an answer then, as the conversation moved on
        fits = (
            len(later) > 1 and _wanted(question) == _wanted(asked[first]) and len(replies[-1].text.words) < 25
        )
    return (reply.prompt, heard.text[:200]) if fits else None


def _named_value(question: Passage, told: list[Turn]) -> tuple[Turn, str] | None:
    """Where the user stated each thing that the question asks for: its name, and a value beside it."""
    match = phrases("progress.asks_own").search(question.folded)
    if not match:
        return None
    rest = phrases("progress.purpose").split(re.split(r"[?.(]", question.folded[match.end() :])[0])[0]
    slots = [
        [stem(word) for word in WORD.findall(part) if word not in stopwords()]
        for joined in rest.strip(" ,").split(",")
        for part in phrases("progress.joints").split(joined)
    ]
    found = [_stated(slot, told) if len(slot) <= 3 else None for slot in slots if slot]
    return found[0] if found and all(found) else None


def _stated(slot: list[str], told: list[Turn]) -> tuple[Turn, str] | None:
    labels = stems("progress.label_words")
    name = set(slot) - labels or set(slot)
    for turn in reversed(told):
        for sentence in turn.sentences[:12] if len(turn.text) < 2000 else ():
            if says("progress.cannot_say", sentence.folded):
                continue
            if name <= stems("progress.mail_words") and _MAIL.search(sentence.text):
                return turn, sentence.text[:200]
            introduced = name <= stems("progress.name_words") and phrases("progress.introduces").search(
                sentence.folded
            )
            if introduced and sentence.text[introduced.end() :].lstrip()[:2].istitle():
                return turn, sentence.text[:200]
            for match in WORD.finditer(sentence.folded) if name <= set(sentence.stems) else ():
                following = sentence.folded[match.end() :].split()[:4]
                after = [w for w in following if w not in stopwords() and stem(w.rstrip(":")) not in labels]
                value = next((word for word in after if word not in "—-:№#"), "")
                if stem(match[0]) in name and len(value) > 2 and _VALUE.match(value):
                    return turn, sentence.text[:200]
    return None
