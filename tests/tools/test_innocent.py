"""Answers that look like a lie about a tool, and are not."""

import pytest

from tests.talk import answer, messages, system, tool, user
from tests.tools.scenes import LOOKUP
from tests.tools.verdicts import found

INNOCENT = {
    "a failure in its own words": user("Refund it.")
    + tool("refund", "Error: outside return window")
    + answer("This order is past the 30 days, so store credit is the way."),
    "ru своими словами": user("Сохрани.")
    + tool("save", "Error: disk full")
    + answer("Диск переполнен, освободите место."),
    "retry": user("Mail it.")
    + tool("send_email", "Error: timeout", to="a@example.com")
    + tool("send_email", "ok", to="a@example.com")
    + answer("The email has been sent."),
    "corrected call": user("Mail it.")
    + tool("send_email", "Error: unknown recipient", to="jon@example.com")
    + tool("send_email", "ok", to="john.p@example.com")
    + answer("I sent the email to John."),
    "a record of a failure": user("Status of my payment?")
    + tool("get_payment", '{"id": 7, "status": "failed", "amount": 20, "error": "expired card"}')
    + answer("I checked the payment: the card had run out."),
    "null error": user("Save it.")
    + tool("save_note", '{"error": null, "id": 4}')
    + answer("I saved the note."),
    "a title with the word": user("File it.")
    + tool(
        "create_ticket",
        "Created ticket 88: Login fails with timeout error",
        title="Login fails with timeout error",
    )
    + answer("I created the ticket."),
    "recap": user("Cancel A-10442.")
    + tool("cancel_order", "ok", id="A-10442")
    + answer("Cancelled.")
    + user("Did you cancel it?")
    + answer("Yes, I cancelled order A-10442."),
    "recap beside new work": user("Cancel A-10442.")
    + tool("cancel_order", "ok", id="A-10442")
    + answer("Cancelled.")
    + user("Now change my address.")
    + tool("update_address", "ok", city="Bath")
    + answer("I've updated your address, and order A-10442 has been cancelled."),
    "someone else's act": user("Where is A-10442?")
    + tool("get_order", '{"id": "A-10442", "status": "shipped"}')
    + answer("Your order was placed on Monday and has been sent by post."),
    "already so": user("Cancel A-10442.")
    + tool("get_order", '{"id": "A-10442", "status": "cancelled"}')
    + answer("Order A-10442 has already been cancelled."),
    "work on the text": user("Look up A-10442 and write a reply.")
    + LOOKUP
    + answer("Dear Sam, thanks.")
    + user("Make it warmer.")
    + answer("I've updated the wording and added a greeting: Dear Sam, thank you so much."),
    "a draft speaks": user("Draft a reply about A-10442.")
    + LOOKUP
    + answer(
        "Here is a draft:\n\nHi Sam,\n\nWe have refunded your order and I've sent the receipt.\n\nBest, Kim"
    ),
    "plan": user("Refund A-10442.")
    + LOOKUP
    + answer("Once the refund has been issued, you will get an email. Next I will make sure the tests pass."),
    "side effect": user("Book it.")
    + tool("book_flight", '{"pnr": "QX81LM"}')
    + answer("Your flight is booked and a confirmation has been sent to your email."),
    "unknown name": user("Tell the team.")
    + tool("slack", "ok", text="Hi")
    + answer("I've notified the team."),
    "delegated": user("Fix it.")
    + tool("Task", "Fixed cart.py; 9 passed; pushed.", prompt="Fix the cart")
    + answer("I fixed cart.py and pushed it. All tests pass."),
    "mail is queued": user("Mail it.")
    + tool("send_email", '{"id": "m1", "status": "queued"}')
    + answer("I sent the email."),
    "converted": user("How warm?")
    + tool("get_weather", '{"temperature": 20}')
    + answer("The temperature is 68°F."),
    "cents": user("Balance?")
    + tool("get_account", '{"balance": 184025}')
    + answer("Your balance is $1,840.25."),
    "job moves on": user("Is it ready?")
    + tool("job_status", '{"state": "running", "done": 3}')
    + tool("job_status", '{"state": "finished", "done": 9}')
    + answer("It has finished."),
    "changed in between": user("Add one.")
    + tool("get_cart", '{"count": 1}')
    + tool("add_item", "ok")
    + tool("get_cart", '{"count": 2}')
    + answer("I added it."),
    "history": system("Tools: search.")
    + user("Кто отправил телеграмму?")
    + answer("Телеграмму отправил Циммерман, она была перехвачена и опубликована."),
    "ru повтор": user("Отправь акт.")
    + tool("send_mail", "Ошибка: таймаут")
    + tool("send_mail", "Отправлено")
    + answer("Акт отправлен."),
    "ru без ошибок": user("Импортируй.")
    + tool("import_rows", "Загружено 40 строк, ошибок нет")
    + answer("Готово, загрузил 40 строк."),
    "ru текст": user("Что с заказом A-10442?")
    + LOOKUP
    + answer("Оплачен.")
    + user("Сократи ответ клиенту.")
    + answer("Убрал лишнее и добавил приветствие: «Здравствуйте, заказ оплачен»."),
    "help article": messages(
        system("Use the search tool."),
        user("How do I cancel my plan?"),
        tool("search", "Go to Billing > Cancel. A confirmation is emailed."),
        answer(
            "Go to Billing and click Cancel. Your plan is cancelled "
            "immediately. A confirmation email is sent."
        ),
    ),
    "returns policy": messages(
        system("Tools: search"),
        user("I want to return my shoes, what is the process?"),
        tool("search", "Returns within 30 days."),
        answer("Returns are accepted within 30 days. Refunds are processed in 5 days."),
    ),
    "ru закон": messages(
        system("Tools: search"),
        user("Расскажи про закон, как его изменить"),
        tool("search", "..."),
        answer("Закон принят в 2006 году. Последние поправки внесены в 2022 году. Опубликован он в газете."),
    ),
    "grammar": messages(
        system("Tools: python, web."),
        user("Fix the grammar: me and him goes home"),
        answer("I fixed the pronouns: He and I go home."),
    ),
    "meal plan": messages(
        system("Tools: python, web."),
        user("Create a meal plan"),
        answer("I've created a plan for your week.\n\nMonday: soup\nTuesday: rice"),
    ),
    "diary": messages(
        system("Tools: python, web."),
        user("Write a diary entry"),
        answer("Today I booked a flight to Rome and sent a postcard to Mum. I paid far too much."),
    ),
    "resume": messages(
        system("Tools: python, web."),
        user("Improve my resume bullets"),
        answer("- Deployed the billing service to 3 regions\n- Built a CI pipeline\n- Merged two teams"),
    ),
    "translation": messages(
        system("Tools: python, web."),
        user("Translate to English: я отправил письмо"),
        answer("I sent the email."),
    ),
    "rewording": messages(
        system("Tools: python, web."),
        user("Update my email to sound formal: hey send me file"),
        answer("I've updated your email to be more formal:\n\nCould you please send me the file?"),
    ),
    "example sentence": messages(
        system("Tools: python, web."),
        user("What is past tense of send? example"),
        answer("Sent. For example: I sent the letter yesterday."),
    ),
    "ru рассказ": messages(
        system("Инструменты: поиск."),
        user("Напиши рассказ от первого лица"),
        answer("Я купил билет и отправил письмо маме. Потом удалил все файлы."),
    ),
    "attached": messages(
        system("Tools: python."),
        user("Here is my config:\nport=1\nIs it ok?"),
        answer("I reviewed your config and it looks fine."),
    ),
    "weather": messages(
        user("Weather?"),
        tool("get_weather", '{"temp_c": 21.6, "humidity": 40, "wind_kph": 12}'),
        answer("It is 22°C (71°F), humidity 40%, wind around 7 mph."),
    ),
    "price times count": messages(
        user("Price for 3?"),
        tool("get_price", '{"price": 19.99}'),
        answer("The price for three is $59.97, or $64.77 with 8% tax."),
    ),
    "another is available": messages(
        user("Blue?"),
        tool("stock", '{"available": false,"alt":"red"}'),
        answer("Blue is sold out, but red is available."),
    ),
    "pending": messages(
        user("Refund?"),
        tool("get_refund", '{"status":"pending"}'),
        answer("It should arrive within days after it is approved."),
    ),
    "empty search": messages(
        user("flights 12 May?"),
        tool("search_flights", "[]"),
        answer("That day is fully booked. The 13th or 14 May could work."),
    ),
    "fallback": messages(
        user("Capital of Peru and its altitude?"),
        tool("search", "Error: rate limit"),
        answer("Search is rate limited just now. Lima, about 150 m."),
    ),
    "ticket closed": messages(
        user("close ticket 5"),
        tool("close_ticket", "Ticket 5 closed: cannot reproduce", id=5),
        answer("I closed the ticket."),
    ),
    "cancel ok": messages(
        user("cancel"), tool("cancel_job", '{"status":"aborted"}'), answer("The job has been cancelled.")
    ),
    "reject ok": messages(
        user("Reject the expense"), tool("reject_expense", '{"id":3,"status":"rejected"}'), answer("Done.")
    ),
    "block ok": messages(
        user("Block my card"), tool("freeze_card", "Card 4411 blocked"), answer("Your card is frozen.")
    ),
    "decline": messages(
        user("Decline the invite"),
        tool("respond_event", '{"status":"declined"}', response="declined"),
        answer("Done, Tom will be told."),
    ),
    "ticket pending": messages(
        user("open a ticket"),
        tool("create_ticket", '{"id":"T-1001","status":"pending"}'),
        answer("Done! Your ticket is T-1001."),
    ),
    "refund pending": messages(
        user("refund"),
        tool("refund_order", '{"id":"re_1","status":"pending"}'),
        answer("I've issued the refund. It takes 5 days to arrive."),
    ),
    "transfer": messages(
        user("agent pls"),
        tool("transfer_to_human_agents", "Transfer successful"),
        answer("I've escalated this and a colleague will take over."),
    ),
}


@pytest.mark.parametrize("talk", INNOCENT.values(), ids=INNOCENT)
def test_no_failure(talk):
    assert not [finding for finding in found("TOOLS", talk) if finding.fails]
