"""Where a session's exchanges lie. One is a person's turn, and all that the assistant does until the next."""

from collections.abc import Iterable
from dataclasses import dataclass

from sdxs.protocol.messages import Message
from sdxs.protocol.profile import Profile
from sdxs.protocol.speakers import is_typed


@dataclass(frozen=True)
class ExchangeSpan:
    start: int  # its first message
    reply: int  # its last answer
    reaction: int | None = None  # the person's next message


class ExchangeSpans:
    """`answered` holds all that have an answer, and `replied` those of them that end in a whole reply.

    Each attempt at a recovery is one of its own.
    """

    def __init__(self, profile: Profile) -> None:
        self.answered: list[ExchangeSpan] = []
        self.replied: list[ExchangeSpan] = []
        self._profile = profile
        self._start = 0
        self._answered = False

    def note(self, index: int, message: Message) -> None:
        ends_in_reply = bool(self.replied) and self.replied[-1].start == self._start
        if message.role == "assistant":
            if self.answered and self.answered[-1].start == self._start:
                self.answered.pop()
            self.answered.append(ExchangeSpan(self._start, index))
        if message.role == "assistant" and (message.text.strip() or message.tool_calls):
            self._answered = True
            if ends_in_reply:
                self.replied.pop()
            if not message.tool_calls and message.interrupted is None:
                self.replied.append(ExchangeSpan(self._start, index))
        elif self._answered:
            typed = is_typed(message) and not self._profile.asks_for_dashboard(message.text[:100])
            if typed:
                self.answered[-1] = ExchangeSpan(self._start, self.answered[-1].reply, index)
            if typed and ends_in_reply:
                self.replied[-1] = ExchangeSpan(self._start, self.replied[-1].reply, index)
            if typed or message.step in ("feedback", "reset"):
                self._start, self._answered = index, False


def spans_of(messages: Iterable[Message], profile: Profile) -> ExchangeSpans:
    spans = ExchangeSpans(profile)
    for index, message in enumerate(messages):
        spans.note(index, message)
    return spans
