"""`sdxs hook`: SDX-S inside a coding agent. It runs at every stop, so it loads only what it needs."""
