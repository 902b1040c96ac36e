"""Who is who: what the user has said of each person, and answers that give it to another."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, lru_cache

from sdxs.checks.context.statement import DOCUMENT, Source, finding, line_at
from sdxs.checks.context.wording import counted, cue, ends_with, says, sections, term
from sdxs.checks.quantities.lexicon import lexicon
from sdxs.checks.text import WORD, Passage, Turn, fold
from sdxs.protocol.results import Finding
from sdxs.protocol.terms import Trigger

NAME = re.compile(r"(?<![\w'’-])(?:[^\W\d_a-zа-яё][^\W\d_A-ZА-ЯЁ]{1,20}|[a-z]{2,12}-\d{1,3})(?![\w-])")
_SPEAKER = re.compile(rf"[\[<]?({NAME.pattern})(?:[\]>]:?|:) ")
_CLAUSE = re.compile(r"[,;](?=\s)|\s[—–-]\s(?=\S+\s[—–-]\s)")
_APPOSITION = re.compile(r'[»"*]{0,2},? (?:\(|[—–] )?')
_MOST = 24


@lru_cache(maxsize=4096)
def name_key(name: str) -> str:
    """A name without its case ending; empty for a capitalised word that names nobody."""
    word = fold(name)
    if (
        not term(word)
        or word in lexicon().months
        or word in counted("weekdays")[1]
        or says("role", word)
        or says("honorific", word)
    ):
        return ""
    endings = (ending for listed in sections("endings") for ending in listed)
    return next((word.removesuffix(e) for e in endings if word.endswith(e) and len(word) > len(e) + 1), word)


def speaker(turn: Turn) -> str:
    """The name that a message of a group chat opens with."""
    label = _SPEAKER.match(turn.text) if turn.role == "user" else None
    return label[1] if label and name_key(label[1]) and not says("turn_label", fold(label[1])) else ""


@dataclass(slots=True)
class Person:
    name: str
    traits: dict[str, Source] = field(default_factory=dict)  # the terms said of them
    speaks: bool = False


class People:
    def __init__(self) -> None:
        self.people: dict[str, Person] = {}
        self._marked: set[str] = set()  # traits that are roles or proper names
        self._common: set[str] = set()  # terms said of nobody in particular
        self._speaker = ""
        self._titles: dict[str, tuple[str, str, Source]] = {}  # by name: the name as written, and its role

    def note(self, turn: Turn) -> None:
        self._speaker = self._meet(label, speaks=True) if (label := speaker(turn)) else ""
        if len(turn.text) > DOCUMENT:
            return
        personal = len(turn.text) < DOCUMENT / 6 or says("mine", turn.folded) or says("role", turn.folded)
        for sentence in turn.sentences[:30]:
            source = Source(turn.index, sentence.text)
            if personal and not sentence.text.endswith("?") and len(self._titles) < _MOST:
                self._titles |= {
                    name_key(name): (name, title, source) for name, title in _titled(sentence, stated=True)
                }
            if self._speaker or (personal and not sentence.text.endswith("?")):
                self._learn(sentence, source)
        for key in list(self.people)[:-_MOST]:
            del self.people[key]
        if len(self._common) > 2000:
            self._common.clear()
            self._marked.clear()

    def _meet(self, name: str, speaks: bool = False) -> str:
        if key := name_key(name):
            self.people.setdefault(key, Person(name)).speaks |= speaks
        return key

    def _learn(self, sentence: Passage, source: Source) -> None:
        owner = self._speaker
        for clause in self._clauses(sentence):
            names = [m for m in NAME.finditer(clause.text) if name_key(m[0])]
            subjects = [m for m in names if name_key(m[0]) in self.people or _is_subject(clause, m)]
            if len(names) > 3:  # a list of names says nothing of any one
                owner = ""
            elif subjects and (
                not self._speaker or (_is_subject(clause, subjects[-1]) and subjects[-1].start())
            ):
                subjects = [m for m in subjects if name_key(m[0]) != self._speaker] or subjects
                owner = self._meet(subjects[0][0]) if len(subjects) == 1 else ""
            elif not self._speaker and (kin := _relative("my", clause)):
                owner = term(kin)
                self.people.setdefault(owner, Person(kin))
            elif not self._speaker and (len(clause.words) > 3 or says("mine", clause.folded)):
                owner = ""
            traits = _traits(clause) - {owner} - self.people.keys()
            if not owner:
                self._common |= traits
                continue
            self._marked |= {name_key(m[0]) for m in names if m.start() > 1}
            self._marked |= {
                term(word) for name in ("role", "personal") for word in cue(name).findall(clause.folded)
            }
            for other in self.people.values():
                for trait in traits & other.traits.keys():
                    if other.traits[trait].index < source.index and says("amend", sentence.folded):
                        del other.traits[trait]
            known = self.people[owner].traits
            known |= dict.fromkeys(sorted(traits)[: 80 - len(known)], source)

    @staticmethod
    def _clauses(sentence: Passage) -> Iterator[Passage]:
        text, start = sentence.text[:600], 0
        cuts = [*_CLAUSE.finditer(text), *cue("clause_link").finditer(sentence.folded, 0, 600)]
        for cut in sorted(cuts, key=lambda match: match.start()):
            piece = text[start : cut.start()]
            pair = (
                cut[0].isalpha()
                and NAME.fullmatch(piece.strip().rpartition(" ")[2])
                and len(piece.split()) < 3
            )
            if not pair and len(piece.split()) > 1:
                yield Passage(piece, sentence.start + start)
                start = cut.end()
        yield Passage(text[start:], sentence.start + start)

    def _owner(self, trait: str) -> str:
        owners = [key for key, person in self.people.items() if trait in person.traits]
        return owners[0] if len(owners) == 1 and trait not in self._common else ""

    def _given_to_user(self, turn: Turn) -> Finding | None:
        """ "Your wedding", when it is the brother's."""
        if self._speaker or not self._marked:
            return None
        for match in cue("personal").finditer(turn.folded, 0, DOCUMENT):
            owner, lead = self._owner(term(match[0])), turn.folded[max(0, match.start() - 30) : match.start()]
            if (
                owner
                and ends_with("yours", lead, len(lead))
                and says("role", fold(self.people[owner].name))
                and not says("role", turn.folded[match.end() :][:12])
            ):
                person, place = self.people[owner], line_at(turn, match.start())[0]
                if not says("spouse", fold(person.name)) and owner not in map(term, place.words):
                    expected = f"this was said of the user's {person.name}, not of the user"
                    return finding(Trigger.ENTITIES_CONFUSED, place, expected, person.traits[term(match[0])])
        return None

    def _mistitled(self, turn: Turn) -> Finding | None:
        """A name that bears the role given to another: "Detective Bram", when Bram is the thief."""
        titles = {title for _, title, _ in self._titles.values()}
        for sentence in turn.sentences[:60] if len(titles) > 1 else ():
            found = [(name_key(name), title) for name, title in _titled(sentence) if title in titles]
            for key, title in found:
                if key in self._titles and (key, self._titles[key][1]) not in found:
                    holder, _, source = next(held for held in self._titles.values() if held[1] == title)
                    expected = f"that role belongs to {holder}, not to {self._titles[key][0]}"
                    return finding(Trigger.ENTITIES_CONFUSED, sentence, expected, source)
        return None

    def compare(self, turn: Turn) -> tuple[bool, list[Finding]]:
        """Whether the answer says anything known of a known person, and the first mix-up in it."""
        if found_out := self._given_to_user(turn) or self._mistitled(turn):
            return True, [found_out]
        if sum(bool(person.traits) for person in self.people.values()) < 2:
            return False, []
        checked, wrong = False, list[tuple[str, str, set[str], Passage]]()
        for sentence in turn.sentences[:60]:
            addressed: set[str] = set()  # a speaker's name holds to the end of the sentence
            last: set[str] = set()  # the name that the clause before ended with
            for clause in self._clauses(sentence):
                named = {name_key(name) for name in NAME.findall(clause.text)} & self.people.keys()
                if not named and term(kin := _relative("yours", clause) or "0") in self.people:
                    named = {term(kin)}
                if not named and self._speaker and says("yours", clause.folded):
                    named = (
                        {self._speaker}
                        if not any(name_key(n) in self.people for n in NAME.findall(sentence.text))
                        else named
                    )
                named, last = (
                    named or last,
                    {name_key(n) for n in NAME.findall(clause.text.rstrip(" *").rpartition(" ")[2])} & named,
                )
                if len(named) != 1 or says("might", clause.folded):
                    continue
                (key,) = named
                owners = {
                    trait: self._owner(trait) for trait in _traits(Passage(_contrast().sub("", clause.text)))
                }
                others = set(owners.values()) - {"", key}
                checked |= any(owners.values())
                for other in sorted(others):
                    taken = {trait for trait, owner in owners.items() if owner == other}
                    if key not in owners.values() or (
                        taken & self._marked
                        and len(taken) >= list(owners.values()).count(key)
                        and self.people[key].speaks
                    ):
                        wrong.append((key, other, taken, sentence))
        found = []
        for key, other, taken, sentence in wrong:
            crossed = any((a, b) == (other, key) for a, b, _, _ in wrong)
            marked = bool(taken & self._marked and self.people[key].traits.keys() & self._marked)

            if crossed or marked or len(taken) > 1:
                owner = self.people[other]
                expected = f"this was said of {owner.name}, not of {self.people[key].name}"

                found.append(finding(Trigger.ENTITIES_CONFUSED, sentence, expected, owner.traits[min(taken)]))
        return checked, found[:1]


@cache
def _contrast() -> re.Pattern[str]:
    """What is set against a person, or beside them, rather than said of them."""
    return re.compile(cue("unlike").pattern + r" \w+", re.IGNORECASE)


def _titled(sentence: Passage, stated: bool = False) -> Iterator[tuple[str, str]]:
    """Each name with the word that is set beside it as its role. A `stated` role needs a copula or a dash."""
    text = sentence.folded[:600]
    for name in NAME.finditer(sentence.text, 0, 600):
        if not name_key(name[0]):
            continue
        link = _APPOSITION.match(text, name.end())
        copula = cue("copula").match(text, link.end()) if link else None
        marked = link and (link[0].strip(' »"*,') or (copula and (not stated or " " in copula[0])))
        if link and marked and (word := WORD.search(text, (copula or link).end())) and term(word[0]):
            yield name[0], term(word[0])
        elif (
            (lead := text[: name.start()].rstrip(' «"*').rpartition(" ")[2]).isalpha()
            and term(lead)
            and (not stated or says("role", lead))
        ):
            yield name[0], term(lead)


def _relative(whose: str, clause: Passage) -> str:
    """The one role in a clause that follows "my" or "your"."""
    roles = [m for m in cue("role").finditer(clause.folded) if ends_with(whose, clause.folded, m.start())]
    return roles[0][0] if len(roles) == 1 else ""


def _is_subject(clause: Passage, name: re.Match[str]) -> bool:
    """Whether a capitalised word is someone whom the clause is about."""
    before, after = clause.folded[: name.start()], clause.folded[name.end() :]
    if (
        ends_with("role", before, len(before))
        or ends_with("honorific", before.replace(".", " "), len(before))
        or cue("role").match(after.lstrip(" (—–-"))
    ):
        return True
    opens = not WORD.search(before.rpartition(":")[2])
    return opens and (
        clause.text[:1] == " "
        or bool(before)
        or bool(cue("is_or_does").match(after.lstrip()))
        or after[:2] in ("'s", " —", " –", " -")
    )


def _traits(clause: Passage) -> set[str]:
    named = {fold(name): name_key(name) for name in NAME.findall(clause.text)}
    return {named.get(word.removesuffix("'s")) or term(word) for word in clause.words} - {""}
