"""What the fitted model sees of an exchange: broad cues, n-grams, and how its messages stand together."""

import math
import re
from collections.abc import Iterable
from itertools import pairwise

from sdxs.checks.analysis.hindsight.exchanges import Exchange
from sdxs.checks.analysis.text import Passage, once

Features = dict[str, float]

_USER_CUES = """persists again circles not_working broken error wrong told blames missing observes now
contrast negation refuses angry accepts agrees new_task suggests own_fault asks"""
_REPLY_CUES = "apologises concedes admits diagnoses obliges declines not_working broken persists"
COMPLAINTS = frozenset({"persists", "circles", "not_working", "broken", "wrong", "told", "missing", "angry"})
_OPENERS = frozenset({"accepts", "new_task", "suggests", "blames", "contrast", "again"})
_READ, _HEAD, _TAIL, _REPLY = 8000, 500, 200, 240  # characters
_WORD = re.compile(r"[^\W\d_]{1,24}(?:'[^\W\d_]{1,4})?|[?!]")
_NOT_SPEECH = re.compile(r"`[^`\n]{1,200}`|\S{0,100}[/\\_@]\S{1,200}")
_MACHINE = re.compile(r"[{}<>|=\[\]$\t❯]|\S[/\\_]\S|\w\(|:\d|^\s{2}|^\S{1,40}(?:Error|Exception):")
_CRASH = re.compile(
    r"(?i:\berrors?\b[:\[ ]|traceback|exception|\bfatal|\bpanic|\bfail(?:ed|ure)?\b|not found|cannot"
    r"|undefined)|\w(?:Error|Exception)\b|\bERR|\b[45]0\d\b"
)
_NAMED_ERROR = re.compile(r"\b[\w.]{0,40}(?:Error|Exception|ERROR)\b(?:\[\w{1,9}\])?:|Traceback \(most")


@once
def split_paste(message: Passage) -> tuple[Passage, str]:
    """The user's own prose, and the logs or code that they pasted. A line with few such marks is prose."""
    passage = message.edges(_READ // 2, _READ // 2)
    prose: list[str] = []
    pasted: list[str] = []
    for line, unfenced in zip(passage.text.split("\n"), _unfenced(passage), strict=True):
        marks = len(_MACHINE.findall(line))
        (prose if unfenced and marks * 8 <= len(line.split()) + 4 * (marks < 2) else pasted).append(line)
    return message.with_text("\n".join(prose).strip()), "\n".join(pasted)


def _unfenced(passage: Passage) -> Iterable[bool]:
    start = 0
    for line in passage.text.split("\n"):
        yield not line.strip() or bool(passage.prose[start : start + len(line)].strip())
        start += len(line) + 1


def error_lines(pasted: str) -> list[str]:
    """The lines that name an error, the plainest first."""
    lines = [line for line in pasted.split("\n") if _CRASH.search(line)]
    return sorted(
        lines, key=lambda line: not re.search(r"(?i)(?:error|exception|fatal|panic)\S{0,12}: ", line)
    )


def cues(names: str, passage: Passage) -> set[str]:
    says, text = passage.lexicon.says, passage.folded
    return {name for name in names.split() if says(f"hindsight.{name}", text)}


@once
def _own_cues(message: Passage) -> set[str]:
    return cues(_USER_CUES, split_paste(message)[0].edges(_HEAD, _TAIL))


def _grams(prefix: str, passage: Passage) -> Features:
    """Stems and pairs of them. A long text counts no more than a short one."""
    words = list(map(passage.lexicon.stem, _WORD.findall(_NOT_SPEECH.sub(" ", passage.folded))))
    grams = {*words, *(" ".join(pair) for pair in pairwise(["^", *words]))}
    return dict.fromkeys((f"{prefix}:{gram}" for gram in grams), 3 / math.sqrt(len(grams) + 8))


def of_words(message: Passage) -> Features:
    """Of the user's message alone."""
    own, pasted = split_paste(message)
    text, prose, found = message.text, own.text, _own_cues(message)
    complaints = found & (COMPLAINTS | ({"again"} if "negation" in found else set()))
    short = len(prose) < 60 and "?" not in prose and not found & {"new_task", "suggests"}
    crashed = bool(_CRASH.search(pasted) or _NAMED_ERROR.search(text[:_READ]))
    flags = {
        **dict.fromkeys(found, True),
        **{f"{name} first": True for name in cues(" ".join(found & _OPENERS), own.part(0, 30))},
        "pasted": len(pasted) > 40,
        "pasted error": crashed,
        "bare error": crashed and (len(prose) < 0.2 * len(pasted) or bool(_NAMED_ERROR.match(text))),
        "question": "?" in prose[-200:],
        "tiny": len(text) < 12 and not complaints,
        "long": len(prose) > 1000,
        "document": "\n#" in text[:_READ],
        "shouts": "!!" in prose or "??" in prose or (len(prose) > 10 and prose[:200].isupper()),
        "complaint": bool(complaints),
        "complaints": len(complaints) > 1,
        "complaint first": bool(cues(" ".join(complaints), own.part(0, 60))),
        "short complaint": bool(complaints) and short,
        **{f"short {name}": short for name in complaints},
        "short, bare": bool(complaints) and len(text.split()) <= 6 and "asks" not in found,
        "complaint as a question": bool(complaints) and prose.endswith("?") and "asks" in found,
        "complaint in a task": bool(complaints) and bool(cues("new_task suggests", own.part(0, 30))),
        "negation again": "negation" in found and bool(found & {"again", "persists", "now"}),
        "accepts, but": "accepts" in found and "contrast" in found,
        "accepts only": "accepts" in found and not found & (COMPLAINTS | {"contrast"}),
    }
    return {name: 1.0 for name, holds in flags.items() if holds} | _grams("user", own.edges(_HEAD, _TAIL))


def of_reaction(exchange: Exchange) -> Features:
    """Of all that is known when the user has spoken."""
    features, answer, said = of_words(exchange.reaction), exchange.words, exchange.reaction
    before = cues("claims invites asks_for", answer.with_text(answer.prose.strip()).edges(_HEAD, _TAIL))
    _, earlier_paste = split_paste(exchange.request)
    words, earlier = (one.part(0, 2000).content for one in (said, exchange.request))
    shared = len(words & earlier) / max(len(words), len(earlier), 1)
    troubled = "complaint" in features or "pasted error" in features
    flags = {
        **{f"after {name}": name != "asks_for" or "complaint first" not in features for name in before},
        "after a question": "?" in answer.prose.strip()[-200:] and "complaint first" not in features,
        "after code": answer.prose is not answer.text,
        "after work": exchange.worked,
        "after an interruption": bool(exchange.answer.message.tool_calls),
        "after a complaint": bool(_own_cues(exchange.request) & COMPLAINTS),
        "after an error": bool(_CRASH.search(earlier_paste)),
        "after an apology": bool(cues("apologises admits", exchange.opening.part(0, _REPLY))),
        "said again": shared > 0.5 and len(words) > 3,
        "trouble again": shared > 0.25 and troubled,
        "trouble after a claim": troubled and "claims" in before,
        "paste asked for": "pasted" in features and "asks_for" in before,
        "same subject": len(words & answer.part(0, 4000).content) > 0.4 * len(words) > 1,
    }
    return features | {name: 1.0 for name, holds in flags.items() if holds}


def of_reply(reply: Passage, reaction: Features) -> Features:
    """Of the assistant's first words after that."""
    opening = reply.with_text(reply.part(0, 2000).prose.strip()[:_REPLY])
    found = cues(_REPLY_CUES, opening)
    troubled = "complaint" in reaction or "pasted error" in reaction
    found -= {"apologises"} if "declines" in found else set()
    names = [f"reply {name}" for name in found]
    names += [f"trouble, reply {name}" for name in found & {"concedes", "diagnoses"} if troubled]
    return dict.fromkeys(names, 1.0) | _grams("reply", opening.part(0, _REPLY * 2 // 3))
