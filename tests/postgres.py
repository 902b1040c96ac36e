"""A PostgreSQL server of the tests' own, on loopback."""

import os
import shutil
import subprocess
import tempfile
import uuid
from pathlib import Path

from tests.serving import free_port


def programs():
    """The folder that holds initdb: on PATH, or where Debian puts it."""
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    return found and Path(found).parent


class Postgres:
    def __init__(self):
        self.folder, self.port = Path(tempfile.mkdtemp()), free_port()
        self._user = "nobody" if hasattr(os, "geteuid") and os.geteuid() == 0 else None  # it refuses root
        if self._user:
            shutil.chown(self.folder, self._user)

    def _run(self, program, *arguments):
        command = [programs() / program, "-D", self.folder / "data", *arguments]
        subprocess.run(command, user=self._user, cwd=self.folder, check=True, stdout=subprocess.DEVNULL)

    def start(self):
        options = f"-p {self.port} -c listen_addresses=127.0.0.1 -c unix_socket_directories=''"
        self._run("pg_ctl", "-w", "-l", self.folder / "log", "-o", options, "start")

    def stop(self):
        self._run("pg_ctl", "-w", "-m", "immediate", "stop")

    def database(self):
        """The URL of a new, empty one."""
        import psycopg

        name, server = f"t{uuid.uuid4().hex}", f"postgresql://sdxs@127.0.0.1:{self.port}"
        with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"{server}/{name}"

    def __enter__(self):
        self._run("initdb", "-U", "sdxs", "-A", "trust", "-E", "UTF8", "--no-locale", "--no-sync")
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)
