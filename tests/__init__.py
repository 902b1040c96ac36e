import os
import sys

# Container images often forbid bytecode. Each process that a test starts would then compile every library.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
sys.dont_write_bytecode = False
