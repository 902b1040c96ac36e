"""Which labels begin turns.

A transcript calls each side by one name, set in one way. So the two are settled first, and any other label is
part of a message, unless an answer would be missing without it.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby, islice

from sdxs.importers.formats.transcript.labels import Label, Voice
from sdxs.importers.formats.transcript.vocabulary import Rank, pattern

_TRIED = 5  # names that are tried as the user's, in the order of their first use


def turns(text: str, labels: list[Label]) -> list[Label]:
    """The labels that begin turns, each with its role."""
    labels = list(_unquoted(text, labels))
    for user in islice(_users(labels), _TRIED):
        if assistant := _partner(text, labels, user):
            return _cast(text, labels, user, assistant)
    first = next((label for label in labels if label.rank >= Rank.PLAIN), None)
    return [label for label in labels if first and label.voice == first.voice]


def _users(labels: list[Label]) -> Iterator[Label]:
    """A name that is not known comes first only where it, and no user's, stands before the first answer."""
    firsts: dict[Voice, Label] = {}
    for label in labels:
        if label.role == "user":
            firsts.setdefault(label.voice, label)
    answer = next((one for one in labels if one.role == "assistant" and one.rank > Rank.LOOSE), None)
    before = [one for one in labels if answer and one.start < answer.start]
    if answer and not any(one.role == "user" for one in before):
        counts = Counter(one.voice for one in labels)
        named = [one for one in before if one.may_be_name and one.style == answer.style]
        yield from sorted(named, key=lambda one: -counts[one.voice])[:1]
    yield from firsts.values()


def _partner(text: str, labels: list[Label], user: Label) -> Label | None:
    """The first label of the name that best answers this user."""
    firsts: dict[Voice, Label] = {}
    follows: dict[Voice, set[int]] = defaultdict(set)  # the numbers of the prompts that it comes after
    answers: dict[Voice, set[int]] = defaultdict(set)  # those with no other user's label in between
    prompts, other_asked = 0, False
    for label in labels:
        if label.voice == user.voice:
            prompts, other_asked = prompts + 1, False
        elif label.role == "user":
            other_asked = True
        elif prompts and _may_answer(label, user):
            firsts.setdefault(label.voice, label)
            follows[label.voice].add(prompts)
            answers[label.voice].update([] if other_asked else [prompts])
            other_asked = other_asked and not label.role

    def merit(label: Label) -> tuple[int, ...]:
        suits = bool(label.role) and (label.rank == Rank.LOOSE) == (user.rank == Rank.LOOSE)
        return (
            suits and 1 in answers[label.voice] and not _is_announced(text, label),
            len(follows[label.voice]) + suits,
            label.style == user.style,
            bool(answers[label.voice]),
            suits,
            not _is_announced(text, label),
            min(label.rank, Rank.PLAIN),
        )

    able = (one for voice, one in firsts.items() if one.role or len(follows[voice]) >= prompts - 1)
    return max(able, key=merit, default=None)


def _may_answer(label: Label, user: Label) -> bool:
    alike = label.style == user.style
    if label.role != "assistant":
        cased = label.name[0].isupper() or not user.name[0].isupper()
        return alike and cased and label.may_be_name and user.rank > Rank.LOOSE
    if not user.role:
        return alike and label.rank > Rank.LOOSE
    return alike or (min(user.rank, label.rank) > Rank.LOOSE and max(user.rank, label.rank) >= Rank.PLAIN)


def _cast(text: str, labels: list[Label], user: Label, assistant: Label) -> list[Label]:
    own = list(_own(labels, user, assistant))
    found = [one for one in labels[: own[0][0]] if one.role == "system"]
    for (at, label), (until, following) in zip(own, [*own[1:], (len(labels), None)], strict=True):
        between, again = labels[at + 1 : until], following is not None and following.role == label.role
        if found and found[-1].role == label.role == "assistant" and labels[at - 1].role == "user":
            continue  # it replies to some other user, in a dialogue that the answer quotes
        found.append(label)
        if label.role == "user" and (again or following is None):
            _add_stand_in(text, found, between, assistant)
        elif again:
            asked = [one for one in between if one.key == user.key and one.role == "user"]
            found += asked[:1] or [one for one in between if one.role == "tool" and one.style == label.style]
    return found


def _own(labels: list[Label], user: Label, assistant: Label) -> Iterator[tuple[int, Label]]:
    """The two sides' labels and their places. One in another case, or indented, counts if a turn needs it."""
    sides = {user.voice: ("user", user), assistant.voice: ("assistant", assistant)}
    own = [(at, one) for at, one in enumerate(labels) if one.voice in sides]
    for voice, group in groupby(own, lambda item: item[1].voice):
        run, (role, first) = list(group), sides[voice]
        exact = [
            (at, one) for at, one in run if (one.name[0], one.indented) == (first.name[0], first.indented)
        ]
        needed = role == "assistant" or run[-1] is not own[-1]
        yield from ((at, replace(one, role=role)) for at, one in exact or (run if needed else []))


def _add_stand_in(text: str, found: list[Label], between: list[Label], assistant: Label) -> None:
    """For a prompt with no answer. Another model may give one, or the answer above may quote the label."""
    others = (one for one in between if one.role == "assistant")
    able = (
        one
        for one in others
        if one.key == assistant.key or (one.rank > Rank.LOOSE and one.style == assistant.style)
    )
    if not (other := max(able, key=lambda one: min(one.rank, Rank.PLAIN), default=None)):
        if len(found) > 1 and found[-2].role == "assistant" and _is_announced(text, found[-1]):
            found.pop()
        return
    generic = other.rank != Rank.PRODUCT and other.key != assistant.key
    if generic and len(found) > 2 and _tells_of_dialogue(text, found[-3].start, found[-2].end + 300):
        found.pop()
    else:
        found.append(other)


def _unquoted(text: str, labels: list[Label]) -> Iterator[Label]:
    """Without a dialogue that a message announces, and sets in a paragraph of its own."""
    until = 0
    for at, label in enumerate(labels):
        if at and label.start >= until and label.role and _is_set_off(text, labels, at):
            until = end if (end := text.find("\n\n", label.start)) >= 0 else len(text)
        if label.start >= until:
            yield label


def _is_set_off(text: str, labels: list[Label], at: int) -> bool:
    label, before = labels[at], labels[at - 1]
    if at + 1 == len(labels) or not (labels[at + 1].role and _is_announced(text, label)):
        return False
    apart = text.find("\n\n", before.end, label.start) >= 0 or (
        at > 1 and text.endswith("\n\n", 0, before.start)
    )
    tight = text.find("\n\n", label.start, labels[at + 1].start) < 0
    said = text[before.end : label.start].strip()
    return bool(apart and tight and said) and _tells_of_dialogue(
        text, labels[max(at - 2, 0)].start, label.start
    )


def _is_announced(text: str, label: Label) -> bool:
    return text[max(label.start - 20, 0) : label.start].rstrip().endswith(":")


def _tells_of_dialogue(text: str, start: int, end: int) -> bool:
    return bool(re.search(pattern("dialogue"), text[start : min(end, start + 1000)]))
