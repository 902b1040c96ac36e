"""Small JSON values that a team sets in the pages, by name."""

import json
from typing import Any

from sdxs.store.engine import Engine


class Options:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    def get(self, key: str, default: Any = None) -> Any:
        with self._engine.read() as db:
            body = db.value("SELECT body FROM options WHERE key = ?", key)
        return default if body is None else json.loads(body)

    def set(self, key: str, value: object) -> None:
        with self._engine.write("options") as db:
            db.replace("options", "key", [{"key": key, "body": json.dumps(value)}])
