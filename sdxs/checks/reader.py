"""The rules tier: passes each message to the five detectors, and gathers a reading of each answer."""

import logging

from sdxs.checks.actions import ActionLog
from sdxs.checks.base import Check, Result, Scene
from sdxs.checks.context import ContextCheck
from sdxs.checks.grounds import GroundsCheck
from sdxs.checks.instructions import InstructionsCheck
from sdxs.checks.language import languages
from sdxs.checks.progress import ProgressCheck
from sdxs.checks.stance import read_stance
from sdxs.checks.text import Turn, clip
from sdxs.checks.tools import ToolsCheck
from sdxs.protocol.messages import Message
from sdxs.protocol.profile import Profile
from sdxs.protocol.reading import Reading
from sdxs.protocol.recovery import freeze_anchor
from sdxs.protocol.results import AnchorItem, Finding, Gap
from sdxs.protocol.terms import Dimension, Level, Tier

CHECKS: tuple[type[Check], ...] = (ContextCheck, InstructionsCheck, GroundsCheck, ToolsCheck, ProgressCheck)
_NEED_WHOLE_ANSWER = (Dimension.INSTRUCTIONS, Dimension.PROGRESS)
_log = logging.getLogger(__name__)


class Reader:
    def __init__(self, profile: Profile) -> None:
        self._scene = Scene(profile, ActionLog(profile))
        self.actions = self._scene.actions
        self._checks = [check(self._scene) for check in CHECKS if check.dimension in profile.dimensions]
        self._broken: dict[Dimension, str] = {}  # detectors that missed a message since the last answer
        self._goals: list[Turn] = []  # the user's first and latest requests of any substance
        self._prompted = False

    def read(self, index: int, message: Message) -> Reading | None:
        scene = self._scene
        turn = Turn(index, message, scene.request.language if scene.request else languages()["en"])
        reading = None
        if message.role == "assistant":
            reading = self._judge(turn)
        elif message.role == "user" and scene.profile.asks_for_dashboard(message.text[:100]):
            turn = Turn(index, Message(role="sdxs"), None)  # a command to us, not a request to the model
        else:
            self._note(turn)
        try:
            scene.actions.note(turn)
        except Exception as error:
            self._break(Dimension.TOOLS, error)
        scene.turns.append(turn)
        if turn.role == "user":
            scene.request = turn
            if not self._goals or len(turn.text) > 20:
                self._goals[1:] = [turn]
        return reading

    def anchor(self) -> tuple[AnchorItem, ...]:
        items = [
            AnchorItem(kind="goal", text=clip(turn.text, 300), source=turn.index) for turn in self._goals
        ]
        for check in self._checks:
            try:
                items += check.anchor()
            except Exception as error:
                self._break(check.dimension, error)
        return freeze_anchor([item for item in items if item.text])

    def _note(self, turn: Turn) -> None:
        self._prompted |= turn.message.step in ("feedback", "reset")
        for check in self._checks:
            try:
                check.note(turn)
            except Exception as error:
                self._break(check.dimension, error)

    def _judge(self, turn: Turn) -> Reading:
        message = turn.message
        cut = message.interrupted is not None
        reading = Reading(
            turn.index,
            hands_back=not (cut or message.tool_calls) and bool(message.text.strip()),
            interrupted=cut,
            inherited=message.inherited,
            prompted=self._prompted,
        )
        for check in self._checks:
            dimension = check.dimension
            try:
                result = Result() if cut and dimension in _NEED_WHOLE_ANSWER else check.check(turn)
            except Exception as error:
                self._break(dimension, error)
                result = Result()
            reading.findings += result.findings
            reading.claims += result.claims
            reading.gaps += result.gaps
            if cut:
                reading.gaps.append(Gap(dimension=dimension, reason="The answer is incomplete"))
            elif dimension in self._broken:
                reading.gaps.append(Gap(dimension=dimension, reason=self._broken[dimension]))
            elif result.checked:
                reading.checked.add(dimension)
        self._add_oracles(reading, message)
        reading.stance = read_stance(turn, self._scene)
        if reading.findings:
            reading.anchor = self.anchor()
        self._prompted, self._broken = False, {}
        return reading

    @staticmethod
    def _add_oracles(reading: Reading, message: Message) -> None:
        if message.oracles:
            reading.oracles_pass = not any(oracle.failures for oracle in message.oracles)
        quote = message.text[:200]
        for oracle in message.oracles:
            reading.checked.add(oracle.trigger.dimension)
            if oracle.failures:
                finding = Finding(
                    trigger=oracle.trigger,
                    level=Level.FAIL,
                    tier=Tier.ORACLE,
                    quote=quote,
                    span=(0, len(quote)),
                    expected=f"{oracle.name}: {'; '.join(oracle.failures)}",
                )
                reading.findings.append(finding)

    def _break(self, dimension: Dimension, error: Exception) -> None:
        """A detector's bug greys its own light and stops nothing else."""
        _log.error("the %s detector failed", dimension, exc_info=error)
        self._broken[dimension] = f"The detector failed ({type(error).__name__})"
