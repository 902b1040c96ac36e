import json

from sdxs.checks.tiers import Cascade
from tests.talk import answer, user

JUDGED = {"sdxs": {"judge": {"model": "scripted"}}}
# The rules give it a WARN, for its link, so every tier is due.
DOUBTED = user("Our venue seats ninety. Are naps good?") + answer(
    "Your hall is huge, see https://naps.org/12."
)


def reviewed(monitor, *tiers, spent_tokens=0, **options):
    """Run the tiers on the latest answer, apply their reviews, and return them."""
    cascade = Cascade(monitor.profile, tiers, **options)
    reviews = cascade.review(monitor.messages, monitor.latest, spent_tokens=spent_tokens)
    monitor.apply(*reviews)
    return reviews


def says(*findings):
    """A scripted judge."""
    return lambda *question: (json.dumps({"findings": findings}), 100)
