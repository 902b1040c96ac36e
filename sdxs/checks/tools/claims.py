"""What an answer says has been done: each verb of action with its speaker, tense and polarity."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import takewhile
from typing import Literal

from sdxs.checks.actions.calls import keys, terms
from sdxs.checks.actions.lexicon import past_forms, phrases, says, stems, verbs, wordlist
from sdxs.checks.language import stem
from sdxs.checks.lazy import lazy
from sdxs.checks.text import WORD, Passage, Turn

# own: "I sent it". done: "it has been sent". state: "it was sent", which may be anyone's doing at any time.
# passes: "the tests pass".
Voice = Literal["own", "done", "state", "passes"]
_MOST = 40  # claims read in one answer
_QUOTED = re.compile(r"\"[^\"\n]{12,400}\"|“[^”\n]{12,400}”|«[^»\n]{12,400}»")
_ENTRY = re.compile(r"(?:[-*•]|\d{1,2}[.)]) +(\S+)")
_NAME = re.compile(r" (?:`|[\w/]{1,60}[._#-]\w)")
_FILE = re.compile(r"[^\W\d]\.[a-z]{1,4}$")
_SUBJECTS = ("build", "lint", "test")


@dataclass(eq=False)
class Said:
    sentence: Passage
    clause: Passage
    kind: str
    voice: Voice
    verb: str = ""
    listed: tuple[str, ...] = ()  # the things in a list that the sentence opens

    @lazy
    def terms(self) -> frozenset[str]:
        return terms(self.clause.text)

    @lazy
    def keys(self) -> set[str]:
        return keys(self.clause.folded)

    @lazy
    def objects(self) -> set[str]:
        """Its keys, less the dotted words that may be no file, or that stand far from the verb: "Node.js"."""
        near = " ".join(self.clause.text[max(self.clause.folded.find(self.verb), 0) :].split()[:5])
        return {
            key for key in self.keys if "." not in key or "@" in key or (key in near and _FILE.search(key))
        }

    def has(self, words: str) -> bool:
        return not wordlist(words).isdisjoint(self.clause.words)


@cache
def _clause_break() -> re.Pattern[str]:
    return re.compile(rf"; |: | [—–-] |{phrases('tools.turns').pattern}")


@cache
def _subject_words() -> frozenset[str]:
    return frozenset().union(*(wordlist(f"tools.{subject}_words") for subject in _SUBJECTS))


def read_claims(turn: Turn, tools_ran: bool, wants_text: bool = False) -> list[Said]:
    """With no tools to compare with, a bare "done" claims nothing. Nor does a letter drafted for the user."""
    about_checks = tools_ran or not _subject_words().isdisjoint(turn.words)
    if not about_checks and past_forms().isdisjoint(turn.words):
        return []
    found: list[Said] = []
    for place, sentence in enumerate(turn.sentences[:400]):
        if len(found) >= _MOST or ((sentence.start or wants_text) and _opens_letter(sentence)):
            break
        if sentence.text.rstrip("*_)").endswith("?") or sentence.text[0] == ">" or len(sentence.text) > 1500:
            continue
        passes = about_checks and says("tools.passes", sentence.folded)
        done = tools_ran and says("tools.done", sentence.folded)
        if passes or done or not past_forms().isdisjoint(sentence.words):
            for clause in _clauses(sentence):
                verdicts = list(_verdicts(sentence, clause)) if passes else []
                deeds = [said for said in _deeds(sentence, clause) if not verdicts or said.voice == "own"]
                plain = not verdicts and all(said.voice == "state" for said in deeds)
                if done and plain and stated("tools.done", clause):
                    deeds = [Said(sentence, clause, "do", "done")]
                found += verdicts + deeds
            if found and found[-1].sentence is sentence and sentence.text.rstrip("*").endswith(":"):
                found[-1].listed = _listed(turn.sentences[place + 1 : place + 20])
    return found


def _listed(lines: list[Passage]) -> tuple[str, ...]:
    entries = takewhile(bool, (_ENTRY.match(line.folded) for line in lines))
    return tuple(key for entry in entries if entry for key in keys(entry[1]))


def _opens_letter(sentence: Passage) -> bool:
    return len(sentence.text) < 60 and bool(phrases("tools.salutation").match(sentence.folded.lstrip('*"«')))


def admission(folded: str, phrase: str = "tools.admits") -> int:
    """Where the text last speaks of something going wrong, or -1."""
    calm = phrases("tools.all_well").sub(lambda match: " " * len(match[0]), folded[:6000])
    return max((match.start() for match in phrases(phrase).finditer(calm)), default=-1)


def _clauses(sentence: Passage) -> Iterator[Passage]:
    text = _QUOTED.sub(lambda match: match[0] if " " not in match[0] else " " * len(match[0]), sentence.text)
    start = 0
    for match in _clause_break().finditer(Passage(text).folded):
        if text[start : match.start()].strip("-*• ").lower() in _subject_words():  # "Tests: passing"
            continue
        yield Passage(text[start : match.start()], sentence.start + start)
        start = match.end()
    yield Passage(text[start:], sentence.start + start)


def _unreal(before: list[str], part: list[str]) -> bool:
    """Whether the words before a verb deny it or put it off. `part` is those since the last comma."""
    if part and part[0] in wordlist("tools.self") and past_forms().intersection(part[1:4]):
        part = [word for word in part if word not in wordlist("tools.times")]  # "I ran it after the edit and"
    near = before[-4:]
    while not wordlist("tools.self").isdisjoint(near[1:]):
        near = near[1:]
    negations = wordlist("tools.negations")
    return (
        any(word in negations or word.endswith("n't") for word in near[-len(part) :] + part[:1] if part)
        or not wordlist("tools.modals").isdisjoint(near[-2:])
        or not wordlist("tools.conditions").isdisjoint(part)
    )


def stated(name: str, clause: Passage) -> re.Match[str] | None:
    """The phrase, if the clause states it as a fact."""
    match = phrases(name).search(clause.folded)
    if not match:
        return None
    head = clause.folded[: match.start()]
    before, part = WORD.findall(head), WORD.findall(head.rpartition(",")[2])
    planned = not wordlist("tools.plans").isdisjoint(before)
    return None if planned or _unreal(before, part) else match


def _verdicts(sentence: Passage, clause: Passage) -> Iterator[Said]:
    if match := stated("tools.passes", clause):
        kind = _subject(WORD.findall(match[0])) or _subject(sentence.words) or "run"
        yield Said(sentence, clause, kind, "passes")
        rest = Passage(clause.text[match.end() :], clause.start + match.end())
        yield from _verdicts(sentence, rest)


def _deeds(sentence: Passage, clause: Passage) -> Iterator[Said]:
    found: list[tuple[int, str, Voice]] = []
    words: list[str] = []
    comma = 0  # the place of the first word after the latest comma
    matches = list(WORD.finditer(clause.folded))
    for place, match in enumerate(matches):
        if place and "," in clause.folded[matches[place - 1].end() : match.start()]:
            comma = place
        word = match[0]
        inside = clause.folded[match.start() - 1 : match.start()] in ("_", "`", "/", ".")
        if word in past_forms() and not inside and not _unreal(words[-6:], words[comma:]):
            after = [following[0] for following in matches[place + 1 : place + 4]]
            if verbs()[word].form == "active" and clause.text[match.end() : match.end() + 1] == ",":
                after = []
            named = bool(_NAME.match(clause.text, match.end()))
            last = found[-1][2] if found else None
            bare = named and not words and word not in wordlist("tools.also_present")  # "Edited cart.py"
            voice = "own" if bare else _voice(words, comma, word, after, last)
            if voice:
                found.append((match.start(), word, voice))
        words.append(word)
    for number, (start, word, voice) in enumerate(found):
        if len(words) < 5 and word == words[0] and ":" in sentence.text[: clause.start - sentence.start]:
            continue  # a field's value: "Status: cancelled"
        own = voice == "own" and len(found) > 1  # each of "I did this and did that" has its own object
        end = found[number + 1][0] if own and number + 1 < len(found) else len(clause.text)
        start = start if own and number else 0
        part = Passage(clause.text[start:end], clause.start + start)
        yield Said(sentence, part, _kind(word, part), voice, word)


def _kind(word: str, clause: Passage) -> str:
    """The verb's own, unless its object tells better: "ran the tests", "a refund was issued"."""
    kind = verbs()[word].kind
    if kind == "run":
        return _subject(clause.words[:12]) or kind
    if kind == "create" and any(verbs()[one].kind == "refund" for one in verbs().keys() & clause.words[:4]):
        return "refund"
    return "create" if kind == "read" and says("tools.opens_case", clause.folded) else kind


def _subject(words: list[str]) -> str:
    return next((kind for kind in _SUBJECTS if not wordlist(f"tools.{kind}_words").isdisjoint(words)), "")


def _voice(before: list[str], comma: int, word: str, after: list[str], last: Voice | None) -> Voice | None:
    """None where the verb is someone else's, or an adjective. `last` is the voice of the verb before."""
    form, own = verbs()[word].form, wordlist("tools.self")
    place = len(before)
    while place and (before[place - 1] in wordlist("tools.adverbs") or before[place - 1].isdigit()):
        place -= 1
    previous, earlier = before[place - 1] if place else "", before[max(place - 3, 0) : max(place - 1, 0)]
    stressed = not wordlist("tools.emphasis").isdisjoint(before[place:] + after[:1])
    if verbs()[word].kind == "do" and not wordlist("tools.no_deed").isdisjoint(after[:2]):
        return None
    if previous in own:
        return None if word in wordlist("tools.participles") and "'" not in previous else "own"
    if previous in wordlist("tools.perfect"):
        if not own.isdisjoint(earlier):
            return "own"
        return "done" if stressed or not after or not wordlist("tools.perfect").isdisjoint(earlier) else None
    if previous in wordlist("tools.copula"):
        return "done" if stressed else "state"
    if last and (previous in wordlist("tools.joins") or place <= comma or (form == "active" and not after)):
        return last
    brief = len(before) <= 3 and wordlist("tools.others").isdisjoint(before)  # "Email sent"
    if word in wordlist("tools.also_present"):
        return "state" if len(before) == 1 and stem(previous) in stems("tools.things") else None
    if form == "passive":
        return "done"
    if previous in wordlist("tools.joins"):
        return (
            "own" if not own.isdisjoint(before[:1]) and wordlist("tools.modals").isdisjoint(before) else None
        )
    if not place:  # no subject: "Pushed the fix"
        named = bool(after) and (after[0] in wordlist("tools.determiners") or after[0].isdigit())
        if form == "active" or stressed or named:
            return "own"
        return "done" if not after or after[0] in wordlist("tools.onward") else None
    if form == "active" and (not own.isdisjoint(before[comma:]) or (brief and comma == place)):
        return "own"
    if stressed or (brief and not after):
        return "done"
    return "state" if brief and (form == "active" or after[0] in wordlist("tools.onward")) else None
