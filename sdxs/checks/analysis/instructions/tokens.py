"""Turns a sentence into tagged tokens, so that one grammar reads instructions in every language.

The tags and their words are in each language's `instructions.toml`. The main ones:

- verbs: ANSWER, ANSWERING (habitually), TELL, WRITE, GIVE, KEEP, USE, START, END, WRAP, BEHAVE;
- force: MUST, NOT, BANNED (after its object), ALLOW, CANCEL, IF (a condition), ALWAYS, ONCE;
- what is spoken of: REPLY, REPLIES, WORK (a text that is the answer), ARTEFACT and TITLE (one that is not);
- amounts: NUM, MIN, MAX, OVER, UNDER, EXACT, ABOUT, TIMES;
- what code can see: UNIT, FEATURE, FORMAT, LANGUAGE, TERM, LETTER, UPPER, LOWER.

SKIP words are dropped, and a word with no tag is OTHER.
"""

import itertools
import re
from functools import cache
from typing import NamedTuple

from sdxs.checks.analysis.numbers import DIGITS, from_digits
from sdxs.checks.analysis.text import Passage

QUOTED = (
    r'(?<!\w)["“”„](?=\S)[^"“”„]{1,4000}["“”]|«[^«»]{1,4000}»|`[^`\n]{1,200}`'
    r"|(?<!\w)['‘](?=\S)(?:[^'‘’\n]|(?<=\w)['’](?=\w)){1,200}['’](?!\w)"
)
_TOKEN = re.compile(
    rf"(?P<QUOTE>{QUOTED})|(?P<PS>\bp\. ?(?:p\. ?)?s\b\.?)"
    rf"|(?P<NUM>(?:{DIGITS.pattern})(?:-?(?:х|ти|ми))?(?!\w))|(?P<word>\w+(?:'\w+)?)"
    r"|(?P<HASHTAG>(?<![\w#])#[^\W\d]\w{1,40})"
    r"|(?P<DIVIDER>\*{3,}|-{3,}|={3,})|(?P<SAMPLE><<[^<>\n]{0,80}>>|</?\w{1,30}>|\\boxed|\[[^\[\]\n]{0,80}\]|\{[^{}]{0,600}\})"
    r"|(?P<TO>(?<=\d) ?[-–—] ?(?=\d))|(?P<ORMORE>(?<=\d)\+)|(?P<COMMA>[,\n/])|(?P<COLON>:)"
    r"|(?P<OPEN>\()|(?P<CLOSE>\))|(?P<STOP>;|\s[-–—]{1,2}\s)"
)
_VALUED = {  # the tables whose keys are values, and the tag of each
    "numbers": "NUM",
    "tagged.numbers": "NUM",
    "tagged.repeats": "REPEATS",
    "tagged.negations": "NOT",
    "tagged.ordinals": "NTH",
    "tagged.units": "UNIT",
    "tagged.features": "FEATURE",
    "tagged.manners": "MANNER",
    "tagged.formats": "FORMAT",
    "tagged.languages": "LANGUAGE",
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


def _code(tag: str) -> str:
    """One character for a tag, so that a regular expression can match a row of tokens."""
    return _codes.setdefault(tag, chr(next(_unused)))


@cache
def shape(pattern: str) -> re.Pattern[str]:
    """A regular expression over tags. `[A B]` is either tag; spaces mean nothing."""

    def codes(match: re.Match[str]) -> str:
        return "".join(map(_code, _GROUPS.get(match[0], match[0]).split()))

    return re.compile(re.sub(r"\s", "", re.sub(r"[A-Z]{2,}", codes, pattern)))


def tokenize(passage: Passage) -> "Phrase":
    text, index = passage.text, passage.lexicon.index("tags", *_VALUED)
    matches = list(_TOKEN.finditer(passage.folded))
    # A listed phrase may go on with a word in quotes.
    words = [index.spellings(f'"{m[0][1:-1]}"' if m.lastgroup == "QUOTE" else m[0][:40]) for m in matches]
    tokens: list[Token] = []
    done = 0
    for at, match in enumerate(matches):
        if at < done:
            continue
        token = _read(match, text, tokens[-1] if tokens else Token("", "", 0, 0))
        if token.tag == "OTHER" and words[at] and (found := index.at(words, at)):
            done, meanings = max(found, key=lambda phrase: phrase[0])
            table, key = meanings[-1]
            tag, value = (_VALUED[table], key) if table in _VALUED else (key, match[0])
            token = Token(tag, value, match.start(), matches[done - 1].end())
        _append(tokens, token, match)
    return Phrase(
        passage, [token._replace(tag="THESE") if token.tag == "BELOW" else token for token in tokens]
    )


def _read(match: re.Match[str], text: str, last: Token) -> Token:
    """A token by its form alone. In "the letter a", the last word is the letter itself."""
    tag, value, (start, end) = match.lastgroup or "", match[0], match.span()
    if tag == "QUOTE":
        value = text[start + 1 : end - 1]
        tag = "DIVIDER" if value.startswith("***") and not value.strip("*") else tag
    elif tag == "NUM":
        value = str(int(from_digits(match).value))
    elif tag == "HASHTAG" or (
        len(value) == 1 and value.isalpha() and last.tag == "LETTER" and start - last.end == 1
    ):
        tag, value = "QUOTE", text[start:end]
    return Token("OTHER" if tag == "word" else tag, value, start, end)


def _append(tokens: list[Token], token: Token, match: re.Match[str]) -> None:
    """Adds a token, and mends what it shows of the one before."""
    last, (tag, value, start, end) = tokens[-1].tag if tokens else "", token
    if match.lastgroup == "HASHTAG" and tokens and tokens[-1].value == "hashtags":
        tokens[-1] = tokens[-1]._replace(tag="TERM")
    elif tag == "NUM" and last == "BELOW":
        tokens[-1] = tokens[-1]._replace(tag="UNDER")
    elif tag == "UNIT" and last in ("OVER", "MAX", "UNDER") and value == match[0] + "s":
        tokens.append(Token("NUM", "1", start, start))  # "more than a paragraph"
    elif tag == "REPLIES" and end == match.end() and _names_others(tokens, start):
        tag, value = ("UNIT", "versions") if last == "NUM" else ("OTHER", value)
    if tag == "REPEATS":
        tokens += [Token("NUM", value, start, end), Token("TIMES", "", end, end)]
    elif tag != "SKIP":
        tokens.append(Token(tag, value, start, end))


def _names_others(before: list[Token], start: int) -> bool:
    """Whether the replies are not the assistant's: "these responses", "survey responses"."""
    if not before or start - before[-1].end > 1:
        return False
    tags = [token.tag for token in before[-2:]]
    return tags[-1] in ("THESE", "WHOSE", "OTHER", "NUM") or tags in (["TELL", "THE"], ["EDIT", "THE"])


class Phrase:
    """A row of tokens from one sentence, to be matched against shapes."""

    def __init__(self, passage: Passage, tokens: list[Token]) -> None:
        self.passage, self.text, self.tokens = passage, passage.text, tokens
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
        return Phrase(self.passage, self.tokens[start:end])
