"""The rules tier's time for an answer, and how it grows with a session's length.

python -m benchmarks.speed FILE_OR_FOLDER...
"""

import gc
import statistics
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from sdxs import Monitor, importers
from sdxs.protocol.messages import Conversation, Message


def costs(messages: Sequence[Message]) -> list[float]:
    """Milliseconds for each answer, with the reading of the messages before it."""
    monitor, found, began = Monitor(), [], time.perf_counter()
    for message in messages:
        monitor.observe(message)
        if message.role == "assistant":
            found.append((time.perf_counter() - began) * 1000)
            began = time.perf_counter()
    return found


def growth(sessions: list[Conversation], length: int = 200) -> float:
    """The cost of one long session, against the mean of its ten parts as sessions of their own."""
    messages = [message for session in sessions for message in session.messages][: length * 10]
    size = len(messages) // 10
    parts = [messages[start : start + size] for start in range(0, size * 10, size)]
    short = sum(sum(costs(part)) for part in parts) / 10
    return sum(costs(messages[: size * 10])) / short


def repetition(sessions: list[Conversation], length: int = 200) -> float:
    """The cost of the longest session's opening, held ten times over, against holding it once."""
    messages = max(sessions, key=lambda session: len(session.messages)).messages[:length]
    once = statistics.median(sum(costs(messages)) for _ in range(5))
    return statistics.median(sum(costs(messages * 10)) for _ in range(3)) / once


def main(paths: list[Path]) -> None:
    files = {
        path: [item for item in importers.read(path) if isinstance(item, Conversation)] for path in paths
    }
    for sessions in files.values():  # patterns are compiled on first use
        costs(sessions[0].messages)
    gc.freeze()  # or else the collector's walks over the loaded files are charged to the rules
    print(f"{'file':30} answers  mean ms  median ms  p99 ms  10x joined  10x repeated")
    for path, sessions in files.items():
        times = [cost for session in sessions for cost in costs(session.messages)]
        median, p99 = statistics.median(times), statistics.quantiles(times, n=100, method="inclusive")[98]
        mean = statistics.mean(times)
        longer = f"{growth(sessions):10.1f}x {repetition(sessions):12.1f}x"
        print(f"{path.stem:30} {len(times):7} {mean:8.2f} {median:10.2f} {p99:7.1f} {longer}")


if __name__ == "__main__":
    main([Path(argument) for argument in sys.argv[1:]])
