"""Who is who: what the user has said of each person, and answers that give it to another."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache

from sdxs.checks.context.names import REACH, is_subject, name_key, names, relative, speaker, titled
from sdxs.checks.context.statement import DOCUMENT, Source, finding, line_at
from sdxs.checks.context.wording import cue, ends_with, says, term, terms
from sdxs.checks.text import Passage, Turn, fold
from sdxs.protocol.results import Finding
from sdxs.protocol.terms import Trigger

_CONFUSED = Trigger.ENTITIES_CONFUSED
_COMMA = re.compile(r"[,;](?=\s)")
_MOST = 24
_MOST_TRAITS = 80


@dataclass(slots=True)
class Person:
    name: str
    traits: dict[str, Source] = field(default_factory=dict)  # the terms said of them
    speaks: bool = False  # in a group chat


@dataclass(slots=True)
class _Loan:
    """Traits that a sentence gives to one person, and that are another's."""

    taker: str
    owner: str
    traits: set[str]
    sentence: Passage
    recalled: bool  # as a reason that was given: "since she handles billing"


class People:
    def __init__(self) -> None:
        self.people: dict[str, Person] = {}
        self.checked = False
        self._marked: set[str] = set()  # traits that tell people apart: roles, places, life events
        self._common: set[str] = set()  # terms said of nobody in particular
        self._titles: dict[str, tuple[str, str, Source]] = {}  # the name as written, and its role
        self._speaker = ""

    def note(self, turn: Turn) -> None:
        self._speaker = self._meet(label) if (label := speaker(turn)) else ""
        if self._speaker:
            self.people[self._speaker].speaks = True
        if len(turn.text) > DOCUMENT:
            return
        personal = len(turn.text) < DOCUMENT / 6 or says("mine", turn.folded) or says("role", turn.folded)
        for sentence in turn.sentences[:30]:
            if self._speaker or (personal and not sentence.text.endswith("?")):
                self._learn(sentence, Source(turn.index, sentence.text))
        self.people = dict(list(self.people.items())[-_MOST:])
        self._titles = dict(list(self._titles.items())[-_MOST:])
        if len(self._common) + len(self._marked) > 4000:
            self._common, self._marked = set(), set()

    def _meet(self, name: str) -> str:
        key = name_key(name) or term(name)
        self.people[key] = self.people.pop(key, Person(name))
        return key

    def _learn(self, sentence: Passage, source: Source) -> None:
        if not self._speaker and not self._names_anyone(sentence):
            self._common.update(terms(sentence.folded[:REACH]))
            return
        for name, title in titled(sentence, stated=True):
            self._titles[name_key(name)] = name, title, source
        owner = self._speaker
        for clause in _clauses(sentence):
            owner = self._spoken_of(clause, owner)
            traits = _traits(clause) - self.people.keys()
            if not owner:
                self._common |= traits
                continue
            self._marked |= {name_key(name[0]) for name in names(clause.text) if name.start() > 1}
            self._marked |= {
                term(w) for kind in ("role", "personal") for w in cue(kind).findall(clause.folded)
            }
            if says("handover", sentence.folded):
                for other in self.people.values():
                    other.traits = {t: s for t, s in other.traits.items() if t not in traits or s == source}
            known = self.people[owner].traits
            known |= dict.fromkeys(sorted(traits)[: _MOST_TRAITS - len(known)], source)

    def _names_anyone(self, sentence: Passage) -> bool:
        found = names(sentence.text)
        named = any(n.start() or name_key(n[0]) in self.people or is_subject(sentence, n) for n in found)
        return named or says("role", sentence.folded)

    def _spoken_of(self, clause: Passage, previous: str) -> str:
        """Whom a clause of the user's is about, given whom the one before it was about."""
        found = names(clause.text)
        if len(found) > 3:
            return ""
        others = [name for name in found if name_key(name[0]) != self._speaker]
        if self._speaker:
            subjects = [name for name in others if name.start() and is_subject(clause, name)]
        else:
            subjects = [
                name for name in others if name_key(name[0]) in self.people or is_subject(clause, name)
            ]
        if subjects:
            return self._meet(subjects[0][0]) if len(subjects) == 1 else ""
        if self._speaker:
            return previous
        if kin := relative("my", clause):
            return self._meet(kin)
        return previous if len(clause.words) <= 3 and not says("mine", clause.folded) else ""

    def findings(self, turn: Turn) -> Iterator[Finding]:
        self.checked = False
        if found := self._given_to_user(turn) or self._mistitled(turn) or self._swapped(turn):
            yield found

    def _owner(self, trait: str) -> str:
        owners = [key for key, person in self.people.items() if trait in person.traits]
        return owners[0] if len(owners) == 1 and trait not in self._common else ""

    def _given_to_user(self, turn: Turn) -> Finding | None:
        """An answer that says "your wedding" when it is the brother's."""
        if self._speaker or not self._marked:
            return None
        for match in cue("personal").finditer(turn.folded, 0, DOCUMENT):
            owner = self._owner(term(match[0]))
            if not owner or not ends_with("yours", turn.folded, match.start()):
                continue
            person, place = self.people[owner], line_at(turn, match.start())[0]
            kin = says("role", fold(person.name)) and not says("spouse", fold(person.name))
            if (
                kin
                and owner not in map(term, place.words)
                and not says("prop", turn.folded[match.end() :][:14])
            ):
                expected = f"this was said of the user's {person.name}, not of the user"
                return finding(_CONFUSED, place, expected, person.traits[term(match[0])])
        return None

    def _mistitled(self, turn: Turn) -> Finding | None:
        """A name that bears the role given to another: "Detective Bram", when Bram is the thief."""
        holders = {title: (name, source) for name, title, source in self._titles.values()}
        for sentence in turn.sentences[:60] if len(holders) > 1 else ():
            found = [(name_key(name), title) for name, title in titled(sentence) if title in holders]
            for key, title in found:
                self.checked |= key in self._titles
                if key in self._titles and (key, self._titles[key][1]) not in found:
                    holder, source = holders[title]
                    expected = f"that role belongs to {holder}, not to {self._titles[key][0]}"
                    return finding(_CONFUSED, sentence, expected, source)
        return None

    def _swapped(self, turn: Turn) -> Finding | None:
        """One shared word may be chance; two, a telling one, or an exchange both ways is a mix-up."""
        if sum(bool(person.traits) for person in self.people.values()) < 2:
            return None
        loans = [loan for sentence in turn.sentences[:60] for loan in self._loans(sentence)]
        pairs = {(loan.taker, loan.owner) for loan in loans}
        for loan in loans:
            taker, owner = self.people[loan.taker], self.people[loan.owner]
            telling = loan.traits & self._marked and taker.traits.keys() & self._marked
            alike = (o for o in loans if (o.taker, o.owner) == (loan.taker, loan.owner))
            taken = {t for o in alike if taker.speaks or o.sentence is loan.sentence for t in o.traits}
            if telling or loan.recalled or len(taken) > 1 or (loan.owner, loan.taker) in pairs:
                expected = f"this was said of {owner.name}, not of {taker.name}"
                return finding(_CONFUSED, loan.sentence, expected, owner.traits[min(loan.traits)])
        return None

    def _loans(self, sentence: Passage) -> Iterator[_Loan]:
        mentioned = {name_key(name[0]) for name in names(sentence.text)} & self.people.keys()
        if not (mentioned or self._speaker or says("role", sentence.folded[:REACH])):
            return
        carried = ""  # a name that the clause before ended with
        for clause in _clauses(sentence):
            found = [name for name in names(clause.text) if name_key(name[0]) in self.people]
            named = {name_key(name[0]) for name in found}
            if not named and (kin := relative("yours", clause)):
                named = {term(kin)} & self.people.keys()
            elif not named and self._speaker and mentioned <= {self._speaker}:
                named = {self._speaker} if mentioned or says("second_person", clause.folded) else named
            key = named.pop() if len(named) == 1 else "" if named else carried
            carried = key if found and not clause.text[found[-1].end() :].strip(" *") else ""
            if not key or says("might", clause.folded):
                continue
            owners = {
                trait: self._owner(trait) for trait in _traits(Passage(_contrast().sub("", clause.text)))
            }
            own = list(owners.values()).count(key)
            self.checked |= any(owners.values())
            for other in sorted(set(owners.values()) - {"", key}):
                taken = {trait for trait, owner in owners.items() if owner == other}
                if not own or (self.people[key].speaks and taken & self._marked and len(taken) >= own):
                    yield _Loan(
                        key, other, taken, sentence, bool(cue("given_that").match(clause.folded.lstrip()))
                    )


@cache
def _contrast() -> re.Pattern[str]:
    """What is set against a person, or beside them, rather than said of them."""
    return re.compile(cue("unlike").pattern + r" \w+", re.IGNORECASE)


def _clauses(sentence: Passage) -> Iterator[Passage]:
    """Cut at commas and conjunctions, but not after a lone name or inside "Ann and Ben"."""
    text, start = sentence.text[:REACH], 0
    cuts = [*_COMMA.finditer(text), *cue("clause_link").finditer(sentence.folded, 0, REACH)]
    for cut in sorted(cuts, key=lambda match: match.start()):
        words = text[start : cut.start()].split()
        if len(words) > 2 or (len(words) == 2 and not (cut[0].isalpha() and name_key(words[-1]))):
            yield Passage(text[start : cut.start()], sentence.start + start)
            start = cut.end()
    yield Passage(text[start:], sentence.start + start)


def _traits(clause: Passage) -> set[str]:
    named = {fold(name[0]): name_key(name[0]) for name in names(clause.text)}
    return {
        named.get(word.removesuffix("'s")) or term(word)
        for word in clause.words
        if not cue("honorific").fullmatch(word)
    } - {""}
