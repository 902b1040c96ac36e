"""The hook over real coding sessions: what it would have said, and how long it takes.

python -m benchmarks.hook FIELD
"""

import gzip
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from benchmarks import field
from sdxs.hook import advice
from sdxs.monitor import Monitor
from sdxs.protocol.speakers import is_typed
from tests.serving import ROOT
from tests.upstream import Upstream

_SAMPLED = 6  # every so-manyth log is timed


def replay(sessions: list[field.Labelled]) -> None:
    """Every reply that no further step follows is taken for a stop."""
    counts = Counter[str]()
    for session in sessions:
        monitor, sent, messages = Monitor(session_id=session.id), "", session.messages
        for index, message in enumerate(messages):
            monitor.observe(message)
            if message.role == "assistant" and not message.tool_calls:
                if index + 1 == len(messages) or messages[index + 1].role != "assistant":
                    counts["stops"] += 1
                    if said := advice.at_stop(monitor).to_model:
                        print(f"{session.id}, message {index}:\n{said}\n")
                        counts["stops sent back"] += 1
                        sent = said
            elif is_typed(message):
                label = session.prompts.get(index, {}).get("label", "unlabelled")
                counts.update({label: 1, f"{label} sent back": bool(sent)})
                counts[f"{label} reminded"] += bool(advice.at_prompt(monitor, Path()).to_model)
                sent = ""
    print(*(f"{name}: {count}" for name, count in sorted(counts.items())), sep="\n")


def seconds(home: Path, log: Path, server: Upstream, event: dict[str, str], idle: int) -> float:
    """A whole process, as an agent waits for it. Its delivery is over before the next one starts."""
    env = {"HOME": str(home), "PYTHONPATH": str(ROOT), "SDXS_DB": str(home / "db"), "SDXS_URL": server.url}
    env |= {"TMPDIR": str(home), "SDXS_HOOK_IDLE_SECONDS": str(idle)}
    payload, sent = json.dumps(event | {"transcript_path": str(log)}).encode(), len(server.requests)
    began = time.perf_counter()
    subprocess.run(
        [sys.executable, "-P", "-m", "sdxs", "hook"], input=payload, env=env, stdout=subprocess.PIPE
    )
    took = time.perf_counter() - began
    while len(server.requests) == sent:
        time.sleep(0.1)
    time.sleep(0.3)
    return took


def timings(folder: Path, sessions: list[field.Labelled], idle: int) -> None:
    """With `idle`, the warm process stays for so many seconds; with 0 there is none."""

    def size(session: field.Labelled) -> int:
        return len(gzip.decompress((folder / f"{session.id}.jsonl.gz").read_bytes()))

    longest = {
        "in bytes": max(sessions, key=size),
        "in messages": max(sessions, key=lambda s: len(s.messages)),
    }
    with tempfile.TemporaryDirectory() as name, Upstream() as server:
        home = Path(name)

        def timed(session: field.Labelled, prompt: str = "") -> float:
            (log := home / "log.jsonl").write_bytes(
                gzip.decompress((folder / f"{session.id}.jsonl.gz").read_bytes())
            )
            last = next((m.text for m in reversed(session.messages) if m.role == "assistant"), "")
            stop = {"hook_event_name": "Stop", "last_assistant_message": last}
            return seconds(
                home,
                log,
                server,
                {"hook_event_name": "UserPromptSubmit", "prompt": prompt} if prompt else stop,
                idle,
            )

        timed(sessions[0])  # it compiles, and starts the warm process
        time.sleep(5)
        took = [timed(session) for session in sessions[::_SAMPLED]]
        print(f"{len(took)} stops: {statistics.median(took):.2f} s at the median, {max(took):.2f} s at most")
        for way, session in longest.items():
            stop, whole = (
                statistics.median(timed(session, prompt) for _ in range(3))
                for prompt in ("", "It still doesn't work, I get the same error.")
            )
            print(
                f"The longest {way}: {stop:.2f} s at a stop, {whole:.2f} s at a rejection, which reads it all"
            )


def main() -> None:
    folder = Path(sys.argv[1])
    sessions = [session for session in field.sessions(folder) if session.group.startswith("agents")]
    for name, idle in (("Cold", 0), ("Warm", 30)):
        print(name)
        timings(folder, sessions, idle)
    replay(sessions)


if __name__ == "__main__":
    main()
