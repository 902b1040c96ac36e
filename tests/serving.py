"""The real app in a process of its own."""

import os
import socket
import subprocess
import sys
import time
from pathlib import Path

import httpx2

ROOT = Path(__file__).parent.parent


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


class Server:
    """`url`, an HTTP client `http`, `cli(...)` on the same database, and what it printed in `log`."""

    def __init__(self, folder, *options, prefix=(), **env):
        self.folder, self.options, self.prefix, self.port = Path(folder), options, prefix, free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        clean = {k: v for k, v in os.environ.items() if not k.startswith(("SDXS_", "OPENAI_", "ANTHROPIC_"))}
        self.env = clean | {"SDXS_DB": str(self.folder / "sdxs.duckdb")} | env
        self.http = httpx2.Client(base_url=self.url, timeout=120, trust_env=False)
        self._log = self.folder / f"server-{self.port}.log"
        self.process = None

    @property
    def log(self):
        return self._log.read_text()

    def launch(self):
        command = [*self.prefix, sys.executable, "-m", "streamlit", "run", "app.py", "--server.headless=true"]
        with self._log.open("a") as log:
            self.process = subprocess.Popen(
                [*command, f"--server.port={self.port}", *self.options],
                cwd=ROOT,
                env=self.env,
                stdout=log,
                stderr=log,
            )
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
