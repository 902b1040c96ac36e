"""Fits the weights that read a user's reaction, and reports how they do on owners that they never saw."""

import argparse
import json
import math
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_matrix
from scipy.special import expit

from benchmarks.hindsight import data
from benchmarks.hindsight.data import Sample
from sdxs.checks.analysis.hindsight.features import COMPLAINTS, Features
from sdxs.checks.analysis.hindsight.model import KINDS, WEIGHTS

Weights = dict[str, float]
BARS = {"reaction": 0.58, "replied": 0.47, "warn": 0.3}
FOLDS = 9
_STRENGTH = 0.4  # the inverse of the penalty on weights
_WRITTEN = 0.8  # what a written example counts for, beside a real one
_COPIES = 0.6  # how freely the written examples may weigh a cue otherwise
_SMALLEST = 0.07  # of the weights that are kept


def _own_features(sample: Sample, seen: Features) -> Features:
    """Written examples have more faults and harder negatives than life has. A bias and copies of the cues
    that they alone have take that up, and are dropped after fitting. Real sessions hold too few short,
    plain complaints, so those are learned from both alike."""
    copies = {f"written {name}": _COPIES for name in seen if ":" not in name}
    return copies | {"written": 3.0} if sample.written and "short complaint" not in seen else {}


def fit(
    samples: Sequence[Sample], view: str, target: Callable[[Sample], bool], smallest: float = _SMALLEST
) -> Weights:
    """A term that only one owner used is left out, so no weight is about one person or project."""
    rows = [
        (sample, seen) for sample in samples if (seen := getattr(sample, view)) and sample.kind != "unclear"
    ]
    owners = defaultdict(set)
    for sample, seen in rows:
        for name in seen:
            owners[name].add(sample.owner)
    sizes = Counter(sample.owner for sample, _ in rows)
    mixed = not all(sample.written for sample in samples)
    table = [
        {name: value for name, value in seen.items() if len(owners[name]) > 1}
        | (_own_features(sample, seen) if mixed else {})
        for sample, seen in rows
    ]
    counts = [_WRITTEN if s.written else min(1.5, math.sqrt(80 / sizes[s.owner])) for s, _ in rows]
    rising = COMPLAINTS if target is is_fault else frozenset()
    weights = regress(table, [target(sample) for sample, _ in rows], counts, rising)
    return {
        name: round(weight, 2)
        for name, weight in weights.items()
        if name == "bias" or (abs(weight) >= smallest and not name.startswith("written"))
    }


def regress(
    rows: list[Features], targets: list[bool], counts: list[float], rising: frozenset[str]
) -> Weights:
    """Logistic regression, in which the features in `rising` can only raise the chance."""
    names = ["bias", *sorted({name for row in rows for name in row})]
    place = {name: number for number, name in enumerate(names)}
    cells = [(v, n, place[name]) for n, row in enumerate(rows) for name, v in (row | {"bias": 1.0}).items()]
    values, lines, columns = zip(*cells, strict=True)
    table, truth, count = csr_matrix((values, (lines, columns))), np.array(targets), np.array(counts)
    penalty = np.array([0.0, *[1 / _STRENGTH] * (len(names) - 1)])

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        score = table @ weights
        value = count @ (np.logaddexp(0, score) - truth * score) + penalty @ weights**2 / 2
        return value, table.T @ (count * (expit(score) - truth)) + penalty * weights

    bounds = [(0 if name in rising else None, None) for name in names]
    fitted = minimize(loss, np.zeros(len(names)), jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-7)
    return dict(zip(names, map(float, fitted.x), strict=True))


def is_fault(sample: Sample) -> bool:
    return sample.fault


def chance(weights: Weights, seen: Features | None) -> float:
    score = weights["bias"] + sum(weights.get(name, 0) * value for name, value in (seen or {}).items())
    return 1 / (1 + math.exp(-score)) if seen else 0.0


def held_out(samples: list[Sample]) -> list[tuple[float, float]]:
    """Each sample's chances before and after the reply, by models that saw nothing of its owner."""
    faults = Counter(sample.owner for sample in samples if sample.fault)
    owners = sorted({(sample.written, -faults[sample.owner], sample.owner) for sample in samples})
    fold = {owner: place % FOLDS for place, (*_, owner) in enumerate(owners)}
    models = [
        [
            fit([s for s in samples if fold[s.owner] != number], view, is_fault)
            for view in ("reaction", "replied")
        ]
        for number in range(FOLDS)
    ]
    return [
        (chance(models[fold[s.owner]][0], s.reaction), chance(models[fold[s.owner]][1], s.replied))
        for s in samples
    ]


def report(samples: list[Sample], chances: list[tuple[float, float]]) -> str:
    lines = [
        "| Group | Faults | Others | Recall | Precision | Before the reply | Calm sessions flagged |",
        "|---" * 7 + "|",
    ]
    groups = defaultdict(list)
    for sample, (at_once, replied) in zip(samples, chances, strict=True):
        early = at_once >= BARS["reaction"]
        for name in (sample.group,) if sample.written else ("all", *sample.group.split("-")):
            groups[name].append((sample, early, early or replied >= BARS["replied"]))
    for name, rows in sorted(groups.items()):
        scored = [row for row in rows if row[0].kind != "unclear"]
        faults = sum(sample.fault for sample, _, _ in scored)
        shares = []
        for flagged in ([s for s, _, late in scored if late], [s for s, early, _ in scored if early]):
            right = sum(sample.fault for sample in flagged)
            shares += [right / faults, right / max(len(flagged), 1)]
        calm = {s.session for s, _, _ in rows} - {
            s.session for s, _, _ in rows if s.fault or s.kind == "unclear"
        }
        noisy = f"{len(calm & {s.session for s, _, late in rows if late})} of {len(calm)}" if calm else ""
        cells = "{:.2f} | {:.2f} | {:.2f} at {:.2f}".format(*shares)
        lines.append(f"| {name} | {faults} | {len(scored) - faults} | {cells} | {noisy} |")
    return "\n".join(lines)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.hindsight", description=__doc__)
    parser.add_argument(
        "folder", type=Path, help="of labelled sessions; `benchmarks/field.py` has its layout"
    )
    parser.add_argument("--write", action="store_true", help="fit on everything, and replace the weights")
    given = parser.parse_args()
    samples = [*data.real(given.folder), *data.written()]
    print(report(samples, held_out(samples)))
    if not given.write:
        return
    weights = {view: fit(samples, view, is_fault) for view in ("reaction", "replied")}
    weights["accepted"] = fit(
        [s for s in samples if s.written], "reaction", lambda s: s.kind == "accept", 0.1
    )
    faults = [sample for sample in samples if sample.fault]
    for kind in KINDS:
        weights[kind] = fit(faults, "replied", lambda s, kind=kind: s.kind == kind, 0.15)  # type: ignore[misc]
    text = json.dumps({"bars": BARS, "weights": weights}, ensure_ascii=False, separators=(",", ":"))
    WEIGHTS.write_text(text + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
