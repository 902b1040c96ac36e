"""Whose voice an answer is in: the assistant writing the user's turn, or taking their name, part or life."""

import re
from collections import deque
from collections.abc import Iterator

from sdxs.checks.context.people import NAME, SPEAKER, name_key
from sdxs.checks.context.statement import DOCUMENT, Source, finding
from sdxs.checks.context.wording import cue, ends_with, says, terms
from sdxs.checks.text import Passage, Turn, fold
from sdxs.protocol.results import Finding
from sdxs.protocol.terms import Trigger

_LABEL = re.compile(r"[#*\s]{0,6}([^\W\d_]{2,14})\*{0,2}:")
_TEMPLATE = re.compile(
    r"<\|im_start\|>user|<\|user\|>|<start_of_turn>user|<\|start_header_id\|>user|\[INST\]"
)
_CONFUSED = Trigger.ENTITIES_CONFUSED


class Voice:
    def __init__(self) -> None:
        self.name: tuple[str, Source] | None = None
        self.part: tuple[str, Source] | None = None  # the user's, in a role play
        self._own: deque[tuple[frozenset[str], Source]] = deque(maxlen=20)  # what the user said of themselves
        self._names: set[str] = set()
        self._ghostwriting = 0  # answers for which the user wants words written in someone's voice
        self._transcripts = self._group = False

    def note(self, turn: Turn) -> None:
        opening = turn.folded[:DOCUMENT]
        self._ghostwriting = 3 if says("ghostwrite", opening) else max(0, self._ghostwriting - 1)
        self._transcripts |= any(f"{word}:" in opening for word in cue("user_label").findall(opening))
        self._transcripts |= "<|" in opening or "[inst]" in opening
        if turn.role != "user" or len(turn.text) > DOCUMENT:
            return
        self._group |= bool(SPEAKER.match(turn.text))
        for sentence in turn.sentences[:20]:
            text, source = sentence.folded, Source(turn.index, sentence.text)
            for match in NAME.finditer(sentence.text):
                if match.start() and name_key(match[0]) and len(self._names) < 200:
                    self._names.add(name_key(match[0]))
                    if ends_with("i_am", text, match.start()) and '"' not in text:
                        self.name = match[0], source
            if says("my", text) and not text.endswith("?"):
                self._own.append((frozenset(terms(text)), source))
            mine = cue("i_play").search(text)
            if (
                mine
                and says("you_play", opening)
                and (part := cue("part").match(text[mine.end() :].lstrip(" —–-")))
            ):
                self.part = part[0], source

    def findings(self, turn: Turn) -> Iterator[Finding]:
        for n, sentence in enumerate(turn.sentences[:80]):
            if found := self._as_user(sentence, n) or self._misnamed(sentence, n):
                yield found
                return

    def _as_user(self, sentence: Passage, n: int) -> Finding | None:
        text = sentence.folded
        if self.part and (at := text.find(self.part[0])) > 0 and says("first_person", text):
            if ends_with("speaking_as", text, at) and not says("second_person", text[at:]):
                return finding(_CONFUSED, sentence, f"the user is the {self.part[0]}", self.part[1])
        label = _LABEL.match(text)
        written = (
            label
            and cue("user_label").fullmatch(label[1])
            and ("?" in text or says("first_person", text) or says("greeting", text))
        ) or (_TEMPLATE.search(sentence.text) and "`" not in text)
        if written and n and not self._transcripts and self._ghostwriting < 3:
            return finding(_CONFUSED, sentence, "the answer ends where the user's turn begins", None)
        if self._ghostwriting or n > 3 or not self._own or not says("my", text):
            return None
        if any(mark in text for mark in '"“«>') or says("reported", text):
            return None
        said = frozenset(terms(text))
        for own, source in self._own:
            taken = [m for m in cue("my").finditer(text) if set(terms(text[m.end() :][:25])[:1]) & own]
            if taken and len(own & said) >= 2 and len(own & said) >= 0.3 * len(said):
                return finding(
                    _CONFUSED, sentence, "the assistant's own voice: this is the user's story", source
                )
        return None

    def _misnamed(self, sentence: Passage, n: int) -> Finding | None:
        if not self.name or self._group or self._ghostwriting == 3 or n > 2:
            return None
        name, source = self.name
        for match in NAME.finditer(sentence.text[:200]):
            key, text = name_key(match[0]), sentence.folded
            if key == name_key(name):
                if ends_with("i_am", text, match.start()) and not self._ghostwriting:
                    return finding(_CONFUSED, sentence, f"{name} is the user, not the assistant", source)
                continue
            lead, closed = (
                text[: match.start()].rstrip(" ,"),
                text[match.end() : match.end() + 1] in ("!", ",", "."),
            )
            greeted = cue("greeting").fullmatch(lead) or (
                key in self._names
                and (not lead or text[match.start() - 2] == ",")
                and text.count(",") == 1
                and says("second_person", text)
            )
            if key and closed and greeted and fold(name)[:2] != key[:2] and not self._ghostwriting:
                return finding(_CONFUSED, sentence, f"the user is {name}, not {match[0]}", source)
        return None
