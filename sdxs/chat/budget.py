"""The limit on model calls and tokens in one turn, for the live loop and the proxy alike."""

from dataclasses import dataclass

from sdxs.chat.context import tokens_in
from sdxs.protocol.messages import Message
from sdxs.protocol.profile import Settings


@dataclass
class TurnBudget:
    calls: int = 0
    tokens: int = 0

    def charge(self, answer: Message, estimated_input: int) -> None:
        """Count one call of the model. Estimates stand in where the provider reported no tokens."""
        self.calls += 1
        self.tokens += (answer.input_tokens or estimated_input) + (answer.output_tokens or tokens_in(answer))

    def exhausted(self, limits: Settings) -> str:
        """Say why no further call may be made; empty while one may."""
        if self.tokens >= limits.max_tokens:
            return f"The turn used up its budget of {limits.max_tokens:,} tokens"
        if self.calls >= limits.max_steps:
            return f"The turn used up its budget of {limits.max_steps} model calls"
        return ""
