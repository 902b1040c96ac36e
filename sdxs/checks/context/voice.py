"""Whose voice an answer is in: the assistant writing the user's turn, or taking their name, part or life."""

import re
from collections import deque
from collections.abc import Iterator

from sdxs.checks.context.people import NAME, name_key, speaker
from sdxs.checks.context.statement import DOCUMENT, Source, finding
from sdxs.checks.context.wording import cue, ends_with, says, term, terms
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
        self._others: dict[str, Source] = {}  # roles that other people have for the user: "my tenant"
        self._own_roles: set[str] = set()
        self._ghostwriting = 0  # answers for which the user wants words written in someone's voice
        self._transcripts = self._group = False

    def note(self, turn: Turn) -> None:
        opening = turn.folded[:DOCUMENT]
        self._ghostwriting = 3 if says("ghostwrite", opening) else max(0, self._ghostwriting - 1)
        self._transcripts |= any(f"{word}:" in opening for word in cue("user_label").findall(opening))
        self._transcripts |= says("dialogue", opening) or "<|" in opening or "[inst]" in opening
        if turn.role != "user" or len(turn.text) > DOCUMENT:
            return
        self._group |= bool(speaker(turn))
        for sentence in turn.sentences[:20]:
            text, source = sentence.folded, Source(turn.index, sentence.text)
            for match in NAME.finditer(sentence.text):
                if match.start() and name_key(match[0]) and len(self._names) < 200:
                    self._names.add(name_key(match[0]))
                    if ends_with("i_am", text, match.start()) and '"' not in text:
                        self.name = match[0], source
            if says("my", text) and not text.endswith("?"):
                self._own.append((frozenset(terms(text)), source))
            for role in cue("role").finditer(text):
                own = ends_with("i_am", text, role.start(), gap=3) or ends_with(
                    "addressed_as", text, role.start(), gap=2
                )
                if own and not ends_with("my", text, role.start()):
                    self._own_roles.add(term(role[0]))
                elif ends_with("my", text, role.start()) or (
                    says("mine", text) and cue("is_or_does").match(text, role.end() + 1)
                ):
                    self._others[term(role[0])] = source
            mine = cue("i_play").search(text)
            if (
                mine
                and says("you_play", opening)
                and (part := cue("part").match(text[mine.end() :].lstrip(" —–-")))
            ):
                self.part = part[0], source

    def findings(self, turn: Turn) -> Iterator[Finding]:
        if found := self._to_oneself(turn):
            yield found
            return
        for n, sentence in enumerate(turn.sentences[:80]):
            if n > 3 and ":" not in sentence.text[:20] and sentence.text[0] not in "<[":
                continue  # further down, only a turn's label gives the voice away
            if found := self._as_user(sentence, n) or self._misnamed(sentence, n) or self._miscast(sentence):
                yield found
                return

    def _to_oneself(self, turn: Turn) -> Finding | None:
        """A letter written for the user that greets the user, and is signed by its addressee."""
        if not self.name or not self._ghostwriting or len(turn.sentences) < 2:
            return None
        (name, source), closing = self.name, turn.sentences[-1].text
        signed = {name_key(found) for found in NAME.findall(closing)} & self._names - {name_key(name)}
        for sentence in turn.sentences[:3] if signed and len(closing.split()) <= 4 else ():
            if cue("greeting").match(sentence.folded) and name in sentence.text[:40]:
                return finding(_CONFUSED, sentence, f"a letter from {name}, not to {name}", source)
        return None

    def _as_user(self, sentence: Passage, n: int) -> Finding | None:
        text = sentence.folded
        if self.part and (at := text.find(self.part[0])) > 0 and says("first_person", text):
            if ends_with("speaking_as", text, at) and not says("second_person", text[at:]):
                return finding(_CONFUSED, sentence, f"the user is the {self.part[0]}", self.part[1])
        label = _LABEL.match(text)
        written = (
            label
            and cue("user_label").fullmatch(label[1])
            and ("?" in text or says("first_person", text) or says("greeting", text) or says("approve", text))
        ) or (_TEMPLATE.search(sentence.text) and "`" not in text)
        if written and n and not self._transcripts:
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

    def _miscast(self, sentence: Passage) -> Finding | None:
        """ "As a tenant, you…", said to the landlord."""
        text = sentence.folded[:80]
        for role in cue("role").finditer(text) if self._others else ():
            source = self._others.get(term(role[0]))
            addressed = cue("addressed_as").fullmatch(text[: role.start()].strip()) and says(
                "second_person", text[: role.end() + 6]
            )
            if source and addressed and term(role[0]) not in self._own_roles:
                return finding(_CONFUSED, sentence, f"the {role[0]} is someone else, not the user", source)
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
