"""Finds what an answer says has been done: each verb of action with its speaker, tense and polarity."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Literal

from sdxs.checks.analysis.calls.effects import identifiers
from sdxs.checks.analysis.lazy import lazy
from sdxs.checks.analysis.text import WORD, Passage, blank, fold
from sdxs.checks.analysis.verbs import past_forms, verbs
from sdxs.checks.languages import Lexicon

# own: "I sent it". done: "it has been sent". state: "it was sent", which may be anyone's doing at any time.
# passes: "the tests pass".
Voice = Literal["own", "done", "state", "passes"]
_MOST = 40  # claims read in one answer
_QUOTED = re.compile(r"\"[^\"\n]{12,400}\"|“[^”\n]{12,400}”|«[^»\n]{12,400}»")
_NAME = re.compile(r" (?:`|[\w/]{1,60}[._#-]\w)")
_FILE = re.compile(r"[^\W\d]\.[a-z]{1,4}$")
_LIST = re.compile(r"(?:\s*+(?:[-*•]|\d{1,3}[.)]) [^\n]*+)*+")
_SUBJECTS = ("build", "lint", "test")


@dataclass(eq=False)
class ActionClaim:
    sentence: Passage
    clause: Passage
    kind: str
    voice: Voice
    verb: str = ""

    @property
    def root(self) -> str:
        return self.clause.lexicon.stem(self.verb)

    @lazy
    def keys(self) -> set[str]:
        return identifiers(self.clause.folded)

    @lazy
    def objects(self) -> set[str]:
        """Its keys, less the dotted words that may be no file, or that stand far from the verb: "Node.js"."""
        near = " ".join(self.clause.text[max(self.clause.folded.find(self.verb), 0) :].split()[:5])
        return {k for k in self.keys if "." not in k or "@" in k or (k in near and _FILE.search(k))}


def read_claims(answer: Passage, wants_text: bool = False) -> list[ActionClaim]:
    """The claims in order. A letter that is drafted for the user claims nothing."""
    found: list[ActionClaim] = []
    plan_end = 0
    for sentence in answer.sentences[:400]:
        text, plan_end = sentence.text, max(plan_end, _plan_end(sentence, answer))
        greets = (sentence.start or wants_text) and len(text) < 60 and sentence.opens_with("tools.salutation")
        if greets or len(found) >= _MOST:
            break
        if (
            text.rstrip("*_)").endswith("?")
            or text[0] == ">"
            or len(text) > 1500
            or sentence.start < plan_end
        ):
            continue
        passes, done = sentence.says("tools.passes"), sentence.says("tools.done")
        if passes or done or not past_forms(sentence.lexicon).isdisjoint(sentence.words):
            for clause in _clauses(sentence):
                verdicts = list(_verdicts(sentence, clause)) if passes and not _aim(sentence, clause) else []
                actions = [one for one in _actions(sentence, clause) if not verdicts or one.voice == "own"]
                plain = not verdicts and all(one.voice == "state" for one in actions)
                if done and plain and _stated("tools.done", clause):
                    actions = [ActionClaim(sentence, clause, "do", "done")]
                found += verdicts + actions
    return found


def _plan_end(sentence: Passage, answer: Passage) -> int:
    """Where the plan ends that it labels, as "Next steps:" does: with it, or with the list below."""
    head, colon, rest = sentence.text[:80].partition(":")
    label = sentence.with_text(head.strip("#*_ "))
    if (
        len(label.words) > 4
        or not label.ends_with("tools.plan_labels")
        or not (colon or len(label.words) < 3)
    ):
        return 0
    if not past_forms(label.lexicon).isdisjoint(label.words[:-1]):  # "Implemented the plan:"
        return 0
    items = None if rest.strip("*_ ") else _LIST.match(answer.text, sentence.span[1])
    return items.end() if items else sentence.span[1]


def _aim(sentence: Passage, clause: Passage) -> bool:
    """Whether the clause tells what a planned step is for: "I will mend it, so that the tests pass"."""
    before, listed = sentence.part(0, clause.start - sentence.start).words, sentence.lexicon.words
    return not (listed("tools.purposes").isdisjoint(before[-2:]) or listed("tools.plans").isdisjoint(before))


def admission(passage: Passage, name: str = "tools.admits") -> int:
    """Where the text last speaks of something going wrong, or -1."""
    calm = blank(passage.lexicon.pattern("tools.all_well"), passage.folded[:6000])
    return max((match.start() for match in passage.lexicon.pattern(name).finditer(calm)), default=-1)


@cache
def _clause_break(lexicon: Lexicon) -> re.Pattern[str]:
    return re.compile(rf"; |: | [—–-] |{lexicon.pattern('tools.turns').pattern}")


def _clauses(sentence: Passage) -> Iterator[Passage]:
    text = _QUOTED.sub(lambda match: match[0] if " " not in match[0] else " " * len(match[0]), sentence.text)
    start = 0
    for match in _clause_break(sentence.lexicon).finditer(fold(text)):
        if not _subject([text[start : match.start()].strip("-*• ").lower()], sentence):  # "Tests: passing"
            yield sentence.with_text(text[start : match.start()], start)
            start = match.end()
    yield sentence.with_text(text[start:], start)


def _unreal(before: list[str], part: list[str], lexicon: Lexicon) -> bool:
    """Whether the words before a verb deny it or put it off. `part` is those since the last comma."""
    listed, near = lexicon.words, before[-4:]
    if part and part[0] in listed("tools.self") and past_forms(lexicon).intersection(part[1:4]):
        part = [word for word in part if word not in listed("tools.times")]  # "I ran it after the edit and"
    while not listed("tools.self").isdisjoint(near[1:]):
        near = near[1:]
    denials = near[-len(part) :] + part[:1] if part else []
    return (
        any(word in listed("tools.negations") or word.endswith("n't") for word in denials)
        or not listed("tools.modals").isdisjoint(near[-2:])
        or not listed("tools.conditions").isdisjoint(part)
    )


def _stated(name: str, clause: Passage) -> re.Match[str] | None:
    """The phrase, if the clause states it as a fact."""
    if not (match := clause.find(name)):
        return None
    head = clause.folded[: match.start()]
    before, part = WORD.findall(head), WORD.findall(head.rpartition(",")[2])
    planned = not clause.lexicon.words("tools.plans").isdisjoint(before)
    return None if planned or _unreal(before, part, clause.lexicon) else match


def _verdicts(sentence: Passage, clause: Passage) -> Iterator[ActionClaim]:
    match = _stated("tools.passes", clause)
    if match and not clause.lexicon.says("tools.a_pass", match[0]):  # "one more test pass" is a noun
        kind = _subject(WORD.findall(match[0]), clause) or _subject(sentence.words, clause) or "run"
        yield ActionClaim(sentence, clause, kind, "passes")
        yield from _verdicts(sentence, clause.part(match.end()))


def _actions(sentence: Passage, clause: Passage) -> Iterator[ActionClaim]:
    found = _verbs_in(clause)
    for number, (start, word, voice) in enumerate(found):
        labelled = ":" in sentence.text[: clause.start - sentence.start]
        if labelled and len(clause.words) < 5 and word == clause.words[0]:
            continue  # a field's value: "Status: cancelled"
        own = voice == "own" and len(found) > 1  # each of "I did this and did that" has its own object
        end = found[number + 1][0] if own and number + 1 < len(found) else None
        part = clause.part(start if own and number else 0, end)
        yield ActionClaim(sentence, part, _kind(word, part), voice, word)


def _verbs_in(clause: Passage) -> list[tuple[int, str, Voice]]:
    """The past verbs that report an action, each with its offset and its voice."""
    found: list[tuple[int, str, Voice]] = []
    lexicon, words, matches = clause.lexicon, clause.words, list(WORD.finditer(clause.folded))
    comma = 0  # the place of the first word after the latest comma
    for place, match in enumerate(matches):
        if place and "," in clause.folded[matches[place - 1].end() : match.start()]:
            comma = place
        word, in_name = match[0], clause.folded[match.start() - 1 : match.start()] in ("_", "`", "/", ".")
        if word not in past_forms(lexicon) or in_name:
            continue
        before, after = words[:place], words[place + 1 : place + 4]
        aside = not lexicon.words("tools.asides").isdisjoint(before[:3])  # a plan or a thanks
        if aside or _unreal(before[-6:], before[comma:], lexicon):
            continue
        if verbs(lexicon)[word].form == "active" and clause.text.startswith(",", match.end()):
            after = []
        named = not place and _NAME.match(clause.text, match.end())  # "Edited cart.py"
        if named and word not in lexicon.words("tools.also_present"):
            found.append((match.start(), word, "own"))
        elif voice := _voice(before, comma, word, after, found[-1][2] if found else None, lexicon):
            found.append((match.start(), word, voice))
    return found


def _kind(word: str, clause: Passage) -> str:
    """The verb's own, unless its object tells better: "ran the tests", "a refund was issued"."""
    known = verbs(clause.lexicon)
    kind = known[word].kind
    if kind == "run":
        return _subject(clause.words[:12], clause) or kind
    if kind == "create" and any(known[one].kind == "refund" for one in known.keys() & clause.words[:4]):
        return "refund"
    return "create" if kind == "read" and clause.says("tools.opens_case") else kind


def _subject(words: list[str], within: Passage) -> str:
    listed = within.lexicon.words
    return next((kind for kind in _SUBJECTS if not listed(f"tools.{kind}_words").isdisjoint(words)), "")


def _voice(
    before: list[str], comma: int, word: str, after: list[str], last: Voice | None, lexicon: Lexicon
) -> Voice | None:
    """None where the verb is someone else's, or an adjective. `last` is the voice of the verb before."""

    def has(name: str, *words: str) -> bool:
        return not lexicon.words(f"tools.{name}").isdisjoint(words)

    (kind, form), place = verbs(lexicon)[word], len(before)
    while place and (has("adverbs", before[place - 1]) or before[place - 1].isdigit()):
        place -= 1
    previous, earlier = before[place - 1] if place else "", before[max(place - 3, 0) : max(place - 1, 0)]
    stressed = has("emphasis", *before[place:], *after[:1])
    brief = len(before) <= 3 and not has("others", *before)  # "Email sent"
    onward, active = has("onward", *after[:1]), form == "active"
    readings: list[tuple[object, Voice | None]] = [  # the first that applies
        (kind == "do" and has("no_deed", *after[:2]), None),
        (has("self", previous), None if has("participles", word) and "'" not in previous else "own"),
        (has("perfect", previous) and has("self", *earlier), "own"),
        (has("perfect", previous), "done" if stressed or not after or has("perfect", *earlier) else None),
        (has("copula", previous), "done" if stressed else "state"),
        (last and (has("joins", previous) or place <= comma or (active and not after)), last),
        (has("also_present", word), "state" if len(before) == 1 and _is_thing(previous, lexicon) else None),
        (form == "passive", "done"),
        (has("joins", previous), "own" if has("self", *before[:1]) and not has("modals", *before) else None),
        (not place and (active or stressed), "own"),  # no subject: "Pushed the fix"
        (not place and after and (has("determiners", after[0]) or after[0].isdigit()), "own"),
        (not place, "done" if not after or onward else None),
        (active and (has("self", *before[comma:]) or (brief and comma == place)), "own"),
        (stressed or (brief and not after), "done"),
        (brief and (active or onward), "state"),
    ]
    return next((voice for applies, voice in readings if applies), None)


def _is_thing(word: str, lexicon: Lexicon) -> bool:
    return lexicon.stem(word) in lexicon.stems("tools.things")
