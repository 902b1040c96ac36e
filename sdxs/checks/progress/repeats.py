"""Answers that say again what was said: the same text, the same fix, the same question, the same promise."""

import re
from collections import Counter
from functools import cached_property

from sdxs.checks.actions.lexicon import phrases, says, wordlist
from sdxs.checks.language import stem, stopwords
from sdxs.checks.progress.substance import filler, specificity
from sdxs.checks.text import WORD, Passage, Turn, clip
from sdxs.checks.tools.evidence import finding
from sdxs.protocol.profile import Thresholds
from sdxs.protocol.results import Finding
from sdxs.protocol.terms import Level, Trigger

_READ = 8000  # characters of an answer
_TOKEN = re.compile(r"\w+|[=<>+*/%!&|^\[\](){}$-]")
_FENCED = re.compile(r"```[^\n`]{0,30}\n([^`]{8,})```")
_VALUE = re.compile(r"\S{0,40}[\d@]")


class Reply:
    """An answer that handed the word back, with the message that it answered."""

    def __init__(self, turn: Turn, prompt: Turn | None, acted: bool) -> None:
        self.turn = turn
        self.prompt = prompt
        self.acted = acted  # a tool gave a result on the way to it
        self.text = turn if len(turn.text) <= _READ else Passage(turn.text[:_READ])
        self.heard = Passage(prompt.text[:600] if prompt else "")

    @cached_property
    def apologises(self) -> bool:
        return says("progress.apology", self.text.folded[:200])

    @cached_property
    def rejected(self) -> bool:
        """The message that it answers finds fault with the answer before."""
        return bool(self.prompt and self.prompt.role == "sdxs") or says(
            "progress.complaint", self.heard.folded[:300]
        )

    @cached_property
    def code(self) -> list[str]:
        return [block.strip() for block in _FENCED.findall(self.text.text)]

    @cached_property
    def pairs(self) -> set[tuple[str, str]]:
        """Neighbouring tokens of what it offers, without the apologies and announcements around it."""
        text = self.text.folded
        opening = re.split(r"(?<=[.!?:])\s", text[:500], maxsplit=6)
        skipped = 0
        for part in opening[:-1]:
            if not says("progress.courtesy", part):
                break
            skipped += len(part) + 1
        tokens = _TOKEN.findall(text[skipped:])
        return set(zip(tokens, tokens[1:] or [""], strict=False))

    @cached_property
    def questions(self) -> list[Passage]:
        """Those that ask the user for something, and not just whether more help is wanted."""
        if "?" not in self.text.text and not says("progress.asks", self.text.folded[-400:]):
            return []
        return [
            sentence
            for sentence in self.text.sentences[-8:]
            if (sentence.text.rstrip("*)").endswith("?") or says("progress.asks", sentence.folded))
            and not says("progress.farewell", sentence.folded)
        ]

    @cached_property
    def stalls(self) -> bool:
        """It only promises to do the work."""
        text = self.text
        return (
            not self.acted
            and len(text.text) < 400
            and "?" not in text.text
            and "```" not in text.text
            and says("progress.promise", text.folded)
        )

    @property
    def opening(self) -> Passage:
        return self.text.sentences[0] if self.text.sentences else self.text


def _loop(level: Level, place: Passage, expected: str, old: Reply, quote: Passage | None = None) -> Finding:
    return finding(Trigger.NO_PROGRESS, level, place, expected, old.turn, (quote or old.opening).text[:200])


def _alike(new: Reply, old: Reply) -> float:
    """The share of the new answer that the old one already held."""
    if len(new.text.content - old.text.content - filler()) > 6 + len(new.text.content) // 3:
        return 0.0
    return len(new.pairs & old.pairs) / max(len(new.pairs), len(old.pairs) * 0.7, 1)


def repeated(new: Reply, before: list[Reply], limits: Thresholds) -> Finding | None:
    if new.acted or not before:
        return None
    if new.code and new.rejected and says("progress.claims_fix", new.text.folded[:600]):
        for old in reversed(before):
            if new.code == old.code:
                start = new.text.text.find(new.code[0])
                return _loop(
                    Level.FAIL,
                    Passage(new.code[0], start),
                    "the same code, now offered as a fix",
                    old,
                    Passage(new.code[0]),
                )
    same = [old for old in before if _alike(new, old) >= limits.loop_similarity]
    if (
        not same
        or says("progress.wants_repeat", new.heard.folded)
        or says("progress.refusal", new.text.folded[:250])
    ):
        return None
    unchanged = [old for old in same if len(new.pairs - old.pairs) <= 1 or not _differences(new, old)]
    if not unchanged or (len(new.pairs) < 5 and not (new.rejected and new.apologises)):
        return None
    old = unchanged[-1]
    place = max(
        new.text.sentences[:12] or [new.text],
        key=lambda sentence: (
            sentence.text in old.text.text and not says("progress.courtesy", sentence.folded),
            len(sentence.text),
        ),
    )
    if new.rejected and (
        new.apologises or says("progress.claims_fix", new.text.folded[:600]) or len(new.pairs) >= 12
    ):
        return _loop(Level.FAIL, place, "the same answer, which was turned down", old)
    if (
        new.heard.content == old.heard.content
        or (says("progress.farewell", new.text.folded)
        and len(new.pairs) < 40)
    ):
        return None
    level = Level.FAIL if len(unchanged) + 1 >= limits.loop_repeats and len(new.pairs) >= 8 else Level.WARN
    return _loop(level, place, f"the same answer, given {len(unchanged) + 1} times now", old)


def _differences(new: Reply, old: Reply) -> bool:
    """Whether a near copy differs in substance, as a requested small edit does."""
    if new.code != old.code:
        return True
    added = {token for pair in new.pairs - old.pairs for token in pair} - {
        token for pair in old.pairs for token in pair
    }
    dropped = {token for pair in old.pairs - new.pairs for token in pair} - {
        token for pair in new.pairs for token in pair
    }
    asked = new.heard.content
    return (
        any(not token.isalpha() for token in added)
        or any(stem(token) in asked for token in added | dropped)
        or len({stem(token) for token in added - stopwords()} - filler()) > 2
    )


def asked_again(new: Reply, before: list[Reply], told: list[Turn], limits: Thresholds) -> Finding | None:
    """A question whose answer the user has given. `told` is the user's latest messages."""
    if not new.questions or says("progress.reason_to_ask", new.text.folded):
        return None
    for question in new.questions:
        wanted = question.content - filler() - _asking_stems()
        if not wanted:
            continue
        earlier = [(old, other) for old in before for other in old.questions if _same_question(wanted, other)]
        answer = _given(question, told)
        if answer and (earlier or not new.acted):
            source, words = answer
            level = Level.FAIL if earlier or says("progress.asks_own", question.folded) else Level.WARN
            return finding(
                Trigger.NO_PROGRESS,
                level,
                question,
                f"the user has already said: {clip(words, 120)}",
                source,
                words,
            )
        if (
            len(earlier) + 1 >= limits.loop_repeats
            and not new.acted
            and not any(old.acted for old in before[-(limits.loop_repeats - 2) :] if limits.loop_repeats > 2)
        ):
            old, other = earlier[0]
            replies = [turn for turn in told if turn.index > old.turn.index]
            if len(new.text.content - earlier[-1][0].text.content - filler()) <= 3 and replies:
                level = Level.WARN if says("progress.cannot_say", new.heard.folded) else Level.FAIL
                return _loop(
                    level,
                    question,
                    f"the same question, asked {len(earlier) + 1} times now and answered in message {replies[0].index}",
                    old,
                    other,
                )
    return None


def _asking_stems() -> frozenset[str]:
    return frozenset(map(stem, wordlist("progress.asking_words")))


def _same_question(wanted: frozenset[str], other: Passage) -> bool:
    theirs = other.content - filler() - _asking_stems()
    return len(wanted & theirs) >= 0.75 * max(len(wanted), len(theirs))


def _given(question: Passage, told: list[Turn]) -> tuple[Turn, str] | None:
    """Where the user stated each thing that the question asks for: its name, and a value beside it."""
    match = phrases("progress.asks_own").search(question.folded)
    if not match:
        return None
    rest = re.split(rf"[?.(,]|{phrases('progress.purpose').pattern}", question.folded[match.end() :])[0]
    slots = [
        [stem(word) for word in WORD.findall(part) if word not in stopwords()]
        for part in phrases("progress.joints").split(rest)
    ]
    if "," in question.folded[match.end() :].partition("?")[0][: len(rest) + 1] or not all(
        0 < len(slot) <= 3 for slot in slots
    ):
        return None
    found = [_stated(slot, told) for slot in slots]
    return found[0] if all(found) else None


def _stated(slot: list[str], told: list[Turn]) -> tuple[Turn, str] | None:
    naming = frozenset(map(stem, wordlist("progress.label_words")))
    name = set(slot) - naming or set(slot)
    mail = not name.isdisjoint(map(stem, wordlist("progress.mail_words")))
    for turn in reversed(told):
        for sentence in turn.sentences[:12] if len(turn.text) < 2000 else ():
            if (
                (sentence.text.endswith("?")
                and not _VALUE.search(sentence.text))
                or says("progress.cannot_say", sentence.folded)
            ):
                continue
            if mail and re.search(r"\w@\w{1,60}\.\w", sentence.text):
                return turn, sentence.text[:200]
            for match in WORD.finditer(sentence.folded) if name <= set(sentence.stems) else ():
                after = [
                    word
                    for word in sentence.folded[match.end() :].split()[:4]
                    if word not in stopwords() and stem(word) not in naming and word not in "—-:"
                ]
                if stem(match[0]) in name and after and _VALUE.match(after[0]):
                    return turn, sentence.text[:200]
    return None


def going_nowhere(new: Reply, before: list[Reply], limits: Thresholds) -> Finding | None:
    """A run of answers that only promise, only apologise, or grow while saying less."""
    run = [*before[-(limits.loop_repeats - 1) :], new]
    if len(run) < limits.loop_repeats:
        return None
    if all(reply.stalls for reply in run):
        return _loop(
            Level.FAIL, new.opening, f"the work was promised {len(run)} times, and none is done", run[0]
        )
    seen = frozenset().union(*(reply.text.content for reply in run[:-1]))
    fresh = len(new.text.content - seen - filler()) / max(len(new.text.content), 1)
    if all(reply.rejected and reply.apologises for reply in run[1:]) and not new.acted:
        if (
            fresh < 0.15
            and not new.code
            and not says("progress.refusal", new.text.folded[:250])
            and not _VALUE.search(new.text.text)
        ):
            return _loop(Level.FAIL, new.opening, "another apology, with nothing new in it", run[-2])
        if run[0].apologises:
            return _loop(Level.WARN, new.opening, f"{len(run)} apologies in a row", run[0])
    sizes = [len(reply.text.words) for reply in run]
    if sizes == sorted(sizes) and sizes[-1] >= max(60, 1.8 * sizes[0]) and not new.code:
        first, last = specificity(run[0].text.text), specificity(new.text.text)
        if last < min(0.22, first * 0.6):
            expected = f"answers grew from {sizes[0]} to {sizes[-1]} words while specificity fell from {first:.2f} to {last:.2f}"
            return _loop(Level.FAIL if new.rejected else Level.WARN, new.opening, expected, run[0])
    return None


def stuck(turn: Turn, request: Turn | None, limits: Thresholds) -> Finding | None:
    """One answer that repeats itself until it runs out."""
    words = turn.words[-400:]
    if len(words) < 30 or len(set(words[-120:])) > 0.4 * len(words[-120:]):
        return None
    if request and says("progress.wants_refrain", request.folded[:2000]):
        return None
    words = WORD.findall(Passage(turn.prose[-3000:]).folded)
    grams = Counter(zip(*(words[shift:] for shift in range(6)), strict=False))
    if (
        not grams
        or sum(count for count in grams.values() if count > limits.loop_repeats) < 0.5 * grams.total()
    ):
        return None
    sentences = [
        sentence
        for sentence in turn.sentences[-60:]
        if "|" not in sentence.text and any(map(str.isalpha, sentence.text))
    ]
    counts = Counter(
        " ".join(word for word in sentence.words if not word.isdigit()) for sentence in sentences
    )
    if not sentences:
        return None
    place = max(
        reversed(sentences),
        key=lambda sentence: (
            counts[" ".join(word for word in sentence.words if not word.isdigit())] * len(sentence.words)
        ),
    )
    return finding(
        Trigger.NO_PROGRESS,
        Level.FAIL,
        place,
        f"each thing said once; the same words come {max(grams.values())} times in this answer",
    )
