"""Groups points by subject. Each member matches its group's seed, so a chain of likenesses joins nothing."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

from sdxs.lessons.corrections import Correction, conversations
from sdxs.lessons.points import Point, Subject, Terms

_SAMPLED = 20  # subjects that a seed is compared with, to tell which seeds should choose first
_MOST_COMPARED = 200  # for a seed that was like none of those


class Citation(NamedTuple):
    correction: Correction
    point: Point


Group = tuple[Subject, list[Citation]]


def alike(seed: Subject, other: Subject) -> bool:
    shared = seed.terms & other.terms
    opposed = (seed.wanted & other.unwanted) | (seed.unwanted & other.wanted)
    agreed = len(shared) - len(opposed)
    fewer, more = sorted((len(seed.terms), len(other.terms)))
    if agreed <= len(opposed) or _chooses_otherwise(seed, other):
        return False
    if seed.states or other.states:
        return agreed >= 3 and agreed * 4 >= fewer * 3 and agreed * 2 >= more
    if len(both := seed.wanted & other.wanted) > 1:  # the reasons that each gives need not agree
        fewer, more, agreed = *sorted((len(seed.wanted), len(other.wanted))), len(both)
    if (words := sum(term > 0 for term in shared - opposed)) != 1:
        return words > 1 and (agreed * 2 >= more or (agreed == fewer and agreed * 3 >= more))
    if agreed > 1:
        return agreed * 2 >= more
    return more <= 3 and _name_one_thing(seed, other, shared)


def _name_one_thing(seed: Subject, other: Subject, shared: Terms) -> bool:
    """One shared term will do where it is all that one of them wants, or all that it does not."""
    acts = {"add" if one.act == "write" else one.act for one in (seed, other)}
    if len(acts - {""}) > 1:
        return False
    if shared == seed.wanted == other.wanted or shared == seed.unwanted == other.unwanted:
        return True
    if len(acts) > 1 and "add" not in acts:  # "run the tests" is not like all else that names tests
        return False
    return any(
        (shared == a.wanted and (shared <= b.wanted or (not b.wanted and len(b.terms) < 3)))
        or (shared == a.unwanted and shared <= b.unwanted)
        for a, b in ((seed, other), (other, seed))
    )


def _chooses_otherwise(seed: Subject, other: Subject) -> bool:
    """As "yarn, not npm" does beside "pnpm, not npm", and "2 spaces" beside "4 spaces"."""
    ours, theirs = ({term for term in one.terms - one.unwanted if term < 0} for one in (seed, other))
    if ours and theirs and ours.isdisjoint(theirs):
        return True
    return bool(seed.wanted and other.wanted) and not (seed.wanted & other.terms or other.wanted & seed.terms)


def is_repeated(citations: Sequence[Citation]) -> bool:
    """One phrase that only ever closes the report of a fault is a habit, and corrects nothing."""
    habit = all(point.aside for _, point in citations) and len({point.subject for _, point in citations}) < 2
    return not habit and conversations(correction for correction, _ in citations) > 1


def groups(corrections: Iterable[Correction], kept: Sequence[Subject] = ()) -> Iterator[Group]:
    """`kept` are the seeds of lessons that people have decided on. They choose first, and need no repeat."""
    cited: dict[Subject, list[Citation]] = defaultdict(list)
    for correction in corrections:
        for point in correction.points:
            cited[point.subject].append(Citation(correction, point))
    subjects = sorted(cited, key=lambda subject: subject.key)
    index: dict[tuple[int, ...], list[int]] = defaultdict(list)
    for number, subject in enumerate(subjects):
        for key in _keys(subject):
            index[key].append(number)

    def near(seed: Subject, most: int) -> list[Subject]:
        """Itself, and those that are alike among about `most` that share its rarest keys."""
        listed = sorted((index.get(key, ()) for key in _keys(seed)), key=len)
        numbers: set[int] = set()
        for some in listed:
            numbers.update(some[:most] if len(numbers) < most else ())
        others = (subjects[number] for number in sorted(numbers))
        return [seed, *(one for one in others if one != seed and alike(seed, one))]

    seeds = [one for one in subjects if one not in kept and any(point.line for _, point in cited[one])]
    reach = {seed: sum(len(cited[one]) for one in near(seed, _SAMPLED)) for seed in seeds}
    seeds.sort(key=lambda seed: -reach[seed])
    taken: dict[Correction, set[int]] = {}  # a correction joins a second group only for another subject

    def untaken(subject: Subject) -> list[Citation]:
        return [one for one in cited[subject] if subject.terms.isdisjoint(taken.get(one.correction, ()))]

    for place, seed in enumerate([*kept, *seeds]):
        if place >= len(kept) and not untaken(seed):
            continue
        most = len(subjects) if place < len(kept) or reach[seed] > 1 else _MOST_COMPARED
        free = [citation for subject in near(seed, most) for citation in untaken(subject)]
        if place < len(kept) or is_repeated(free):
            for correction, point in free:
                taken.setdefault(correction, set()).update(point.subject.terms)
            yield seed, free


def _keys(subject: Subject) -> Iterator[tuple[int, ...]]:
    """Subjects that are alike have a key in common."""
    yield from combinations(sorted(subject.terms), 2)
    if len(subject.terms) <= 3 and not subject.states:
        yield from ((term,) for term in subject.terms)
