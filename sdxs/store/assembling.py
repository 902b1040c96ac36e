"""Sessions built from their fragments and assessed: at once, or from the queue that large batches leave."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial

from sdxs.protocol.messages import Conversation
from sdxs.protocol.profile import Profile
from sdxs.store import pieces, sessions
from sdxs.store.draft import Change, Draft, blank
from sdxs.store.engine import Db
from sdxs.store.ingest import details
from sdxs.store.jobs import Job
from sdxs.store.maintenance import delete_sessions
from sdxs.store.writer import UnitOfWork, Writer

Fragments = Mapping[str, str]
Build = Callable[[str, Fragments], Conversation]
Run = Callable[[Callable[[], dict[str, Change]]], dict[str, Change]]  # calls it, perhaps in another process

BESIDE = "~traces"  # ends the id of a session whose own id another source had taken


def load(db: Db, ids: Iterable[str]) -> dict[str, dict[str, str]]:
    known: dict[str, dict[str, str]] = {}
    for row in pieces.whole(db, "fragments", db.among("SELECT * FROM fragments WHERE session_id IN ?", ids)):
        known.setdefault(row["session_id"], {})[row["key"]] = row["body"]
    return known


def assess(work: UnitOfWork, id: str, conversation: Conversation) -> None:
    def noted() -> set[int]:
        rows = work.db.query("SELECT * FROM annotations WHERE session_id = ?", id)
        return {index for row in rows if (index := sessions.annotation(row).index) is not None}

    if conversation.messages:
        work.draft(id, **_details(id, conversation)).assemble(conversation.messages, noted)


def settle(writer: Writer, jobs: list[Job], build: Build, run: Run) -> None:
    """Assess the sessions of these jobs as their fragments now stand, and finish the jobs."""

    def plan(work: UnitOfWork) -> None:
        known = load(work.db, {job.session_id for job in jobs})
        heads = work.heads(known)
        if new := {id: fragments for id, fragments in known.items() if id not in heads}:
            profile = writer.profiles.at(work.db, writer.profiles.active_version(work.db))
            work.ready |= run(partial(_assess_new, profile, build, new))
        for id in heads:
            assess(work, id, build(id, known[id]))
        work.afterwards.append(partial(finish, list(known)))

    def finish(ids: list[str], db: Db) -> None:
        left = db.among("SELECT DISTINCT session_id FROM fragments WHERE session_id IN ?", ids)
        noted = db.among("SELECT id AS session_id FROM sessions WHERE assembled <> digest AND id IN ?", ids)
        noted += db.among("SELECT session_id FROM annotations WHERE session_id IN ?", ids)
        if gone := set(ids) - {row["session_id"] for row in left + noted}:  # moved or deleted meanwhile
            delete_sessions(db, list(gone))
        db.among("DELETE FROM jobs WHERE id IN ?", [job.id for job in jobs])

    writer.write(plan)


def _details(id: str, conversation: Conversation) -> dict[str, object]:
    return details(conversation) | {"parent_id": id.removesuffix(BESIDE) if id.endswith(BESIDE) else None}


def _assess_new(profile: Profile, build: Build, new: dict[str, dict[str, str]]) -> dict[str, Change]:
    changes = {}
    for id, fragments in new.items():
        if (conversation := build(id, fragments)).messages:
            draft = Draft(blank(id, **_details(id, conversation)), profile)
            draft.assemble(conversation.messages, set)
            changes[id] = draft.change()
    return changes
