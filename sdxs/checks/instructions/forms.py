"""Reads the instructions about form: language, case, layout, marks, openings and endings."""

import re
from collections.abc import Iterator
from dataclasses import replace

from sdxs.checks.instructions.amounts import negated
from sdxs.checks.instructions.lexicon import Phrase
from sdxs.checks.instructions.rules import Kind, Rule
from sdxs.checks.instructions.terms import listed

_WANTED = {"tables", "lists", "numbered", "bullets", "code", "emoji", "hashtags", "headings", "bold"}
_ONLY_IN_TEXT = {"commas", "emoji", "dashes", "exclamations", "markdown", "bullets", "preamble", "apologies"}
_BAN = """NOT [USE ANSWERING WRITE GIVE MUST TO IN THE ALWAYS OURS FORM ALL FEATURE UNIT COMMA OR AND NOT
    PLAIN HIGHLIGHT]{0,12} | NOT USE? (?:OTHER{1,2} [COMMA OR]+){1,3}
    | NOT USE? FEATURE (?:[COMMA OR AND]+ .{1,2}){1,5}? [COMMA OR AND]+"""
_OF_THE_ANSWER = """[SPEAK OURS] [^TOPIC]*
    | ^[MUST ALWAYS ONLY ONCE COMMA]* [USE WRITE KEEP]? IT? ONLY? [IN TO]? ONLY?"""
_EDGE_LINK = """[OURS WORK IT ALL EACH THE THESE IN EXACT TERM UNIT ALWAYS COLON MUST USE SPEAK NTH NUM MENTION
    STARTING START THAT COMMA]{0,9} (?:OTHER{1,2} [EXACT]? (?=COLON? QUOTE) COLON?)?"""
_KEY = re.compile(r"[\"']([\w -]{1,40})[\"']\s*:")


def read_language(clause: Phrase) -> Iterator[Rule]:
    found = clause.find_all("TONGUE (?![OTHER WORK ARTEFACT UNIT ITEM TERM LETTER])")
    if clause.find("TRANSLATE") or (len(found) > 1 and not clause.find("NOT")):
        yield Rule("language", lifts=True)
        return
    if (same := clause.find("[SPEAK OURS USE] .{0,4} SAME")) and not negated(clause, same.end()):
        yield Rule("language", strict=True)
    for match in found:
        at = match.start()
        of_a_part = clause.follows("[UNIT TERM TITLE QUOTE FEW] [IN TO]?", at)
        if clause.follows("NOT [SPEAK WRITE USE] [IN TO]?", at):
            yield Rule("language", clause.tokens[at].value, high=0, strict=True)
        if negated(clause, at) or (of_a_part and not clause.find("[SPEAK OURS] | NUM UNIT", 0, at)):
            continue
        if clause.leads("MUST? TONGUE MUST? $", 0):  # "Chinese, please" may be about dinner
            yield Rule("language", lifts=True)
        elif clause.follows(_OF_THE_ANSWER, at):
            yield Rule("language", clause.tokens[at].value, strict=True)
        elif clause.follows("[IN ONLY USE]", at):
            sure = bool(clause.find("ONLY | [WORK IT] MUST | WRITE [^TOPIC]* $", 0, at + 2))
            yield Rule("language", clause.tokens[at].value, sure=sure)


def read_case(clause: Phrase) -> Iterator[Rule]:
    for match in clause.find_all("[UPPER LOWER CAPS]"):
        at, tag = match.start(), clause.tokens[match.start()].tag
        whole = clause.find("[ALL EACH NOT] THE? [UNIT LETTER TERM] | ALL [OURS]")
        if clause.find("[START FEW NTH TIMES HIGHLIGHT TITLE]") or clause.leads("UNIT", at + 1):
            continue
        if clause.follows("[UNIT TERM] [IN ALL COMMA THAT USE]{0,3}", at) and not whole:
            continue
        if clause.find("NUM UNIT"):
            continue
        if not negated(clause, at):
            if clause.follows("[IN ALL ONLY USE MUST SPEAK WRITE AND OURS] | ^", at) or clause.leads(
                "ONLY", at + 1
            ):
                yield Rule("case", "lower" if tag == "LOWER" else "upper")
        elif tag == "CAPS" or clause.follows("ALL", at):
            yield Rule("case", lifts=True)
        else:
            yield Rule("case", "upper" if tag == "LOWER" else "lower")


def read_format(clause: Phrase) -> Iterator[Rule]:
    if not (match := clause.find("FORMAT")):
        return
    at = match.start()
    name = clause.tokens[at].value
    if clause.follows("NOT [USE SPEAK IN MUST]{0,3}", at):
        yield Rule("format", name, lifts=True)
    elif clause.follows("[SPEAK OURS] [^TOPIC THESE]{0,7} | ^[MUST ALWAYS ONLY USE IN FORM COLON]*", at):
        if not clause.leads("[ARTEFACT]", at + 1):
            yield Rule("format", name, strict=True)
    elif clause.follows("[IN TO GIVE WRITE] [FORM ONLY NUM]{0,2}", at) and not clause.leads(
        "[OTHER ARTEFACT]", at + 1
    ):
        if clause.find("[WRITE GIVE TELL WRAP MUST]", 0, at) and (
            clause.find("FORM") or not clause.find("TOPIC")
        ):
            yield Rule("format", name, strict=bool(clause.find("[ONLY ALL]")))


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


def read_features(clause: Phrase) -> Iterator[Rule]:
    if clause.find("(?:[SPEAK] IN? ONLY | ONLY [SPEAK]) THE? ARTEFACT"):
        yield Rule("only", "code")
    for match in clause.find_all("[FEATURE UNIT MANNER PLAIN]"):
        at, token = match.start(), clause.tokens[match.start()]
        name = token.value
        if token.tag == "MANNER":
            if not negated(clause, at) and not clause.find("TOPIC | TO $", 0, at):
                yield Rule("count", name, high=0, standing=name in ("familiar", "formal", "second_question"))
        elif token.tag == "PLAIN":
            if not negated(clause, at) and clause.follows(
                "[IN ONLY USE SPEAK MUST WRITE] | WRITE TO | ^", at
            ):
                yield Rule("count", "markdown", high=0)
                yield Rule("format", lifts=True)
        elif (token.tag == "UNIT" and name != "bullets") or clause.follows("NUM OTHER?", at):
            continue
        elif clause.follows(_BAN, at) or clause.leads(
            "[FEATURE COMMA AND OR]* (?:BANNED | NOT MUST? USE? $)", at + 1
        ):
            narrowed = clause.leads("[OTHER THAT TOPIC] | [IN TO FOR] [THE THESE]? [OTHER TITLE]", at + 1)
            if name in _ONLY_IN_TEXT or not (
                narrowed or (clause.follows("[THE THESE]", at) and name != "first_person")
            ):
                yield Rule("count", name, high=0)
        elif clause.find("[ALLOW CANCEL]"):
            yield Rule("count", name, lifts=True)
        elif negated(clause, at):
            continue
        elif name in ("code", "digits") and (
            clause.follows("ONLY [IN THE]{0,2}", at) or clause.leads("ONLY", at + 1)
        ):
            if clause.find("[SPEAK GIVE OURS WRITE] | ^MUST? ONLY | ^FEATURE") and not clause.leads(
                "[OTHER THAT]", at + 1
            ):
                yield Rule("only", name)
        elif name == "quotes":
            if clause.find("[WRAP IN]") and clause.find("[OURS] | ALL [WORK OTHER]"):
                yield Rule("wrap", '"')
        elif name in _WANTED and _wanted(clause, at, name):
            yield Rule("count", name, low=1)
        elif name in _WANTED:
            yield Rule("count", name, low=1, lifts=True)


def _wanted(clause: Phrase, at: int, name: str) -> bool:
    if clause.find("[OR ARTEFACT]", 0, at) or clause.leads("[OR ARTEFACT QUOTE]", at + 1):
        return False
    if name == "code":
        return clause.follows("[OURS SPEAK WRAP] .{0,3} IN", at)
    if clause.find("TOPIC", 0, at):  # "write about tides in a table", but not "how to sort a table"
        return clause.follows("IN", at) and clause.leads("FORM | $", at + 1) and not clause.find("TOPIC TO")
    if name == "lists":
        return (
            not clause.find("[SEPARATE FORMAT]")
            and clause.follows("[SPEAK OURS] .{0,4} | IN FORM?", at)
            and not clause.follows("OTHER IN", at)
        )
    if name == "tables":
        if clause.leads("[FOR OTHER]", at + 1) and clause.find("IN OTHER", at):
            return False  # a table in some database
        return clause.follows(
            "[SPEAK OURS TELL WRITE GIVE USE] (?:.{0,12} [IN TO])? [FORM FEATURE OURS ONLY]{0,2}", at
        )
    return not clause.leads("OTHER", at + 1) and clause.follows(
        "[IN USE SPEAK OURS TO FORM] [COLON FORM ONLY FEW FEATURE STYLE]{0,2} | ^ONLY?", at
    )


def read_edges(clause: Phrase) -> Iterator[Rule]:
    """How the answer, or a part of it, starts and ends."""
    if (mark := clause.find("PS")) and not negated(clause, mark.start()):
        yield Rule("count", "postscripts", low=1, terms=(clause.tokens[mark.start()].value,))
    match = clause.find(f"([START END]) {_EDGE_LINK}")
    if not match or clause.find("[PS POSTSCRIPT]"):
        return
    at, place = match.span()
    if clause.follows("[OTHER ITEM THAT TITLE ARTEFACT TERM] [MUST NOT]* | NUM UNIT", at):
        return
    kind: Kind = "opening" if clause.tokens[at].tag == "START" else "ending"
    rule = Rule(kind, high=0 if negated(clause, at) else None)
    if clause.leads("FEATURE", place) and clause.tokens[place].value in ("questions", "emoji"):
        rule = replace(rule, subject=clause.tokens[place].value)
    elif terms := tuple(filter(None, _edge_terms(clause, at, place))):
        rule = replace(rule, terms=terms)
    else:
        return
    if part := clause.find("EACH UNIT | NTH UNIT | UNIT NUM", 0, place):
        values = {token.tag: token.value for token in clause.tokens[slice(*part.span())]}
        if values["UNIT"] in ("sentences", "paragraphs", "lines", "bullets", "points"):
            yield replace(rule, per=values["UNIT"], nth=int(values.get("NTH") or values.get("NUM") or 0))
    elif rule.terms and (
        rule.terms[0].endswith(":")
        or "<" in rule.terms[0]
        or clause.find("[STARTING START] | QUOTE UNIT", at + 1)
    ):
        if kind == "opening" or rule.bans:
            yield replace(rule, terms=(re.split(r"[<…]", rule.terms[0])[0] or rule.terms[0],))
        else:  # a label, with text of the model's own after it
            yield Rule("term", re.split(r"[<\[{…]", rule.terms[0])[0].strip(": ") or rule.terms[0], low=1)
    else:
        yield replace(
            rule,
            sure=bool(
                clause.find("[OURS WORK TERM SPEAK IT ALWAYS]") or clause.leads("[QUOTE FEATURE] $", place)
            ),
        )


def _edge_terms(clause: Phrase, at: int, place: int) -> list[str]:
    if clause.leads("QUOTE", place):
        return listed(clause, place)
    if clause.leads("SAMPLE $", place) and clause.wording(place).isupper():
        return [clause.wording(place)]
    if clause.leads("OTHER{1,2} COLON $", place):
        return [clause.text[clause.tokens[place].start : clause.tokens[-1].end]]
    if colon := clause.find("TERM COLON", at, place):
        return [clause.text[clause.tokens[colon.end() - 1].end :].strip()]
    term = clause.find("TERM (?=.$)", at)
    return listed(clause, term.end()) if term else []


def read_choice(sentence: Phrase) -> Iterator[Rule]:
    if not sentence.find("[SPEAK OURS CHOOSE] | ^ONLY? YESNO | ONLY USE | USE ONLY") or sentence.find(
        "[START END]"
    ):
        return
    strict = bool(sentence.find("ONLY | NUM UNIT"))
    if match := sentence.find(
        "[SPEAK OURS CHOOSE ONLY] [^NOT TOPIC]{0,9}? (QUOTE (?:[COMMA OR]{1,2} QUOTE)+)"
    ):
        if (
            sentence.find("OR | CHOOSE")
            and sentence.find("[SPEAK OURS USE]")
            and not sentence.find("[KEYS TERM FORMAT]")
        ):
            yield Rule("choice", terms=tuple(listed(sentence, match.start(1))), strict=strict)
    elif (match := sentence.find("[SPEAK OURS] .{0,4} CHOOSE [THE THESE OTHER]{0,3} (?=COLON)")) and len(
        terms := listed(sentence, match.end())
    ) > 1:
        yield Rule("choice", terms=tuple(terms), strict=strict or bool(sentence.find("EXACT")))
    elif (match := sentence.find("YESNO")) and not negated(sentence, match.start()):
        words = re.findall(r"\w+", sentence.wording(match.start()))
        if not sentence.leads("[ITEM OTHER]", match.end()):
            yield Rule("choice", terms=(words[0], words[-1]), strict=strict)


def read_markers(clause: Phrase) -> Iterator[Rule]:
    """Marks that an instruction shows or names: a title in angle brackets, highlights, named sections."""
    if negated(clause, len(clause.tokens)):
        return
    if clause.find("ANGLES") or any(value.startswith("<<") for value in clause.values("SAMPLE")):
        yield Rule("count", "titles", low=1)
    if clause.find("[WRAP USE] .{0,3} [OURS] .{0,3} IN OTHER? SAMPLE"):
        tags = [value for value in clause.values("SAMPLE") if re.match(r"</?\w|\\", value)]
        yield from (Rule("term", tag, low=1) for tag in tags)
    if (
        clause.find("HIGHLIGHT")
        and not clause.find("NUM")
        and ("*" in clause.text or "markdown" in clause.values("FEATURE"))
    ):
        yield Rule("count", "highlights", low=1)
    for match in clause.find_all("[UNIT FEATURE] (?=TOPIC? COLON? QUOTE | COLON)"):
        if clause.tokens[match.start()].value in ("sections", "headings") and not clause.find(
            "[START SEPARATE EXAMPLE]"
        ):
            names = listed(clause, match.end() + clause.leads("TOPIC", match.end()))
            if len(names) > 1:
                yield from (Rule("term", name, low=1) for name in names)
