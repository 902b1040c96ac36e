"""What an answer holds: its words, sentences, list items and marks, and the language that it is in."""

import re
import unicodedata
from collections import Counter
from functools import cache, lru_cache

from sdxs.checks.instructions.lexicon import QUOTED, pattern
from sdxs.checks.instructions.rules import CURRENCIES, OF_CODE
from sdxs.checks.language import languages
from sdxs.checks.lazy import lazy
from sdxs.checks.text import WORD, Passage, fold

Span = tuple[int, int]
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
    "second_question": r"\?(?!\w)[^?]+\?(?!\w)",
}
_INLINE = re.compile(r"`[^`\n]{1,300}`")
_NOT_SPEECH = re.compile(rf"{QUOTED}|https?://\S+|^>.*", re.MULTILINE)
_BLOCK = re.compile(r"\S.*(?:\n[ \t]{0,40}\S.*)*")
_ENDED = re.compile(r"[.!?…][\"'»”)*_]{0,4}$")
_LABEL = re.compile(r"#.*|\*\*[^*]*\*\*:?|<<.*>>|\W*|.*:\**")
COMMENT = re.compile(r"(?<!\S)(?:#|//|/\*|--) (?=\w).*")
_ITEM = re.compile(_MARKS["lists"])


@cache
def _mark(name: str) -> re.Pattern[str]:
    return re.compile(_MARKS[name], re.MULTILINE) if name in _MARKS else pattern(name)


def blank(what: re.Pattern[str], text: str) -> str:
    """The text with spaces in place of each match, so that offsets stay the same."""
    return what.sub(lambda match: " " * len(match[0]), text)


class Answer:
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
    def folded(self) -> str:
        return fold(self.prose)

    @lazy
    def body(self) -> Passage:
        """Without a first line that only announces what follows."""
        first, _, rest = self.text.strip().partition("\n")
        if (
            rest.strip()
            and len(first) < 200
            and first.rstrip("* ").endswith(":")
            and pattern("announcing").match(fold(first))
        ):
            return Passage(rest.strip(), self.text.find(rest.strip()))
        return self.passage

    def marks(self, name: str) -> list[Span]:
        if name == "capitals":
            return [match.span() for match in WORD.finditer(self.text) if match[0].isupper()]
        if name in OF_CODE:
            sign, blocks = COMMENT if name == "comments" else pattern(name), self.marks("code")
            return [match.span() for a, b in blocks for match in sign.finditer(self.passage.folded, a, b)]
        if (
            name in ("imperial", "metric")
            and _mark("metric").search(self.folded)
            and _mark("imperial").search(self.folded)
        ):
            return []  # a conversion beside the wanted unit
        if (wanted := name.removeprefix("not_")) in CURRENCIES:  # beside it, another is a conversion
            found = {
                one: [match.span() for match in pattern(one).finditer(self.folded)] for one in CURRENCIES
            }
            return [] if found[wanted] else sorted(span for spans in found.values() for span in spans)
        if name == "preamble":
            text = self.folded
        elif name not in _MARKS:  # a manner of speech: what is quoted is not the assistant's own
            text = blank(_NOT_SPEECH, self.folded)
        else:
            text = self.text if name in ("code", "links", "placeholders", "titles", "tables") else self.prose
        return [match.span() for match in _mark(name).finditer(text)]

    def parts(self, unit: str) -> list[Passage]:
        if unit == "sentences":
            return [s for s in self.body.sentences if not _LABEL.fullmatch(s.text)]
        if unit in ("bullets", "points"):
            return [Passage(self.text[a:b], a) for a, b in self.marks("lists")]
        found = (_BLOCK if unit == "paragraphs" else re.compile(r"\S.*")).finditer(self.body.text)
        parts = [Passage(match[0], self.body.start + match.start()) for match in found]
        return [part for part in parts if not _LABEL.fullmatch(part.text)]

    def count(self, unit: str) -> tuple[int, int] | None:
        """The least and the most that a fair count gives; None where the answer shows no such parts."""
        if unit == "words":
            spaced = sum(
                any(map(str.isalnum, word)) for word in self.body.prose.split() if not _is_marker(word)
            )
            return spaced, max(spaced, len(re.findall(r"\w+", self.text)))
        if unit == "characters":
            return len(self.body.text.strip().strip('"«»')), len(self.text)
        if unit == "sentences":
            ended = sum(bool(_ENDED.search(s.text) or _ITEM.match(s.text)) for s in self.parts(unit))
            return max(ended, 1), max(ended, 1, sum(bool(s.words) for s in self.passage.sentences))
        if unit == "paragraphs":
            return len(self.parts(unit)), len(_BLOCK.findall(self.text))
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

    def tongues(self) -> list[tuple[Passage, frozenset[str]]]:
        """Each sentence that tells its language, with the languages that it may be in."""
        speech = blank(_NOT_SPEECH, self.prose[:20_000])
        sentences = Passage(speech if WORD.search(speech) else self.prose[:20_000]).sentences
        return [(sentence, codes) for sentence in sentences if (codes := _tongues_of(sentence))]


def _is_marker(word: str) -> bool:
    return word[-1] in ".)" and word[:-1].isdigit() and len(word) < 4


@cache
def tongue_table() -> dict[str, tuple[str, str, frozenset[str]]]:
    """Name, script and common words, by language code."""
    tables = [language["tongues"] for language in languages().values() if "tongues" in language]
    return {
        code: (entry["name"], entry["script"], frozenset(entry.get("words", "").split()))
        for table in tables
        for code, entry in table.items()
    }


@lru_cache(maxsize=5_000)
def _script(letter: str) -> str:
    script = unicodedata.name(letter, "").partition(" ")[0]
    return "CJK" if script in ("HIRAGANA", "KATAKANA") else script


def _tongues_of(sentence: Passage) -> frozenset[str]:
    scripts = Counter(_script(word[0]) for word in sentence.words if word[0].isalpha())
    latin = scripts.pop("LATIN", 0)  # names and terms in Latin letters turn up in every language
    script, size = scripts.most_common(1)[0] if scripts else ("LATIN", 0)
    if size * 4 < latin:
        script = "LATIN"
    words = set(sentence.words)
    hits = {code: len(words & common) for code, (_, own, common) in tongue_table().items() if own == script}
    best = max(hits.values(), default=0)
    if script == "LATIN" and not best and latin < 4:
        return frozenset()
    telling = best > 1 or next(iter(hits.values()), 0)  # one word tells only the script's first language
    return frozenset(code for code, found in hits.items() if not telling or found >= max(best - 1, 1))
