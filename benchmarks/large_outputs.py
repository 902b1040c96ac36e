"""A store in which every session holds a tool's output of 2 MB, under the database's usual memory limit.

python -m benchmarks.large_outputs 300
"""

import random
import resource
import sys
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from sdxs.protocol.messages import Conversation, Message
from sdxs.server import links
from sdxs.store import Filter, Store
from sdxs.store.export import ExportLinks, Format, export


def session(number: int) -> Conversation:
    output = random.Random(number).randbytes(700_000).hex(" ")[:2_000_000]
    said = (Message(role="user", text="Dump the file."), Message(role="tool", text=output))
    return Conversation(id=f"s{number}", messages=said)


def main(count: int) -> None:
    def exported(format: Format) -> int:
        return sum(map(len, export(store.lists, format, Filter(), ExportLinks(links.incident, links.replay))))

    with TemporaryDirectory() as folder, Store(Path(folder) / "db") as store:
        steps: dict[str, Callable[[], object]] = {
            "import": lambda: store.save(map(session, range(count))),
            "one session": lambda: store.session("s1"),
            "search": lambda: store.lists.sessions(Filter(search="nowhere")),
            "CSV": lambda: exported("csv"),
            "JSONL": lambda: exported("jsonl"),
            "backup": lambda: store.maintenance.backup(Path(folder) / "backup"),
            "compact": store.maintenance.compact,
        }
        for name, step in steps.items():
            began = time.perf_counter()
            step()
            print(f"{name}: {time.perf_counter() - began:.1f} s", flush=True)
    print(f"peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MiB")


if __name__ == "__main__":
    main(int(sys.argv[1]))
