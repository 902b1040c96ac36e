"""Finds the sentences in which a message's author tells the assistant what to do, and their clauses."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from sdxs.checks.instructions.lexicon import QUOTED, Phrase, Token, tokenize
from sdxs.checks.text import Passage

_HEAD, _TAIL = 30_000, 4_000  # of a longer message, instructions are sought in its two ends
_LONGEST_SENTENCE = 1_500
_MATERIAL = re.compile(
    r"^[ \t]{0,3}>(?!>).*|\"\"\"(?s:.*?)(?:\"\"\"|\Z)"
    r"|<(?P<tag>doc\w{0,8}|article|e?mail|text|context|passage|file\w{0,9}|example\w?|transcript|data|code)\b"
    r"[^<>\n]{0,200}>(?s:.*?)(?:</(?P=tag)>|\Z)",
    re.MULTILINE,
)
_QUOTED = re.compile(QUOTED)
_MARKER = re.compile(r"(?:[-*•#]{1,4}|\d{1,2}[.)])\s+")
_SHORT_LINES = re.compile(r"(?:\n{1,2}[ \t]{0,8}(?:[-*•]|\d{1,2}[.)])[ \t][^\n]{1,40}(?=\n|\Z)){1,60}")
_OPENS = "(?:^|[COMMA COLON STOP AND BUT])"
_LEAD_IN = "[ALWAYS ONCE ANYWAY ONLY NTH AND BUT IN THE ALL EACH OURS THESE]{0,6}"
_ORDER = (
    f"{_OPENS} {_LEAD_IN} (?:[VERB NOT ALLOW] | MUST) | ^[^SELF]* [MUST BANNED ALLOW] | [YOU OURS] .? [MUST ALLOW NOT]"
    " | ^ (?:IN [^COMMA]{1,6} | OTHER) [VERB] | ^ FEATURE [IN THE NUM BOUND]"
)
_FRAGMENT = "^[^OTHER SELF TOPIC ARTEFACT THAT]{1,12}$"
_NEW_CLAUSE = """
    STOP | BUT | [COMMA AND]+ (?= [MUST NOT VERB ALLOW ALWAYS] | [THE ALL IN]{0,2} [OURS IT WORK] [MUST NOT]
    | THE? [TERM LETTER] . [MUST USE NOT] | [BOUND] NUM (?![UNIT TIMES]) )"""
_INTRODUCES = "[PASTE TRANSLATE EDIT] | [TELL WRITE] [^COLON]* THESE | ^THE? [WORK ARTEFACT] COLON"


@dataclass(slots=True)
class Sentence:
    phrase: Phrase
    start: int
    orders: bool  # it tells the assistant to do something, or not to
    sure: bool = True  # False at the end of pasted material, where it may be either's

    @property
    def text(self) -> str:
        return self.phrase.text

    def clauses(self) -> Iterator[Phrase]:
        done = 0
        for match in self.phrase.find_all(_NEW_CLAUSE):
            if match.start() > done and not self.phrase.leads("[COMMA AND]+ USE [BOUND]* $", match.start()):
                yield self.phrase.part(done, match.start())
                done = match.end()
        yield self.phrase.part(done, len(self.phrase.tokens))


def read_sentences(text: str, *, typed: bool) -> list[Sentence]:
    """The author's own sentences: none from code, quotations or, in what a person typed, a pasted text."""
    if len(text) > _HEAD + _TAIL:
        text = text[:_HEAD] + "\n\n" + text[-_TAIL:].partition("\n")[2]
    masked = _QUOTED.sub(_mask_quote, _MATERIAL.sub(lambda m: " " * len(m[0]), Passage(text).prose))
    last_line = masked.rstrip().rfind("\n")
    found: list[Sentence] = []
    pasted, done = False, 0
    for passage in Passage(masked).sentences:
        start, end = passage.span
        if start < done or (pasted and not done <= last_line < start):
            continue
        if marker := _MARKER.match(passage.text):
            start += marker.end()
        if len(masked[start:end].replace("\0", "")) > _LONGEST_SENTENCE:
            continue
        phrase = Phrase(text[start:end], tokenize(text[start:end]))
        if phrase.find("[TERM KEYS UNIT CHOOSE] [^EXAMPLE]{0,3} COLON $") and phrase.find(
            "[NOT USE CHOOSE BANNED]"
        ):
            if phrase.find("[TERM KEYS CHOOSE BANNED]") and (items := _SHORT_LINES.match(masked, end)):
                done = end = items.end()
                phrase = Phrase(text[start:end], _list_tokens(text[start:end]))
        elif typed and not pasted and (colon := _opens_material(phrase, masked, start)):
            cut = phrase.tokens[colon].end
            phrase = Phrase(phrase.text[:cut], phrase.tokens[:colon])
            found.append(Sentence(phrase, start, _orders(phrase)))
            pasted, done = True, len(masked) - len(masked[start + cut :].lstrip())
            continue
        sure = not pasted or bool(phrase.find("[OURS]"))
        found.append(Sentence(phrase, start, _orders(phrase), sure))
    return found


def _list_tokens(text: str) -> list[Token]:
    """Each short line of a list is one quoted item."""
    head = text.partition("\n")[0]
    items = re.finditer(r"\n[ \t]*\S+[ \t]+([^\n]+)", text)
    return tokenize(head) + [Token("QUOTE", item[1].strip("\"'«»“”`*,; "), *item.span(1)) for item in items]


def _mask_quote(match: re.Match[str]) -> str:
    """No sentence ends inside a quotation, but one may end with it."""
    after = match.string[match.end() : match.end() + 2]
    ends = match[0][-2] in ".!?" and after[:1].isspace() and after[1:].isupper()
    return "\0" * (len(match[0]) - 1) + ("!" if ends else "\0")


def _orders(phrase: Phrase) -> bool:
    if phrase.text.endswith("?") and not phrase.find("MUST | [COMMA STOP] [VERB BOUND IN]"):
        return False
    return bool(phrase.find(_ORDER) or phrase.find(_FRAGMENT))


def _opens_material(phrase: Phrase, masked: str, start: int) -> int:
    """The place of the colon after which pasted text runs on with no closing mark, or 0."""
    colon = phrase.find("COLON")
    if not colon or not phrase.find(_INTRODUCES, 0, colon.end()):
        return 0
    at = colon.start()
    if phrase.follows(
        "[TERM KEYS RULE FORM EXAMPLE DIVIDER FEATURE ALWAYS] [^WORK]{0,2}", at
    ) and not phrase.find("[PASTE TRANSLATE EDIT]", 0, at):
        return 0
    if phrase.find("^PASTE [THESE THE FEW NUM]* OTHER? RULE") and not phrase.find("[ARTEFACT SELF]"):
        return 0
    after = start + phrase.tokens[at].end
    rest = masked[after : after + 40]
    closed = rest.lstrip().startswith("\0") or "      " in rest.lstrip("\n")[:6]  # by quotes or a fence
    return 0 if closed else at
