"""The lessons of a database, for reading; or the time that they take among a million exchanges.

python -m benchmarks.lessons --read DATABASE
python -m benchmarks.lessons [--exchanges 1000000] [--db URL]

One exchange in ten is a rejection, worded as one of the model-written examples of `hindsight/` with one of
5,000 invented names added, so that nearly every one is different.
"""

import argparse
import random
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path

from benchmarks.hindsight import data
from sdxs.store import Store
from sdxs.store.engine import Row, now
from sdxs.ui.filters import PAGE_SIZE

_EXCHANGES = 10  # in a session


def read(store: Store) -> None:
    for lesson in store.lessons.current():
        print(f"{lesson.wording.text} ({len(lesson.originals)} in {lesson.conversations} sessions)")
        for one in lesson.examples(20):
            print(f"    {lesson.quotes[one]}")


def seed(store: Store, exchanges: int) -> None:
    rng, count, start = random.Random(1), exchanges // _EXCHANGES, now()
    samples = [sample for sample in data.written() if sample.fault]
    names = ["".join(rng.choices("etaoinshrdlcum", k=7)) for _ in range(5000)]
    for first in range(0, count, 5000):
        sessions: list[Row] = []
        rows: list[Row] = []
        for n in range(first, min(first + 5000, count)):
            id, at, sample = f"s{n}", start - timedelta(days=90 * (1 - n / count)), rng.choice(samples)
            sessions.append({"id": id, "title": id, "revision": 1, "dated": True, "started_at": at})
            said = f"{sample.text.rstrip('.!?')} {rng.choice(names)}"
            fault = {
                "incident_id": id,
                "trigger": "result_not_reproducible",
                "quote": sample.answer,
                "said": said,
            }
            for index in range(_EXCHANGES):
                row = {"session_id": id, "idx": index, "time": at, "project": "p", "rejected": index == 4}
                rows.append(row | (fault if index == 4 else dict.fromkeys(fault)))
        with store.engine.write() as db:
            db.insert("sessions", sessions)
            db.insert("exchanges", rows)


@contextmanager
def timed(what: str) -> Iterator[None]:
    wall, cpu = time.perf_counter(), time.process_time()
    yield
    print(
        f"{what}: {time.perf_counter() - wall:.2f} s ({time.process_time() - cpu:.2f} s of CPU)", flush=True
    )


def page(store: Store) -> None:
    for lesson in store.lessons.at_hand()[0][:PAGE_SIZE]:
        lesson.examples(30)
        store.lessons.effect(lesson, exact=False)


def measure(store: Store) -> None:
    with timed("The page, just after a start"):
        page(store)
    with timed("Reading every rejection, in the background"):
        found = store.lessons.current()
    print(f"{len(found):,} lessons")
    with timed("The page"):
        page(store)
    store.lessons.adopt(found[0], now() - timedelta(days=30))
    with timed("The page, after an adoption"):
        page(store)
    with store.engine.write() as db:
        db.query("UPDATE sessions SET revision = 2 WHERE id = 's1'")
        db.query("UPDATE exchanges SET said = 'No, use pnpm' WHERE session_id = 's1' AND rejected")
    with timed("The page, after a new correction"):
        page(store)
    with timed("The API, after a new correction"):
        [store.lessons.report(lesson) for lesson in store.lessons.current()[:200]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--read", metavar="DATABASE")
    parser.add_argument("--exchanges", type=int, default=1_000_000)
    parser.add_argument("--db", help="an empty database; by default a temporary DuckDB file")
    given = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as folder,
        Store(given.read or given.db or Path(folder, "db")) as store,
    ):
        if given.read:
            read(store)
        else:
            seed(store, given.exchanges)
            measure(store)


if __name__ == "__main__":
    main()
