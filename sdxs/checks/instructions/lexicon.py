"""Turns a sentence into tagged tokens, so that one grammar reads instructions in every language.

The tags and their words are in each language's `instructions.toml`. The main ones:

- verbs: ANSWER, ANSWERING (habitually), TELL, WRITE, GIVE, KEEP, USE, START, END, WRAP, BEHAVE;
- force: MUST, NOT, BANNED (after its object), ALLOW, CANCEL, IF (a condition), ALWAYS, ONCE;
- what is spoken of: REPLY, REPLIES, WORK (a text that is the answer), ARTEFACT and TITLE (one that is not);
- amounts: NUM, MIN, MAX, OVER, UNDER, EXACT, ABOUT, TIMES;
- what code can see: UNIT, FEATURE, FORMAT, TONGUE, TERM, LETTER, UPPER, LOWER.

SKIP words are dropped, and a word with no tag is OTHER.
"""

import itertools
import re
from dataclasses import dataclass, field
from functools import cache, lru_cache
from typing import NamedTuple

from sdxs.checks.language import languages
from sdxs.checks.text import fold

QUOTED = (
    r'(?<!\w)["“”„](?=\S)[^"“”„]{1,4000}["“”]|«[^«»]{1,4000}»|`[^`\n]{1,200}`'
    r"|(?<!\w)['‘](?=\S)(?:[^'‘’\n]|(?<=\w)['’](?=\w)){1,200}['’](?!\w)"
)
_TOKEN = re.compile(
    rf"(?P<QUOTE>{QUOTED})|(?P<PS>\bp\. ?(?:p\. ?)?s\b\.?)"
    r"|(?P<NUM>(?:\d{1,3}(?:[, ]\d{3}){1,2}|\d{1,9})(?:-?(?:х|ти|ми))?(?!\w))|(?P<word>\w+(?:'\w+)?)"
    r"|(?P<HASHTAG>(?<![\w#])#[^\W\d]\w{1,40})"
    r"|(?P<DIVIDER>\*{3,}|-{3,}|={3,})|(?P<SAMPLE><<[^<>\n]{0,80}>>|</?\w{1,30}>|\\boxed|\[[^\[\]\n]{0,80}\]|\{[^{}]{0,600}\})"
    r"|(?P<TO>(?<=\d) ?[-–—] ?(?=\d))|(?P<ORMORE>(?<=\d)\+)|(?P<COMMA>[,\n/])|(?P<COLON>:)"
    r"|(?P<OPEN>\()|(?P<CLOSE>\))|(?P<STOP>;|\s[-–—]{1,2}\s)"
)
_VALUED = {
    "numbers": "NUM",
    "repeats": "REPEATS",
    "negations": "NOT",
    "ordinals": "NTH",
    "units": "UNIT",
    "features": "FEATURE",
    "manners": "MANNER",
    "formats": "FORMAT",
    "tongues": "TONGUE",
}
_GROUPS = {
    "VERB": "ANSWER ANSWERING TELL WRITE GIVE KEEP USE START END WRAP SEPARATE REPEAT HIGHLIGHT BEHAVE "
    "TRANSLATE EDIT CHOOSE CANCEL MENTION",
    "BOUND": "MIN MAX OVER UNDER EXACT ABOUT BETWEEN",
    "OURS": "REPLY REPLIES",
    "SPEAK": "ANSWER ANSWERING",
}
_codes: dict[str, str] = {}
_unused = itertools.count(0x100)


class Token(NamedTuple):
    tag: str
    value: str  # a number's digits, a unit's name, a quote's content, or else the word
    start: int
    end: int


@dataclass(slots=True)
class _Node:
    after: dict[str, "_Node"] = field(default_factory=dict)
    meaning: tuple[str, str] | None = None


def _code(tag: str) -> str:
    """One character for a tag, so that a regular expression can match a row of tokens."""
    return _codes.setdefault(tag, chr(next(_unused)))


@cache
def shape(pattern: str) -> re.Pattern[str]:
    """A regular expression over tags. `[A B]` is either tag; spaces mean nothing."""

    def codes(match: re.Match[str]) -> str:
        return "".join(map(_code, _GROUPS.get(match[0], match[0]).split()))

    return re.compile(re.sub(r"\s", "", re.sub(r"[A-Z]{2,}", codes, pattern)))


@cache
def pattern(name: str) -> re.Pattern[str]:
    """A pattern over lower-case text, in every language that has it."""
    tables = [x["instructions"]["patterns"] for x in languages().values() if "instructions" in x]
    return re.compile("|".join(table[name] for table in tables if name in table))


@cache
def _phrases() -> tuple[_Node, frozenset[str]]:
    root, known = _Node(), set[str]()
    for language in languages().values():
        if "instructions" not in language:
            continue
        tables = language["instructions"]
        entries = [((tag, ""), text) for tag, text in tables.get("words", {}).items()]
        for table, tag in _VALUED.items():
            entries += [((tag, value), text) for value, text in tables.get(table, {}).items()]
        for meaning, text in entries:
            for phrase in text.split(","):
                for words in itertools.product(*(word.split("/") for word in phrase.split())):
                    node = root
                    for word in words:
                        node = node.after.setdefault(word, _Node())
                    node.meaning = meaning
                    known.update(words)
    return root, frozenset(known)


@lru_cache(maxsize=50_000)
def _keys(word: str) -> tuple[str, ...]:
    """The lexicon's spellings that fit a word, the closest first."""
    known = _phrases()[1]
    spellings = (word, *(word[:size] + "*" for size in range(min(len(word), 16), 2, -1)))
    return tuple(key for key in spellings if key in known)


def _quoted_keys(match: re.Match[str]) -> tuple[str, ...]:
    """A phrase of the lexicon may go on with a word in quotes."""
    return (f'"{match[0][1:-1]}"',) if match.lastgroup == "QUOTE" else ()


def _longest(node: _Node, words: list[tuple[str, ...]], at: int) -> tuple[int, tuple[str, str] | None]:
    best: tuple[int, tuple[str, str] | None] = (at, node.meaning) if node.meaning else (0, None)
    for key in words[at]:
        if child := node.after.get(key):
            found = _longest(child, words, at + 1)
            if found[0] > best[0]:
                best = found
    return best


def tokenize(text: str) -> list[Token]:
    root = _phrases()[0]
    matches = list(_TOKEN.finditer(fold(text)))
    words = [_keys(m[0][:40]) if m.lastgroup == "word" else _quoted_keys(m) for m in matches] + [()]
    tokens: list[Token] = []
    done = 0
    for at, match in enumerate(matches):
        if at < done:
            continue
        tag, value = match.lastgroup or "", match[0]
        start, end = match.span()
        if tag == "QUOTE":
            value = text[start + 1 : end - 1]
            tag = "DIVIDER" if value.startswith("***") and not value.strip("*") else tag
        elif tag == "HASHTAG":
            tag, value = "QUOTE", text[start:end]
            if tokens and tokens[-1].value == "hashtags":
                tokens[-1] = tokens[-1]._replace(tag="TERM")
        elif tag == "NUM":
            value = re.sub(r"\D", "", value)
        elif tag != "word":
            pass
        elif len(value) == 1 and _names_letter(tokens, text[start:end], start):
            tag, value = "QUOTE", text[start:end]
        elif words[at] and (found := _longest(root, words, at))[1]:
            done, (tag, meant) = found[0], found[1]
            value, end = meant or value, matches[done - 1].end()
        else:
            tag = "OTHER"
        if (
            tag == "UNIT"
            and tokens
            and tokens[-1].tag in ("OVER", "MAX", "UNDER")
            and value == match[0] + "s"
        ):
            tokens.append(Token("NUM", "1", start, start))  # "more than a paragraph"
        if tag == "REPLIES" and end == match.end() and _names_others(tokens, start):
            tag, value = ("UNIT", "versions") if tokens[-1].tag == "NUM" else ("OTHER", value)
        if tag == "NUM" and tokens and tokens[-1].tag == "BELOW":
            tokens[-1] = tokens[-1]._replace(tag="UNDER")
        if tag == "REPEATS":
            tokens += [Token("NUM", value, start, end), Token("TIMES", "", end, end)]
        elif tag != "SKIP":
            tokens.append(Token(tag, value, start, end))
    return [token._replace(tag="THESE") if token.tag == "BELOW" else token for token in tokens]


def _names_others(before: list[Token], start: int) -> bool:
    """ "These responses" and "survey responses" are not the assistant's."""
    if not before or start - before[-1].end > 1:
        return False
    tags = [token.tag for token in before[-2:]]
    return tags[-1] in ("THESE", "WHOSE", "OTHER", "NUM") or tags in (["TELL", "THE"], ["EDIT", "THE"])


def _names_letter(before: list[Token], letter: str, start: int) -> bool:
    """In "the letter a", the last word is the letter itself."""
    return bool(before) and before[-1].tag == "LETTER" and start - before[-1].end == 1 and letter.isalpha()


class Phrase:
    """A row of tokens from one sentence, to be matched against shapes."""

    def __init__(self, text: str, tokens: list[Token]) -> None:
        self.text = text
        self.tokens = tokens
        self.tags = "".join([_codes.get(token.tag) or _code(token.tag) for token in tokens])

    def find(self, pattern: str, start: int = 0, end: int = 1 << 30) -> re.Match[str] | None:
        return shape(pattern).search(self.tags, start, end)

    def find_all(self, pattern: str) -> list[re.Match[str]]:
        return list(shape(pattern).finditer(self.tags))

    def follows(self, pattern: str, at: int) -> bool:
        """Whether the tokens just before `at` have this shape."""
        return bool(self.find(f"(?:{pattern})$", max(0, at - 24), at))

    def leads(self, pattern: str, at: int) -> bool:
        return bool(shape(pattern).match(self.tags, at))

    def values(self, tag: str) -> list[str]:
        return [token.value for token in self.tokens if token.tag == tag]

    def wording(self, at: int) -> str:
        """A token as it was written."""
        return self.text[self.tokens[at].start : self.tokens[at].end]

    def part(self, start: int, end: int) -> "Phrase":
        return Phrase(self.text, self.tokens[start:end])
