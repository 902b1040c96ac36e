"""The judge's queue over stored sessions. The active profile decides, whichever profile a session has.

A job's body names the `replies` that are left to read; with none, it is for the whole session. It has
`asked` where a person asked for them, and `again` where they are to be read even if they have been.
"""

import time
from contextlib import suppress
from typing import Any

from sdxs.chat.judging import AT_ONCE, Judge
from sdxs.errors import InputError, NotFound
from sdxs.judge.budget import Spending
from sdxs.monitor import Monitor
from sdxs.protocol.events import Review, judge_reviews, read_by_judge
from sdxs.protocol.exchanges import ExchangeSpan, spans_of
from sdxs.protocol.profile import Profile
from sdxs.server.runtime import process
from sdxs.store import Filter, Store
from sdxs.store.filter import ListName
from sdxs.store.jobs import Job

_CLAIM_SECONDS = 900  # renewed after each review
_LONGEST_DELAY = 3600
_SAMPLED_SESSIONS, _SAMPLED_EXCHANGES = 12, 4


def judge_for(store: Store, profile: Profile, **options: Any) -> Judge:
    settings = profile.sdxs.judge
    key = process.judge_keys.get((settings.provider, settings.address)) if settings else None
    return Judge(profile, store.ledger, key, **options)


def active(store: Store) -> Judge | None:
    """The same one for as long as the profile and the key stand, so that it knows what it waits for."""
    profile, kept = store.profiles.active(), process.judge
    if not profile.has_judge:
        return None
    if not kept or kept.profile.version != profile.version or kept.ledger is not store.ledger:
        kept = process.judge = judge_for(store, profile, retries=0)
    return kept


def remember_key(provider: str, address: str, key: str) -> None:
    process.judge_keys[provider, address], process.judge = key, None


def ask(store: Store, filter: Filter, of: ListName = "sessions", again: bool = False) -> None:
    ids = store.lists.ids(filter, of, unread=not again)
    store.jobs.add("judge", {id: {"asked": True, "again": again} for id, _ in ids})


def doubted(store: Store, monitor: Monitor, index: int) -> None:
    """A lower tier has found something there, which may be what a judge of doubtful exchanges waits for."""
    replies = [span.reply for span in monitor.exchanges if span.start <= index <= span.reply]
    if replies and (judge := active(store)) and judge.settings.reads == "doubtful":
        store.jobs.add("judge", {monitor.session_id: {"replies": replies}})


def estimate(store: Store, judge: Judge, ids: list[tuple[str, int]], exchanges: int) -> Spending:
    """The cost of reading so many exchanges of these sessions, from a sample of them."""
    total, count = Spending(), 0
    for batch in store.lists.walk(ids[:: len(ids) // _SAMPLED_SESSIONS + 1]):
        for session in batch:
            spans = spans_of(session.messages, judge.profile).replied
            if sample := spans[:: len(spans) // _SAMPLED_EXCHANGES + 1]:
                costs = sum((judge.estimate(session.messages, span) for span in sample), Spending())
                total, count = total + costs * (len(spans) / len(sample)), count + len(spans)
    return total * (exchanges / count if count else 0)


def step(store: Store) -> bool:
    """A few exchanges of a few sessions. What is left goes to the back, so none holds up the others."""
    if (judge := process.judge) and time.monotonic() < judge.resumes and judge is active(store):
        return False
    if not (jobs := store.jobs.claim("judge", AT_ONCE, _CLAIM_SECONDS)):
        return False
    if not (judge := active(store)):  # it was turned off
        store.jobs.cancel("judge")
        return False
    monitors = {job.session_id: store.live(job.session_id).monitor for job in jobs}
    left = {job.id: _due(judge, monitors[job.session_id], job) for job in jobs}
    taken: dict[str, set[ExchangeSpan]] = {id: set() for id in monitors}
    for job in jobs:
        taken[job.session_id].update(left[job.id][: 2 * AT_ONCE // len(jobs)])
    work = [(monitors[id], sorted(spans, key=lambda span: span.reply)) for id, spans in taken.items()]
    done: set[tuple[str, int]] = set()
    for monitor, reviews in judge.read(work):
        done |= {(monitor.session_id, review.index) for review in reviews if not review.waiting}
        _keep(store, monitor, reviews)
        store.jobs.postpone(jobs, _CLAIM_SECONDS)
    for job in jobs:
        replies = [span.reply for span in left[job.id] if (job.session_id, span.reply) not in done]
        if replies and len(replies) == len(left[job.id]):  # one that always fails is tried ever more seldom
            store.jobs.postpone([job], min(2 ** min(job.attempts - 1, 20), _LONGEST_DELAY) - 1)
        elif replies:
            store.jobs.requeue(job, job.body | {"replies": replies})
        else:
            store.jobs.finish([job])
    return True


def _due(judge: Judge, monitor: Monitor, job: Job) -> list[ExchangeSpan]:
    read = read_by_judge(monitor.events)
    if job.body.get("asked"):
        spans = [span for span in monitor.exchanges if job.body["again"] or span.reply not in read]
    else:
        spans = judge.due(monitor)
    named = set(job.body.get("replies", ()))
    return [span for span in spans if not named or span.reply in named]


def _keep(store: Store, monitor: Monitor, reviews: list[Review]) -> None:
    """A wait is recorded once. A session that was deleted or rewritten meanwhile takes nothing."""
    before = judge_reviews(monitor.events)
    news = [review for review in reviews if review.tokens or review != before.get(review.index)]
    live = store.live(monitor.session_id)
    last = max((review.index for review in news), default=-1) + 1
    with suppress(NotFound, InputError):
        if news and live.monitor.messages[:last] == monitor.messages[:last]:
            live.apply(*news)
