from sdxs.chat.prompt_review import review_prompt

STRICT = """You are a clerk at a ferry office. The office opens at nine.

## Rules:
- Never discuss rivals.
- Do not guess fares.
- You must not promise refunds.
- Avoid jokes.
- Keep replies under 60 words.
- Ask for the booking code.
- Be polite.
"""


def test_rules_and_prohibitions_are_counted_and_listed():
    review = review_prompt(STRICT)
    assert review.summary == "Rules: 7. Prohibitions: 4."
    assert review.prohibitions[0] == "Never discuss rivals."
    assert review.checked == ("Keep replies under 60 words.",)
    assert ["7 rules" in review.advice[0], "4 of 7" in review.advice[1]] == [True, True]


def test_a_russian_prompt_is_reviewed():
    review = review_prompt(
        "Ты кассир. Отвечай кратко. Не обещай скидок. Шутить запрещено. Здоровайся с клиентом."
    )
    assert review.summary == "Rules: 4. Prohibitions: 2."


def test_a_short_positive_prompt_needs_no_advice():
    review = review_prompt("You help bakers. Answer in no more than three sentences.")
    assert (len(review.rules), review.prohibitions, review.advice) == (1, (), ())
    assert review_prompt("").rules == ()


def test_repeats_and_contradictions_are_named():
    advice = review_prompt("Answer in French. Be brief. Be brief. Always reply in German.").advice
    assert advice == (
        '"Be brief." is said more than once.',
        '"Answer in French." and "Always reply in German." cannot both be kept.',
    )
