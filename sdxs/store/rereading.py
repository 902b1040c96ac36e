"""An agent's log that is imported again stays the session that it was, however it was read before."""

from sdxs.identity import chain, storable
from sdxs.protocol.logs import AgentLog
from sdxs.protocol.messages import Message
from sdxs.protocol.titles import title_of
from sdxs.store import sessions
from sdxs.store.merging import reread, withdrawn
from sdxs.store.sessions import SessionHead
from sdxs.store.writer import UnitOfWork


def former_id(work: UnitOfWork, log: AgentLog) -> str | None:
    """Where an earlier release put it: under a hash of what it could read, or a fork under its parent."""
    times = {message.time for message in (*log.misread, *log.messages)}
    for head in work.heads(chain(log.misread)[::-1]).values():
        stored = _messages(work, head)
        if stored and stored[0].time in times and reread(stored, log):
            return head.id
    parent = storable(log.forked_from or "")
    for head in _family(work, parent) if parent else ():
        if head.id == parent and not (log.forked_at and head.updated_at > log.forked_at):
            continue  # it holds no more than the fork copied
        stored = _messages(work, head)
        if (pairs := reread(stored, log)) and (len(stored) - 1, None) not in pairs:
            return head.id
    return None


def retell(work: UnitOfWork, id: str, log: AgentLog) -> str | None:
    """Give the new reading to the session, or the branch of it, that holds an earlier one. Gives its id."""
    for head in _family(work, id):
        stored = _messages(work, head)
        if (pairs := reread(stored, log)) is None:
            continue
        if gone := withdrawn(stored, log, pairs):
            gone -= {note.index for note in sessions.load(work.db, [head], ["history"])[0].history}
        draft = work.draft(head.id)
        draft.retell(log.messages, pairs, gone)
        if draft.monitor.messages == stored:
            work.keep_unchanged(head.id)
        return head.id
    return None


def describe(work: UnitOfWork, id: str, log: AgentLog) -> None:
    """A log gets its title late, and an earlier release read no project."""
    if head := work.heads([id]).get(id):
        told = {"title": log.title or title_of(log.messages), "project": log.project}
        told["source"] = log.source if log.misread else ""
        if news := {name: value for name, value in told.items() if value and value != getattr(head, name)}:
            work.draft(id).describe(news)


def _family(work: UnitOfWork, id: str) -> list[SessionHead]:
    """The session and its branches, but for those that another log of this import has taken."""
    rows = work.db.query("SELECT id FROM sessions WHERE starts_with(id, ?) ORDER BY stored_at", f"{id}~")
    heads = work.heads([id, *(row["id"] for row in rows)])
    return [head for head in heads.values() if head.id not in work.drafts]


def _messages(work: UnitOfWork, head: SessionHead) -> list[Message]:
    return sessions.load(work.db, [head], ["messages"])[0].messages
