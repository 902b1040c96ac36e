"""The slower tiers over a session, with the judge's provider connected."""

from collections.abc import Iterable, Iterator
from typing import Any

from sdxs.checks.tiers import Cascade, Progress
from sdxs.monitor import Monitor
from sdxs.protocol.events import Review
from sdxs.protocol.profile import Profile


def cascade(
    profile: Profile, tiers: Iterable[str] | None = None, progress: Progress | None = None
) -> Cascade:
    """With the profile's own tiers, unless others are given."""
    judge = profile.sdxs.judge

    def ask(*question: Any, **named: Any) -> tuple[str, int]:
        from sdxs.chat.providers import connect

        assert judge
        return connect(judge.provider, judge.model).ask(*question, **named)

    return Cascade(profile, tiers or profile.sdxs.tiers, ask=ask if judge else None, progress=progress)


def reviews(
    monitor: Monitor, tiers: Cascade, start: int = 0, end: int | None = None
) -> Iterator[list[Review]]:
    """The reviews of each answer from `start` to `end` that is due and has none yet."""
    earlier = [event for event in monitor.events if isinstance(event, Review)]
    spent, done = sum(review.tokens for review in earlier), {review.index for review in earlier}
    messages = monitor.messages[:end]
    for answer in list(monitor.answers):
        if start <= answer.index < len(messages) and answer.index not in done and tiers.due(messages, answer):
            found = tiers.review(messages, answer, spent_tokens=spent)
            spent += sum(review.tokens for review in found)
            yield found
