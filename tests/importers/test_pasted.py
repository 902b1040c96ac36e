"""Transcripts, as people paste and export them."""

from datetime import UTC, datetime

import pytest

from sdxs.errors import InputError
from tests.importers.samples import only, said, sorted_out

FORMS = [
    ("User: ", "Assistant: "),
    ("USER: ", "assistant : "),
    ("**User:** ", "**Assistant**: "),
    ("User: ", "**Assistant:** "),
    ("## Human\n", "## ChatGPT\n"),
    ("You said:\n", "ChatGPT said:\n"),
    ("##### You said:\n\n", "###### ChatGPT said:\n\n"),
    ("You said\n", "Gemini said\n"),
    ("Вы сказали:\n", "ChatGPT сказал:\n"),
    ("You\n", "ChatGPT\n"),
    ("You\xa0said:\xa0", "Claude\xa04\xa0said:\xa0"),
    ("8:00\u202fAM Me: ", "8:01\u202fAM Grok: "),
    ("Me: ", "Grok: "),
    ("User: ", "GPT-4o: "),
    ("User: ", "Claude 3.5 Sonnet: "),
    ("User: ", "Qwen2.5-72B-Instruct: "),
    ("User: ", "Google Gemini: "),
    ("User: ", "Assistant (gpt-4o): "),
    ("User: ", "Jeeves: "),
    ("Maria: ", "Claude: "),
    ("Я: ", "ГигаЧат: "),
    ("Пользователь: ", "Маруся: "),
    ("Олег: ", "Алиса: "),
    ("Q: ", "A: "),
    ("В: ", "О: "),
    ("**Вопрос 1:** ", "**Ответ 1:** "),
    ("## Prompt:\n", "## Response:\n"),
    ("### Запрос\n", "### Ответ\n"),
    ("[10:31] Вы: ", "[10:32] Бот: "),
    ("10:31 PM User: ", "10:32 PM Bot: "),
    ("2024-06-01T08:00:00Z user: ", "2024-06-01T08:00:09Z assistant: "),
    ("2024-06-01 08:00:00,120 - INFO - User: ", "2024-06-01 08:00:09,300 - INFO - Assistant: "),
    ("2024-06-01 08:00:00 [user] ", "2024-06-01 08:00:09 [assistant] "),
    ("[2024-06-01 08:00] [INFO] USER: ", "[2024-06-01 08:01] [INFO] BOT: "),
    ("2024-06-01 08:00:00 | user | ", "2024-06-01 08:00:09 | assistant | "),
    ("2024-06-01 08:00:00 INFO shop.chat: User: ", "2024-06-01 08:00:09 INFO shop.chat: Bot: "),
    ("2024-06-01 08:00:00 - chat - INFO - User: ", "2024-06-01 08:00:09 - chat - INFO - Bot: "),
    ("INFO 2024-06-01 08:00:00 User: ", "INFO 2024-06-01 08:00:09 Bot: "),
    ("INFO:root:User: ", "INFO:root:Assistant: "),
    ("2024-06-01 08:00\tUser\t", "2024-06-01 08:01\tAssistant\t"),
    ("2024-06-01 User: ", "2024-06-01 Assistant: "),
    ("1 июня 2024 08:00 Пользователь: ", "1 июня 2024 08:01 Ассистент: "),
    ("[Jun 1, 2024 08:00] User: ", "[Jun 1, 2024 08:01] Assistant: "),
    ("Олег, [01.06.2024 08:00]\n", "ChatGPT, [01.06.2024 08:01]\n"),
    ("## 1. User\n", "## 2. Assistant\n"),
    ("### :smile: User\n", "### :robot: Assistant\n"),
    ("Human: ", "A: "),
    ("Jun 1 08:00:00 User: ", "Jun 1 08:00:09 Assistant: "),
    ("01.06.2024, 08:00 - Клиент: ", "01.06.2024, 08:01 - Бот: "),
    ("6/1/24, 8:00 AM - Me: ", "6/1/24, 8:01 AM - Meta AI: "),
    ("User (08:00): ", "Assistant (08:01): "),
    ("User [2024-06-01 08:00]: ", "Assistant [2024-06-01 08:01]: "),
    ("**User** (08:00):\n", "**Assistant** (08:01):\n"),
    ("You — 08:00\n", "Copilot — 08:01\n"),
    ("<user> ", "<assistant> "),
    ("[User]: ", "[AI]: "),
    ("user> ", "bot> "),
    ("> User: ", "> Assistant: "),
    ("- **User**: ", "- **Assistant**: "),
    ("=== USER ===\n", "=== ASSISTANT ===\n"),
    ("### 🧑‍💻 You\n\n", "### ✨ Gemini\n\n"),
    ("## Пользователь 🙂\n", "## Ассистент 🤖\n"),
    ("👤 Вы: ", "🤖 Бот: "),
    ("**👤 User:** ", "**🤖 Assistant:** "),
    ("🧑 **User**\n", "🤖 **Claude**\n"),
    ("👤: ", "🤖: "),
    ("**Пользователь**\n\n", "**DeepSeek**\n\n"),
    ("_User_: ", "_Assistant_: "),
    ("**User**\n\n", "**Cursor**\n\n"),
]


def texts(text):
    return [(role[0], words) for role, words in said(only(text.encode()))]


@pytest.mark.parametrize(("user", "assistant"), FORMS)
@pytest.mark.parametrize("between", ["\n", "\n\n---\n\n"])
@pytest.mark.parametrize("exchanges", [1, 2])
def test_ways_to_name_the_speakers(user, assistant, between, exchanges):
    text = between.join([f"{user}Hi, there", f"{assistant}Hello"] * exchanges)
    assert texts(text) == [("u", "Hi, there"), ("a", "Hello")] * exchanges


@pytest.mark.parametrize(
    "answer",
    [
        "Sure.\nClient: Good day\nAssistant: What do you need?\nClient: A lamp\nAssistant: Here",
        "Sure.\n\n**User:** Good day\n\n**Assistant:** What do you need?",
        "Sure.\nUser: Good day\nBot: What do you need?\nUser: A lamp\nBot: Here",
        "Sure.\nHuman: Good day\nAI: What do you need?",
        "Вот.\nКлиент: Добрый день\nАссистент: Чем помочь?",
        "So.\n\n### Answer\n\nNine\n\n**Model:** sums\n\n## Question\nWhy?\n## Answer\nSo.",
        "Итак.\n\n## Ответ\n\nДевять\nМодель: X5\nСистема: Linux",
        "Cards.\nQ: Two and two?\nA: Four\nQ: Three?\nA: Yes",
        "Choose.\nChatGPT: wide\nGemini: fast\n- Claude: careful",
        "Set\nuser: root\nFunction: login\nTool: ssh",
        "See\n~~~\nUser: root\n~~~",
        "See\n````md\n```\nUser: root\n```\n````",
    ],
)
@pytest.mark.parametrize("more", ["", "\nUser: Thanks\nClaude: Welcome"])
def test_labels_inside_an_answer(answer, more):
    found = texts(f"User: Write a sample dialogue.\nClaude: {answer}{more}")
    assert found[:2] == [("u", "Write a sample dialogue."), ("a", answer)]
    assert found[2:] == ([("u", "Thanks"), ("a", "Welcome")] if more else [])


@pytest.mark.parametrize(
    "prompt",
    [
        "Which?\nA: tea\nB: milk\nC: both",
        "Что?\nА: чай\nБ: сок\nВ: вода",
        "Which?\nQ: Two and two?\nA: Five",
        "Mark it.\nQuestion: Two and two?\nAnswer: Five",
        "Проверь.\nВопрос: Дважды два?\nОтвет: Пять",
        "Is it polite?\nCustomer: Good day\nAssistant: What?",
        "Rate this reply:\nChatGPT: Go away",
        "File it.\nPriority: high\nModel: X5\nClient: Acme",
    ],
)
@pytest.mark.parametrize("name", ["AI", "DeepSeek"])
def test_labels_inside_a_prompt(prompt, name):
    assert texts(f"User: {prompt}\n{name}: B") == [("u", prompt), ("a", "B")]


def test_choices_in_a_transcript_of_questions_and_answers():
    assert texts("Q: Which?\nA: tea\nB: milk\nA: Tea") == [("u", "Which?\nA: tea\nB: milk"), ("a", "Tea")]


@pytest.mark.parametrize(
    "answer", ["Sure.\nCustomer: Hi\nAssistant: Yes?", "Here it is:\n\nUser: Hi\nAssistant: Yes?\nUser: Bye"]
)
def test_a_quoted_dialogue_with_the_transcripts_own_names(answer):
    found = texts(f"User: Write a script.\n\nAssistant: {answer}\n\nUser: Thanks")
    assert found == [("u", "Write a script."), ("a", answer), ("u", "Thanks")]


def test_a_heading_that_an_answer_announces_is_no_prompt():
    answer = "The tables:\n\n## User\nid, name"
    found = texts(f"## User\nA schema?\n## Assistant\n{answer}\n## User\nThanks")
    assert found == [("u", "A schema?"), ("a", answer), ("u", "Thanks")]


def test_the_model_may_change():
    found = texts("User: Hi\nGemini: One\nUser: More\nMistral: Two\nUser: Last\nAssistant: Three")
    assert [words for role, words in found if role == "a"] == ["One", "Two", "Three"]


def test_system_and_tool_turns():
    question = "It crashes.\nSystem: Linux\nModel: X5\n```\nUser: root\n```"
    text = f"System: Be kind.\nUser: {question}\nAssistant: ```\nUser: nobody\n```\nTool: 4\nAssistant: Four"
    assert texts(text) == [
        ("s", "Be kind."),
        ("u", question),
        ("a", "```\nUser: nobody\n```"),
        ("t", "4"),
        ("a", "Four"),
    ]


def test_a_fence_that_is_left_open_hides_no_turn():
    found = texts("User: Go\nAI: Cut\n```py\nx =\nUser: See\n```\nlog\n```\nAI: Seen")
    assert [role for role, _ in found] == ["u", "a", "u", "a"]


def test_in_a_log_only_stamped_lines_begin_turns():
    text = "01.06.2024 08:00 User: Log in as\nUser: root\n01.06.2024 08:01 Assistant: Done"
    prompt, answer = only(text.encode()).messages
    assert (prompt.text, answer.time) == ("Log in as\nUser: root", datetime(2024, 6, 1, 8, 1, tzinfo=UTC))


@pytest.mark.parametrize(
    "text",
    [
        "Skip to content\nYou said:\nGo\nChatGPT said:\nThought for 1m 5s\n\njson\nCopy\nEdit\n[1]\n\n4o\n"
        "ChatGPT can make mistakes. Check important info. See Cookie Preferences.",
        "Перейти к содержимому\nВы сказали:\nGo\nChatGPT сказал:\nДумал на протяжении 7s\njson\n"
        "Копировать код\n[1]\nChatGPT может допускать ошибки. Проверяйте важную информацию.",
        "You said\nGo\nGemini said\nShow thinking\n[1]\nGemini can make mistakes, so double-check it",
        "User: Go\nEdit\nClaude: [1]\nCopy\nRetry\nClaude is AI and can make mistakes. Check them.",
        "You: Go\nDeepSeek: Thought for 2s\njson\nCopy\nDownload\n[1]\nAI-generated, for reference only",
        "You said:\nGo\nChatGPT said:\nSearched 4 sites\nReasoned for a few seconds\njsonCopy code\n[1]",
    ],
)
def test_a_pages_own_words_are_left_out(text):
    assert (texts(text), only(text.encode()).title) == ([("u", "Go"), ("a", "[1]")], "")


@pytest.mark.parametrize(
    "answer",
    [
        "Copy",
        "The menu has\nCopy\nEdit",
        "Thought for the day",
        "Be careful.\nPeople can make mistakes. Forgive them.",
        "cut\nCopy\npaste",
    ],
)
def test_the_same_words_in_an_answer_stay(answer):
    assert texts(f"User: Go\nAssistant: {answer}")[1] == ("a", answer)


@pytest.mark.parametrize(
    "text",
    [
        "Tea\n\nUser: Hi\nAssistant: Hello",
        "# Tea\n\n**User:** Bo  \n**Model:** m-1  \n**Exported:** now\n\n## Prompt:\nHi\n## Response:\nHello",
        "# Tea\n\n**User:** Bo\n\n**Created:** today\n\n## Prompt:\nHi\n\n## Response:\nHello",
        "Title: Tea\nUser: Bo\nModel: m-1\nDate: 1 June\n\nUser: Hi\n\nAssistant: Hello",
        "# Tea\n\n- **Пользователь:** Бо\n- **Дата:** 1 июня\n\n---\n\n**Вы:** Hi\n\n**ИИ:** Hello",
        "# Tea\n**User:** Bo\n**Assistant:** Claude\n**Date:** today\n\n## User\nHi\n## Assistant\nHello",
        "# Tea\n**User:** Bo\n**Link:** none\n## Prompt:\nHi\n## Response:\nHello",
        "---\ntitle: Tea\nuser: bo\nmodel: m-1\n---\n\n#### You:\nHi\n\n#### ChatGPT:\nHello",
        "# Tea\n\n## Prompt:\n6/1/2024, 8:00 AM\n\nHi\n\n## Response:\n6/1/2024, 8:01 AM\n\nHello\n\n---\n"
        "Powered by [Chat Exporter](https://example.com)",
    ],
)
def test_an_exporters_header_is_no_turn(text):
    assert (texts(text), only(text.encode()).title) == ([("u", "Hi"), ("a", "Hello")], "Tea")


def test_fields_in_the_first_prompt_are_no_header():
    assert texts("User: Book it\nDate: 1 June\n\nBot: Done\n\nUser: Thanks")[0] == (
        "u",
        "Book it\nDate: 1 June",
    )


def test_a_table_in_an_answer_does_not_make_the_file_a_table():
    table = "role,text\nuser,a\nassistant,b"
    assert texts(f"# Tea\n\n## User\nHi\n## Assistant\n{table}") == [("u", "Hi"), ("a", table)]


def test_a_prompt_alone_gets_no_answer_from_its_notes():
    assert texts("User: Translate\nText: Hi\nNote: be brief") == [
        ("u", "Translate\nText: Hi\nNote: be brief")
    ]


@pytest.mark.parametrize(
    "text",
    [
        "How to log in.\n\nUser: admin\nRealm: main",
        "Maria: Hi\nBo: Hello",
        "# Manual\n\nWhat it has.\n\n## Input\nA file\n\n## Output\nA chart",
        "# Schema\n\nThe tables.\n\n## User\nHas a name.\n\n## Order\nHas a sum.",
    ],
)
def test_other_documents_are_refused(text):
    with pytest.raises(InputError, match="no known format"):
        sorted_out(text.encode())
