"""The example sessions: scripted ones as TOML, and recordings of real models as JSONL."""

import json
import tomllib
from datetime import UTC, datetime, timedelta
from typing import Any

from sdxs.chat import steps
from sdxs.monitor import assess
from sdxs.protocol.archive import Archive
from sdxs.protocol.messages import Message
from sdxs.protocol.terms import EXAMPLES
from sdxs.settings import APP_FOLDER
from sdxs.store import Store

_FOLDER = APP_FOLDER / "data" / "examples"
_BETWEEN_SESSIONS = timedelta(hours=2, minutes=45)
_BETWEEN_MESSAGES = timedelta(seconds=12)


def read() -> list[Archive]:
    """Scripted sessions are dated over the past two days, so that the charts have something to show."""
    records = []
    for number, path in enumerate(sorted(_FOLDER.glob("*.toml"))):
        record = tomllib.loads(path.read_text(encoding="utf-8"))
        start = datetime.now(UTC) - number * _BETWEEN_SESSIONS - timedelta(minutes=10)
        record["messages"] = _messages(record["messages"], start)
        records.append(record | {"id": f"example-{path.stem[3:]}", "label": "Scripted"})
    for path in sorted(_FOLDER.glob("*.jsonl")):
        records += [json.loads(line) for line in path.read_bytes().splitlines() if line.strip()]
    marks = {"sdxs_archive": 1, "example": True, "source": EXAMPLES}
    return [Archive.model_validate(record | marks) for record in records]


def _messages(script: list[dict[str, Any]], start: datetime) -> list[Message]:
    """A script only names each step of SDX-S. Its words are those that the product would send there."""
    messages: list[Message] = []
    for line in script:
        if line["role"] != "sdxs":
            message: Message | None = Message(
                model="scripted" if line["role"] == "assistant" else None, **line
            )
        else:
            message = (steps.from_brief if line["step"] == "brief" else steps.next_step)(assess(messages))
        if message:  # a team's own rules can leave no step due
            messages.append(message.model_copy(update={"time": start + len(messages) * _BETWEEN_MESSAGES}))
    return messages


def load(store: Store) -> None:
    present = set(store.maintenance.examples())
    store.save(example for example in read() if example.id not in present)


def remove(store: Store, *, annotated_too: bool = False) -> None:
    kept = () if annotated_too else store.maintenance.examples(annotated=True)
    store.maintenance.delete(id for id in store.maintenance.examples() if id not in kept)
