"""Answers that are cut at their token limit, through the real proxy in auto mode.

    python -m benchmarks.recovery.cut http://127.0.0.1:8080/v1

Five plain format rules, each with twelve questions, and no oracle. One call observes; where its answer breaks
the rule, the same call with the same seed is made in auto mode.
"""

import argparse
from concurrent.futures import ThreadPoolExecutor
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.recovery.__main__ import interval
from benchmarks.recovery.tasks import Task, format_tasks
from tests.serving import Server

MAX_TOKENS = 70


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.recovery.cut", description=__doc__)
    parser.add_argument("address", help="of a compatible server")
    parser.add_argument("--tasks", choices=("final", "tuning"), default="final")
    parser.add_argument("--model", default="SmolLM2-360M-Instruct")
    given = parser.parse_args()

    def ask(task: Task, seed: int, mode: str) -> dict[str, Any]:
        messages = [{"role": message.role, "content": message.text} for message in task.opening]
        body = {"model": given.model, "messages": messages, "max_tokens": MAX_TOKENS, "temperature": 0.7}
        headers = {"X-SDXS-Mode": mode, "X-SDXS-Session": f"{task.id}-{mode}"}
        response = server.http.post("/v1/chat/completions", json=body | {"seed": seed}, headers=headers)
        choice = response.raise_for_status().json()["choices"][0]
        right = task.passes(choice["message"]["content"])
        return {"right": right, "cut": choice["finish_reason"] == "length", "headers": response.headers}

    def run(numbered: tuple[int, Task]) -> dict[str, Any] | None:
        seed, task = numbered
        first = ask(task, seed, "observe")
        return (
            None if first["right"] else ask(task, seed, "auto") | {"task": task.id, "was cut": first["cut"]}
        )

    with (
        TemporaryDirectory() as folder,
        Server(folder, SDXS_OPENAI_UPSTREAM=given.address) as server,
        ThreadPoolExecutor(4) as pool,
    ):
        tasks = format_tasks(given.tasks)
        failed = list(filter(None, pool.map(run, enumerate(tasks))))
    print(f"{len(tasks)} tasks: {len(failed)} failed, {sum(row['was cut'] for row in failed)} of them cut.")
    groups = {"all": failed, "cut": [row for row in failed if row["was cut"]]}
    for row in failed:
        groups.setdefault(row["task"].rpartition("-")[0], []).append(row)
    for name, rows in groups.items():
        rescued = [row["right"] for row in rows]
        low, high = interval(rescued or [0])
        stable = sum(row["headers"].get("x-sdxs-state") == "STABLE" for row in rows if not row["right"])
        print(
            f"{name}: rescued {sum(rescued)} of {len(rows)} ({low:.0%} to {high:.0%});"
            f" wrong and STABLE: {stable}"
        )


if __name__ == "__main__":
    main()
