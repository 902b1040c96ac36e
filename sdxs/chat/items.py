"""Splits a request into the separate things that it asks for."""

import re

from sdxs.checks.analysis.text import Passage
from sdxs.checks.analysis.verbs import is_order
from sdxs.checks.languages import lexicon_for

_MARK = re.compile(r"(?:^[ \t]{0,3}(?:[-*•]|\(?\d{1,2}[.)])|(?<=\s)\(?\d{1,2}[.)])[ \t]+", re.MULTILINE)
_LONGEST = 3000  # a longer message is mostly pasted material
_MOST = 20


def requested_items(text: str) -> list[str]:
    """What a request asks for, item by item, in its own words. A plain request is one item."""
    request = Passage(Passage(text[:_LONGEST]).prose)
    items = _listed(request.text) or [item for sentence in request.sentences for item in _clauses(sentence)]
    return items[:_MOST]


def _is_order(text: str) -> bool:
    return is_order(Passage(text))


def _trim(item: str) -> str:
    item = item.strip(" \t\n,;.:")
    words = item.rsplit(" ", 1)
    return words[0].rstrip(",;") if words[-1].lower() in lexicon_for().words("actions.joiners") else item


def _listed(text: str) -> list[str]:
    """The entries of a list of tasks or questions, as against a list of facts or of rules."""
    marks = list(_MARK.finditer(text))
    numbers = [int(digits) for mark in marks if (digits := mark[0].strip(" \t().-*•"))]
    if len(marks) < 2:
        return _run_in(text)
    if numbers != list(range(1, len(numbers) + 1)):
        return []
    ends = [mark.start() for mark in marks[1:]] + [len(text)]
    entries = [Passage(text[mark.end() : end]).sentences for mark, end in zip(marks, ends, strict=True)]
    items = [_trim(sentences[0].text) for sentences in entries if sentences]
    asking = sum(_is_order(item) or item.endswith("?") for item in items)
    introduced = Passage(text[: marks[0].start()][-120:]).says("progress.task_list")
    return [item for item in items if item] if introduced or asking * 2 > len(items) else []


def _run_in(text: str) -> list[str]:
    """A list within one sentence: "Three questions: is it heated, how deep is it, and who cleans it?"."""
    intro, _, rest = text.partition(": ")
    if len(intro) > 40 or len(rest) > 300 or not Passage(intro).says("progress.task_list"):
        return []
    parts = _objects(_trim(rest).rstrip("?"), longest=8) if len(Passage(rest).sentences) == 1 else []
    return parts if len(parts) > 2 and (rest.rstrip().endswith("?") or _is_order(parts[0])) else []


def _clauses(sentence: Passage) -> list[str]:
    """A sentence of orders, cut before each further verb; a question as it is."""
    text = sentence.text
    colon = text.find(": ")
    if colon > 0 and _is_order(text[colon + 1 :]):
        return _clauses(Passage(text[colon + 2 :]))
    if need := lexicon_for().pattern("progress.needs").search(sentence.folded[:80]):
        rest = text[need.end() :].strip()
        return _clauses(Passage(rest)) if _is_order(rest) else _objects(_trim(rest))
    if not _is_order(text):
        return [text] if text.endswith("?") else []
    items, start = [], 0
    for joint in re.finditer(rf"[,;] |{lexicon_for().pattern('progress.joints').pattern}", sentence.folded):
        if (
            joint.start() > start
            and _is_order(text[joint.end() :])
            and len(text[start : joint.start()].split()) > 1
        ):
            items.append(_trim(text[start : joint.start()]))
            start = joint.end()
        elif not text[start : joint.start()].strip():
            start = joint.end()
    return [part for item in (*items, _trim(text[start:].rstrip("?"))) for part in _objects(item)]


def _objects(text: str, longest: int = 4) -> list[str]:
    """One verb with three or more short objects: "write a slogan, a tweet and a press release"."""
    if text.count(",") < 1:
        return [text]
    folded = Passage(text).folded
    joints = list(re.finditer(rf"(?:, )?{lexicon_for().pattern('progress.joints').pattern}|, ", folded))
    starts, ends = [0, *(joint.end() for joint in joints)], [*(joint.start() for joint in joints), len(text)]
    parts = [text[start:end].strip() for start, end in zip(starts, ends, strict=True)]
    if len(parts) > 2 and (size := max(len(part.split()) for part in parts[1:-1])) <= 2:
        parts[-1] = " ".join(parts[-1].split()[:size])  # what follows holds for them all
    if (
        len(parts) < 3
        or joints[-1][0] == ", "
        or not all(0 < len(part.split()) <= longest for part in parts[1:])
    ):
        return [text]
    return parts
