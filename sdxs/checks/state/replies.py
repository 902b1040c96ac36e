"""The latest answers that handed the word back, as they are compared with each other."""

import re
from collections import deque

from sdxs.checks.analysis.lazy import lazy
from sdxs.checks.analysis.text import Passage, Turn, once
from sdxs.checks.state.runs import Run
from sdxs.protocol.speakers import is_report

_READ = 8000  # characters of an answer
_TOKEN = re.compile(r"\w+|[=<>+*/%!&|^\[\](){}$-]")
_FENCED = re.compile(r"```[^\n`]{0,30}\n(.{8,}?)```", re.DOTALL)
_PAUSE = re.compile(r"(?<=[.!?:])\s")


def matter(passage: Passage) -> frozenset[str]:
    """Its stems, without the words that fill an answer and add nothing."""
    return passage.content - passage.lexicon.stems("progress.filler")


class FinalAnswer:
    def __init__(self, turn: Turn, prompt: Turn | None, acted: bool) -> None:
        self.turn, self.text = turn, turn.part(0, _READ)
        self.prompt = prompt  # the message that it answers
        self.heard = prompt.part(0, 600) if prompt else Passage("")
        self.acted = acted  # a tool gave a result on the way to it

    @lazy
    def apologises(self) -> bool:
        return self.text.says("progress.apology", 200)

    @lazy
    def offers_fix(self) -> bool:
        return self.text.says("progress.claims_fix", len(self.text.text[:400].partition("```")[0]))

    @lazy
    def refuses(self) -> bool:
        return self.text.says("progress.refusal", 250)

    @lazy
    def code(self) -> list[str]:
        return [block.strip() for block in _FENCED.findall(self.text.text)]

    @lazy
    def offer(self) -> Passage:
        """The text without the apologies and announcements that open it."""
        skipped = 0
        for part in map(self.text.with_text, _PAUSE.split(self.text.text[:500], maxsplit=6)):
            leads_in = part.text.endswith(":")
            polite = part.says("progress.courtesy") or (leads_in and part.says("progress.claims_fix"))
            full = len(part.text) > 200 or any(map(str.isdigit, part.text))
            if not polite or full or (not leads_in and len(matter(part)) > 4):
                break
            skipped += len(part.text) + 1
        return self.text.part(skipped)

    @lazy
    def matter(self) -> frozenset[str]:
        return matter(self.text)

    @lazy
    def pairs(self) -> set[tuple[str, str]]:
        """Neighbouring tokens of what it offers."""
        tokens = _TOKEN.findall(self.offer.folded)
        return set(zip(tokens, tokens[1:] or [""], strict=False))

    @lazy
    def questions(self) -> list[Passage]:
        """Those that ask the user for something, and not just whether more help is wanted."""
        if "?" not in self.text.text and not self.text.part(-250).says("progress.asks"):
            return []
        asking = (
            s
            for s in self.text.sentences[-8:]
            if s.text.rstrip("*)").endswith("?") or s.says("progress.asks")
        )
        return [one for one in asking if one.says("progress.offers_act") or not one.says("progress.farewell")]

    @property
    def opening(self) -> Passage:
        return self.text.sentences[0] if self.text.sentences else self.text

    def held_by(self, old: "FinalAnswer") -> float:
        """The share of this answer that the old one already held."""
        size = len(self.matter)
        if len(self.matter - old.matter) > 4 + size // 5 or len(old.matter) > 3 * size + 9:
            return 0.0
        return len(self.pairs & old.pairs) / max(len(self.pairs), len(old.pairs) * 0.7, 1)


class Replies:
    def __init__(self, size: int) -> None:
        self.latest: deque[FinalAnswer] = deque(maxlen=size)
        self._acted = False
        self._prompt: Turn | None = None

    @once
    def final(self, answer: Turn) -> FinalAnswer | None:
        """The answer as it is compared with `latest`, if it hands the word back."""
        return FinalAnswer(answer, self._prompt, self._acted) if answer.hands_back else None

    def note(self, turn: Turn, fresh: list[Run]) -> None:
        report = turn.role == "injected" and is_report(turn.message)
        if turn.role == "user" or turn.message.step in ("feedback", "reset") or report:
            self._prompt = turn
        elif turn.role == "tool":
            self._acted |= fresh[-1].succeeded
        elif turn.role == "assistant" and (final := self.final(turn)):
            self.latest.append(final)
            self._acted = False
