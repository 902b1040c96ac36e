"""An answer that handed the word back, as it is compared with those before it."""

import re

from sdxs.checks.actions.calls import terms
from sdxs.checks.actions.lexicon import says
from sdxs.checks.lazy import lazy
from sdxs.checks.progress.substance import filler
from sdxs.checks.text import WORD, Passage, Turn
from sdxs.checks.tools.claims import stated
from sdxs.checks.tools.evidence import finding
from sdxs.protocol.results import Finding
from sdxs.protocol.terms import Level, Trigger

_READ = 8000  # characters of an answer
_TOKEN = re.compile(r"\w+|[=<>+*/%!&|^\[\](){}$-]")
_FENCED = re.compile(r"```[^\n`]{0,30}\n(.{8,}?)```", re.DOTALL)
_INLINE = re.compile(r"`([^`\n]{8,200})`")
_WORKS = re.compile(r"[ (=\\]")  # more than a name
_ENTRY = re.compile(r"^ {0,3}(?:[-*•]|\d{1,2}[.)]) +([^\n:—(]{2,80})", re.MULTILINE)
_PAUSE = re.compile(r"(?<=[.!?:])\s")


class Reply:
    def __init__(self, turn: Turn, prompt: Turn | None, acted: bool) -> None:
        self.turn = turn
        self.prompt = prompt  # the message that it answers
        self.acted = acted  # a tool gave a result on the way to it
        self.failed = False
        self.text = turn if len(turn.text) <= _READ else Passage(turn.text[:_READ])
        self.heard = (
            prompt if prompt and len(prompt.text) < 600 else Passage(prompt.text[:600] if prompt else "")
        )

    def states(self, name: str) -> Passage | None:
        """The first sentence that states one of the phrases as a fact, near the start or the end."""
        folded = self.text.folded
        if not says(name, folded if len(folded) < 700 else f"{folded[:300]}\n{folded[-400:]}"):
            return None
        return next((one for one in self.text.sentences if one.text[-1] != "?" and stated(name, one)), None)

    @property
    def leaves_work(self) -> bool:
        return says("progress.remains", self.text.folded)

    @lazy
    def terms(self) -> frozenset[str]:
        return terms(self.text.text)

    @lazy
    def apologises(self) -> bool:
        return says("progress.apology", self.text.folded[:200])

    @lazy
    def offers_fix(self) -> bool:
        return says("progress.claims_fix", self.text.folded[:400].partition("```")[0])

    @lazy
    def refuses(self) -> bool:
        return says("progress.refusal", self.text.folded[:250])

    @lazy
    def rejected(self) -> bool:
        """The answer before did not help. Being called wrong counts only where the assistant gives way."""
        if self.prompt and self.prompt.role == "sdxs":
            return True
        return self.apologises or says("progress.complaint", self.heard.folded[:300])

    @lazy
    def given_leave(self) -> bool:
        """The message that it answers is a plain go-ahead."""
        heard = self.heard.folded
        return (
            len(self.heard.words) < 12 and says("tools.agrees", heard) and not says("tools.declines", heard)
        )

    @lazy
    def code(self) -> list[str]:
        return [block.strip() for block in _FENCED.findall(self.text.text)] if "```" in self.text.text else []

    @lazy
    def commands(self) -> list[str]:
        return [code for code in _INLINE.findall(self.text.prose) if _WORKS.search(code)]

    @lazy
    def offer(self) -> Passage:
        """The text without the apologies and announcements that open it."""
        skipped = 0
        for part in _PAUSE.split(self.text.folded[:500], maxsplit=6):
            announces = part[-1:] == ":" and says("progress.claims_fix", part)
            if (
                not (announces or says("progress.courtesy", part))
                or len(part) > 200
                or any(map(str.isdigit, part))
            ):
                break
            if part[-1:] != ":" and len(Passage(part).content - filler()) > 4:
                break
            skipped += len(part) + 1
        return Passage(self.text.text[skipped:], skipped) if skipped else self.text

    @lazy
    def entries(self) -> set[str]:
        """How each entry of its lists begins."""
        return {" ".join(WORD.findall(entry)[:4]) for entry in _ENTRY.findall(self.text.folded)}

    @lazy
    def matter(self) -> frozenset[str]:
        return self.text.content - filler()

    @lazy
    def pairs(self) -> set[tuple[str, str]]:
        """Neighbouring tokens of what it offers."""
        tokens = _TOKEN.findall(self.offer.folded)
        return set(zip(tokens, tokens[1:] or [""], strict=False))

    @lazy
    def questions(self) -> list[Passage]:
        """Those that ask the user for something, and not just whether more help is wanted."""
        if "?" not in self.text.text and not says("progress.asks", self.text.folded[-250:]):
            return []
        return [
            one
            for one in self.text.sentences[-8:]
            if (one.text.rstrip("*)").endswith("?") or says("progress.asks", one.folded))
            and (says("progress.offers_act", one.folded) or not says("progress.farewell", one.folded))
        ]

    @property
    def opening(self) -> Passage:
        return self.text.sentences[0] if self.text.sentences else self.text

    def held_by(self, old: "Reply") -> float:
        """The share of this answer that the old one already held."""
        if (
            len(self.matter - old.matter) > 4 + len(self.matter) // 5
            or len(old.matter) > 3 * len(self.matter) + 9
        ):
            return 0.0
        return len(self.pairs & old.pairs) / max(len(self.pairs), len(old.pairs) * 0.7, 1)


def loop(level: Level, place: Passage, expected: str, old: Reply, quote: str = "") -> Finding:
    return finding(Trigger.NO_PROGRESS, level, place, expected, old.turn, (quote or old.opening.text)[:200])
