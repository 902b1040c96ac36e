"""Verbs of action, each with the kind of thing that it does."""

from functools import cache
from typing import NamedTuple

from sdxs.checks.analysis.text import Passage
from sdxs.checks.languages import Lexicon, entries, texts


class Verb(NamedTuple):
    kind: str
    form: str  # "base", "noun", "active", "passive", or "past" for one that serves both voices


@cache
def verbs(lexicon: Lexicon) -> dict[str, Verb]:
    """Each form of each verb: a root with one of its language's endings, or an irregular form."""
    regular, irregular = dict[str, Verb](), dict[str, Verb]()
    for code in lexicon.codes:
        endings = {form: list(entries(listing)) for form, listing in texts(code, "endings").items()}
        for kind, listing in texts(code, "verbs").items():
            for root, _, form in (entry.partition(":") for entry in entries(listing)):
                irregular |= {root: Verb(kind, form)} if form else {}
                for name, tails in () if form else endings.items():
                    regular |= {root + tail.strip("-"): Verb(kind, name) for tail in tails}
    return regular | irregular


@cache
def past_forms(lexicon: Lexicon) -> frozenset[str]:
    return frozenset(word for word, verb in verbs(lexicon).items() if verb.form not in ("base", "noun"))


def kinds_in(passage: Passage) -> set[str]:
    known = verbs(passage.lexicon)
    return {known[word].kind for word in passage.words if word in known}


def is_order(passage: Passage) -> bool:
    """Whether it opens with a verb that asks for something."""
    lexicon = passage.lexicon
    word = next(
        (word for word in passage.part(0, 80).words if word not in lexicon.words("progress.lead_in")), ""
    )
    verb = verbs(lexicon).get(word)
    return word in lexicon.words("progress.orders") or bool(verb and verb.form == "base" and word[-1] != "s")
