"""Counts what an answer holds: its words, sentences, list items and marks."""

import re

from sdxs.checks.analysis.instructions.tokens import QUOTED
from sdxs.checks.analysis.lazy import lazy
from sdxs.checks.analysis.text import WORD, Passage, Span, blank, fold

_BULLET = r"^[ \t]{0,12}[-*+•–—][ \t]+\S.*"
_NUMBERED = r"^[ \t]{0,12}(?:#{1,6} |\*\*)?\d{1,3}[.)]\**[ \t]+\S.*"
_HEADING = r"^#{1,6}[ \t]+\S.*"
_TABLE = r"^(?=[^|\n]{0,80}\|)[ \t|:]{0,8}-{2,}[-| \t:]*$"
_BOLD = r"\*\*[^*\n]{1,300}\*\*"
_MARKS = {
    "commas": r"[,，]",
    "emoji": "[\U0001f300-\U0001faff\U0001f1e6-\U0001f1ff☀-⛿✅✨❌❓❗❤⭐✔⏰⏳]",
    "dashes": r"—|(?<=\w )–(?= )",
    "exclamations": r"!(?![=\[])",
    "questions": r"\?(?!\w)",
    "punctuation": r"[.,;:!?…](?!\w)",
    "semicolons": ";",
    "colons": r":(?![/\d])",
    "periods": r"\.(?!\w)",
    "parentheses": r"\([^()\n]{0,200}\)",
    "quotes": r"[\"“«]",
    "digits": r"\d+",
    "hashtags": r"(?<![\w#&])#[^\W\d]\w*",
    "links": r"https?://\S+|\bwww\.\S+",
    "bold": _BOLD,
    "asterisks": r"\*+",
    "headings": _HEADING,
    "tables": _TABLE,
    "bullets": _BULLET,
    "numbered": _NUMBERED,
    "lists": f"{_BULLET}|{_NUMBERED}",
    "markdown": rf"{_HEADING}|{_BOLD}|{_TABLE}|^[ \t]{{0,8}}\* \S.*|\[[^\[\]\n]{{1,200}}\]\(http",
    "code": r"```[^`]+(?:```)?",
    "placeholders": r"\[[^\[\]\n]{0,200}\]",
    "highlights": r"\*\*[^*\n]{1,600}\*\*|\*[^*\n]{1,600}\*|(?<!\w)_[^_\n]{1,300}_(?!\w)",
    "titles": r"<<[^<>]+>>",
}
_INLINE = re.compile(r"`[^`\n]{1,300}`")
_NOT_SPEECH = re.compile(rf"{QUOTED}|https?://\S+|^>.*", re.MULTILINE)
_BLOCK = re.compile(r"\S.*(?:\n[ \t]{0,40}\S.*)*")
_RULED = re.compile(r"\S\n[-*=]{3,}\n\S")  # a divider with no blank line round it
_ENDED = re.compile(r"[.!?…][\"'»”)*_]{0,4}$")
_LABEL = re.compile(r"#.*|\*\*[^*]*\*\*:?|<<.*>>|\W*|.*:\**")
_NUMBER = re.compile(r"(?<!\S)\d\d?[.)](?!\S)")  # of a list item
_ITEM = re.compile(_MARKS["lists"])


class Measures:
    """A count is a range, since people count differently: a rule is broken only if every way breaks it."""

    def __init__(self, passage: Passage) -> None:
        self.passage = passage
        self.text = passage.text

    @lazy
    def prose(self) -> str:
        """The text with its code blanked, unless it is all code."""
        prose = blank(_INLINE, self.passage.prose)
        return prose if prose.strip() else self.text

    @lazy
    def speech(self) -> str:
        """Its prose without what it quotes."""
        return blank(_NOT_SPEECH, self.prose)

    @lazy
    def body(self) -> Passage:
        """Without a first line that only announces what follows."""
        first, _, rest = self.text.strip().partition("\n")
        leads_in = rest.strip() and len(first) < 200 and first.rstrip("* ").endswith(":")
        if leads_in and self.passage.opens_with("instructions.announcing"):
            return self.passage.with_text(rest.strip(), self.text.find(rest.strip()))
        return self.passage

    def marks(self, name: str) -> list[Span]:
        if name == "capitals":
            return [match.span() for match in WORD.finditer(self.text) if match[0].isupper()]
        if name not in _MARKS:  # a manner of speech
            words = self.passage.lexicon.pattern(f"instructions.{name}")
            return [match.span() for match in words.finditer(fold(self.speech))]
        text = self.text if name in ("code", "links", "placeholders", "titles", "tables") else self.prose
        return [match.span() for match in re.finditer(_MARKS[name], text, re.MULTILINE)]

    def parts(self, unit: str) -> list[Passage]:
        if unit == "sentences":
            return [s for s in self.body.sentences if not _LABEL.fullmatch(s.text)]
        if unit in ("bullets", "points"):
            return [self.passage.part(*span) for span in self.marks("lists")]
        found = (_BLOCK if unit == "paragraphs" else re.compile(r"\S.*")).finditer(self.body.text)
        parts = [self.body.part(*match.span()) for match in found]
        return [part for part in parts if not _LABEL.fullmatch(part.text)]

    def count(self, unit: str) -> tuple[int, int] | None:
        """The least and the most that a fair count gives; None where the answer shows no such parts."""
        if unit == "words":
            spaced = sum(any(map(str.isalnum, word)) for word in _NUMBER.sub(" ", self.body.prose).split())
            return spaced, max(spaced, len(re.findall(r"\w+", self.text)))
        if unit == "characters":
            return len(self.body.text.strip().strip('"«»')), len(self.text)
        if unit == "sentences":
            ended = sum(bool(_ENDED.search(s.text) or _ITEM.match(s.text)) for s in self.parts(unit))
            return max(ended, 1), max(ended, 1, sum(bool(s.words) for s in self.passage.sentences))
        if unit == "paragraphs":
            return len(self.parts(unit)), len(_BLOCK.findall(self.text)) + len(_RULED.findall(self.text))
        if unit == "lines":
            return len(self.parts(unit)), sum(bool(line.strip()) for line in self.text.split("\n"))
        if unit == "capitals":
            spans = self.marks(unit)
            return sum(end - start > 1 for start, end in spans), len(spans)
        if unit in ("bullets", "points", "items", "numbered", "sections", "versions"):
            return self._items(unit)
        found = len(self.marks(unit))
        return found, found or (len(self.parts("lines")) // 3 if unit == "lists" else 0)

    def _items(self, unit: str) -> tuple[int, int] | None:
        def count(name: str) -> tuple[int, int]:
            lines = [self.text[start:end] for start, end in self.marks(name)]
            depths = [len(line) - len(line.lstrip()) for line in lines]
            return depths.count(min(depths, default=0)), len(lines)

        bullets, numbered = count("bullets"), count("numbered")
        if unit == "bullets":
            return bullets
        if unit == "points":
            both = [found for found in (bullets, numbered) if found[1]] or [(0, len(self.parts("lines")))]
            return min(least for least, _ in both), max(most for _, most in both)
        if unit == "numbered":
            return numbered
        if unit == "items":
            restarts = len(re.findall(r"^\W{0,6}1[.)]", self.prose, re.MULTILINE)) > 1
            if restarts or (not numbered[1] and len(self.parts("lines")) > bullets[1] + 2):
                return None
            return numbered if numbered[1] else bullets if bullets[1] else None
        blocks = len(_BLOCK.findall(self.text))
        return (1, max(blocks, bullets[1], numbered[1])) if unit == "sections" else None
