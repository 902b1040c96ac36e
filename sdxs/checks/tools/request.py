"""What the user has just asked to have done, in their own words or by agreeing to a proposal."""

from functools import cached_property

from sdxs.checks.actions.calls import LOOKS, kinds_in
from sdxs.checks.actions.lexicon import says, verbs, wordlist
from sdxs.checks.text import Passage, Turn
from sdxs.checks.tools.claims import stated

_CLOSE = {"change", "create", "save", "move", "exchange", "book", "delete", "cancel"}


class Request:
    def __init__(self, turn: Turn | None = None, answer: Turn | None = None) -> None:
        """`answer` is the one that the user is replying to."""
        self.turn = turn
        self.index = turn.index if turn else -1
        self.words = Passage(turn.text[:1200] if turn else "")
        self._offer = Passage(answer.text[-1200:] if answer else "")

    @property
    def has_material(self) -> bool:
        return bool(self.turn and (self.turn.message.documents or len(self.turn.text) > 400))

    @property
    def wants_text(self) -> bool:
        """A text is to be written or translated, so its "I" is not the assistant."""
        return says("tools.wants_text", self.words.folded[:200])

    @cached_property
    def declined(self) -> bool:
        return says("tools.declines", self.words.folded[:200])

    @cached_property
    def agreed(self) -> bool:
        """The assistant proposed an action, and the user said yes."""
        answered = "?" not in self.words.text and says("tools.intends", self._offer.folded[-200:])
        return (
            (
                any(stated("tools.agrees", one) for one in self.words.sentences[:3])
                or (answered and not self._leaves)
            )
            and not self.declined
            and says("tools.proposes", self._offer.folded[-400:])
            and bool(kinds_in(self._offer.text) - LOOKS or self.ordered)
        )

    @cached_property
    def ordered(self) -> set[str]:
        """The kinds of action that the user's own words call for."""
        kinds = set()
        for sentence in self.words.sentences:
            if not (sentence.words and sentence.words[0] in wordlist("tools.asks_about")):
                kinds |= _kinds(sentence.words)
        return kinds

    @cached_property
    def awaits_action(self) -> bool:
        """The user agreed to a proposal, or asked in so many words for an action."""
        asked = says("tools.please", self.words.folded) and bool(self.ordered - LOOKS)
        return self.agreed or (asked and not self.declined and not self._leaves)

    @property
    def _leaves(self) -> bool:
        return says("tools.leaves", self.words.folded)

    def asks_for(self, kind: str) -> bool:
        kinds = self.ordered | (kinds_in(self._offer.text) if self.agreed else set())
        if kind == "do":
            return self.agreed or bool(kinds - LOOKS and not self.declined)
        return kind in kinds or (
            kind in _CLOSE and bool(kinds & _CLOSE) and (self.agreed or kind in ("change", "create", "save"))
        )


def _kinds(words: list[str]) -> set[str]:
    """Of the verbs that are not in the past, nor nouns after an article."""
    kinds = set()
    for before, word in zip(["", *words], words, strict=False):
        verb = verbs().get(word)
        if (
            verb
            and verb.form in ("base", "noun")
            and not (word in wordlist("actions.also_nouns") and before in wordlist("tools.articles"))
        ):
            kinds.add(verb.kind)
    return kinds
