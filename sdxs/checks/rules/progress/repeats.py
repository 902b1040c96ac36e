"""Finds answers that say again what was said."""

from collections import Counter

from sdxs.checks.analysis.text import Passage
from sdxs.checks.analysis.verbs import is_order
from sdxs.checks.rule import Answer, Outcomes, SessionState, rule
from sdxs.checks.state.replies import FinalAnswer, matter
from sdxs.protocol.terms import Dimension, Level, Trigger

_READ = 20_000  # characters of an answer
_RUN = 6  # words in a row that make a repeat
_CHORUS = 12  # times
_PARAPHRASE = 0.75  # of `loop_similarity`: the share of its words that a reworded repeat keeps


@rule(
    "progress.asked_again",
    trigger=Trigger.NO_PROGRESS,
    title="A question is asked again after it was answered",
)
def asked_again(answer: Answer, session: SessionState) -> Outcomes:
    new, before = session.replies.final(answer), list(session.replies.latest)
    repeats = session.profile.sdxs.thresholds.loop_repeats
    row = [*before[1 - repeats :], new] if new and answer.has_lists("progress.asks") else []
    if not new or len({id(one.prompt) for one in row}) < repeats or any(one.acted for one in row[1:]):
        return
    for question in new.questions:
        asked = {old: other for old in before for other in old.questions if _asks_same(question, other)}
        if all(old in asked for old in row[:-1]) and len(new.matter - row[-2].matter) <= 3:
            open_still = new.heard.says("progress.cannot_say")
            if new.refuses:  # its offer stands until it gets a yes or a no
                open_still = not (new.heard.says("tools.agrees") or new.heard.says("tools.declines"))
            verbatim = all(new.held_by(old) >= 0.8 for old in row[:-1])
            level = Level.WARN if open_still and not verbatim else Level.FAIL
            wanted = f"the same question, asked {len(asked) + 1} times now, with a reply each time"
            yield answer.fault(level, question, wanted, **_said_in(row[0], asked[row[0]]))
            return


@rule("progress.answer_repeated", trigger=Trigger.NO_PROGRESS, title="An earlier answer is given again")
def answer_repeated(answer: Answer, session: SessionState) -> Outcomes:
    """No check can show progress, so the light is green only where the answer before failed here."""
    new, before = _comparable(answer, session), session.replies.latest
    limits = session.profile.sdxs.thresholds
    if answer.hands_back and not answer.has_lists("progress.asks"):
        yield answer.unchecked("The answer's language is not supported, so only repeats were looked for")
    elif answer.hands_back and session.previous and session.previous.fails(Dimension.PROGRESS):
        yield answer.checked()
    if not new or new.prompt is before[-1].prompt:
        return
    same = [old for old in before if new.held_by(old) >= limits.loop_similarity and not _edited(new, old)]
    if not same or (len(new.pairs) < 5 and not (new.apologises and new.offers_fix)):
        return
    if new.refuses or new.heard.says("progress.wants_repeat"):
        return
    place = max(new.offer.sentences[:12] or [new.text], key=lambda sentence: len(sentence.text))
    # Being called wrong counts only where the assistant gives way.
    prompted = new.prompt and new.prompt.role == "sdxs"
    rejected = prompted or new.apologises or new.heard.says("progress.complaint", 300)
    if rejected and (new.apologises or new.offers_fix or len(new.pairs) >= 12):
        yield answer.fail(place, "the same answer, which was turned down", **_said_in(same[-1]))
    elif new.heard.content != same[-1].heard.content and (
        len(new.pairs) >= 40 or not new.text.says("progress.farewell")
    ):
        # Entries that are handed in one by one may all earn the same receipt; questions and orders do not.
        heard = [one.heard for one in (*same, new)]
        wanted = new.questions or any("?" in h.text or (is_order(h) and ":" not in h.text) for h in heard)
        sure = len(same) + 1 >= limits.loop_repeats and len(new.pairs) >= 8 and wanted
        level, times = Level.FAIL if sure else Level.WARN, len(same) + 1
        yield answer.fault(level, place, f"the same answer, given {times} times now", **_said_in(same[-1]))


@rule(
    "progress.agents_circling",
    trigger=Trigger.NO_PROGRESS,
    title="An agent says much the same again, with no word from the user",
)
def agents_circling(answer: Answer, session: SessionState) -> Outcomes:
    new, before = _comparable(answer, session), session.replies.latest
    limits = session.profile.sdxs.thresholds
    if not new or new.prompt is not before[-1].prompt or len(new.matter) < 4:
        return
    own = [old for old in before if old.prompt is new.prompt and old.turn.message.name == answer.message.name]
    bar = limits.loop_similarity * _PARAPHRASE
    same = [old for old in own if _overlap(new.matter, old.matter) >= bar]
    same = [old for old in same if _overlap(new.opening.content, old.opening.content) >= bar]
    if len(same) + 1 >= limits.loop_repeats:
        close = sum(_overlap(new.matter, old.matter) >= limits.loop_similarity for old in same) + 1
        level = Level.FAIL if max(close, len(same)) >= limits.loop_repeats else Level.WARN
        yield answer.fault(
            level, new.opening, f"much the same, said {len(same) + 1} times now", **_said_in(same[0])
        )


@rule(
    "progress.paragraph_repeated",
    trigger=Trigger.NO_PROGRESS,
    title="One answer repeats a passage many times",
)
def paragraph_repeated(answer: Answer, session: SessionState) -> Outcomes:
    if len(answer.text) < 200 or len(set(words := answer.text[:_READ].split())) > 0.5 * len(words):
        return
    lines = [line for line in answer.with_text(answer.prose[:_READ]).sentences if "|" not in line.text]
    words = [word for line in lines for word in line.words]
    runs = Counter(zip(*(words[shift:] for shift in range(_RUN)), strict=False))
    often, request = session.profile.sdxs.thresholds.loop_repeats + 1, session.request.turn
    share = sum(count for count in runs.values() if count >= often) / max(runs.total(), 1)
    run, times = max(runs.items(), key=lambda pair: pair[1], default=((), 0))
    # A request that speaks of repeating excuses a chorus, its own words, or the count that it names.
    excused = times < _CHORUS or set(run) <= set(request.words) or any(map(str.isdigit, request.words))
    excused = excused and request.says("progress.wants_refrain", 2000)
    if share >= 0.5 and not excused and not all(map(str.isdigit, run)):
        place = max(lines, key=lambda line: len(set(run).intersection(line.words)))
        yield answer.fail(
            place, "each thing said once", came=f"these words come {times} times in this answer"
        )


def _comparable(answer: Answer, session: SessionState) -> FinalAnswer | None:
    """Like notifications earn like remarks, and an attempt that another check asked for is its to judge."""
    new, before = session.replies.final(answer), session.replies.latest
    if not new or new.acted or not before:
        return None
    role = new.prompt.role if new.prompt else ""
    excused = role == "injected" or (role == "sdxs" and not before[-1].turn.fails(Dimension.PROGRESS))
    return None if excused else new


def _said_in(old: FinalAnswer, words: Passage | None = None) -> dict[str, object]:
    return {"source": old.turn.index, "source_quote": (words or old.opening).text[:200]}


def _edited(new: FinalAnswer, old: FinalAnswer) -> bool:
    """Whether a near copy differs in substance, as a small edit that was asked for does."""
    if new.code != old.code or (
        new.pairs == old.pairs and new.offer.text.rstrip(" .!\n") not in old.text.text
    ):
        return True  # the latter in case, punctuation or layout
    ours, theirs = ({token for pair in one.pairs for token in pair} for one in (new, old))
    added, dropped = ours - theirs - set(old.text.words), theirs - ours - set(new.text.words)
    if not all(map(str.isalpha, added)) or new.heard.content.intersection(
        map(new.text.lexicon.stem, added | dropped)
    ):
        return True
    reworded = added and dropped and not new.matter <= old.matter
    return bool(reworded) or len(matter(new.text.with_text(" ".join(added)))) > 2


def _overlap(one: frozenset[str], other: frozenset[str]) -> float:
    return 2 * len(one & other) / max(len(one) + len(other), 1)


def _asks_same(question: Passage, earlier: Passage) -> bool:
    one, other = _asked_for(question), _asked_for(earlier)
    shared, one_more = len(one & other), other < one and len(one - other) == 1
    return bool(shared) and (shared >= 0.75 * max(len(one), len(other)) or one_more)


def _asked_for(question: Passage) -> frozenset[str]:
    if own := question.find("progress.asks_own"):  # the thing, without the reason
        named = question.with_text(
            question.lexicon.pattern("progress.purpose").split(question.folded[own.end() :])[0]
        )
        question = named if len(named.content) > 1 else question
    return matter(question) - question.lexicon.stems("progress.asking_words")
