"""A synthetic store. The monitor assesses a few sessions; their rows are copied with fresh ids and text."""

import random
from datetime import timedelta

from sdxs.protocol.incident_tracker import incident_id
from sdxs.protocol.messages import Conversation
from sdxs.store import Filter, Store
from sdxs.store.engine import Row, now
from sdxs.wire import read_messages
from tests.cases import LIE, MENDED
from tests.leads.talks import rejected
from tests.talk import answer, user

ANSWERS = 10  # in a session
LONG = "long"  # the id of a session of 1,000 messages
_TABLES = ("messages", "answers", "exchanges", "incidents")
_FILLER = "filler"
_MODELS = ("model-a", "model-b", "model-c", "model-d")


def _chat(turns: int) -> list[Row]:
    return [m for n in range(turns) for m in user(f"{_FILLER} {n}?") + answer(f"{_FILLER} {n}.")]


def _templates(store: Store) -> list[dict[str, list[Row]]]:
    """Of five sessions, one ends in a lie, one has a lie that is corrected, and one has two rejections."""
    talks = [_chat(10), _chat(10), rejected(2) + _chat(7), _chat(8) + LIE, _chat(3) + MENDED + _chat(3)]
    ids = [saved.id for saved in store.save(_conversation(f"t{n}", talk) for n, talk in enumerate(talks))]
    with store.engine.read() as db:
        templates = [
            {"sessions": db.query("SELECT * FROM sessions WHERE id = ?", id)}
            | {table: db.query(f"SELECT * FROM {table} WHERE session_id = ?", id) for table in _TABLES}
            for id in ids
        ]
    store.maintenance.delete(ids)
    return templates


def _conversation(id: str, talk: list[Row]) -> Conversation:
    return Conversation(id=id, messages=tuple(read_messages(talk)), source="synthetic", label="Scripted")


def seed(store: Store, answers: int) -> None:
    rng, count, templates = random.Random(1), answers // ANSWERS, _templates(store)
    alphabets = ("etaoinshrdlcumwfgypb",) * 3 + ("оеаинтсрвлкмдпуяыь",)
    words = ["".join(rng.choices(alphabets[n % 4], k=rng.randint(2, 9))) for n in range(20_000)]
    prose = " ".join(rng.choices(words, [1 / rank for rank in range(1, len(words) + 1)], k=2_000_000))

    def text(size: int) -> str:
        start = rng.randrange(len(prose) - size)
        return prose[start : start + size]

    for first in range(0, count, 2000):
        rows: dict[str, list[Row]] = {table: [] for table in ("sessions", *_TABLES)}
        for number in range(first, min(first + 2000, count)):
            id, template = rng.randbytes(10).hex(), templates[number % len(templates)]
            at, model = now() - timedelta(days=90 * (1 - number / count)), rng.choice(_MODELS)
            fresh: Row = {"session_id": id, "model": model, "title": text(50), "size": ANSWERS * 1000}
            fresh |= {"project": f"project-{rng.randrange(40)}", "dated": True}
            fresh |= dict.fromkeys(("time", "started_at", "updated_at", "stored_at"), at)
            renamed = {row["id"]: incident_id(id, row["opened_at"]) for row in template["incidents"]}
            for table, originals in template.items():
                for original in originals:
                    row = original | {name: fresh[name] for name in fresh.keys() & original.keys()}
                    if "id" in row:
                        row["id"] = renamed.get(row["id"], id)
                    if table == "exchanges" and row["incident_id"]:
                        row |= {"incident_id": renamed[row["incident_id"]], "said": text(150)}
                    if table == "messages" and row["text"].startswith(_FILLER):
                        row["text"] = text(500 if row["role"] == "assistant" else 100)
                    for old, new in renamed.items() if "body" in row else ():
                        row["body"] = row["body"].replace(old, new)
                    rows[table].append(row)
        with store.engine.write() as db:
            for table, batch in rows.items():
                db.insert(table, batch)

    talk = [
        m
        for _ in range(10)
        for m in (*(m for _ in range(46) for m in user(text(100)) + answer(text(500))), *MENDED)
    ]
    store.save([_conversation(LONG, talk)])
    ids = [incident.id for incident in store.lists.incidents(Filter(), 100).items]
    store.annotations.add_to_incidents(ids, verdict="confirmed", assignee="operator")
