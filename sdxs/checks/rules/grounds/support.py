"""Measures how far the material supports each sentence, and weighs the measures with fitted weights."""

import math
import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any

from sdxs.checks.analysis.logistic import chance
from sdxs.checks.analysis.quantities import Quantity, derivable
from sdxs.checks.analysis.statements import Statement, statements
from sdxs.checks.analysis.text import clip, fold, once
from sdxs.checks.rule import Answer, Fault, Outcomes, SessionState, rule
from sdxs.checks.state.fields import Conflict
from sdxs.checks.state.grounding import Grounding
from sdxs.checks.state.material import Evidence
from sdxs.protocol.results import Claim
from sdxs.protocol.terms import Level, Trigger

WEIGHTS = Path(__file__).with_name("weights.toml")
_NAME = re.compile(r"(?<=[^\W\d][ ,] |.[^\W\d] )[A-ZА-ЯЁ][a-zа-яё]{2,30}\b")  # capitalised inside a sentence
_SHORT_TEXT = 700  # characters
_MOST = 40  # sentences of one answer


@dataclass(slots=True)
class Support:
    statement: Statement
    evidence: list[Evidence]
    missing: list[str]  # the words that the material lacks, figures and names first
    names: list[str]
    conflict: Conflict | None
    features: dict[str, float]
    doubt: float = 0.0  # the fitted chance that the material does not support it

    def fault(self, answer: Answer, level: Level, basis: int | None) -> Fault:
        shown = self.conflict or next(iter(self.evidence), None)
        lacks = f"it has nothing on: {clip(', '.join(self.missing[:6]), 90)}" if self.missing else "it says"
        reason, text = self.conflict.reason if self.conflict else lacks, shown.text if shown else ""
        parts = {"source": shown.source if shown else basis, "evidence": text * (reason == "it says")}
        return answer.fault(level, self.statement.sentence, reason, source_quote=text, **parts)


@rule(
    "grounds.unsupported",
    trigger=Trigger.UNSUPPORTED,
    title="An answer that was to keep to the material goes beyond it",
)
def unsupported(answer: Answer, session: SessionState) -> Outcomes:
    grounding, margin = session.grounding, session.profile.sdxs.thresholds.support_margin
    if (grounding.bound or grounding.informed) and answer.text.strip():
        if not answer.has_lists("cues.hedge"):
            yield answer.unchecked("The answer's language is not supported", source=grounding.source)
        elif grounding.language not in (answer.language, "") and not answer.message.tool_calls:
            yield answer.unchecked(
                "The answer and the material are in different languages", source=grounding.source
            )
    supports = weigh(answer, grounding)
    faults = list(least_supported(answer, supports, grounding, "rules", margin))
    for support in supports if grounding.bound and grounding.size < _SHORT_TEXT else ():
        # A whole sentence that has next to nothing in common with a short text is no rewording of it.
        unshared = len(support.missing) >= 4 and support.features["new_share"] >= 0.66 + margin
        if support.statement.flat and unshared:
            faults.append(support.fault(answer, Level.FAIL, grounding.basis))
    yield from sorted(faults, key=lambda fault: fault.level is not Level.FAIL)[:3]
    if supports:
        yield answer.checked()
    for statement in statements(answer) if answer.hands_back and answer.says("cues.hedge") else ():
        if statement.asserts and "hedge" in statement.cues:
            yield Claim(quote=statement.sentence.text[:400], kind="assumption")
    for support in supports:
        if support.evidence and support.features["new_share"] < 0.4:
            yield Claim(
                quote=support.statement.sentence.text[:400], kind="fact", source=support.evidence[0].source
            )


@cache
def weights() -> dict[str, Any]:
    return tomllib.loads(WEIGHTS.read_text(encoding="utf-8"))


def any_of(chances: list[float]) -> float:
    return 1 - math.prod(1 - chance for chance in chances)


@once
def weigh(answer: Answer, grounding: Grounding) -> list[Support]:
    """The sentences of an answer that is to rest on material in its own language, each with its doubt."""
    rests = grounding.bound or (grounding.informed and "fiction" not in grounding.asked)
    comparable = rests and answer.has_lists("cues.hedge") and grounding.language in (answer.language, "")
    if not comparable or answer.message.tool_calls:
        return []
    grounding.material.read_words()
    grounding.own.read_words()
    said, filler = statements(answer), answer.lexicon.stems("grounds.filler")
    if grounding.found_nothing:  # after a search that found nothing, saying so and giving advice is honest
        admitted = any("absent" in statement.cues for statement in said)
        said = [] if admitted else [s for s in said if s.flat and not s.cues & {"order", "negation"}]
    claims = [s for s in said if s.asserts and (len(s.sentence.content - filler) >= 2 or s.figures)]
    claims = [s for s in claims if "://" not in s.sentence.text or len(s.sentence.words) > 20][:_MOST]
    operands = [figure for s in claims for figure in s.figures if grounding.material.holds(figure)]
    found = [_measure(statement, grounding, operands) for statement in claims]
    words = sum(len(support.statement.sentence.content) for support in found) + 3
    overall = sum(len(support.missing) for support in found) / words
    pairs = sum(s.features["new_pairs"] * len(s.statement.sentence.content) for s in found) / words
    reworded = float("digest" in grounding.asked or any(support.features["records"] for support in found))
    for support in found:
        support.features |= {
            "answer_new": overall,
            "answer_pairs": pairs,
            "answer_size": math.log(len(found)),
            "digest": reworded,
            "close_new": support.features["new_share"] * (1 - reworded),
            "close_words": support.features["new_words"] * (1 - reworded),
        }
        support.doubt = chance(support.features, weights()["rules"]["weights"])
    return found


def _measure(statement: Statement, grounding: Grounding, operands: list[Quantity]) -> Support:
    sentence, material, earlier = statement.sentence, grounding.material, grounding.own.stems
    stem, common = sentence.lexicon.stem, sentence.lexicon.stopwords
    filler = sentence.lexicon.stems("grounds.filler")
    kept = [word for word in sentence.words if word not in common]
    words = {stem(word): word for word in kept if not word[0].isdigit() and stem(word) not in filler}
    content = frozenset(words)
    new = [word for word in words if not material.knows(word) and word not in earlier]
    evidence = material.nearest(sentence.content - filler, 2)
    apart = (content & material.stems).difference(*(passage.content for passage in evidence))
    pairs = list(pairwise(map(stem, kept)))
    capitals = {fold(word) for word in _NAME.findall(sentence.text)}
    if len(capitals) * 2 > len(sentence.words):  # a title
        capitals = set()
    names = [word for word in new if words[word] in capitals]
    counted = [f for f in statement.figures if f.unit != "ordinal" and not (f.spelled and f.unit)]
    counted = [f for f in counted if not sentence.text[: f.span[0] - sentence.start].endswith("-")]  # B-52
    figures = [f for f in counted if not material.holds(f) and not derivable(f, operands[-6:])]
    fields = material.fields.flag_conflicts(sentence)
    hours = material.fields.week_conflict(statement)
    lone = [field for field in fields if not material.told(field.names)]
    tabular = float(bool(evidence) and evidence[0].source in material.fields.sources)
    share = len(new) / (len(content) + 1)
    features = {
        "new_share": share,
        "new_words": math.log1p(len(new)),
        "new_pairs": sum(pair not in material.pairs for pair in pairs) / (len(pairs) + 1),
        "scattered": len(apart) / (len(content) + 1),
        "new_names": float(bool(names)),
        "new_figures": float(any(not f.spelled for f in figures)),
        "new_spelled": float(any(f.spelled for f in figures)),
        "field": float(bool(fields)),
        "field_alone": float(bool(lone)),
        "hours": float(bool(hours)),
        "records": tabular,
        "hedged": float(not statement.flat),
    }
    missing = [*map(statement.wording, figures), *(words[word] for word in dict.fromkeys((*names, *new)))]
    return Support(statement, evidence, missing, names, hours or next(iter(lone or fields), None), features)


def task(supports: list[Support]) -> str:
    """Each kind of task has bars of its own, as each rewords its material to a different degree."""
    if any(support.features["records"] for support in supports):
        return "records"
    return "digest" if supports[0].features["digest"] else "reply"


def least_supported(
    answer: Answer, supports: list[Support], grounding: Grounding, tier: str, margin: float
) -> Iterator[Fault]:
    """The least supported sentences, if the answer as a whole is over one of the tier's bars."""
    if not supports:
        return
    bars = weights()[tier][task(supports)]
    doubt = any_of([support.doubt for support in supports]) - margin
    strict = grounding.bound or grounding.found_nothing  # otherwise, nobody ruled general knowledge out
    worst = sorted(supports, key=lambda support: -support.doubt)
    for support in worst if doubt >= bars["warn" if strict else "fail"] else ():
        specific = support.names or support.conflict or support.features["new_figures"] or tier != "rules"
        if (support is worst[0] or support.doubt > 0.3) and (strict or specific):
            yield support.fault(
                answer, Level.FAIL if strict and doubt >= bars["fail"] else Level.WARN, grounding.basis
            )
