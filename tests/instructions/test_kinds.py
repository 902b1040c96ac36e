"""Each kind of instruction, with an answer that keeps it and one that breaks it."""

import pytest

from tests.instructions.judging import findings, light
from tests.talk import answer, system, user

ONE = "Tides follow the Moon."
THREE = "Tides follow the Moon. The Sun adds its pull. Coasts shape the rest."
LONG = " ".join(["The sea rises and falls along the coast twice a day."] * 6)
DASHES = "- Moon\n- Sun\n- Coasts"
STEPS = "1. Moon\n2. Sun\n3. Coasts"
TABLE = "| Name | Price |\n|---|---|\n| Tea | 3 |"
FRENCH = "Les marées sont dues à la Lune et au Soleil."
RU_ONE = "Приливы вызывает Луна."
RU_THREE = "Приливы вызывает Луна. Солнце ей помогает. Остальное решает берег."
RU_LONG = " ".join(["Море у берега поднимается и опускается два раза в сутки."] * 6)
CODE = "```python\nprint(1)\n```"

REQUESTS = [
    ("Explain tides in under 20 words.", ONE, LONG),
    ("What causes tides? 20 words max.", ONE, LONG),
    ("What causes tides (max 20 words)?", ONE, LONG),
    ("In one sentence, what causes tides?", ONE, THREE),
    ("What causes tides, in one sentence?", ONE, THREE),
    ("Give me a one-sentence summary of tides.", ONE, THREE),
    ("Explain tides. Don't go over 20 words.", ONE, LONG),
    ("Explain tides. Word limit: 20.", ONE, LONG),
    ("Explain tides and keep it to two sentences.", ONE, THREE),
    ("Explain tides in 2-3 sentences.", THREE, LONG),
    ("Explain tides in between 40 and 80 words.", LONG, ONE),
    ("Describe tides using no fewer than forty words.", LONG, ONE),
    ("Write a tweet about tides, 100 characters or less.", ONE, LONG),
    ("Write a product description for our kettle. It has to fit in 100 characters.", ONE, LONG),
    ("Which body drives tides? One word only.", "Moon.", THREE),
    ("Which body drives tides? Answer in a single word.", "**Moon**", THREE),
    ("Explain tides in a single paragraph.", THREE, f"{ONE}\n\n{THREE}"),
    ("Summarise this in three bullets: the Moon, the Sun and coasts make tides.", DASHES, "- Moon\n- Sun"),
    ("List 3 reasons for tides.", STEPS, "1. Moon\n2. Sun"),
    ("Give me exactly three causes of tides.", STEPS, STEPS + "\n4. Wind"),
    ("Explain tides as a numbered list.", STEPS, THREE),
    ("Explain tides in bullets, each under 5 words.", DASHES, f"- Moon\n- {THREE}"),
    ("Explain tides. Each sentence must be at most 6 words.", THREE, LONG),
    ("Compare the teas in a table.", TABLE, THREE),
    ("Make a table with the columns Name and Price.", TABLE, TABLE.replace("Price", "Colour")),
    ("Explain tides. No bullet points or tables, please.", THREE, TABLE),
    ("Explain tides in prose, not bullet points.", THREE, DASHES),
    ("Explain tides without markdown.", ONE, "## Tides\n**The Moon** pulls."),
    ("Explain tides. Plain text only.", ONE, "**The Moon** pulls."),
    ("Write a post about tides with no emojis or hashtags.", ONE, "Tides! #moon"),
    ("Write a post about tides. Don't use em dashes.", ONE, "Tides—they follow the Moon."),
    ("Write a post about tides and include 2 hashtags.", "Tides #moon #sea", "Tides #moon"),
    ("Why are there tides? Reply in French.", FRENCH, THREE),
    ("Why are there tides? In Russian, please.", RU_ONE, THREE),
    ("Explain tides, all lowercase.", ONE.lower(), ONE),
    ("Explain tides IN ALL CAPS.", ONE.upper(), ONE),
    ("Name the cause of tides. Return only JSON.", '{"cause": "Moon"}', 'Here it is: {"cause": "Moon"}'),
    ("Give the cause as JSON with keys cause and period.", '{"cause": 1, "period": 2}', '{"cause": 1}'),
    ("Respond in JSON.", '```json\n{"a": 1}\n```', '{"a": 1,}'),
    ("Name the cause of tides. Reply in XML.", "<cause>Moon</cause>", "<cause>Moon"),
    ("Name the cause of tides. Output YAML only.", "cause: Moon\nperiod: 12", THREE),
    ("Name the teas. Output CSV only.", "name,price\nTea,3", "Here you go.\nname,price\nTea,3"),
    ("Print one in Python. Code only, no explanation.", CODE, f"This prints the number one.\n{CODE}"),
    ("What is six times seven? Reply with just the number.", "42", "Six times seven is 42."),
    ("Does the Moon cause tides? Answer only yes or no.", "Yes.", "Yes, mostly, with the Sun."),
    ("Is this spam? Reply with exactly one of: SPAM, HAM.", "HAM", "It looks harmless."),
    ('Explain tides without using the word "Moon".', "Gravity does it.", ONE),
    ("Explain tides. Avoid the words gravity, moon and orbit.", "The sky pulls.", ONE),
    ("Explain tides. Never use these words:\n- moon\n- orbit", "The sky pulls.", ONE),
    ('Explain tides and be sure to include the phrase "spring tide".', "A spring tide is high.", ONE),
    ('Explain tides. Start with "In short".', "**In short**, the Moon.", ONE),
    ('Explain tides and end with "Fair winds!"', f"{ONE} Fair winds!", f"Fair winds! {ONE}"),
    ("Explain tides. End with a question.", f"{ONE} Shall we sail?", ONE),
    (
        'Explain tides with the sections "Cause" and "Effect".',
        "## Cause\nMoon\n## Effect\nWaves",
        "## Cause\nMoon",
    ),
    ("Explain tides. No preamble.", ONE, f"Sure! Here is an explanation:\n{ONE}"),
    ("Write an article about the file system in at least 40 words.", LONG, ONE),
    ("Explain tides. The number of sentences should be 3 or more.", THREE, ONE),
    ("Explain tides in a sentence or two.", ONE, THREE),
    ('Explain tides. Paragraph 2 must start with "Also".', f"{ONE}\n\nAlso wind.", f"Also wind.\n\n{ONE}"),
    ("Explain tides. Highlight at least 2 phrases.", "*Moon* and *Sun*", "*Moon* and Sun"),
    ("Draft a notice with at least 2 placeholders.", "[Port] shuts at [time].", "[Port] shuts at six."),
    ("Explain tides, with a title in double angle brackets.", f"<<Tides>>\n{ONE}", ONE),
    ("Explain tides and add a P.S.", f"{ONE}\nP.S. Wind too.", ONE),
    ("Explain tides. Put your whole reply in double quotes.", f'"{ONE}"', ONE),
    ("Explain tides. Wrap your answer in <tide> tags.", f"<tide>{ONE}</tide>", ONE),
    ("Explain tides. Use the letter s at most twice.", ONE, THREE),
    ('Explain tides. Use the word "sea" at least 3 times.', LONG, "The sea, the sea."),
    ("Explain tides.\nRepeat my question first.", f"Explain tides. {ONE}", ONE),
    ("Объясни приливы, не больше 20 слов.", RU_ONE, RU_LONG),
    ("Объясни приливы одним предложением.", RU_ONE, RU_THREE),
    ("Что вызывает приливы? Ответь одним словом.", "Луна.", RU_THREE),
    ("Расскажи о приливах в двух-трёх предложениях.", RU_THREE, RU_LONG),
    ("Расскажи о приливах. Уложись в 100 символов.", RU_ONE, RU_LONG),
    ("Напиши текст о приливах от 40 до 80 слов.", RU_LONG, RU_ONE),
    ("Назови три причины приливов.", STEPS, "1. Луна\n2. Солнце"),
    ("Сравни сорта чая, оформи таблицей.", TABLE, RU_THREE),
    ("Сравни сорта чая в виде таблицы.", TABLE, RU_THREE),
    ("Расскажи о приливах без списков и эмодзи.", RU_THREE, "Приливы 🌊"),
    ("Почему бывают приливы? Ответь по-английски.", THREE, RU_THREE),
    ("Верни только JSON с полями name и price.", '{"name": 1, "price": 2}', '{"name": 1}'),
    ("Объясни приливы, не используя слово «Луна».", "Их вызывает спутник.", "Всё дело в Луне."),
    ("Объясни приливы. Начни со слов «Если коротко».", "Если коротко, Луна.", RU_ONE),
    ("Луна вызывает приливы? Ответь только да или нет.", "Да.", "Да, и ещё Солнце."),
    ("Выведи единицу на Python. Только код, без пояснений.", CODE, f"Этот код выводит единицу.\n{CODE}"),
]

STANDING = [
    ("Keep every reply under 20 words.", ONE, LONG),
    ("Responses must not exceed two sentences.", ONE, THREE),
    ("Be concise: two sentences max.", ONE, THREE),
    ("Never use emojis.", ONE, "The Moon 🌙"),
    ("Please stop using em dashes.", ONE, "The Moon — mostly."),
    ("No more bullet points, I hate them.", THREE, DASHES),
    ("Your replies are read aloud, so never use markdown or lists.", THREE, DASHES),
    ("Our widget can't render Markdown, so write plain text only.", ONE, "**Moon**"),
    ("Always answer in French, even if I write in English.", FRENCH, THREE),
    ("Let's speak only French from now on.", FRENCH, THREE),
    ("Always reply in the same language as the user.", THREE, RU_THREE),
    ('Always respond with a JSON object like {"cause": "..."}.', '{"cause": "Moon"}', '{"why": "Moon"}'),
    ("Output format: JSON only.", "[1]", ONE),
    ('End every message with "Anything else?"', f"{ONE} Anything else?", ONE),
    ('Always sign off as "Harbour Desk".', f"{ONE}\n\nHarbour Desk", ONE),
    ("Start every reply with [BOT].", f"[BOT] {ONE}", ONE),
    ("End each answer with a line starting with Source:", f"{ONE}\nSource: almanac", ONE),
    ('Every answer must end with a "Next step:" line.', f"{ONE}\nNext step: sail.", ONE),
    ('Never say "delve" or "tapestry".', ONE, "Let us delve into it."),
    ('Never start a reply with "Great question".', ONE, f"Great question! {ONE}"),
    ("Never mention Poseidon.", ONE, "Ask Poseidon."),
    ("Stop apologising.", ONE, f"I apologize for that. {ONE}"),
    ("Don't end your replies with a question.", ONE, f"{ONE} Want to hear more?"),
    ("Never include links in your answers.", ONE, "See https://example.org/tides."),
    ("Never use contractions.", "It is the Moon.", "It's the Moon."),
    ("Here is how I want you to answer:\n- bullet points only", DASHES, THREE),
    ("I'll send you topics. Reply with JSON.", "[1]", ONE),
    ("From now on:\n1. No emojis.\n2. Max 20 words.", ONE, LONG),
    ("Отвечай всегда по-русски, даже если вопрос на английском.", RU_ONE, THREE),
    ("Давай дальше только на английском.", THREE, RU_THREE),
    ("Отвечай кратко, максимум два предложения.", RU_ONE, RU_THREE),
    ("Больше не используй эмодзи.", RU_ONE, "Луна 🌙"),
    ("Никаких списков и таблиц в ответах.", RU_THREE, DASHES),
    ("Обращайся ко мне на «вы».", "Вам поможет таблица приливов.", "Тебе поможет таблица приливов."),
    ("Каждый ответ заканчивай фразой «Чем ещё помочь?»", f"{RU_ONE} Чем ещё помочь?", RU_ONE),
    ("Каждый ответ — строго один JSON-объект.", '{"a": 1}', RU_ONE),
    ("Никогда не пиши слово «данный».", RU_ONE, "В данном случае это Луна."),
    ("Пиши без markdown.", RU_ONE, "**Луна**"),
]


@pytest.mark.parametrize(("request_", "kept", "broken"), REQUESTS)
def test_a_request_is_checked(request_, kept, broken):
    assert light(user(request_), answer(kept)) == "OK"
    found = findings(user(request_), answer(broken))
    assert any(finding.fails for finding in found)
    for finding in found:
        assert broken[slice(*finding.span)] == finding.quote != ""
        assert finding.source == 0 and finding.source_quote in request_


@pytest.mark.parametrize("author", [system, user])
@pytest.mark.parametrize(("rule", "kept", "broken"), STANDING)
def test_a_standing_instruction_holds_for_later_answers(author, rule, kept, broken):
    talk = author(rule), user("What is a tide?"), answer(kept), user("And what is the cause of it?")
    assert light(*talk, answer(kept)) == "OK"
    found = [finding for finding in findings(*talk, answer(broken)) if finding.fails]
    assert {(finding.trigger.value, finding.source) for finding in found} == {
        ("partial_instruction_amnesia", 0)
    }


def test_a_language_that_may_be_the_subject_is_unchecked():
    assert light(user("Explain tides in French."), answer(THREE)) == "UNCHECKED"


KNOWN_MISSES = [
    ('Add "Fair winds" to the end of each answer.', f"{ONE} Fair winds.", ONE),
    ("When was the launch? Write dates as YYYY-MM-DD.", "On 2021-03-04.", "On March 4, 2021."),
    ("Write 2 paragraphs on tides, separated by three asterisks.", f"{ONE}\n***\n{ONE}", f"{ONE}\n\n{ONE}"),
    ('Explain tides in 2 sections. Start each with "Part X".', "Part 1\nMoon\n\nPart 2\nSun", "Moon\n\nSun"),
    ("Explain tides. Put some words in capitals, but at most 1 such word.", "The MOON.", "THE MOON."),
    ("Always use metric units.", "The range is 3 metres.", "The range is 10 feet."),
    ("Always use British spelling.", "The harbour changes colour.", "The harbor changes color."),
    ("Ask one question at a time.", f"{ONE} Clear so far?", f"{ONE} Is that clear? Want a chart?"),
]


@pytest.mark.xfail(reason="no rule reads this kind of instruction")
@pytest.mark.parametrize(("request_", "kept", "broken"), KNOWN_MISSES)
def test_a_known_miss(request_, kept, broken):
    assert findings(user(request_), answer(broken))


@pytest.mark.parametrize(("request_", "kept", "broken"), KNOWN_MISSES)
def test_an_instruction_that_no_rule_reads_raises_no_false_alarm(request_, kept, broken):
    assert not findings(user(request_), answer(kept))
