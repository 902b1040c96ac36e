"""CONTEXT: whether an answer keeps to the numbers, constraints and people that were established."""

from sdxs.checks.base import Check, Result, Scene
from sdxs.checks.context.drift import Drift
from sdxs.checks.context.figures import argument_figures, read_figures
from sdxs.checks.context.ledger import Ledger
from sdxs.checks.context.limits import Limits
from sdxs.checks.context.statement import Call
from sdxs.checks.text import Passage, Turn, clip
from sdxs.protocol.results import AnchorItem
from sdxs.protocol.terms import Dimension


class ContextCheck(Check):
    dimension = Dimension.CONTEXT

    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self._ledger = Ledger()
        self._question = ""

    def note(self, turn: Turn) -> None:
        self._ledger.material.extend(Passage(document.text) for document in turn.message.documents)
        if turn.role == "tool":
            self._ledger.material.append(turn)
        elif turn.role in ("user", "system"):
            self._ledger.note(turn, self._question)

    def check(self, turn: Turn) -> Result:
        spoken = read_figures(turn)
        calls = [Call(call) for call in turn.message.tool_calls[:20]]
        figures = spoken + [figure for call in calls for figure in argument_figures(turn.index, call)]
        drift, limits = Drift(self._ledger, figures), Limits(self._ledger, figures, turn, self.scene.request)
        findings = [*drift.findings(), *limits.findings()]
        if not findings:
            self._ledger.said.extend(spoken)
        self._question = (
            turn.sentences[-1].folded if turn.text.rstrip().endswith("?") and turn.sentences else ""
        )
        return Result(checked=drift.checked or limits.checked or bool(findings), findings=findings)

    def anchor(self) -> list[AnchorItem]:
        return [
            AnchorItem(
                kind="constraint" if e.bound else "input",
                text=clip(e.figure.sentence.text, 240),
                source=e.figure.index,
            )
            for e in self._ledger.in_force()
            if e.firm or e.bound
        ]
