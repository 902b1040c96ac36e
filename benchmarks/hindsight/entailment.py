"""Would the local tier's model read the user's reaction better?

    python -m benchmarks.hindsight.entailment FOLDER

A model may only raise a level. So it reads the reactions that get a WARN, and is scored by held-out owners.
"""

import sys
from pathlib import Path

from benchmarks.hindsight import data
from benchmarks.hindsight.__main__ import BARS, chance, held_out, regress
from sdxs.checks.tiers.entailment import Entailment, log_odds
from sdxs.protocol.profile import DEFAULT

_OF_THE_USER = ("It still does not work.", "You made a mistake.", "Here is a new task.")
_CHARS = 400


def _verdicts(model: Entailment, sample: data.Sample) -> dict[str, float]:
    answer, said, reply = sample.answer[:_CHARS], sample.text[:_CHARS], sample.reply[:_CHARS]
    pairs = [(said, answer), (reply, "My earlier answer was wrong."), *((said, one) for one in _OF_THE_USER)]
    verdicts = enumerate(model.judge(pairs))
    return {
        f"{n} {side}": log_odds(p) / 4 for n, verdict in verdicts for side, p in verdict._asdict().items()
    }


def main() -> None:
    samples = [*data.real(Path(sys.argv[1])), *data.written()]
    doubted = [
        sample
        for sample, (at_once, replied) in zip(samples, held_out(samples), strict=True)
        if not sample.written and sample.kind != "unclear" and max(at_once, replied) >= BARS["warn"]
        if at_once < BARS["reaction"] and replied < BARS["replied"]
    ]
    model = Entailment(DEFAULT.sdxs.local_model)
    rows, raised = [(sample, _verdicts(model, sample)) for sample in doubted], []
    for owner in {sample.owner for sample in doubted}:
        table, faults = zip(*((seen, one.fault) for one, seen in rows if one.owner != owner), strict=True)
        weights = regress(list(table), list(faults), [1.0] * len(table), frozenset())
        raised += [one.fault for one, seen in rows if one.owner == owner and chance(weights, seen) >= 0.5]
    print(f"{len(doubted)} reactions get a WARN, and {sum(one.fault for one in doubted)} of them are faults.")
    print(f"The model would raise {len(raised)}, and be right about {sum(raised)}.")


if __name__ == "__main__":
    main()
