"""Proper names in a sentence, and the roles that stand beside them."""

import re
from collections.abc import Iterator
from functools import lru_cache

from sdxs.checks.actions.lexicon import phrases
from sdxs.checks.context.wording import counted, cue, ends_with, says, sections, term
from sdxs.checks.quantities.lexicon import lexicon
from sdxs.checks.text import WORD, Passage, Turn, fold

REACH = 600  # characters read of one sentence
_WORD = re.compile(r"(?<![\w'’-])(?:[^\W\d_a-z][^\W\d_A-Z]{1,20}|[a-z]{2,12}-\d{1,3})(?![\w-])")
_SPEAKER = re.compile(rf"[\[<]?({_WORD.pattern})(?:[\]>]:?|:) ")
_APPOSITION = re.compile(r'[»"*]{0,2},? (\(|[—–] )?')


@lru_cache(maxsize=4096)
def name_key(name: str) -> str:
    """A name without its case ending; empty for a word that names nobody."""
    if not (name.istitle() or name[-1:].isdigit()):
        return ""
    word = fold(name)
    calendar = word in lexicon().months or word in counted("weekdays")[1]
    if calendar or not term(word) or says("role", word) or says("honorific", word):
        return ""
    endings = (ending for listed in sections("endings") for ending in listed)
    return next((word.removesuffix(e) for e in endings if word.endswith(e) and len(word) > len(e) + 1), word)


def names(text: str) -> list[re.Match[str]]:
    """Capitalised words, and machines such as `db-01`."""
    return [match for match in _WORD.finditer(text, 0, REACH) if name_key(match[0])]


def name_at(text: str, at: int) -> re.Match[str] | None:
    match = _WORD.match(text, at)
    return match if match and name_key(match[0]) else None


def speaker(turn: Turn) -> str:
    """The name that a message of a group chat opens with."""
    label = _SPEAKER.match(turn.text) if turn.role == "user" else None
    return label[1] if label and name_key(label[1]) and not says("turn_label", fold(label[1])) else ""


def titled(sentence: Passage, *, stated: bool = False) -> Iterator[tuple[str, str]]:
    """Each name with the term set beside it. A `stated` one is tied to it, or is a known role."""
    text = sentence.folded[:REACH]
    for name in names(sentence.text):
        title = ""
        if link := _APPOSITION.match(text, name.end()):
            copula = cue("copula").match(text, link.end())
            tied = link[1] or (copula and (not stated or " " in copula[0]))
            if tied and (word := WORD.search(text, (copula or link).end())):
                title = term(word[0])
        before = [w for w in text[: name.start()].replace(".", " ").split()[-3:] if not says("honorific", w)]
        lead = "".join([word for word in before if word.strip('«"*')][-1:]).removesuffix(",")
        if not title and lead.isalpha() and (not stated or says("role", lead)):
            title = term(lead)
        if title:
            yield name[0], title


def is_subject(clause: Passage, name: re.Match[str]) -> bool:
    """Whether a name is of someone whom the clause is about."""
    before, after = clause.folded[: name.start()].replace(".", " "), clause.folded[name.end() :]
    if (
        ends_with("role", before)
        or ends_with("honorific", before)
        or cue("role").match(after.lstrip(" (—–-"))
    ):
        return True
    if cue("whereas").fullmatch(before.strip()):
        return True
    if WORD.search(before.rpartition(":")[2]):
        return False
    if phrases("tools.any_past").match(after, 1):
        return True
    return bool(before or cue("is_or_does").match(after.lstrip()) or after[:2] in ("'s", " —", " –", " -"))


def relative(whose: str, clause: Passage) -> str:
    """The one role in a clause that follows the cue `whose`: "my dad". Close kin need no such word."""
    text = clause.folded
    roles = [m for m in cue("role").finditer(text) if ends_with(whose, text, m.start()) or says("kin", m[0])]
    return roles[0][0] if len(roles) == 1 else ""
