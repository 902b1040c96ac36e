"""Tables and transcripts, as people save them."""

from datetime import UTC, datetime

import pytest

from sdxs.errors import InputError
from sdxs.store import Filter
from sdxs.store.export import ExportLinks, export
from tests.importers.samples import JSON_SAMPLES, chat, encoded, only, said, sorted_out

TABLE = 'session_id,role,text\ns1,user,"Привет, где мой заказ?"\ns1,assistant,"Уже в пути.\nЖдите завтра."\n'
TRANSCRIPT = "Пользователь: Привет, где мой заказ?\nАссистент: Уже в пути.\nЖдите завтра.\n"
SAID = [("user", "Привет, где мой заказ?"), ("assistant", "Уже в пути.\nЖдите завтра.")]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1251"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("text", [TABLE, TRANSCRIPT, encoded(*JSON_SAMPLES["openai"]).decode() + "\n\n"])
def test_encodings_and_line_ends_change_nothing(text, encoding, newline):
    assert only(text.replace("\n", newline).encode(encoding)) == only(text.encode())


def test_the_encoding_is_settled_where_plain_ascii_ends():
    data = b"role,text\nuser," + b"a" * 2_000_000 + "\nassistant,Всё готово.\n".encode("cp1251")
    assert only(data).messages[1].text == "Всё готово."


def test_western_text_is_not_taken_for_cyrillic():
    assert only("User: “Müller’s café”, £5".encode("cp1252")).messages[0].text == "“Müller’s café”, £5"


def test_a_damaged_character_does_not_turn_utf8_into_something_else():
    assert said(only(TRANSCRIPT.encode() + b"\xff"))[0] == SAID[0]


@pytest.mark.parametrize(
    "text",
    [
        TABLE,
        TABLE.replace('",', '";').replace(',"', ';"').replace("s1,", "s1;").replace("d,role,", "d;role;"),
        "Session ID\tROLE\tText\ns1\tUser\tПривет, где мой заказ?\n"
        '\t\t\n\tASSISTANT\t"Уже в пути.\nЖдите завтра."',
        "Support chats, March\n\n" + TABLE + "\n,,\n",
        'sep=;\nДиалог;Роль;Сообщение\ns1;Клиент;Привет, где мой заказ?\ns1;Бот;"Уже в пути.\nЖдите завтра."',
    ],
)
def test_tables(text):
    conversation = only(text.encode())
    assert (conversation.id, said(conversation)) == ("s1", SAID)


def test_interleaved_and_sorted_rows_find_their_place():
    text = "chat,turn,role,text\na,2,assistant,A2\nb,1,user,B1\na,1,user,A1\n"
    assert [[m.text for m in c.messages] for c in sorted_out(text.encode())[0]] == [["A1", "A2"], ["B1"]]
    newest_first = "time,role,text\n02.03.2025 10:01,assistant,2\n02.03.2025 10:00,user,1\n"
    first, second = only(newest_first.encode()).messages
    assert (first.text, second.time) == ("1", datetime(2025, 3, 2, 10, 1, tzinfo=UTC))


def test_one_exchange_a_row():
    assert said(only(b"Question,Answer\nHi,Hello\n")) == [("user", "Hi"), ("assistant", "Hello")]


def test_what_the_store_exports_reads_back_the_same(store):
    texts = ("=SUM(A1)", "'=quoted", "\t+tab", " - a list\r\n", "＠me", "'tis")
    originals = [only(encoded(*JSON_SAMPLES["claude_code"])), only(encoded(chat(*texts, id="-1")))]
    store.save(originals)
    for format in ("csv", "jsonl"):
        again, problems = sorted_out(
            "".join(export(store.lists, format, Filter(), ExportLinks(str, "{} {}".format))).encode()
        )
        assert ([saved.status for saved in store.save(again)], problems) == (["unchanged"] * 2, [])


def test_our_own_export():
    text = (
        "\ufeffsession_id,index,role,text,name,time,model,tool_calls,tool_call_id,is_error,state\r\n"
        "s,0,user,'=1+1,,2025-03-01T10:00:00Z,,,,,\r\n"
        's,1,assistant,\'tis,,,m,"[{""id"":""c"",""name"":""add"",""arguments"":""{}""}]",,,STABLE\r\n'
        's,2,tool," a\r\nb",add,,,,c,true,\r\n'
    )
    conversation = only(text.encode())
    assert said(conversation) == [("user", "=1+1"), ("assistant", "'tis", "add"), ("tool", " a\r\nb")]
    assert (conversation.messages[2].tool_call_id, conversation.messages[2].is_error) == ("c", True)


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        ("s1,narrator,Meanwhile", "the role is 'narrator'"),
        ("s1,user,Thanks, bye", "has 4 cells, not 3"),
        ('s1,user,"Thanks, b', "a quote is never closed"),
        ("s1,us", "cut short"),
    ],
)
def test_a_bad_row_is_reported_and_the_rest_kept(row, reason):
    (conversation,), (problem,) = sorted_out((TABLE + row).encode(), "chats.csv")
    assert said(conversation) == SAID
    assert str(problem).startswith("chats.csv, line 5: ") and reason in problem.reason


def test_an_ambiguous_date_is_not_guessed():
    (conversation,), (problem,) = sorted_out(b"role,text,time\nuser,a,01/02/2025\nassistant,b,01/02/2025\n")
    assert [message.time for message in conversation.messages] == [None, None]
    assert "'01/02/2025' is unclear" in problem.reason


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (b"", "it is empty"),
        (b"name,price\nlamp,4\n", "header names a role and a text column"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256)), "not (a )?text"),
        (b'{"name": "lamp"}', "no known format.*'name'"),
        (b"[]", "holds no conversation"),
    ],
)
def test_what_holds_no_conversation_is_refused_with_the_cause(data, reason):
    with pytest.raises(InputError, match=f"^upload.*{reason}"):
        sorted_out(data, "upload")
