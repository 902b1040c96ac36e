import json, sys
from sdxs.monitor import assess
from sdxs.wire import read_message


def main():
    for line in open(sys.argv[-1]):
        row = json.loads(line)
        print(
            json.dumps(
                assess([m for r in row["messages"] for m in read_message(r)], None, row["id"]).report()
            )
        )
