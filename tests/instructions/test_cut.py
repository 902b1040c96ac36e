"""An answer that was cut at its token limit fails only on what no ending could mend."""

import pytest

from sdxs.protocol.messages import Message
from tests.talk import system, user, watch


@pytest.mark.parametrize(
    ("rule", "beyond_mending", "open_ended"),
    [
        ("Write every answer in capital letters.", "Tides come from the", "TIDES COME FROM THE"),
        ('Begin every answer with "Answer:".', "Tides come from the", "Answ"),
        ("Always reply with valid JSON only.", "Tides come from the", '{"cause": "the Mo'),
        ("Keep every answer under 5 words.", "Tides come from the pull of the Moon and", "Tides come"),
        ("Never use commas.", "Tides, in short, come", "Tides come from the"),
    ],
)
def test_a_cut_answer(rule, beyond_mending, open_ended):
    def light(text):
        cut = Message(role="assistant", text=text, interrupted="cut at the token limit")
        return watch(system(rule), user("Why are there tides?"), [cut]).latest.lights["INSTRUCTIONS"]

    assert (light(beyond_mending), light(open_ended)) == ("FAIL", "UNCHECKED")
