"""Chats that share an id only because their files both count 1, 2, 3."""

import re
from collections.abc import Iterable, Iterator, Sequence

from sdxs.identity import chain, common, grew, storable
from sdxs.masking import masked
from sdxs.protocol.messages import Conversation, Message
from sdxs.store import sessions
from sdxs.store.draft import size_of
from sdxs.store.engine import Db, Engine

_COUNTED = re.compile(r"[^\d~]{0,16}\d{1,6}(?:\.0)?|[^\W\d]")  # 7, T-12, chat_003, b
_BATCH_CHARS = 2_000_000
_Given = dict[str, list[str]]  # by id, the digests of an opening, which the store may not have yet


def apart(engine: Engine, conversations: Iterable[Conversation]) -> Iterator[Conversation]:
    """Each under an id that no unrelated chat has.

    A namesake gets the id that a branch would, so it is found where an earlier release stored it as one.
    """
    given: _Given = {}
    batch: list[Conversation] = []
    size = 0
    for conversation in conversations:
        batch.append(conversation)
        if (size := size + sum(map(size_of, conversation.messages))) >= _BATCH_CHARS:
            yield from _named(engine, _nameless_before(engine, batch, given), given)
            batch, size = [], 0
    yield from _named(engine, _nameless_before(engine, batch, given), given)


def _nameless_before(engine: Engine, batch: list[Conversation], given: _Given) -> list[Conversation]:
    """A table's chat that was stored while its session column went unread keeps the hash that it got."""
    named = {n: one for n, one in enumerate(batch) if one.id and one.source == "csv"}
    if not named:
        return batch
    with engine.read() as db:
        known = sessions.heads(db, (storable(one.id or "") for one in named.values()))
        chains = {n: chain(masked(one).messages) for n, one in named.items() if one.id not in known}
        heads = sessions.heads(db, (digest for digests in chains.values() for digest in digests[1:]))
    for number, digests in chains.items():
        for head in (heads[id] for id in digests if id in heads and id not in given):
            if head.source == "csv" and head.digest in digests:
                given[head.id] = digests
                batch[number] = batch[number].model_copy(update={"id": head.id})
                break
    return batch


def _is_counted(conversation: Conversation) -> bool:
    """An archive and an agent's log have ids of their own."""
    plain = type(conversation) is Conversation and conversation.messages
    return bool(plain and _COUNTED.fullmatch(conversation.id or ""))


def _named(engine: Engine, batch: list[Conversation], given: _Given) -> list[Conversation]:
    if not (counted := {n: masked(one).messages for n, one in enumerate(batch) if _is_counted(one)}):
        return batch
    with engine.read() as db:
        pending = {n: str(batch[n].id) for n in counted}
        tried: set[tuple[int, str]] = set()
        while pending:
            stored = _stored(db, set(pending.values()) - given.keys())
            for number, id in list(pending.items()):
                root, messages = str(batch[number].id), counted[number]
                digests, needed = chain(messages), _opening(root, messages)
                if id in given:
                    same = sum(ours == theirs for ours, theirs in zip(given[id], digests, strict=False))
                    related = same == len(given[id])
                else:
                    same = common(stored.get(id, ()), messages)
                    related = _goes_on(stored.get(id, ())[same:], messages[same:])
                if related or same >= needed:
                    given.setdefault(id, digests[:needed])
                    batch[number] = batch[number].model_copy(update={"id": id})
                    del pending[number]
                else:
                    tried.add((number, id))
                    other = f"{root}~{digests[same][:8]}"
                    pending[number] = f"{id}~{digests[same][:8]}" if (number, other) in tried else other
    return batch


def _stored(db: Db, ids: set[str]) -> dict[str, Sequence[Message]]:
    """Without those that came in live, which a file may tell with gaps."""
    live = db.among(
        "SELECT session_id FROM (SELECT session_id FROM fragments"
        " UNION ALL SELECT session_id FROM threads WHERE key = '') AS live WHERE session_id IN ?",
        ids,
    )
    heads = sessions.heads(db, ids - {row["session_id"] for row in live})
    return {one.head.id: one.messages for one in sessions.load(db, heads.values(), ["messages"])}


def _goes_on(ours: Sequence[Message], theirs: Sequence[Message]) -> bool:
    """Given what is left of each after their common beginning, whether one is the other, grown."""
    if not ours or not theirs:
        return True
    return (len(ours) == 1 and grew(ours[0], theirs[0])) or (len(theirs) == 1 and grew(theirs[0], ours[0]))


def _opening(id: str, messages: Sequence[Message]) -> int:
    """How many messages a branch shares at least: a prompt, or two where the id is a bare number."""
    prompts = [index + 1 for index, message in enumerate(messages) if message.role == "user"]
    return [*prompts, len(messages), len(messages)][id[0].isdecimal()]
