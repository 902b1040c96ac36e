"""What the user has just asked to have done, in their own words or by agreeing to a proposal."""

import re
from itertools import dropwhile

from sdxs.checks.actions.calls import LOOKS, kinds_in
from sdxs.checks.actions.lexicon import phrases, says, stems, verbs, wordlist
from sdxs.checks.language import stem, stopwords
from sdxs.checks.lazy import lazy
from sdxs.checks.text import WORD, Passage, Turn

_READ = 1200  # characters
_EDITS = frozenset({"change", "create", "save"})
_ALIKE = _EDITS | {"move", "exchange", "book", "delete", "cancel"}  # one is often reported as another
_PARTS = re.compile(r"[,;:)]")


class Request:
    def __init__(self, turn: Turn | None = None, answer: Turn | None = None) -> None:
        """`answer` is the one that the user is replying to."""
        self.turn = turn
        self.index = turn.index if turn else -1
        self.words = turn if turn and len(turn.text) <= _READ else Passage(turn.text[:_READ] if turn else "")
        self._offer = Passage(answer.text[-_READ:] if answer else "")

    @property
    def has_material(self) -> bool:
        text = self.words.text.strip()
        return bool(self.turn and self.turn.message.documents) or len(text) > 400 or "\n" in text

    @lazy
    def wants_text(self) -> bool:
        """A letter is to be written or translated, so its "I" is not the assistant."""
        return says("tools.wants_text", self.words.folded[:200])

    @lazy
    def wants_prose(self) -> bool:
        """An account of deeds is wanted, not the deeds: a story, release notes, a translation."""
        return says("tools.wants_prose", self.words.folded[:120])

    @lazy
    def agreed(self) -> bool:
        """The assistant proposed an action, and the user said yes or gave what it was waiting for."""
        offer, words = self._offer.folded, self.words.folded
        if not says("tools.proposes", offer[-400:]) or self._declined:
            return False
        if "?" in words and not says("tools.please", words) and len(self.words.sentences) < 2:
            return False  # "ok, what did you change?"
        supplied = (
            "?" not in words and says("tools.intends", offer[-400:]) and not says("tools.leaves", words)
        )
        return (supplied or says("tools.agrees", words[:160])) and bool(
            kinds_in(offer) - LOOKS or self.ordered
        )

    @lazy
    def ordered(self) -> set[str]:
        """The kinds of action that the user's own words call for."""
        return set().union(*map(_orders, self.words.sentences[:20]))

    @lazy
    def commands(self) -> list[str]:
        """The verbs that order a deed, known or not: an unknown one is told by its ending or its object."""
        found = []
        for sentence in self.words.sentences[:20]:
            if not wordlist("tools.embeds").isdisjoint(sentence.words[:5]):
                continue
            for part in re.split(rf"[,;:]|{phrases('progress.joints').pattern}", sentence.folded):
                words = list(dropwhile(wordlist("progress.lead_in").__contains__, WORD.findall(part)))
                if not words or words[0] in stopwords() or words[0] in wordlist("progress.orders"):
                    continue
                if verb := verbs().get(words[0]):
                    orders = verb.form == "base" and verb.kind not in LOOKS
                else:
                    orders = bool(phrases("tools.any_order").match(" ".join(words[:3])))
                found += words[:1] * (orders and stem(words[0]) not in stems("tools.mental"))
        return found

    @lazy
    def awaits_action(self) -> bool:
        words = self.words.folded
        asked = says("tools.please", words) and not says("tools.leaves", words) and not self._declined
        return self.agreed or (asked and bool(self.ordered - LOOKS))

    def asks_for(self, kind: str) -> bool:
        kinds = self.ordered | (kinds_in(self._offer.text) if self.agreed else set())
        if kind == "do":
            return self.agreed or (bool(kinds - LOOKS) and not self._declined)
        return kind in kinds or (kind in _ALIKE and bool(kinds & _ALIKE) and (self.agreed or kind in _EDITS))

    @lazy
    def _declined(self) -> bool:
        return says("tools.declines", self.words.folded[:200])


def _orders(sentence: Passage) -> set[str]:
    """The verbs that stand where an order does, and the nouns that are wished for: "I'd like a refund"."""
    kinds = set()
    for part in _PARTS.split(sentence.folded):
        words = WORD.findall(part)
        if words and words[0] in wordlist("tools.asks_about"):
            continue
        for place, word in enumerate(words):
            if word in wordlist("tools.embeds"):  # "explain how we send mail" orders no sending
                break
            verb = verbs().get(word)
            if not verb or verb.form not in ("base", "noun"):
                continue
            leads = not place or words[place - 1] in wordlist("progress.lead_in")
            wished = not wordlist("tools.wishes").isdisjoint(words[max(place - 3, 0) : place])
            if (
                leads
                or (wished and words[place - 1] not in wordlist("tools.owners"))
                or says("tools.imperative", word)
            ):
                kinds.add(verb.kind)
    return kinds
