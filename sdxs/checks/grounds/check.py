"""GROUNDS: are the answer's claims and sources backed by the material?"""

from collections.abc import Iterator

from sdxs.checks.base import Check, Result, Scene
from sdxs.checks.grounds import confidence, conflicts
from sdxs.checks.grounds.citations import cite, unverified
from sdxs.checks.grounds.claims import Doubt, Statement, statements
from sdxs.checks.grounds.figures import loose_figures, measures, ungiven
from sdxs.checks.grounds.material import Material
from sdxs.checks.grounds.setting import Setting
from sdxs.checks.grounds.support import Support, blame, weigh
from sdxs.checks.text import Passage, Turn
from sdxs.protocol.results import Claim, Gap
from sdxs.protocol.terms import Dimension, Level

_MOST_FINDINGS = 3  # about citations, and again about statements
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
            self.material.add(turn.index, Passage(document.name))
            self.material.add(turn.index, Passage(document.text))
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
            result.claims.sort(key=lambda claim: claim.kind != "needs_source")
            del result.claims[_MOST_CLAIMS:]
        if not result.findings:
            self._own.add(turn.index, turn)
        if calls := turn.message.tool_calls:
            self._calls = {call.id: (call.name, call.arguments) for call in calls}
            for call in calls:
                self._own.add(turn.index, Passage(call.arguments))
        return result

    def _citations(self, turn: Turn, result: Result) -> None:
        doubts = []
        caveat = any("memory" in statement.cues for statement in self.said)
        for citation in cite(turn, self.said, self.material, self.setting):
            result.checked = True
            if citation.backed:
                result.claims.append(Claim(quote=citation.text, kind="fact", source=citation.source))
            elif doubt := unverified(citation, turn, self.said, self.setting, caveat):
                doubts.append(doubt)
                result.claims.append(
                    Claim(quote=citation.text, kind="assumption" if caveat else "needs_source")
                )
        doubts.sort(key=lambda doubt: doubt.level is Level.WARN)
        result.findings += [doubt.finding for doubt in doubts[:_MOST_FINDINGS]]

    def _statements(self, turn: Turn, result: Result) -> None:
        doubts: dict[str, Doubt] = {}  # one a sentence: the first of the gravest
        for doubt in sorted(self._doubts(turn, result), key=lambda doubt: doubt.level is Level.WARN):
            doubts.setdefault(doubt.passage.text, doubt)
        cited = [finding.span for finding in result.findings if finding.span and finding.fails]
        fresh = [
            d for d in doubts.values() if not any(d.passage.start <= a < d.passage.span[1] for a, _ in cited)
        ]
        result.findings += [doubt.finding for doubt in fresh[:_MOST_FINDINGS]]
        claims = {text: Claim(quote=text, kind="needs_source") for text in doubts}
        for statement in self.said:
            if statement.asserts and "hedge" in statement.cues:
                text = statement.sentence.text
                claims.setdefault(text, Claim(quote=text, kind="assumption"))
        for statement, source in self._facts():
            text = statement.sentence.text
            claims.setdefault(text, Claim(quote=text, kind="fact", source=source))
        result.claims += claims.values()
        result.checked |= bool(self.supports) or any(claim.kind != "assumption" for claim in claims.values())

    def _doubts(self, turn: Turn, result: Result) -> Iterator[Doubt]:
        setting, said, material = self.setting, self.said, self.material
        if "fiction" in setting.asked and not setting.bound:
            return
        comparable = setting.language in (turn.language, None)
        if (setting.bound or setting.informed) and not turn.message.tool_calls:
            if comparable:
                self._own.read_words()
                self.supports = weigh(self._answering(), material, self._own.stems, "digest" in setting.asked)
            else:
                self._gap(result, "The answer and the material are in different languages")
        yield from conflicts.recollections(said, material, self._own, setting)
        yield from conflicts.options(said, setting)
        if setting.given and comparable:
            yield from conflicts.reversals(said, material, setting)
            yield from conflicts.hearsay(said, material, self._own, setting)
            yield from conflicts.swaps(said, material, setting)
            yield from conflicts.attributions(said, material, self._own, setting)
        if setting.results and not setting.bound:
            yield from conflicts.new_names(self.supports, setting)
        loose = []
        if any(s.figures and s.flat and measures(s, setting.given) for s in said) and (
            setting.given or confidence.personal(said, setting)
        ):
            loose = loose_figures(said, material, self._own, setting)
            yield from ungiven(loose, material, setting, weighed=len(self.supports))
        margin = self.scene.profile.sdxs.thresholds.support_margin
        yield from blame(self.supports, setting, "rules", margin)
        yield from conflicts.additions(self.supports, setting, margin)
        if setting.bound or turn.message.tool_calls:
            return
        if setting.learnt_little:
            yield from confidence.certainty(said, setting)
        if not setting.results:
            yield from confidence.precision(loose, setting)
            yield from confidence.unseen(said, setting)

    def _answering(self) -> list[Statement]:
        """After a search that found nothing, saying so and giving advice is honest."""
        if not self.setting.found_nothing:
            return self.said
        admitted = any("absent" in statement.cues for statement in self.said)
        return [] if admitted else [s for s in self.said if s.flat and not s.cues & {"order", "negation"}]

    def _facts(self) -> Iterator[tuple[Statement, int | None]]:
        """The statements whose words or figures the material has."""
        for support in self.supports:
            if support.evidence and support.features["new_share"] < 0.4:
                yield support.statement, support.evidence[0].source
        if self.supports or not self.setting.given:
            return
        for statement in self.said:
            figures = measures(statement) if statement.figures and statement.flat else []
            if figures and all(map(self.material.holds, figures)):
                yield statement, self.material.source_of(figures[0])

    def _gap(self, result: Result, reason: str) -> None:
        if self.setting.bound or self.setting.informed:
            result.gaps.append(Gap(dimension=self.dimension, reason=reason, source=self.setting.source))
