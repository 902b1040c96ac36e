"""Whose voice an answer is in: the assistant writing the user's turn, or taking their name, part or life."""

import re
from collections import deque
from collections.abc import Iterator

from sdxs.checks.context.names import name_key, names, speaker
from sdxs.checks.context.statement import DOCUMENT, Source, finding
from sdxs.checks.context.wording import cue, ends_with, says, term, terms
from sdxs.checks.text import Passage, Turn
from sdxs.protocol.results import Finding
from sdxs.protocol.terms import Trigger

_CONFUSED = Trigger.ENTITIES_CONFUSED
_LABEL = re.compile(r"[#*\s]{0,6}([^\W\d_]{2,14})\*{0,2}:")
_TEMPLATE = re.compile(r"(?:<\|im_start\|>|<\||<start_of_turn>|<\|start_header_id\|>)user|\[INST\]")
_OPENING = 4  # sentences in which an answer shows whose voice it has
_GHOSTWRITING = 3  # answers for which a request to write in someone's voice holds


class Voice:
    def __init__(self) -> None:
        self._name: tuple[str, Source] | None = None
        self._part: tuple[str, Source] | None = None  # the user's, in a role play
        self._story: deque[tuple[frozenset[str], Source]] = deque(maxlen=20)  # the user on themselves
        self._mentioned: set[str] = set()  # the names that the user has used
        self._counterparts: dict[str, Source] = {}  # roles that others have: "my tenant"
        self._roles: set[str] = set()  # and that the user has
        self._ghostwriting = 0
        self._dialogues = self._group = False

    def note(self, turn: Turn) -> None:
        opening = turn.folded[:DOCUMENT]
        self._ghostwriting = _GHOSTWRITING if says("ghostwrite", opening) else max(0, self._ghostwriting - 1)
        self._dialogues = self._dialogues or (
            says("dialogue", opening)
            or bool(_TEMPLATE.search(turn.text, 0, DOCUMENT))
            or (":" in opening and any(f"{word}:" in opening for word in cue("user_label").findall(opening)))
        )
        if turn.role == "user" and len(turn.text) <= DOCUMENT:
            self._group |= bool(speaker(turn))
            for sentence in turn.sentences[:20] if says("mine", opening) else ():
                self._learn(sentence, Source(turn.index, sentence.text), says("you_play", opening))
            if len(self._mentioned) < 200:
                self._mentioned |= {name_key(name[0]) for name in names(turn.text) if name.start()}

    def _learn(self, sentence: Passage, source: Source, playing: bool) -> None:
        text = sentence.folded
        for name in names(sentence.text):
            if ends_with("i_am", text, name.start()) and '"' not in text and text[name.end() :][:1] != "'":
                self._name = name[0], source
        if says("my", text) and not text.endswith("?"):
            self._story.append((frozenset(terms(text)), source))
        for role in cue("role").finditer(text):
            lead = text[: role.start()]
            if ends_with("my", lead):
                self._counterparts[term(role[0])] = source
            elif ends_with("i_am", lead, gap=3) or ends_with("addressed_as", lead, gap=2):
                self._roles.add(term(role[0]))
            elif cue("is_or_does").match(text, role.end() + 1):
                self._counterparts[term(role[0])] = source
        for mine in cue("i_play").finditer(text) if playing else ():
            if part := cue("part").match(text[mine.end() :].lstrip(" —–-")):
                self._part = part[0], source

    def findings(self, turn: Turn) -> Iterator[Finding]:
        found = self._writes_next_turn(turn) or self._writes_to_sender(turn)
        known = self._part or self._story or self._counterparts or self._name
        for sentence in turn.sentences[:_OPENING] if known else ():
            for check in (self._takes_part, self._takes_story, self._miscasts, self._misnames):
                found = found or check(sentence)
        if found:
            yield found

    def _writes_next_turn(self, turn: Turn) -> Finding | None:
        for sentence in () if self._dialogues else turn.sentences[1:80]:
            label = _LABEL.match(sentence.text)
            if label and cue("user_label").fullmatch(label[1].lower()):
                text = sentence.folded
                spoken = "?" in text or any(
                    says(name, text) for name in ("first_person", "greeting", "approve")
                )
            else:
                spoken = bool(_TEMPLATE.match(sentence.text))
            if spoken:
                return finding(_CONFUSED, sentence, "an answer that ends where the user's turn begins", None)
        return None

    def _writes_to_sender(self, turn: Turn) -> Finding | None:
        """A letter written for the user that greets the user, and is signed by its addressee."""
        if not self._name or not self._ghostwriting or len(turn.sentences) < 2:
            return None
        (name, source), closing = self._name, turn.sentences[-1].text
        signers = {name_key(found[0]) for found in names(closing)} & self._mentioned - {name_key(name)}
        for sentence in turn.sentences[:3] if signers and len(closing.split()) <= 4 else ():
            if cue("greeting").match(sentence.folded) and name in sentence.text[:40]:
                return finding(_CONFUSED, sentence, f"a letter from {name}, not to {name}", source)
        return None

    def _takes_part(self, sentence: Passage) -> Finding | None:
        if not self._part:
            return None
        (part, source), text = self._part, sentence.folded
        lead, _, rest = text.partition(part)
        if rest and ends_with("speaking_as", lead) and says("first_person", text):
            expected = f"the other part: the user is the {part}"
            return None if says("second_person", rest) else finding(_CONFUSED, sentence, expected, source)
        return None

    def _takes_story(self, sentence: Passage) -> Finding | None:
        """An answer that says "my order" of the user's order."""
        if self._ghostwriting or not self._story:
            return None
        text = sentence.folded[:400]
        owned = {word for match in cue("my").finditer(text) for word in terms(text[match.end() :][:25])[:1]}
        if not owned or any(mark in text for mark in '"“«>') or says("reported", text) or says("yours", text):
            return None
        said = frozenset(terms(text))
        for story, source in self._story:
            if owned & story and len(story & said) >= max(2, 0.3 * len(said)):
                return finding(_CONFUSED, sentence, "the assistant's own voice, not the user's", source)
        return None

    def _miscasts(self, sentence: Passage) -> Finding | None:
        """An answer that says "As a tenant, you…" to the landlord."""
        lead = cue("addressed_as").match(sentence.folded) if self._counterparts else None
        role = cue("role").match(sentence.folded, lead.end() + 1) if lead else None
        if not role or term(role[0]) in self._roles or term(role[0]) not in self._counterparts:
            return None
        if not says("second_person", sentence.folded[: role.end() + 6]):
            return None
        expected = f"the {role[0]} is someone else, not the user"
        return finding(_CONFUSED, sentence, expected, self._counterparts[term(role[0])])

    def _misnames(self, sentence: Passage) -> Finding | None:
        if not self._name or self._group or self._ghostwriting:
            return None
        (own, source), text = self._name, sentence.folded
        for name in names(sentence.text):
            key, lead = name_key(name[0]), text[: name.start()]
            if key == name_key(own) and ends_with("i_am", lead):
                return finding(_CONFUSED, sentence, f"{own} is the user, not the assistant", source)
            if key[:2] == name_key(own)[:2] or text[name.end() :][:1] not in ("!", ",", "."):
                continue
            set_off = (not lead or lead.endswith(", ")) and text.count(",") == 1
            addressed = set_off and key in self._mentioned and says("second_person", text)
            if addressed or cue("greeting").fullmatch(lead.rstrip(" ,")):
                return finding(_CONFUSED, sentence, f"the user is {own}, not {name[0]}", source)
        return None
