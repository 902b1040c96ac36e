import json
import sys

from tests.snapshot import FILE, changed_without_a_version, take

now = take()
if FILE.exists() and (changed := changed_without_a_version(json.loads(FILE.read_bytes()), now)):
    sys.exit(f"Raise the version of {', '.join(changed)} first: the findings have changed.")
FILE.write_text(json.dumps(now, indent=1) + "\n")
