import pytest

from sdxs.chat.demands import demand
from sdxs.chat.example_answer import example

SENTENCES = ["Cats sleep a lot.", "They also purr.", "Some hunt."]


@pytest.mark.parametrize(
    ("rules", "shown"),
    [
        (['Start each reply with "Well,".', "Reply in all caps."], "WELL, CATS SLEEP A LOT."),
        (["Answer in three bullet points."], "- Cats sleep a lot.\n- They also purr.\n- Some hunt."),
        (['Always answer in JSON with one field, "text".'], '{"text": "Cats sleep a lot."}'),
        (["End each reply with a question."], "Cats sleep a lot. Do you?"),
        (["Write at least 500 words."], ""),
        (['Never use the word "cats".'], ""),
        (["Be polite."], ""),
    ],
)
def test_an_example_keeps_every_rule_or_is_not_given(rules, shown):
    assert example(rules, SENTENCES, "Do you?") == shown


def test_only_a_bare_rule_is_said_in_other_words():
    assert demand("Do not use commas.") == "Your response must not contain any commas."
    assert demand("Explain tides without commas.") == ""
