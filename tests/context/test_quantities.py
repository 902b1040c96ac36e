import pytest

from sdxs.checks.analysis.quantities import derivable, quantities
from sdxs.checks.analysis.text import Passage


def read(text):
    return quantities(Passage(text))


@pytest.mark.parametrize(
    "text",
    [
        "45 000",
        "45,000",
        "45k",
        "45 тыс.",
        "45000.00",
        "forty-five thousand",
        "сорок пять тысяч",
        "45\u00a0000",
    ],
)
def test_one_number_has_many_spellings(text):
    assert [item.value for item in read(text)] == [45_000]


@pytest.mark.parametrize(
    ("text", "value", "unit", "upper"),
    [
        ("$1.2M", 1_200_000, "usd", None),
        ("2,5 кг", 2.5, "kg", None),
        (".5 kg", 0.5, "kg", None),
        ("12.5%", 12.5, "percent", None),
        ("3-5 days", 3, "day", 5),
        ("40-50k", 40_000, "", 50_000),
        ("March 3rd, 2024", 303, "date", None),
        ("3 по 7 июня", 603, "date", 607),
        ("31.12.2025", 1231, "date", None),
        ("7:30 pm", 19 * 60 + 30, "time", None),
        ("12 am", 0, "time", None),
        ("two hundred and five", 205, "", None),
        ("1999", 1999, "calendar_year", None),
    ],
)
def test_values_units_and_ranges(text, value, unit, upper):
    (item,) = read(f"so {text} it is")
    assert (item.value, item.unit, item.upper, item.span) == (value, unit, upper, (3, 3 + len(text)))


@pytest.mark.parametrize(
    "text", ["1. First\n2. Second", "v1.2.3 at 10.0.0.1", "abc123 and 9f3c", "one of them may go"]
)
def test_numbering_versions_and_identifiers_are_no_quantities(text):
    assert read(text) == []


def test_a_timestamp_is_a_date_and_a_time():
    assert [(item.unit, item.value) for item in read("2026-05-09T19:30:00")] == [
        ("date", 509),
        ("time", 1170),
    ]


def test_spans_count_from_the_start_of_the_message():
    assert quantities(Passage("Hello. It costs $5.").sentences[1])[0].span == (16, 18)


@pytest.mark.parametrize(
    ("result", "given", "follows"),
    [
        ("$700", "$400 and $300", True),
        ("$100", "$400 and $300", True),
        ("$1,200", "$400 for 3 nights", True),
        ("$340", "$400 less 15%", True),
        ("25%", "$100 of $400", True),
        ("$4,800", "$400 a month", True),
        ("11 lb", "5 kg", True),
        ("356°F", "180°C", True),
        ("1.2 million", "1,234,567", True),
        ("14 days", "June 1 and June 15", True),
        ("4:30 pm", "3 pm and 90 minutes", True),
        ("$730", "$400 and $300", False),
        ("5 g", "5 kg", False),
        ("June 20", "June 1 and 3 days", False),
    ],
)
def test_what_follows_by_arithmetic(result, given, follows):
    assert derivable(read(result)[0], read(given)) is follows
