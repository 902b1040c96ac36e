"""Reads the instructions about form: language, case, layout, marks, openings and endings."""

import re
from collections.abc import Iterator

from sdxs.checks.instructions.amounts import listed, negated
from sdxs.checks.instructions.lexicon import Phrase
from sdxs.checks.instructions.rules import Rule
from sdxs.checks.text import fold

_LAYOUTS = {"tables", "lists", "numbered", "bullets", "code"}
_WANTED = _LAYOUTS | {"emoji", "hashtags", "headings", "bold"}
_BAN = """NOT [USE ANSWERING WRITE GIVE MUST TO IN THE ALWAYS OURS FORM ALL FEATURE UNIT COMMA OR AND NOT PLAIN
    HIGHLIGHT]{0,12} | NOT USE? (?:OTHER{1,2} [COMMA OR]+){1,3} | NOT USE? FEATURE (?:[COMMA OR AND]+ .{1,2}){1,5}? [COMMA OR AND]+"""
_KEY = re.compile(r"[\"']([\w -]{1,40})[\"']\s*:")


def read_language(clause: Phrase) -> Iterator[Rule]:
    found = clause.find_all("TONGUE (?![OTHER WORK ARTEFACT UNIT ITEM TERM LETTER])")
    if clause.find("TRANSLATE") or (len(found) > 1 and not clause.find("NOT")):
        if clause.find("TONGUE"):
            yield Rule("language", lifts=True)
        return
    for match in found:
        at = match.start()
        if negated(clause, at) or clause.find("[UNIT TERM TITLE QUOTE FEW] [IN TO]? $", 0, at):
            if not clause.find("[SPEAK OURS] | NUM UNIT", 0, at) or negated(clause, at):
                continue
        if clause.follows(
            "[SPEAK OURS] [^TOPIC]* | ^[MUST ALWAYS ONLY ONCE COMMA]* [USE WRITE KEEP]? IT? ONLY? [IN TO]? ONLY?",
            at,
        ):
            yield Rule("language", clause.tokens[at].value, strict=True)
        elif clause.follows("[IN ONLY]", at):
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
        if fold(clause.text[clause.tokens[at].start : clause.tokens[at].end]) == "capital":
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
    elif clause.follows("[SPEAK OURS] [^TOPIC THESE]{0,6} | ^[MUST ALWAYS ONLY USE IN FORM COLON]*", at):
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
        if sentence.find("QUOTE COLON? STOP", keys.end()):  # each is followed by its description
            depth, names = 0, []
            for token in sentence.tokens[keys.end() :]:
                depth += {"(": 1, ")": -1}.get(token.value, 0) if token.tag == "STOP" else 0
                names += [token.value] * (token.tag == "QUOTE" and not depth)
            return tuple(names)
        if names := listed(sentence, keys.end()):
            return tuple(names)
    samples = [token for token in sentence.tokens if token.tag == "SAMPLE"][:1]
    return tuple(key for t in samples for key in _KEY.findall(sentence.text[t.start : t.end]))


def read_features(clause: Phrase) -> Iterator[Rule]:
    for match in clause.find_all("[FEATURE UNIT MANNER PLAIN]"):
        at, token = match.start(), clause.tokens[match.start()]
        name = token.value
        if token.tag == "MANNER":
            if not negated(clause, at):
                yield Rule("count", name, high=0, standing=True)
        elif token.tag == "PLAIN":
            if not negated(clause, at) and clause.follows("[IN ONLY USE SPEAK MUST] | ^", at):
                yield Rule("count", "markdown", high=0)
                yield Rule("format", lifts=True)
        elif (token.tag == "UNIT" and name != "bullets") or clause.follows("NUM OTHER?", at):
            continue
        elif clause.follows(_BAN, at) or clause.leads(
            "[FEATURE COMMA AND OR]* (?:BANNED | NOT MUST? USE? $)", at + 1
        ):
            if not clause.leads(
                "OTHER | [IN TO] [THE THESE]? [OTHER ARTEFACT TITLE] | THAT | TOPIC", at + 1
            ) or (
                name in ("commas", "emoji", "dashes", "exclamations", "markdown")
                and not clause.find("ARTEFACT")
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
            yield Rule("count", name, lifts=True)  # asked for in some way: no ban holds for this answer


def _wanted(clause: Phrase, at: int, name: str) -> bool:
    if (
        clause.find("[TOPIC ARTEFACT OR]", 0, at)
        or (clause.leads("[OTHER OR ARTEFACT]", at + 1)
        and name != "tables")
    ):
        return bool(
            clause.follows("IN", at)
            and clause.leads("FORM | $", at + 1)
            and name in _LAYOUTS - {"code"}
            and not clause.find("[OR ARTEFACT]")
        )
    if name == "code":
        return clause.follows("[OURS SPEAK WRAP] .{0,3} IN", at)
    if name == "lists":
        return clause.follows("[SPEAK OURS] .{0,4} | IN FORM?", at) and not clause.follows("OTHER IN", at)
    if name == "tables":
        return clause.follows(
            "[SPEAK OURS TELL WRITE] .{0,8} [IN TO] FORM? FEATURE? | [SPEAK WRITE GIVE USE] FEATURE?", at
        ) and not clause.leads("[QUOTE OTHER]", at + 1)
    return clause.follows("[IN USE SPEAK OURS TO] [FORM ONLY FEW FEATURE STYLE]{0,2} | ^ONLY?", at)


def read_edges(clause: Phrase) -> Iterator[Rule]:
    """How the answer, or a part of it, starts and ends."""
    if match := clause.find("PS"):
        if not negated(clause, match.start()):
            yield Rule("count", "postscripts", low=1, terms=(clause.tokens[match.start()].value,))
        return
    if clause.find("POSTSCRIPT"):
        return
    for match in clause.find_all("[START END]"):
        at = match.start()
        kind = "opening" if clause.tokens[at].tag == "START" else "ending"
        if clause.follows("[OTHER ITEM THAT TITLE ARTEFACT TERM] [MUST NOT]*", at) or clause.follows(
            "NUM UNIT", at
        ):
            continue
        link = "[OURS WORK IT ALL EACH THE THESE IN EXACT TERM UNIT ALWAYS COLON MUST USE ANSWERING NTH NUM]"
        target = clause.find(f"{link}{{0,9}} (?:OTHER (?=COLON? QUOTE) COLON?)? (.|$)", at + 1)
        assert target is not None
        place = target.start(1)
        token = clause.tokens[place] if place < len(clause.tokens) else None
        colon, term = clause.find("COLON", at, place), clause.find("TERM", at, place)
        if token and token.tag == "QUOTE":
            terms = listed(clause, place)
        elif token and token.tag == "FEATURE" and token.value in ("questions", "emoji"):
            terms = []
        elif term and colon:
            terms = [clause.text[clause.tokens[colon.start()].end :].strip()]
        elif term and term.end() == len(clause.tokens) - 1:
            terms = listed(clause, term.end())
        else:
            continue
        per, nth = "", 0
        if part := clause.find("EACH (UNIT) | (NTH) (UNIT) | (UNIT) (NUM)", 0, place):
            values = {clause.tokens[i].tag: clause.tokens[i].value for i in range(*part.span())}
            per, nth = values["UNIT"], int(values.get("NTH") or values.get("NUM") or 0)
            if per not in ("sentences", "paragraphs", "lines", "bullets"):
                continue
        subject = token.value if token and token.tag == "FEATURE" else ""
        if subject or any(terms):
            high = 0 if negated(clause, at) else None
            yield Rule(kind, subject, tuple(filter(None, terms)), high=high, per=per, nth=nth)  # type: ignore[arg-type]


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
    elif (match := sentence.find("YESNO")) and not negated(sentence, match.start()):
        token = sentence.tokens[match.start()]
        words = re.findall(r"\w+", sentence.text[token.start : token.end])
        if not sentence.leads("[ITEM OTHER]", match.end()):
            yield Rule("choice", terms=(words[0], words[-1]), strict=strict)


def read_markers(clause: Phrase) -> Iterator[Rule]:
    """Marks that an instruction shows or names: a title in angle brackets, highlights, named sections."""
    if negated(clause, len(clause.tokens)):
        return
    if clause.find("ANGLES") or any(value.startswith("<<") for value in clause.values("SAMPLE")):
        yield Rule("count", "titles", low=1)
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
