"""Two tellings of one conversation, laid side by side; and records that follow a message that moves."""

from collections.abc import Hashable, Iterator, Sequence
from difflib import SequenceMatcher

from sdxs.identity import common, grew
from sdxs.protocol.events import Action
from sdxs.protocol.logs import AgentLog
from sdxs.protocol.messages import Message
from sdxs.protocol.results import AnchorItem, Finding, Incident

Pair = tuple[int | None, int | None]  # a message's index in each telling
Places = Sequence[int | None]  # for each former index, the new one; None where the message is gone


def _words(message: Message) -> Hashable:
    """What stays the same, whichever way it came in."""
    calls = tuple((call.name, "".join(call.arguments.split())) for call in message.tool_calls)
    return message.role, message.text.strip(), calls


def completes(old: Message, new: Message) -> bool:
    """Whether `new` is `old`, now that more of it is known."""
    result = old.role == new.role == "tool" and old.tool_call_id == new.tool_call_id and not old.text
    return _words(old) != _words(new) and (result or grew(old, new))


def align(stored: Sequence[Message], arrived: Sequence[Message], *, reorder: bool = False) -> list[Pair]:
    """Every message of both, in order. Where the same words recur, their times tell them apart.

    A message that the two have in different places keeps its stored one, unless `reorder` is set.
    """
    timed = [[(_words(message), message.time) for message in side] for side in (stored, arrived)]
    both = {key for key in timed[0] if key[1]} & set(timed[1])
    ours, theirs = ([key if key in both else (key[0], None) for key in side] for side in timed)
    shorter = min(len(ours), len(theirs))
    same = next((n for n in range(shorter) if ours[n] != theirs[n]), shorter)
    pairs: list[Pair] = [(n, n) for n in range(same)]
    for kind, *ends in SequenceMatcher(None, ours[same:], theirs[same:], autojunk=False).get_opcodes():
        old, new = range(same + ends[0], same + ends[1]), range(same + ends[2], same + ends[3])
        pairs += zip(old, new, strict=True) if kind == "equal" else _between(stored, arrived, old, new)
    alone: dict[Hashable, list[int]] = {}
    for index in (index for index, twin in pairs if twin is None and index is not None):
        alone.setdefault(ours[index], []).append(index)
    strays = (index for twin, index in pairs if twin is None and index is not None)
    crossed = [(alone[theirs[index]].pop(0), index) for index in strays if alone.get(theirs[index])]
    joined: dict[Pair, Pair] = {(None, b) if reorder else (a, None): (a, b) for a, b in crossed}
    left = {(a, None) if reorder else (None, b) for a, b in crossed}
    return [joined.get(pair, pair) for pair in pairs if pair not in left]


def reread(stored: Sequence[Message], log: AgentLog) -> list[Pair] | None:
    """Every message of both, if the stored ones are another reading of this log; None if they diverge.

    That reading may have missed messages, mistaken a speaker, or kept what the log now leaves out.
    """
    arrived, pairs, at = log.messages, list[Pair](), 0
    dropped = set(map(_mark, (*log.left_out, *log.misread)))
    for index, message in enumerate(stored):
        if at < len(arrived) and _same(message, arrived[at], timed=at != index):
            found: int | None = at
        elif at == len(arrived) or message.role == "sdxs":
            found = None
        else:
            gone = _mark(message) in dropped
            ahead = range(at + 1, at if gone and not (log.misread and message.time) else len(arrived))
            found = next((n for n in ahead if _same(message, arrived[n], timed=True)), None)
            if found is None and not gone:
                return None
        pairs += [*((None, n) for n in range(at, found or 0)), (index, found)]
        at = at if found is None else found + 1
    return pairs + [(None, n) for n in range(at, len(arrived))]


def withdrawn(stored: Sequence[Message], log: AgentLog, pairs: Sequence[Pair]) -> set[int]:
    """The stored messages that the log disowns, as against those that an older copy of it lacks."""
    dropped = set(map(_mark, (*log.left_out, *log.misread)))
    alone = (old for old, new in pairs if new is None and old is not None)
    return {old for old in alone if _mark(stored[old]) in dropped}


def _unspoken(message: Message) -> Message:
    return message.model_copy(update={"role": "system"}) if message.role == "user" else message


def _mark(message: Message) -> Hashable:
    return message.time, _words(_unspoken(message))


def _same(old: Message, new: Message, timed: bool) -> bool:
    if timed and old.time != new.time:
        return False
    old, new = _unspoken(old), _unspoken(new)
    return bool(common([old], [new])) or (
        old.time == new.time and (completes(old, new) or completes(new, old))
    )


def placed(pairs: Sequence[Pair], side: int, start: int = 0) -> list[int]:
    """For each message of one telling, its place among the pairs, counted from `start`."""
    found = {index: place for place, pair in enumerate(pairs, start) if (index := pair[side]) is not None}
    return [found[index] for index in sorted(found)]


def _between(stored: Sequence[Message], arrived: Sequence[Message], old: range, new: range) -> Iterator[Pair]:
    """A stretch in which the two differ. By time where both have it, and else the stored come first."""
    while old and new:
        ours, theirs = stored[old[0]], arrived[new[0]]
        if _words(ours) == _words(theirs) or completes(ours, theirs) or completes(theirs, ours):
            yield old[0], new[0]
            old, new = old[1:], new[1:]
        elif ours.time and theirs.time and theirs.time < ours.time:
            yield None, new[0]
            new = new[1:]
        else:
            yield old[0], None
            old = old[1:]
    yield from ((index, None) for index in old)
    yield from ((None, index) for index in new)


def share_an_answer(stored: Sequence[Message], pairs: Sequence[Pair]) -> bool:
    return any(old is not None and new is not None and stored[old].role == "assistant" for old, new in pairs)


def _at(index: int | None, places: Places) -> int | None:
    return places[index] if index is not None and 0 <= index < len(places) else None


def _finding(finding: Finding, places: Places) -> Finding:
    return finding.moved(_at(finding.source, places))


def _anchor(items: Sequence[AnchorItem], places: Places) -> tuple[AnchorItem, ...]:
    return tuple(item.model_copy(update={"source": _at(item.source, places)}) for item in items)


def moved_action(action: Action, places: Places) -> Action | None:
    if (index := _at(action.index, places)) is None:
        return None
    finding = action.finding and _finding(action.finding, places)
    return action.model_copy(
        update={"index": index, "finding": finding, "anchor": _anchor(action.anchor, places)}
    )


def moved_incident(incident: Incident, places: Places) -> Incident | None:
    def all_of(indexes: Sequence[int]) -> tuple[int, ...]:
        return tuple(place for index in indexes if (place := _at(index, places)) is not None)

    if (opened_at := _at(incident.opened_at, places)) is None:
        return None
    return incident.model_copy(
        update={
            "opened_at": opened_at,
            "closed_at": _at(incident.closed_at, places),
            "answers": all_of(incident.answers),
            "attempts": all_of(incident.attempts),
            "finding": _finding(incident.finding, places),
            "anchor": _anchor(incident.anchor, places),
        }
    )
