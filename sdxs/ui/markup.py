"""Conversation text as HTML. Lists, tables and code are formatted; nothing in it can load, link or run."""

import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import pairwise
from typing import Literal, NamedTuple

from markdown_it import MarkdownIt
from markupsafe import Markup, escape

Tone = Literal["source", "warn", "fail"]


class Highlight(NamedTuple):
    start: int
    end: int
    tone: Tone


# A highlight passes through the parser as private-use characters, each setting the tone from there on.
_SWITCH: dict[Tone | None, str] = {None: "\ue000", "source": "\ue001", "warn": "\ue002", "fail": "\ue003"}
_TONE = {character: tone for tone, character in _SWITCH.items()}
_SWITCHES = re.compile("[\ue000-\ue003]")
_PIECES = re.compile("(<[^>]*>|[\ue000-\ue003])")
_OPENING_SYNTAX = re.compile(r"(?:```\w*\n|\d{1,3}[.)] |[-+] |[\s*_`~#>|])*")
_CLOSING_SYNTAX = " \t\r\n*_`~|"
_PARAGRAPH_END = re.compile(r"(?<!:)\n\n")  # a colon leads on to the next paragraph
_FILE_LINK = re.compile(r"\[([^\[\]<]{1,80})\]\(/[^()\s<]{1,300}\)")  # as Codex names a file
_BOLD = re.compile(r"(?<![\w*])\*\*([^\s*<][^*<\n]*)\*\*")
_MARKS = re.compile(r"^message \d+: |\*\*|`+|^#+ |\[([^\[\]]{1,80})\]\([^()\s]{1,300}\)")
_LETTER = re.compile(r"[^\W_]")
_NUMBER_OR_FENCE = re.compile(r"^(?:[ \t>*+-]|\d{1,9}[.)])*(?:(?:`{3,}|~{3,}) ?[\w+#.-]*)?", re.MULTILINE)
_PARSED_CHARS = 30_000  # longer text is shown unformatted

# Links stay as written, because the address that a model cites is evidence.
_parser = MarkdownIt("js-default", {"breaks": True}).disable(
    ["image", "link", "autolink", "reference", "entity", "code", "lheading"]
)


def locate(text: str, quote: str, tone: Tone, span: tuple[int, int] | None = None) -> tuple[Highlight, ...]:
    """The place of a quote in a text, if it is there."""
    start = span[0] if span and text[span[0] : span[1]] == quote else text.find(quote)
    return (Highlight(start, start + len(quote), tone),) if quote and start >= 0 else ()


def prose(text: str, marks: Iterable[Highlight] = (), limit: int = 8_000) -> Markup:
    """Markdown, formatted. Text over `limit` keeps its beginning, its end and what is marked."""
    if min(len(text), limit) > _PARSED_CHARS:
        return plain(text, marks, limit)
    source = _prepare(text, [_inside_syntax(text, mark) for mark in marks], limit)
    return Markup('<div class="prose">{}</div>').format(_formatted(source))


def plain(text: str, marks: Iterable[Highlight] = (), limit: int = 4_000) -> Markup:
    """Text exactly as it is, such as a tool's output."""
    return Markup("<pre>{}</pre>").format(_highlight(escape(_prepare(text, marks, limit))))


def excerpt(text: str, mark: Highlight, around: int = 160) -> Markup:
    """A marked passage with a little of its paragraph."""
    before = text[max(0, mark.start - around) : mark.start]
    after = text[mark.end : mark.end + around]
    if "\n\n" in before:
        before = before.rpartition("\n\n")[2]
    elif mark.start > around:
        before = before.partition("\n")[2] if "\n" in before else "…" + before.partition(" ")[2]
    if end := _PARAGRAPH_END.search(text, mark.end, mark.end + around):
        after = text[mark.end : end.start()]
    elif mark.end + around < len(text):
        after = after.rpartition("\n")[0] if "\n" in after else after.rpartition(" ")[0] + "…"
    inside = shorten(text[mark.start : mark.end], 4 * around)
    html = Markup('{}<mark class="{}">{}</mark>{}').format(before.lstrip(), mark.tone, inside, after.rstrip())
    return Markup(_BOLD.sub(r"<b>\1</b>", _FILE_LINK.sub(r"\1", html)).replace("\n\n", "\n"))


def shorten(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1].rstrip() + "…"


def gist(text: str) -> str:
    """A quote for a line of a list: without Markdown's marks, or the number of its message."""
    return _MARKS.sub(lambda match: match[1] or "", text)


@lru_cache(maxsize=256)
def _formatted(source: str) -> Markup:
    """Where formatting would lose words, as Markdown does with a row's extra cells, there is none."""
    html = Markup(_parser.render(source))
    if len(_LETTER.findall(html.striptags())) < len(_LETTER.findall(_NUMBER_OR_FENCE.sub("", source))):
        html = Markup("<pre>{}</pre>").format(source)
    return _highlight(html)


def _inside_syntax(text: str, mark: Highlight) -> Highlight:
    """Narrow a mark so that it separates no bullet, fence or asterisk from what it formats."""
    quote = text[mark.start : mark.end].rstrip(_CLOSING_SYNTAX)
    opening = _OPENING_SYNTAX.match(quote)
    return Highlight(mark.start + (opening.end() if opening else 0), mark.start + len(quote), mark.tone)


def _prepare(text: str, marks: Iterable[Highlight], limit: int) -> str:
    """The text to show, with a switch wherever the tone changes."""
    marks = list(marks)
    kept = [(0, len(text))]
    if len(text) > limit:
        kept = [(0, limit * 3 // 4), (len(text) - limit // 4, len(text))]
        kept += [(max(0, m.start - 200), min(len(text), m.end + 200, m.start + limit)) for m in marks]
    edges = sorted({edge for part in kept + [(m.start, m.end) for m in marks] for edge in part})
    pieces, tone, left_out = [], None, 0
    for start, end in pairwise(edges):
        if not any(first <= start < last for first, last in kept):
            left_out += end - start
            continue
        if left_out:
            pieces.append(f"\n\n[… {left_out:,} characters not shown …]\n\n")
            left_out = 0
        strongest = max(
            (m.tone for m in marks if m.start <= start < m.end), key=_SWITCH.__getitem__, default=None
        )
        if strongest != tone:
            pieces.append(_SWITCH[tone := strongest])
        pieces.append(_SWITCHES.sub("\ufffd", text[start:end]))
    return "".join(pieces)


def _highlight(html: str) -> Markup:
    """Wrap each run of text between tags, so that a highlight can cross paragraphs and cells."""
    pieces, tone = [], None
    for piece in _PIECES.split(html):
        if piece in _TONE:
            tone = _TONE[piece]
        elif piece.startswith("<"):
            pieces.append(_SWITCHES.sub("", piece))
        else:
            pieces.append(f'<mark class="{tone}">{piece}</mark>' if tone and piece.strip() else piece)
    return Markup("".join(pieces))
