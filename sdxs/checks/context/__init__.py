"""CONTEXT: whether an answer keeps to the numbers, constraints and people that were established."""

from typing import Literal

from sdxs.checks.base import Check, Result, Scene
from sdxs.checks.context.conditions import Conditions
from sdxs.checks.context.drift import Drift
from sdxs.checks.context.exclusions import Exclusions
from sdxs.checks.context.figures import argument_figures, code_figures, read_figures
from sdxs.checks.context.ledger import Ledger
from sdxs.checks.context.limits import Limits, picked_prices
from sdxs.checks.context.people import People
from sdxs.checks.context.protected import Protected
from sdxs.checks.context.records import Records
from sdxs.checks.context.references import References
from sdxs.checks.context.statement import LONGEST, Call, Source
from sdxs.checks.context.voice import Voice
from sdxs.checks.context.wording import says
from sdxs.checks.text import Passage, Turn, clip
from sdxs.protocol.results import AnchorItem, Gap
from sdxs.protocol.terms import Dimension, Level

_MOST_FINDINGS = 5


class ContextCheck(Check):
    dimension = Dimension.CONTEXT

    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self._ledger = Ledger()
        self._exclusions = Exclusions()
        self._protected = Protected()
        self._people = People()
        self._voice = Voice()
        self._references = References(self._ledger.material)
        self._records = Records()
        self._conditions = Conditions()
        self._question = ""  # that the latest answer ended with

    def note(self, turn: Turn) -> None:
        self._ledger.material.extend(Passage(document.text) for document in turn.message.documents)
        if turn.role == "tool":
            self._ledger.material.append(turn)
            self._records.note(turn)
        elif turn.role in ("user", "system") and turn.language:
            self._ledger.note(turn, self._question)
            for part in (self._exclusions, self._protected, self._people, self._voice, self._references):
                part.note(turn)
            self._records.note(turn)
            self._conditions.note(turn)
        elif turn.role != "sdxs":
            self._ledger.material.append(turn)

    def check(self, turn: Turn) -> Result:
        if turn.text and turn.language is None and not turn.message.tool_calls:
            return Result(gaps=[Gap(dimension=self.dimension, reason="The language is not supported")])
        ledger = self._ledger
        recalls = ledger.said and (ledger.asked_again or says("as_before", turn.folded[:LONGEST]))
        spoken = read_figures(turn) if ledger.entries or recalls or self._records.table else []
        calls = [Call(call) for call in turn.message.tool_calls[:20]]
        figures = list(spoken)
        if ledger.entries:
            figures += code_figures(turn)
            figures += [figure for call in calls for figure in argument_figures(turn.index, call)]
        drift = Drift(self._ledger, figures)
        priced = [*figures, *picked_prices(self._ledger, turn.index, calls)]
        limits = Limits(self._ledger, priced, turn, self.scene.request)

        findings = [
            *drift.findings(),
            *limits.findings(),
            *self._exclusions.findings(turn, calls),
            *self._protected.findings(turn, calls),
            *self._people.findings(turn),
            *self._voice.findings(turn),
            *self._references.findings(turn, calls),
            *self._records.findings(turn, spoken),
            *self._conditions.findings(turn, calls, ledger.material),
        ]
        if not findings:
            ledger.said.append(turn)
        asks = turn.text.rstrip().endswith("?") and turn.sentences
        self._question = turn.sentences[-1].folded[:300] if asks else ""
        findings.sort(key=lambda finding: finding.level is not Level.FAIL)
        distinct = {(finding.quote, finding.source_quote): finding for finding in reversed(findings)}
        compared = any(
            part.checked for part in (drift, limits, self._people, self._references, self._records)
        )
        guarded = any(ban.firm for ban in self._exclusions.bans.values()) or self._protected.fences
        return Result(
            checked=bool(findings or compared or guarded),
            findings=[finding for finding in findings if finding in distinct.values()][:_MOST_FINDINGS],
        )

    def anchor(self) -> list[AnchorItem]:
        entries = self._ledger.in_force()
        constraints = [entry.figure.source for entry in entries if entry.bound]
        constraints += [ban.source for ban in self._exclusions.bans.values() if ban.firm]
        constraints += [fence.source for fence in self._protected.fences.values()]
        inputs = [entry.figure.source for entry in entries if entry.firm]
        inputs += [source for person in self._people.people.values() for source in person.traits.values()]
        kinds: dict[Source, Literal["input", "constraint"]] = dict.fromkeys(inputs, "input")
        kinds |= dict.fromkeys(constraints, "constraint")
        return [
            AnchorItem(kind=kind, text=clip(source.text, 240), source=source.index)
            for source, kind in kinds.items()
        ]
