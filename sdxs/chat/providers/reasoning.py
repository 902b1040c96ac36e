"""Keeps a model's reasoning state with its answer, and gives it back only where it is still valid."""

import hashlib
import json
from contextlib import suppress

from sdxs.protocol.messages import Message, Reasoning
from sdxs.wire.values import Json

_OPAQUE = ("signature", "thought_signature", "encrypted_content", "data")
_SPOKEN = ("text", "message")  # parts that hold the answer, which masking may change


class Origin:
    """What reasoning is valid for: one model at one address, after all that it was sent before."""

    def __init__(self, api: str, address: str, model: str) -> None:
        self.api = api
        self._digest = hashlib.sha256()
        self.bind([api, address, model])

    def bind(self, sent: object) -> None:
        """From here on, it is valid only after this too."""
        self._digest.update(json.dumps(sent, sort_keys=True, default=str).encode())

    def keep(self, parts: list[Json]) -> Reasoning:
        signatures: list[str] = []

        def set_apart(part: Json) -> Json:
            for key in _OPAQUE:
                if isinstance(part.get(key), str):
                    signatures.append(part[key])
                    part[key] = len(signatures) - 1
            return part

        readable = json.dumps(json.loads(json.dumps(parts), object_hook=set_apart), ensure_ascii=False)
        return Reasoning(api=self.api, seal=self._seal(parts), parts=readable, signatures=tuple(signatures))

    def restore(self, message: Message) -> list[Json]:
        """The parts as they came. Empty if they are from elsewhere, or have changed since."""
        if not (kept := message.reasoning):
            return []

        def put_back(part: Json) -> Json:
            return part | {key: kept.signatures[part[key]] for key in _OPAQUE if type(part.get(key)) is int}

        with suppress(ValueError, IndexError, TypeError, AttributeError):  # an archive may hold anything
            parts: list[Json] = json.loads(kept.parts, object_hook=put_back)
            if self._seal(parts) == kept.seal:
                return parts
        return []

    def _seal(self, parts: list[Json]) -> str:
        digest = self._digest.copy()
        signed = [part for part in parts if part.get("type") not in _SPOKEN]
        digest.update(json.dumps(signed, sort_keys=True).encode())
        return digest.hexdigest()[:24]
