"""Runs the source check and the local model on stored answers."""

from contextlib import suppress

from sdxs.chat.review import reviews
from sdxs.checks.tiers import Cascade
from sdxs.errors import NotFound
from sdxs.server import judge_queue
from sdxs.store import Store

_CLAIM_SECONDS = 120  # renewed after each answer


class Reviews:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._cascade: Cascade | None = None

    def step(self) -> bool:
        store = self._store
        jobs = store.jobs.claim("review", 1, _CLAIM_SECONDS)
        for job in jobs:
            live = store.live(job.session_id)
            monitor = live.monitor
            if not self._cascade or self._cascade.profile.version != monitor.profile.version:
                self._cascade = Cascade(monitor.profile, monitor.profile.sdxs.tiers)
            with suppress(NotFound):  # deleted meanwhile
                for found in reviews(monitor, self._cascade, job.body["from"], job.body["to"]):
                    live.apply(*found)
                    store.jobs.postpone(jobs, _CLAIM_SECONDS)
                    if any(review.findings for review in found):
                        judge_queue.doubted(store, monitor, found[0].index)
            store.jobs.finish(jobs)
        return bool(jobs)
