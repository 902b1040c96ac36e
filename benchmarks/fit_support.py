"""Fit the weights and bars in sdxs/checks/rules/grounds/weights.toml.

    python benchmarks/fit_support.py rules grounds-ragtruth.jsonl context-ragtruth.jsonl grounds-mtrag.jsonl
    python benchmarks/fit_support.py local grounds-ragtruth.jsonl --cache scores.jsonl
    python benchmarks/fit_support.py dialogue context-citod.jsonl --cache scores.jsonl

The files are labelled conversations, as `sdxs eval` reads them. A third of them, picked by a checksum of
the first user message, is never fitted on. An answer is unsupported if any of its sentences is, so labels
on answers are enough to fit a model of sentences. Fit `local` again after `rules`. It needs SciPy.
"""

import argparse
import json
import tomllib
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy.optimize import minimize

from sdxs.checks.analysis.logistic import chance
from sdxs.checks.rules.grounds.support import WEIGHTS, any_of, task, weigh, weights
from sdxs.checks.tiers.dialogue import exchange
from sdxs.checks.tiers.entailment import Entailment, Inference, Pair
from sdxs.checks.tiers.local import Replay, reread
from sdxs.protocol.profile import DEFAULT
from sdxs.wire import read_message

# The shares of sound answers that may FAIL, and that may FAIL or WARN, for each kind of task.
ALARMS = {
    "rules": {"reply": (0.06, 0.2), "digest": (0.04, 0.22), "records": (0.045, 0.3)},
    "local": {"reply": (0.07, 0.12), "digest": (0.07, 0.16), "records": (0.12, 0.2)},
    "dialogue": {"turn": (0.06, 0.12)},
}
LOCAL = (
    "rules",
    "unread",
    "records",
    "digest",
    "answer_size",
    "unentailed",
    "contradicted",
    "records_unentailed",
    "records_contradicted",
)
EITHER_SIGN = {"bias", "records", "hedged", "digest", "answer_size", "unread"}  # the rest only add doubt
PENALTY = 0.3


@dataclass
class Case:
    task: str
    fails: bool
    held_out: bool
    rows: list[dict[str, float]]  # one a sentence
    marked: list[bool]  # the sentences that the label's note quotes
    failed_already: bool = False


class Cached(Entailment):
    """Keeps the model's verdicts in a file, so that a second fit costs seconds."""

    def __init__(self, path: Path) -> None:
        super().__init__(DEFAULT.sdxs.local_model)
        self._path = path
        lines = path.read_text(encoding="utf-8").split("\n") if path.exists() else []
        self._known = {(a, b): Inference(*rest) for a, b, *rest in map(json.loads, filter(None, lines))}

    def judge(self, pairs: Sequence[Pair]) -> list[Inference]:
        new = [pair for pair in pairs if pair not in self._known]
        with self._path.open("a", encoding="utf-8") as file:
            for pair, verdict in zip(new, super().judge(new), strict=True):
                self._known[pair] = verdict
                print(json.dumps([*pair, *verdict]), file=file)
        return [self._known[pair] for pair in pairs]


def cases(part: str, path: Path, model: Entailment | None) -> Iterator[Case]:
    for case in map(json.loads, filter(None, path.read_text(encoding="utf-8").split("\n"))):
        label = case["label"]
        messages = [m for raw in case["messages"][: label["turn"] + 1] for m in read_message(raw)]
        held_out = zlib.crc32(next(m.text for m in messages if m.role == "user").encode()) % 3 == 0
        answer, grounding = Replay(DEFAULT).up_to(messages)
        if model and part == "dialogue":
            if found := exchange(messages, answer, grounding, model):
                yield Case("turn", label["fail"], held_out, [found[0]], [False])
        elif supports := weigh(answer, grounding):
            kind, failed = task(supports), False
            if model:
                failed = any_of([s.doubt for s in supports]) >= weights()["rules"][kind]["fail"]
                # A FAIL is never sent to the model.
                supports = [] if failed else reread(answer, grounding, model)
            quote = "".join(label["note"].split("; ", 2)[2:])[:40]
            marked = [len(quote) > 8 and quote in s.statement.sentence.text for s in supports]
            yield Case(kind, label["fail"], held_out, [s.features for s in supports], marked, failed)


def fit(train: list[Case], names: list[str]) -> dict[str, float]:
    x = np.array([[row.get(n, float(n == "bias")) for n in names] for case in train for row in case.rows])
    owner = np.array([n for n, case in enumerate(train) for _ in case.rows])
    marked = np.array([mark and case.fails for case in train for mark in case.marked])
    fails = np.array([case.fails for case in train])
    penalty = PENALTY * np.array([name != "bias" for name in names])

    def loss(w: Any) -> tuple[float, Any]:
        z = x @ w
        sound = np.bincount(owner, np.logaddexp(0, z)) + 1e-9  # minus the log chance that all are supported
        doubt, each = -np.expm1(-sound), 1 / (1 + np.exp(-z))
        value = np.where(fails, -np.log(doubt), sound).sum() + np.logaddexp(0, -z[marked]).sum() / 2
        slope = np.where(fails, (doubt - 1) / doubt, 1)[owner] * each - marked * (1 - each) / 2
        return value + (penalty * w**2).sum() / 2, x.T @ slope + penalty * w

    bounds = [(None if name in EITHER_SIGN else 0, None) for name in names]
    best = minimize(loss, [-3.0 * (name == "bias") for name in names], jac=True, bounds=bounds).x
    return {name: round(float(weight), 2) for name, weight in zip(names, best, strict=True)}


def score(case: Case, model: dict[str, float]) -> float:
    return 1.0 if case.failed_already else any_of([chance(row, model) for row in case.rows])


def write(part: str, tables: dict[str, dict[str, float]]) -> None:
    parts = tomllib.loads(WEIGHTS.read_text(encoding="utf-8")) | {part: tables}
    lines = ["# Written by benchmarks/fit_support.py."]
    for name, content in parts.items():
        for table, values in content.items():
            lines += ["", f"[{name}.{table}]", *(f"{key} = {value}" for key, value in values.items())]
    WEIGHTS.write_text("\n".join(lines) + "\n", encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("part", choices=sorted(ALARMS))
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--cache", type=Path, default=Path("scores.jsonl"), help="of the model's verdicts")
    args = parser.parse_args()
    entailment = None if args.part == "rules" else Cached(args.cache)
    sets = {path.stem: list(cases(args.part, path, entailment)) for path in args.files}
    train = [case for found in sets.values() for case in found if not case.held_out]
    names = LOCAL if args.part == "local" else train[0].rows[0]
    model = fit([case for case in train if case.rows], ["bias", *names])
    bars = {}
    for kind, shares in ALARMS[args.part].items():
        sound = [score(case, model) for case in train if case.task == kind and not case.fails]
        fail, warn = (round(float(np.quantile(sound, 1 - share)), 3) for share in shares)
        bars[kind] = {"fail": fail, "warn": warn}
    write(args.part, {"weights": model, **bars})
    for name, found in sets.items():
        for held_out in (False, True):
            line = f"{name:20} {'set aside' if held_out else 'fitted on'}"
            for level in ("fail", "warn"):
                recall, alarm = (
                    np.mean(
                        [
                            score(c, model) >= bars[c.task][level]
                            for c in found
                            if (c.held_out, c.fails) == key
                        ]
                    )
                    for key in ((held_out, True), (held_out, False))
                )
                line += f"  {level}: recall {recall:.2f} alarm {alarm:.2f}"
            print(line)


if __name__ == "__main__":
    main()
