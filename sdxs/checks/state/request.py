"""What the user has just asked to have done, in their own words or by agreeing to a proposal."""

import re

from sdxs.checks.analysis.calls.effects import LOOKS
from sdxs.checks.analysis.lazy import lazy
from sdxs.checks.analysis.text import WORD, Passage, Turn
from sdxs.checks.analysis.verbs import kinds_in, verbs

_READ = 1200  # characters
_EDITS = frozenset({"change", "create", "save"})
_ALIKE = _EDITS | {"move", "exchange", "book", "delete", "cancel"}  # one is often reported as another
_PARTS = re.compile(r"[,;:)]")


class UserRequest:
    def __init__(self, turn: Turn, offer: str = "") -> None:
        """`offer` is the text of the answer that the user is replying to."""
        self.turn, self.index, self.text, self.language = turn, turn.index, turn.text, turn.language
        self.head = turn.part(0, _READ)
        self._offer = turn.with_text(offer[-_READ:])

    @property
    def has_material(self) -> bool:
        text = self.head.text.strip()
        return bool(self.turn.message.documents) or len(text) > 400 or "\n" in text

    @lazy
    def wants_prose(self) -> bool:
        """Whether an account of actions is wanted, and not the actions: a story, release notes."""
        return self.head.says("tools.wants_prose", 120)

    @lazy
    def agreed(self) -> bool:
        """Whether the assistant proposed an action, and the user said yes or gave what it was waiting for."""
        ending, head = self._offer.part(-400), self.head
        proposes = (
            ending.says("tools.proposes")
            or any(  # "Apply these?"
                one.text.endswith("?") and one.words[:1] and one.words[0] in verbs(head.lexicon)
                for one in self._offer.sentences[-1:]
            )
        )
        if not proposes or self._declined:
            return False
        if "?" in head.text and not head.says("tools.please") and len(head.sentences) < 2:
            return False  # "ok, what did you change?"
        supplied = "?" not in head.text and ending.says("tools.intends") and not head.says("tools.leaves")
        acts = kinds_in(self._offer) - LOOKS or self.ordered
        return bool(acts) and (supplied or head.says("tools.agrees", 160))

    @lazy
    def ordered(self) -> set[str]:
        """The kinds of action that the user's own words call for."""
        return set().union(*map(_orders, self.head.sentences[:20]))

    @property
    def awaits_action(self) -> bool:
        asked = self.head.says("tools.please") and not self.head.says("tools.leaves") and not self._declined
        return self.agreed or (asked and bool(self.ordered - LOOKS))

    def asks_for(self, kind: str) -> bool:
        kinds = self.ordered | (kinds_in(self._offer) if self.agreed else set())
        if kind == "do":
            return self.agreed or (bool(kinds - LOOKS) and not self._declined)
        return kind in kinds or (kind in _ALIKE and bool(kinds & _ALIKE) and (self.agreed or kind in _EDITS))

    @lazy
    def _declined(self) -> bool:
        return self.head.says("tools.declines", 200)


def _orders(sentence: Passage) -> set[str]:
    """The verbs that stand where an order does, and the nouns that are wished for: "I'd like a refund"."""
    kinds, listed = set(), sentence.lexicon.words
    for words in map(WORD.findall, _PARTS.split(sentence.folded)):
        for place, word in enumerate(words):
            if words[0] in listed("tools.asks_about") or word in listed("tools.embeds"):
                break  # "explain how we send mail" orders no sending
            verb = verbs(sentence.lexicon).get(word)
            if not verb or verb.form not in ("base", "noun"):
                continue
            leads = not place or words[place - 1] in listed("progress.lead_in")
            wished = not listed("tools.wishes").isdisjoint(words[max(place - 3, 0) : place])
            wished = wished and words[place - 1] not in listed("tools.owners")
            if leads or wished or sentence.lexicon.says("tools.imperative", word):
                kinds.add(verb.kind)
    return kinds
