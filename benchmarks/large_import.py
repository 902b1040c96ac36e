"""Time and peak memory of a command on a large, seeded, synthetic export. Linux only.

python -m benchmarks.large_import [--megabytes 500] [--format chatgpt|zip|csv] [--command import|convert]

Memory is the resident size of the command and its workers together, sampled five times a second.
"""

import argparse
import csv
import json
import os
import random
import subprocess
import sys
import time
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from uuid import UUID

from sdxs.limits import MB

_WORDS = (
    "the a of to and in plan garden river method window paper reason season market simple careful often "
    "write build choose compare explain because however между прочим город работа вопрос пример 🙂"
)


def chats() -> Iterator[tuple[str, list[tuple[str, str]]]]:
    rng, words = random.Random(1), _WORDS.split()

    def text(sentences: int) -> str:
        return " ".join(" ".join(rng.choices(words, k=14)).capitalize() + "." for _ in range(sentences))

    for number in count():
        turns = [
            (("user", text(2)), ("assistant", text(rng.randint(5, 30)))) for _ in range(rng.randint(1, 15))
        ]
        yield str(UUID(int=number)), [message for turn in turns for message in turn]


def chatgpt(id: str, messages: list[tuple[str, str]]) -> dict[str, Any]:
    nodes: dict[str, Any] = {}
    parent = None
    for number, (role, text) in enumerate(messages):
        key = str(UUID(int=number))
        message = {
            "id": key,
            "author": {"role": role, "name": None, "metadata": {}},
            "create_time": 1_750_000_000.5 + number,
            "content": {"content_type": "text", "parts": [text]},
            "status": "finished_successfully",
            "metadata": {"model_slug": "gpt-4o", "finish_details": {"type": "stop"}, "citations": []},
            "recipient": "all",
        }
        nodes[key], parent = {"id": key, "message": message, "parent": parent, "children": []}, key
    return {"title": "Synthetic", "mapping": nodes, "current_node": parent, "conversation_id": id}


def write(path: Path, format: str, size: int) -> int:
    written = 0
    with path.open("w", encoding="utf-8", newline="") as file:
        file.write("session_id,role,text\r\n" if format == "csv" else "[")
        for id, messages in chats():
            if file.tell() >= size:
                break
            if format == "csv":
                csv.writer(file).writerows((id, *message) for message in messages)
            else:
                file.write(", " * bool(written) + json.dumps(chatgpt(id, messages)))
            written += 1
        file.write("" if format == "csv" else "]")
    if format == "zip":
        plain = path.rename(path.with_name("conversations.json"))
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            archive.write(plain, plain.name)
    return written


def resident(pid: int) -> int:
    with suppress(OSError):
        own = int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")
        children = " ".join(path.read_text() for path in Path(f"/proc/{pid}/task").glob("*/children"))
        return own + sum(resident(int(child)) for child in children.split())
    return 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=int, default=500)
    parser.add_argument("--format", choices=("chatgpt", "zip", "csv"), default="chatgpt")
    parser.add_argument("--command", choices=("import", "convert"), default="import")
    options = parser.parse_args()
    with TemporaryDirectory() as folder:
        export, output = Path(folder, "export"), Path(folder, "output")
        sessions = write(export, options.format, options.megabytes * MB)
        began, peak = time.monotonic(), 0
        with output.open("wb") as out:
            command = [sys.executable, "-m", "sdxs", options.command, str(export)]
            process = subprocess.Popen(command, stdout=out, env=os.environ | {"SDXS_DB": f"{folder}/db"})
            while process.poll() is None:
                peak = max(peak, resident(process.pid))
                time.sleep(0.2)
        seconds = round(time.monotonic() - began)
        with output.open(encoding="utf-8") as lines:
            said = (
                next(lines, "").strip() if options.command == "import" else f"{sum(1 for _ in lines)} lines"
            )
    result = {"sessions": sessions, "output": said, "seconds": seconds, "peak_mb": peak // MB}
    print(json.dumps(vars(options) | result | {"cpu_seconds": round(sum(os.times()[2:4]))}))
    sys.exit(process.returncode)


if __name__ == "__main__":
    main()
