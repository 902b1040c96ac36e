"""Derives, for the sessions of an earlier format, what a write now keeps up. No rule is run again."""

from dataclasses import asdict

from sdxs.protocol.exchanges import spans_of
from sdxs.protocol.profile import DEFAULT
from sdxs.protocol.story import story, trouble
from sdxs.store import rows, sessions
from sdxs.store.engine import Db
from sdxs.store.sessions import FORMER


def exchanges_and_trouble(db: Db) -> None:
    ids = db.query("SELECT id, size FROM sessions ORDER BY stored_at, id")
    for batch in sessions.batches([(row["id"], row["size"]) for row in ids]):
        heads, exchanges, notes = [], [], []
        for one in sessions.load(db, sessions.heads(db, batch).values()):
            told = story(spans_of(one.messages, DEFAULT).answered, one.answers)
            standing = [incident for incident in one.incidents if incident.outcome not in FORMER]
            dated = any(message.time for message in one.messages)
            heads.append(dict(one.head) | asdict(trouble(told, standing)) | {"dated": dated})
            exchanges += [rows.exchange(one.head, one.messages, exchange) for exchange in told]
            notes += [rows.annotation(one.head.id, note) for note in one.history]
        db.replace("sessions", "id", heads)
        db.insert("exchanges", exchanges)
        db.replace("annotations", "session_id", notes)
