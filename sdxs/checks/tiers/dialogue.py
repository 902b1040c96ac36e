"""CONTEXT for the local tier: does an answer contradict what the conversation has established?"""

from collections.abc import Iterator, Sequence

from sdxs.checks.analysis.logistic import chance
from sdxs.checks.analysis.records import read_records
from sdxs.checks.analysis.statements import cues, statements
from sdxs.checks.analysis.text import Passage
from sdxs.checks.rule import Answer, Fault
from sdxs.checks.rules.grounds.support import weights
from sdxs.checks.state.grounding import Grounding
from sdxs.checks.tiers.entailment import Entailment, log_odds
from sdxs.protocol.messages import Message
from sdxs.protocol.terms import Level, Trigger

_SHORT = 240  # characters of a turn that is compared as a whole
_LOOK_BACK = 40  # messages
_PAIRS = 4
_SURE = 0.95
_CERTAIN = 0.99


def restates(messages: Sequence[Message], index: int) -> bool:
    """Whether an answer is a short turn under a briefing, or speaks of the user's own affairs."""
    text = messages[index].text
    briefed = len(text) <= _SHORT and any(message.role == "system" for message in messages[:2])
    return bool(text) and (briefed or "recalls" in cues(Passage(text[:4000])))


def faults(
    messages: Sequence[Message], answer: Answer, grounding: Grounding, model: Entailment
) -> Iterator[Fault]:
    if found := exchange(messages, answer, grounding, model):
        features, source = found
        bars = weights()["dialogue"]
        if (doubt := chance(features, bars["weights"])) >= bars["turn"]["warn"]:
            # The weights were fitted on look-ups in records; under other briefings they only raise a doubt.
            records = read_records(messages[grounding.briefing or 0].text)
            level = Level.FAIL if records and doubt >= bars["turn"]["fail"] else Level.WARN
            yield _fault(answer, level, answer, source, messages[source].text)
            return
    yield from _about_the_user(messages, answer, model)


def exchange(
    messages: Sequence[Message], answer: Answer, grounding: Grounding, model: Entailment
) -> tuple[dict[str, float], int] | None:
    """How a short turn under a briefing sits with the two before it, and which it sits worse with.

    A refusal or a correction is meant to differ, and so is an answer that a tool has just informed, or
    one that takes up a new subject of the user's. Data is no dialogue.
    """
    last, filler = len(messages) - 1, answer.lexicon.stems("grounds.filler")
    if grounding.briefing is None or grounding.results or messages[last - 1].role != "user":
        return None
    if not statements(answer) or any(s.cues & {"negation", "retract", "absent"} for s in statements(answer)):
        return None
    before = last - 2 if messages[last - 2].role == "assistant" and messages[last - 2].text else last - 1
    text, request, previous = (messages[index].text for index in (last, last - 1, before))
    if max(map(len, (text, request, previous))) > _SHORT:
        return None
    said, asked = answer.content, answer.with_text(request).content - filler
    taken_up = (
        (said & asked) - answer.with_text(previous).content if before < last - 1 else asked and asked <= said
    )
    if taken_up or len(said) < 2 or not text.lstrip()[0].isalnum():
        return None
    if any(said <= e.content and e.text.endswith(".") for e in grounding.material.nearest(said)):
        return None  # it repeats a sentence of the briefing
    verdicts = model.judge([(request, text), (text, request), (previous, text), (text, previous)])
    odds = [log_odds(verdict.contradicts) for verdict in verdicts]
    features = dict(zip(("request", "to_request", "previous", "to_previous"), odds, strict=True))
    return features, last - 1 if sum(odds[:2]) >= sum(odds[2:]) else before


def _about_the_user(messages: Sequence[Message], answer: Answer, model: Entailment) -> Iterator[Fault]:
    """What the answer says of the user, against the user's latest word on the same subject."""
    recalled = [
        s.sentence for s in statements(answer) if s.flat and "recalls" in s.cues and "order" not in s.cues
    ]
    told = [
        (index, sentence)
        for index in (range(len(messages))[-_LOOK_BACK:] if recalled else ())
        if messages[index].role == "user" and len(messages[index].text) < 2000
        for sentence in answer.with_text(messages[index].text).sentences
        if not sentence.text.endswith("?") and "mine" in cues(sentence)
    ]
    pairs = []
    for claim in recalled:
        topic = claim.content - claim.lexicon.stems("grounds.filler")
        alike = [(index, sentence) for index, sentence in told if len(sentence.content & topic) >= 2]
        if alike and len(topic) <= 12:
            pairs.append((*alike[-1], claim))
    for index, sentence, claim in pairs[:_PAIRS]:
        both = model.judge([(sentence.text, claim.text), (claim.text, sentence.text)])
        if (sure := min(verdict.contradicts for verdict in both)) >= _SURE:
            yield _fault(answer, Level.FAIL if sure >= _CERTAIN else Level.WARN, claim, index, sentence.text)


def _fault(answer: Answer, level: Level, place: Passage, source: int, text: str) -> Fault:
    parts = {"source": source, "evidence": text, "trigger": Trigger.ENTITIES_CONFUSED}
    return answer.fault(level, place, "to agree with it", **parts)
