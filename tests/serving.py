"""The real app in a process of its own."""

import os
import socket
import subprocess
import sys
import time
from pathlib import Path

import httpx2

from tests import forking

ROOT = Path(__file__).parent.parent
OWN_SETTINGS = ("SDXS_", "OPENAI_", "ANTHROPIC_", "GEMINI_", "DEEPSEEK_", "OPENROUTER_", "AZURE_OPENAI_")


def free_port():
    """It is left in TIME_WAIT, so for a minute the system gives it to nobody else who asks for any port."""
    with socket.create_server(("127.0.0.1", 0)) as probe, socket.create_connection(probe.getsockname()):
        probe.accept()[0].close()
        return probe.getsockname()[1]


class Server:
    """`url`, an HTTP client `http`, `cli(...)` on the same database, and what it printed in `log`."""

    def __init__(self, folder, *options, prefix=(), script="app.py", **env):
        self.folder, self.prefix, self.port = Path(folder), prefix, free_port()
        self.arguments = ["run", script, "--server.headless=true", f"--server.port={self.port}", *options]
        self.url = f"http://127.0.0.1:{self.port}"
        clean = {k: v for k, v in os.environ.items() if not k.startswith(OWN_SETTINGS)}
        self.env = clean | {"SDXS_DB": str(self.folder / "sdxs.duckdb")} | env
        self.http = httpx2.Client(base_url=self.url, timeout=120, trust_env=False, verify=False)
        self._log = self.folder / f"server-{self.port}.log"
        self.process = None

    @property
    def log(self):
        return self._log.read_text()

    def launch(self):
        command = [*self.prefix, sys.executable, "-m", "streamlit", *self.arguments]
        with self._log.open("a") as log:
            self.process = subprocess.Popen(command, cwd=ROOT, env=self.env, stdout=log, stderr=log)
        return self.process

    def start(self):
        self.launch()
        deadline = time.monotonic() + 120
        while self.process.poll() is None and time.monotonic() < deadline:
            try:
                if self.http.get("/api/health").status_code == 200:
                    return self
            except httpx2.TransportError:
                pass
            time.sleep(0.05)
        self.kill()
        raise RuntimeError(f"the app did not start:\n{self.log}")

    def stop(self):
        self.process.terminate()
        try:
            self.process.wait(60)
        finally:
            self.kill()

    def kill(self):
        self.process.kill()
        self.process.wait()

    def cli(self, *arguments):
        command = [sys.executable, "-m", "sdxs", *map(str, arguments)]
        return subprocess.run(command, cwd=ROOT, env=self.env, capture_output=True, encoding="utf-8")

    def member(self, name, role):
        """A new member's token."""
        return self.cli("user", "add", name, "--role", role).stdout.split()[-1]

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()
        self.http.close()


class ForkedServer(Server):
    """The same, for a test that is not about a cold start."""

    def launch(self):
        self._log.touch()
        self.process = forking.Forked(
            "streamlit", self.arguments, cwd=ROOT, env=self.env, stdout=self._log, stderr=self._log
        )
        return self.process

    def cli(self, *arguments):
        return forking.sdxs(*arguments, cwd=ROOT, env=self.env, read=lambda path: path.read_text("utf-8"))
