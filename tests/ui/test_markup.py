from html.parser import HTMLParser

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sdxs.ui import markup

FORMATTING = {
    "div",
    "p",
    "br",
    "hr",
    "pre",
    "code",
    "mark",
    "em",
    "strong",
    "s",
    "blockquote",
    "ul",
    "ol",
    "li",
}
FORMATTING |= {"table", "thead", "tbody", "tr", "th", "td", "h1", "h2", "h3", "h4", "h5", "h6"}


class Parsed(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text, self.marked, self._inside = [], set(), "", [], False
        self.feed(str(html))

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.attributes |= {name for name, _ in attrs}
        self._inside = tag == "mark"

    def handle_endtag(self, tag):
        self._inside = False

    def handle_data(self, data):
        self.text += data
        if self._inside:
            self.marked.append(data)


def highlighted(text, quote):
    return Parsed(markup.prose(text, markup.locate(text, quote, "fail")))


@pytest.mark.parametrize(
    "text",
    [
        "<img src=x onerror=alert(1)>",
        "![chart](http://elsewhere.example/a.png)",
        "[the paper](https://doi.example/10.1/x)",
        "<https://elsewhere.example>",
        "[1]: https://elsewhere.example",
        "$5 and $10 -> :red[x] -- &amp;",
    ],
)
def test_what_could_load_link_or_run_is_shown_as_written(text):
    page = Parsed(markup.prose(text))
    assert (page.tags, page.text.strip()) == (["div", "p"], text)


@pytest.mark.parametrize(
    ("text", "quote", "marked", "tag"),
    [
        ("- one\n- two", "- two", ["two"], "li"),
        ("1. one\n2. two", "1. one\n2. two", ["one", "two"], "ol"),
        ("**Total:** 5", "**Total:**", ["Total:"], "strong"),
        ("|a|b|\n|-|-|\n|1|2|", "|1|2|", ["1", "2"], "table"),
        ("```py\nx < 1\n```", "```py\nx < 1\n```", ["x < 1"], "pre"),
        ("# Итог\nВсё **готово** уже", "Всё **готово**", ["Всё ", "готово"], "h1"),
    ],
)
def test_a_highlight_leaves_the_formatting_whole(text, quote, marked, tag):
    page = highlighted(text, quote)
    assert page.marked == marked
    assert tag in page.tags
    assert [name for name in page.tags if name != "mark"] == Parsed(markup.prose(text)).tags


@pytest.mark.parametrize("text", ["|a|\n|-|\n|1|hidden|", "```sh hidden\nls\n```", ">" * 150 + " hidden"])
def test_formatting_hides_no_words(text):
    assert "hidden" in Parsed(markup.prose(text)).text


def test_the_span_picks_among_equal_quotes():
    assert markup.locate("done, done", "done", "fail", (6, 10))[0].start == 6


def test_a_huge_output_keeps_its_ends_and_its_evidence():
    text = "first " + "x" * 1_000_000 + " 3 failed " + "y" * 1_000_000 + " last"
    page = Parsed(markup.plain(text, markup.locate(text, "3 failed", "source")))
    assert page.marked == ["3 failed"]
    assert page.text.startswith("first") and page.text.endswith("last") and len(page.text) < 6_000
    assert page.text.count("characters not shown") == 2


PIECES = [
    "<b>",
    "<",
    '"',
    "![",
    "](",
    "http://x",
    ")",
    "```",
    "\n",
    "|",
    "-",
    "*",
    " ",
    "&",
    "\ue003",
    "a",
    "\0",
]


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join), st.integers(0, 60), st.integers(0, 60))
def test_any_text_with_any_highlight_gives_formatting_alone(text, start, length):
    html = markup.prose(text, markup.locate(text, text[start : start + length], "warn"))
    page = Parsed(html)
    assert set(page.tags) <= FORMATTING
    assert page.attributes <= {"class", "style", "start"}
    assert html.count("<mark") == html.count("</mark>")
