"""Compiles a message into rules, and settles what each is about and how long it holds."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from sdxs.checks.instructions import amounts, forms
from sdxs.checks.instructions.directives import Sentence, read_sentences
from sdxs.checks.instructions.lexicon import Phrase
from sdxs.checks.instructions.rules import LENGTHS, Rule

_READERS = (
    ("NUM", amounts.read_counts),
    ("[TERM LETTER QUOTE COLON]", amounts.read_terms),
    ("TONGUE", forms.read_language),
    ("[UPPER LOWER CAPS]", forms.read_case),
    ("FORMAT", forms.read_format),
    ("[FEATURE UNIT MANNER PLAIN]", forms.read_features),
    ("[START END PS]", forms.read_edges),
    ("[ANGLES SAMPLE HIGHLIGHT UNIT FEATURE]", forms.read_markers),
)
_LASTING = "[ALWAYS REPLIES ANSWERING] | EACH REPLY"
_FOREIGN_SUBJECT = "^[THE THESE ALL EACH IN MUST THAT]* [OTHER TITLE KEYS ITEM]{1,3} NOT? MUST | KEEP [THE THESE ALL EACH]* [OTHER TITLE]"
_MOST_RULES = 200


@dataclass(frozen=True, slots=True)
class Compiled:
    rules: tuple[Rule, ...] = ()
    has_task: bool = True  # False for a message that only sets rules, which the answer just acknowledges


def compile_message(text: str, *, typed: bool = True) -> Compiled:
    """The rules in what a person typed or, if not `typed`, in a system message."""
    sentences = read_sentences(text, typed=typed)
    orders = [sentence for sentence in sentences if sentence.orders]
    if not orders:
        return Compiled()
    asks_work = any(s.phrase.find("[WRITE GIVE] [^IN OURS]{0,5} [WORK ARTEFACT]") for s in orders)
    asks_artefact = any(s.phrase.find("[WRITE EDIT] [^IN TOPIC WORK OURS]{0,4} ARTEFACT") for s in orders)
    rules: list[Rule] = []
    lasting, has_task = not typed, False
    for sentence in sentences:
        phrase = sentence.phrase
        heads_list = bool(
            phrase.find("[ALWAYS RULE REPLIES] .{0,4} COLON $") and phrase.find("[ALWAYS REPLIES] | ^.? RULE")
        )
        lasting |= heads_list
        found = list(_read(sentence, typed)) if sentence.orders and not heads_list else []
        has_task |= not (found or heads_list) and (len(phrase.tokens) > 2 or "?" in phrase.text)
        has_task |= bool(found and phrase.find("[TELL WRITE GIVE TOPIC]") and not phrase.find(_LASTING))
        addressed = bool(phrase.find("[OURS SPEAK]"))
        once = typed and bool(phrase.find("ONCE"))
        if found and phrase.find("^[MUST AND]* IN? [OTHER THE]{0,2} ALWAYS") and not once:
            lasting = True  # "from now on" covers the rules that follow it
        for rule in found:
            standing = rule.standing or lasting or bool(phrase.find(_LASTING))
            if rule.lifts:
                standing = bool(phrase.find("[ALLOW CANCEL NORMAL NOT]")) and not phrase.find("TRANSLATE")
            elif (
                rule.bans
                and rule.kind != "letter"
                and not asks_work
                and not phrase.find("[REPLY WORK TELL WRITE GIVE]")
            ):
                standing = standing or rule.kind == "term" or rule.subject in _HABITS
            elif rule.kind == "language" and rule.strict and not asks_work and phrase.find("WRITE TO | KEEP"):
                standing = True
            if typed and asks_artefact and not addressed and phrase.find("^ [AND MUST]* IT"):
                continue
            sure = (
                rule.sure
                and sentence.sure
                and (addressed or not (typed and asks_artefact) or rule.kind == "only")
            )
            standing = standing and not once and sentence.sure
            rules.append(
                replace(rule, standing=standing, addressed=addressed, sure=sure, quote=sentence.text)
            )
    rules = _join(rules, sentences, text, lasting=not typed)
    return Compiled(tuple(dict.fromkeys(rules))[:_MOST_RULES], has_task)


_HABITS = {"emoji", "dashes", "markdown", "exclamations", "apologies", "bold", "bullets", "hashtags"}


def _read(sentence: Sentence, typed: bool) -> Iterator[Rule]:
    phrase = sentence.phrase
    rules = [*forms.read_choice(phrase)]
    elsewhere = False
    for clause in sentence.clauses():
        if clause.find("[OURS SPEAK TELL]"):
            elsewhere = False
        elsewhere = elsewhere or _about_something_else(clause, typed)
        if elsewhere:
            continue
        found = [rule for cue, reader in _READERS if clause.find(cue) for rule in reader(clause)]
        rules += _lifted(clause, found) if clause.find("[ALLOW CANCEL NORMAL FREELY]") else found
    asked = [rule for rule in rules if not rule.lifts]
    if asked and phrase.find("IF"):
        rules = [Rule("unchecked"), *(replace(rule, lifts=True) for rule in asked if typed)][:1]
    elif not asked and not elsewhere and not any(phrase.find("[ALLOW CANCEL NORMAL]") for _ in rules):
        binding = phrase.find("[MUST NOT ALWAYS KEEP BEHAVE SPEAK USE BANNED]")
        if (
            (phrase.find("STYLE")
            and (binding or phrase.find("IN")))
            or (binding
            and (not typed or phrase.find("[ALWAYS OURS]")))
        ):
            rules.append(Rule("unchecked"))
    yield from rules


def _about_something_else(clause: Phrase, typed: bool) -> bool:
    """Whether a clause is about a file, a function or a title, and not about the answer."""
    if clause.find("[OURS]") and not clause.find("ARTEFACT [^IN]{0,2} [OURS] | ARTEFACT THAT"):
        return False
    if clause.find("ANGLES | ^[MUST ALWAYS ONCE ONLY COMMA]* [ANSWER TELL]"):
        return False
    if clause.find(f"ARTEFACT | {_FOREIGN_SUBJECT}"):
        return not clause.find("^[MUST ALWAYS]* ANSWERING [IN ONLY TONGUE]")
    if clause.find("[WRITE GIVE USE IN] [THE OTHER STYLE]{0,2} TITLE [^AND]{0,6} NUM"):
        return True
    return not typed and bool(clause.find("[WRITE GIVE] [THE ALL]? [OTHER WORK]"))


def _lifted(clause: Phrase, found: list[Rule]) -> list[Rule]:
    """What a permission or a cancellation withdraws."""
    lifted = [replace(rule, lifts=True) for rule in found]
    names = set(clause.values("UNIT"))
    if clause.find("FREELY | [CANCEL ALLOW] .* (?:AMOUNT | KEEP | STYLE)") or (
        names & LENGTHS and not clause.find("QUOTE") and clause.find("[RULE KEEP]")
    ):
        lifted.append(Rule("count", "words", lifts=True))
    lifted += [Rule("term", term, lifts=True) for term in clause.values("QUOTE")]
    for cue, kind in (
        ("FORMAT", "format"),
        ("TONGUE", "language"),
        ("[UPPER LOWER CAPS]", "case"),
        ("START", "opening"),
        ("END", "ending"),
        ("YESNO", "choice"),
    ):
        if clause.find(cue):
            lifted.append(Rule(kind, lifts=True))  # type: ignore[arg-type]
    if not lifted and clause.find(
        "CANCEL .{0,5} RULE | RULE .{0,3} CANCEL | [SPEAK WRITE] .? NORMAL | ^NORMAL"
    ):
        lifted.append(Rule("all", lifts=True))
    return lifted


def _join(rules: list[Rule], sentences: list[Sentence], text: str, *, lasting: bool) -> list[Rule]:
    """Instructions that are spread over sentences: a format and its fields, parts and their divider."""
    for at, rule in enumerate(rules):
        if rule.kind == "format" and not rule.lifts:
            near = [s for s in sentences if s.text is rule.quote or s.phrase.find("[KEYS SAMPLE]")]
            first = next(n for n, s in enumerate(near) if s.text is rule.quote)
            fields = next(filter(None, (forms.read_fields(s.phrase) for s in near[first : first + 2])), ())
            rules[at] = replace(rule, terms=fields)
        elif rule.subject == "tables" and rule.low:
            own = next(s for s in sentences if s.text is rule.quote)
            rules[at] = replace(rule, terms=forms.read_fields(own.phrase))
    if lasting:
        return rules
    dividers = [value for s in sentences for value in s.phrase.values("DIVIDER")]
    asks = next((s for s in sentences if s.orders and s.phrase.find("SEPARATE | . DIVIDER")), None)
    if dividers and asks:
        divider = (asks.phrase.values("DIVIDER") or dividers)[0]
        parts = [
            r
            for r in rules
            if r.kind == "count"
            and not r.per
            and r.subject in ("paragraphs", "sections", "versions", "items")
        ]
        rules = [rule for rule in rules if rule not in parts[:1]]
        base = parts[0] if parts else Rule("count", low=2, quote=asks.text)
        rules.append(replace(base, subject="parts", terms=(divider,)))
    if echo := next(
        (s for s in sentences if s.orders and s.phrase.find("(?<!NOT) REPEAT .{0,5} REQUEST")), None
    ):
        first = next(s for s in sentences if s.phrase.find("REPEAT"))
        request = text[: first.start].strip() or re.split(r"\n\s*\n", text[echo.start :], maxsplit=1)[-1]
        rules = [rule for rule in rules if rule.kind != "unchecked"]
        rules.append(Rule("echo", terms=(request.strip(),), quote=echo.text))
    return rules
