"""The example sessions: scripted ones as TOML, and recordings of real models as JSONL."""

import json
import tomllib
from datetime import UTC, datetime, timedelta

from sdxs.protocol.archive import Archive
from sdxs.settings import APP_FOLDER
from sdxs.store import Store

_FOLDER = APP_FOLDER / "data" / "examples"
_BETWEEN_SESSIONS = timedelta(hours=3)
_BETWEEN_MESSAGES = timedelta(seconds=12)


def read() -> list[Archive]:
    """Scripted sessions are dated over the past two days, so that the charts have something to show."""
    records = []
    for number, path in enumerate(sorted(_FOLDER.glob("*.toml"))):
        record = tomllib.loads(path.read_text(encoding="utf-8"))
        start = datetime.now(UTC) - number * _BETWEEN_SESSIONS - timedelta(minutes=10)
        for index, message in enumerate(record["messages"]):
            message["time"] = start + index * _BETWEEN_MESSAGES
            if message["role"] == "assistant":
                message["model"] = "scripted"
        records.append(record | {"id": f"example-{path.stem[3:]}", "label": "Scripted"})
    for path in sorted(_FOLDER.glob("*.jsonl")):
        records += [json.loads(line) for line in path.read_bytes().splitlines() if line.strip()]
    marks = {"sdxs_archive": 1, "example": True, "source": "examples"}
    return [Archive.model_validate(record | marks) for record in records]


def load(store: Store) -> None:
    present = set(store.upkeep.examples())
    store.save(example for example in read() if example.id not in present)


def remove(store: Store) -> None:
    store.upkeep.delete(store.upkeep.examples())
