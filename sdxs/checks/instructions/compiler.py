"""Compiles a message into rules, and settles what each is about and how long it holds."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from sdxs.checks.instructions import amounts, edges, forms, joins, layout, terms
from sdxs.checks.instructions.directives import Sentence, read_sentence, read_sentences
from sdxs.checks.instructions.lexicon import Phrase, Token, pattern
from sdxs.checks.instructions.rules import LAYOUTS, LENGTHS, OF_CODE, Kind, Rule
from sdxs.checks.text import fold

_READERS = (
    ("NUM", amounts.read_counts),
    ("[TERM LETTER QUOTE COLON]", terms.read_terms),
    ("MENTION", terms.read_names),
    ("[TONGUE SAME]", forms.read_language),
    ("[UPPER LOWER CAPS]", forms.read_case),
    ("FORMAT", forms.read_format),
    ("[FEATURE UNIT MANNER PLAIN ONLY]", layout.read_features),
    ("[START END PS POSTSCRIPT]", edges.read_edges),
    ("[ANGLES SAMPLE HIGHLIGHT UNIT FEATURE]", layout.read_markers),
)
_LASTING = "[REPLIES ANSWERING] | ^[^TOPIC WORK]* ALWAYS | ALWAYS [VERB NOT]"
_FOREIGN_SUBJECT = """^[THE THESE WHOSE ALL EACH IN MUST THAT]* [OTHER TITLE KEYS ITEM]{1,3} NOT? [MUST ALLOW]
    | KEEP [THE THESE ALL EACH]* [OTHER TITLE] | ^[WHOSE THESE THE] OTHER{1,2} NOT"""
_TASK = """[TELL GIVE TOPIC TRANSLATE EDIT ONCE] | WRITE (?![PLAIN IN ONLY TO OURS]) | COLON .* OTHER
    | WORK | OTHER .* OTHER"""
_ONE_PIECE = "TELL OTHER | [TELL WRITE GIVE] .{0,3} [WORK TOPIC THESE ITEM]"
_HEADS_LIST = """(?:[ALWAYS REPLIES] .{0,4} | ^.{0,2} RULE | TOPIC .{0,3} [SPEAK]) COLON $
    | ^.{0,2} RULE [FOR IN THE THESE]* ALWAYS $"""
_FIRST_OF_MANY = "^NTH [NUM WORK TITLE OTHER]? [COLON TOPIC] | ^PASTE THE NTH"
_EACH_PIECE = "^[IN FOR KEEP MUST]? ([EACH ALL] [NUM WORK TITLE OTHER FEATURE])"
_BINDS = "[MUST NOT ALWAYS KEEP BEHAVE SPEAK USE BANNED MENTION START END]"
_OF_MANNER = f"""(?:{_BINDS} | IN | ^) [^TOPIC]{{0,4}} STYLE
    | [OURS ALWAYS] .* {_BINDS} | {_BINDS} .* [OURS ALWAYS]
    | ^MENTION | ^MUST? [SPEAK] [IN ONLY] | [EACH NOT] [^COMMA]{{0,3}} UNIT | UNIT NOT? MUST"""
_PERMITS = "^[^NOT ONLY]* [ALLOW CANCEL NORMAL FREELY] (?!ONLY | . ONLY)"
_HABITS = {
    "emoji",
    "dashes",
    "markdown",
    "exclamations",
    "apologies",
    "bold",
    "comments",
    "disclaimers",
} | LAYOUTS
_MARKS = {"commas", "semicolons", "hashtags", "asterisks", "contractions", "headings"}
_LIFTED: dict[str, Kind] = {
    "FORMAT": "format",
    "TONGUE": "language",
    "[UPPER LOWER CAPS]": "case",
    "[START STARTING]": "opening",
    "END": "ending",
    "YESNO": "choice",
}
_MOST_RULES = 200


@dataclass(frozen=True, slots=True)
class Compiled:
    rules: tuple[Rule, ...] = ()
    has_task: bool = True  # False for a message that only sets rules, which the answer just acknowledges
    commits: tuple[Rule, ...] = ()  # for commit messages, not for answers


def compile_message(text: str, *, typed: bool = True) -> Compiled:
    """The rules in what a person typed or, if not `typed`, in a system message."""
    sentences = read_sentences(text, typed=typed)
    orders = [sentence for sentence in sentences if sentence.orders]
    asks_wording = typed and any(
        not s.orders and s.phrase.find("^[TOPIC IN] .* [IN TO] TONGUE $") for s in sentences
    )
    rules = [Rule("language", lifts=True)] if asks_wording else []
    commits = tuple(_commit_rules(sentences))
    if not orders:
        return Compiled(tuple(rules), commits=commits)
    works = [s for s in orders if s.phrase.find("[WRITE GIVE] [^IN OURS]{0,5} [WORK ARTEFACT]")]
    artefact = typed and any(
        s.phrase.find("[WRITE EDIT] [^IN TOPIC WORK OURS]{0,4} ARTEFACT") for s in orders
    )
    lasting = series = has_task = False  # what the sentences so far have said
    first_of_many = any(s.phrase.find(_FIRST_OF_MANY) for s in sentences[1:])
    for n, sentence in enumerate(sentences):
        if first_of_many and (each := sentence.phrase.find(_EACH_PIECE)):
            sentence = _of_answers(sentence, *each.span(1))
        phrase = sentence.phrase
        heads_list = bool(phrase.find(_HEADS_LIST))
        previous = sentences[max(n - 1, 0)].phrase
        found = _read(sentence, previous, typed) if sentence.orders and not heads_list else []
        if not (heads_list or (found and phrase.find(_LASTING))):
            has_task |= bool(phrase.find(_TASK)) or (
                not found and (len(phrase.tokens) > 2 or "?" in phrase.text)
            )
        once = typed and bool(phrase.find("ONCE") and not phrase.find("ALWAYS"))
        lasting |= heads_list or bool(found and phrase.find("^[MUST IN FOR THE WHOSE]* ALWAYS [COMMA COLON]"))
        series |= bool(phrase.find("SERIES"))
        addressed = bool(phrase.find("[OURS SPEAK]"))
        covered = not typed or (series and addressed) or (lasting and not phrase.find(_ONE_PIECE))
        if not found or (artefact and not addressed and phrase.find("^[AND MUST]* IT")):
            continue
        doubtful = (artefact and not addressed) or (typed and _of_a_service(phrase, sentences))
        work = any(
            other in works for other in sentences[: n + 1]
        )  # a ban that comes first is not the piece's
        for rule in found:
            standing = sentence.sure and not once and _stands(rule, phrase, lasting=covered, work=work)
            sure = (
                rule.sure
                and sentence.sure
                and (not doubtful or rule.kind == "only" or rule.of_code or rule.addressed)
            )
            rules.append(
                replace(rule, standing=standing, addressed=addressed, sure=sure, quote=sentence.text)
            )
    rules = joins.with_fields(rules[:_MOST_RULES], sentences)
    rules = joins.join_request(rules, sentences, text) if typed else rules
    return Compiled(tuple(dict.fromkeys(rules)), has_task, commits)


def _of_answers(sentence: Sentence, start: int, end: int) -> Sentence:
    """The sentence as if these tokens said "your answers"."""
    tokens = sentence.phrase.tokens
    answers = Token("REPLIES", "", tokens[start].start, tokens[end - 1].end)
    phrase = Phrase(sentence.text, [*tokens[:start], answers, *tokens[end:]])
    return replace(sentence, phrase=phrase, orders=sentence.orders or read_sentence(phrase, 0).orders)


def _commit_rules(sentences: list[Sentence]) -> Iterator[Rule]:
    """A rule for commit messages is read as one for answers."""
    for sentence in sentences[:_MOST_RULES]:
        phrase = sentence.phrase
        match = phrase.find("(?:[EACH ALL] | (THE | THESE))? ARTEFACT") if sentence.sure else None
        named = fold(" ".join(map(phrase.wording, range(*match.span())))) if match else ""
        if match and pattern("commit").search(named):
            read = _of_answers(sentence, *match.span())
            for rule in _read(read, read.phrase, typed=True) if read.orders else ():
                if rule.bans or rule.kind in ("opening", "language") or rule.subject == "characters":
                    yield replace(rule, standing=not match[1], quote=sentence.text)


def _of_a_service(phrase: Phrase, sentences: list[Sentence]) -> bool:
    """Whether "the response" may be a server's."""
    return bool(
        phrase.find("THE REPLY")
        and (phrase.find("SELF") or any(s.phrase.find("ARTEFACT") for s in sentences))
    )


def _stands(rule: Rule, phrase: Phrase, *, lasting: bool, work: bool) -> bool:
    """Whether a rule holds from now on. A bare ban on a habit does, unless it comes with a piece to write."""
    if rule.lifts:
        return bool(phrase.find(_PERMITS) or (phrase.find("NOT") and rule.kind == "format")) and not rule.low
    if rule.standing or lasting or phrase.find(_LASTING) or rule.kind == "code":
        return True
    if work or "lasting" in phrase.values("NOT"):
        return not work
    if rule.kind == "language":
        return rule.strict and bool(
            rule.bans or phrase.find("WRITE [TO IN] | KEEP | [SPEAK] .* ONLY | ONLY [SPEAK]")
        )
    return (
        rule.bans
        and (rule.kind == "term" or rule.subject in _HABITS)
        and not phrase.find("[REPLY WORK GIVE ANSWER] | (?<!NOT) TELL | WRITE (?!PLAIN)")
    )


def _read(sentence: Sentence, previous: Phrase, typed: bool) -> list[Rule]:
    phrase = sentence.phrase
    rules = list(edges.read_choice(phrase)) if phrase.find("[QUOTE YESNO CHOOSE OR]") else []
    rules += edges.read_placed(phrase)
    elsewhere = relative = False
    for clause in sentence.clauses():
        found = list(terms.read_code_names(clause)) if clause.find("QUOTE") else []
        own = clause.find("[OURS SPEAK TELL PLAIN] | ^WRITE IN")
        elsewhere = (elsewhere and not own) or _about_something_else(clause, typed)
        if not elsewhere:
            found += [rule for cue, reader in _READERS if clause.find(cue) for rule in reader(clause)]
        if clause.find("NOT MUST? USE? IT [IN ALWAYS OURS]* $"):  # "I hate emoji. Never use them"
            found += [Rule("count", name, high=0) for name in _habits(phrase) or _habits(previous)]
        if relative and not own:  # "words that rhyme and start with…"
            found = [rule for rule in found if rule.kind not in ("opening", "ending")]
        relative = bool(clause.find("[OTHER UNIT ITEM] COMMA? THAT"))
        rules += _lifted(clause, found) if clause.find(_PERMITS) else found
    if typed and phrase.find("ONCE .* DETAIL | DETAIL .* ONCE"):
        rules.append(Rule("count", "words", lifts=True))
    if any(not rule.lifts for rule in rules):
        if phrase.find("IF"):
            return [Rule("unchecked")]
        narrowed = not typed and phrase.find("FOR THE? [OTHER ITEM ARTEFACT FEATURE]")
        return [
            Rule("unchecked") if (narrowed and not r.bans) or (not typed and r.per == "lines") else r
            for r in rules
        ]
    if not phrase.find(_PERMITS) and (phrase.find(_OF_MANNER) or (not typed and phrase.find(_BINDS))):
        rules.append(Rule("unchecked"))
    return rules


def _habits(phrase: Phrase) -> list[str]:
    """The marks of style that a sentence names, which a later "them" may stand for."""
    named = phrase.values("FEATURE") + phrase.values("UNIT")
    return [name for name in named if name in _HABITS - {"tables", "lists", "points"} or name in _MARKS]


def _about_something_else(clause: Phrase, typed: bool) -> bool:
    """Whether a clause is about a file, a function or a title, and not about the answer."""
    if clause.find("[OURS]") and not clause.find("ARTEFACT [^IN]{0,2} [OURS] | ARTEFACT THAT"):
        return False
    if ("comments" in clause.values("FEATURE") and clause.find("NOT")) or OF_CODE.intersection(
        clause.values("MANNER")
    ):
        return False
    if clause.find(
        "ANGLES | ^[MUST ALWAYS ONCE ONLY COMMA]* (?:[ANSWER TELL] | ANSWERING [IN ONLY TONGUE ALWAYS NOT])"
    ):
        return False
    if clause.find(f"^[^TERM KEYS WORK TOPIC]* ARTEFACT | {_FOREIGN_SUBJECT}"):
        return True
    if clause.find("[WRITE GIVE USE IN] [THE OTHER STYLE]{0,2} TITLE [^AND]{0,6} NUM"):
        return True
    if clause.find("^[FEATURE OTHER TITLE] [^COMMA]{0,3} ANSWERING"):  # the object comes first
        return not clause.find("MANNER")
    return not typed and bool(
        clause.find("[WRITE GIVE] [THE ALL]? [OTHER WORK]") and not clause.find("MANNER")
    )


def _lifted(clause: Phrase, found: list[Rule]) -> list[Rule]:
    """What a permission or a cancellation withdraws."""
    lifted = [replace(rule, lifts=True, low=0) for rule in found]
    of_length = (
        LENGTHS.intersection(clause.values("UNIT"))
        and clause.find("[RULE KEEP]")
        and not clause.find("QUOTE")
    )
    if of_length or clause.find("FREELY | [CANCEL ALLOW] .* [AMOUNT KEEP STYLE DETAIL] | AMOUNT CANCEL"):
        lifted.append(Rule("count", "words", lifts=True))
    lifted += [Rule("term", term, lifts=True) for term in clause.values("QUOTE")]
    lifted += [Rule(kind, lifts=True) for cue, kind in _LIFTED.items() if clause.find(cue)]
    if not lifted and clause.find(
        "CANCEL .{0,5} RULE | RULE .{0,3} CANCEL | [SPEAK WRITE] .? NORMAL | ^NORMAL"
    ):
        lifted.append(Rule("all", lifts=True))
    return lifted
