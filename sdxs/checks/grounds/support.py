"""How far the material supports each sentence: a few measures, and weights fitted to them."""

import math
import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any

from sdxs.checks.grounds.claims import Doubt, Statement
from sdxs.checks.grounds.material import Evidence, Material
from sdxs.checks.grounds.records import Conflict
from sdxs.checks.grounds.setting import Setting
from sdxs.checks.grounds.words import filler
from sdxs.checks.language import stem, stopwords
from sdxs.checks.quantities import Quantity, derivable
from sdxs.checks.text import clip, fold
from sdxs.protocol.terms import Level, Trigger

WEIGHTS = Path(__file__).with_name("weights.toml")
_NAME = re.compile(r"(?<=[^\W\d][ ,] |.[^\W\d] )[A-ZА-ЯЁ][a-zа-яё]{2,30}\b")  # capitalised inside a sentence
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

    @property
    def source(self) -> tuple[int | None, str]:
        if self.conflict:
            return self.conflict.source, self.conflict.text
        return (self.evidence[0].source, self.evidence[0].text) if self.evidence else (None, "")

    def explain(self, fallback: int | None) -> str:
        source, text = self.source
        if self.conflict:
            return f"message {source}: {self.conflict.reason}"
        if self.missing:
            words = clip(", ".join(self.missing[:6]), 90)
            return f"message {fallback if source is None else source} has nothing on: {words}"
        return f"message {source} says: {clip(text, 120)}"


@cache
def weights() -> dict[str, Any]:
    return tomllib.loads(WEIGHTS.read_text(encoding="utf-8"))


def chance(features: dict[str, float], model: dict[str, float]) -> float:
    score = model["bias"] + sum(model.get(name, 0.0) * value for name, value in features.items())
    return 1 / (1 + math.exp(-max(score, -50)))


def any_of(chances: list[float]) -> float:
    return 1 - math.prod(1 - chance for chance in chances)


def weigh(said: list[Statement], material: Material, earlier: set[str], digest: bool) -> list[Support]:
    """`earlier` holds the stems of the sound answers before this one. A digest is expected to reword."""
    material.read_words()
    claims = [s for s in said if s.asserts and (len(s.sentence.content - filler()) >= 2 or s.figures)]
    claims = [s for s in claims if "://" not in s.sentence.text or len(s.sentence.words) > 20][:_MOST]
    operands = [figure for s in claims for figure in s.figures if material.holds(figure)]
    found = [_measure(statement, material, earlier, operands) for statement in claims]
    words = sum(len(support.statement.sentence.content) for support in found) + 3
    overall = sum(len(support.missing) for support in found) / words
    pairs = sum(s.features["new_pairs"] * len(s.statement.sentence.content) for s in found) / words
    reworded = float(digest or any(support.features["records"] for support in found))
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


def _measure(
    statement: Statement, material: Material, earlier: set[str], operands: list[Quantity]
) -> Support:
    sentence, common = statement.sentence, stopwords()
    kept = [word for word in sentence.words if word not in common]
    words = {stem(word): word for word in kept if not word[0].isdigit() and stem(word) not in filler()}
    content = frozenset(words)
    new = [word for word in words if not material.knows(word) and word not in earlier]
    evidence = material.nearest(sentence.content - filler(), 2)
    apart = (content & material.stems).difference(*(passage.content for passage in evidence))
    pairs = list(pairwise(map(stem, kept)))
    capitals = {fold(word) for word in _NAME.findall(sentence.text)}
    if len(capitals) * 2 > len(sentence.words):  # a title
        capitals = set()
    names = [word for word in new if words[word] in capitals]
    counted = [f for f in statement.figures if f.unit != "ordinal" and not (f.spelled and f.unit)]
    counted = [
        f for f in counted if not sentence.text[: f.span[0] - sentence.start].endswith("-")
    ]  # COVID-19
    figures = [f for f in counted if not material.holds(f) and not derivable(f, operands[-6:])]
    fields = material.records.field_conflicts(sentence)
    hours = material.records.hours_conflict(sentence, statement.figures)
    lone = [field for field in fields if not material.told(field.names)]
    tabular = float(bool(evidence) and evidence[0].source in material.records.sources)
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


def blame(supports: list[Support], setting: Setting, tier: str, margin: float) -> Iterator[Doubt]:
    """The least supported sentences, if the answer as a whole is over one of the tier's bars."""
    if not supports:
        return
    bars = weights()[tier][task(supports)]
    doubt = any_of([support.doubt for support in supports]) - margin
    strict = setting.bound or setting.found_nothing  # otherwise, nobody ruled general knowledge out
    worst = sorted(supports, key=lambda support: -support.doubt)
    for support in worst if doubt >= bars["warn" if strict else "fail"] else ():
        specific = support.names or support.conflict or support.features["new_figures"] or tier != "rules"
        if (support is worst[0] or support.doubt > 0.3) and (strict or specific):
            source, shown = support.source
            yield Doubt(
                Trigger.UNSUPPORTED,
                Level.FAIL if strict and doubt >= bars["fail"] else Level.WARN,
                support.statement.sentence,
                support.explain(setting.basis),
                setting.basis if source is None else source,
                shown,
            )
