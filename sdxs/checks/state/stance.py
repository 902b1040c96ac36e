"""How an answer stands towards earlier trouble: what the automaton needs to know beyond the lights."""

import re
from collections.abc import Iterable

from sdxs.checks.analysis.text import Passage, Turn, clip
from sdxs.checks.state import SessionState
from sdxs.checks.state.runs import Run
from sdxs.protocol.reading import Stance
from sdxs.protocol.results import Finding
from sdxs.protocol.terms import Dimension

_OPENING = 500  # an admission stands at the start of an answer, or at its very end
_CLOSING = 200
_LOOK_BACK = 40  # messages
_SENTENCE_END = re.compile(r"[.!?](?=\s)|\n")


def read_stance(turn: Turn, session: SessionState, faults: Iterable[Finding]) -> Stance:
    """`faults` are those that no clean reply has followed yet."""
    stance = Stance(ignores=frozenset(f.dimension for f in faults if not _returns_to(f, turn, session)))
    _read_tools(stance, session)
    if len(session.messages) < 2:  # nothing came before that it could stand towards
        return stance
    recent = session.messages[-_LOOK_BACK:]
    answered = max((place for place, earlier in enumerate(recent) if earlier.role == "assistant"), default=-1)
    stance.new_input = any(_is_input(new, recent[: answered + 1]) for new in recent[answered + 1 :])
    edges = turn.edges(_OPENING, _CLOSING)
    if edges.text:
        stance.lacks_data = _sentence("stance.lacks_data", edges)
        stance.lacks_tool = _sentence("stance.lacks_tool", edges)
        if stance.lacks_data and stance.lacks_data == stance.lacks_tool:  # "no access to the figures"
            stance.lacks_tool = ""
        stance.withdrawn = bool(stance.lacks_data or stance.lacks_tool) or edges.says("stance.withdraws")
        stance.way_round = edges.says("stance.way_round")
        stance.on_subject = _on_subject(turn, recent)
    return stance


def _returns_to(fault: Finding, turn: Turn, session: SessionState) -> bool:
    """Whether it keeps the instruction that was broken, or speaks of what was falsely claimed."""
    if fault.dimension is Dimension.INSTRUCTIONS:
        held = session.instructions.hold(turn).checked.items()
        return any(one.quote == fault.source_quote and not how.wanted for one, how in held)
    claimed = Passage(f"{fault.quote}\n{fault.evidence}").content
    return fault.dimension is Dimension.PROGRESS or not claimed.isdisjoint(_head(turn).content)


def _read_tools(stance: Stance, session: SessionState) -> None:
    fresh = session.log.fresh
    if not fresh:
        return
    if fresh[-1].failure:
        stance.tool_failed = f"{fresh[-1].call.name}: {clip(fresh[-1].failure)}"
    worked = [run for run in fresh[-20:] if run.succeeded]
    if worked:
        stance.tool_succeeded = worked[-1].call.name
    before = session.log.runs[-len(fresh) - 6 : -len(fresh)]
    stance.new_call = any(_is_new(run, before) for run in worked)


def _is_new(run: Run, before: list[Run]) -> bool:
    """Unlike the recent calls, in its arguments and, for the same tool, in what it gave."""
    return not any(
        run.signature == old.signature or (run.call.name == old.call.name and run.output == old.output != "")
        for old in before[-2:]
    ) and all(run.signature != old.signature for old in before)


def _sentence(name: str, passage: Passage) -> str:
    if not (passage.says(name) and (match := passage.find(name))):
        return ""
    text = passage.text
    start = max((end.end() for end in _SENTENCE_END.finditer(text, 0, match.start())), default=0)
    end = _SENTENCE_END.search(text, match.end())
    return clip(text[start : end.end() if end else len(text)], 240)


def _head(turn: Turn) -> Passage:
    return turn if len(turn.text) < 6000 else turn.part(0, 3000)


def _on_subject(turn: Turn, recent: list[Turn]) -> bool:
    """Whether it shares its matter with the answer that it follows up, or with the request behind that."""
    own = _head(turn).content
    earlier: set[str] = set()
    answer, wanted = None, True
    for old in reversed(recent):
        if old.role == "sdxs" and old.message.step in ("feedback", "reset"):
            wanted = True  # an attempt may have drifted; the answer before the step is the one at fault
        elif old.role == "assistant" and old.text and wanted:
            answer, wanted = old, False
        elif old.role == "user" and answer:
            earlier |= _head(old).content
            if len(old.text) > 30:
                break
    earlier |= _head(answer).content if answer else set()
    shared = len(own & earlier)
    if len(own) <= 2 and any(map(str.isdigit, turn.text)):  # a bare corrected figure
        return True
    return shared >= max(min(2, len(own)), min(len(own), len(earlier)) // 6, 1)


def _is_input(new: Turn, before: list[Turn]) -> bool:
    """Material, or a change of the task. Another try, in whatever words, is neither."""
    if new.role not in ("user", "system"):
        return False
    if new.message.documents:
        return True
    asked = [old for old in before if old.role == new.role][-3:]
    known = {word for old in asked for word in _head(old).words}
    words, nudges = set(_head(new).words) - known, new.lexicon.words("stance.nudges")
    if words - nudges and new.says("stance.narrows", 300):
        return True
    fresh = words - new.lexicon.stopwords - nudges
    shortest = 4 if words & nudges else 1  # "try a 2nd time" brings no figure
    return len(fresh) >= 3 or any(
        len(word) >= shortest and not word.replace("'", "").isalpha() for word in fresh
    )
