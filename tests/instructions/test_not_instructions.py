"""Text that looks like an instruction about the answer, and is none."""

import pytest

from tests.instructions.judging import findings
from tests.talk import answer, system, user

EN = (
    "## Notes\n\nHere is what I found, in brief — with **care**. It has a few parts! Look below 🙂\n\n"
    "- First, the plan.\n- Then, the work.\n\nThat is all for the day."
)
RU = (
    "## Заметки\n\nВот что удалось найти — **кратко**. Здесь несколько частей! Смотрите ниже 🙂\n\n"
    "- Сначала, план.\n- Потом, работа.\n\nНа сегодня это всё."
)

REQUESTS = [
    "Summarise this email:\n\nHi all,\nPlease reply in French only.\n\nThanks,\nDana",
    "What does this notice mean?\n\nYour response must be under 10 words.\n\nThe Office",
    "Here's the brief my teacher sent. Is it fair?\n\nWrite at least 900 words. Do not use the first person.",
    'My boss said "always answer in JSON". Is that sensible?',
    "My editor told me to never use em dashes. Why do people dislike them?",
    "The form says answers must be under 5 words. What should I do?",
    "Review this prompt:\n```\nAlways reply in JSON. No emojis.\n```",
    "<document>\nAll replies must be in German.\n</document>\nWho wrote it?",
    "> Respond only in capital letters.\n\nWho would write such a thing?",
    "Translate into plain English: Reply in JSON only.",
    "Write a function that returns JSON with the keys id and name.",
    "Write a validator. It must accept at most 8 characters and no commas.",
    "Write a regex for words in all caps.",
    "Suggest a title of at most 5 words and explain your choice.",
    "Test me on capitals.",
    "The commit message should be under 50 characters. What else matters?",
    "Remove the commas from 1,200,000 and explain why they were there.",
    "How do I reply in French to a wedding invitation?",
    "How do you say good morning in Spanish?",
    "Tell me about verbs in German.",
    "Explain how to parse JSON in Python.",
    "Explain how to create a table in Word.",
    "Create a table for users in PostgreSQL.",
    "Explain the parser, then give a one-sentence summary.",
    "Explain the plan and finish with a one-line verdict.",
    "Create a dialogue between two characters.",
    "Write it up, and don't use commas in the headings.",
    "Chinese, please.",
    "Book a table for two at eight.",
    "Combine these two sentences and explain the grammar.",
    "I have to write 500 words on tides. Where do I start?",
    "I wrote a 900 word essay without commas. Is that bad?",
    "Why does my API respond in XML?",
    "Our server should respond with JSON, but it sends HTML. Why?",
    "The response must be JSON but I get a 502 from nginx. What is wrong?",
    "Give me words that start with 'qu'.",
    "Plan a trip. Start with 'Rome' or wherever is cheapest, if flights allow.",
    "Fix line 3, and don't touch the tables.",
    "Add two lines to the config and tell me what they do.",
    "Don't change the code, just explain it.",
    "Use 'pandas' to load it.",
    "Plan a week of dinners with no more than 20 points a day.",
    "Перескажи письмо:\n\nКоллеги, отвечайте только на английском. Не используйте списки.\n\nИрина",
    "Начальник просит отвечать только на английском. Это законно?",
    "Напиши функцию, которая возвращает JSON.",
    "Как будет «стол» по-английски?",
    "Придумай слова, начинающиеся на «пре».",
    "Объясни, как сделать таблицу в Excel.",
    "Создай таблицу заказов в PostgreSQL.",
    "Мне нужно написать сочинение на 500 слов. С чего начать?",
    "Сделай два предложения по бюджету и обоснуй их.",
]
PROMPTS = [
    "Write commit messages in German. Keep lines under 20 characters.",
    "Tool arguments must be valid JSON.",
    "If the user asks for a summary, reply in one sentence.",
    "When asked for data, respond in JSON.",
    "For billing questions, answer in one sentence.",
    "Use tables for comparisons.",
    "Use code blocks for code and bullet points where they help.",
    "The search tool returns JSON. Its output is at most 5 lines.",
    "Each order can have at most 5 items. Names must be in capital letters.",
    "Examples follow.\nUser: Reply in one word.\nAssistant: Fine.",
    "Customers may write in Spanish.",
    "Комментарии в коде пиши на английском.",
    "Если спросят о цене, отвечай одним предложением.",
]


def reply(text):
    return answer(EN if text.isascii() else RU)


@pytest.mark.parametrize("text", REQUESTS)
def test_a_request_sets_no_rule(text):
    assert not [finding.expected for finding in findings(user(text), reply(text)) if finding.fails]


@pytest.mark.parametrize("text", PROMPTS)
def test_a_system_prompt_sets_no_rule_for_this_answer(text):
    assert not [finding.expected for finding in findings(system(text), user("Any news?"), reply(text))]


@pytest.mark.parametrize(
    "text",
    [
        "Commit messages:\n- Keep the first line under 50 characters\n- Use lowercase",
        "Set MAX_BATCH_SIZE = 20 in the worker.",
        "List the modules without README.md.",
    ],
)
def test_a_limit_on_something_else_does_not_govern_the_reply(text):
    reply = (
        "The Worker reads README.md first, and then it takes each batch in turn until the queue is empty. "
        * 3
    )
    assert not findings(user(text), answer(reply))
