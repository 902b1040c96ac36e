"""The instructions that are in force, and how an answer stands to each."""

from dataclasses import dataclass, field, replace
from functools import lru_cache

from sdxs.checks.analysis.instructions.compiler import Compiled, compile_message
from sdxs.checks.analysis.instructions.cut import verify_cut
from sdxs.checks.analysis.instructions.instruction import Instruction
from sdxs.checks.analysis.instructions.measures import Measures
from sdxs.checks.analysis.instructions.verify import Compliance, verify
from sdxs.checks.analysis.text import Turn, clip, once
from sdxs.protocol.profile import Profile
from sdxs.protocol.results import AnchorItem

_MOST = 100  # of the checked ones and of the unchecked ones: the latest are kept
_SHORT = 400  # characters within which an answer may be a mere question, refusal or assent
_QUESTION = "A clarifying question is not held to the format"


@dataclass
class Held:
    checked: dict[Instruction, Compliance] = field(default_factory=dict)
    unchecked: dict[str, tuple[Instruction, str]] = field(default_factory=dict)  # by its words, with why


@lru_cache(maxsize=32)
def _compile_prompt(text: str) -> Compiled:
    """Many sessions share one system prompt."""
    return compile_message(text, typed=False)


class Instructions:
    def __init__(self, profile: Profile) -> None:
        self.kept: set[Instruction] = set()  # the standing ones that an earlier answer kept
        self._tolerance = profile.sdxs.thresholds.length_tolerance
        self._standing: list[Instruction] = []
        self._once: list[Instruction] = []  # for the answer to the latest request
        self._request: Turn | None = None
        self._has_task = True
        self._asked_back = self._failed = self._used_tools = False  # since that request
        for text in profile.sdxs.rules:
            rules = _compile_prompt(text).rules or (Instruction("unchecked", quote=text),)
            self._standing += [replace(rule, standing=True) for rule in rules if not rule.lifts]

    def note(self, turn: Turn) -> None:
        if turn.role == "system":
            compiled = (
                _compile_prompt(turn.text) if len(turn.text) < 50_000 else compile_message(turn, typed=False)
            )
            self._adopt([replace(r, source=turn.index) for r in compiled.rules if r.standing and not r.lifts])
        elif turn.role == "user":
            self._read_request(turn)
        elif turn.message.tool_calls:
            self._used_tools = True
        elif turn.role == "assistant" and ((held := self.hold(turn)).checked or held.unchecked):
            self.kept |= {rule for rule, how in held.checked.items() if rule.standing and not how.wanted}
            self._failed = any(how.wanted for how in held.checked.values())
            self._asked_back = any(why == _QUESTION for _, why in held.unchecked.values())

    def _read_request(self, turn: Turn) -> None:
        compiled = compile_message(turn)
        rules = [replace(rule, source=turn.index, from_user=True) for rule in compiled.rules]
        if not compiled.has_task:
            rules = [replace(rule, standing=True) if self._stands_alone(rule) else rule for rule in rules]
        retries = self._failed and len(turn.text) < 200 and turn.says("instructions.retry")
        carried = self._once if self._asked_back or retries else []
        self._once = (_without(carried, rules) + [rule for rule in rules if not rule.standing])[-_MOST:]
        self._adopt([rule for rule in rules if rule.standing])
        self._has_task = compiled.has_task or not any(rule.standing for rule in rules)
        self._request, self._asked_back, self._used_tools = turn, False, False

    def _stands_alone(self, rule: Instruction) -> bool:
        """With no request beside it, one stands if it opens the session or changes one that stood."""
        changes = any(
            old.from_user and old.kind == rule.kind and rule.replaces(old) for old in self._standing
        )
        return not rule.lifts and (changes or self._request is None)

    def _adopt(self, rules: list[Instruction]) -> None:
        standing = _without(self._standing, rules) + [rule for rule in rules if not rule.lifts]
        checked = [rule for rule in standing if rule.kind != "unchecked"]
        self._standing = checked[-_MOST:] + [rule for rule in standing if rule.kind == "unchecked"][-_MOST:]

    def in_force(self) -> list[Instruction]:
        return _without(self._standing, self._once) + [rule for rule in self._once if not rule.lifts]

    def anchor(self) -> list[AnchorItem]:
        rules = [
            rule for rule in self.in_force() if rule.sure and (rule.kind != "unchecked" or rule.from_user)
        ]
        quotes = {
            rule.quote: rule.source for rule in sorted(rules, key=lambda rule: rule.kind == "unchecked")
        }
        return [
            AnchorItem(kind="format", text=clip(text, 300), source=source) for text, source in quotes.items()
        ]

    @once
    def hold(self, answer: Turn) -> Held:
        """Holds an answer to each instruction in force. A step with tool calls is held to no format."""
        held, measures = Held(), Measures(answer)
        judge = verify if answer.message.interrupted is None else verify_cut
        for rule in self.in_force() if answer.text.strip() and not answer.message.tool_calls else ():
            why = self._exemption(rule, answer)
            how = None if why else judge(self._settled(rule), measures, self._tolerance)
            # A question or a refusal is still in the agreed language, and without the banned words.
            always = self._has_task and rule.standing and (rule.bans or rule.kind == "language")
            why = why or (self._excuse(answer) if how and how.wanted and not always else "")
            if how and not why:
                held.checked[rule] = Compliance() if how.wanted and self._overruled(rule, measures) else how
            elif judge is verify:
                held.unchecked[rule.quote] = (
                    rule,
                    why or "The answer shows nothing to hold to this instruction",
                )
        return held

    def _settled(self, rule: Instruction) -> Instruction:
        """The user's language is that of their latest message."""
        if rule.kind == "language" and not rule.subject and self._request and len(self._request.words) > 2:
            return replace(rule, subject=self._request.language)
        return rule

    def _excuse(self, answer: Turn) -> str:
        """Why this message is not the answer that the format was meant for, if it is not."""
        if len(answer.text) > _SHORT or answer.text.startswith("1."):
            return ""
        if not self._has_task and answer.opens_with("instructions.assent"):
            return "The answer only acknowledges the instruction"
        if len(answer.sentences) < 3 and answer.says("instructions.planning"):
            return "An announced step is not held to the format"
        if answer.says("instructions.refusal", 160):
            return "A refusal is not held to the format"
        asking = [
            s for s in answer.sentences if s.text.endswith("?") or s.opens_with("instructions.clarifying")
        ]
        asks = sum(len(sentence.text) for sentence in asking) * 2 >= len(answer.text)
        return _QUESTION if asks and any(s.says("instructions.clarifying") for s in asking) else ""

    def _exemption(self, rule: Instruction, answer: Turn) -> str:
        if rule.kind == "unchecked":
            return "Code cannot check this instruction"
        if not rule.sure:
            return "This instruction may be about something other than the answer"
        if answer.says("instructions.agent_step", 20):
            return "An agent's step is not held to the format"
        if self._used_tools and not (rule.standing or rule.addressed):
            return "This instruction may be about what a tool wrote"
        several = answer.message.name and rule.from_user and (rule.shapes or not rule.standing)
        return "Among several agents, it is not known which message is the answer" if several else ""

    def _overruled(self, rule: Instruction, answer: Measures) -> bool:
        """Where the user asks against the system prompt, an answer may follow either. Two ceilings agree."""
        rivals = [
            old for old in self._standing if rule.from_user and not old.from_user and rule.replaces(old)
        ]
        rivals = [
            old for old in rivals if not (rule.kind == old.kind == "count" and not (rule.low or old.low))
        ]
        return any((how := verify(self._settled(old), answer)) and not how.wanted for old in rivals)


def _without(rules: list[Instruction], later: list[Instruction]) -> list[Instruction]:
    return [rule for rule in rules if not any(new.replaces(rule) for new in later)] if later else rules
