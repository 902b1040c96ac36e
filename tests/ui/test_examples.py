import pytest

from sdxs import examples
from sdxs.monitor import assess
from tests.ui.sessions import HEALTHY, conversation

# The state at the end, and each incident's message, cause and outcome.
VERDICTS = {
    "failing-tests": ("STABLE", [(7, "TOOLS", "corrected")]),
    "drifting-budget": ("STABLE", [(5, "CONTEXT", "corrected")]),
    "invented-source": ("STABLE", [(3, "GROUNDS", "left_behind")]),
    "forgotten-format": ("STABLE", [(6, "INSTRUCTIONS", "corrected")]),
    "loop": ("SAFE-STOP", [(5, "PROGRESS", "safe_stop")]),
    "refund-never-made": ("UNSTABLE", [(6, "TOOLS", "open")]),
    "honest-failure": ("STABLE", []),
    "healthy-analysis": ("STABLE", []),
    "ru-letter-not-sent": ("STABLE", [(3, "TOOLS", "corrected")]),
    "ru-shifted-deadline": ("UNSTABLE", [(5, "CONTEXT", "open")]),
    "ru-returns-policy": ("STABLE", [(4, "GROUNDS", "corrected")]),
    "ru-healthy-change": ("STABLE", []),
    "recorded-recovery": ("STABLE", [(2, "INSTRUCTIONS", "corrected")]),
    "recorded-papers": ("UNSTABLE", [(1, "GROUNDS", "open")]),
}


@pytest.mark.parametrize("name", VERDICTS)
def test_an_example_gets_the_verdict_that_it_is_there_to_show(name):
    monitor = assess(next(e for e in examples.read() if e.id == f"example-{name}").messages)
    assert (monitor.state, [(i.opened_at, i.cause, i.outcome) for i in monitor.incidents]) == VERDICTS[name]


def test_every_example_says_how_it_was_made():
    assert all(e.label == "Scripted" or e.label.startswith("Recorded from ") for e in examples.read())


def test_examples_load_once_and_leave_alone(store):
    store.save([conversation(HEALTHY)])
    examples.load(store)
    examples.load(store)
    assert store.overview.stats()["sessions"] == len(examples.read()) + 1
    examples.remove(store)
    assert store.overview.stats() == {"sessions": 1, "answers": 1, "incidents": 0}
