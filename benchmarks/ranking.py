"""How many of the sessions that are ranked worst hold a labelled fault.

    python -m benchmarks.ranking FOLDER

The folder is the one that `benchmarks.field` describes.
"""

import sys
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.field import sessions
from sdxs.protocol.messages import Conversation
from sdxs.store import Filter, Store


def main(folder: Path) -> None:
    faults = Counter[str]()
    with TemporaryDirectory() as place, Store(Path(place) / "db") as store:
        for one in sessions(folder):
            faults[one.id] = sum(label["label"] == "fault" for label in one.prompts.values())
            store.save([Conversation(id=one.id, messages=one.messages)])
        ranked = store.lists.sessions(Filter(), len(faults), order="trouble").items
    for count in (20, 50, len(ranked)):
        held = [faults[row.id] for row in ranked[:count]]
        print(f"of the first {count}, {sum(map(bool, held))} hold a fault; {sum(held)} faults in all")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
