"""Sessions that arrive in pieces, in any order and any number of times.

Pieces come in groups, such as the spans of one trace, and often only the last to arrive names the session.
Until it does, the group is a session under its own id; then its pieces move.
"""

from collections.abc import Mapping

from sdxs.errors import InputError
from sdxs.identity import chain, common, storable
from sdxs.masking import mask
from sdxs.store import jobs
from sdxs.store.assembling import BESIDE, Build, Fragments, assess, load
from sdxs.store.engine import Db, now
from sdxs.store.upkeep import delete_sessions
from sdxs.store.writer import Work, Writer

Arrived = Mapping[tuple[str, str], Fragments]  # by group, and by session or "" where the piece names none
Refusals = dict[str, InputError]  # by the key of each fragment that was not kept

_LINK = "group "
_LONGEST_QUEUE = 2000  # sessions; beyond it, a sender waits for the assessment


def merge(writer: Writer, arrived: Arrived, named: Mapping[str, str], build: Build, later: bool) -> Refusals:
    """Keep the new fragments, and store what `build` makes of all that each session now has.

    `named` gives the session of each group for which it is known. With `later`, sessions are queued.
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
        room = later and work.db.value("SELECT count(*) FROM jobs WHERE kind = 'assemble'") < _LONGEST_QUEUE
        return _store(work, incoming, build, room)

    return writer.write_locked({*groups, *names.values(), *(id for _, id in pieces if id)}, plan)


def _release(db: Db, ids: list[str]) -> dict[str, dict[str, str]]:
    """Take the fragments out of provisional sessions, and delete those that nobody has worked on."""
    known = load(db, ids)
    touched = {
        row["session_id"]
        for table in ("annotations WHERE", "events WHERE kind <> 'review' AND")
        for row in db.among(f"SELECT session_id FROM {table} session_id IN ?", known)
    }
    db.among("DELETE FROM fragments WHERE session_id IN ?", touched)
    delete_sessions(db, list(known.keys() - touched))
    return known


def _store(work: Work, incoming: dict[str, dict[str, str]], build: Build, later: bool) -> Refusals:
    heads = work.heads(incoming)
    known = load(work.db, [*incoming, *(id + BESIDE for id in heads)])
    rows, queued = [], []
    refusals: Refusals = {}
    for own, fragments in incoming.items():
        id = own + BESIDE if own + BESIDE in known else own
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
                id = own + BESIDE
            del work.drafts[own]
        rows += [{"session_id": id, "key": key, "body": body} for key, body in new.items()]
        if later:
            queued.append(jobs.row("assemble", id, {}))
        else:
            assess(work, id, conversation)
    work.db.insert("jobs", queued)
    work.db.insert("fragments", rows)
    return refusals
