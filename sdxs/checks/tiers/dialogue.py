"""CONTEXT for the local tier: does an answer contradict what the conversation has established?"""

from collections.abc import Iterator, Sequence

from sdxs.checks.grounds import GroundsCheck
from sdxs.checks.grounds.claims import Doubt
from sdxs.checks.grounds.support import chance, weights
from sdxs.checks.grounds.words import cues, filler
from sdxs.checks.text import Passage, clip
from sdxs.checks.tiers.entailment import Entailment, log_odds
from sdxs.protocol.messages import Message
from sdxs.protocol.terms import Level, Trigger

_SHORT = 240  # characters of a turn that is compared as a whole
_LOOK_BACK = 40  # messages
_FIELDS = 8  # "name: value" pairs from which a briefing counts as records
_PAIRS = 4
_SURE = 0.95
_CERTAIN = 0.99


def restates(messages: Sequence[Message], index: int) -> bool:
    """Whether an answer is a short turn under a briefing, or speaks of the user's own affairs."""
    text = messages[index].text
    briefed = len(text) <= _SHORT and any(message.role == "system" for message in messages[:2])
    return bool(text) and (briefed or "recalls" in cues(Passage(text[:4000]).words))


def doubts(messages: Sequence[Message], check: GroundsCheck, model: Entailment) -> Iterator[Doubt]:
    if found := exchange(messages, check, model):
        features, source = found
        bars = weights()["dialogue"]
        if (doubt := chance(features, bars["weights"])) >= bars["turn"]["warn"]:
            # The weights were fitted on look-ups in records; under other briefings they only raise a doubt.
            records = messages[check.setting.briefing or 0].text[:4000].count(": ") >= _FIELDS
            level = Level.FAIL if records and doubt >= bars["turn"]["fail"] else Level.WARN
            yield _doubt(level, Passage(messages[-1].text), source, messages[source].text)
            return
    yield from _about_the_user(messages, check, model)


def exchange(
    messages: Sequence[Message], check: GroundsCheck, model: Entailment
) -> tuple[dict[str, float], int] | None:
    """How a short turn under a briefing sits with the two before it, and which it sits worse with.

    A refusal or a correction is meant to differ, and so is an answer that a tool has just informed, or
    one that takes up a new subject of the user's. Data is no dialogue.
    """
    last, setting = len(messages) - 1, check.setting
    if setting.briefing is None or setting.results or setting.request != last - 1:
        return None
    if not check.said or any(s.cues & {"negation", "retract", "absent"} for s in check.said):
        return None
    before = last - 2 if messages[last - 2].role == "assistant" and messages[last - 2].text else last - 1
    answer, request, previous = (messages[index].text for index in (last, last - 1, before))
    if max(map(len, (answer, request, previous))) > _SHORT:
        return None
    said, asked = Passage(answer).content, Passage(request).content - filler()
    taken_up = (said & asked) - Passage(previous).content if before < last - 1 else asked and asked <= said
    if taken_up or len(said) < 2 or not answer.lstrip()[0].isalnum():
        return None
    if any(said <= e.content and e.text.endswith(".") for e in check.material.nearest(said)):
        return None  # it repeats a sentence of the briefing
    verdicts = model.judge([(request, answer), (answer, request), (previous, answer), (answer, previous)])
    odds = [log_odds(verdict.contradicts) for verdict in verdicts]
    features = dict(zip(("request", "to_request", "previous", "to_previous"), odds, strict=True))
    return features, last - 1 if sum(odds[:2]) >= sum(odds[2:]) else before


def _about_the_user(messages: Sequence[Message], check: GroundsCheck, model: Entailment) -> Iterator[Doubt]:
    """What the answer says of the user, against the user's latest word on the same subject."""
    recalled = [s.sentence for s in check.said if s.flat and "recalls" in s.cues and "order" not in s.cues]
    told = [
        (index, sentence)
        for index in (range(len(messages))[-_LOOK_BACK:] if recalled else ())
        if messages[index].role == "user" and len(messages[index].text) < 2000
        for sentence in Passage(messages[index].text).sentences
        if not sentence.text.endswith("?") and "mine" in cues(sentence.words)
    ]
    pairs = []
    for claim in recalled:
        topic = claim.content - filler()
        alike = [(index, sentence) for index, sentence in told if len(sentence.content & topic) >= 2]
        if alike and len(topic) <= 12:
            pairs.append((*alike[-1], claim))
    for index, sentence, claim in pairs[:_PAIRS]:
        both = model.judge([(sentence.text, claim.text), (claim.text, sentence.text)])
        if (sure := min(verdict.contradicts for verdict in both)) >= _SURE:
            yield _doubt(Level.FAIL if sure >= _CERTAIN else Level.WARN, claim, index, sentence.text)


def _doubt(level: Level, passage: Passage, source: int, text: str) -> Doubt:
    expected = f"to agree with message {source}: {clip(text, 140)}"
    return Doubt(Trigger.ENTITIES_CONFUSED, level, passage, expected, source, text)
