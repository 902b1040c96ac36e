"""An existing OpenAI or Anthropic client under the loop, in a few lines."""

from collections.abc import Callable, Iterable
from os import PathLike
from pathlib import Path
from typing import Any

from sdxs.chat import operator
from sdxs.chat.loop import Loop, MemorySession, Mode, Reply
from sdxs.chat.providers import Provider, ProviderError, from_client
from sdxs.chat.review import Tiers
from sdxs.chat.tools import Folder, Tool
from sdxs.checks.rule import Rule
from sdxs.errors import InputError
from sdxs.monitor import Monitor
from sdxs.oracles import OracleLike
from sdxs.protocol.messages import Message
from sdxs.protocol.profile import Profile
from sdxs.protocol.terms import StopAction

__all__ = ["Chat", "ProviderError", "Reply"]


class Chat:
    """One conversation, checked at each answer and, in auto mode, recovered when it fails.

    `tools` are plain functions. File oracles look in `folder`. Other keywords go into each request.
    """

    def __init__(
        self,
        client: object,
        model: str,
        *,
        system: str = "",
        mode: Mode = "auto",
        tools: Iterable[Callable[..., object]] = (),
        oracles: Iterable[OracleLike] = (),
        profile: Profile | dict[str, Any] | str | PathLike[str] | None = None,
        rules: Iterable[Rule] = (),
        folder: str | PathLike[str] = ".",
        **options: Any,
    ) -> None:
        self.monitor = Monitor(profile, rules=rules)
        self._session = MemorySession(self.monitor)
        self._provider = client if isinstance(client, Provider) else from_client(client, model, **options)
        self._mode, self._folder = mode, Folder(Path(folder))
        self._tools, self._oracles = list(map(Tool.of, tools)), list(oracles)
        self._tiers = Tiers(self.monitor.profile)
        self._last = self._loop(())
        if system:
            self._session.append(Message(role="system", text=system))

    def send(self, text: str, *, oracles: Iterable[OracleLike] = ()) -> Reply:
        """Say something, and get the answer with its assessment. These `oracles` hold for this turn only."""
        self._last = self._loop(oracles)
        return self._last.send(text)

    def resume(self) -> Reply:
        """Go on after a provider's error or a spent budget, without saying anything anew."""
        return self._last.resume()

    @property
    def next_step(self) -> str | None:
        """What `recover` would tell the model."""
        step = self._last.prepared()
        return step.text if step else None

    def recover(self, text: str | None = None) -> Reply:
        """In assist mode, send the prepared step, or `text` in its place."""
        return self._last.recover(text)

    def release(self, reason: str, *, by: str, action: str = StopAction.HUMAN_ACTION) -> None:
        """End a SAFE-STOP, recording who did so and why."""
        if action not in tuple(StopAction):
            raise InputError(f"action: {action!r} is not one of {', '.join(StopAction)}")
        operator.release(self._session, StopAction(action), reason, by)

    def _loop(self, oracles: Iterable[OracleLike]) -> Loop:
        return Loop(
            self._session,
            self._provider,
            mode=self._mode,
            tools=self._tools,
            oracles=[*self._oracles, *oracles],
            folder=self._folder,
            tiers=self._tiers,
        )
