"""Reads the instructions that name something: a word, a letter or a name."""

import re
from collections.abc import Iterator
from dataclasses import replace

from sdxs.checks.analysis.instructions.amounts import AFTER, AMOUNT, bounds, negated
from sdxs.checks.analysis.instructions.instruction import Instruction
from sdxs.checks.analysis.instructions.tokens import Phrase
from sdxs.checks.analysis.text import fold

_BARE_TERM = re.compile(r"[^\w\n]*([\w'-]+)")
_BARE_NEXT = re.compile(r"[ \t]*(,?)[ \t]*([\w'-]+)(?:[ \t]+([\w'-]+))?")
_HEADS = """[TERM LETTER] | UNIT (?=[COMMA COLON EXAMPLE]{0,2} QUOTE | COLON)
    | [USE NOT ANSWERING MENTION] (?=QUOTE) | OTHER (?=EXAMPLE QUOTE)"""
_MENTIONS = """[NOT ALLOW] ALWAYS? MENTION (?:OTHER{1,2} COMMA? [COLON EXAMPLE])?
    ((?:OTHER [COMMA OR AND]*)+) (?:$ | [IN ALWAYS])"""


def listed(clause: Phrase, at: int) -> list[str]:
    """The words named from this token on, in quotes or bare."""
    quotes = clause.find("[COLON EXAMPLE COMMA THESE]{0,3} QUOTE (?:[COMMA AND OR]{0,2} QUOTE)*", at)
    if quotes and quotes.start() == at:
        return [t.value.strip(" ,.") for t in clause.tokens[at : quotes.end()] if t.tag == "QUOTE"]
    previous = clause.tokens[at - 1]
    colon = clause.find("COLON", at, at + 5)
    if not colon and (previous.tag == "UNIT" or not clause.leads("[^IN THAT TOPIC COMMA EXAMPLE TO]", at)):
        return []
    joins = {fold(clause.text[t.start : t.end]) for t in clause.tokens if t.tag in ("AND", "OR")}
    if colon:
        line = clause.text[clause.tokens[colon.start()].end :].partition("\n")[0]
        line = re.sub(r"\([^()]*\)", "", line)
        pieces = re.split("|".join([",", *(rf"\b{re.escape(join)}\b" for join in joins)]), line)
        names = [name for piece in pieces if (name := piece.strip(" .!*`\"'«»"))]
        return names if all(len(name.split()) <= 3 for name in names) else []
    text = clause.text[previous.end : clause.tokens[-1].end]
    first = _BARE_TERM.match(text)
    if not first or fold(first[1]) in clause.passage.lexicon.stopwords:
        return []
    terms, place = [first[1]], first.end()
    while more := _BARE_NEXT.match(text, place):
        if fold(more[2]) in joins and more[3]:
            return [*terms, more[3]]
        if not more[1]:
            break
        terms.append(more[2])
        place = more.end(2)
    return terms


def read_terms(clause: Phrase) -> Iterator[Instruction]:
    """Words and letters that must, or must not, be used."""
    if clause.find("[START END CHOOSE TRANSLATE REPEAT]"):
        return
    heads = [head.start() for head in clause.find_all(_HEADS)]
    for at, end in zip(heads, [*heads[1:], len(clause.tokens)], strict=False):
        token = clause.tokens[at]
        terms = [term for term in listed(clause, at + 1) if 0 < len(term) <= 200]
        if token.tag == "LETTER":
            terms = [term.lower() for term in terms if len(term) == 1 and clause.leads("QUOTE", at + 1)]
        if not terms or (token.tag == "UNIT" and token.value != "words") or clause.wording(at + 1)[0] == "`":
            continue
        if not (rule := _demand(clause, at, end)):
            continue
        if rule.low == 1 and clause.find("QUOTE OR", at, end):
            yield replace(rule, subject=terms[0], terms=tuple(terms))
        else:
            yield from (replace(rule, subject=term) for term in terms)


def _demand(clause: Phrase, at: int, end: int) -> Instruction | None:
    """What is asked of the words named at this token."""
    tag = clause.tokens[at].tag
    rule = Instruction("letter" if tag == "LETTER" else "term", strict=bool(clause.find("FORMS")))
    if tag in ("USE", "NOT") and not clause.find("[OURS]"):  # it may be a library or an ingredient
        rule = replace(rule, sure=False)
    if times := clause.find(f"{AMOUNT} TIMES {AFTER}", at, end) or clause.find(f"{AMOUNT} TIMES USE", 0, at):
        return bounds(clause, *times.span(), rule)
    if negated(clause, at + 1) or clause.find("NOT MUST? [USE MENTION]", at, at + 8):
        verb = clause.find("[USE MENTION BANNED ANSWERING WRITE MUST]")
        return replace(rule, high=0) if verb or clause.follows("NOT OTHER? .?", at + 1) else None
    if clause.leads(". COMMA? EXAMPLE", at):
        return None
    if tag in ("USE", "MENTION", "ANSWERING"):
        told = clause.find("[OURS ALLOW] | [ALWAYS MUST] MENTION")
    else:
        told = clause.find("(?:[USE MENTION ALLOW CANCEL] [^TOPIC]{0,5} | WORK IN) $", 0, at)
        told = told or clause.find("MUST USE | QUOTE MUST? [IN TO] [OURS]", at)
    return replace(rule, low=1) if told else None


def read_names(clause: Phrase) -> Iterator[Instruction]:
    """Reads a ban on names: "Never mention Acme"."""
    for match in clause.find_all(_MENTIONS):
        names = [""]
        for at in range(*match.span(1)):
            if clause.tokens[at].tag == "OTHER":
                names[-1] += " " + clause.wording(at)
            else:
                names.append("")
        proper = (name.strip() for name in names if name and all(word[0].isupper() for word in name.split()))
        yield from (Instruction("term", name, high=0) for name in proper)
