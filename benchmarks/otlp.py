"""OTLP ingest on the real app: spans a second until they are assessed and queryable, and disk for each.

python -m benchmarks.otlp LOAD_SCRIPT [SPANS]

The script is run as `LOAD_SCRIPT TRACES_URL SPANS --probe STATS_URL`, and prints one JSON object.
"""

import json
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.serving import Server


def cpu_seconds(pid: int) -> float:
    """Of a process and its workers."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    children = " ".join(path.read_text() for path in Path(f"/proc/{pid}/task").glob("*/children"))
    own = sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")
    return own + sum(cpu_seconds(int(child)) for child in children.split())


def main(script: str, spans: int) -> None:
    with TemporaryDirectory() as folder:
        with Server(folder) as server:
            command = [script, f"{server.url}/v1/traces", str(spans), "--probe", f"{server.url}/api/stats"]
            before = cpu_seconds(server.process.pid)
            result = json.loads(subprocess.check_output([sys.executable, *command]))
            result["server_cpu_s"] = round(cpu_seconds(server.process.pid) - before, 2)
            result["stored"] = server.http.get("/api/stats").json()
        size = sum(path.stat().st_size for path in Path(folder).glob("sdxs.duckdb*") if path.is_file())
    print(json.dumps(result | {"disk_bytes_per_span": size // spans}))


if __name__ == "__main__":
    main(sys.argv[1], int(sys.argv[2]) if sys.argv[2:] else 5000)
