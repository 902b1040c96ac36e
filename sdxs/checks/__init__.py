"""The detectors: each reads the conversation into structures, and compares every answer with them."""

VERSION = "1"  # stored with each assessment; raise it when a detector's verdicts change
