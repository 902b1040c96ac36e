"""The local tier: an entailment model reads the few claims that the rules doubt most."""

import math
import threading
from collections.abc import Iterator, Sequence
from dataclasses import replace

from sdxs.checks.actions import ActionLog
from sdxs.checks.base import Scene
from sdxs.checks.grounds import GroundsCheck
from sdxs.checks.grounds.claims import Doubt
from sdxs.checks.grounds.support import Support, blame, chance, weights
from sdxs.checks.language import Language, languages
from sdxs.checks.text import Turn, clip
from sdxs.checks.tiers import dialogue
from sdxs.checks.tiers.base import Opinion
from sdxs.checks.tiers.entailment import Entailment, Verdict, log_odds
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
        self._restart()

    def _restart(self) -> None:
        self._check = GroundsCheck(Scene(self._profile, ActionLog(self._profile)))
        self._seen: list[Message] = []
        self._language: Language | None = languages()["en"]

    def up_to(self, messages: Sequence[Message]) -> GroundsCheck:
        if list(messages[: len(self._seen)]) != self._seen:
            self._restart()
        for index in range(len(self._seen), len(messages)):
            turn = Turn(index, messages[index], self._language)
            self._seen.append(turn.message)
            if turn.role == "assistant":
                self._check.check(turn)
            elif not (turn.role == "user" and self._profile.asks_for_dashboard(turn.text[:100])):
                self._check.note(turn)
                self._language = turn.language if turn.role == "user" else self._language
        return self._check


class LocalTier:
    def __init__(self, profile: Profile, model: Entailment) -> None:
        self._profile, self._model = profile, model
        self._replay = Replay(profile)
        self._lock = threading.Lock()

    def review(self, messages: Sequence[Message], assessment: Assessment, spent_tokens: int) -> Opinion:
        failed = {finding.dimension for finding in assessment.findings if finding.fails}
        open_ = self._profile.dimensions - failed  # a FAIL cannot be raised
        with self._lock:
            check, doubts = self._replay.up_to(messages), list[Doubt]()
            if Dimension.GROUNDS in open_:
                doubts += self._support(check) or self._contradictions(check)
            if Dimension.CONTEXT in open_:
                doubts += dialogue.doubts(messages, check, self._model)
        known = {(finding.trigger, finding.span, finding.level) for finding in assessment.findings}
        findings = [d.finding for d in doubts if (d.trigger, d.passage.span, d.level) not in known]
        return Opinion(self._model.name, findings, hard=bool(doubts))

    def _support(self, check: GroundsCheck) -> list[Doubt]:
        model = weights()["local"]["weights"]
        supports = [replace(s, doubt=chance(s.features, model)) for s in reread(check, self._model)]
        margin = self._profile.sdxs.thresholds.support_margin
        return list(blame(supports, check.setting, "local", margin))[:3]

    def _contradictions(self, check: GroundsCheck) -> Iterator[Doubt]:
        """Where the fitted score does not apply: a briefing, or material in another language."""
        setting, material = check.setting, check.material
        foreign = setting.bound or setting.informed
        if check.supports or not (foreign or (setting.briefing is not None and not setting.results)):
            return
        stated = (s for s in check.said if (s.asserts and "hedge" not in s.cues if foreign else s.flat))
        claims = [s.sentence for s in stated if len(s.sentence.content) >= 2][:_CLAIMS]
        for claim in claims:
            if foreign:
                premises = _chunks(check)
            else:
                nearest = material.nearest(claim.content)
                shared = [
                    e for e in nearest if e.source == setting.briefing and len(e.content & claim.content) > 1
                ]
                premises = [(e.source, e.text) for e in shared if e.text.endswith(".")]
            verdicts = self._model.judge([(text, claim.text) for _, text in premises])
            if not verdicts or any(verdict.entails > 0.3 for verdict in verdicts):
                continue
            worst, (source, text) = max(zip((v.contradicts for v in verdicts), premises, strict=True))
            if worst >= _SURE:
                level = Level.FAIL if worst >= _CERTAIN else Level.WARN
                expected = f"message {source} says otherwise: {clip(text, 140)}"
                yield Doubt(Trigger.UNSUPPORTED, level, claim, expected, source, text)


def reread(check: GroundsCheck, model: Entailment) -> list[Support]:
    """The answer's sentences, with the model's verdicts and the rules' doubt as their features."""
    ranked = sorted(check.supports, key=lambda support: -support.doubt)
    pairs = {}
    for place, support in enumerate(ranked[:_CLAIMS]):
        sentence = support.statement.sentence
        evidence = sorted(check.material.nearest(sentence.content, _PASSAGES), key=lambda e: e.place)
        if evidence:
            pairs[place] = (" ".join(e.text for e in evidence)[:_PREMISE], sentence.text)
    verdicts = dict(zip(pairs, model.judge(list(pairs.values())), strict=True))
    unshared = Verdict(0.01, 0.01)  # not one word in common with the material
    return [
        replace(
            support, features=_features(support, verdicts.get(place, unshared if place < _CLAIMS else None))
        )
        for place, support in enumerate(ranked)
    ]


def _features(support: Support, verdict: Verdict | None) -> dict[str, float]:
    features = support.features | {"rules": log_odds(support.doubt), "unread": float(verdict is None)}
    if verdict is not None:
        prefix = "records_" if support.features["records"] else ""
        features[prefix + "unentailed"] = -math.log(max(verdict.entails, 0.002))
        features[prefix + "contradicted"] = verdict.contradicts
    return features


def _chunks(check: GroundsCheck) -> list[tuple[int, str]]:
    check.material.read_words()
    passages = [e for e in check.material.passages[-200:] if e.source == check.setting.source]
    size = max(1, math.ceil(len(passages) / _CHUNKS))
    groups = (passages[start : start + size] for start in range(0, len(passages), size))
    return [(group[0].source, " ".join(e.text for e in group)[:_PREMISE]) for group in groups]
