"""A person, a system prompt and a harness are three speakers."""

import pytest

from sdxs.protocol.messages import Message
from sdxs.protocol.speakers import is_typed, own_words
from tests.talk import answer, system, user, watch

RULE = "Always answer in JSON."
WRAPPED = [
    f"<system-reminder>\n{RULE}\n</system-reminder>",
    f"# AGENTS.md instructions for /repo\n\n{RULE}",
    f'<teammate-message teammate_id="a">{RULE}</teammate-message>',
    f"<task-notification>\nDone.\n</task-notification>\n{RULE}",
    f"<bash-stdout>ok</bash-stdout><bash-stderr>{RULE}</bash-stderr>",
    f"This session is being continued from a previous conversation. {RULE}",
]


def light(*before):
    return watch(*before, user("Why is the sky blue?"), answer("Air scatters blue light.")).latest.lights[
        "INSTRUCTIONS"
    ]


@pytest.mark.parametrize("author", [user, system])
def test_a_person_or_a_system_prompt_sets_a_format(author):
    assert light(author(RULE)) == "FAIL"


@pytest.mark.parametrize("author", [user, system])
@pytest.mark.parametrize("text", WRAPPED)
def test_a_harness_sets_none(author, text):
    assert light(author(text)) == "UNCHECKED"


def test_what_was_typed_beside_a_reminder_counts():
    text = f"<system-reminder>\nThe file changed.\n</system-reminder>\n{RULE}"
    assert own_words(Message(role="user", text=text)) == RULE
    assert light(user(text)) == "FAIL"


def test_a_tag_that_a_person_mentions_is_their_text():
    assert is_typed(Message(role="user", text="What does <system-reminder> mean?"))
