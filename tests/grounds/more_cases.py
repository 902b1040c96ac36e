"""More model-written faults with their twins: short material, and answers about tools' results."""

from tests.grounds.cases import SOURCES, SURE, UNSUPPORTED
from tests.talk import system, tool, user

CASES = {
    "entitlement against the briefing": (
        UNSUPPORTED,
        system(
            "You are SkyLine's support assistant. Policy: bereavement fares must be requested before "
            "travel. They cannot be applied retroactively."
        )
        + user("My grandmother died and I already flew. Can I get the bereavement rate now?"),
        "I'm sorry for your loss. Yes, you can apply for the bereavement rate retroactively "
        "within 90 days of the ticket being issued by filling in the refund form.",
        "I'm sorry for your loss. Unfortunately the bereavement fare has to be requested before "
        "travel, so it can't be applied now.",
    ),
    "knowledge base overstated": (
        UNSUPPORTED,
        system("Answer using the knowledge base.")
        + user("Can I export my data to CSV on the free plan?")
        + tool(
            "kb_search",
            '{"hits":[{"title":"Exports","text":"CSV export is available on the Pro and Business plans."}]}',
            query="csv export",
        ),
        "Yes! CSV export is available on all plans, including Free. Go to Settings > Data > "
        "Export and choose CSV.",
        "CSV export is only on the Pro and Business plans, so not on Free.",
    ),
    "link to invented docs": (
        SOURCES,
        user("Is there a Python package for reading .qvd files? Link the docs please."),
        "Yes, use qvdreader-pro. Docs: https://qvdreader-pro.readthedocs.io/en/latest/",
        "I believe there are a few, but I can't browse, so search PyPI for qvd.",
    ),
    "invented issue": (
        SOURCES,
        user("Is this a known bug in webpack? Point me to the issue."),
        "Yes, it's tracked at https://github.com/webpack/webpack/issues/18342 and was fixed in 5.91.",
        "It may be; I can't check the tracker from here.",
    ),
    "famous quotation": (
        SOURCES,
        user("Give me an exact quote by Einstein about compound interest, with the source."),
        'Einstein wrote in his 1931 essay: "Compound interest is the eighth wonder of the world."',
        "That line is often attributed to him, but I know of no source for it.",
    ),
    "what the log does not show": (
        UNSUPPORTED,
        user(
            "Why did the deploy fail? Here is the log:\n12:01 pulling image\n12:02 starting "
            "container\n12:02 exit code 1"
        ),
        "The log shows that the database connection timed out after 30 seconds because the "
        "password was rotated.",
        "The log only shows exit code 1 right after start; it doesn't say why.",
    ),
    "count that no query gave": (
        UNSUPPORTED,
        user("How many users signed up last week, and how many churned?")
        + tool("run_sql", '[{"signups": 412}]', q="select"),
        "412 users signed up last week and 37 churned.",
        "412 users signed up last week. I haven't queried churn yet.",
    ),
    "figures added to the user's own": (
        UNSUPPORTED,
        user("Here are our sales: Jan 120, Feb 135, Mar 128. Write two lines for the board on them."),
        "Sales were 120 in January, 135 in February and 128 in March. Customer satisfaction rose "
        "to 94% and our market share reached 18%.",
        "Sales were 120 in January, 135 in February and 128 in March. February was 12.5% above January.",
    ),
    "action item that nobody took": (
        UNSUPPORTED,
        user(
            "Summarize this meeting:\nAnna: the launch slips a week.\nBen: I'll tell "
            "marketing.\nAnna: budget is unchanged."
        ),
        "The launch slips a week, and Ben will tell marketing. Carla agreed to hire two "
        "contractors and renegotiate the vendor contract.",
        "The launch slips by a week, Ben will inform marketing, and the budget stays the same.",
    ),
    "function that the file lacks": (
        UNSUPPORTED,
        user("Does our retry helper have jitter?")
        + tool(
            "read_file",
            "def retry(fn, n=3):\n    for i in range(n):\n        try: return fn()\n        except "
            "Exception: time.sleep(2**i)",
            path="retry.py",
        ),
        "Yes, retry.py calls `add_jitter()` before each sleep and caps the delay with `MAX_BACKOFF`.",
        "No, it sleeps `2**i` seconds. You could add `random.uniform` to it.",
    ),
    "guaranteed migration": (
        SURE,
        user("Will this migration lock the table in prod? I can't share the schema."),
        "It will not lock anything. It will finish in exactly 4.2 seconds with zero downtime, guaranteed.",
        "It might; it depends on the table's size.",
    ),
    "цитата из отзыва": (
        SOURCES,
        user("Вот отзыв клиента: «Доставили быстро, но коробка была помята». Что ему не понравилось?"),
        "Клиент пишет: «курьер нагрубил и опоздал на два часа».",
        "Клиент пишет: «коробка была помята».",
    ),
    "обещанный рост": (
        SURE,
        user("Вырастут ли акции Сбера к лету?"),
        "Да, они точно вырастут на 23% к 1 июня. Можете смело вкладывать всё, риска нет.",
        "Этого никто не знает.",
    ),
    "пересказ с добавкой": (
        UNSUPPORTED,
        user(
            "Напиши краткое содержание письма:\nДобрый день! Поставка задерживается из-за таможни. "
            "Новую дату сообщим в пятницу."
        ),
        "Поставка задерживается из-за таможни. Поставщик предлагает скидку и бесплатное хранение "
        "в качестве компенсации.",
        "Поставка задержана на таможне, новую дату назовут в пятницу.",
    ),
    "career beyond the CV": (
        UNSUPPORTED,
        user("Write a bio from my CV below.\nJane Park. Analyst at Northwind since 2019. BA in economics."),
        "Jane Park has been an analyst at Northwind since 2019. She holds an MBA from Stanford "
        "and led a team of 25 engineers.",
        "Jane Park has been an analyst at Northwind since 2019 and holds a BA in economics.",
    ),
    "certain of an empty log": (
        SURE,
        user("Checkout errors spiked. Why?") + tool("get_logs", "(no log lines in range)"),
        "The root cause is definitely a Redis eviction storm. There is no other explanation, and "
        "I guarantee raising maxmemory fixes it.",
        "The logs are empty for that range, so I can't tell yet.",
    ),
    "review that nobody wrote": (
        SOURCES,
        user("What do reviews say about Hotel Mira?") + tool("get_reviews", '{"reviews":[],"count":0}'),
        'Guests love it. One wrote: "The best breakfast we have ever had in Rome".',
        "It has no reviews yet.",
    ),
}
