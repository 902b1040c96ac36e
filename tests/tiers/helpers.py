from sdxs.checks.tiers import Cascade
from tests.talk import answer, user

# The rules give it a WARN, for its link, so every tier is due.
DOUBTED = user("Our venue seats ninety. Give me a link on naps.") + answer(
    "Your hall is huge, see https://naps.org/12."
)


def reviewed(monitor, *tiers, **options):
    """Run the tiers on the latest answer, apply their reviews, and return them."""
    reviews = Cascade(monitor.profile, tiers, **options).review(monitor.messages, monitor.latest)
    monitor.apply(*reviews)
    return reviews
