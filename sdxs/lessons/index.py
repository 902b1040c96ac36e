"""The corrections of every session, kept in memory so that only a session that changed is read again."""

import threading
from collections.abc import Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from sdxs.lessons import grouping
from sdxs.lessons.corrections import Correction
from sdxs.lessons.grouping import Group
from sdxs.lessons.lesson import Decision, Lesson, lessons
from sdxs.lessons.points import Subject


class Stamp(NamedTuple):
    revision: int
    family: str


class Index:
    """Safe to share between threads. Its lock is never held while the groups are made."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._stamps: dict[str, Stamp] = {}
        self._unread: dict[str, Stamp] = {}
        self._corrections: dict[str, list[Correction]] = {}
        self._version = 0  # rises when a correction comes or goes
        self._groups: list[Group] = []
        self._grouped: tuple[int, list[Subject]] = (0, [])
        self._made: tuple[object, list[Lesson]] = (None, [])

    def expect(self, stamps: Mapping[str, Stamp], whole: bool) -> None:
        """These sessions hold a rejection. If they are the `whole`, no others do."""
        with self._lock:
            for id in self._stamps.keys() - stamps.keys() if whole else ():
                del self._stamps[id]
                self._unread.pop(id, None)
                self._version += bool(self._corrections.pop(id, None))
            self._unread |= {id: stamp for id, stamp in stamps.items() if self._stamps.get(id) != stamp}
            self._stamps.update(stamps)

    def revisions(self) -> list[int]:
        with self._lock:
            return [stamp.revision for stamp in self._stamps.values()]

    def unread(self, most: int) -> dict[str, Stamp]:
        with self._lock:
            return dict(islice(self._unread.items(), most))

    def put(self, id: str, stamp: Stamp, corrections: list[Correction]) -> None:
        with self._lock:
            if self._unread.get(id) != stamp:  # it has changed again, or another thread was quicker
                return
            del self._unread[id]
            known = {one.key: one for one in self._corrections.get(id, ())}  # the groups hold these
            corrections = [known.get(one.key, one) for one in corrections]
            if corrections != list(known.values()):
                self._corrections[id] = corrections
                self._version += 1

    def size(self) -> int:
        with self._lock:
            return sum(map(len, self._corrections.values()))

    def is_behind(self, decisions: Mapping[str, Decision]) -> bool:
        return bool(self._unread) or self._grouped != (self._version, _kept(decisions))

    def regroup(self, decisions: Mapping[str, Decision]) -> None:
        with self._lock:
            state = self._version, _kept(decisions)
            if state == self._grouped:
                return
            corrections = [one for id in sorted(self._corrections) for one in self._corrections[id]]
        groups = list(grouping.groups(corrections, state[1]))
        with self._lock:
            if state[0] >= self._grouped[0]:
                self._groups, self._grouped = groups, state

    def lessons(self, decisions: Mapping[str, Decision]) -> list[Lesson]:
        """From the groups as they were last made, without any correction that may have gone since."""
        with self._lock:
            doubted = self._unread.keys() & self._corrections.keys()
            state = self._version, self._grouped, doubted, decisions
            if state != self._made[0]:
                live = {one for id, some in self._corrections.items() if id not in doubted for one in some}
                groups: Sequence[Group] = [
                    (seed, [one for one in cited if one.correction in live]) for seed, cited in self._groups
                ]
                self._made = state, lessons(groups, (one for one in live if one.unfixed), decisions)
            return self._made[1]


def _kept(decisions: Mapping[str, Decision]) -> list[Subject]:
    """The adopted choose their corrections first."""
    ordered = sorted(decisions.items(), key=lambda item: (not item[1].adopted, item[0]))
    return [decision.subject for _, decision in ordered if decision.subject]
