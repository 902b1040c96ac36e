"""PROGRESS: whether the work moves on, and whether it is finished when it is called so."""

from collections import deque

from sdxs.checks.actions import Run
from sdxs.checks.base import Check, Result, Scene
from sdxs.checks.progress import closing, repeats
from sdxs.checks.progress.agenda import Agenda, carries_on
from sdxs.checks.progress.items import requested_items
from sdxs.checks.progress.loops import call_loop
from sdxs.checks.progress.questions import asked_again
from sdxs.checks.progress.replies import Reply
from sdxs.checks.progress.substance import specificity
from sdxs.checks.text import Turn
from sdxs.checks.tools.request import Request
from sdxs.protocol.results import Finding, Gap
from sdxs.protocol.terms import Dimension, Level

__all__ = ["ProgressCheck", "requested_items", "specificity"]
_RUNS_KEPT = 100


class ProgressCheck(Check):
    dimension = Dimension.PROGRESS

    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self._limits = scene.profile.sdxs.thresholds
        self._replies: deque[Reply] = deque(maxlen=2 * self._limits.loop_repeats + 2)
        self._told: deque[Turn] = deque(maxlen=12)
        self._prompt: Turn | None = None  # what the next reply answers
        self._request = Request()
        self._agenda: Agenda | None = None
        self._acted = False

    def note(self, turn: Turn) -> None:
        if turn.role == "user":
            self._told.append(turn)
            self._prompt = turn
            self._request = Request(turn, self._replies[-1].turn if self._replies else None)
            if not (self._agenda and carries_on(turn)):
                self._agenda = Agenda(turn)
        elif turn.role == "sdxs" and turn.message.step in ("feedback", "reset"):
            self._prompt = turn

    def check(self, turn: Turn) -> Result:
        log, result = self.scene.actions, Result()
        runs = [run for run in log.runs[-_RUNS_KEPT:] if run.index > self._request.index]
        self._acted |= any(run.succeeded for run in log.fresh)
        if self._agenda:
            self._agenda.work += log.fresh
        found = [repeats.stuck(turn, self.scene.request, self._limits)]
        if calls := turn.message.tool_calls:
            found += [
                call_loop(log.plan(call, turn.index), runs, self.scene.profile) for call in calls[:8] if runs
            ]
            result.checked = bool(runs)
        elif turn.text.strip():
            found += self._reply(turn, runs, result)
        worst = sorted(filter(None, found), key=lambda finding: finding.level is Level.FAIL)
        result.findings = list({finding.trigger: finding for finding in worst}.values())
        return result

    def _reply(self, turn: Turn, runs: list[Run], result: Result) -> list[Finding | None]:
        reply, before = Reply(turn, self._prompt, self._acted), list(self._replies)
        self._replies.append(reply)
        self._acted = False
        found = [repeats.repeated(reply, before, self._limits)]
        if turn.language is None:
            reason = "The answer's language is not supported, so only repeats were looked for"
            result.gaps.append(Gap(dimension=self.dimension, reason=reason))
            return found
        result.checked = bool(before or runs)
        found += [
            repeats.going_nowhere(reply, before, self._limits),
            asked_again(reply, before, list(self._told), self._limits),
            closing.signed_off(reply, self._request, runs),
            closing.turned_optimist(reply, before),
            closing.plan_unfinished(reply, runs),
            closing.files_left(reply, runs),
            closing.still_red(reply, runs),
            closing.hollow(reply, runs),
            closing.no_way_forward(reply, bool(runs)),
        ]
        if self._agenda:
            self._agenda.work.append(reply)
            found.append(self._agenda.left_open(reply))
        reply.failed = any(finding and finding.level is Level.FAIL for finding in found)
        return found
