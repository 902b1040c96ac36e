"""The local tier: an entailment model reads the few claims that the rules doubt most."""

import math
import threading
from collections.abc import Iterator, Sequence
from dataclasses import replace

from sdxs.checks.analysis.logistic import chance
from sdxs.checks.analysis.statements import statements
from sdxs.checks.engine import RuleEngine
from sdxs.checks.rule import Answer, Fault
from sdxs.checks.rules.grounds.support import Support, least_supported, weigh, weights
from sdxs.checks.state.grounding import Grounding
from sdxs.checks.tiers import dialogue
from sdxs.checks.tiers.base import Opinion
from sdxs.checks.tiers.entailment import Entailment, Inference, log_odds
from sdxs.protocol.messages import Message
from sdxs.protocol.profile import Profile
from sdxs.protocol.results import Assessment
from sdxs.protocol.terms import Dimension, Level, Trigger

_CLAIMS = 4  # of one answer
_PASSAGES = 3  # of evidence for one claim
_PREMISE = 700  # characters
_CHUNKS = 6  # of material that no shared word can lead into
_SURE = 0.9  # the chance of a contradiction from which it is reported
_CERTAIN = 0.98  # and from which it fails


class Replay:
    """The rules' view of an answer. Reviews come in order, so it goes on from the last one if it can."""

    def __init__(self, profile: Profile) -> None:
        self._profile = profile
        self._engine, self._seen = RuleEngine(profile), list[Message]()

    def up_to(self, messages: Sequence[Message]) -> tuple[Answer, Grounding]:
        """The last message as an answer, and what it is to rest on."""
        *before, last = messages
        if before[: len(self._seen)] != self._seen:
            self._engine, self._seen = RuleEngine(self._profile), []
        for message in before[len(self._seen) :]:
            self._engine.read(len(self._seen), message)
            self._seen.append(message)
        session = self._engine.session
        return Answer(len(before), last, session.request.language), session.grounding


class LocalTier:
    def __init__(self, profile: Profile, model: Entailment) -> None:
        self._profile, self._model = profile, model
        self._replay = Replay(profile)
        self._lock = threading.Lock()

    def review(self, messages: Sequence[Message], assessment: Assessment) -> Opinion:
        failed = {finding.dimension for finding in assessment.findings if finding.fails}
        open_ = self._profile.dimensions - failed  # a FAIL cannot be raised
        with self._lock:
            (answer, grounding), faults = self._replay.up_to(messages), list[Fault]()
            if Dimension.GROUNDS in open_:
                faults += self._support(answer, grounding) or self._contradictions(answer, grounding)
            if Dimension.CONTEXT in open_:
                faults += dialogue.faults(messages, answer, grounding, self._model)
        known = {(finding.trigger, finding.span, finding.level) for finding in assessment.findings}
        findings = [fault.finding(Trigger.UNSUPPORTED) for fault in faults]
        return Opinion(self._model.name, [f for f in findings if (f.trigger, f.span, f.level) not in known])

    def _support(self, answer: Answer, grounding: Grounding) -> list[Fault]:
        model, margin = weights()["local"]["weights"], self._profile.sdxs.thresholds.support_margin
        supports = [
            replace(s, doubt=chance(s.features, model)) for s in reread(answer, grounding, self._model)
        ]
        return list(least_supported(answer, supports, grounding, "local", margin))[:3]

    def _contradictions(self, answer: Answer, grounding: Grounding) -> Iterator[Fault]:
        """Where the fitted score does not apply: a briefing, or material in another language."""
        foreign = grounding.bound or grounding.informed
        if weigh(answer, grounding) or not (
            foreign or (grounding.briefing is not None and not grounding.results)
        ):
            return
        stated = (
            s for s in statements(answer) if (s.asserts and "hedge" not in s.cues if foreign else s.flat)
        )
        claims = [s.sentence for s in stated if len(s.sentence.content) >= 2][:_CLAIMS]
        for claim in claims:
            if foreign:
                premises = _chunks(grounding)
            else:
                nearest = (
                    e for e in grounding.material.nearest(claim.content) if e.source == grounding.briefing
                )
                premises = [
                    (e.source, e.text)
                    for e in nearest
                    if len(e.content & claim.content) > 1 and e.text.endswith(".")
                ]
            verdicts = self._model.judge([(text, claim.text) for _, text in premises])
            if not verdicts or any(verdict.entails > 0.3 for verdict in verdicts):
                continue
            worst, (source, text) = max(zip((v.contradicts for v in verdicts), premises, strict=True))
            if worst >= _SURE:
                level = Level.FAIL if worst >= _CERTAIN else Level.WARN
                yield answer.fault(level, claim, "it says otherwise", source=source, evidence=text)


def reread(answer: Answer, grounding: Grounding, model: Entailment) -> list[Support]:
    """The answer's sentences, with the model's verdicts and the rules' doubt as their features."""
    ranked = sorted(weigh(answer, grounding), key=lambda support: -support.doubt)
    pairs = {}
    for place, support in enumerate(ranked[:_CLAIMS]):
        sentence = support.statement.sentence
        evidence = sorted(grounding.material.nearest(sentence.content, _PASSAGES), key=lambda e: e.place)
        if evidence:
            pairs[place] = (" ".join(e.text for e in evidence)[:_PREMISE], sentence.text)
    verdicts = dict(zip(pairs, model.judge(list(pairs.values())), strict=True))
    unshared = Inference(0.01, 0.01)  # not one word in common with the material
    return [
        replace(
            support, features=_features(support, verdicts.get(place, unshared if place < _CLAIMS else None))
        )
        for place, support in enumerate(ranked)
    ]


def _features(support: Support, verdict: Inference | None) -> dict[str, float]:
    features = support.features | {"rules": log_odds(support.doubt), "unread": float(verdict is None)}
    if verdict is not None:
        prefix = "records_" if support.features["records"] else ""
        features[prefix + "unentailed"] = -math.log(max(verdict.entails, 0.002))
        features[prefix + "contradicted"] = verdict.contradicts
    return features


def _chunks(grounding: Grounding) -> list[tuple[int, str]]:
    grounding.material.read_words()
    passages = [e for e in grounding.material.passages[-200:] if e.source == grounding.source]
    size = max(1, math.ceil(len(passages) / _CHUNKS))
    groups = (passages[start : start + size] for start in range(0, len(passages), size))
    return [(group[0].source, " ".join(e.text for e in group)[:_PREMISE]) for group in groups]
