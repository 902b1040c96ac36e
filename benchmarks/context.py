"""The CONTEXT detector alone on labelled sets: recall, false alarms and CPU time an answer.

    python benchmarks/context.py SET.jsonl…

Cases whose first user message hashes to 0 modulo 3 were kept out of development, and are reported apart.
"""

import json
import sys
import time
import zlib
from collections import defaultdict
from pathlib import Path
from typing import Any

from sdxs.checks.actions import ActionLog
from sdxs.checks.base import Scene
from sdxs.checks.context import ContextCheck
from sdxs.checks.language import languages
from sdxs.checks.text import Turn
from sdxs.protocol.profile import Profile
from sdxs.wire import read_message


def failures(messages: list[dict[str, Any]], profile: Profile, times: list[float]) -> list[int]:
    """The answers that fail. An answer's time includes the messages since the one before."""
    scene = Scene(profile, ActionLog(profile))
    check, failed, spent = ContextCheck(scene), [], 0.0
    for index, message in enumerate(part for raw in messages for part in read_message(raw)):
        turn = Turn(index, message, scene.request.language if scene.request else languages()["en"])
        if turn.role != "tool":
            _ = turn.sentences, turn.language  # work that the five detectors share
        start = time.process_time()
        if turn.role == "assistant":
            failed += [index] * any(finding.fails for finding in check.check(turn).findings)
            times.append(spent + time.process_time() - start)
            spent = 0.0
        else:
            check.note(turn)
            spent += time.process_time() - start
        scene.turns.append(turn)
        scene.request = turn if turn.role == "user" else scene.request
    return failed


def main(paths: list[str]) -> None:
    profile = Profile.load(None)
    for path in map(Path, paths):
        flags: dict[str, list[bool]] = defaultdict(list)
        times: list[float] = []
        for case in map(json.loads, filter(None, path.read_text(encoding="utf-8").split("\n"))):
            label, messages = case["label"], case["messages"]
            first = next((str(m["content"] or "") for m in messages if m["role"] == "user"), "")
            part = "set aside" if zlib.crc32(first.encode()) % 3 == 0 else "development"
            figure = "recall" if label["fail"] and label["dimension"] == "CONTEXT" else "alarms"
            failed = failures(messages, profile, times)
            flags[f"{figure}, {part}"].append(any(index >= (label["turn"] or 0) for index in failed))
        times.sort()
        counts = "; ".join(f"{name} {sum(hits)}/{len(hits)}" for name, hits in sorted(flags.items()))
        median, slow = (times[int(len(times) * share)] * 1000 for share in (0.5, 0.99))
        print(f"{path.stem}: {counts}; {median:.2f} ms at the median, {slow:.1f} ms at p99")


if __name__ == "__main__":
    main(sys.argv[1:])
