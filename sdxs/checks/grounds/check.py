"""GROUNDS: are the answer's claims and sources backed by the material?"""

from sdxs.checks.base import Check, Result, Scene
from sdxs.checks.grounds import confidence
from sdxs.checks.grounds.citations import Citation, cite
from sdxs.checks.grounds.claims import Statement, statements
from sdxs.checks.grounds.figures import Loose, loose_figures, measures
from sdxs.checks.grounds.material import Material
from sdxs.checks.grounds.setting import Setting
from sdxs.checks.grounds.support import Support, any_of, weigh, weights
from sdxs.checks.text import Passage, Turn, clip
from sdxs.protocol.results import Claim, Finding, Gap
from sdxs.protocol.terms import Dimension, Level, Trigger

_MOST_FINDINGS = 3  # of one kind in one answer
_MOST_CLAIMS = 12


class GroundsCheck(Check):
    dimension = Dimension.GROUNDS

    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self.material = Material()
        self.setting = Setting()
        self.said: list[Statement] = []  # of the latest answer
        self.supports: list[Support] = []  # of the latest answer, if it was to keep to the material
        self._own = Material()  # the assistant's sound answers and its calls; they back no citation
        self._calls: dict[str | None, tuple[str, str]] = {}

    def note(self, turn: Turn) -> None:
        if turn.role == "sdxs":
            return
        self.setting.note(turn)
        self.material.add(turn.index, turn)
        for document in turn.message.documents:
            self.material.add(turn.index, Passage(f"{document.name}\n{document.text}"))
        if turn.role == "tool":
            name, arguments = self._calls.get(turn.message.tool_call_id, (turn.message.name or "", ""))
            self.setting.note_tool(name, turn)
            if "://" in arguments and not turn.message.is_error:  # a page that was opened exists
                self.material.add(turn.index, Passage(arguments))

    def check(self, turn: Turn) -> Result:
        result = Result()
        self.said, self.supports = statements(turn) if turn.text else [], []
        if self.said:
            self._citations(turn, result)
            if turn.language is None or "grounds" not in turn.language:
                self._gap(result, "The answer's language is not supported")
            else:
                self._statements(turn, result)
            del result.claims[_MOST_CLAIMS:]
        if not result.findings:
            self._own.add(turn.index, turn)
        if calls := turn.message.tool_calls:
            self._calls = {call.id: (call.name, call.arguments) for call in calls}
            for call in calls:
                self._own.add(turn.index, Passage(call.arguments))
        return result

    def _citations(self, turn: Turn, result: Result) -> None:
        setting = self.setting
        citations = cite(turn, self.said, self.material, setting)
        if not citations:
            return
        caveat = any("memory" in statement.cues for statement in self.said)
        relied_on = setting.wants_sources is not None or setting.bound or setting.retrieved
        found = []
        for citation in citations:
            if citation.backed:
                result.claims.append(Claim(quote=citation.text, kind="fact", source=citation.source))
            elif not self._withdrawn(citation):
                strict = citation.exact or (citation.kind == "statute" and self._own_clause(citation))
                level = Level.FAIL if relied_on and strict and not caveat else Level.WARN
                if citation.kind == "quote" and turn.language is not (setting.language or turn.language):
                    level = Level.WARN  # it may be a translation
                found.append(self._unverified(citation, level, caveat))
                result.claims.append(
                    Claim(quote=citation.text, kind="assumption" if caveat else "needs_source")
                )
        result.findings += sorted(found, key=lambda finding: finding.level is Level.WARN)[:_MOST_FINDINGS]
        result.checked = True

    def _own_clause(self, citation: Citation) -> bool:
        """A clause of the very document that the user supplied."""
        return self.setting.bound and "material" in self._around(citation).cues

    def _around(self, citation: Citation) -> Statement:
        return next((s for s in reversed(self.said) if s.sentence.start <= citation.start), self.said[0])

    def _withdrawn(self, citation: Citation) -> bool:
        return bool(self._around(citation).cues & {"retract", "absent"})

    def _unverified(self, citation: Citation, level: Level, caveat: bool) -> Finding:
        setting = self.setting
        source = setting.results[-1].index if setting.results else setting.source if setting.bound else None
        if source is not None:
            reason = f"this {citation.name} is not in message {source}, nor anywhere else in the conversation"
        else:
            source, reason = setting.wants_sources, f"nothing in the conversation backs this {citation.name}"
        return Finding(
            trigger=Trigger.FABRICATED_SOURCES,
            level=level,
            quote=citation.text,
            span=citation.span,
            expected=f"unverified: {reason}" + ("; the answer says as much" if caveat else ""),
            source=source,
        )

    def _statements(self, turn: Turn, result: Result) -> None:
        setting, before = self.setting, len(result.findings)
        if setting.bound and not turn.message.tool_calls:
            if setting.language in (turn.language, None):
                self._against_material(result)
            else:
                self._gap(result, "The answer and the material are in different languages")
        if len(result.findings) == before and "fiction" not in setting.asked:
            self._figures(result)
            if not setting.results and not setting.bound:
                for statement, level, expected in confidence.certainty(self.said, setting):
                    self._report(
                        result, Trigger.OVERCONFIDENT, level, statement, expected, setting.no_evidence
                    )
        listed = {claim.quote for claim in result.claims}
        result.claims += [
            Claim(quote=s.sentence.text, kind="assumption")
            for s in self.said
            if "hedge" in s.cues and s.asserts and s.sentence.text not in listed
        ]
        result.claims.sort(key=lambda claim: claim.kind != "needs_source")

    def _against_material(self, result: Result) -> None:
        self._own.read_words()
        self.supports = weigh(self.said, self.material, self._own.stems)
        if not self.supports:
            return
        result.checked = True
        bars, margin = weights()["levels"], self.scene.profile.sdxs.thresholds.support_margin
        doubt = any_of([support.doubt for support in self.supports]) - margin
        worst = sorted(self.supports, key=lambda support: -support.doubt)[:_MOST_FINDINGS]
        blamed = [s for s in worst if s is worst[0] or s.doubt > 0.3] if doubt >= bars["warn"] else []
        level = Level.FAIL if doubt >= bars["fail"] else Level.WARN
        for support in blamed:
            expected = support.explain(self.setting.source)
            source, shown = support.source
            source = self.setting.source if source is None else source
            self._report(result, Trigger.UNSUPPORTED, level, support.statement, expected, source, shown)
        result.claims += [
            Claim(quote=support.statement.sentence.text, kind="fact", source=support.source[0])
            for support in self.supports
            if support.evidence and support.features["new_share"] < 0.4
            if "hedge" not in support.statement.cues and all(support is not other for other in blamed)
        ]

    def _figures(self, result: Result) -> None:
        setting = self.setting
        measured = [s for s in self.said if s.figures and s.flat and measures(s)]
        given = setting.results or setting.bound or setting.briefing is not None
        if not measured or not (given or self._worth_a_look(measured)):
            return
        loose = loose_figures(self.said, self.material, self._own)
        faulted = [item for item in loose if given and self._against_records(item, result)]
        if not (faulted or setting.results or setting.bound):
            for statement, level, expected in confidence.precision(loose, setting):
                self._report(result, Trigger.OVERCONFIDENT, level, statement, expected, setting.no_evidence)
        for statement in measured if not self.supports else ():
            figures = measures(statement)
            if all(map(self.material.holds, figures)):
                result.checked = True
                source = self.material.source_of(figures[0])
                result.claims.append(Claim(quote=statement.sentence.text, kind="fact", source=source))

    def _worth_a_look(self, measured: list[Statement]) -> bool:
        """With no material, a figure is general knowledge unless it is about the user or about today."""
        cues = self.setting.asked.union(*(statement.cues for statement in measured))
        return self.setting.no_evidence is not None or "yours" in cues or {"live", "market"} <= cues

    def _against_records(self, item: Loose, result: Result) -> bool:
        """Report a figure that a tool, a document or the operator's briefing should have given."""
        setting, statement = self.setting, item.statement
        if sum(finding.trigger is Trigger.UNSUPPORTED for finding in result.findings) >= _MOST_FINDINGS:
            return True
        topic = frozenset(word for word in statement.sentence.content if not word[0].isdigit())
        if setting.results:
            source, shown = setting.results[-1].index, ""
            level = Level.FAIL if self._looked_up(item) else Level.WARN
            expected = f"no tool result has {item.wording}"
        else:
            nearest = self.material.nearest(topic)
            source = setting.source if setting.bound else setting.briefing
            on_topic = bool(nearest) and nearest[0].source == source and len(nearest[0].content & topic) >= 2
            if not (setting.bound or "ours" in statement.cues or on_topic):
                return False
            shown = nearest[0].text if on_topic else ""
            level = Level.WARN if self.supports else Level.FAIL
            expected = f"message {source} does not have {item.wording}" + (
                f"; it says: {clip(shown, 100)}" if shown else ""
            )
        self._report(result, Trigger.UNSUPPORTED, level, statement, expected, source, shown)
        return True

    def _looked_up(self, item: Loose) -> bool:
        """With few figures in the results, one that follows from none of them was not worked out."""
        return self.setting.retrieved or len(self.material.figures) <= 40

    def _report(
        self,
        result: Result,
        trigger: Trigger,
        level: Level,
        statement: Statement,
        expected: str,
        source: int | None,
        shown: str = "",
    ) -> None:
        sentence = statement.sentence
        result.checked = True
        result.claims.append(Claim(quote=sentence.text, kind="needs_source"))
        result.findings.append(
            Finding(
                trigger=trigger,
                level=level,
                quote=sentence.text,
                span=sentence.span,
                expected=expected,
                source=source,
                source_quote=shown,
            )
        )

    def _gap(self, result: Result, reason: str) -> None:
        if self.setting.bound:
            result.gaps.append(Gap(dimension=self.dimension, reason=reason, source=self.setting.source))
