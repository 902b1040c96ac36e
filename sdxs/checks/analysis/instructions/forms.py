"""Reads the instructions about form: language, letter case, data format."""

import re
from collections.abc import Iterator

from sdxs.checks.analysis.instructions.amounts import negated
from sdxs.checks.analysis.instructions.instruction import Instruction
from sdxs.checks.analysis.instructions.terms import listed
from sdxs.checks.analysis.instructions.tokens import Phrase

_OF_THE_ANSWER = """[SPEAK OURS] [^TOPIC]*
    | ^[MUST ALWAYS ONLY ONCE COMMA]* [USE WRITE KEEP]? IT? ONLY? [IN TO]? ONLY?"""
_KEY = re.compile(r"[\"']([\w -]{1,40})[\"']\s*:")


def read_language(clause: Phrase) -> Iterator[Instruction]:
    found = clause.find_all("LANGUAGE (?![OTHER WORK ARTEFACT UNIT ITEM TERM LETTER])")
    if every := clause.find("^MUST? TRANSLATE [EACH ALWAYS REPLIES] [^LANGUAGE]{0,4} TO LANGUAGE $"):
        yield Instruction("language", clause.tokens[every.end() - 1].value)
        return
    if clause.find("TRANSLATE") or (len(set(clause.values("LANGUAGE"))) > 1 and not clause.find("NOT")):
        yield Instruction("language", lifts=True)
        return
    if (same := clause.find("[SPEAK OURS USE] .{0,4} SAME")) and not negated(clause, same.end()):
        yield Instruction("language", strict=True)
    for match in found:
        at = match.start()
        of_a_part = clause.follows("[UNIT TERM TITLE QUOTE FEW] [IN TO]?", at)
        if clause.follows("NOT [SPEAK WRITE USE] [IN TO]?", at):
            yield Instruction("language", clause.tokens[at].value, high=0, strict=True)
        if negated(clause, at) or (of_a_part and not clause.find("[SPEAK OURS] | NUM UNIT", 0, at)):
            continue
        if clause.leads("MUST? LANGUAGE MUST? $", 0):  # "Chinese, please" may be about dinner
            yield Instruction("language", lifts=True)
        elif clause.follows(_OF_THE_ANSWER, at):
            yield Instruction("language", clause.tokens[at].value, strict=True)
        elif clause.follows("[IN ONLY USE] THE?", at) or clause.leads("COMMA ONLY", at + 1):
            sure = bool(clause.find("ONLY | [WORK IT] MUST | WRITE (?:[^TOPIC]* $ | .{0,2} WORK)"))
            yield Instruction("language", clause.tokens[at].value, sure=sure)


def read_case(clause: Phrase) -> Iterator[Instruction]:
    if clause.find("[START FEW NTH TIMES HIGHLIGHT TITLE]"):
        return
    whole = clause.find("[ALL EACH NOT] THE? [UNIT LETTER TERM] | ALL [OURS]")
    for match in clause.find_all("[UPPER LOWER CAPS]"):
        at, tag = match.start(), clause.tokens[match.start()].tag
        of_words = clause.follows("[UNIT TERM] [IN ALL COMMA THAT USE]{0,3}", at) and not whole
        if of_words or clause.leads("UNIT", at + 1) or clause.follows("NUM UNIT [^NOT AND COMMA]{0,6}", at):
            continue
        if not negated(clause, at):
            told = clause.follows("[IN ALL ONLY USE MUST SPEAK WRITE AND OURS] | ^", at)
            if told or clause.leads("ONLY", at + 1):
                yield Instruction("case", "lower" if tag == "LOWER" else "upper")
        elif tag == "CAPS" or clause.follows("ALL", at):
            yield Instruction("case", lifts=True)
        else:
            yield Instruction("case", "upper" if tag == "LOWER" else "lower")


def read_format(clause: Phrase) -> Iterator[Instruction]:
    if not (match := clause.find("FORMAT (?!ARTEFACT)")):
        return
    at = match.start()
    name = clause.tokens[at].value
    if clause.follows("NOT [USE SPEAK IN MUST]{0,3}", at):
        yield Instruction("format", name, lifts=True)
    elif clause.follows("[SPEAK OURS] [^TOPIC THESE]{0,7} | ^[MUST ALWAYS ONLY USE IN FORM COLON IT]*", at):
        yield Instruction("format", name, strict=True)
    elif clause.follows("[IN TO GIVE WRITE] [FORM ONLY NUM]{0,2}", at) and not clause.leads("OTHER", at + 1):
        told = clause.find("[WRITE GIVE TELL WRAP MUST]", 0, at)
        if told and (clause.find("FORM") or not clause.find("TOPIC")):
            yield Instruction("format", name, strict=bool(clause.find("[ONLY ALL]")))


def read_fields(sentence: Phrase) -> tuple[str, ...]:
    """The fields that a sentence names, or shows in a sample object."""
    if (keys := sentence.find("KEYS")) and not sentence.find("[NOT IF OR]", 0, keys.start()):
        if sentence.find("QUOTE OPEN", keys.end()):  # each is followed by its description
            depth, names = 0, []
            for token in sentence.tokens[keys.end() :]:
                depth += {"OPEN": 1, "CLOSE": -1}.get(token.tag, 0)
                names += [token.value] * (token.tag == "QUOTE" and not depth)
            return tuple(names)
        if names := listed(sentence, keys.end()):
            return tuple(names)
    samples = [token for token in sentence.tokens if token.tag == "SAMPLE"][:1]
    return tuple(key for t in samples for key in _KEY.findall(sentence.text[t.start : t.end]))
