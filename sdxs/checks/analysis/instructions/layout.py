"""Reads the instructions about what an answer shows: lists, tables, code, emoji, punctuation, highlights."""

import re
from collections.abc import Iterator

from sdxs.checks.analysis.instructions.amounts import negated
from sdxs.checks.analysis.instructions.instruction import Instruction
from sdxs.checks.analysis.instructions.terms import listed
from sdxs.checks.analysis.instructions.tokens import Phrase

_WANTED = {"tables", "lists", "numbered", "bullets", "code", "emoji", "hashtags", "headings", "bold"}
_ONLY_IN_TEXT = {"commas", "emoji", "dashes", "exclamations", "markdown", "bullets", "preamble", "apologies"}
_BAN_BEFORE = """NOT [USE ANSWERING WRITE GIVE MUST TO IN THE ALWAYS OURS FORM ALL FEATURE UNIT COMMA OR AND
    NOT PLAIN HIGHLIGHT]{0,12} | NOT USE? (?:OTHER{1,2} [COMMA OR]+){1,3} | NOT USE? NUM
    | NOT USE? TERM? (?:QUOTE [COMMA OR]+){1,6}
    | NOT USE? FEATURE (?:[COMMA OR AND]+ .{1,2}){1,5}? [COMMA OR AND]+"""
_BAN_AFTER = "[FEATURE COMMA AND OR]* (?:BANNED | NOT MUST? USE? $)"
_NARROWED = "[OTHER THAT TOPIC] | [IN TO FOR] [THE THESE]? [OTHER TITLE]"


def read_features(clause: Phrase) -> Iterator[Instruction]:
    if clause.find("(?:[SPEAK] IN? ONLY | ONLY [SPEAK]) THE? ARTEFACT"):
        yield Instruction("only", "code")
    if clause.find("[SPEAK] ONLY AMOUNT (?:COMMA | $)"):
        yield Instruction("only", "digits")
    for match in clause.find_all("[FEATURE UNIT MANNER PLAIN]"):
        at, token = match.start(), clause.tokens[match.start()]
        if token.tag == "MANNER":
            if not negated(clause, at) and not clause.find("TOPIC | TO $", 0, at):
                yield Instruction("count", token.value, high=0, standing=token.value != "first_person")
        elif token.tag == "PLAIN":
            told = clause.follows("[IN ONLY USE SPEAK MUST WRITE] | WRITE TO | ^", at)
            if told and not negated(clause, at):
                yield from (Instruction("count", "markdown", high=0), Instruction("format", lifts=True))
        elif (token.tag == "FEATURE" or token.value == "bullets") and (rule := _feature(clause, at)):
            yield rule


def _feature(clause: Phrase, at: int) -> Instruction | None:
    name = clause.tokens[at].value
    if clause.follows("NUM OTHER?", at) and not (name == "commas" and clause.tokens[at - 1].value == "1"):
        return None  # it is counted
    if clause.follows(_BAN_BEFORE, at) or clause.leads(_BAN_AFTER, at + 1):
        if clause.leads("IN THE? FEATURE", at + 1):
            return None  # in the code, in the headings
        particular = clause.leads(_NARROWED, at + 1) or clause.follows("[THE THESE]", at)
        general = name in _ONLY_IN_TEXT or name == "first_person" or not particular
        return Instruction("count", name, high=0) if general else None
    if clause.find("[ALLOW CANCEL]"):
        return Instruction("count", name, lifts=True)
    if negated(clause, at):
        return None
    alone = clause.follows("ONLY GIVE? [IN THE]{0,2}", at) or clause.leads("ONLY", at + 1)
    if name in ("code", "digits") and alone:
        told = clause.find("[SPEAK GIVE OURS WRITE] | ^MUST? ONLY | ^FEATURE")
        return (
            Instruction("only", name) if told and not clause.leads("[OTHER THAT SELF MUST]", at + 1) else None
        )
    if name == "quotes":
        whole = clause.find("[WRAP IN]") and clause.find("[OURS] | ALL [WORK OTHER]")
        return Instruction("wrap", '"') if whole else None
    return Instruction("count", name, low=1, lifts=not _wanted(clause, at, name)) if name in _WANTED else None


def _wanted(clause: Phrase, at: int, name: str) -> bool:
    """Whether the answer must have it, as against its being mentioned."""
    if clause.find("[OR ARTEFACT]", 0, at) or clause.leads("[OR ARTEFACT QUOTE]", at + 1):
        return False
    if clause.follows("[THESE WHOSE]", at):
        return False  # "rewrite this table" points at one that was given
    if name == "code":
        return clause.follows("[OURS SPEAK WRAP] .{0,3} IN", at)
    if clause.find("TOPIC", 0, at):  # "write about tides in a table", but not "how to sort a table"
        return clause.follows("IN", at) and clause.leads("FORM | $", at + 1) and not clause.find("TOPIC TO")
    if name == "lists":
        inline = clause.find("[SEPARATE FORMAT]") or clause.follows("OTHER IN", at)
        return not inline and clause.follows("[SPEAK OURS] .{0,4} | IN FORM?", at)
    if name == "tables":
        in_a_database = clause.leads("[FOR OTHER]", at + 1) and clause.find("IN OTHER", at)
        told = "[SPEAK OURS TELL WRITE GIVE USE] (?:.{0,12} [IN TO])? [FORM FEATURE OURS ONLY IT]{0,2}"
        return not in_a_database and clause.follows(told, at)
    told = "[IN USE SPEAK OURS TO FORM] [COLON FORM ONLY FEW FEATURE STYLE]{0,2} | [OURS] WRITE | ^ONLY?"
    return not clause.leads("OTHER", at + 1) and clause.follows(told, at)


def read_markers(clause: Phrase) -> Iterator[Instruction]:
    """Marks that an instruction shows or names: a title in angle brackets, tags, highlights, sections."""
    if negated(clause, len(clause.tokens)):
        return
    samples = clause.values("SAMPLE")
    if clause.find("ANGLES") or any(sample.startswith("<<") for sample in samples):
        yield Instruction("count", "titles", low=1, addressed=True)
    if clause.find("[WRAP USE] .{0,3} [OURS] .{0,3} IN OTHER? SAMPLE"):
        yield from (Instruction("term", sample, low=1) for sample in samples if re.match(r"</?\w|\\", sample))
    shown = "*" in clause.text or "markdown" in clause.values("FEATURE")
    if shown and clause.find("HIGHLIGHT") and not clause.find("NUM"):
        yield Instruction("count", "highlights", low=1)
    if clause.find("[START SEPARATE EXAMPLE]"):
        return
    for match in clause.find_all("([UNIT FEATURE]) (?:TOPIC | OTHER IN)? (?=COLON? QUOTE | COLON)"):
        if clause.tokens[match.start()].value in ("sections", "headings"):
            names = listed(clause, match.end())
            yield from (Instruction("term", name, low=1) for name in names if name and len(names) > 1)
