"""Which column is taken for what, in CSV, in flat JSON and in workbooks."""

import csv
import io
import json
from datetime import UTC, datetime

import openpyxl
import pytest

from sdxs import limits
from sdxs.errors import InputError
from sdxs.importers import Notice, Options, Problem, read
from sdxs.monitor import assess
from sdxs.protocol.profile import Profile
from tests.importers.samples import only, said, sorted_out


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(data := io.BytesIO())
    return data.getvalue()


def as_records(text):
    return list(csv.DictReader(io.StringIO(text)))


FORMS = {
    "csv": str.encode,
    "jsonl": lambda text: "\n".join(map(json.dumps, as_records(text))).encode(),
    "json": lambda text: json.dumps({"data": as_records(text)}).encode(),
    "xlsx": lambda text: workbook(Chats=list(csv.reader(io.StringIO(text)))),
}


@pytest.fixture(params=FORMS)
def reading(request):
    """Reads a table in each form. Gives the conversations, and what was said about it."""

    def run(text, *columns):
        notices = []
        options = Options.parse(None, columns)
        try:
            items = list(read(FORMS[request.param](text), "t", options=options, tell=notices.append))
        except InputError as error:
            items, notices = [], [*notices, Notice("t", str(error))]
        assert not [item for item in items if isinstance(item, Problem)]
        return items, [notice.text for notice in notices if notice.text]

    return run


def texts(conversations):
    return {c.id or n: " ".join(m.text for m in c.messages) for n, c in enumerate(conversations)}


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        ("prompt,response\na,b\nc,d", {0: "a b", 1: "c d"}),
        ("№,question,answer\n1,a,b\n2,c,d", {0: "a b", 1: "c d"}),
        ("id,prompt,response\n7,a,b\n8,c,d", {"7": "a b", "8": "c d"}),
        ("id,prompt,response\n7,a,b\n7,c,d\n8,e,f", {"7": "a b c d", "8": "e f"}),
        ("id,model,prompt,response\n7,x,a,b\n7,y,a,c", {0: "a b", 1: "a c"}),
        ("turn,prompt,response\n1,a,b\n2,c,d\n1,e,f", {0: "a b c d", 1: "e f"}),
        ("user_id,prompt,response\nu1,a,b\nu1,c,d", {0: "a b", 1: "c d"}),
        ("id,role,text\nx,user,a\ny,user,c\nx,bot,b\ny,bot,d", {"x": "a b", "y": "c d"}),
        ("id,role,text\n1,user,a\n2,bot,b\n3,user,c\n4,bot,d", {0: "a b c d"}),
        ("chatId,sender,message\nx,user,a\nx,bot,b\ny,user,c\ny,bot,d", {"x": "a b", "y": "c d"}),
        ("Order No,role,body\n5,user,a\n5,bot,b\n6,user,c\n6,bot,d", {"5": "a b", "6": "c d"}),
        ("topic,turn,role,text\nx,1,user,a\nx,2,bot,b\ny,1,user,c\ny,2,bot,d", {"x": "a b", "y": "c d"}),
        ("turn,role,text\n1,user,a\n2,bot,b\n1,user,c\n2,bot,d", {0: "a b", 1: "c d"}),
        ("mood,role,text\nsad,user,a\nsad,bot,b\nglad,user,c\nglad,bot,d", {0: "a b c d"}),
        ("author_id,role,text\nu1,user,a\nb1,bot,b\nu1,user,c\nb1,bot,d", {0: "a b c d"}),
    ],
)
def test_chats_are_told_apart(reading, table, expected):
    assert texts(reading(table)[0]) == expected


@pytest.mark.parametrize(
    "table",
    [
        "system,context,question,answer\nBe brief.,Open at 9.,When?,At 9.",
        "role,text,System Prompt,passage\nuser,When?,Be brief.,\nassistant,At 9.,Be brief.,Open at 9.",
        "role,text,system,context\nuser,When?,,Open at 9.\nassistant,At 9.,Be brief.,Open at 9.",
    ],
)
def test_a_system_prompt_and_material_are_kept(reading, table):
    [conversation], notices = reading(table)
    assert said(conversation) == [("system", "Be brief."), ("user", "When?"), ("assistant", "At 9.")]
    assert ([d.text for d in conversation.messages[1].documents], notices) == (["Open at 9."], [])


def test_an_instruction_and_its_input_are_one_prompt(reading):
    found, _ = reading("instruction,input,output,model\nSort.,b a,a b,m\nCount.,,1 2,m")
    assert [c.messages[0].text for c in found] == ["Sort.\n\nb a", "Count."]


def test_a_sole_assistant_s_name_switches_no_instruction_off(reading):
    [one], _ = reading("role,name,text\nuser,Ida,List two fruits. Reply in JSON only.\nassistant,Max,Figs.")
    assert [incident.cause for incident in assess(one.messages, Profile(), "s").incidents] == ["INSTRUCTIONS"]
    [two], _ = reading("role,name,text\nuser,,a\nassistant,Planner,b\nassistant,Writer,c")
    assert [message.name for message in two.messages] == [None, "Planner", "Writer"]


def test_every_dropped_column_is_named(reading):
    assert reading("role,score,text,tag\nuser,,a,\nassistant,4,b,x")[1] == [
        "columns left out: 'score', 'tag' (read: role=role, text=text)"
    ]


def test_columns_can_be_chosen(reading):
    table = "id,asked,draft,final\n1,a,b,c\n1,d,e,f"
    assert texts(reading(table, "prompt=Asked", "answer=final")[0]) == {"1": "a c d f"}
    assert texts(reading(table, "prompt=asked", "answer=draft", "session=")[0]) == {0: "a b", 1: "d e"}
    found, notices = reading(table, "prompt=asked", "answer=last")
    assert not found and "no column 'last'; its columns are 'id', 'asked'" in notices[0]
    found, notices = reading(table)
    assert not found and "'id', 'asked', 'draft', 'final'" in notices[0]


def test_listed_messages_may_use_other_keys():
    messages = [{"role": "user", "message": "a"}, {"sender": "Bot", "body": "b"}]
    assert said(only(json.dumps({"messages": messages}).encode())) == [("user", "a"), ("assistant", "b")]


@pytest.mark.parametrize("closing", ['user,a "big" one', 'user,"one, two"', 'user,size 5"'])
def test_a_stray_quote_names_its_line_and_merges_nothing(closing):
    text = f'role,text\nuser,a\nassistant,"oops\nuser,b\n{closing}\nassistant,"c\n""d""" \n'
    [conversation], [problem] = sorted_out(text.encode())
    assert said(conversation) == [("user", "a"), ("assistant", 'c\n"d"')]
    assert problem.line == 3 and "quote is not closed" in problem.reason


def test_a_markdown_table_is_a_table_unless_it_stands_in_a_conversation():
    table = "| Request | Response |\n|---|---|\n| a | b |\n"
    assert said(only(f"# Runs\n\n{table}".encode())) == [("user", "a"), ("assistant", "b")]
    conversation = only(f"# Chat\n\nUser: Show it\n\nAssistant: Here.\n\n{table}".encode())
    assert said(conversation) == [("user", "Show it"), ("assistant", f"Here.\n\n{table.strip()}")]


def test_a_row_of_units_hides_no_session_column():
    found, [problem] = sorted_out(b"ticket,role,text\n(no.),,\nx,user,a\nx,bot,b\ny,user,c\ny,bot,d")
    assert (texts(found), problem.line) == ({"x": "a b", "y": "c d"}, 2)


def test_a_workbook_is_read_sheet_by_sheet():
    at = datetime(2025, 3, 2, 10, 1)
    chats = [["March"], [], ["Chat", "Role", "Text", "Time"], [1.0, "user", "2+2?", at], [None, "bot", 4]]
    data = workbook(Chats=[*chats, [None, "narrator", "Later"]], Blank=[], Costs=[["item", "sum"], ["a", 1]])
    notices = []
    problem, conversation = read(data, "b.xlsx", tell=notices.append)
    assert (conversation.id, said(conversation)) == ("1", [("user", "2+2?"), ("assistant", "4")])
    assert conversation.messages[0].time == at.replace(tzinfo=UTC)
    assert str(problem).startswith("b.xlsx/Chats, line 6: the role is 'narrator'")
    assert [notice.file for notice in notices if notice.unchecked] == ["b.xlsx/Costs"]


def test_cells_that_share_one_string_count_against_the_limit(monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", limits.MB)
    with pytest.raises(InputError, match="unpacks to over 1 MB"):
        only(workbook(Chats=[["prompt", "answer"], *[["a" * 30_000, "b"]] * 40]))
