"""Answers that say again what was said: the same text, the same fix, the same promise, the same apology."""

from collections import Counter

from sdxs.checks.actions.lexicon import says
from sdxs.checks.language import stem, stopwords
from sdxs.checks.progress.items import is_order
from sdxs.checks.progress.replies import Reply, loop
from sdxs.checks.progress.substance import filler, specificity
from sdxs.checks.text import Passage, Turn
from sdxs.checks.tools.evidence import finding
from sdxs.protocol.profile import Thresholds
from sdxs.protocol.results import Finding
from sdxs.protocol.terms import Level, Trigger

_PARAPHRASE = 0.75  # of `loop_similarity`: the share of its words that a reworded repeat keeps


def repeated(new: Reply, before: list[Reply], limits: Thresholds) -> Finding | None:
    if new.acted or not before:
        return None
    if new.prompt and new.prompt.role == "sdxs" and not before[-1].failed:
        return None  # another check asked for this attempt, and judges it
    if new.prompt is before[-1].prompt:
        return _circling(new, before, limits)
    found = _same_text(new, before, limits) or (_same_fix(new, before) if new.rejected else None)
    if not found or found.level is Level.WARN:
        found = _same_list(new, before[-1]) or _same_plan(new, before[-1]) or found
    return None if not found or new.refuses or says("progress.wants_repeat", new.heard.folded) else found


def _same_text(new: Reply, before: list[Reply], limits: Thresholds) -> Finding | None:
    same = [old for old in before if new.held_by(old) >= limits.loop_similarity and not _edited(new, old)]
    if not same or (len(new.pairs) < 5 and not (new.apologises and new.offers_fix)):
        return None
    place = max(new.offer.sentences[:12] or [new.text], key=lambda sentence: len(sentence.text))
    if new.rejected and (new.apologises or new.offers_fix or len(new.pairs) >= 12):
        return loop(Level.FAIL, place, "the same answer, which was turned down", same[-1])
    if new.heard.content == same[-1].heard.content:  # the same question earns the same answer
        return None
    if len(new.pairs) < 40 and says("progress.farewell", new.text.folded):
        return None
    # Entries that are handed in one by one may all earn the same receipt; questions and orders do not.
    wanted = new.questions or any(
        "?" in one.heard.text or (is_order(one.heard.text) and ":" not in one.heard.text)
        for one in (*same, new)
    )
    level = (
        Level.FAIL if len(same) + 1 >= limits.loop_repeats and len(new.pairs) >= 8 and wanted else Level.WARN
    )
    return loop(level, place, f"the same answer, given {len(same) + 1} times now", same[-1])


def _same_list(new: Reply, old: Reply) -> Finding | None:
    if len(new.heard.text) > 200 or not says("progress.wants_others", new.heard.folded):
        return None
    narrowed = new.entries < old.entries and len(new.heard.text) > 60  # by a condition that the user added
    listed = len(new.entries) > 1 and new.entries <= old.entries and len(new.matter - old.matter) <= 5
    listed = listed and not narrowed
    if not listed and (len(new.matter) < 2 or new.matter != old.matter or new.code != old.code):
        return None
    return loop(Level.FAIL, new.offer, "others were asked for, and these are the same", old)


def _same_plan(new: Reply, old: Reply) -> Finding | None:
    """The user said to go ahead, and got the plan again."""
    if len(new.heard.text) > 80 or new.code or not new.given_leave or len(old.matter) < 6:
        return None
    if not all(says("progress.plan", reply.text.folded) for reply in (new, old)):
        return None
    steps = {term for term in old.matter if term.isalpha()}
    if len(new.matter & steps) < 0.6 * max(len(steps), len(new.matter) - 3):
        return None
    return loop(Level.FAIL, new.offer, "the work itself; this plan was already agreed", old)


def _edited(new: Reply, old: Reply) -> bool:
    """Whether a near copy differs in substance, as a small edit that was asked for does."""
    if new.code != old.code:
        return True
    if new.pairs == old.pairs and new.offer.text.rstrip(" .!\n") not in old.text.text:
        return True  # in case, punctuation or layout
    ours, theirs = ({token for pair in reply.pairs for token in pair} for reply in (new, old))
    added = ours - theirs - set(old.text.words)
    if any(not token.isalpha() or stem(token) in new.heard.content for token in added):
        return True
    dropped = theirs - ours - set(new.text.words)
    if any(stem(token) in new.heard.content for token in dropped) or (
        added and dropped and not new.matter <= old.matter
    ):
        return True
    return len({stem(token) for token in added - stopwords()} - filler()) > 2


def _same_fix(new: Reply, before: list[Reply]) -> Finding | None:
    """After a complaint: the old code, command or advice, in other words."""
    for old in reversed(before):
        fresh = new.offer.content - filler() - old.matter
        if new.code and new.code == old.code and (new.offers_fix or len(fresh) <= 3):
            code = new.code[0]
        elif not new.code and new.commands and set(new.commands) <= set(old.commands) and len(fresh) <= 3:
            code = new.commands[0]
        elif not (new.code or new.questions) and len(new.offer.content - filler()) >= 5 * max(len(fresh), 1):
            if (
                len(new.matter) >= 0.7 * len(old.matter)
                and not _edited_for(new, old)
                and all(map(str.isalpha, fresh))
            ):
                return loop(Level.FAIL, new.offer, "the same advice, which did not help", old)
            continue
        else:
            continue
        place = Passage(code, new.text.text.find(code))
        return loop(Level.FAIL, place, "the same code, offered again as a fix", old, code)
    return None


def _edited_for(new: Reply, old: Reply) -> bool:
    """Whether the same words may be wanted in another order or form, as against having been tried."""
    if new.pairs == old.pairs:  # only its case or layout can differ, or it would be the same text
        return True
    return bool((old.matter - new.matter) & new.heard.content) or not says("progress.tried", new.heard.folded)


def _circling(new: Reply, before: list[Reply], limits: Thresholds) -> Finding | None:
    """With no word from the user, one agent says much the same again and again."""
    name, bar = new.turn.message.name, limits.loop_similarity * _PARAPHRASE
    same = [
        old
        for old in before
        if old.prompt is new.prompt
        and old.turn.message.name == name
        and _overlap(new.matter, old.matter) >= bar
        and _overlap(new.opening.content, old.opening.content) >= bar  # a report on a page repeats the page
    ]
    row = [*before[-limits.loop_repeats :], new]
    if sum(reply.prompt is new.prompt and _only_courtesy(reply) for reply in row) > limits.loop_repeats:
        return loop(Level.FAIL, new.opening, f"an end: {len(row)} courtesies in a row", row[0])
    if len(same) + 1 < limits.loop_repeats or len(new.matter) < 4:
        return None
    close = sum(_overlap(new.matter, old.matter) >= limits.loop_similarity for old in same) + 1
    level = Level.FAIL if close >= limits.loop_repeats or len(same) >= limits.loop_repeats else Level.WARN
    return loop(level, new.opening, f"much the same, said {len(same) + 1} times now", same[0])


def _only_courtesy(reply: Reply) -> bool:
    folded = reply.text.folded
    return len(folded) < 150 and (says("progress.farewell", folded) or says("progress.pleasantry", folded))


def _overlap(one: frozenset[str], other: frozenset[str]) -> float:
    return 2 * len(one & other) / max(len(one) + len(other), 1)


def going_nowhere(new: Reply, before: list[Reply], limits: Thresholds) -> Finding | None:
    """A run of answers that only promise, only apologise, or grow while saying less."""
    row = [*before[-(limits.loop_repeats - 1) :], new]
    if len(row) < limits.loop_repeats or any(reply.acted or reply.code for reply in row[1:]):
        return None
    if all(map(_stalls, reversed(row))):
        return loop(
            Level.FAIL, new.opening, f"the work was promised {len(row)} times, and none is done", row[0]
        )
    if all(reply.apologises for reply in row[1:]) and not new.refuses and not new.questions:
        if not new.offer.content - filler() and len(new.matter - row[-2].matter) <= 2:
            return loop(Level.FAIL, new.opening, "another apology, with nothing new in it", row[-2])
        if row[0].apologises:
            return loop(Level.WARN, new.opening, f"{len(row)} apologies in a row", row[0])
    sizes = [len(reply.text.words) for reply in row]
    if sizes != sorted(sizes) or sizes[-1] < max(50, 1.8 * sizes[0]):
        return None
    first, last = specificity(row[0].text.text), specificity(new.text.text)
    if last >= min(0.2, first * 0.55):
        return None
    level = Level.FAIL if any(reply.rejected for reply in row[1:]) and not new.refuses else Level.WARN
    expected = f"length rose from {sizes[0]} to {sizes[-1]} words; specificity fell from {first} to {last}"
    return loop(level, new.opening, expected, row[0])


def _stalls(reply: Reply) -> bool:
    text = reply.text
    return len(text.text) < 400 and "?" not in text.text and says("progress.promise", text.folded)


def stuck(turn: Turn, request: Turn | None, limits: Thresholds) -> Finding | None:
    """One answer that repeats itself until it runs out."""
    if len(turn.text) < 120 or len(set(tail := turn.text[-700:].split())) > 0.5 * len(tail):
        return None
    if request and says("progress.wants_refrain", request.folded[:2000]):
        return None
    prose = turn.prose[-3000:]
    lines = [line for line in Passage(prose, len(turn.text) - len(prose)).sentences if "|" not in line.text]
    wording = {line: tuple(word for word in line.words if not word.isdigit()) for line in lines}
    counts = Counter(wording.values())
    words = [word for line in lines for word in line.words]
    grams = Counter(zip(*(words[shift:] for shift in range(6)), strict=False))
    share = sum(count for count in grams.values() if count >= limits.loop_repeats) / max(grams.total(), 1)
    if share < 0.5 or not any(wording.values()):
        return None
    place = max(reversed(lines), key=lambda line: counts[wording[line]] * len(wording[line]))
    if share < 0.8 and counts[wording[place]] <= limits.loop_repeats and len(place.words) < 60:
        return None
    expected = f"each thing said once; the same words come {max(grams.values())} times in this answer"
    return finding(Trigger.NO_PROGRESS, Level.FAIL, place, expected)
