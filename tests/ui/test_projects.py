"""A coding agent's session shows its project."""

from sdxs import importers
from tests.importers.agent_logs import claude
from tests.importers.samples import encoded
from tests.ui.test_pages import opened, text


def test_the_list_and_replay_name_the_project(store):
    store.save(importers.read(encoded(*claude("Hello", ("assistant", "Hi."), cwd="/src/<b>shop"))))
    assert "<b>shop · claude-x" in text(opened("sessions"))
    assert "<b>shop · 2 messages" in text(opened("replay", id="cc-1"))
