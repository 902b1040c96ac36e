"""Sessions that changed lately, kept assessed so that their next message costs no re-read."""

import threading
import time
from collections import OrderedDict

from sdxs.store.draft import Draft

_LONG = 100_000  # characters from which a session is dear to assess again
_ROOM = {
    False: 3_000_000,
    True: 60_000_000,
}  # for the short and for the long, so that neither evicts the other
_IDLE_SECONDS = 900


class DraftCache:
    def __init__(self) -> None:
        self._drafts: dict[bool, OrderedDict[str, tuple[Draft, int, float]]] = {
            k: OrderedDict() for k in _ROOM
        }
        self._used = dict.fromkeys(_ROOM, 0)
        self._lock = threading.RLock()

    def take(self, id: str) -> Draft | None:
        with self._lock:
            for long, drafts in self._drafts.items():
                if id in drafts:
                    draft, size, _ = drafts.pop(id)
                    self._used[long] -= size
                    return draft
        return None

    def put(self, draft: Draft) -> None:
        with self._lock:
            self.take(draft.head.id)
            self._drafts[draft.size >= _LONG][draft.head.id] = draft, draft.size, time.monotonic()
            self._used[draft.size >= _LONG] += draft.size
            for long, drafts in self._drafts.items():
                while len(drafts) > 1:
                    oldest, (_, _, since) = next(iter(drafts.items()))
                    if self._used[long] <= _ROOM[long] and time.monotonic() - since < _IDLE_SECONDS:
                        break
                    self.take(oldest)
