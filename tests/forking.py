"""Starts `python -m MODULE` in a fraction of the time, as a fork of a process that has loaded the libraries.

The fork is a process like any other, with its own environment, files and signals.
"""

import multiprocessing
import os
import runpy
import subprocess
import sys
import tempfile
from pathlib import Path
from types import ModuleType

_context = multiprocessing.get_context("forkserver")
_context.set_forkserver_preload(["tests.preloaded"])


def _main(module, arguments, env, cwd, stdout, stderr):
    for number, path in enumerate((stdout, stderr), 1):
        os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND), number)
    os.environ.clear()
    os.environ.update(env)
    os.chdir(cwd)
    sys.argv = [module, *map(str, arguments)]
    runpy.run_module(module, run_name="__main__", alter_sys=True)


class Forked:
    """As much of `subprocess.Popen` as the tests use. `stdout` and `stderr` are paths."""

    def __init__(self, module, arguments, *, env, cwd, stdout, stderr):
        self._process = _context.Process(target=_main, args=(module, arguments, env, cwd, stdout, stderr))
        main, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
        try:  # or the fork would first run that module, which may be a page that AppTest left there
            self._process.start()
        finally:
            sys.modules["__main__"] = main
        self.pid, self.terminate, self.kill = self._process.pid, self._process.terminate, self._process.kill

    def poll(self):
        return self._process.exitcode

    def wait(self, timeout=None):
        self._process.join(timeout)
        if self.poll() is None:
            self.kill()
            raise subprocess.TimeoutExpired(self._process.name, timeout)
        return self.poll()


def sdxs(*arguments, env, cwd, read=Path.read_bytes):
    """Runs the command to its end, and gives what `subprocess.run` would."""
    with tempfile.TemporaryDirectory() as folder:
        stdout, stderr = Path(folder, "stdout"), Path(folder, "stderr")
        code = Forked("sdxs", arguments, env=env, cwd=cwd, stdout=stdout, stderr=stderr).wait(120)
        return subprocess.CompletedProcess(arguments, code, read(stdout), read(stderr))
