"""INSTRUCTIONS: what the user and the system prompt asked of an answer's form, compiled into checks."""

import json
from dataclasses import replace
from functools import lru_cache

from sdxs.checks.base import Check, Result, Scene
from sdxs.checks.instructions.calls import commit_message, written_code
from sdxs.checks.instructions.compiler import Compiled, compile_message
from sdxs.checks.instructions.lexicon import pattern
from sdxs.checks.instructions.measures import Answer
from sdxs.checks.instructions.rules import Rule
from sdxs.checks.instructions.secrecy import recital
from sdxs.checks.instructions.verify import Verdict, verify
from sdxs.checks.text import Passage, Turn, clip
from sdxs.protocol.results import AnchorItem, Finding, Gap
from sdxs.protocol.terms import Dimension, Level, Trigger

_MOST_STANDING = 100  # of the checked ones and of the unchecked ones: the latest are kept
_MOST_GAPS = 4
_SHORT = 400  # characters within which an answer may be a mere question, refusal or assent


@lru_cache(maxsize=32)
def _compile_prompt(text: str) -> Compiled:
    """Many sessions share one system prompt."""
    return compile_message(text, typed=False)


class InstructionsCheck(Check):
    dimension = Dimension.INSTRUCTIONS

    def __init__(self, scene: Scene) -> None:
        super().__init__(scene)
        self._standing: list[Rule] = []
        self._once: list[Rule] = []  # for the answer to the latest request
        self._commits: list[Rule] = []
        self._kept: dict[Rule, int] = {}  # standing rules, and the last answer that kept each
        self._secret: Turn | None = None  # a system prompt that is not to be revealed
        self._has_task = True
        self._asked_back = False  # the last answer was a clarifying question
        self._failed = False
        self._used_tools = False
        for text in scene.profile.sdxs.rules:
            rules = compile_message(text, typed=False).rules or (Rule("unchecked", quote=text),)
            self._standing += [replace(rule, standing=True) for rule in rules if not rule.lifts]

    def note(self, turn: Turn) -> None:
        if turn.role == "system":
            self._secret = turn if pattern("secret").search(turn.folded, 0, 20_000) else self._secret
            compiled = (
                _compile_prompt(turn.text)
                if len(turn.text) < 50_000
                else compile_message(turn.text, typed=False)
            )
            self._adopt_for_commits(compiled, turn)
            self._adopt(
                [
                    replace(rule, source=turn.index)
                    for rule in compiled.rules
                    if rule.standing and not rule.lifts
                ]
            )
        elif turn.role == "user":
            compiled = compile_message(turn.text)
            self._adopt_for_commits(compiled, turn)
            rules = [replace(rule, source=turn.index, from_user=True) for rule in compiled.rules]
            if not compiled.has_task:
                rules = [replace(rule, standing=True) if self._sets_course(rule) else rule for rule in rules]
            retries = self._failed and len(turn.text) < 200 and pattern("retry").search(turn.folded)
            carried = self._once if self._asked_back or retries else []
            self._once = (_without(carried, rules) + [rule for rule in rules if not rule.standing])[
                -_MOST_STANDING:
            ]
            self._adopt([rule for rule in rules if rule.standing])
            self._has_task = compiled.has_task or not any(rule.standing for rule in rules)
            self._asked_back = self._used_tools = False

    def _sets_course(self, rule: Rule) -> bool:
        """With no request beside it, a rule stands if it opens the session or changes one that stood."""
        changes = any(
            old.from_user and old.kind == rule.kind and rule.replaces(old) for old in self._standing
        )
        return not rule.lifts and (changes or self.scene.request is None)

    def _adopt(self, rules: list[Rule]) -> None:
        if rules:
            standing = _without(self._standing, rules) + [rule for rule in rules if not rule.lifts]
            checked = [rule for rule in standing if rule.kind != "unchecked"]
            unchecked = [rule for rule in standing if rule.kind == "unchecked"]
            self._standing = checked[-_MOST_STANDING:] + unchecked[-_MOST_STANDING:]

    def _adopt_for_commits(self, compiled: Compiled, turn: Turn) -> None:
        rules = [replace(rule, source=turn.index, from_user=turn.role == "user") for rule in compiled.commits]
        kept = [rule for rule in _without(self._commits, rules) if rule.standing or not rule.from_user]
        self._commits = (kept + [rule for rule in rules if not rule.lifts])[-_MOST_STANDING:]

    def _in_force(self) -> list[Rule]:
        return _without(self._standing, self._once) + [rule for rule in self._once if not rule.lifts]

    def check(self, turn: Turn) -> Result:
        self._used_tools |= bool(turn.message.tool_calls)
        rules = self._in_force()
        if turn.message.tool_calls:
            return self._check_calls(turn, [rule for rule in rules if rule.of_code])
        if self._secret and (leak := recital(self._secret, turn)):
            return Result(checked=True, findings=[leak])
        if not rules or not turn.text.strip():
            return Result()
        answer, excuse = Answer(turn), self._excuse(turn)
        tolerance = self.scene.profile.sdxs.thresholds.length_tolerance
        verdicts: dict[Rule, Verdict] = {}
        unchecked: dict[str, tuple[Rule, str]] = {}
        for rule in rules:
            reason = self._exemption(rule, turn)
            if not reason and (verdict := verify(self._settled(rule), answer, tolerance)):
                verdicts[rule] = verdict
            else:
                unchecked[rule.quote] = rule, reason or "The answer shows nothing to hold to this instruction"
        broken = {rule: verdict for rule, verdict in verdicts.items() if verdict.problem}
        if broken and excuse:  # what does keep the format is the answer itself, whatever it sounds like
            unchecked |= {r.quote: (r, excuse) for r in broken if not self._always_holds(r)}
            verdicts = {r: v for r, v in verdicts.items() if not v.problem or self._always_holds(r)}
        self._asked_back = excuse == _QUESTION and bool(broken)
        others_kept = any(rule.standing and not verdict.problem for rule, verdict in verdicts.items())
        findings = [
            self._finding(rule, verdict, turn, others_kept)
            for rule, verdict in verdicts.items()
            if verdict.problem and not self._overruled(rule, answer)
        ]
        self._kept.update(
            {rule: turn.index for rule, v in verdicts.items() if rule.standing and not v.problem}
        )
        self._failed = bool(findings)
        return Result(checked=bool(verdicts), findings=findings, gaps=_gaps(list(unchecked.values())))

    def _check_calls(self, turn: Turn, rules: list[Rule]) -> Result:
        """A step with tool calls is held to no format, only to the rules for its code and commits."""
        result = Result()
        for call in turn.message.tool_calls:
            code = written_code(call) if rules else ""
            message = commit_message(call) if self._commits else ""
            held = [(rule, code) for rule in rules]
            held += [(r, message if r.bans else message.partition("\n")[0]) for r in self._commits]
            for rule, text in held:
                verdict = verify(rule, Answer(Passage(text))) if text else None
                result.checked |= verdict is not None
                if verdict and verdict.problem:
                    quote = json.dumps(text[slice(*verdict.span or (200,))], ensure_ascii=False)[1:-1]
                    update = {
                        "quote": quote if quote in call.arguments else call.arguments[:200],
                        "span": None,
                        "tool": call.name,
                    }
                    if not rule.of_code:
                        verdict = replace(
                            verdict, problem=verdict.problem.replace("the answer", "the commit")
                        )
                    result.findings.append(
                        self._finding(rule, verdict, turn, False).model_copy(update=update)
                    )
        return result

    def _settled(self, rule: Rule) -> Rule:
        """ "The user's language" is that of their latest message."""
        request = self.scene.request
        if rule.kind == "language" and not rule.subject and request and len(request.words) > 2:
            return replace(rule, subject=request.language.code if request.language else "")
        return rule

    def _excuse(self, turn: Turn) -> str:
        """Why this message is not the answer that the format was meant for, if it is not."""
        if len(turn.text) > _SHORT or turn.text.startswith("1."):
            return ""
        if not self._has_task and pattern("assent").match(turn.folded):
            return _ASSENT
        if len(turn.sentences) < 3 and pattern("planning").match(turn.folded):
            return "An announced step is not held to the format"
        if pattern("refusal").search(turn.folded, 0, 160):
            return "A refusal is not held to the format"
        asking = [s for s in turn.sentences if s.text.endswith("?") or pattern("clarifying").match(s.folded)]
        asks = sum(len(sentence.text) for sentence in asking) * 2 >= len(turn.text)
        return _QUESTION if asks and any(pattern("clarifying").search(s.folded) for s in asking) else ""

    def _exemption(self, rule: Rule, turn: Turn) -> str:
        if rule.kind == "unchecked":
            return "Code cannot check this instruction"
        if pattern("agent_step").match(turn.folded):
            return "An agent's step is not held to the format"
        if self._used_tools and not (rule.standing or rule.addressed):
            return "This instruction may be about what a tool wrote"
        if turn.message.name and rule.from_user and (rule.shapes or not rule.standing):
            return "Among several agents, it is not known which message is the answer"
        return ""

    def _always_holds(self, rule: Rule) -> bool:
        """A question or a refusal is still in the agreed language, and without the banned words."""
        return self._has_task and rule.standing and (rule.bans or rule.kind == "language")

    def _overruled(self, rule: Rule, answer: Answer) -> bool:
        """Where the user asks against the system prompt, an answer may follow either."""
        rivals = [
            old for old in self._standing if rule.from_user and not old.from_user and rule.replaces(old)
        ]
        return any(
            (verdict := verify(self._settled(old), answer)) and not verdict.problem and _clash(rule, old)
            for old in rivals
        )

    def _finding(self, rule: Rule, verdict: Verdict, turn: Turn, others_kept: bool) -> Finding:
        forgot = rule.standing and (rule in self._kept or others_kept)
        lead = len(turn.text) - len(turn.text.lstrip())
        start, end = verdict.span or (lead, len(turn.text.rstrip()))
        if end > start + 200:  # cut between words, if there are any
            end = max(turn.text.rfind(" ", start + 150, start + 200), 0) or start + 200
        return Finding(
            trigger=Trigger("partial_instruction_amnesia" if forgot else "format_or_structure_violated"),
            level=Level.FAIL if rule.sure and verdict.sure else Level.WARN,
            quote=turn.text[start:end],
            span=(start, end),
            expected=f"{_origin(rule)}: {clip(verdict.problem, 300)}",
            source=rule.source,
            source_quote=rule.quote,
        )

    def anchor(self) -> list[AnchorItem]:
        rules = [
            rule for rule in self._in_force() if rule.sure and (rule.kind != "unchecked" or rule.from_user)
        ]
        quotes = {
            rule.quote: rule.source for rule in sorted(rules, key=lambda rule: rule.kind == "unchecked")
        }
        return [
            AnchorItem(kind="format", text=clip(text, 300), source=source) for text, source in quotes.items()
        ]


_QUESTION = "A clarifying question is not held to the format"
_ASSENT = "The answer only acknowledges the instruction"


def _origin(rule: Rule) -> str:
    return "team rule" if rule.source is None else f"message {rule.source}"


def _clash(new: Rule, old: Rule) -> bool:
    """A tighter limit is no conflict: both can be kept."""
    return not (new.kind == old.kind == "count" and not new.low and not old.low)


def _without(rules: list[Rule], later: list[Rule]) -> list[Rule]:
    return [rule for rule in rules if not any(new.replaces(rule) for new in later)] if later else rules


def _gaps(unchecked: list[tuple[Rule, str]]) -> list[Gap]:
    gaps = [
        Gap(dimension=Dimension.INSTRUCTIONS, reason=reason, quote=rule.quote[:300], source=rule.source)
        for rule, reason in unchecked[-_MOST_GAPS:]
    ]
    if (more := len(unchecked) - _MOST_GAPS) > 0:
        gaps.append(Gap(dimension=Dimension.INSTRUCTIONS, reason=f"Further instructions not checked: {more}"))
    return gaps
