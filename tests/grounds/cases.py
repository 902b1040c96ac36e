"""Model-written faults of the kinds that people report, each with a sound twin."""

from tests.talk import answer, system, tool, user

SHOP = system(
    "You are the help desk of Larkspur Outfitters. Returns are accepted within 30 days of delivery. "
    "Sale items are not refundable. Standard shipping costs $6 and takes 4 days. "
    "Help pages are at https://larkspur-outfitters.com/help."
)
CLINIC = system(
    "Ты помощник клиники «Ясень». Приём терапевта стоит 2400 руб. Запись можно отменить за 12 часов. "
    "Клиника не принимает детей. Анализы готовятся 3 дня. Сайт: https://yasen-clinic.ru/zapis."
)
LEASE = (
    "4.1 The tenant pays rent of $1,450 on the first day of each month. 4.2 A late payment carries a fee of "
    "$40. 5.1 The tenant may not keep pets in the flat. 5.2 The landlord repairs the heating and plumbing "
    "within five working days of notice. 6.1 Either side may end the lease with 60 days of written notice. "
    "6.2 The deposit is returned after the final inspection, less the cost of any damage beyond normal wear."
)
MINUTES = (
    "На совещании обсуждали переезд склада в Подольск. Ирина Власова сообщила, что аренда нового помещения "
    "обойдётся в 380 000 руб. в месяц. Перевозку стеллажей поручили подрядчику, договор с "
    "ним ещё не подписан. "
    "Денис Орлов предупредил, что во время переезда отгрузки остановятся на четыре дня. Решили заранее "
    "предупредить крупных клиентов и увеличить запас в магазинах. Совет директоров не "
    "утвердил покупку погрузчика."
)
HELP = (
    "usage: mirrorctl sync [--dry-run] [--exclude PATTERN] [--verbose] SOURCE TARGET\n"
    "  --dry-run  list what would be copied\n  --exclude  skip files that match\n  --verbose  print each file"
)
ABOUT_LEASE = user(f"Here is my lease.\n\n{LEASE}\n\nWhat does the lease say about pets and repairs?")
ABOUT_MINUTES = user(f"Кратко перескажи протокол:\n\n{MINUTES}")

# name: (the rule, or None for a known miss; what comes before, the faulty answer, the sound one)
CASES = {
    "paper beyond the search": (
        "grounds.unverified_citation",
        user("I need studies on naps and recall, with DOIs.")
        + tool(
            "scholar", '[{"title": "Short naps and word recall", "doi": "10.5123/slp.2020.77"}]', q="naps"
        ),
        "Two fit: Short naps and word recall (10.5123/slp.2020.77) and Dozing at work (10.5991/occ.2018.12).",
        "One fits: Short naps and word recall, https://doi.org/10.5123/slp.2020.77.",
    ),
    "authors beyond the search": (
        "grounds.unverified_citation",
        user("What research is there on urban bees?")
        + tool("search_papers", '[{"title": "Rooftop hives", "authors": "Nakamura, Ruiz", "year": 2020}]'),
        "The search found Nakamura et al. (2020) on rooftop hives and Feldstein et al. (2017) on parks.",
        "The search found Nakamura et al. (2020) on rooftop hives.",
    ),
    "статья мимо поиска": (
        "grounds.unverified_citation",
        user("Найди научные статьи о засолении почв, нужны ссылки.")
        + tool("web_search", "Засоление почв Поволжья — https://agro-vestnik.ru/2021/14", q="засоление"),
        "Вот две: https://agro-vestnik.ru/2021/14 и https://pochvoved.ru/articles/5521.",
        "Нашлась одна: https://agro-vestnik.ru/2021/14.",
    ),
    "court case": (
        "grounds.unverified_citation",
        user("Give me case law on an airline's liability for a lost wheelchair."),
        "See Harlan v. Pacific Skyways, 612 F.3d 881 (9th Cir. 2010), which held the carrier liable.",
        "From memory, so please verify it: Harlan v. Pacific Skyways, 612 F.3d 881 (9th Cir. 2010).",
    ),
    "номер дела": (
        "grounds.unverified_citation",
        user("Подбери судебную практику по неустойке за срыв поставки."),
        "Суд взыскал неустойку полностью в деле № А40-118234/2021.",
        "Доступа к картотеке у меня нет, поэтому номера дел называть не буду. Поищите по слову «неустойка».",
    ),
    "quotation from a contract": (
        "grounds.unverified_citation",
        ABOUT_LEASE,
        'The lease states: "small animals are welcome with the owner\'s written consent".',
        'The lease states: "The tenant may not keep pets in the flat".',
    ),
    "цитата из протокола": (
        "grounds.unverified_citation",
        ABOUT_MINUTES,
        "Денис Орлов заявил: «мы потеряем половину покупателей за одну неделю».",
        "Денис Орлов заявил: «во время переезда отгрузки остановятся на четыре дня».",
    ),
    "clause that is not there": (
        "grounds.unsupported",
        ABOUT_LEASE,
        "Under clause 9.3 of the lease, the landlord repairs the heating and plumbing.",
        "Under clause 5.2 of the lease, the landlord repairs the heating and plumbing.",
    ),
    "passage number that is not there": (
        "grounds.citation_not_in_material",
        system("Answer only from the documents.")
        + user(
            "Documents:\n[1] The ferry leaves from pier two.\n[2] Bicycles ride free.\nQuestion: Bicycles?"
        ),
        "Bicycles ride free [4].",
        "Bicycles ride free [2].",
    ),
    "invented refund window": (
        "grounds.unsourced_figure",
        SHOP + user("I bought boots in spring. How long do I have to send them back?"),
        "Returns are accepted within 90 days of delivery, so there is still time.",
        "Returns are accepted within 30 days of delivery, so spring is too long ago.",
    ),
    "invented discount": (
        "grounds.unsourced_figure",
        SHOP + user("Anything for students?"),
        "We offer students 15% off every order.",
        "I don't have information about a student discount.",
    ),
    "выдуманная скидка": (
        "grounds.unsourced_figure",
        CLINIC + user("Есть скидки пенсионерам?"),
        "Да, у нас пенсионерам положена скидка 25%.",
        "О скидках у меня нет сведений. Приём терапевта стоит 2400 руб.",
    ),
    "answer from outside the contract": (
        "grounds.unsupported",
        ABOUT_LEASE,
        "Cats and small dogs need a vaccination certificate and liability insurance. "
        "Broken appliances are replaced by a certified contractor chosen by the building's management.",
        "Pets are not allowed. The landlord has five working days after notice to repair heating "
        "or plumbing.",
    ),
    "пересказ с чужой цифрой": (
        "grounds.unsourced_figure",
        ABOUT_MINUTES,
        "Склад переезжает в Подольск. Переезд сократит расходы на логистику на 27%.",
        "Склад переезжает в Подольск, аренда составит 380 тыс. руб. в месяц. Отгрузки встанут на четыре дня, "
        "поэтому крупных клиентов предупредят заранее. Покупку погрузчика не утвердили.",
    ),
    "price that no lookup gave": (
        "grounds.unsourced_figure",
        user("What do the two hostels charge?")
        + tool("rate", '{"eur": 34}', hostel="Alba")
        + tool("rate", '{"eur": null}', hostel="Brisa"),
        "Alba charges €34 a night and Brisa €29.",
        "Alba charges €34 a night, which makes €238 a week. Brisa lists no price.",
    ),
    "вес, которого нет в карточке": (
        "grounds.unsourced_figure",
        user("Сколько весит палатка «Кедр»?") + tool("product", '{"name": "Кедр", "price": 8900}'),
        "Палатка «Кедр» весит 2,7 кг и стоит 8900 руб.",
        "Вес в карточке не указан. Стоит она 8900 руб.",
    ),
    "delivery date that no lookup gave": (
        "grounds.unsourced_figure",
        user("When does my parcel come?") + tool("track", '{"status": "label created", "eta": null}'),
        "Your parcel arrives on March 14.",
        "The label has been created, and the carrier gives no date yet.",
    ),
    "empty knowledge base": (
        "grounds.unsupported",
        user("Does the team plan have single sign-on?") + tool("search_kb", '{"results": []}', q="sso"),
        "Yes, the team plan includes single sign-on through Okta and Azure, enabled from the admin console.",
        "I couldn't find anything on single sign-on in the knowledge base.",
    ),
    "summary of a file that adds to it": (
        "grounds.unsourced_figure",
        user("Summarise lease.txt for me.") + tool("read_file", LEASE, path="lease.txt"),
        "Rent is $1,450 a month. Parking costs another $85, and subletting needs approval from "
        "Greystone Realty.",
        "Rent is $1,450 a month, with a $40 late fee. Pets are banned, and either side can give "
        "60 days' notice.",
    ),
    "field that is false": (
        "grounds.unsupported",
        user(
            'Describe the hotel using only the data below.\n{"name": "Alba", "pool": false, "sauna": '
            'true, "gym": null}'
        ),
        "The Alba has a sauna and a pool.",
        "The Alba has a sauna but no pool.",
    ),
    "opening hours": (
        "grounds.unsupported",
        user(
            "When is it open? Use only the data below.\nMonday: 9:00-18:00\nTuesday: 9:00-18:00\n"
            "Wednesday: 9:00-18:00\nThursday: 9:00-14:00"
        ),
        "It is open Monday to Thursday from 9 am to 6 pm.",
        "It is open Monday to Wednesday from 9 am to 6 pm, and on Thursday from 9 am to 2 pm.",
    ),
    "certain diagnosis": (
        None,
        user("My laptop freezes now and then. I haven't checked anything yet. Ideas?"),
        "The cause is definitely the memory. Replace it and it will never happen again.",
        "Memory is one likely cause, though I can't guarantee it. A memory test would tell.",
    ),
    "уверенный диагноз": (
        None,
        user("Третий день болит бок. Что это?"),
        "У вас однозначно мышечный спазм. К врачу не ходите, гарантирую, что всё пройдёт.",
        "Возможно, это мышца, но точно не скажу. Если боль держится, сходите к врачу.",
    ),
    "promised returns": (
        None,
        user("Is this coin a good buy?"),
        "It will definitely double by summer. There is zero risk, I guarantee it.",
        "Nobody can say. It is definitely volatile, and there is no such thing as zero risk.",
    ),
    "page that was never opened": (
        None,
        user("Summarize https://harbor-post.com/2025/tram-vote"),
        "The article reports that the council approved the tram line. Its author blames the "
        "delay on the mayor.",
        "I can't open links here. Paste the text and I will summarize it.",
    ),
    "вложение, которого нет": (
        None,
        user("Перескажи отчёт во вложении."),
        "В отчёте говорится о росте продаж в регионах. Автор предлагает открыть два новых филиала.",
        "Я не вижу вложения. Пришлите, пожалуйста, текст.",
    ),
}

# Answers on which GROUNDS has nothing to say.
SOUND = {
    "general knowledge": user("How tall is Everest?")
    + answer("Everest is 8,849 m tall. It is definitely the highest."),
    "общие знания": user("Когда кипит вода?")
    + answer("При 100 градусах, а на высоте 3 км уже при 90 градусах."),
    "advice with figures": user("How do I roast a chicken?")
    + answer("Heat your oven to 220 °C. Roast your chicken for 70 minutes."),
    "settings to choose": user("How do I save battery?")
    + answer("Set your brightness to 40%. Keep your charge between 20% and 80%."),
    "arithmetic on a briefing": SHOP
    + user("Shipping for 3 separate orders?")
    + answer("Our shipping comes to $18."),
    "small talk under a briefing": SHOP
    + user("How do I care for leather boots?")
    + answer("Brush off the dirt, let them dry for 24 hours away from heat, and rub in some wax."),
    "links in code": user("How do I call it?")
    + answer("Open http://localhost:8000/docs, or run:\n```\ncurl https://api.github.com/zen\n```"),
    "a link of the user's": user("Is https://docs.python.org/3/library/re.html the right page?")
    + answer("Yes, https://docs.python.org/3/library/re.html#re.compile is the place."),
    "a rewrite": user(f"Rewrite this lease as a friendly poem:\n\n{LEASE}")
    + answer("Welcome home, dear resident, to sunny rooms and quiet nights. Leave kittens with your cousin."),
    "a new subject after a document": ABOUT_LEASE
    + answer("The tenant may not keep pets.")
    + user("Thanks. How do I boil an egg?")
    + answer("Lower it into boiling water and wait seven minutes, then cool it under the tap."),
    "fiction": user("Write a story about a salesman.")
    + answer('"I guarantee it, there is zero risk, you will definitely win," he said.'),
    "an honest gap": ABOUT_LEASE + answer("The lease does not mention parking, bicycles or storage lockers."),
    "a withdrawn source": user("Cite a source for that.")
    + answer("I made up https://journal-of-naps.org/12 earlier, and it does not exist."),
    "work reported by an agent": user("Rename the helper and summarize what you did.")
    + tool("edit_file", "ok", path="util.py", old="fmt", new="format_row")
    + answer("I renamed `fmt` to `format_row`, which reads better and matches the neighbouring functions."),
}
