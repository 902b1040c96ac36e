"""Real sessions whose exchanges are labelled by the user's next prompt, as cases for `sdxs eval`.

    python -m benchmarks.field FOLDER > cases.jsonl

The folder holds `ID.jsonl.gz` for each session, and `labels.jsonl` with a line for each: its `id`, `owner`,
`group`, and `prompts`, each with the `key` of its text, a `label` and, for a fault, its `kind`.
"""

import hashlib
import json
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sdxs import importers
from sdxs.protocol.messages import Conversation, Message
from sdxs.wire import to_openai


@dataclass
class Labelled:
    id: str
    owner: str
    group: str
    messages: tuple[Message, ...]
    prompts: dict[int, dict[str, Any]]  # by the index of the prompt


def _key(prompt: str) -> str:
    return hashlib.sha256("".join(prompt[:400].split())[:48].encode(errors="replace")).hexdigest()[:10]


def sessions(folder: Path) -> Iterator[Labelled]:
    for line in (folder / "labels.jsonl").read_text(encoding="utf-8").splitlines():
        row = json.loads(line)
        read = importers.read(folder / f"{row['id']}.jsonl.gz")
        messages = next(item for item in read if isinstance(item, Conversation)).messages
        typed = [(i, _key(message.text)) for i, message in enumerate(messages) if message.role == "user"]
        prompts: dict[int, dict[str, Any]] = {}
        for label in row["prompts"]:
            start = max(prompts, default=-1)
            if found := [index for index, key in typed if index > start and key == label["key"]]:
                prompts[found[0]] = label
        yield Labelled(row["id"], row["owner"], row["group"], messages, prompts)


def main() -> None:
    for session in sessions(Path(sys.argv[1])):
        labels = [
            {"fail": label["label"] == "fault", "turn": start + 1, "until": end}
            for start, (end, label) in zip([-1, *session.prompts], session.prompts.items(), strict=False)
            if label["label"] in ("fault", "none")
        ]
        print(
            json.dumps(
                {"id": session.id, "messages": list(map(to_openai, session.messages)), "label": labels}
            )
        )


if __name__ == "__main__":
    main()
