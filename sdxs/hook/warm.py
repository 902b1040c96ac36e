"""A process that keeps the rules loaded, since loading them takes most of the time of an event.

There is one for each user and version of the code. It forks for each event, so it keeps nothing of a session
or a setting, and it ends once no event has come for a while. Without it, the hook does the same work itself.
"""

import gc
import hashlib
import json
import os
import signal
import socket
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from sdxs import settings
from sdxs.hook.events import Advice, AgentEvent

_PACKAGE = Path(__file__).parent.parent
_PATIENCE_SECONDS = 8


def idle_seconds() -> float:
    return float(settings.get("HOOK_IDLE_SECONDS", "900")) if hasattr(os, "fork") else 0


def _address() -> Path:
    """In a folder that nobody else can enter."""
    folder = Path(tempfile.gettempdir(), f"sdxs-hook-{os.getuid()}")
    folder.mkdir(mode=0o700, exist_ok=True)
    if (found := folder.lstat()).st_uid != os.getuid() or found.st_mode & 0o077:
        raise PermissionError(f"{folder} is not this user's alone")
    files = (path for path in _PACKAGE.rglob("*.*") if path.suffix in (".py", ".toml", ".json"))
    code = f"{sys.executable} {_PACKAGE} {max(map(os.path.getmtime, files))}"
    return folder / hashlib.sha256(code.encode(errors="replace")).hexdigest()[:12]


def ask(event: AgentEvent) -> Advice | None:
    """None where no such process answers."""
    own = {name: value for name, value in os.environ.items() if name.startswith(("SDXS_", "HOME", "XDG_"))}
    own.pop("SDXS_TOKEN", None)
    question = {
        "event": event._replace(log=None),
        "log": str(event.log),
        "folder": str(Path.cwd()),
        "settings": own,
    }
    with suppress(OSError, ValueError), socket.socket(socket.AF_UNIX) as line:
        line.settimeout(_PATIENCE_SECONDS)
        line.connect(str(_address()))
        line.sendall(f"{json.dumps(question)}\n".encode())
        return Advice(*json.loads(line.makefile("rb").read()))
    return None


def _answer(line: socket.socket) -> None:
    from sdxs.hook.advice import advise

    signal.alarm(_PATIENCE_SECONDS)
    question = json.loads(line.makefile("rb").readline())
    os.chdir(question["folder"])
    os.environ.update(question["settings"])
    line.sendall(
        json.dumps(advise(AgentEvent(*question["event"])._replace(log=Path(question["log"])))).encode()
    )


def _warm_up(log: Path) -> None:
    """Patterns are compiled when they are first needed, and a real session needs most of them."""
    from sdxs.chat import context  # noqa: F401
    from sdxs.hook import advice, logs  # noqa: F401
    from sdxs.monitor import assess

    with suppress(Exception):
        assess(logs.read(log, tail=True).messages[-400:])
    gc.collect()
    gc.disable()


def serve(log: Path) -> None:
    import fcntl

    idle, address = idle_seconds(), _address()
    with address.with_suffix(".lock").open("w") as lock, socket.socket(socket.AF_UNIX) as listener:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)  # it raises if another one is running
        os.environ.clear()
        os.chdir("/")
        _warm_up(log)
        address.unlink(missing_ok=True)
        listener.bind(str(address))
        listener.listen()
        listener.settimeout(idle)
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        with suppress(TimeoutError):
            while True:
                with listener.accept()[0] as line:
                    if os.fork() == 0:
                        try:
                            _answer(line)
                        finally:
                            os._exit(0)
        address.unlink(missing_ok=True)


if __name__ == "__main__":
    serve(Path(sys.argv[1]))
