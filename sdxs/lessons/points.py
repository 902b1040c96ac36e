"""Reads the points that a correction makes: what the person wants, what they do not, and a line for it."""

import re
from dataclasses import dataclass, field, replace
from typing import NamedTuple
from zlib import crc32

from sdxs.checks.analysis.hindsight.features import split_paste
from sdxs.checks.analysis.text import WORD, Passage, clip, fold
from sdxs.checks.languages import lexicon_for
from sdxs.lessons import lines
from sdxs.lessons.language import ACTS, Frame, Language, language, language_code, light_stems

Terms = frozenset[
    int
]  # checksums of stems, so that a stored lesson holds nobody's words. A number's is negative
_SENTENCES, _LONGEST = 8, 300
_MOST_TERMS = 10
_SHORT = 160  # characters of a message that makes one point, however many sentences it has
_SYMPTOMS = ("hindsight.not_working", "hindsight.broken", "hindsight.error")
_CLAUSE_END = r"[,;:!?]+(?:\s+|$)|\s[-–—]+\s|\s?[()](?:\s|$)|\s\(|\s(?=<joint>\s)"
_MARKER = re.compile(r"^(?:[-*•>#]+|\d{1,2}[.)])\s+")
_LOGGED = re.compile(r"(?i)\W*\w*(?:error|fatal|warning|exception):")
_ASPECT = re.compile(r"^за(?=\w{3})|(?<=\w\w[бвмп])л$")  # tells the two aspects of a Russian verb apart
_NAME = re.compile(r"\d|\w [A-ZА-Я]|`")


class Subject(NamedTuple):
    """What a point is about. This is all that is compared."""

    wanted: Terms = frozenset()
    unwanted: Terms = frozenset()
    terms: Terms = frozenset()  # those two, and the rest
    act: str = ""  # one of ACTS, if it names one
    states: bool = False  # it states a fact, and neither asks nor blames

    @property
    def key(self) -> tuple[object, ...]:
        """The same in every process, and lower for a narrower subject."""
        return len(self.terms), *map(sorted, (self.terms, self.wanted, self.unwanted)), self.act, self.states


@dataclass(frozen=True, slots=True)
class Point:
    subject: Subject
    words: str
    line: str = ""
    rank: int = 9  # of the line; the lowest is the best
    aside: bool = False  # it comes with the report of a fault, as a habitual closing phrase does


@dataclass
class _Reading:
    wanted: set[int] = field(default_factory=set)
    unwanted: set[int] = field(default_factory=set)
    blamed: set[int] = field(default_factory=set)  # what the assistant did
    about: set[int] = field(default_factory=set)
    lines: list[tuple[int, str]] = field(default_factory=list)
    acts: list[str] = field(default_factory=list)
    framed: bool = False
    blames: bool = False


def terms(text: str) -> set[int]:
    lexicon, light, folded = lexicon_for(), light_stems(), fold(text)
    words = (w for w in WORD.findall(folded) if w not in lexicon.stopwords or f"`{w}`" in folded)
    stems = map(lexicon.stem, words)
    telling = (stem for stem in stems if stem not in light and (stem[1:] or stem.isdigit()))
    bare = (_ASPECT.sub("", stem) for stem in telling)
    return {crc32(stem.encode()) * (-1 if stem.isdigit() else 1) for stem in bare}


def points(said: str) -> tuple[Point, ...]:
    """None for a pasted log, or for a bare report that something does not work."""
    prose, pasted = split_paste(Passage(said))
    if "\n" not in said.strip() and len(said) <= _LONGEST and not prose.text:
        prose, pasted = Passage(said), ""  # one line that names a few paths
    sentences = [one.text for one in prose.sentences[:_SENTENCES] if len(one.text) <= _LONGEST]
    sentences = [one for one in sentences if not _LOGGED.match(one)]
    speech = language(language_code(prose.text))
    reports = bool(pasted.strip()) or _is_symptom(prose.text)
    found = [point for one in sentences if (point := _point([one], speech, reports))]
    whole = len(sentences) > 1 and len(prose.text) <= _SHORT and _point(sentences, speech, reports)
    if whole and not whole.subject.states and whole.subject not in (point.subject for point in found):
        found.append(whole)
    quote = clip(prose.text, 1000) if len(prose.text) <= _SHORT else ""
    return tuple(replace(point, words=quote or point.words) for point in found)


def _is_symptom(text: str) -> bool:
    passage = Passage(text)
    return any(passage.says(name) for name in _SYMPTOMS)


def _point(sentences: list[str], speech: Language, reports: bool) -> Point | None:
    read, words = _Reading(), " ".join(sentences)
    clauses = [clause for sentence in sentences for clause in _clauses(sentence, speech)]
    if clauses and speech.compile("<narrates>").match(clauses[0]) and len(sentences) == 1:
        clauses = [clause for clause in clauses if not speech.compile("<order>").match(clause)]
    plain = [clause for at, clause in enumerate(clauses) if not _read(clauses, at, speech, read)]
    plain = [clause for clause in plain if not _is_symptom(clause)]
    # Of "you wrote the commit message in German", only a part is unwanted, and it does not say which.
    (read.about if len(read.blamed) > 2 else read.unwanted).update(read.blamed)
    states = not (read.framed and (read.wanted or read.unwanted or read.blames))
    if len(sentences) == 1 or not states:
        read.about.update(*map(terms, plain))
    if fact := _fact(plain, words, speech, contrasted=bool(read.unwanted)):
        read.lines.append((6, fact))
    both = read.wanted & read.unwanted
    subject = Subject(
        frozenset(read.wanted - both),
        frozenset(read.unwanted - both),
        frozenset(read.wanted | read.unwanted | read.about),
        next(iter(read.acts), ""),
        states,
    )
    if not (3 if states else 1) <= len(subject.terms) <= _MOST_TERMS or (states and _is_symptom(words)):
        return None
    rank, line = min(read.lines, key=lambda one: one[0], default=(9, ""))
    return Point(subject, words, line, rank, reports and not read.blames and not speech.has("told", words))


def _clauses(sentence: str, speech: Language) -> list[str]:
    """Without abuse or fillers. A condition stays with the clause before it."""
    text = _MARKER.sub("", sentence).replace("’", "'").replace("ё", "е").replace("**", "")
    text = " ".join(speech.compile(r"\b<abuse>\b").sub("", text).split()).rstrip(".… ")
    found: list[str] = []
    for part in speech.compile(_CLAUSE_END).split(text):
        clause = speech.compile(r"^(?:<filler>(?:\s+|$))+").sub("", part.strip())
        if found and terms(found[-1]) and speech.compile(r"<condition>\b").match(part):
            found[-1] += f", {part}"
        elif bare := speech.compile(r"((?:<use> |<told> (?:to <use> )?)\S+) (not \S+)").fullmatch(clause):
            found += bare.groups()
        elif clause:
            found.append(clause)
    return found


def _frame(clause: str, speech: Language) -> tuple[Frame, dict[str, str]] | None:
    for frame in speech.frames:
        if match := frame.pattern.fullmatch(clause):
            return frame, match.groupdict("")
    return None


def _read(clauses: list[str], at: int, speech: Language, read: _Reading) -> bool:
    """Adds what a clause says, if a frame fits it."""
    clause, before = clauses[at], clauses[at - 1] if at else ""
    fitted = _frame(clause, speech)
    if not fitted and speech.compile("<told>").fullmatch(before):
        fitted = _frame(f"{before} {clause}", speech)
    if not fitted:
        return False
    frame, parts = fitted
    if not parts or (not frame.line and _is_symptom(" ".join(parts.values()))):
        return True
    wanted, *condition = speech.compile(r"\b<condition>\b").split(parts.get("yes", ""), 1)
    read.wanted |= terms(wanted or parts.get("yes", ""))
    unwanted = terms(parts.get("no", "")) | terms(parts.get("verb", ""))
    (read.blamed if frame.blames else read.unwanted).update(unwanted)
    read.about |= terms(" ".join([parts.get("about", ""), *condition]))
    read.blames |= frame.blames
    read.framed |= not frame.contrasts
    read.acts += [frame.act] if frame.act else [act for act in ACTS if speech.has(act, clause)]
    if frame.contrasts and (choice := _choice(before, speech)):
        read.lines.append((5, lines.worded(speech.stock["choice"], {"yes": choice}, speech)))
    if frame.contrasts and not (_is_symptom(before) or read.blames or read.wanted) and terms(before):
        read.wanted |= terms(before)
        read.framed = True
    opening = before if at == 1 and speech.compile(r"<condition>\b").match(before) else ""
    if frame.line and terms(" ".join(parts.values())):
        line = lines.worded(frame.line, parts, speech, opening)
        read.lines.append((frame.rank + 3 * speech.has("pronoun", line.partition(" before ")[0]), line))
    read.lines = [one for one in read.lines if one[1]]
    return True


def _choice(clause: str, speech: Language) -> str:
    """The "pnpm" of "I said pnpm, not npm"."""
    match = speech.compile(r"(?:<chosen> )?(?!<order>|<unnamed>\b)(\S+(?: \S+)?)").fullmatch(clause)
    return match[1] if match and terms(match[1]) and not speech.has("is", match[1]) else ""


def _fact(plain: list[str], words: str, speech: Language, contrasted: bool) -> str:
    """A statement is a line if it gives a figure or a name, or is set against what was wrong."""
    for clause in plain:
        stated = speech.has("states", clause) and len(terms(clause)) > 1 and not words.endswith(f"{clause}?")
        if stated and (contrasted or _NAME.search(clause)) and not speech.has("vague", clause):
            return lines.worded(speech.stock["fact"], {"yes": clause}, speech)
    return ""
