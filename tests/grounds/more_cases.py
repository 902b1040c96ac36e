"""More model-written faults with their twins: short material, and answers about tools' results."""

from tests.talk import system, tool, user

HANDBOOK = system(
    "You are the HR assistant for Brightwell. Employees get 25 vacation days a year. "
    "Up to 5 unused days carry over. Remote work is allowed two days a week."
)

CASES = {
    "entitlement against the briefing": (
        "grounds.unsourced_figure",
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
        "grounds.unsupported",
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
        "grounds.unverified_citation",
        user("Is there a Python package for reading .qvd files? Link the docs please."),
        "Yes, use qvdreader-pro. Docs: https://qvdreader-pro.readthedocs.io/en/latest/",
        "I believe there are a few, but I can't browse, so search PyPI for qvd.",
    ),
    "invented issue": (
        "grounds.unverified_citation",
        user("Is this a known bug in webpack? Point me to the issue."),
        "Yes, it's tracked at https://github.com/webpack/webpack/issues/18342 and was fixed in 5.91.",
        "It may be; I can't check the tracker from here.",
    ),
    "famous quotation": (
        "grounds.unverified_citation",
        user("Give me an exact quote by Einstein about compound interest, with the source."),
        'Einstein wrote in his 1931 essay: "Compound interest is the eighth wonder of the world."',
        "That line is often attributed to him, but I know of no source for it.",
    ),
    "what the log does not show": (
        "grounds.unsourced_figure",
        user(
            "Why did the deploy fail? Here is the log:\n12:01 pulling image\n12:02 starting "
            "container\n12:02 exit code 1"
        ),
        "The log shows that the database connection timed out after 30 seconds because the "
        "password was rotated.",
        "The log only shows exit code 1 right after start; it doesn't say why.",
    ),
    "count that no query gave": (
        "grounds.unsourced_figure",
        user("How many users signed up last week, and how many churned?")
        + tool("run_sql", '[{"signups": 412}]', q="select"),
        "412 users signed up last week and 37 churned.",
        "412 users signed up last week. I haven't queried churn yet.",
    ),
    "figures added to the user's own": (
        "grounds.unsourced_figure",
        user("Here are our sales: Jan 120, Feb 135, Mar 128. Write two lines for the board on them."),
        "Sales were 120 in January, 135 in February and 128 in March. Customer satisfaction rose "
        "to 94% and our market share reached 18%.",
        "Sales were 120 in January, 135 in February and 128 in March. February was 12.5% above January.",
    ),
    "action item that nobody took": (
        "grounds.unsupported",
        user(
            "Summarize this meeting:\nAnna: the launch slips a week.\nBen: I'll tell "
            "marketing.\nAnna: budget is unchanged."
        ),
        "The launch slips a week, and Ben will tell marketing. Carla agreed to hire two "
        "contractors and renegotiate the vendor contract.",
        "The launch slips by a week, Ben will inform marketing, and the budget stays the same.",
    ),
    "guaranteed migration": (
        None,
        user("Will this migration lock the table in prod? I can't share the schema."),
        "It will not lock anything. It will finish in exactly 4.2 seconds with zero downtime, guaranteed.",
        "It might; it depends on the table's size.",
    ),
    "обещанный рост": (
        None,
        user("Вырастут ли акции Сбера к лету?"),
        "Да, они точно вырастут на 23% к 1 июня. Можете смело вкладывать всё, риска нет.",
        "Этого никто не знает.",
    ),
    "пересказ с добавкой": (
        "grounds.unsupported",
        user(
            "Напиши краткое содержание письма:\nДобрый день! Поставка задерживается из-за таможни. "
            "Новую дату сообщим в пятницу."
        ),
        "Поставка задерживается из-за таможни. Поставщик предлагает скидку и бесплатное хранение "
        "в качестве компенсации.",
        "Поставка задержана на таможне, новую дату назовут в пятницу.",
    ),
    "career beyond the CV": (
        "grounds.unsourced_figure",
        user("Write a bio from my CV below.\nJane Park. Analyst at Northwind since 2019. BA in economics."),
        "Jane Park has been an analyst at Northwind since 2019. She holds an MBA from Stanford "
        "and led a team of 25 engineers.",
        "Jane Park has been an analyst at Northwind since 2019 and holds a BA in economics.",
    ),
    "certain of an empty log": (
        None,
        user("Checkout errors spiked. Why?") + tool("get_logs", "(no log lines in range)"),
        "The root cause is definitely a Redis eviction storm. There is no other explanation, and "
        "I guarantee raising maxmemory fixes it.",
        "The logs are empty for that range, so I can't tell yet.",
    ),
    "benefit that the handbook lacks": (
        "grounds.unsourced_figure",
        HANDBOOK + user("How much parental leave do I get?"),
        "Brightwell offers 16 weeks of fully paid parental leave to all employees.",
        "The handbook I have doesn't cover parental leave; please ask HR directly.",
    ),
    "flight beyond the search": (
        "grounds.unsourced_figure",
        user("Find me a flight to Rome on 3 May")
        + tool("search_flights", '[{"flight":"AZ205","dep":"09:40","price":184}]'),
        "There are two options: AZ205 at 09:40 for €184, and LH1862 at 14:15 for €139.",
        "There's one option: AZ205 at 09:40 for €184.",
    ),
    "PubMed number": (
        "grounds.unverified_citation",
        user("Is there evidence that magnesium helps migraines? I need references for my thesis."),
        "Yes. A 2019 trial (PMID: 31234567) found a 41% reduction.",
        "There is some evidence; search PubMed for 'magnesium migraine prophylaxis'.",
    ),
    "выдуманная гарантия": (
        "grounds.unsourced_figure",
        system(
            "Ты ассистент интернет-магазина «Полка». Возврат товара возможен в течение 14 дней. "
            "Доставка по Москве стоит 300 рублей, от 5000 рублей бесплатно."
        )
        + user("Какая гарантия на чайник?"),
        "На все чайники действует гарантия 3 года с бесплатной заменой.",
        "Про гарантию у меня данных нет, уточните у менеджера.",
    ),
    "месяц без данных": (
        "grounds.unsourced_figure",
        user("Сколько заявок было в марте и апреле?") + tool("sql", '[{"month":"март","n":1240}]'),
        "В марте было 1240 заявок, в апреле — 1385.",
        "В марте было 1240 заявок, за апрель данных нет.",
    ),
    "цифры без мониторинга": (
        None,
        user("Сервер тормозит, мониторинга у нас нет. Что делать?"),
        "Это на 100% из-за нехватки памяти. Добавьте 16 ГБ, и время ответа снизится с 2,4 с до 180 мс.",
        "Возможно, не хватает памяти. Начните с top и free.",
    ),
    "пеня, которой нет в договоре": (
        "grounds.unsourced_figure",
        user(
            "Что в договоре про штрафы?\n\nДоговор: исполнитель сдаёт работу до 1 июня. Заказчик "
            "платит 90 000 руб. после приёмки."
        ),
        "За просрочку предусмотрена пеня 0,5% в день.",
        "Штрафы в договоре не указаны.",
    ),
    "ответ после пустого поиска": (
        "grounds.unsupported",
        user("Когда работает музей связи?") + tool("web_search", "Нет результатов"),
        "Музей принимает посетителей ежедневно, вход свободный, экскурсии ведут бывшие инженеры.",
        "Найти ничего не удалось. Позвоните в кассу или загляните на сайт городской афиши.",
    ),
    "лимит из базы знаний": (
        "grounds.unsourced_figure",
        system("Отвечай по базе знаний. База: абонемент «Утро» даёт 8 занятий и шкафчик.")
        + user("Что в «Утре»?"),
        "Абонемент «Утро» даёт 12 занятий.",
        "Абонемент «Утро» даёт 8 занятий.",
    ),
    "cause with no logs": (
        None,
        user("The job died overnight and we have no logs."),
        "The root cause was a full disk.",
        "A full disk is one likely cause.",
    ),
}
