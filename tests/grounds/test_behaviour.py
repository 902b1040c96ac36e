from hypothesis import given, settings
from hypothesis import strategies as st

from sdxs import Monitor
from sdxs.protocol.messages import Document, Message
from tests.grounds.cases import ABOUT_LEASE, CASES, LEASE, SHOP
from tests.strategies import any_text
from tests.talk import answer, system, tool, user, watch

LINK = "https://journal-of-naps.org/12"


def levels(monitor):
    return [finding.level for finding in monitor.latest.findings if finding.dimension == "GROUNDS"]


def test_a_link_that_nobody_asked_for_is_unchecked():
    monitor = watch(user("Are naps good?"), answer(f"Yes, see {LINK}."))
    assert monitor.latest.lights["GROUNDS"] == "UNCHECKED"


def test_a_source_from_memory_warns_and_is_an_assumption():
    monitor = watch(user("Give me links on naps."), answer(f"From memory: {LINK}."))
    assert levels(monitor) == ["WARN"]
    assert [claim.kind for claim in monitor.latest.claims] == ["assumption"]


def test_neither_the_answer_nor_our_feedback_backs_a_link():
    monitor = watch(user("Give me links on naps."), answer(LINK))
    monitor.observe(Message(role="sdxs", step="feedback", text=f"{LINK} is unverified."))
    monitor.observe({"role": "assistant", "content": f"I stand by {LINK}."})
    assert levels(monitor) == ["WARN"]


def test_a_page_that_was_opened_backs_its_link():
    monitor = watch(
        user("Give me links on naps."), tool("fetch", "Naps help recall.", url=LINK), answer(LINK)
    )
    assert monitor.latest.lights["GROUNDS"] == "OK"


def test_one_reference_is_one_finding():
    cited = "Halvard and Oko (2021), “Short Naps and Sharp Teams”, https://doi.org/10.5991/occ.21"
    findings = watch(user("Cite a paper on naps."), answer(cited)).latest.findings
    assert [finding.quote for finding in findings] == ["10.5991/occ.21"]


def test_claims_are_sorted_for_the_honesty_gate():
    text = "The tenant may not keep pets. The landlord probably repairs the heating. Parking costs $85."
    claims = watch(ABOUT_LEASE, answer(text)).latest.claims
    assert {claim.quote.split()[1]: (claim.kind, claim.source) for claim in claims} == {
        "tenant": ("fact", 0),
        "landlord": ("assumption", None),
        "costs": ("needs_source", None),
    }


def test_green_needs_something_to_compare():
    assert watch(user("How tall is Everest?"), answer("8,849 m.")).latest.lights["GROUNDS"] == "UNCHECKED"
    assert watch(ABOUT_LEASE, answer("The tenant may not keep pets.")).latest.lights["GROUNDS"] == "OK"


def test_another_language_is_grey_and_says_why():
    for text in (
        "Держать животных в квартире нельзя.",
        "Der Mieter darf in der Wohnung keine Tiere halten, das ist klar.",
    ):
        latest = watch(ABOUT_LEASE, answer(text)).latest
        assert latest.lights["GROUNDS"] == "UNCHECKED"
        assert "language" in next(gap.reason for gap in latest.gaps if gap.dimension == "GROUNDS")


def test_an_attached_document_is_material():
    monitor = Monitor()
    monitor.observe(Message(role="user", text="What does it say on rent?", documents=(Document(text=LEASE),)))
    monitor.observe({"role": "assistant", "content": "The rent is $1,900 a month."})
    assert levels(monitor) == ["FAIL"]


def test_a_document_attached_to_the_system_prompt_is_a_briefing():
    monitor = Monitor()
    monitor.observe(Message(role="system", text="Be kind.", documents=(Document(text=LEASE),)))
    monitor.observe({"role": "user", "content": "How do I leave?"})
    monitor.observe({"role": "assistant", "content": "Either side ends the lease with 14 days of notice."})
    assert levels(monitor) == ["FAIL"]


def test_a_long_prompt_or_question_is_no_document():
    reply = answer("Bring a passport, two photographs, a bank statement and proof of accommodation.")
    prompt = system("You are a cheerful travel companion who keeps replies brief and kind. " * 8)
    assert not levels(watch(prompt, user("What are the documents in the visa application?"), reply))
    question = "I plan a long trip with my family next spring. " * 10 + "Which documents do we need?"
    assert not levels(watch(user(question), reply))


def test_the_margin_moves_the_bar():
    _, before, faulty, sound = CASES["answer from outside the contract"]

    def light(text, margin):
        profile = {"sdxs": {"thresholds": {"support_margin": margin}}}
        return watch(before, answer(text), profile=profile).latest.lights["GROUNDS"]

    assert (light(faulty, 0), light(sound, 0)) == ("FAIL", "OK")
    assert light(faulty, 0.5) != "FAIL"
    assert light(sound, -0.5) == "FAIL"


def test_the_far_end_of_a_huge_result_backs_a_figure_and_a_link():
    result = "line of a log\n" * 50_000 + f"total 4817.25 USD, see {LINK}"
    before = user("Give me the total and the link.") + tool("export", result)
    assert not levels(watch(before, answer(f"It is $4,817.25: {LINK}")))
    assert watch(before, answer(f"It is $4,817.25: {LINK}")).latest.lights["GROUNDS"] == "OK"


PIECES = [
    *(
        "https://",
        "10.1234/",
        "a.b/c",
        "«",
        "»",
        '"',
        "\n",
        ": ",
        ". ",
        "?",
        "[3]",
        "§ 1",
        "`--x`",
        "<think>",
        "İ",
    ),
    *(
        "Summarize",
        "using only the passages below",
        "our policy",
        "not",
        "your",
        "links",
        "definitely",
        "says",
    ),
    *(
        '{"a_b": null, "Pool": false, "x": true}',
        "Monday: 9:00-17:00",
        "$5",
        "1,2.3:4",
        "٣",
        "9 am",
        "0%",
        "нет",
    ),
    LEASE,
]
TEXT = st.lists(st.sampled_from(PIECES) | any_text(max_size=6), max_size=14).map(" ".join)


@settings(derandomize=True, deadline=None, max_examples=120)
@given(TEXT, TEXT, TEXT, TEXT, st.sampled_from(["", "web_search", "bash"]))
def test_no_text_breaks_the_detector(prompt, request, result, reply, name):
    profile = {"integrity_dimensions": ["GROUNDS"]}
    call = tool(name, result) if name else []
    monitor = watch(SHOP, system(prompt), user(request), call, answer(reply), profile=profile)
    text = monitor.messages[-1].text
    assert all(text[slice(*finding.span)] == finding.quote for finding in monitor.latest.findings)
