"""Finds the sentences in which a message's author tells the assistant what to do, and their clauses."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from sdxs.checks.analysis.instructions.tokens import QUOTED, Phrase, Token, tokenize
from sdxs.checks.analysis.text import Passage, blank

_HEAD, _TAIL = 30_000, 4_000  # of a longer message, instructions are sought in its two ends
_EDGE = 1_200  # further from both ends of what a person typed, the text is likely pasted
_LONGEST_SENTENCE, _MOST_TOKENS = 1_500, 200
_MATERIAL = re.compile(
    r"^[ \t]{0,3}>(?!>).*|\"\"\"(?s:.*?)(?:\"\"\"|\Z)"
    r"|<(?P<tag>doc\w{0,8}|article|e?mail|text|context|passage|file\w{0,9}|example\w?|transcript|data|code)\b"
    r"[^<>\n]{0,200}>(?s:.*?)(?:</(?P=tag)>|\Z)",
    re.MULTILINE,
)
_QUOTED = re.compile(QUOTED)
_MARKER = re.compile(r"(?:[-*•#]{1,4}|\d{1,2}[.)])\s+")
_SHORT_LINES = re.compile(r"(?:\n\n? {0,8}(?:[-*•]|\d{1,2}[.)]) [^\n]{1,40}(?=\n|\Z)){1,60}")
_GREETING = re.compile(r"^[^\n,]{2,40},[ \t]*$", re.MULTILINE)
_AMOUNT = "[IN BOUND]{0,2} NUM (?:TO? NUM)? OTHER? UNIT"
_LEAD_IN = "[ALWAYS ONCE ONLY NTH AND BUT IN FOR THE ALL EACH OURS THESE WHOSE]{0,6}"
_ORDER = f"""(?:^ | [COMMA COLON STOP OPEN AND BUT]) (?:{_LEAD_IN} [VERB NOT ALLOW MUST] | {_AMOUNT})
    | ^[^SELF]* [MUST BANNED ALLOW] | [YOU OURS] .? [MUST ALLOW NOT]
    | ^(?:[IN FOR] [^COMMA]{{1,6}} | OTHER) [VERB]
    | ^[FEATURE TITLE] [THE NUM BOUND] | ^[^OTHER SELF TOPIC ARTEFACT THAT]{{2,12}}$ | ^[STYLE NORMAL]$
    | ^[^SELF]* [CANCEL FREELY] | ALWAYS [VERB] | ^YOU [ONLY ALWAYS]* [SPEAK] | ^UPPER
    | (?:^ | COLON) [ALWAYS ALL]* [OURS] [^OTHER SELF]{{1,8}} [FORMAT LANGUAGE UNIT]"""
_ORDER_IN_QUESTION = f"""^[VERB] | FREELY | ^[^TOPIC]* MUST (?!SELF) | [COMMA STOP OPEN] [VERB NOT]
    | (?:^ | [COMMA OPEN]) {_AMOUNT} | IN {_AMOUNT} [ORLESS MAX]? $"""
_NEW_CLAUSE = """(?<![OURS]) STOP | BUT | COMMA? (?=ANYWAY)
    | [COMMA AND]+ (?= [MUST NOT VERB ALLOW ALWAYS] | [THE ALL IN]{0,2} [OURS IT WORK LETTER] [MUST NOT]
    | THE? [TERM LETTER] . [MUST USE NOT])"""
_LISTS_NEXT = "(?=.*[NOT USE CHOOSE BANNED]) .* (?:[TERM KEYS CHOOSE] [^EXAMPLE]{0,3} | BANNED UNIT) COLON $"
_HANDS_OVER = (
    "[PASTE REPORTS TRANSLATE EDIT] | [TELL WRITE TOPIC] .* THESE | ^TELL .? WORK $ | ^THE? [WORK ARTEFACT] $"
)
_HANDS_OVER_SOFTLY = "PASTE | [TELL EDIT TRANSLATE TOPIC] .{0,3} THESE"
_EDITS = "[REPORTS TRANSLATE EDIT] | THESE (?![TERM KEYS RULE FORM EXACT]) .* UNIT | ^[TELL WRITE] THE? THESE"
_OWN_LIST = "[TERM KEYS RULE FORM EXAMPLE DIVIDER FEATURE ALWAYS CHOOSE UNIT SPEAK] [^WORK]{0,2}"


@dataclass(slots=True)
class Sentence:
    phrase: Phrase
    start: int
    orders: bool  # it tells the assistant to do something, or not to
    sure: bool = True  # False where it may belong to a pasted text

    @property
    def text(self) -> str:
        return self.phrase.text

    def clauses(self) -> Iterator[Phrase]:
        """Asides in brackets come last, as clauses of their own. "Even if…" is left out."""
        main, asides = self.phrase, []
        for match in reversed(main.find_all("OPEN [^OPEN CLOSE]* CLOSE")):
            asides.append(main.part(match.start() + 1, match.end() - 1))
            main = Phrase(main.passage, main.tokens[: match.start()] + main.tokens[match.end() :])
        for phrase in (main, *asides):
            cuts = [0, *(at for one in phrase.find_all(_NEW_CLAUSE) for at in one.span()), len(phrase.tokens)]
            for start, end in zip(cuts[::2], cuts[1::2], strict=True):
                if end > start and not phrase.leads("ANYWAY", start):
                    yield phrase.part(start, end)


def read_sentences(text: Passage, *, typed: bool) -> list[Sentence]:
    """The author's own sentences: none from code, quotations or, in what a person typed, a pasted text."""
    if len(text.text) > _HEAD + _TAIL:
        text = text.with_text(text.text[:_HEAD] + "\n\n" + text.text[-_TAIL:].partition("\n")[2])
    masked = _mask(text)
    first_break = masked.find("\n\n")
    found: list[Sentence] = []
    for sentence in _split(text, masked, 0):
        phrase = sentence.phrase
        if typed and (colon := _opens_material(sentence, masked)):
            cut = phrase.tokens[colon].end
            own = read_sentence(Phrase(phrase.passage.part(0, cut), phrase.tokens[:colon]), sentence.start)
            return [*found, own, *_afterword(text, masked, sentence.start + cut)]
        if typed and 0 < first_break < sentence.start and _hands_over_softly(found, masked, first_break):
            after = list(_afterword(text, masked, first_break))
            end = after[0].start if after else len(masked)
            between = _split(text, masked[: min(end, first_break + 600)], first_break)
            return [*found, *map(_doubted, between), *after]
        first_break = first_break if sentence.start < first_break else -1
        deep = typed and _EDGE < sentence.start < len(masked) - _EDGE and not phrase.find("[OURS]")
        found.append(_doubted(sentence) if deep else sentence)
    return found


def _mask(text: Passage) -> str:
    """Spaces for code, marked material and sample dialogue; NULs for quotations. Offsets stay the same."""
    masked = blank(_MATERIAL, text.prose)
    if "\n" in masked and ":" in masked:
        speaker = text.lexicon.pattern("instructions.speakers").pattern
        masked = blank(re.compile(rf"(?im)^[ \t*]{{0,8}}{speaker}\*{{0,2}}:.*"), masked)
    return _QUOTED.sub(_mask_quote, masked)


def _split(text: Passage, masked: str, done: int) -> Iterator[Sentence]:
    for passage in text.with_text(masked[done:], done).sentences:
        start, end = passage.span
        if start < done or len(passage.text) - passage.text.count("\0") > _LONGEST_SENTENCE:
            continue
        if marker := _MARKER.match(passage.text):
            start += marker.end()
        phrase = tokenize(text.part(start, end))
        if (
            phrase.text.endswith(":")
            and phrase.leads(_LISTS_NEXT, 0)
            and (items := _SHORT_LINES.match(masked, end))
        ):
            done = items.end()  # each short line of the list is one quoted item
            lines = re.finditer(r"\n[ \t]*\S+[ \t]+([^\n]+)", text.text[start:done])
            listed = [Token("QUOTE", line[1].strip("\"'«»“”`*,; "), *line.span(1)) for line in lines]
            phrase = Phrase(text.part(start, done), phrase.tokens + listed)
        if len(phrase.tokens) <= _MOST_TOKENS:
            yield read_sentence(phrase, start)


def read_sentence(phrase: Phrase, start: int) -> Sentence:
    order = phrase.find(_ORDER_IN_QUESTION if phrase.text.endswith("?") else _ORDER)
    reported = order and phrase.find(
        "^[^VERB MUST]* REPORTS [^COMMA STOP]* (?:COMMA THAT | $) | ^SELF .* NOT QUOTE"
    )
    return Sentence(phrase, start, bool(order) and not reported)


def _afterword(text: Passage, masked: str, start: int) -> list[Sentence]:
    """The last lines after a pasted text, which may be the user's again."""
    material = masked[start:].strip()
    cut = max(material.rfind("\n\n"), 0) or material.rfind("\n")
    if cut <= 0:
        return []
    sentences = list(_split(text, masked, masked.index(material[0], start) + cut))
    apart = all(s.orders for s in sentences) and not _GREETING.search(material[:300])
    sure = apart and any(s.phrase.find("[OURS SPEAK TELL WORK TERM] | KEEP IT") for s in sentences)
    return sentences if sure else list(map(_doubted, sentences))


def _doubted(sentence: Sentence) -> Sentence:
    """A sentence that may be a pasted text's counts only if it plainly speaks of an answer's form."""
    plain = bool(sentence.phrase.find("[OURS SPEAK] | NUM UNIT"))
    return replace(sentence, sure=False, orders=sentence.orders and plain)


def _hands_over_softly(first_paragraph: list[Sentence], masked: str, end: int) -> bool:
    """Whether "What does this mean?" is followed by the text in question, with nothing to mark it."""
    if _closed(masked, end) or "\0" * 40 in masked[:end]:
        return False
    phrases = (sentence.phrase for sentence in first_paragraph)
    return any(p.find(_HANDS_OVER_SOFTLY) and not p.find("RULE | [SPEAK] COLON $") for p in phrases)


def _closed(masked: str, start: int) -> bool:
    """Whether what comes next is in quotes, tags or a fence, which mark its end too."""
    rest = masked[start : start + 40]
    return rest.lstrip().startswith("\0") or rest.lstrip("\n").startswith(" " * 6)


def _opens_material(sentence: Sentence, masked: str) -> int:
    """The place of the colon after which pasted text runs on with no closing mark, or 0."""
    phrase = sentence.phrase
    colon = phrase.find("COLON")
    if not colon or not phrase.find(_HANDS_OVER, 0, at := colon.start()):
        return 0
    editing = phrase.find(_EDITS, 0, at)
    if (phrase.follows(_OWN_LIST, at) and not editing) or phrase.find("[START END] .* [OURS]", 0, at):
        return 0
    return 0 if _closed(masked, sentence.start + phrase.tokens[at].end) else at


def _mask_quote(match: re.Match[str]) -> str:
    """No sentence ends inside a quotation, but one may end with it."""
    after = match.string[match.end() : match.end() + 2]
    ends = match[0][-2] in ".!?" and after[:1].isspace() and after[1:].isupper()
    return "\0" * (len(match[0]) - 1) + ("!" if ends else "\0")
