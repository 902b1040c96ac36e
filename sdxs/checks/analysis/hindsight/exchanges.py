"""Cuts a session into exchanges, each with the message in which the user reacts to it."""

from dataclasses import dataclass

from sdxs.checks.analysis.text import Passage, Turn

REPLY_WITHIN = 4  # answers, in which the assistant's first words count as its reply


@dataclass(slots=True)
class Exchange:
    request: Passage  # the user's message that opened it
    opening: Passage  # the assistant's first words in it
    answer: Turn  # its last answer
    words: Turn  # its last answer with any text
    worked: bool  # it made calls
    reaction: Turn  # the user's next message
    reply: Turn | None = None  # the assistant's first words after that
    seen: dict[str, float] | None = None  # its features before the reply, once they are known


class Exchanges:
    def __init__(self) -> None:
        self._request = self._opening = Passage("")
        self._answer: Turn | None = None
        self._words: Turn | None = None
        self._worked = False
        self._waiting: list[Exchange] = []  # for the reply; one for each message, if the user sent several
        self._since = 0

    def note(self, turn: Turn) -> list[Exchange]:
        """The exchanges of which this message tells more: it is their reaction, or their reply."""
        if turn.role == "user":
            return self._react(turn)
        if turn.role != "assistant":
            return []
        if not self._since and self._waiting:
            self._request, self._opening = self._waiting[-1].reaction, Passage("")
            self._words, self._worked = None, False
        self._answer, self._since = turn, self._since + 1
        self._worked |= bool(turn.message.tool_calls)
        if not turn.text.strip():
            return []
        self._words, self._opening = turn, self._opening if self._opening.text else turn
        replied, self._waiting = self._waiting if self._since <= REPLY_WITHIN else [], []
        for exchange in replied:
            exchange.reply = turn
        return replied

    def _react(self, turn: Turn) -> list[Exchange]:
        answer = self._answer
        if not answer:
            self._request = turn
            return []
        exchange = Exchange(self._request, self._opening, answer, self._words or answer, self._worked, turn)
        self._waiting, self._since = [*(self._waiting[-3:] if not self._since else ()), exchange], 0
        return [exchange]
