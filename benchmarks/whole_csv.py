"""The time that the CSV of everything takes, on a synthetic store of so many answers.

python -m benchmarks.whole_csv 100000
"""

import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.scale.seed import seed
from sdxs.server import links
from sdxs.store import Filter, Store
from sdxs.store.export import ExportLinks, export


def main(answers: int) -> None:
    with TemporaryDirectory() as folder, Store(Path(folder) / "db") as store:
        seed(store, answers)
        began = time.perf_counter()
        pieces = export(store.lists, "csv", Filter(), ExportLinks(links.incident, links.replay))
        size = sum(len(piece.encode()) for piece in pieces)
        print(f"{answers:,} answers: {size / 1e6:.0f} MB in {time.perf_counter() - began:.0f} s")


if __name__ == "__main__":
    main(int(sys.argv[1]))
