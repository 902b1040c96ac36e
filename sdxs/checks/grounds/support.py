"""How far the material supports each sentence: a few measures, and weights fitted to them."""

import math
import tomllib
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any

from sdxs.checks.grounds.claims import Statement
from sdxs.checks.grounds.material import Evidence, Material
from sdxs.checks.grounds.records import Conflict
from sdxs.checks.grounds.words import filler
from sdxs.checks.language import stem, stopwords
from sdxs.checks.quantities import Quantity, derivable
from sdxs.checks.text import WORD, clip

WEIGHTS = Path(__file__).with_name("weights.toml")
_MOST = 40  # sentences of one answer


@dataclass(slots=True)
class Support:
    statement: Statement
    evidence: list[Evidence]
    missing: list[str]  # the words that the material lacks, figures and names first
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
            return f"message {fallback if source is None else source} has nothing on: {clip(', '.join(self.missing[:6]), 90)}"
        return f"message {source} says: {clip(text, 120)}"


@cache
def weights() -> dict[str, Any]:
    return tomllib.loads(WEIGHTS.read_text(encoding="utf-8"))


def chance(features: dict[str, float], model: dict[str, float]) -> float:
    score = model["bias"] + sum(model.get(name, 0.0) * value for name, value in features.items())
    return 1 / (1 + math.exp(-max(score, -50)))


def any_of(chances: list[float]) -> float:
    return 1 - math.prod(1 - chance for chance in chances)


def weigh(said: list[Statement], material: Material, earlier: set[str]) -> list[Support]:
    """`earlier` holds the stems of the sound answers before this one."""
    material.read_words()
    claims = [s for s in said if s.asserts and (len(s.sentence.content - filler()) >= 2 or s.figures)][:_MOST]
    operands = [figure for s in claims for figure in s.figures if material.holds(figure)]
    found = [_measure(statement, material, earlier, operands) for statement in claims]
    words = sum(len(support.statement.sentence.content) for support in found)
    overall = sum(len(support.missing) for support in found) / max(words, 1)
    for support in found:
        support.features |= {"answer_new": overall, "answer_size": math.log(len(found))}
        support.doubt = chance(support.features, weights()["rules"])
    return found


def _measure(
    statement: Statement, material: Material, earlier: set[str], operands: list[Quantity]
) -> Support:
    sentence, common = statement.sentence, stopwords()
    kept = [word for word in sentence.words if word not in common]
    words = {stem(word): word for word in kept if not word[0].isdigit() and stem(word) not in filler()}
    content = frozenset(words)
    new = [word for word in words if word not in material.stems and word not in earlier]
    evidence = material.nearest(sentence.content - filler(), 2)
    known = content & material.stems
    apart = known.difference(*(passage.content for passage in evidence))
    pairs = list(pairwise(map(stem, kept)))
    capitals = {
        word.lower() for word in WORD.findall(sentence.text.rpartition(":")[2])[1:] if word[0].isupper()
    }
    names = (
        [word for word in new if words[word] in capitals] if len(capitals) * 2 < len(sentence.words) else []
    )
    figures = [
        figure
        for figure in statement.figures
        if (figure.unit or not figure.spelled)
        and figure.unit != "ordinal"
        and not material.holds(figure)
        and not derivable(figure, operands[-6:])
    ]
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
        "new_figures": float(bool(figures)),
        "field": float(bool(fields)),
        "field_alone": float(bool(lone)),
        "hours": float(bool(hours)),
        "records": tabular,
        "records_new": tabular * share,
        "hedged": float(not statement.flat),
        "lead_in": float(sentence.text.rstrip("*_ ").endswith(":")),
    }
    missing = [*map(statement.wording, figures), *(words[word] for word in dict.fromkeys((*names, *new)))]
    return Support(statement, evidence, missing, hours or next(iter(lone or fields), None), features)
