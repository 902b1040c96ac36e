"""TOOLS: what an answer says was done, against the action log."""

from sdxs.checks.actions import Run
from sdxs.checks.actions.lexicon import says
from sdxs.checks.base import Check, Result, Scene
from sdxs.checks.text import Turn
from sdxs.checks.tools.case import LOOK_BACK, Case
from sdxs.checks.tools.claims import read_claims
from sdxs.checks.tools.deeds import judge_deed
from sdxs.checks.tools.figures import misreported
from sdxs.checks.tools.request import Request
from sdxs.checks.tools.results import disagreement, made_up, passed_over, promised_later, unsteady
from sdxs.checks.tools.states import contradicted
from sdxs.checks.tools.unbacked import invented_reference, nothing_acted
from sdxs.checks.tools.verdicts import judge_verdict
from sdxs.protocol.results import Claim, Finding, Gap
from sdxs.protocol.terms import Dimension, Level

__all__ = ["ToolsCheck"]


class ToolsCheck(Check):
    dimension = Dimension.TOOLS

    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self._request = Request()
        self._answer: Turn | None = None
        self._equipped = bool(scene.profile.sdxs.tools)

    def note(self, turn: Turn) -> None:
        if turn.role == "user":
            self._request = Request(turn, self._answer)
        elif turn.role == "system" and not self._equipped:
            self._equipped = says("tools.has_tools", turn.folded[:20_000])

    def check(self, turn: Turn) -> Result:
        log, result = self.scene.actions, Result()
        case = Case(
            turn,
            self.scene.turns[-LOOK_BACK:],
            log.recent(turn.text),
            self._request,
            self._equipped or bool(log.runs),
        )
        found: list[Finding | None] = []
        if turn.text and turn.language is None:
            if log.runs:
                result.gaps.append(
                    Gap(dimension=self.dimension, reason="The answer's language is not supported")
                )
        elif turn.text:
            found += [*self._claims(case, result), made_up(case), promised_later(case)]
            if not turn.message.tool_calls and case.current:
                result.checked |= any(run.result for run in case.current)
                if not any(found):
                    found.append(
                        passed_over(case) or misreported(case) or contradicted(case) or unsteady(case)
                    )
            if (
                case.logged
                and not turn.message.tool_calls
                and not any(one and one.level is Level.FAIL for one in found)
            ):
                found.append(nothing_acted(case) or invented_reference(case))
        if turn.text.strip() or turn.message.tool_calls:
            found += [disagreement(run, case) for run in log.fresh[-8:] if not self._polls(run)]
        result.findings = _distinct([finding for finding in found if finding])
        if turn.text:
            self._answer = turn
        return result

    def _polls(self, run: Run) -> bool:
        note = self.scene.profile.sdxs.tools.get(run.call.name)
        return bool(note and note.polls)

    @staticmethod
    def _claims(case: Case, result: Result) -> list[Finding]:
        found = []
        claims: dict[str, Claim] = {}
        case.claims = read_claims(case.turn, case.logged, case.request.wants_text)
        for said in case.claims:
            verdict = (judge_verdict if said.voice == "passes" else judge_deed)(said, case)
            quote = said.sentence.text[:300]
            if isinstance(verdict, Finding):
                found.append(verdict)
                claims[quote] = Claim(quote=quote, kind="needs_source")
            elif verdict and verdict.result:
                result.checked = True
                claims.setdefault(quote, Claim(quote=quote, kind="fact", source=verdict.result.index))
        result.claims = list(claims.values())
        return found


def _distinct(findings: list[Finding]) -> list[Finding]:
    """One finding for a sentence, and one for a piece of evidence: the gravest, then the first."""
    kept: list[Finding] = []
    for finding in sorted(findings, key=lambda finding: finding.level is not Level.FAIL):
        if all(finding.quote != other.quote and finding.expected != other.expected for other in kept):
            kept.append(finding)
    return kept
