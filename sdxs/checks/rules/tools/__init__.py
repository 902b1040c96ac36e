"""TOOLS: what an answer says was done, against the action log."""
