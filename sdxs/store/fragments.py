"""Sessions that arrive in pieces, in any order and any number of times.

Pieces come in groups, such as the spans of one trace, and often only the last to arrive names the session.
Until it does, the group is a session under its own id; then its pieces move, and with them its
incidents and notes. Links to it keep working.
"""

from collections.abc import Mapping
from functools import partial

from sdxs.errors import InputError
from sdxs.identity import storable
from sdxs.masking import mask, masked
from sdxs.protocol.messages import Conversation
from sdxs.store import jobs, pieces, sessions
from sdxs.store.assembling import BESIDE, Build, Fragments, assess, load
from sdxs.store.engine import Db, marks, now
from sdxs.store.maintenance import delete_sessions
from sdxs.store.merging import align, share_an_answer
from sdxs.store.sessions import MOVED
from sdxs.store.writer import UnitOfWork, Writer

Arrived = Mapping[tuple[str, str], Fragments]  # by group, and by session or "" where the piece names none
Refusals = dict[str, InputError]  # by the key of each fragment that was not kept

_LONGEST_QUEUE = 2000  # sessions; beyond it, a sender waits for the assessment


def merge(writer: Writer, arrived: Arrived, named: Mapping[str, str], build: Build, later: bool) -> Refusals:
    """Keep the new fragments, and store what `build` makes of all that each session now has.

    `named` gives the session of each group for which it is known. With `later`, sessions are queued.
    """
    sent = {(storable(group), storable(id)): fragments for (group, id), fragments in arrived.items()}
    names = {storable(group): storable(id) for group, id in named.items()}
    groups = {group for group, _ in sent} | names.keys()

    def plan(work: UnitOfWork) -> Refusals:
        found = work.db.among("SELECT * FROM threads WHERE key IN ?", [MOVED + group for group in groups])
        links = {row["key"].removeprefix(MOVED): row["session_id"].removesuffix(BESIDE) for row in found}
        joining = {group: id for group, id in names.items() if group not in links and group != id}
        work.db.insert(
            "threads",
            [{"session_id": id, "key": MOVED + g, "time": now(), "body": ""} for g, id in joining.items()],
        )
        links |= joining
        incoming: dict[str, dict[str, str]] = {}
        held = load(work.db, joining)
        for group, moved in held.items():
            incoming.setdefault(links[group], {}).update(moved)
        for (group, id), fragments in sent.items():
            incoming.setdefault(id or links.get(group, group), {}).update(fragments)
        work.db.lock(incoming)
        room = later and work.db.value("SELECT count(*) FROM jobs WHERE kind = 'assemble'") < _LONGEST_QUEUE
        return _store(work, incoming, {group: links[group] for group in held}, build, room)

    return writer.write_locked({*groups, *names.values(), *(id for _, id in sent if id)}, plan)


def _store(
    work: UnitOfWork,
    incoming: dict[str, dict[str, str]],
    joining: Mapping[str, str],
    build: Build,
    later: bool,
) -> Refusals:
    """`joining` gives the session that each provisional one becomes a part of."""
    heads, provisional = work.heads(incoming), sessions.load(work.db, work.heads(joining).values())
    known = load(work.db, [*incoming, *(id + BESIDE for id in heads)])
    rows, queued = [], []
    refusals: Refusals = {}
    for own, fragments in incoming.items():
        id = own + BESIDE if own + BESIDE in known else own
        stored, parts = known.get(id, {}), [one for one in provisional if joining[one.head.id] == own]
        if (
            not (new := {key: mask(body) for key, body in fragments.items() if key not in stored})
            and not parts
        ):
            continue
        try:
            conversation = build(id, stored | new)
        except InputError as error:
            refusals |= dict.fromkeys(new, type(error)(f"session {own}: {error}"))
            continue
        if own in heads and not stored and _unrelated(work, own, conversation):
            id = own + BESIDE
        rows += [{"session_id": id, "key": key, "body": body} for key, body in new.items()]
        if later and not parts:
            queued.append(jobs.row("assemble", id, {}))
        else:
            assess(work, id, conversation)
        for part in parts:
            work.draft(id).absorb(part)
        groups = [group for group, session in joining.items() if session == own]
        work.afterwards += [partial(_retire, groups, id)] * bool(groups)
    work.db.insert("jobs", queued)
    pieces.insert(work.db, "fragments", rows)
    return refusals


def _unrelated(work: UnitOfWork, id: str, traced: Conversation) -> bool:
    """Whether a session that came in another way is some other conversation under the same id."""
    theirs = work.draft(id).monitor.messages
    work.keep_unchanged(id)
    pairs = align(theirs, masked(traced.messages))
    asked = all(new is not None for old, new in pairs if old is not None and theirs[old].role != "system")
    return bool(traced.messages) and not (asked or share_an_answer(theirs, pairs))


def _retire(groups: list[str], id: str, db: Db) -> None:
    """Their alerts that are still to go, and the links to them, now belong to session `id`."""
    db.query(
        f"UPDATE jobs SET session_id = ? WHERE kind = 'alert' AND session_id IN {marks(groups)}", id, *groups
    )
    keys = [MOVED + group for group in groups]
    db.query(f"UPDATE threads SET session_id = ? WHERE key IN {marks(keys)}", id, *keys)
    delete_sessions(db, groups)
