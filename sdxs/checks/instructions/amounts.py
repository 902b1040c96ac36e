"""Reads the instructions that count: lengths, list items, and uses of a word or a letter."""

import re
from collections.abc import Iterator
from dataclasses import replace

from sdxs.checks.instructions.lexicon import Phrase
from sdxs.checks.instructions.rules import LENGTHS, Rule
from sdxs.checks.language import stopwords
from sdxs.checks.text import fold

_AMOUNT = "(?:[BOUND ONLY]{1,2} [IN TO]?)? NUM [ORMORE ORLESS]? (?:(?:[TO OR AND] [BOUND]? | [BOUND]) NUM)?"
_AFTER = "(?:COMMA? [ORMORE ORLESS MAX MIN] (?!NUM))?"
_COUNTED = f"({_AMOUNT}) [OTHER STYLE HIGHLIGHT WORK]{{0,2}}? ([UNIT ITEM FEATURE]) {_AFTER}"
_COUNTABLE = {"emoji", "hashtags", "links", "headings", "tables", "exclamations", "numbered"}
_PER = {"sentences", "paragraphs", "lines", "bullets"}
_BARE_TERM = re.compile(r"[^\w\n]*([\w'-]+)")
_BARE_NEXT = re.compile(r"[ \t]*(,?)[ \t]*([\w'-]+)(?:[ \t]+([\w'-]+))?")


def negated(clause: Phrase, at: int) -> bool:
    return clause.follows("NOT [^THAT TOPIC]{0,14}", at) or bool(clause.find("BANNED", at))


def _bounds(clause: Phrase, start: int, end: int, rule: Rule) -> Rule:
    """The rule with the limits that these tokens give."""
    tokens = clause.tokens[start:end]
    numbers = [int(token.value) for token in tokens if token.tag == "NUM"]
    tags = {token.tag for token in tokens}
    low, high = min(numbers), max(numbers)
    if len(numbers) > 1:
        return replace(rule, low=low, high=high, rough="ABOUT" in tags)
    flipped = clause.follows("NOT [^THAT TOPIC FEATURE COMMA AND]{0,6}", start)
    if "OVER" in tags:
        return replace(rule, high=high) if flipped else replace(rule, low=low + 1)
    if "UNDER" in tags:
        return replace(rule, low=low) if flipped else replace(rule, high=max(high - 1, 0))
    if tags & {"MIN", "ORMORE"}:
        return replace(rule, low=low)
    limited = "EXACT" not in tags and clause.follows("KEEP .{0,8} [TO IN] | AMOUNT COLON?", start)
    if tags & {"MAX", "ORLESS"} or limited:
        return replace(rule, high=high)
    wordy = rule.subject in ("words", "characters") and high > 10 and "EXACT" not in tags
    return replace(rule, low=low, high=high, rough="ABOUT" in tags or wordy)


def read_counts(clause: Phrase) -> Iterator[Rule]:
    if not clause.find("NUM"):
        return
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
        if clause.find("HIGHLIGHT") and unit in ("sections", "words", "paragraphs", "items"):
            unit = "highlights"
        elif unit == "words" and "placeholders" in clause.values("UNIT"):
            unit = "placeholders"
        elif token.tag == "FEATURE" and unit not in _COUNTABLE:
            continue
        if not _about_the_answer(clause, match, unit):
            continue
        rule = _bounds(clause, start, match.end(), Rule("count", unit))
        if (
            unit in ("highlights", "placeholders")
            and rule.low == rule.high
            and not clause.leads("EXACT", start)
        ):
            rule = replace(rule, high=None)
        if (per := _each(clause, match, before)) is None:
            yield Rule("unchecked")
        else:
            yield replace(rule, per=per)
        before = unit
    if before:
        return
    if match := clause.find(f"(?:AMOUNT (UNIT) | (UNIT) [AMOUNT KEEP]) [^NUM]{{0,8}}? ({_AMOUNT} {_AFTER})"):
        unit = clause.tokens[max(match.start(1), match.start(2))].value
        yield _bounds(clause, *match.span(3), Rule("count", unit))
    elif match := clause.find(f"HIGHLIGHT [^NUM]{{0,2}}? ((?=[BOUND]){_AMOUNT})"):
        yield _bounds(clause, *match.span(1), Rule("count", "highlights"))


def _capitals(clause: Phrase) -> Rule | None:
    """How many words are in capitals."""
    words = clause.find("[UNIT TERM] [IN ALL COMMA MUST THAT USE]{0,4} [UPPER CAPS] | [UPPER CAPS] UNIT")
    if not words or clause.tokens[words.start()].value in LENGTHS - {"words"}:
        return None
    if amount := clause.find(f"{_AMOUNT} {_AFTER}"):
        return _bounds(clause, *amount.span(), Rule("count", "capitals"))
    return None


def _about_the_answer(clause: Phrase, match: re.Match[str], unit: str) -> bool:
    """Tells "in two sentences" from "these two sentences", and from "a word of five letters"."""
    start, at = match.start(), match.start(2)
    if clause.follows("[THESE THE NTH UNIT TOPIC]", start) and not clause.leads("[BOUND]", start):
        return clause.follows("TOPIC", start) and unit == "words" and int(clause.tokens[start].value) > 10
    if unit == "items":
        return clause.follows("(?:[GIVE WRITE] | ^MUST? [FEATURE TITLE]) FEATURE? IN? OTHER?", start)
    if unit in ("words", "characters") and clause.leads("THAT | UNIT | TOPIC | START | END", at + 1):
        return clause.follows("[IN WORK]", start) and unit == "words"  # else these are what is asked for
    if clause.leads("[BOUND]", start) or clause.find("[ORMORE ORLESS MAX MIN]", start, match.end()):
        return True
    if (
        unit == "words"
        and int(clause.tokens[at - 1].value if clause.tokens[at - 1].tag == "NUM" else 0) <= 10
    ):
        return clause.follows("[SPEAK TELL OURS KEEP] (?:.{0,12} [IN TO])? MUST? | ^MUST? IN?", start)
    if unit == "characters":
        return clause.follows("[IN TO]", start) and not clause.find("OTHER", start, at)
    return clause.follows("[IN TO VERB MUST OURS WORK IT AND ALWAYS COLON] | ^", start)


def _each(clause: Phrase, match: re.Match[str], before: str) -> str | None:
    """The unit that a limit holds for: "" for the whole answer, None for one that code cannot find."""
    if clause.leads("IN? EACH (?![OURS])", match.end()):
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
    return named if named in _PER and clause.tokens[match.start(2)].value in LENGTHS else None


def listed(clause: Phrase, at: int) -> list[str]:
    """The words named from this token on, in quotes or bare."""
    if quotes := clause.find("[COLON EXAMPLE COMMA THESE]{0,3} (QUOTE (?:[COMMA AND OR]{0,2} QUOTE)*)", at):
        if quotes.start() == at:
            return [t.value.strip(" ,.") for t in clause.tokens[at : quotes.end()] if t.tag == "QUOTE"]
    previous = clause.tokens[at - 1]
    colon = clause.find("COLON", at, at + 5)
    if not colon and (previous.tag == "UNIT" or not clause.leads("[^IN THAT TOPIC COMMA EXAMPLE TO]", at)):
        return []
    start = clause.tokens[colon.start()].end if colon else previous.end
    text = clause.text[start : clause.tokens[-1].end if not colon else None]
    joins = {fold(clause.text[t.start : t.end]) for t in clause.tokens if t.tag in ("AND", "OR")}
    first = _BARE_TERM.match(text)
    if not first or (not colon and fold(first[1]) in stopwords()):
        return []
    terms, place = [first[1]], first.end()
    while more := _BARE_NEXT.match(text, place):
        if fold(more[2]) in joins and more[3]:
            return [*terms, more[3]]
        if not more[1]:
            return [] if colon else terms  # after a colon, a phrase with no quotes has no clear end
        terms.append(more[2])
        place = more.end(2)
    return terms


def read_terms(clause: Phrase) -> Iterator[Rule]:
    """Words and letters that must, or must not, be used."""
    if clause.find("[START END CHOOSE TRANSLATE REPEAT]"):
        return
    heads = clause.find_all(
        "[TERM LETTER] | UNIT (?=[COMMA COLON EXAMPLE]{0,2} QUOTE | COLON) | [USE NOT ANSWERING] (?=QUOTE)"
    )
    for number, head in enumerate(heads):
        at, token = head.start(), clause.tokens[head.start()]
        end = heads[number + 1].start() if number + 1 < len(heads) else len(clause.tokens)
        if token.tag == "UNIT" and token.value != "words":
            continue
        terms = [term for term in listed(clause, at + 1) if 0 < len(term) <= 200]
        times = clause.find(f"({_AMOUNT}) TIMES {_AFTER}", at, end)
        if token.tag == "LETTER":
            terms = [fold(term) for term in terms if len(term) == 1 and clause.leads("QUOTE", at + 1)]
        rule = Rule("letter" if token.tag == "LETTER" else "term", strict=bool(clause.find("FORMS")))
        if times:
            rule = _bounds(clause, *times.span(), rule)
            if rule.high and negated(clause, at) is False and clause.leads("NOT", 0):
                continue
            if clause.leads("OVER", times.start()) and negated(clause, at):
                rule = replace(rule, low=0, high=rule.low - 1 if rule.low else rule.high)
        elif negated(clause, at) or clause.find("NOT MUST? USE", at, at + 8):
            if not clause.find("[USE BANNED ANSWERING WRITE]") and not clause.follows("NOT OTHER?", at):
                continue
            rule = replace(rule, high=0)
        elif clause.follows("[USE ALLOW CANCEL] [^TOPIC]{0,5} | WORK IN", at) or clause.find("MUST USE", at):
            if clause.leads("UNIT [COMMA]? EXAMPLE | TERM EXAMPLE", at):
                continue
            rule = replace(rule, low=1, terms=tuple(terms) if clause.find("QUOTE OR", at, end) else ())
            terms = terms[:1] if rule.terms else terms
        elif (
            token.tag == "USE"
            and clause.find("[OURS ALLOW ALWAYS]")
            and not clause.find("QUOTE [TO IN] OTHER")
        ):
            rule = replace(rule, low=1)
        else:
            continue
        for term in terms:
            yield replace(rule, subject=term)
