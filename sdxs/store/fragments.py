"""Sessions that arrive in pieces, in any order and any number of times.

Pieces come in groups, such as the spans of one trace, and often only the last to arrive names the session.
Until it does, the group is a session under its own id; then its pieces move.
"""

from collections.abc import Callable, Mapping
from itertools import takewhile

from sdxs.errors import InputError
from sdxs.identity import chain, common, storable
from sdxs.masking import mask, masked
from sdxs.protocol.messages import Conversation
from sdxs.store.engine import Db, now
from sdxs.store.intake import details
from sdxs.store.upkeep import delete_sessions
from sdxs.store.writer import Work, Writer

Fragments = Mapping[str, str]
Arrived = Mapping[tuple[str, str], Fragments]  # by group, and by session or "" where the piece names none
Build = Callable[[str, Fragments], Conversation]
Refusals = dict[str, InputError]  # by the key of each fragment that was not kept

_LINK = "group "
_BESIDE = "~traces"


def merge(writer: Writer, arrived: Arrived, named: Mapping[str, str], build: Build) -> Refusals:
    """Keep the new fragments, and store what `build` makes of all that each session now has.

    `named` gives the session of each group for which it is known.
    """
    pieces = {(storable(group), storable(id)): fragments for (group, id), fragments in arrived.items()}
    names = {storable(group): storable(id) for group, id in named.items()}
    groups = {group for group, _ in pieces} | names.keys()

    def plan(work: Work) -> Refusals:
        found = work.db.among("SELECT * FROM threads WHERE key IN ?", [_LINK + group for group in groups])
        links = {row["key"].removeprefix(_LINK): row["session_id"] for row in found}
        joining = {group: id for group, id in names.items() if group not in links and group != id}
        work.db.insert(
            "threads",
            [{"session_id": id, "key": _LINK + g, "time": now(), "body": ""} for g, id in joining.items()],
        )
        links |= joining
        incoming: dict[str, dict[str, str]] = {}
        for group, moved in _release(work.db, list(joining)).items():
            incoming.setdefault(links[group], {}).update(moved)
        for (group, id), fragments in pieces.items():
            incoming.setdefault(id or links.get(group, group), {}).update(fragments)
        work.db.lock(incoming)
        return _store(work, incoming, build)

    return writer.write_locked({*groups, *names.values(), *(id for _, id in pieces if id)}, plan)


def _load(db: Db, ids: list[str]) -> dict[str, dict[str, str]]:
    known: dict[str, dict[str, str]] = {}
    for row in db.among("SELECT * FROM fragments WHERE session_id IN ?", ids):
        known.setdefault(row["session_id"], {})[row["key"]] = row["body"]
    return known


def _release(db: Db, ids: list[str]) -> dict[str, dict[str, str]]:
    """Take the fragments out of provisional sessions, and delete those that nobody has worked on."""
    known = _load(db, ids)
    touched = {
        row["session_id"]
        for table in ("annotations WHERE", "events WHERE kind <> 'review' AND")
        for row in db.among(f"SELECT session_id FROM {table} session_id IN ?", known)
    }
    db.among("DELETE FROM fragments WHERE session_id IN ?", touched)
    delete_sessions(db, list(known.keys() - touched))
    return known


def _store(work: Work, incoming: dict[str, dict[str, str]], build: Build) -> Refusals:
    heads = work.heads(incoming)
    known = _load(work.db, [*incoming, *(id + _BESIDE for id in heads)])
    rows = []
    refusals: Refusals = {}
    for own, fragments in incoming.items():
        id = own + _BESIDE if own + _BESIDE in known else own
        stored = known.get(id, {})
        if not (new := {key: mask(body) for key, body in fragments.items() if key not in stored}):
            continue
        try:
            conversation = build(id, stored | new)
        except InputError as error:
            refusals |= dict.fromkeys(new, type(error)(f"session {own}: {error}"))
            continue
        if own in heads and not stored:  # it came in another way, and must lose nothing
            theirs = chain(work.draft(own).monitor.messages)
            if common(theirs, chain(conversation.messages)) < len(theirs):
                id = own + _BESIDE
                del work.drafts[own]
        rows += [{"session_id": id, "key": key, "body": body} for key, body in new.items()]
        if messages := conversation.messages:
            draft = work.draft(id, **details(conversation), parent_id=own if id != own else None)
            pairs = zip(draft.monitor.messages, messages, strict=False)
            same = len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))
            draft.rewrite(messages[:same] + masked(messages[same:]), same)
    work.db.insert("fragments", rows)
    return refusals
