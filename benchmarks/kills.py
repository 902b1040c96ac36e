"""`kill -9` under concurrent import, OTLP, proxy and annotation, and then a check of every write.

python -m benchmarks.kills [TIMES]
"""

import random
import sys
from tempfile import TemporaryDirectory

from tests.crashing import kill_repeatedly
from tests.serving import Server
from tests.upstream import Upstream


def main(times: int) -> None:
    with TemporaryDirectory() as folder, Upstream("Hello there.") as upstream:
        server = Server(
            folder, SDXS_OPENAI_UPSTREAM=f"{upstream.url}/v1", SDXS_ANTHROPIC_UPSTREAM=upstream.url
        )
        load = kill_repeatedly(server, times, random.Random(2))
        stored = load.verify(server.env["SDXS_DB"])
    print(f"{times} kills; acknowledged {load.acknowledged}; none lost; all {len(stored)} sessions whole")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 200)
