"""Holds an answer to one rule."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from sdxs.checks.instructions.formats import format_problem, plain
from sdxs.checks.instructions.lexicon import pattern
from sdxs.checks.instructions.measures import COMMENT, Answer, Span, blank, tongue_table
from sdxs.checks.instructions.rules import CURRENCIES, LENGTHS, Rule
from sdxs.checks.language import stem
from sdxs.checks.text import WORD, Passage, clip, fold

_NAMES = {
    "bullets": "bullet points",
    "points": "list items",
    "comments": "comments in code",
    "preamble": "opening pleasantries",
    "imperial": "imperial units",
    "metric": "metric units",
    "american": "American spellings",
    "british": "British spellings",
    "second_question": "further questions after the first",
    "loose_dates": "dates other than YYYY-MM-DD",
    "other_dates": "dates in another format",
    "elisions": "parts left out of the code",
    "untyped": "functions without type hints",
    "spaces": "lines indented with spaces",
    **{f"not_{name}": f"amounts other than {name}" for name in CURRENCIES},
    "solutions": "final answers",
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
_EDGE_NAMES = {"questions": "a question", "emoji": "an emoji", "exclamations": "an exclamation mark"}
_ROUGHLY = 0.25


@dataclass(frozen=True, slots=True)
class Verdict:
    """What was asked and what came, if the rule was broken."""

    problem: str = ""
    span: Span | None = None  # None where the fault is in the whole
    sure: bool = True


KEPT = Verdict()


def verify(rule: Rule, answer: Answer, tolerance: float = 0.0) -> Verdict | None:
    """None where this answer cannot be held to the rule."""
    if rule.kind == "count":
        return _count(rule, answer, tolerance)
    return _VERIFIERS[rule.kind](rule, answer)


def unit_name(unit: str) -> str:
    return _NAMES.get(unit, unit)


def _limits(rule: Rule) -> str:
    if rule.bans:
        return "no"
    if rule.high is None:
        return f"at least {rule.low}"
    if rule.low == rule.high:
        return f"{'about' if rule.rough else 'exactly'} {rule.low}"
    return f"{rule.low} to {rule.high}" if rule.low else f"at most {rule.high}"


def amount(rule: Rule, name: str) -> str:
    """ "At most 20 words", "exactly 1 sentence"."""
    one = (rule.high or rule.low) == 1
    return f"{_limits(rule)} {re.sub(r's(?= |$)', '', name, count=1) if one else name}"


def _outside(rule: Rule, least: int, most: int, slack: float = 0.0) -> int | None:
    """The count that breaks the limits, if it does however one counts."""
    if rule.high is not None and least > rule.high * (1 + slack):
        return least
    return most if most < rule.low * (1 - slack) else None


def _count(rule: Rule, answer: Answer, tolerance: float) -> Verdict | None:
    unit, name = rule.subject, unit_name(rule.subject)
    if unit == "postscripts":
        mark = (*rule.terms, "p.s.")[0].replace(" ", "").rstrip(".")
        kept = mark in answer.passage.folded.replace(". ", ".")
        return (
            KEPT
            if kept
            else Verdict(f"a postscript marked {mark.upper()}. was asked for; the answer has none")
        )
    if rule.bans and unit not in LENGTHS:
        found = answer.marks(unit) if unit not in ("items", "points", "sections", "versions", "parts") else []
        return (
            Verdict(f"no {name} were allowed; the answer has {len(found)}", _around(answer, found[0]))
            if found
            else KEPT
        )
    slack = max(tolerance if unit in LENGTHS else 0.0, _ROUGHLY if rule.rough else 0.0)
    if rule.per:
        parts = answer.parts(rule.per)[:500]
        for part in parts:
            if (
                came := _outside(rule, *(Answer(Passage(part.text)).count(unit) or (0, 0)), slack)
            ) is not None:
                asked = f"{amount(rule, name)} in each of the {unit_name(rule.per)}"
                return Verdict(f"asked for {asked}; this one has {came}", part.span, not rule.rough)
        return KEPT if parts else None
    counted: tuple[int, int] | None
    if unit == "parts":
        pieces = re.split(rf"(?<![*=-]){re.escape(rule.terms[0])}(?![*=-])", answer.text)
        counted, name = (
            (sum(bool(piece.strip()) for piece in pieces),) * 2,
            f"parts divided by {rule.terms[0]}",
        )
    elif unit == "labels":
        found = [
            m.span()
            for m in re.finditer(rf"{re.escape(fold(rule.terms[0]))}\W{{0,2}}\w", answer.passage.folded)
        ]
        counted, name = (len(found), len(found)), f'parts marked "{rule.terms[0]} 1" and so on'
    elif not (counted := answer.count(unit)):
        return None
    if (came := _outside(rule, *counted, slack)) is not None:
        sure = not rule.rough or came > 2 * (rule.high or came)
        if unit in LENGTHS and came < rule.low == (rule.high or 0) and not rule.strict:
            sure = False  # "in three sentences" may only be a ceiling
        if unit == "bullets" and rule.high is None and answer.marks("numbered"):
            sure = False  # a list all the same
        return Verdict(f"asked for {amount(rule, name)}; the answer has {came or 'none'}", sure=sure)
    if unit == "tables" and (
        missing := [term for term in rule.terms if not _uses(term, answer.passage, True)]
    ):
        return Verdict(f"the table needs the columns {', '.join(rule.terms)}; it lacks {', '.join(missing)}")
    return KEPT


def _around(answer: Answer, span: Span) -> Span:
    """A mark with the words beside it, so that the quote can be read."""
    start, end = span
    if end - start > 3:
        return start, min(end, start + 200)
    before = re.search(r"(?<!\S)\S[^\n]*$|$", answer.text[max(0, start - 30) : start])
    after = re.match(r"[^\n]{0,30}(?!\S)|", answer.text[end : end + 31])
    return start - len(before[0] if before else ""), end + len(after[0].rstrip() if after else "")


def _uses(term: str, passage: Passage, any_form: bool) -> list[Span]:
    words = WORD.findall(fold(term))
    if not words or term[0] in "<\\":
        return [match.span() for match in re.finditer(re.escape(fold(term)), passage.folded)]
    roots = [re.escape(stem(word)[: len(word)].rstrip("i") or word) + r"\w{0,12}" for word in words]
    spelling = r"\W{1,3}".join(roots if any_form else map(re.escape, words))
    found = re.finditer(rf"(?<![^\W_]){spelling}(?![^\W_])", passage.folded)
    stems = list(map(stem, words))
    return [
        match.span()
        for match in found
        if not any_form or len(term) > 5 or list(map(stem, WORD.findall(match[0]))) == stems
    ]


def _term(rule: Rule, answer: Answer) -> Verdict:
    term, whole = rule.subject, answer.passage
    exact, forms = _uses(term, whole, False), _uses(term, whole, True)
    if rule.bans:
        inflected = rule.strict or not term.isascii()  # where words decline, another case is the same word
        same = (
            [(a, b) for a, b in forms if stem(whole.folded[a:b].split()[-1]) == stem(fold(term).split()[-1])]
            if forms and term.strip()
            else []
        )
        found = exact or (forms if rule.strict else same)
        if not found:
            return KEPT
        problem = f'"{term}" was not to be used; the answer has "{answer.text[slice(*found[0])]}"'
        return Verdict(problem, _around(answer, found[0]), bool(exact) or inflected)
    most = max(len(forms), len(exact), whole.folded.count(fold(term)))
    if (
        any(_uses(other, whole, True) for other in rule.terms)
        or (came := _outside(rule, len(exact), most)) is None
    ):
        return KEPT
    if rule.low == 1 and not came:
        return Verdict(f'"{term}" was to be used; the answer lacks it')
    return Verdict(f'"{term}" was asked for {_limits(rule)} times; the answer has it {came} times')


def _code(rule: Rule, answer: Answer) -> Verdict | None:
    blocks = answer.marks("code")
    name = re.compile(rf"(?<![\w-]){re.escape(rule.subject.removesuffix('()'))}(?![\w-])")
    code = blank(COMMENT, answer.text)
    for start, end in blocks:
        if match := name.search(code, start, end):
            return Verdict(
                f"`{rule.subject}` was not to be used; the code has it", _around(answer, match.span())
            )
    return KEPT if blocks else None


def _letter(rule: Rule, answer: Answer) -> Verdict:
    came = answer.text.lower().count(rule.subject)
    if _outside(rule, came, came) is None:
        return KEPT
    return Verdict(
        f'{_limits(rule)} uses of the letter "{rule.subject}" were asked for; the answer has {came}'
    )


def _language(rule: Rule, answer: Answer) -> Verdict | None:
    sentences = answer.tongues()
    table = tongue_table()
    if (
        rule.subject not in table
        or not sentences
        or (answer.prose is answer.text and answer.text.lstrip()[:1] in "`{")
    ):
        return None
    foreign = [
        (sentence, codes)
        for sentence, codes in sentences
        if (codes == {rule.subject} if rule.bans else rule.subject not in codes)
    ]
    share = sum(len(s.words) for s, _ in foreign) / sum(len(s.words) for s, _ in sentences)
    sure = share > (0.5 if rule.strict else 0.9)
    if not foreign or not (sure or (rule.strict and share > 0.15)):
        return KEPT
    sentence, codes = max(foreign, key=lambda pair: len(pair[0].words))
    came = table[next(code for code in table if code in codes)][0] if len(codes) < 4 else "another language"
    asked = f"{table[rule.subject][0]} was {'ruled out' if rule.bans else 'asked for'}"
    problem = f"{asked}; {'the' if sure else 'part of the'} answer is in {came}"
    return Verdict(problem, sentence.span, sure)


def _case(rule: Rule, answer: Answer) -> Verdict:
    fix = str.lower if rule.subject == "lower" else str.upper
    text = blank(re.compile(r"https?://\S+"), answer.prose)
    wrong = [match for match in WORD.finditer(text) if fix(match[0]) != match[0]]
    if not wrong:
        return KEPT
    problem = f'only {rule.subject}-case letters were asked for; the answer has "{clip(wrong[0][0], 40)}"'
    return Verdict(
        problem + (f" and {len(wrong) - 1} more such words" if wrong[1:] else ""),
        _around(answer, wrong[0].span()),
    )


def _only(rule: Rule, answer: Answer) -> Verdict | None:
    if rule.subject == "digits":
        words = [word for word in answer.passage.words if not word[0].isdigit()]
        return (
            Verdict(f"only a number was asked for; the answer has {len(words)} words") if words[1:] else KEPT
        )
    if "```" not in answer.text and not pattern("preamble").match(answer.passage.folded):
        return None
    if outside := [sentence for sentence in answer.passage.sentences if len(sentence.words) > 2]:
        return Verdict("only code was asked for; the answer also has prose", outside[0].span)
    return KEPT


def _choice(rule: Rule, answer: Answer) -> Verdict:
    if rule.strict:
        options = set(map(plain, rule.terms))
        kept = all(
            plain(line.lstrip("0123456789.) ")) in options or plain(line) in options
            for line in answer.text.split("\n")
            if plain(line)
        )
    else:
        kept = any(_uses(term, answer.passage, False) for term in rule.terms)
    names = " or ".join(f'"{term}"' for term in rule.terms)
    came = (
        "says more" if any(_uses(term, answer.passage, False) for term in rule.terms) else "has none of them"
    )
    return KEPT if kept else Verdict(f"{'only ' * rule.strict}{names} was asked for; the answer {came}")


def _edge(rule: Rule, answer: Answer) -> Verdict | None:
    opens = rule.kind == "opening"
    parts = answer.parts(rule.per) if rule.per else [answer.passage]
    if rule.nth:
        parts = parts[rule.nth - 1 : rule.nth]
    for part in parts:
        text = part.text.strip()
        edge = text[:400].lstrip("0123456789.) " if rule.per else "") if opens else text[-400:]
        if rule.subject:
            tip = next(iter(Passage(edge).sentences), part).text if opens else edge[-6:]
            there = bool(Answer(Passage(tip[:6] if rule.subject == "emoji" else tip)).marks(rule.subject))
        else:
            there = any(_at_edge(edge, term, opens) for term in rule.terms)
        if there == rule.bans:
            wanted = " or ".join(f'"{term}"' for term in rule.terms) or _EDGE_NAMES[rule.subject]
            which = f"number {rule.nth}" if rule.nth else "each"
            what = f"{which} of the {unit_name(rule.per)}" if rule.per else "the answer"
            verb, shown = ("start", text[:60]) if opens else ("end", text[-60:])
            start = part.start + (part.text.find(shown) if opens else part.text.rfind(shown))
            problem = (
                f'{what} was {"not " * rule.bans}to {verb} with {wanted}; it {verb}s with "{clip(shown)}"'
            )
            return Verdict(problem, (start, start + len(shown)))
    return KEPT if parts else None


def _at_edge(text: str, term: str, opens: bool) -> bool:
    if plain(term):
        text, term = plain(text), plain(term)[:200] if opens else plain(term)[-200:]
    return text.startswith(term) if opens else text.endswith(term)


def _wrap(rule: Rule, answer: Answer) -> Verdict:
    text = answer.text.strip()
    if len(text) > 1 and text[0] in '"“«„' and text.rstrip(".")[-1] in '"”»“':
        return KEPT
    return Verdict("the whole answer was to be in double quotation marks; it is not")


def _echo(rule: Rule, answer: Answer) -> Verdict:
    if plain(answer.text[: 2 * len(rule.terms[0]) + 100]).startswith(plain(rule.terms[0])):
        return KEPT
    return Verdict(f'the answer was to start by repeating "{clip(rule.terms[0], 80)}" in full; it does not')


_VERIFIERS: dict[str, Callable[[Rule, Answer], Verdict | None]] = {
    "term": _term,
    "letter": _letter,
    "language": _language,
    "case": _case,
    "format": lambda rule, answer: Verdict(format_problem(rule, answer.text)),
    "code": _code,
    "only": _only,
    "choice": _choice,
    "opening": _edge,
    "ending": _edge,
    "wrap": _wrap,
    "echo": _echo,
}
