"""Reads the instructions that count: lengths, list items, highlights."""

import re
from collections.abc import Iterator
from dataclasses import replace

from sdxs.checks.analysis.instructions.instruction import LENGTHS, PARTS, Instruction
from sdxs.checks.analysis.instructions.tokens import Phrase

AMOUNT = "(?:[BOUND ONLY]{1,2} [IN TO]?)? NUM [ORMORE ORLESS]? (?:[TO OR AND]? [BOUND]? NUM)?"
AFTER = "(?:COMMA? [ORMORE ORLESS MAX MIN] (?!NUM))?"
_COUNTED = (
    f"({AMOUNT}) [OTHER STYLE HIGHLIGHT WORK FEW]{{0,2}}? ([UNIT ITEM FEATURE] | TERM (?!QUOTE)) {AFTER}"
)
_COUNTABLE = {"emoji", "hashtags", "links", "headings", "tables", "exclamations", "numbered"}


def negated(clause: Phrase, at: int) -> bool:
    return clause.follows("NOT [^THAT TOPIC STOP]{0,14}", at) or bool(clause.find("BANNED", at))


def bounds(clause: Phrase, start: int, end: int, rule: Instruction) -> Instruction:
    """The rule with the limits that these tokens give."""
    tokens = clause.tokens[start:end]
    numbers = [int(token.value) for token in tokens if token.tag == "NUM"]
    tags = {token.tag for token in tokens}
    low, high = min(numbers), max(numbers)
    if len(numbers) > 1 and not (tokens[0].tag in ("OVER", "UNDER", "MAX") and "AND" not in tags):
        return replace(rule, low=low, high=high, rough="ABOUT" in tags)
    flipped = clause.follows(
        "NOT (?:[^THAT TOPIC FEATURE COMMA AND]{0,6} | [^COMMA AND]{0,6} [OURS] THAT)", start
    )
    if "OVER" in tags:  # with a range, the looser end is the limit: "never over 50-70 lines"
        return replace(rule, high=high) if flipped else replace(rule, low=low + 1)
    if "UNDER" in tags:
        return replace(rule, low=low) if flipped else replace(rule, high=max(high - 1, 0))
    if tags & {"MIN", "ORMORE"}:
        return replace(rule, low=low)
    limited = "EXACT" not in tags and clause.follows("KEEP .{0,8} [TO IN] | [AMOUNT KEEP] COLON?", start)
    if tags & {"MAX", "ORLESS"} or limited or (rule.subject == "characters" and "EXACT" not in tags):
        return replace(rule, high=high)
    wordy = rule.subject == "words" and high > 10 and "EXACT" not in tags
    return replace(rule, low=low, high=high, rough="ABOUT" in tags or wordy, strict="EXACT" in tags)


def read_counts(clause: Phrase) -> Iterator[Instruction]:
    if capitals := _capitals(clause):
        yield capitals
        return
    example = clause.find("EXAMPLE")
    before = ""
    for match in clause.find_all(_COUNTED):
        start, at = match.start(), match.start(2)
        if example and example.start() < start and not clause.leads("[BOUND]", start):
            break
        token = clause.tokens[at]
        unit = "items" if token.tag == "ITEM" else token.value
        marks = clause.find("HIGHLIGHT") or "bold" in clause.values("FEATURE")
        if marks and (token.tag == "TERM" or unit in ("sections", "words", "paragraphs", "items")):
            unit = "highlights"
        elif unit == "words" and "placeholders" in clause.values("UNIT"):
            unit = "placeholders"
        elif token.tag == "TERM" or (token.tag == "FEATURE" and unit not in _COUNTABLE):
            continue
        if not _about_the_answer(clause, match, unit):
            continue
        rule = bounds(clause, start, match.end(), Instruction("count", unit))
        if unit in ("highlights", "placeholders") and rule.low == rule.high and not rule.strict:
            rule = replace(rule, high=None)
        if (
            unit == "sentences"
            and clause.follows("[WRITE GIVE]", start)
            and clause.leads("NUM UNIT [IN FOR] OTHER", start)
        ):
            rule = replace(rule, sure=False)  # the unit's name may have another sense
        per, before = _each(clause, match, before), unit
        yield Instruction("unchecked") if per is None else replace(rule, per=per)
    yield from () if before else _loose_count(clause)


def _loose_count(clause: Phrase) -> Iterator[Instruction]:
    """A count whose number does not stand just before its unit: "word limit: 50"."""
    if named := clause.find(
        f"(?:AMOUNT (UNIT) | ([UNIT TERM]) [AMOUNT KEEP]) [^NUM]{{0,8}}? ({AMOUNT} {AFTER})"
    ):
        token = clause.tokens[max(named.start(1), named.start(2))]
        unit = token.value if token.tag == "UNIT" else "words"
        yield bounds(clause, *named.span(3), Instruction("count", unit))
    elif marked := clause.find(f"HIGHLIGHT [^NUM]{{0,2}}? ((?=[BOUND]){AMOUNT})"):
        yield bounds(clause, *marked.span(1), Instruction("count", "highlights"))
    elif "placeholders" in clause.values("UNIT") and (slots := clause.find(f"(?=[BOUND]){AMOUNT}")):
        yield bounds(clause, *slots.span(), Instruction("count", "placeholders"))
    elif loose := clause.find("IN UNIT OR NUM"):
        unit, most = clause.tokens[loose.start() + 1].value, clause.tokens[loose.end() - 1].value
        yield Instruction("count", unit, high=int(most))
    elif items := clause.find("(?:GIVE | ^[FEATURE TITLE]) (EXACT? NUM) OTHER (?!WORK)"):
        sure = bool(clause.find("EXACT | ^[FEATURE TITLE]"))
        yield bounds(clause, *items.span(1), Instruction("count", "items", sure=sure))


def _capitals(clause: Phrase) -> Instruction | None:
    """How many words are in capitals."""
    words = clause.find("[UNIT TERM] [IN ALL COMMA MUST THAT USE OURS]{0,6} [UPPER CAPS] | [UPPER CAPS] UNIT")
    if not words or clause.tokens[words.start()].value in LENGTHS - {"words"}:
        return None
    if amount := clause.find(f"{AMOUNT} {AFTER}"):
        return bounds(clause, *amount.span(), Instruction("count", "capitals"))
    return None


def _about_the_answer(clause: Phrase, match: re.Match[str], unit: str) -> bool:
    """Tells "in two sentences" from "these two sentences", and from "a word of five letters"."""
    start, at = match.start(), match.start(2)
    bounded = clause.leads("[BOUND] | NUM TO", start)
    if clause.follows("[THESE WHOSE THE NTH UNIT TOPIC]", start) and not bounded:
        return clause.follows("TOPIC", start) and unit == "words" and int(clause.tokens[start].value) > 10
    of_an_edge = clause.find("[START END] [^COMMA]* IN", 0, start)
    of_a_title = clause.follows("USE", start) and clause.leads("NUM UNIT [WORK TITLE]", start)
    of_a_line = clause.find("NTH [UNIT TITLE]", 0, start) and not clause.find("[OURS]")
    if unit in LENGTHS and (of_an_edge or of_a_title or of_a_line):
        return False  # the length of a part
    if clause.leads("THESE $", match.end()) or (unit == "headings" and clause.leads("NOT", 0)):
        return False  # "the three headings above"
    if unit == "lines" and clause.find("SEPARATE"):
        return False
    if unit == "items":
        return clause.follows("(?:[GIVE WRITE] | ^MUST? [FEATURE TITLE]) FEATURE? IN? OTHER?", start)
    most = max(int(token.value) for token in clause.tokens[start:at] if token.tag == "NUM")
    if unit == "characters" and most < 15:
        return False  # those of a play
    described = clause.leads("COMMA? [THAT UNIT START STARTING END]", at + 1)
    if unit in ("words", "characters") and most <= 20 and described:
        return clause.follows("[IN WORK]", start) and unit == "words"  # else these are what is asked for
    if (
        bounded
        or clause.find("[ORMORE ORLESS MAX MIN]", start, match.end())
        or clause.leads("[OURS]", at + 1)
    ):
        return True
    if unit == "words" and most <= 10:
        return clause.follows("[SPEAK TELL OURS KEEP] (?:.{0,12} [IN TO USE])? MUST? | ^MUST? IN?", start)
    if unit == "characters":
        return clause.follows("[IN TO]", start) and not clause.find("OTHER", start, at)
    if clause.find("[TELL SPEAK]", 0, start) and match.end() == len(clause.tokens):
        return not clause.find("TOPIC", 0, start) or clause.follows("IN", start) or most == 1
    return clause.follows("[IN TO VERB MUST OURS WORK IT AND ALWAYS COLON STYLE COMMA] | ^", start)


def _each(clause: Phrase, match: re.Match[str], before: str) -> str | None:
    """The unit that a limit holds for: "" for the whole answer, None for one that code cannot find."""
    if clause.leads("IN? EACH (?![OURS SEPARATE])", match.end()):
        at = clause.find("EACH (.)", match.end())
        named = clause.tokens[at.start(1)].value if at else before
    elif each := clause.find("EACH (?![OURS])(.)", 0, match.start()):
        named = clause.tokens[each.start(1)].value
        named = named if each.start(1) < match.start() else before
    elif plural := clause.find("(?:KEEP THE? ALL? | ^ALL?) (UNIT) (?![AMOUNT KEEP])", 0, match.start()):
        named = clause.tokens[plural.start(1)].value
    elif before in ("items", "versions") and clause.tokens[match.start(2)].value in LENGTHS:
        return None
    else:
        return ""
    return named if named in PARTS and clause.tokens[match.start(2)].value in LENGTHS else None
