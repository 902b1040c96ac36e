"""Reads the instructions that fix an answer's words: how it starts, how it ends, or which of a few it is."""

import re
from collections.abc import Iterator
from dataclasses import replace

from sdxs.checks.analysis.instructions.amounts import negated
from sdxs.checks.analysis.instructions.instruction import PARTS, Instruction, Kind
from sdxs.checks.analysis.instructions.terms import listed
from sdxs.checks.analysis.instructions.tokens import Phrase

_EDGE = """[START END] [OURS WORK IT ALL EACH THE THESE IN EXACT TERM UNIT ALWAYS COLON MUST USE SPEAK NTH NUM
    MENTION STARTING START THAT COMMA EDIT EXAMPLE]{0,10}
    (?:OTHER{1,2} [EXACT EXAMPLE]? (?=COLON? QUOTE) COLON?)?"""
_OF_ANOTHER = "[OTHER ITEM THAT TITLE ARTEFACT TERM] [MUST NOT]* | NUM UNIT"
EDGE_MARKS = {"questions": "a question", "emoji": "an emoji", "exclamations": "an exclamation mark"}
_SLOT = re.compile(r"(?<=.)[<\[{…]")
_CHOOSES = "[SPEAK OURS] | CHOOSE .{0,4} COLON | MENTION CHOOSE | ^ONLY? YESNO | ONLY USE | USE ONLY"


def read_edges(clause: Phrase) -> Iterator[Instruction]:
    """How the answer, or a part of it, starts and ends."""
    if mark := clause.find("PS") or clause.find("[USE END IN] POSTSCRIPT"):
        if not negated(clause, mark.end()):
            yield Instruction("count", "postscripts", low=1, terms=tuple(clause.values("PS")[:1]))
        return
    match = clause.find(_EDGE)
    if not match or clause.follows(_OF_ANOTHER, match.start()):
        return
    at, place = match.span()
    kind: Kind = "opening" if clause.tokens[at].tag == "START" else "ending"
    rule = Instruction(kind, high=0 if negated(clause, at) else None)
    if clause.leads("FEATURE", place) and clause.tokens[place].value in EDGE_MARKS:
        rule = replace(rule, subject=clause.tokens[place].value)
    elif terms := tuple(filter(None, _edge_terms(clause, at, place))):
        rule = replace(rule, terms=terms)
    else:
        return
    labels = rule.terms and (rule.terms[0].endswith(":") or _SLOT.search(rule.terms[0]))
    if part := clause.find("[EACH ALL] UNIT | NTH UNIT | UNIT NUM", 0, place):
        values = {token.tag: token.value for token in clause.tokens[slice(*part.span())]}
        if values["UNIT"] in PARTS:
            yield replace(rule, per=values["UNIT"], nth=int(values.get("NTH") or values.get("NUM") or 0))
    elif labels or (rule.terms and clause.find("[STARTING START] | QUOTE UNIT", at + 1)):
        label = _SLOT.split(rule.terms[0])[0].rstrip(": ") or rule.terms[0]  # the model's own text follows it
        yield (
            replace(rule, terms=(label,))
            if kind == "opening" or rule.bans
            else Instruction("term", label, low=1)
        )
    else:
        sure = clause.find("[OURS WORK TERM SPEAK IT ALWAYS]") or clause.leads("[QUOTE FEATURE] $", place)
        yield replace(rule, sure=bool(sure) and not clause.find("[START END] EACH IN"))  # each of what?


def _edge_terms(clause: Phrase, at: int, place: int) -> list[str]:
    if clause.leads("QUOTE", place):
        return listed(clause, place)
    if clause.leads("SAMPLE $", place) and clause.wording(place).isupper():
        return [clause.wording(place)]
    if clause.leads("OTHER{1,2} COLON $", place):
        return [clause.text[clause.tokens[place].start : clause.tokens[-1].end]]
    if colon := clause.find("(?:TERM | EXACT .{0,2} | [OURS WORK] IN) COLON", at, place):
        return [clause.text[clause.tokens[colon.end() - 1].end :].strip()]
    term = clause.find("TERM (?=.$)", at)
    return listed(clause, term.end()) if term else []


def read_choice(sentence: Phrase) -> Iterator[Instruction]:
    if not sentence.find(_CHOOSES) or sentence.find("[START END KEYS FORMAT]"):
        return
    strict = bool(sentence.find("ONLY | NUM UNIT | [SPEAK] IN EXACT"))
    sure = bool(sentence.find("[SPEAK OURS USE MENTION] | ^CHOOSE [WHOSE THE THESE TERM]* COLON"))
    quoted = sentence.find("[SPEAK OURS CHOOSE ONLY] [^NOT TOPIC]{0,9}? (QUOTE (?:[COMMA OR]{1,2} QUOTE)+)")
    bare = sentence.find("[SPEAK OURS] .{0,4} CHOOSE [THE THESE OTHER]{0,3} (?=COLON)")
    bare = bare or sentence.find("[SPEAK] IN? ONLY? NUM UNIT ONLY? (?=COLON .* OR)")
    options: list[str] = []
    if quoted and (sentence.find("CHOOSE") or (sentence.find("OR") and not sentence.find("TERM"))):
        options = listed(sentence, quoted.start(1))
    elif bare:
        options = listed(sentence, bare.end())
    elif (match := sentence.find("YESNO (?![ITEM OTHER])")) and not negated(sentence, match.start()):
        words = re.findall(r"\w+", sentence.wording(match.start()))
        options, sure = [words[0], words[-1]], True
    if len(options) > 1 and all(options):
        yield Instruction("choice", terms=tuple(options), strict=strict, sure=sure)
