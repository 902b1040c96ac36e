"""One event in, one answer out. Whatever goes wrong, it exits with 0, and the agent goes on."""

import gc
import json
import os
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import NoReturn

from sdxs import settings
from sdxs.hook import warm
from sdxs.hook.events import Advice, AgentEvent, Json, answer, read_event

DEADLINE_SECONDS = 10
OPTIONS = {"--server": "SDXS_URL", "--db": "SDXS_DB", "--profile": "SDXS_PROFILE"}
_LOG_BYTES = 200_000
_answering = threading.Lock()


def run(arguments: Sequence[str]) -> NoReturn:
    gc.disable()
    sys.dont_write_bytecode = False  # a project may forbid it, and compiling takes as long as all the rest
    threading.Timer(DEADLINE_SECONDS, _give_up).start()
    said: Json = {}
    try:
        for option, value in pairwise(arguments):
            if option in OPTIONS:
                os.environ[OPTIONS[option]] = value
        event = read_event(json.loads(sys.stdin.buffer.read()))
        said = answer(event, Advice())
        if event.kind != "other" and event.log and event.log.is_file():
            try:
                if "--observe" not in arguments and settings.get("HOOK") != "observe":
                    said = answer(event, _advice(event, event.log))
            finally:
                _start("deliver", event.log)
        elif event.kind == "stop":
            raise FileNotFoundError("the agent's transcript is missing")
    except BaseException as error:
        note("an event was passed over", error)
    _answer(said)


def _advice(event: AgentEvent, log: Path) -> Advice:
    if event.continued:
        return Advice()
    if warm.idle_seconds() and (known := warm.ask(event)) is not None:
        return known
    from sdxs.hook.advice import advise

    sys.stdout = sys.stderr  # a team's rule may print
    advice = advise(event)
    if warm.idle_seconds():
        _start("warm", log)
    return advice


def _start(module: str, log: Path) -> None:
    """In the background, and with none of the agent's pipes, for which it would wait."""
    subprocess.Popen(
        [sys.executable, "-P", "-m", f"sdxs.hook.{module}", str(log.absolute())],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )


def _give_up() -> None:
    note("an event was passed over", TimeoutError(f"it took over {DEADLINE_SECONDS} seconds"))
    _answer({})


def _answer(said: Json) -> NoReturn:
    with _answering, suppress(OSError):
        os.write(1, f"{json.dumps(said)}\n".encode())
        os._exit(0)
    os._exit(0)


def note(what: str, error: BaseException) -> None:
    """In a file, as the agent has nowhere to show it. A stranger's message may hold conversation text."""
    with suppress(Exception):
        from sdxs.errors import SdxsError

        path = settings.hook_folder() / "hook.log"
        full = path.exists() and path.stat().st_size > _LOG_BYTES
        cause = str(error) if isinstance(error, SdxsError | OSError) else type(error).__name__
        with path.open("w" if full else "a", encoding="utf-8") as file:
            print(time.strftime("%Y-%m-%d %H:%M:%S"), f"{what}: {cause}", file=file)
