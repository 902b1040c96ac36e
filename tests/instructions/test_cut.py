"""An answer that was cut at its token limit fails only on what no ending could mend."""

import json

import pytest

from sdxs.protocol.messages import Message
from tests.talk import system, user, watch

JSON = "Always reply with valid JSON only."
FIELD = 'Always answer in JSON with one field, "cause".'


def light(rule, text):
    cut = Message(role="assistant", text=text, interrupted="cut at the token limit")
    return watch(system(rule), user("Why are there tides?"), [cut]).latest.lights["INSTRUCTIONS"]


@pytest.mark.parametrize(
    ("rule", "beyond_mending", "open_ended"),
    [
        ("Write every answer in capital letters.", "Tides come from the", "TIDES COME FROM THE"),
        ('Begin every answer with "Answer:".', "Tides come from the", "Answ"),
        (JSON, "Tides come from the", '{"cause": "the Mo'),
        (JSON, '"Tides" are the rise and', '"Tides are the rise and'),
        (JSON, "{cause: the Mo", '{"cause": tr'),
        (JSON, "[Note] Tides come from", '["the Moon", "the S'),
        (JSON, '{"cause": "the Moon"} As you see, the', '```json\n{"cause": "the Moon"}\n``'),
        (FIELD, '"Tides come from the', '{"ca'),
        ("Keep every answer under 5 words.", "Tides come from the pull of the Moon and", "Tides come"),
        ("Never use commas.", "Tides, in short, come", "Tides come from the"),
    ],
)
def test_a_cut_answer(rule, beyond_mending, open_ended):
    assert (light(rule, beyond_mending), light(rule, open_ended)) == ("FAIL", "UNCHECKED")


@pytest.mark.parametrize("escaped", [True, False])
def test_sound_json_fails_nowhere_that_it_is_cut(escaped):
    value = {"cause": ['Луна "pulls"\n🌊', -1.5e-7, 10**30, True, None, {}, {"sun": [0.46]}]}
    text = f"```json\n{json.dumps(value, ensure_ascii=escaped, indent=1)}\n```"
    assert [text[:end] for end in range(3, len(text) + 1) if light(FIELD, text[:end]) == "FAIL"] == []
