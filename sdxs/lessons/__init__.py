"""Finds the corrections that people repeat, and words each as a line. It does no I/O."""
