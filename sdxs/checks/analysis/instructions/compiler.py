"""Compiles a message into rules, and settles what each is about and how long it holds."""

from dataclasses import dataclass, replace

from sdxs.checks.analysis.instructions import amounts, edges, forms, joins, layout, terms
from sdxs.checks.analysis.instructions.directives import Sentence, read_sentences
from sdxs.checks.analysis.instructions.instruction import LAYOUTS, LENGTHS, Instruction, Kind
from sdxs.checks.analysis.instructions.scope import DOCUMENT, governs_replies
from sdxs.checks.analysis.instructions.tokens import Phrase
from sdxs.checks.analysis.text import Passage
from sdxs.checks.languages import ENGLISH, detect, lexicon_for

_READERS = (
    ("NUM", amounts.read_counts),
    ("[TERM LETTER QUOTE COLON]", terms.read_terms),
    ("MENTION", terms.read_names),
    ("[LANGUAGE SAME]", forms.read_language),
    ("[UPPER LOWER CAPS]", forms.read_case),
    ("FORMAT", forms.read_format),
    ("[FEATURE UNIT MANNER PLAIN ONLY]", layout.read_features),
    ("[START END PS POSTSCRIPT]", edges.read_edges),
    ("[ANGLES SAMPLE HIGHLIGHT UNIT FEATURE]", layout.read_markers),
)
_ASKS_WORDING = "^[TOPIC IN] .* [IN TO] LANGUAGE $"
_TO_THE_SPEAKER = """ANGLES
    | ^[MUST ALWAYS ONCE ONLY COMMA]* (?:[ANSWER TELL] | ANSWERING [IN ONLY LANGUAGE ALWAYS NOT])"""
_LIFTS_ALL = "CANCEL .{0,5} RULE | RULE .{0,3} CANCEL | [SPEAK WRITE] .? NORMAL | ^NORMAL"
_LASTING = "[REPLIES ANSWERING] | ^[^TOPIC WORK]* ALWAYS | ALWAYS [VERB NOT]"
_FOREIGN_SUBJECT = """^[THE THESE WHOSE ALL EACH IN MUST THAT]* [OTHER TITLE KEYS ITEM]{1,3} NOT? [MUST ALLOW]
    | KEEP [THE THESE ALL EACH]* [OTHER TITLE] | ^[WHOSE THESE THE] OTHER{1,2} NOT"""
_TASK = """[TELL GIVE TOPIC TRANSLATE EDIT ONCE] | WRITE (?![PLAIN IN ONLY TO OURS]) | COLON .* OTHER
    | WORK | OTHER .* OTHER"""
_ONE_PIECE = "TELL OTHER | [TELL WRITE GIVE] .{0,3} [WORK TOPIC THESE ITEM]"
_HEADS_LIST = """(?:[ALWAYS REPLIES] .{0,4} | ^.{0,2} RULE | TOPIC .{0,3} [SPEAK]) COLON $
    | ^.{0,2} RULE [FOR IN THE THESE]* ALWAYS $"""
_BINDS = "[MUST NOT ALWAYS KEEP BEHAVE SPEAK USE BANNED MENTION START END]"
_OF_MANNER = f"""(?:{_BINDS} | IN | ^) [^TOPIC]{{0,4}} STYLE
    | [OURS ALWAYS] .* {_BINDS} | {_BINDS} .* [OURS ALWAYS]
    | ^MENTION | ^MUST? [SPEAK] [IN ONLY] | [EACH NOT] [^COMMA]{{0,3}} UNIT | UNIT NOT? MUST"""
_PERMITS = "^[^NOT ONLY]* [ALLOW CANCEL NORMAL FREELY] (?!ONLY | . ONLY)"
_HABITS = {"emoji", "dashes", "markdown", "exclamations", "apologies", "bold"} | LAYOUTS
_LIFTED: dict[str, Kind] = {
    "FORMAT": "format",
    "LANGUAGE": "language",
    "[UPPER LOWER CAPS]": "case",
    "[START STARTING]": "opening",
    "END": "ending",
    "YESNO": "choice",
}
_MOST_RULES = 200


@dataclass(frozen=True, slots=True)
class Compiled:
    rules: tuple[Instruction, ...] = ()
    has_task: bool = True  # False for a message that only sets rules, which the answer just acknowledges


def read_prompt(text: str) -> Passage:
    return Passage(text, lexicon=lexicon_for(detect(text, ENGLISH)))


def compile_message(message: str | Passage, *, typed: bool = True) -> Compiled:
    """The instructions in what a person typed or, if not `typed`, in a system message."""
    message = read_prompt(message) if isinstance(message, str) else message
    sentences, text = read_sentences(message, typed=typed), message.text
    orders = [sentence for sentence in sentences if sentence.orders]
    asks_wording = any(typed and not s.orders and s.phrase.find(_ASKS_WORDING) for s in sentences)
    rules = [Instruction("language", lifts=True)] if asks_wording else []
    if not orders:
        return Compiled(tuple(rules))
    artefact = typed and any(
        s.phrase.find("[WRITE EDIT] [^IN TOPIC WORK OURS]{0,4} ARTEFACT") for s in orders
    )
    lasting = series = has_task = work = False  # what the sentences so far have said
    for sentence in sentences:
        work |= sentence.orders and bool(sentence.phrase.find("[WRITE GIVE] [^IN OURS]{0,5} [WORK ARTEFACT]"))
        phrase = sentence.phrase
        heads_list = bool(phrase.find(_HEADS_LIST))
        found = _read(sentence, typed) if sentence.orders and not heads_list else []
        if not (heads_list or (found and phrase.find(_LASTING))):
            has_task |= bool(phrase.find(_TASK)) or (
                not found and (len(phrase.tokens) > 2 or "?" in phrase.text)
            )
        lasting |= heads_list or bool(found and phrase.find("^[MUST IN FOR THE WHOSE]* ALWAYS [COMMA COLON]"))
        series |= bool(phrase.find("SERIES"))
        addressed = bool(phrase.find("[OURS SPEAK]"))
        if not found or (artefact and not addressed and phrase.find("^[AND MUST]* IT")):
            continue
        if not governs_replies(sentence, text):
            found = [Instruction("unchecked")]
        elif len(text) >= DOCUMENT and not (addressed or phrase.find("ALWAYS")):  # it may be for one step
            found = [
                Instruction("unchecked") if rule.kind == "count" and rule.low else rule for rule in found
            ]
        once = typed and phrase.find("ONCE") and not phrase.find("ALWAYS")
        covered = not typed or (series and addressed) or (lasting and not phrase.find(_ONE_PIECE))
        doubtful = (artefact and not addressed) or (typed and _of_a_service(phrase, sentences))
        for rule in found:
            standing = sentence.sure and not once and _stands(rule, phrase, lasting=covered, work=work)
            sure = rule.sure and sentence.sure and (not doubtful or rule.kind == "only" or rule.addressed)
            rules.append(
                replace(rule, standing=standing, addressed=addressed, sure=sure, quote=sentence.text)
            )
    rules = joins.with_fields(rules[:_MOST_RULES], sentences)
    return Compiled(
        tuple(dict.fromkeys(joins.join_request(rules, sentences, text) if typed else rules)), has_task
    )


def _of_a_service(phrase: Phrase, sentences: list[Sentence]) -> bool:
    """Whether "the response" may be a server's."""
    technical = phrase.find("SELF") or any(s.phrase.find("ARTEFACT") for s in sentences)
    return bool(technical and phrase.find("THE REPLY"))


def _stands(rule: Instruction, phrase: Phrase, *, lasting: bool, work: bool) -> bool:
    """Whether a rule holds from now on. A bare ban on a habit does, unless it comes with a piece to write."""
    if rule.lifts:
        return bool(phrase.find(_PERMITS) or (phrase.find("NOT") and rule.kind == "format")) and not rule.low
    if rule.standing or lasting or phrase.find(_LASTING):
        return True
    if work or "lasting" in phrase.values("NOT"):
        return not work
    if rule.kind == "language":
        return rule.strict and bool(
            rule.bans or phrase.find("WRITE [TO IN] | KEEP | [SPEAK] .* ONLY | ONLY [SPEAK]")
        )
    of_this_answer = phrase.find("[REPLY WORK GIVE ANSWER] | (?<!NOT) TELL | WRITE (?!PLAIN)")
    return rule.bans and (rule.kind == "term" or rule.subject in _HABITS) and not of_this_answer


def _read(sentence: Sentence, typed: bool) -> list[Instruction]:
    phrase = sentence.phrase
    rules = list(edges.read_choice(phrase)) if phrase.find("[QUOTE YESNO CHOOSE OR]") else []
    elsewhere = relative = False
    for clause in sentence.clauses():
        own = clause.find("[OURS SPEAK TELL PLAIN] | ^WRITE IN")
        elsewhere = (elsewhere and not own) or _about_something_else(clause, typed)
        found = [
            rule for cue, reader in _READERS if not elsewhere and clause.find(cue) for rule in reader(clause)
        ]
        if relative and not own:  # "words that rhyme and start with…"
            found = [rule for rule in found if rule.kind not in ("opening", "ending")]
        relative = bool(clause.find("[OTHER UNIT ITEM] COMMA? THAT"))
        rules += _lifted(clause, found) if clause.find(_PERMITS) else found
    if typed and phrase.find("ONCE .* DETAIL | DETAIL .* ONCE"):
        rules.append(Instruction("count", "words", lifts=True))
    if any(not rule.lifts for rule in rules):
        if phrase.find("IF"):
            return [Instruction("unchecked")]
        narrowed = not typed and phrase.find("FOR THE? [OTHER ITEM ARTEFACT FEATURE]")
        partial = [r for r in rules if (narrowed and not r.bans) or (not typed and r.per == "lines")]
        return [Instruction("unchecked") if rule in partial else rule for rule in rules]
    if not phrase.find(_PERMITS) and (phrase.find(_OF_MANNER) or (not typed and phrase.find(_BINDS))):
        rules.append(Instruction("unchecked"))
    return rules


def _about_something_else(clause: Phrase, typed: bool) -> bool:
    """Whether a clause is about a file, a function or a title, and not about the answer."""
    if clause.find("[OURS]") and not clause.find("ARTEFACT [^IN]{0,2} [OURS] | ARTEFACT THAT"):
        return False
    if clause.find(_TO_THE_SPEAKER):
        return False
    if clause.find(f"^[^TERM KEYS WORK TOPIC]* ARTEFACT | {_FOREIGN_SUBJECT}"):
        return True
    if clause.find("[WRITE GIVE USE IN] [THE OTHER STYLE]{0,2} TITLE [^AND]{0,6} NUM"):
        return True
    if clause.find("^[FEATURE OTHER TITLE] [^COMMA]{0,3} ANSWERING"):  # the object comes first
        return not clause.find("MANNER")
    return not (typed or clause.find("MANNER")) and bool(clause.find("[WRITE GIVE] [THE ALL]? [OTHER WORK]"))


def _lifted(clause: Phrase, found: list[Instruction]) -> list[Instruction]:
    """What a permission or a cancellation withdraws."""
    lifted = [replace(rule, lifts=True, low=0) for rule in found]
    of_length = LENGTHS.intersection(clause.values("UNIT")) and clause.find("^(?!.*QUOTE) .* [RULE KEEP]")
    if of_length or clause.find("FREELY | [CANCEL ALLOW] .* [AMOUNT KEEP STYLE DETAIL] | AMOUNT CANCEL"):
        lifted.append(Instruction("count", "words", lifts=True))
    lifted += [Instruction("term", term, lifts=True) for term in clause.values("QUOTE")]
    lifted += [Instruction(kind, lifts=True) for cue, kind in _LIFTED.items() if clause.find(cue)]
    return lifted or [Instruction("all", lifts=True)] * bool(clause.find(_LIFTS_ALL))
