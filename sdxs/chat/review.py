"""The slower tiers over sessions that are in memory: the cascade, and then the judge."""

from collections.abc import Iterable, Iterator, Sequence

from sdxs.chat.judging import Judge
from sdxs.checks.tiers import Cascade, Progress
from sdxs.monitor import Monitor
from sdxs.protocol.events import Review
from sdxs.protocol.profile import Profile
from sdxs.protocol.terms import Tier


class Tiers:
    """The profile's own, unless others are named."""

    def __init__(
        self, profile: Profile, names: Iterable[str] | None = None, progress: Progress | None = None
    ) -> None:
        names = list(names or profile.sdxs.tiers)
        self.cascade = Cascade(profile, names, progress=progress)
        self.judge = Judge(profile) if Tier.JUDGE in names and profile.enabled else None

    def run(self, monitors: Sequence[Monitor], start: int = 0) -> list[Review]:
        """Review the answers from `start` on, and apply the reviews."""
        made: list[Review] = []
        for monitor in monitors:
            if found := [review for some in reviews(monitor, self.cascade, start) for review in some]:
                monitor.apply(*found)
                made += found
        work = [(monitor, self.judge.due(monitor, start)) for monitor in monitors] if self.judge else []
        judged: dict[Monitor, list[Review]] = {}
        for monitor, found in self.judge.read(work) if self.judge else ():
            judged.setdefault(monitor, []).extend(found)
        for monitor, found in judged.items():
            if found:
                monitor.apply(*sorted(found, key=lambda review: review.index))
                made += found
        return made


def reviews(
    monitor: Monitor, tiers: Cascade, start: int = 0, end: int | None = None
) -> Iterator[list[Review]]:
    """The cascade's reviews of each answer from `start` to `end` that is due and has none yet."""
    done = {e.index for e in monitor.events if isinstance(e, Review) and e.tier is not Tier.JUDGE}
    messages = monitor.messages[:end]
    for answer in list(monitor.answers):
        if start <= answer.index < len(messages) and answer.index not in done and tiers.due(messages, answer):
            yield tiers.review(messages, answer)
