"""Sessions that arrive in pieces, in any order and any number of times."""

from collections.abc import Callable, Mapping

from sdxs.identity import chain, common, storable
from sdxs.masking import mask, masked
from sdxs.protocol.messages import Conversation
from sdxs.store.intake import details
from sdxs.store.writer import Work, Writer

Fragments = Mapping[str, str]
Build = Callable[[str, Fragments], Conversation]


def merge(writer: Writer, arrived: Mapping[str, Fragments], build: Build) -> None:
    """Keep each session's new fragments, and store what `build` makes of all that it now has."""
    by_id = {storable(id): fragments for id, fragments in arrived.items()}

    def plan(work: Work) -> None:
        known: dict[str, dict[str, str]] = {id: {} for id in by_id}
        for row in work.db.among("SELECT * FROM fragments WHERE session_id IN ?", by_id):
            known[row["session_id"]][row["key"]] = row["body"]
        heads, rows = work.heads(by_id), []
        for id, fragments in by_id.items():
            if not (new := {key: mask(body) for key, body in fragments.items() if key not in known[id]}):
                continue
            rows += [{"session_id": id, "key": key, "body": body} for key, body in new.items()]
            conversation = masked(build(id, known[id] | new))
            if conversation.messages or id in heads:
                draft = work.draft(id, **details(conversation))
                same = common(chain(draft.monitor.messages), chain(conversation.messages))
                draft.rewrite(conversation.messages, same)
        work.db.insert("fragments", rows)

    writer.write_locked(by_id, plan)
