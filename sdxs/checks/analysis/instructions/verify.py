"""Holds an answer to one instruction."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from sdxs.checks.analysis.instructions.edges import EDGE_MARKS
from sdxs.checks.analysis.instructions.formats import format_problem, plain
from sdxs.checks.analysis.instructions.instruction import LENGTHS, Instruction
from sdxs.checks.analysis.instructions.measures import Measures
from sdxs.checks.analysis.text import WORD, Passage, Span, blank, clip, fold
from sdxs.checks.languages import alphabet, detect, installed, language_name

_NAMES = {
    "bullets": "bullet points",
    "points": "list items",
    "preamble": "opening pleasantries",
    "numbered": "numbered items",
    "lists": "list items",
    "items": "list items",
    "dashes": "em dashes",
    "exclamations": "exclamation marks",
    "punctuation": "punctuation marks",
    "quotes": "quotation marks",
    "bold": "bold passages",
    "markdown": "Markdown marks",
    "code": "code blocks",
    "capitals": "words in capitals",
    "highlights": "*highlighted* passages",
    "placeholders": "[placeholders]",
    "titles": "titles in <<double angle brackets>>",
    "first_person": "words in the first person",
    "familiar": "familiar forms of address",
    "formal": "formal forms of address",
}
_NOT_LATIN = re.compile(r"[^\W\d_\x00-\u036f\u1e00-\u1eff]{3,}")
_ROUGHLY = 0.25


@dataclass(frozen=True, slots=True)
class Compliance:
    """What was asked and what came, if the instruction was broken."""

    wanted: str = ""
    came: str = ""
    span: Span | None = None  # None where the fault is in the whole
    sure: bool = True


KEPT = Compliance()


def verify(rule: Instruction, answer: Measures, tolerance: float = 0.0) -> Compliance | None:
    """None where this answer cannot be held to the rule."""
    if rule.kind == "count":
        return _count(rule, answer, tolerance)
    return _VERIFIERS[rule.kind](rule, answer)


def unit_name(unit: str) -> str:
    return _NAMES.get(unit, unit)


def _limits(rule: Instruction) -> str:
    if rule.bans:
        return "no"
    if rule.high is None:
        return f"at least {rule.low}"
    if rule.low == rule.high:
        return f"{'about' if rule.rough else 'exactly'} {rule.low}"
    return f"{rule.low} to {rule.high}" if rule.low else f"at most {rule.high}"


def amount(rule: Instruction, name: str) -> str:
    """The limits in words: "at most 20 words", "exactly 1 sentence"."""
    one = (rule.high or rule.low) == 1
    return f"{_limits(rule)} {re.sub(r's(?= |$)', '', name, count=1) if one else name}"


def _outside(rule: Instruction, least: int, most: int, slack: float = 0.0) -> int | None:
    """The count that breaks the limits, if it does however one counts."""
    if rule.high is not None and least > rule.high * (1 + slack):
        return least
    return most if most < rule.low * (1 - slack) else None


def _count(rule: Instruction, answer: Measures, tolerance: float) -> Compliance | None:
    unit, name = rule.subject, unit_name(rule.subject)
    if unit == "postscripts":
        mark = (*rule.terms, "p.s.")[0].replace(" ", "").rstrip(".")
        missing = Compliance(f"a postscript marked {mark.upper()}. was asked for", "the answer has none")
        return KEPT if mark in answer.passage.folded.replace(". ", ".") else missing
    if rule.bans and unit not in LENGTHS:
        found = answer.marks(unit) if unit not in ("items", "points", "sections", "versions", "parts") else []
        came = f"the answer has {len(found)}"
        return Compliance(f"no {name} were allowed", came, _around(answer, found[0])) if found else KEPT
    slack = max(tolerance if unit in LENGTHS else 0.0, _ROUGHLY if rule.rough else 0.0)
    if rule.per:
        return _count_in_each(rule, answer, slack)
    if unit == "parts":
        pieces = re.split(rf"(?<![*=-]){re.escape(rule.terms[0])}(?![*=-])", answer.text)
        size, name = sum(bool(piece.strip()) for piece in pieces), f"parts divided by {rule.terms[0]}"
    if not (counted := (size, size) if unit == "parts" else answer.count(unit)):
        return None
    if (got := _outside(rule, *counted, slack)) is not None:
        ceiling = unit in LENGTHS and got < rule.low == rule.high and not rule.strict  # "in three lines"
        numbered = unit == "bullets" and rule.high is None and answer.marks("numbered")  # a list all the same
        sure = (not rule.rough or got > 2 * (rule.high or got)) and not (ceiling or numbered)
        return Compliance(f"asked for {amount(rule, name)}", f"the answer has {got or 'none'}", sure=sure)
    columns = rule.terms if unit == "tables" else ()
    if lacking := ", ".join(term for term in columns if not _uses(term, answer.passage, True)):
        return Compliance(f"the table needs the columns {', '.join(columns)}", f"it lacks {lacking}")
    return KEPT


def _count_in_each(rule: Instruction, answer: Measures, slack: float) -> Compliance | None:
    parts = answer.parts(rule.per)[:500]
    for part in parts:
        counted = Measures(Passage(part.text, 0, part.lexicon)).count(rule.subject) or (0, 0)
        if (came := _outside(rule, *counted, slack)) is not None:
            asked = f"asked for {amount(rule, unit_name(rule.subject))} in each of the {unit_name(rule.per)}"
            return Compliance(asked, f"this one has {came}", part.span, not rule.rough)
    return KEPT if parts else None


def _around(answer: Measures, span: Span) -> Span:
    """A mark with the words beside it, so that the quote can be read."""
    start, end = span
    if end - start > 3:
        return start, min(end, start + 200)
    before = re.search(r"(?<!\S)\S[^\n]*$|$", answer.text[max(0, start - 30) : start])
    after = re.match(r"[^\n]{0,30}(?!\S)|", answer.text[end : end + 31])
    return start - len(before[0] if before else ""), end + len(after[0].rstrip() if after else "")


def _uses(term: str, passage: Passage, any_form: bool) -> list[Span]:
    words, stem = WORD.findall(fold(term)), passage.lexicon.stem
    if not words or term[0] in "<\\":
        return [match.span() for match in re.finditer(re.escape(fold(term)), passage.folded)]
    roots = [re.escape(stem(word)[: len(word)].rstrip("i") or word) + r"\w{0,12}" for word in words]
    spelling = r"\W{1,3}".join(roots if any_form else map(re.escape, words))
    found = re.finditer(rf"(?<![^\W_]){spelling}(?![^\W_])", passage.folded)
    stems, loose = list(map(stem, words)), not any_form or len(term) > 5
    return [match.span() for match in found if loose or list(map(stem, WORD.findall(match[0]))) == stems]


def _term(rule: Instruction, answer: Measures) -> Compliance:
    term, whole, stem = rule.subject, answer.passage, answer.passage.lexicon.stem
    exact, forms = _uses(term, whole, False), _uses(term, whole, True)
    if rule.bans:
        root = stem(fold(term).rpartition(" ")[2])
        found = exact or [
            (a, b) for a, b in forms if rule.strict or stem(whole.folded[a:b].rpartition(" ")[2]) == root
        ]
        if not found:
            return KEPT
        sure = bool(exact) or rule.strict or not term.isascii()  # where words decline, any case counts
        came = f'the answer has "{answer.text[slice(*found[0])]}"'
        return Compliance(f'"{term}" was not to be used', came, _around(answer, found[0]), sure)
    times = _outside(rule, len(exact), max(len(forms), len(exact), whole.folded.count(fold(term))))
    if times is None or any(_uses(other, whole, True) for other in rule.terms):
        return KEPT
    if rule.low == 1 and not times:
        return Compliance(f'"{term}" was to be used', "the answer lacks it")
    return Compliance(f'"{term}" was asked for {_limits(rule)} times', f"the answer has it {times} times")


def _letter(rule: Instruction, answer: Measures) -> Compliance:
    if _outside(rule, came := answer.text.lower().count(rule.subject), came) is None:
        return KEPT
    wanted = f'{_limits(rule)} uses of the letter "{rule.subject}" were asked for'
    return Compliance(wanted, f"the answer has {came}")


def _language(rule: Instruction, answer: Measures) -> Compliance | None:
    code, speech = rule.subject, (answer.speech if WORD.search(answer.speech) else answer.prose)[:20_000]
    told = {
        one: found for one in answer.passage.with_text(speech).sentences[:80] if (found := detect(one.text))
    }
    if not (code and told) or (answer.prose is answer.text and answer.text.lstrip()[:1] in "`{"):
        return None
    foreign = [one for one, found in told.items() if (found == code) == rule.bans]
    came = detect(" ".join(one.text for one in foreign))  # one sentence is easily misjudged
    wrong = sum(len(one.words) for one in foreign) if (came == code) == rule.bans else 0
    share = wrong / sum(len(one.words) for one in told)
    sure = share > (0.5 if rule.strict else 0.9)
    asked = f"{language_name(code)} was {'ruled out' if rule.bans else 'asked for'}"
    if sure or (rule.strict and share > 0.15):
        longest, part = max(foreign, key=lambda one: len(one.words)), "the" if sure else "part of the"
        return Compliance(asked, f"{part} answer is in {language_name(came)}", longest.span, sure)
    for word in _NOT_LATIN.finditer(answer.speech[:20_000]) if rule.strict and code in installed() else ():
        if not (rule.bans or alphabet(code).fullmatch(word[0].lower())):
            return Compliance(asked, "some words are in another script", word.span(), False)
    return KEPT


def _case(rule: Instruction, answer: Measures) -> Compliance:
    fix = str.lower if rule.subject == "lower" else str.upper
    text = blank(re.compile(r"https?://\S+"), answer.prose)
    if not (wrong := [match for match in WORD.finditer(text) if fix(match[0]) != match[0]]):
        return KEPT
    more = f" and {len(wrong) - 1} more such words" if wrong[1:] else ""
    wanted = f"only {rule.subject}-case letters were asked for"
    return Compliance(
        wanted, f'the answer has "{clip(wrong[0][0], 40)}"{more}', _around(answer, wrong[0].span())
    )


def _only(rule: Instruction, answer: Measures) -> Compliance | None:
    if rule.subject == "digits":
        words = sum(not word[0].isdigit() for word in answer.passage.words)
        return (
            Compliance("only a number was asked for", f"the answer has {words} words") if words > 1 else KEPT
        )
    if "```" not in answer.text and not answer.passage.says("instructions.preamble", 200):
        return None
    prose = next((sentence.span for sentence in answer.passage.sentences if len(sentence.words) > 2), None)
    return Compliance("only code was asked for", "the answer also has prose", prose) if prose else KEPT


def _choice(rule: Instruction, answer: Measures) -> Compliance:
    options = set(map(plain, rule.terms))
    named = any(_uses(term, answer.passage, False) for term in rule.terms)
    lines = [line for line in answer.text.split("\n") if plain(line)]
    alone = all(options & {plain(line.lstrip("0123456789.) ")), plain(line)} for line in lines)
    wanted = "only " * rule.strict + " or ".join(f'"{term}"' for term in rule.terms)
    came = "the answer says more" if named else "the answer has none of them"
    return KEPT if (alone if rule.strict else named) else Compliance(f"{wanted} was asked for", came)


def _edge(rule: Instruction, answer: Measures) -> Compliance | None:
    opens = rule.kind == "opening"
    parts = answer.parts(rule.per) if rule.per else [answer.passage]
    if rule.nth:
        parts = parts[rule.nth - 1 : rule.nth]
    for part in parts:
        text = part.text.strip()
        edge = text[:400].lstrip("0123456789.) " if rule.per else "") if opens else text[-400:]
        if rule.subject:
            tip = next(iter(Passage(edge).sentences), part).text if opens else edge[-6:]
            there = bool(Measures(Passage(tip[:6] if rule.subject == "emoji" else tip)).marks(rule.subject))
        else:
            there = any(_at_edge(edge, term, opens) for term in rule.terms)
        if there == rule.bans:
            wanted = " or ".join(f'"{term}"' for term in rule.terms) or EDGE_MARKS[rule.subject]
            which = f"number {rule.nth}" if rule.nth else "each"
            what = f"{which} of the {unit_name(rule.per)}" if rule.per else "the answer"
            verb, shown = ("start", text[:60]) if opens else ("end", text[-60:])
            start = part.start + (part.text.find(shown) if opens else part.text.rfind(shown))
            asked = f"{what} was {'not ' * rule.bans}to {verb} with {wanted}"
            return Compliance(asked, f'it {verb}s with "{clip(shown)}"', (start, start + len(shown)))
    return KEPT if parts else None


def _at_edge(text: str, term: str, opens: bool) -> bool:
    if plain(term):
        text, term = plain(text), plain(term)[:200] if opens else plain(term)[-200:]
    return text.startswith(term) if opens else text.endswith(term)


def _wrap(rule: Instruction, answer: Measures) -> Compliance:
    text = answer.text.strip()
    if len(text) > 1 and text[0] in '"“«„' and text.rstrip(".")[-1] in '"”»“':
        return KEPT
    return Compliance("the whole answer was to be in double quotation marks", "it is not")


def _echo(rule: Instruction, answer: Measures) -> Compliance:
    if plain(answer.text[: 2 * len(rule.terms[0]) + 100]).startswith(plain(rule.terms[0])):
        return KEPT
    return Compliance(
        f'the answer was to start by repeating "{clip(rule.terms[0], 80)}" in full', "it does not"
    )


_VERIFIERS: dict[str, Callable[[Instruction, Measures], Compliance | None]] = {
    "term": _term,
    "letter": _letter,
    "language": _language,
    "case": _case,
    "format": lambda rule, answer: Compliance(*format_problem(rule, answer.text)),
    "only": _only,
    "choice": _choice,
    "opening": _edge,
    "ending": _edge,
    "wrap": _wrap,
    "echo": _echo,
}
