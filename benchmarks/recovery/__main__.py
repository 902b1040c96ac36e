"""Tasks rescued, tasks broken and tokens for each arm, with paired intervals."""

import argparse
import json
import random
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import fmean

from benchmarks.recovery.arms import ARMS, Cache, Outcome, Seeded, opening
from benchmarks.recovery.tasks import Task, load
from sdxs.chat.providers import KINDS, connect
from sdxs.errors import SdxsError

Results = list[tuple[Task, dict[str, Outcome]]]


def interval(values: Sequence[float]) -> tuple[float, float]:
    """95%, by a seeded bootstrap over tasks. Given each task's difference between arms, it is paired."""
    draw = random.Random(0)
    means = sorted(fmean(draw.choices(values, k=len(values))) for _ in range(4000))
    return means[100], means[-101]


def report(results: Results) -> str:
    failed = [(task, arms) for task, arms in results if not arms["untouched"].right]
    right = [arms for _, arms in results if arms["untouched"].right]
    families = list(dict.fromkeys(task.family for task, _ in results))
    lines = [f"{len(results)} tasks: {len(right)} right at once, {len(failed)} failed.", ""]
    lines.append(f"| Arm | Rescued (95%) | {' | '.join(families)} | Broken | Tokens a task (95%) |")
    lines.append("|---" * (4 + len(families)) + "|")
    for arm in ARMS:
        rescued = [arms[arm].right for _, arms in failed]
        low, high = interval(rescued or [0])
        cells = [
            arm,
            f"{sum(rescued)} of {len(failed)}, {fmean(rescued or [0]):.0%} ({low:.0%} to {high:.0%})",
        ]
        for family in families:
            own = [arms[arm].right for task, arms in failed if task.family == family]
            cells.append(f"{sum(own)} of {len(own)}")
        cells.append(f"{sum(not arms[arm].right for arms in right)} of {len(right)}")
        tokens = [arms[arm].tokens for _, arms in results]
        cells.append("{:.0f} ({:.0f} to {:.0f})".format(fmean(tokens), *interval(tokens)))
        lines.append(f"| {' | '.join(cells)} |")
    lines.append("")
    pairs = (("sdxs", "retry"), ("sdxs", "joined"), ("told", "retry"), ("told alone", "retry"))
    for ours, rival in pairs if failed else ():
        gain = [100 * (arms[ours].right - arms[rival].right) for _, arms in failed]
        cost = [arms[ours].tokens - arms[rival].tokens for _, arms in results]
        lines.append(
            "{} less {}, paired: {:+.0f} points rescued ({:+.0f} to {:+.0f}), ".format(
                ours, rival, fmean(gain), *interval(gain)
            )
            + "{:+.0f} tokens a task ({:+.0f} to {:+.0f}).".format(fmean(cost), *interval(cost))
        )
    return "\n".join(lines)


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.recovery", description=__doc__)
    parser.add_argument(
        "tasks", nargs="?", default="final", help="final, tuning, or a JSONL file of sharded tasks"
    )
    parser.add_argument("--provider", choices=KINDS, default="compatible")
    parser.add_argument("--model", default="SmolLM2-360M-Instruct")
    parser.add_argument("--address", help="of a compatible server, such as http://127.0.0.1:8080/v1")
    parser.add_argument(
        "--cache", type=Path, default=Path("recovery-cache.jsonl"), help="delete it to start anew"
    )
    parser.add_argument("--limit", type=int, help="run only the first so many tasks")
    parser.add_argument("--max-tokens", type=int, default=80)
    parser.add_argument("--temperature", type=float, default=0.7)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--parallel", type=int, default=8)
    parser.add_argument("--transcripts", type=Path, help="write each arm's conversation here, as JSONL")
    given = parser.parse_args()
    cache = Cache(given.cache)

    def run(task: Task) -> tuple[Task, dict[str, Outcome]]:
        start = opening(task, Seeded(model, cache, task, given.seed))
        return task, {
            name: arm(task, start, Seeded(model, cache, task, given.seed)) for name, arm in ARMS.items()
        }

    try:
        options = {"max_tokens": given.max_tokens, "temperature": given.temperature}
        model = connect(given.provider, given.model, base_url=given.address, **options)
        with ThreadPoolExecutor(given.parallel) as pool:
            results = list(pool.map(run, load(given.tasks)[: given.limit]))
    except SdxsError as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    if given.transcripts:
        with given.transcripts.open("w", encoding="utf-8") as file:
            for task, arms in results:
                for name, outcome in arms.items():
                    messages = [json.loads(message.compact()) for message in outcome.transcript]
                    row = {"id": task.id, "arm": name, "right": outcome.right, "messages": messages}
                    print(json.dumps(row, ensure_ascii=False), file=file)
    print(f"{given.model}, {report(results)}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
